"""Columns that say which rows belong together: splits and groups."""

from collections.abc import Collection, Sequence

from sentiboard.data.readers.columns import named, title_words
from sentiboard.data.readers.grid import Grid
from sentiboard.data.readers.names import (
    IDS,
    LABELS,
    SPLIT_COLUMNS,
    SPLITS,
    key_of,
    split_of,
    words_of,
)
from sentiboard.errors import Question

_SPLIT_WORDS = SPLITS | {"eval": "dev", "evaluation": "dev", "holdout": "test", "heldout": "test"}
_YES = {"1", "true", "yes", "y", "t"}
_NO = {"0", "false", "no", "n", "f", ""}
_GROUPS = {"group", "cluster", "fold", "kfold"}
_GROUPS |= {"author", "user", "username", "reviewer", "customer", "speaker", "writer", "handle"}
_GROUPS |= {"patient", "participant", "respondent", "student", "account", "screenname"}
_GROUPS |= {"product", "item", "asin", "sku", "business", "movie", "film", "hotel", "restaurant"}
_GROUPS |= {"thread", "conversation", "dialogue", "dialog", "session", "doc", "document", "article"}
_NOT_GROUPS = LABELS | {"annotator", "rater", "worker", "category", "language", "lang"}
_FEW_REPEATS = 0.05  # of the rows, which cannot move a score by much


def split_column(grid: Grid, taken: Collection[int | None]) -> int | None:
    """The column that names each row's split. One of yes and no, as `is_test`, is asked about."""
    everything = range(len(grid.columns))
    labels = named(grid, everything, LABELS, exactly=True)
    free = [n for n in everything if n not in taken and n not in labels]
    for column in named(grid, free, SPLIT_COLUMNS | {"fold"}):
        if "train" in map(split_of, set(grid.columns[column])):
            return column
    if len(grid.columns) < 3:
        return None
    for column in free:
        cells = grid.columns[column]
        if all(_split_in(cell) or not cell for cell in cells) and "train" in map(_split_in, cells):
            return column
    flags = [column for column in free if _flagged_split(grid, column)]
    if flags:
        choices = [{"split": grid.spec(column)} for column in flags]
        cause = f"column {grid.title(flags[0])} of {grid.name} seems to mark a split"
        raise Question(cause, [*choices, {"split": False}])
    for column in named(grid, free, {"split", "partition"}, exactly=True):
        if len(set(grid.columns[column])) > 1:
            cause = f"column {grid.title(column)} of {grid.name} does not say which rows are train"
            raise Question(
                f"{cause}; write train, dev and test in it, or ignore it", [{"split": False}]
            )
    return None


def rows_by_split(grid: Grid, column: int) -> dict[str, list[int]]:
    cells = grid.columns[column]
    flagged = _flagged_split(grid, column)
    if flagged:
        rest = "test" if flagged == "train" else "train"
        splits = {cell: flagged if key_of(cell) in _YES else rest for cell in set(cells)}
    else:
        splits = {cell: split_of(cell) or _split_in(cell) for cell in set(cells)}
    rows: dict[str, list[int]] = {}
    for row, cell in enumerate(cells):
        if not splits[cell]:
            cause = f"{grid.name}, line {grid.lines[row]}: {cell!r} is not train, dev or test"
            raise Question(cause, [{"split": False}])
        rows.setdefault(splits[cell], []).append(row)
    return rows


def _split_in(cell: str) -> str:
    words = [word for word in words_of(cell) if word not in ("set", "data", "split")]
    return _SPLIT_WORDS.get("".join(words), "")


def _flagged_split(grid: Grid, column: int) -> str:
    """The split that a column of yes and no is named after, or nothing."""
    words = [word for word in title_words(grid, column) if word not in ("is", "in", "for", "flag")]
    split = _split_in(" ".join(words))
    answers = set(map(key_of, set(grid.columns[column]))) if split else set()
    return split if answers <= _YES | _NO and answers & _YES and answers & _NO else ""


def group_columns(grid: Grid, taken: Collection[int | None], label: int) -> list[int]:
    """The columns named after an author, a product or the like, unless they restate the label."""
    found = []
    for column in range(len(grid.columns)):
        words = title_words(grid, column)
        if column in taken or not words or (words[-1] in IDS and len(words) == 1):
            continue
        nouns = [word.removesuffix("id") for word in words if word not in ("id", "name", "no")]
        is_named = (
            words[-1] == "id"
            or (nouns and nouns[-1] in _GROUPS)
            or words[-2:] == ["screen", "name"]
        )
        if is_named and not _NOT_GROUPS.intersection(nouns):
            groups = len(set(grid.columns[column]))
            pairs = set(zip(grid.columns[column], grid.columns[label], strict=True))
            is_label = groups == len(pairs) == len(set(grid.columns[label]))
            if groups > 2 and not is_label:
                found.append(column)
    return found


def can_leak(train: Sequence[str], scored: Sequence[str] | None) -> bool:
    """Whether scored rows share groups with train, or would once train is split at random."""
    groups = set(train) - {""}
    if scored is None:
        return len(train) - train.count("") - len(groups) > _FEW_REPEATS * len(train)
    return len([group for group in scored if group in groups]) > _FEW_REPEATS * len(scored)
