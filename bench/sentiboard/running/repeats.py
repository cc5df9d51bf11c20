"""Sparing the fits of a row that draws no random number.

Two seeds of such a row are trained, as witnesses. If they drew nothing and agree to the last bit,
every further seed gets a copy of their run.
"""

import threading
from collections import defaultdict
from collections.abc import Iterable

from sentiboard.keys.digests import digest
from sentiboard.keys.reads import UNSETTLED
from sentiboard.running.fit import Fit
from sentiboard.running.stored import StoredRuns
from sentiboard.store.records import Run

_WITNESSES = 2


class Repeats:
    def __init__(self, stored: StoredRuns, done: Iterable[Fit], to_train: Iterable[Fit]) -> None:
        """`to_train` is in the order of training, so no fit waits for one that has not begun."""
        self._stored = stored
        self._witnesses: dict[str, list[Fit]] = defaultdict(list)  # by what they have in common
        self._ended: dict[int, threading.Event] = {}  # by the id of a witness that is to be trained
        self._originals: dict[str, dict[str, Run] | None] = {}
        for fit in done:
            self._take_as_witness(fit)
        for fit in to_train:
            if self._take_as_witness(fit):
                self._ended[id(fit)] = threading.Event()

    def originals_for(self, fit: Fit) -> dict[str, Run] | None:
        """The run to copy for each scored set, or None if the fit must be trained.

        This waits for the witnesses.
        """
        kind = _all_but_the_seed(fit)
        if kind is None or id(fit) in self._ended:
            return None
        if kind not in self._originals:
            self._originals[kind] = self._agreed_runs(self._witnesses[kind])
        return self._originals[kind]

    def note_the_end_of(self, fit: Fit) -> None:
        if ended := self._ended.get(id(fit)):
            ended.set()

    def _take_as_witness(self, fit: Fit) -> bool:
        kind = _all_but_the_seed(fit)
        if kind is None or len(self._witnesses[kind]) == _WITNESSES:
            return False
        self._witnesses[kind].append(fit)
        return True

    def _agreed_runs(self, witnesses: list[Fit]) -> dict[str, Run] | None:
        agreed: dict[str, Run] = {}
        for fit in witnesses:
            if ended := self._ended.get(id(fit)):
                ended.wait()
            for name in fit.fold.scored:
                run = self._stored.find(fit, name)
                if not run or run.training.drew_random_numbers:
                    return None
                if UNSETTLED in run.training.reads.values():
                    return None
                if name in agreed and _outcome(agreed[name]) != _outcome(run):
                    return None
                agreed[name] = run
        return agreed


def _all_but_the_seed(fit: Fit) -> str | None:
    """Equal for fits that differ only in their seed. None if one is known or likely to use it."""
    model = fit.system.model
    # Such a network hardly ever is spared, and waiting for its witnesses would leave cores idle.
    is_a_plugins_network = not model.is_builtin and "torch" in model.code.libraries
    if is_a_plugins_network or any(component.seeded for component in fit.system.components):
        return None
    return digest(fit.family, repr(fit.fold))


def _outcome(run: Run) -> tuple[object, ...]:
    return run.predictions, run.probabilities, run.training.reads
