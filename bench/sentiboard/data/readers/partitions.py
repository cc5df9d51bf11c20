"""Columns that say which rows belong together: splits and groups."""

from collections.abc import Collection

from sentiboard.data.readers.columns import named, title_words
from sentiboard.data.readers.grid import Grid
from sentiboard.data.readers.names import LABELS, SPLIT_COLUMNS, SPLITS, key_of, split_of, words_of
from sentiboard.errors import Question

_SPLIT_WORDS = SPLITS | {
    "eval": "dev",
    "evaluation": "dev",
    "holdout": "test",
    "heldout": "test",
}
_YES = {"1", "true", "yes", "y", "t"}
_NO = {"0", "false", "no", "n", "f", ""}
_GROUPS = {"group", "cluster", "fold", "kfold"}
_GROUPS |= {"author", "user", "username", "reviewer", "customer", "speaker", "writer", "handle"}
_GROUPS |= {"patient", "participant", "respondent", "student", "account", "screen"}
_GROUPS |= {"product", "item", "asin", "sku", "business", "movie", "film", "hotel", "restaurant"}
_GROUPS |= {"thread", "conversation", "dialogue", "dialog", "session", "doc", "document", "article"}
_NOT_GROUPS = LABELS | {"annotator", "rater", "worker", "category", "language", "lang"}
_FEW_REPEATS = 0.05  # of the rows, which cannot move a score by much
_FEWEST_GROUPS = 10  # that can fill train, dev and test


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
    doubtful = [column for column in free if _flagged_split(grid, column)]
    doubtful += named(grid, free, {"split", "partition"}, exactly=True)
    for column in doubtful:
        if len(set(grid.columns[column])) > 1:
            cause = f"column {grid.title(column)} of {grid.name} seems to mark a split"
            raise Question(
                f"{cause}, but does not say in words which rows are train, dev and test",
                [{"split": grid.spec(column)}, {"split": False}],
            )
    return None


def divided(grid: Grid, column: int) -> dict[str, Grid]:
    """The rows of each split that a column names."""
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
    if "train" not in rows:
        raise Question(f"no row of {grid.name} is in the training split", [{"split": False}])
    return {split: grid.only(own) for split, own in rows.items()}


def _split_in(cell: str) -> str:
    words = [word for word in words_of(cell) if word not in ("set", "data", "split")]
    return _SPLIT_WORDS.get("".join(words), "")


def _flagged_split(grid: Grid, column: int) -> str:
    """The split that a column of yes and no is named after, or nothing."""
    words = [word for word in title_words(grid, column) if word not in ("is", "in", "for", "flag")]
    split = _split_in(" ".join(words))
    answers = set(map(key_of, set(grid.columns[column]))) if split else set()
    return split if answers <= _YES | _NO and answers & _YES and answers & _NO else ""


def ask_about_groups(grids: dict[str, Grid], taken: Collection[int | None], label: int) -> None:
    """A model can learn authors or products in place of the task, if it is scored on them."""
    train = grids["train"]
    scored = grids.get("test") or grids.get("dev")
    free = [column for column in range(len(train.columns)) if column not in taken]
    leaking = [n for n in free if _holds_groups(train, n, label) and _can_leak(train, n, scored)]
    if not leaking:
        return
    cause = f"rows of {train.name} share values of {' and '.join(map(train.title, leaking))}"
    if scored:
        cause += " with the scored rows, which may inflate the scores; group=false accepts that"
        raise Question(cause, [{"group": False}])
    cause += ", which a model could learn by heart"
    usable = [column for column in leaking if len(set(train.columns[column])) >= _FEWEST_GROUPS]
    cause += "; group= keeps such rows in one split" if usable else "; they are too few to split by"
    choices = [{"group": train.spec(column)} for column in usable]
    raise Question(cause, [*choices, {"group": False}])


def _holds_groups(grid: Grid, column: int, label: int) -> bool:
    """Whether a column is named after an author, a product or the like, and is not the label."""
    words = title_words(grid, column)
    nouns = [word.removesuffix("id") for word in words if word not in ("id", "name", "no")]
    if not nouns or _NOT_GROUPS.intersection(nouns):
        return False
    if words[-1] != "id" and nouns[-1] not in _GROUPS:
        return False
    groups = set(grid.columns[column])
    pairs = set(zip(grid.columns[column], grid.columns[label], strict=True))
    restates_label = len(groups) == len(pairs) == len(set(grid.columns[label]))
    return len(groups) > 2 and not restates_label


def _can_leak(train: Grid, column: int, scored: Grid | None) -> bool:
    """Whether scored rows share groups with train, or would once train is split at random."""
    cells = train.columns[column]
    groups = set(cells) - {""}
    if scored is None:
        return len(cells) - cells.count("") - len(groups) > _FEW_REPEATS * len(cells)
    twins = scored.matching(str(train.spec(column)))
    shared = [group for twin in twins[:1] for group in scored.columns[twin] if group in groups]
    return len(shared) > _FEW_REPEATS * len(scored.lines)
