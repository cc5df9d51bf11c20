"""Columns that say which rows belong together: splits and groups."""

from collections.abc import Collection, Sequence
from itertools import pairwise

from sentiboard.data.readers.columns import named, title_words
from sentiboard.data.readers.grid import Grid, Reading
from sentiboard.data.readers.names import (
    IDS,
    LABELS,
    SPLIT_COLUMNS,
    SPLIT_WORDS,
    key_of,
    listed,
    split_called,
    split_of,
)
from sentiboard.data.sameness import wording
from sentiboard.data.soundness import MAX_OVERLAP
from sentiboard.errors import Question

_YES = {"1", "true", "yes", "y", "t"}
_NO = {"0", "false", "no", "n", "f", ""}
_GROUPS = {"group", "cluster", "fold", "kfold"}
_GROUPS |= {"author", "user", "username", "reviewer", "customer", "speaker", "writer", "handle"}
_GROUPS |= {"patient", "participant", "respondent", "student", "account", "screen"}
_GROUPS |= {"product", "item", "asin", "sku", "business", "movie", "film", "hotel", "restaurant"}
_GROUPS |= {"thread", "conversation", "dialogue", "dialog", "session", "doc", "document", "article"}
_IDENTIFIERS = IDS | {"ids", "key", "name", "no", "num", "number", "code", "hash", "uuid"}
_NOT_GROUPS = LABELS | {"annotator", "rater", "worker", "category", "language", "lang"}
_MOST_SPLIT_NAMES = 20
_FEW_REPEATS = 0.05  # of the rows, which cannot move a score by much
_FEWEST_GROUPS = 10  # that can fill train, dev and test


def split_column(grid: Grid, taken: Collection[int | None]) -> int | None:
    """The column that names each row's split. One that only hints at splits is asked about."""
    everything = range(len(grid.columns))
    labels = named(grid, everything, LABELS, exactly=True)
    free = [n for n in everything if n not in taken and n not in labels]
    titled = named(grid, free, SPLIT_COLUMNS | {"fold"})
    doubtful = []
    for column in free if len(grid.columns) > 2 else titled:
        cells = set(grid.columns[column])
        if len(cells) > _MOST_SPLIT_NAMES and column not in titled:
            continue
        split_in = split_of if column in titled else split_called
        splits = {cell: split_in(cell) for cell in cells}
        if all(splits.values()) and "train" in splits.values():
            return column
        in_splits = [cell for cell in cells if splits[cell]]
        others = [cell for cell in cells if cell.strip() and not splits[cell]]
        by_cells = in_splits and (column in titled or len(others) <= len(in_splits))
        says_split = {"split", "splits", "partition"}.intersection(title_words(grid, column))
        by_title = says_split or (column in titled and len(cells) <= 3)
        is_flag = _splits_in_title(grid, column) and _are_flags(cells)
        if len(cells) > 1 and (by_cells or by_title or is_flag):
            doubtful.append(column)
    if not doubtful:
        return None
    values = listed(sorted({repr(cell[:20]) for cell in grid.columns[doubtful[0]]}), 5)
    raise Question(
        f"column {grid.title(doubtful[0])} of {grid.name} seems to mark a split, but its values "
        f"{values} do not plainly say which rows are train, dev and test",
        [*({"split": grid.spec(column)} for column in doubtful), {"split": False}],
    )


def divided(grid: Grid, column: int, reading: Reading) -> dict[str, Grid]:
    """The rows of each split that a column names. Rows that are in none are left out."""
    cells = grid.columns[column]
    splits = {cell: split_of(cell) for cell in set(cells)}
    flagged = _splits_in_title(grid, column)
    if len(flagged) == 1 and _are_flags(splits):
        rest = "test" if flagged[0] == "train" else "train"
        splits = {cell: flagged[0] if key_of(cell) in _YES else rest for cell in splits}
    rows: dict[str | None, list[int]] = {}
    for row, cell in enumerate(cells):
        rows.setdefault(splits[cell], []).append(row)
    if "train" not in rows:
        raise Question(f"no row of {grid.name} is in the training split", [{"split": False}])
    for split, own in rows.items():
        names = sorted(repr(cell) for cell in splits if splits[cell] == split)
        if not split or len(names) > 1:
            fate = f"joined as {split}" if split else "left out"
            reading.count(grid.name, len(own), f"rows marked {listed(names)} {fate}")
    return {split: grid.only(own) for split, own in rows.items() if split}


