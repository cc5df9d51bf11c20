"""Training one fit for its model, and not for its scores."""

from sentiboard.data.readers.table import table
from sentiboard.planning.resolver import Source
from sentiboard.plugins.parameters import bind, parameters_of
from sentiboard.running.fit import Fit
from sentiboard.running.pool import Pool
from sentiboard.running.trained import TrainedSystem, train_for_the_caller


def trained_in_a_worker(fit: Fit, source: Source, pool: Pool) -> TrainedSystem:
    """`source` is the fit's dataset."""
    balanced_trees = bool(source.handling.trees)
    trained: TrainedSystem = pool.call(fit.plugins, train_for_the_caller, fit, balanced_trees)
    trained.text_column = _text_column(source)
    return trained


def _text_column(source: Source) -> str | list[str] | None:
    """The column or columns that a table's spec gives by name."""
    for component in source.components:
        if component.is_builtin and component.entry.name == "table":
            given = bind(component.call, parameters_of(table)).get("text")
            if isinstance(given, str):
                return given
            if isinstance(given, tuple) and all(isinstance(name, str) for name in given):
                return list(given)
    return None
