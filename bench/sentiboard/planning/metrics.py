"""The metrics that an invocation can name."""

import sys
from collections.abc import Collection, Iterable, Sequence
from contextlib import redirect_stdout
from pathlib import Path

from sentiboard.errors import InputError
from sentiboard.planning.registry import Registry
from sentiboard.plugins.loading import Entry, forget_plugins
from sentiboard.plugins.metrics import bare_name, builtin_metrics, load_metric
from sentiboard.running.pool import Pool
from sentiboard.scoring.metric import USUAL_METRICS, Metric


class Metrics:
    """A report of built-in metrics starts no worker, and runs no third party's code."""

    def __init__(
        self, plugin_files: Iterable[str | Path] = (), registry: Registry | None = None
    ) -> None:
        self._files, self._registry = list(plugin_files), registry
        self._has_loaded_plugins = False

    def entry(self, name: str) -> Entry:
        bare = bare_name(name)
        if bare in USUAL_METRICS or (bare in builtin_metrics() and not self._files):
            return builtin_metrics()[bare]
        if self._registry is None:
            with Pool() as pool:
                self._registry = Registry(pool, self._files)
        try:
            return self._registry.find("metric", bare)
        except InputError as error:
            hint = "" if self._registry.named(bare) else ". One from a file needs --plugin FILE"
            raise InputError(f"{error}{hint}") from None

    def load(self, name: str, classes: Sequence[str] | None, order: Sequence[str] = ()) -> Metric:
        entry = self.entry(name)
        if not entry.plugin.builtin and not self._has_loaded_plugins:
            forget_plugins()  # this process may have loaded a file before it was edited
            self._has_loaded_plugins = True
        with redirect_stdout(sys.stderr):
            return load_metric(entry, name, classes, order)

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
