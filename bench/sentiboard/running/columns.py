"""Storing the further columns of scored examples, by which a report can slice the scores."""

from collections.abc import Sequence

from sentiboard.data.parts import Part, Picker
from sentiboard.keys.digests import digest
from sentiboard.running.fit import Fit
from sentiboard.running.preparing import Prepared
from sentiboard.store.records import AskedColumn, Columns
from sentiboard.store.results_folder import Store, asked_column_name


def column_names(data: Prepared, scored_set: str) -> tuple[str, ...]:
    """Any set that is not a split, such as a fold, is drawn from train."""
    owner = data.tests.get(scored_set, data)
    return owner.columns.get(scored_set, owner.columns["train"])


def record_name(fit: Fit, scored_set: str) -> str:
    """The name of the set's `Columns`. It is no part of a key, since columns train nothing."""
    owner = fit.data.tests.get(scored_set, fit.data)
    return digest(fit.fold.scored[scored_set].identity(fit.data.set_digests), owner.columns_digest)


def store_columns(fits: Sequence[Fit], asked: Sequence[str], store: Store) -> None:
    """For fits of one dataset, which is loaded only if the store lacks something."""
    parts: dict[str, tuple[Part, list[str]]] = {}  # with the asked columns that it has
    for fit in fits:
        for scored_set, part in fit.fold.scored.items():
            if names := column_names(fit.data, scored_set):
                parts[record_name(fit, scored_set)] = part, [n for n in asked if n in names]
    lacking = [name for name, (_, own) in parts.items() if not _is_stored(name, own, store)]
    if not lacking:
        return
    sets = fits[0].data.picker(with_columns=True).sets
    for name in lacking:
        part, own = parts[name]
        examples = Picker(sets).pick(part)  # one picker would keep every resample in memory
        cells = {title: column.tolist() for title, column in examples.columns.items()}
        store.add(name, Columns(cells=cells))
        for title in own:
            store.add(asked_column_name(name, title), AskedColumn(cells=cells[title]))


def _is_stored(name: str, asked: list[str], store: Store) -> bool:
    has_asked = all(store.read(AskedColumn, asked_column_name(name, title)) for title in asked)
    return has_asked and store.read(Columns, name) is not None
