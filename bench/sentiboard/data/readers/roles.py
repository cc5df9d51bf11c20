"""The part that each column plays: the user's word first, then what is plain."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sentiboard.data.readers import columns, partitions
from sentiboard.data.readers.cleaning import joined
from sentiboard.data.readers.grid import Column, Grid, Reading
from sentiboard.data.readers.plausibility import doubt_about
from sentiboard.errors import InputError, Question


@dataclass
class Roles:
    text: list[int]
    label: int
    id: int | None
    group: int | None
    split: int | None

    def taken(self) -> list[int | None]:
        return [*self.text, self.label, self.id, self.group, self.split]

    def texts(self, grid: Grid) -> Sequence[str]:
        return joined([grid.columns[column] for column in self.text])


def splits_with_roles(
    grids: dict[str, Grid], reading: Reading
) -> tuple[dict[str, Grid], dict[str, Roles]]:
    """Each split's rows, once train's are divided by any column of splits, and their columns."""
    train = grids["train"]
    chosen = _choose(train, reading)
    doubt = doubt_about(train.columns[chosen.text[0]], train.columns[chosen.label])
    text = [train.spec(column) for column in chosen.text]
    label = train.spec(chosen.label)
    if doubt and not (reading.text and reading.label is not None):
        cause = f"{train.name} does not look like labelled texts: {doubt}"
        both = {"text": tuple(reading.text) or text[0], "label": label}
        raise Question(f"{cause}; naming both columns reads it anyway", [both])

    splits = {"train": train}
    if chosen.split is not None:
        splits = partitions.divided(train, chosen.split, reading)
    roles = dict.fromkeys(splits, chosen)
    for split, grid in list(grids.items())[1:]:
        if split in splits:
            raise Question(f"both a column and a file give the {split} split", [{"split": False}])
        splits[split] = grid
        if not grid.is_like(train):
            roles[split] = _as_in_train(grid, text, label, reading)
        elif grid.header or _shares_a_label(grid, train, chosen.label):
            roles[split] = chosen
        else:  # without a header, its columns may be in another order
            roles[split] = _as_in_train(grid, [], "", reading)
    return splits, roles


def _shares_a_label(grid: Grid, train: Grid, column: int) -> bool:
    return not set(grid.columns[column]).isdisjoint(train.columns[column])


def _as_in_train(grid: Grid, text: list[Column], label: Column, reading: Reading) -> Roles:
    """Where dev or test has the columns that were chosen for train, it uses those."""
    own = replace(reading, split=False)
    own.text = reading.text or [title for title in text if grid.matching(str(title))]
    own.label = reading.label or (label if grid.matching(str(label)) else None)
    try:
        return _choose(grid, own)
    except InputError as error:
        cause = error.cause if isinstance(error, Question) else error
        raise InputError(f"{cause}. If it has no labels, give a labelled file instead") from None


def _choose(grid: Grid, reading: Reading) -> Roles:
    text = list(map(grid.find, reading.text))
    label, id, group, split = (
        None if column is None or column is False else grid.find(column)
        for column in (reading.label, reading.id, reading.group, reading.split)
    )
    if reading.id is None:
        id = columns.id_column(grid)
    if reading.split is None:
        split = partitions.split_column(grid, [*text, label, id, group])
    taken = [label, id, group, split]
    text = text or [columns.text_column(grid, taken)]
    if label is None:
        label = columns.label_column(grid, [*taken, *text])
    if label in text:
        raise InputError(f"column {grid.title(label)} cannot be both text and label")
    if columns.has_lists(grid.columns[label]):
        raise InputError(f"{grid.name} gives an example several labels; it takes one")
    chosen = [f"text from column {' and '.join(map(grid.title, text))}"]
    for role, column in {"label": label, "id": id, "group": group, "split": split}.items():
        if column is not None:
            chosen.append(f"{role} from column {grid.title(column)}")
    reading.remarks.append(f"{grid.name}: {len(grid.lines):,} rows; {', '.join(chosen)}.")
    return Roles(text, label, id, group, split)
