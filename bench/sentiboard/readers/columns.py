"""Which column holds what, where that is plain."""

from collections.abc import Collection, Sequence
from statistics import fmean

from sentiboard.errors import InputError
from sentiboard.readers.grid import Grid
from sentiboard.readers.names import IDS, LABELS, SPLIT_COLUMNS, TEXTS, key_of, split_of, words_of

_SAMPLE = 2000


def text_column(grid: Grid, taken: Collection[int | None] = ()) -> int:
    free = [n for n in range(len(grid.columns)) if n not in taken]
    prose = [n for n in free if _is_prose(_sample(grid.columns[n]))]
    varied = [n for n in free if not is_categorical(grid.columns[n]) and _has_letters(grid, n)]
    exact = _named(grid, free, {"text"}, exactly=True)
    return _only(grid, "text", exact or _named(grid, prose or free, TEXTS) or prose or varied)


def label_column(grid: Grid, taken: Collection[int | None] = ()) -> int:
    free = [n for n in range(len(grid.columns)) if n not in taken]
    categorical = [n for n in free if is_categorical(grid.columns[n])]
    plain = LABELS - {"class", "target"}  # those two are as often a cabin or a topic
    named = (
        _named(grid, free, {"label", "labels"}, exactly=True)
        or _named(grid, free, LABELS if len(categorical) < 2 else plain, exactly=True)
        or _named(grid, categorical, plain)
    )
    return _only(grid, "label", named or categorical or (free if len(grid.columns) == 2 else []))


def id_column(grid: Grid, unique: bool = True) -> int | None:
    named = _named(grid, range(len(grid.columns)), IDS)
    able = [column for column in named if not unique or _unique(grid.columns[column])]
    found = _named(grid, able, {"id"}, exactly=True) or able
    return found[0] if len(found) == 1 else None


def split_column(grid: Grid) -> int | None:
    for column in _named(grid, range(len(grid.columns)), SPLIT_COLUMNS):
        if "train" in map(split_of, {*grid.columns[column]}):
            return column
    return None


def _named(grid: Grid, among: Sequence[int], names: set[str], exactly: bool = False) -> list[int]:
    """By the last word of a title, so that `review_id` is an id and `review_text` a text."""
    titles = {n: words_of(grid.header[n]) for n in among} if grid.header else {}
    return [n for n, w in titles.items() if w and w[-1] in names and not (exactly and w[1:])]


def _only(grid: Grid, role: str, candidates: list[int]) -> int:
    if len(candidates) == 1:
        return candidates[0]
    choices = ", ".join(map(grid.title, (candidates or range(len(grid.columns)))[:30]))
    trouble = "has several columns that could be" if candidates else "has no column that looks like"
    raise InputError(f"{grid.name} {trouble} the {role}; choose with {role}= from: {choices}")


def _sample(cells: Sequence[str]) -> Sequence[str]:
    return cells[:: 1 + len(cells) // _SAMPLE]


def _unique(cells: Sequence[str]) -> bool:
    return len({*filter(None, cells)}) == len(cells)


def _has_letters(grid: Grid, column: int) -> bool:
    return any(map(str.isalpha, "".join(_sample(grid.columns[column]))))


def _is_prose(cells: Sequence[str]) -> bool:
    def wordy(cell: str) -> bool:
        words = [word for word in cell.split() if any(map(str.isalpha, word))]
        return len(words) >= 3 or (len(cell) >= 6 and not cell.isascii())

    return fmean(map(wordy, cells)) > 0.3 and len({*cells}) > len(cells) / 4


def is_categorical(cells: Sequence[str]) -> bool:
    sample = [cell for cell in _sample(cells) if cell.strip()]
    distinct = {*cells} if len({*sample}) == 1 else {*sample}  # a rare class may escape the sample
    return 2 <= len({*map(key_of, distinct)} - {""}) <= max(2, len(sample) / 2)