def _splits_in_title(grid: Grid, column: int) -> list[str]:
    words = title_words(grid, column)
    compounds = [first + second for first, second in pairwise(words)]  # as in `is_held_out`
    return [SPLIT_WORDS[word] for word in words + compounds if word in SPLIT_WORDS]


def _are_flags(cells: Collection[str]) -> bool:
    answers = set(map(key_of, cells))
    return answers <= _YES | _NO and bool(answers & _YES) and bool(answers & _NO)


def ask_about_groups(
    grids: dict[str, Grid], taken: Collection[int | None], text: int, label: int
) -> None:
    """A model can learn authors or products in place of the task, if it is scored on them."""
    train = grids["train"]
    scored = grids.get("test") or grids.get("dev")
    free = [column for column in range(len(train.columns)) if column not in taken]
    groupings = [column for column in free if _holds_groups(train, column, text, label)]
    leaking = [n for n in groupings if _leaking_share(train, n, scored) > _FEW_REPEATS]
    if not leaking:
        return
    cause = f"rows of {train.name} share values of {' and '.join(map(train.title, leaking))}"
    if scored:
        usable = [n for n in leaking if _leaking_share(train, n, scored) <= MAX_OVERLAP]
        cause += " with the scored rows, which may inflate the scores; "
        cause += "group= drops such rows from train" if usable else "they are too many to drop"
    else:
        usable = [n for n in leaking if len(set(train.columns[n])) >= _FEWEST_GROUPS]
        cause += ", which a model could learn by heart; "
        cause += "group= keeps such rows in one split" if usable else "they are too few to split by"
    choices = [{"group": train.spec(column)} for column in usable]
    raise Question(cause, [*choices, {"group": False}])


def _holds_groups(grid: Grid, column: int, text: int, label: int) -> bool:
    """Whether a column is named after an author, a product or the like, and is not the label."""
    words = title_words(grid, column)
    nouns = [word.removesuffix("id") for word in words if word not in _IDENTIFIERS]
    if not words or _NOT_GROUPS.intersection(nouns):
        return False
    is_group = nouns and (nouns[-1] in _GROUPS or nouns[-1].removesuffix("s") in _GROUPS)
    if not is_group and words[-1] not in ("id", "uid"):
        return False
    groups = set(grid.columns[column])
    if not nouns and (grid.labels or _has_one_text_each(grid.columns[column], grid.columns[text])):
        return False  # the texts' own ids, which may start again in each split or class folder
    pairs = set(zip(grid.columns[column], grid.columns[label], strict=True))
    restates_label = len(groups) == len(pairs) == len(set(grid.columns[label]))
    return len(groups) > 2 and not restates_label


def _has_one_text_each(ids: Sequence[str], texts: Sequence[str]) -> bool:
    """Near-copies count as one text, since they are kept together anyway."""
    distinct = len(set(ids))
    return distinct == len(ids) or distinct == len(set(zip(ids, map(wording, texts), strict=True)))


def _leaking_share(train: Grid, column: int, scored: Grid | None) -> float:
    """The share of scored rows with a group of train's, or else of rows that repeat a group."""
    cells = train.columns[column]
    groups = set(cells) - {""}
    if scored is None:
        return (len(cells) - cells.count("") - len(groups)) / len(cells)
    twins = scored.matching(str(train.spec(column)))
    shared = [group for twin in twins[:1] for group in scored.columns[twin] if group in groups]
    return len(shared) / len(scored.lines)
