"""Putting texts to a trained system, in this process or in several."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from sentiboard.data.examples import Examples
from sentiboard.data.readers.cleaning import as_parses
from sentiboard.errors import InputError, RunError
from sentiboard.running.devices import default_jobs
from sentiboard.running.pool import Pool
from sentiboard.running.trained import TrainedSystem
from sentiboard.saving.folder import restore
from sentiboard.scoring.prediction import Prediction

ROWS_WORTH_WORKERS = 200_000  # each takes about a second to start
_MOST_WORKERS = 4  # more would only wait for the process that reads and writes
_WORKER_BYTES = 1 << 30


class Asking(NamedTuple):
    ask: Callable[[list[str]], Prediction]
    jobs: int = 1  # how many threads may ask at once


def here(model: TrainedSystem) -> Asking:
    return Asking(partial(_answer, model))


@contextmanager
def on_every_core(model: TrainedSystem, folder: Path) -> Iterator[Asking]:
    """Workers that each restore `folder`, if its model would otherwise leave cores idle."""
    jobs = min(_MOST_WORKERS, default_jobs(1, _WORKER_BYTES))
    if jobs == 1 or not _keeps_to_one_core(model):
        yield here(model)
        return

    def ask(texts: list[str]) -> Prediction:
        try:
            return pool.call([], _answer_with_saved, folder.resolve(), texts)
        except RunError as error:
            raise InputError(f"{model.spec} failed: {error}") from None

    with Pool(jobs) as pool:
        yield Asking(ask, jobs)


def _keeps_to_one_core(model: TrainedSystem) -> bool:
    if model.view != "matrix" or model.needs_trees:
        return False
    _answer(model, ["text"])  # a featurizer may import torch only when it is used
    return "torch" not in sys.modules


_restored = cache(restore)


def _answer_with_saved(folder: Path, texts: list[str]) -> Prediction:
    return _answer(_restored(folder), texts)


def _answer(model: TrainedSystem, texts: list[str]) -> Prediction:
    try:
        return model.answer(Examples(trees=texts) if as_parses(texts) else texts)
    except InputError, OSError:
        raise
    except Exception as error:  # a plugin's code may raise anything
        raise InputError(f"{model.spec} failed: {error!r}") from None
