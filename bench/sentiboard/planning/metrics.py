"""The metrics that an invocation can name."""

import logging
import sys
from collections.abc import Collection, Iterable, Sequence
from contextlib import redirect_stdout
from pathlib import Path

from sentiboard.errors import InputError
from sentiboard.planning.registry import Registry
from sentiboard.plugins.loading import Entry
from sentiboard.plugins.metrics import bare_name, builtin_metrics, load_metric
from sentiboard.plugins.reloading import forget_edited_code, note_import
from sentiboard.running.pool import Pool
from sentiboard.scoring.metric import Metric

log = logging.getLogger("sentiboard")


class Metrics:
    """A report of built-in metrics starts no worker, and runs no third party's code."""

    def __init__(
        self, plugin_files: Iterable[str | Path] = (), registry: Registry | None = None
    ) -> None:
        self.plugin_files, self._registry = list(plugin_files), registry
        self._has_loaded_plugins = False
        self._checked_names: set[str] = set()

    def entry(self, name: str) -> Entry:
        """A built-in's name always means the built-in, whatever else is installed."""
        bare = bare_name(name)
        if bare in builtin_metrics():
            if self._registry or self.plugin_files:
                self._warn_of_namesakes(bare)
            return builtin_metrics()[bare]
        registry = self._all_plugins()
        try:
            return registry.find("metric", bare)
        except InputError as error:
            hint = "" if registry.named(bare) else ". One from a file needs --plugin FILE"
            raise InputError(f"{error}{hint}") from None

    def load(self, name: str, classes: Sequence[str] | None, order: Sequence[str] = ()) -> Metric:
        entry = self.entry(name)
        if entry.plugin.builtin:
            return load_metric(entry, name, classes, order)
        if not self._has_loaded_plugins:
            forget_edited_code()
            self._has_loaded_plugins = True
        with redirect_stdout(sys.stderr):
            note_import(entry)
            return load_metric(entry, name, classes, order).forgiving()

    def refuse_unusable(
        self, names: Iterable[str], datasets: Collection[tuple[Sequence[str], Sequence[str]]]
    ) -> None:
        """Each metric must suit the (classes, order) of some dataset. On others it shows a dash."""
        for name in names:
            self.entry(name)
            errors = []
            for classes, order in datasets:
                try:
                    self.load(name, classes, order)
                except InputError as error:
                    errors.append(error)
            if errors and len(errors) == len(datasets):
                raise errors[0]

    def _all_plugins(self) -> Registry:
        if self._registry is None:
            with Pool() as pool:
                self._registry = Registry(pool, self.plugin_files)
        return self._registry

    def _warn_of_namesakes(self, name: str) -> None:
        if name in self._checked_names:
            return
        self._checked_names.add(name)
        for other in self._all_plugins().named(name):
            if other.kind == "metric" and not other.plugin.builtin:
                log.warning("%s is the built-in metric; for the other, write %s", *other.names)
