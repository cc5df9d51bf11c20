"""The part that each column plays: the user's word first, then what is plain."""

from dataclasses import dataclass, replace

from sentiboard.data.readers import columns, partitions
from sentiboard.data.readers.grid import Column, Grid, Reading
from sentiboard.data.readers.plausibility import doubt_about
from sentiboard.errors import InputError, Question

_FEWEST_GROUPS = 10  # that can fill train, dev and test


@dataclass
class Wanted:
    """Columns as the user named them. One that is None is inferred, and False rules it out."""

    text: list[Column]
    label: Column | None
    id: Column | None
    group: Column | None
    split: Column | None


@dataclass
class Roles:
    text: list[int]
    label: int
    id: int | None
    group: int | None
    split: int | None


def roles_of(grids: dict[str, Grid], wanted: Wanted, reading: Reading) -> dict[str, Roles]:
    """Where dev or test has the columns that were chosen for train, it uses those."""
    train = grids["train"]
    settled = _choose(train, wanted, reading)
    _refuse_implausible(train, settled, wanted)
    roles = {"train": settled}
    for split, grid in list(grids.items())[1:]:
        if (grid.header, len(grid.columns)) == (train.header, len(train.columns)):
            roles[split] = replace(settled, split=None)
            continue
        titles = [train.spec(column) for column in settled.text]
        text = [title for title in titles if grid.matching(str(title))]
        label = train.spec(settled.label) if grid.matching(str(train.spec(settled.label))) else None
        own = replace(wanted, text=wanted.text or text, label=wanted.label or label, split=False)
        try:
            roles[split] = _choose(grid, own, reading)
        except InputError as error:
            cause = error.cause if isinstance(error, Question) else error
            raise InputError(
                f"{cause}. If it has no labels, give a labelled file as {split}"
            ) from None
    return roles


def _choose(grid: Grid, wanted: Wanted, reading: Reading) -> Roles:
    text = list(map(grid.find, wanted.text))
    label, id, group, split = (
        None if column is None or column is False else grid.find(column)
        for column in (wanted.label, wanted.id, wanted.group, wanted.split)
    )
    if wanted.id is None:
        id = columns.id_column(grid)
    if wanted.split is None:
        split = partitions.split_column(grid, [*text, label, id, group])
    taken = [label, id, group, split]
    text = text or [columns.text_column(grid, taken)]
    if label is None:
        label = columns.label_column(grid, [*taken, *text])
    if label in text:
        raise InputError(f"column {grid.title(label)} cannot be both text and label")
    if label in grid.lists:
        raise InputError(f"{grid.name} gives an example several labels; it takes one")
    chosen = [f"text from column {' and '.join(map(grid.title, text))}"]
    for role, column in {"label": label, "id": id, "group": group, "split": split}.items():
        if column is not None:
            chosen.append(f"{role} from column {grid.title(column)}")
    reading.remarks.append(f"{grid.name}: {len(grid.lines):,} rows; {', '.join(chosen)}.")
    return Roles(text, label, id, group, split)


def _refuse_implausible(grid: Grid, roles: Roles, wanted: Wanted) -> None:
    """A user who names both columns has the last word."""
    doubt = doubt_about(grid.columns[roles.text[0]], grid.columns[roles.label])
    if doubt and not (wanted.text and wanted.label is not None):
        both = {
            "text": tuple(wanted.text) or grid.spec(roles.text[0]),
            "label": grid.spec(roles.label),
        }
        cause = f"{grid.name} does not look like labelled texts: {doubt}"
        raise Question(f"{cause}; naming both columns reads it anyway", [both])


def ask_about_groups(grids: dict[str, Grid], roles: Roles) -> None:
    """A model can learn authors or products in place of the task, if it is scored on them."""
    grid = grids["train"]
    taken = [*roles.text, roles.label, roles.id, roles.split]
    scored_grid = grids.get("test") or grids.get("dev")
    rows = {} if roles.split is None else partitions.rows_by_split(grid, roles.split)
    scored_rows = rows.get("test") or rows.get("dev")
    leaking = []
    for column in partitions.group_columns(grid, taken, roles.label):
        train = cells = grid.columns[column]
        scored = None
        if scored_grid:
            twins = scored_grid.matching(str(grid.spec(column)))
            scored = scored_grid.columns[twins[0]] if twins else []
        elif scored_rows:
            train = [cells[row] for row in rows.get("train", [])]
            scored = [cells[row] for row in scored_rows]
        if partitions.can_leak(train, scored):
            leaking.append(column)
    if not leaking:
        return
    cause = f"rows of {grid.name} share values of {' and '.join(map(grid.title, leaking))}"
    if scored_grid or scored_rows:
        cause += " with the scored rows, which may inflate the scores; group=false accepts that"
        raise Question(cause, [{"group": False}])
    cause += ", which a model could learn by heart"
    usable = [column for column in leaking if len(set(grid.columns[column])) >= _FEWEST_GROUPS]
    cause += "; group= keeps such rows in one split" if usable else "; they are too few to split by"
    choices = [{"group": grid.spec(column)} for column in usable]
    raise Question(cause, [*choices, {"group": False}])
