"""The examples of a split, as a table that gives no label away."""

import logging
import re
from collections.abc import Sequence

import numpy as np

from sentiboard import api
from sentiboard.boards.options import Paths
from sentiboard.boards.specs import parse_datasets
from sentiboard.data.examples import Examples
from sentiboard.errors import InputError, unknown
from sentiboard.tables.table import Table

_PIECE = re.compile(r"(\d+)|([^\W\d_]+)")  # of an id: a number or a word
_MOST_PIECES = 4
_BEYOND_CHANCE = 3.5  # standard deviations

log = logging.getLogger("sentiboard")


def handout_of(spec: str, split: str, plugins: Paths = ()) -> Table:
    """The rows are in the order of their texts' hashes, since files are often sorted by class."""
    dataset = api.load(spec, plugins=plugins)
    parameters = parse_datasets(None, spec)[0].parameters
    if parameters.get("folds") or parameters.get("resample"):
        raise InputError(
            "folds and resample score the training examples, so no label could stay secret; "
            "leave them out, here and on the board"
        )
    if split not in dataset.splits:
        raise unknown("split", split, dataset.splits)
    examples = dataset.splits[split]
    examples = examples[sorted(range(len(examples)), key=examples.hashes.__getitem__)]
    columns = _with_labels(examples) if split == "train" else _questions(examples)
    return Table(list(columns), [list(columns.values())], rows=len(columns["text"]))


def _with_labels(examples: Examples) -> dict[str, Sequence[str]]:
    ids = {"id": examples.ids} if examples.ids else {}
    return {**ids, "text": examples.texts, "label": examples.labels}


def _questions(examples: Examples) -> dict[str, Sequence[str]]:
    if examples.ids:
        if not _ids_tell_classes(examples.ids, examples.labels):
            return {"id": examples.ids, "text": examples.texts}
        log.warning("The ids would give the classes away, so they are left out.")
    # Answers will be matched by text, which allows only one for each.
    return {"text": list(dict(zip(examples.hashes, examples.texts, strict=True)).values())}


def _ids_tell_classes(ids: Sequence[str], labels: Sequence[str]) -> bool:
    """Whether sorting by the ids, from any of their pieces on, brings each class together.

    SST numbers its positive sentences first, and IMDB's files are named like 123_9 for nine stars.
    """
    pieces = [_pieces_of(id) for id in ids]
    _, classes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    pairs = len(ids) - 1
    chance = np.sum((sizes / len(ids)) ** 2)  # that two neighbours have one class
    most_by_chance = pairs * chance + _BEYOND_CHANCE * np.sqrt(pairs * chance * (1 - chance))
    for start in range(_MOST_PIECES):
        keys = [own[start:] for own in pieces]
        in_order = classes[sorted(range(len(ids)), key=keys.__getitem__)]
        if np.count_nonzero(in_order[1:] == in_order[:-1]) > most_by_chance:
            return True
    return False


def _pieces_of(id: str) -> list[tuple[int, str]]:
    """A number goes with its length, so that 9 sorts before 10."""
    return [(len(number), number or word) for number, word in _PIECE.findall(id)]
