"""Which column holds the text, the label and the id, where that is plain."""

import re
from collections.abc import Collection, Sequence

from sentiboard.data.readers.grid import Grid, Several
from sentiboard.data.readers.names import IDS, LABELS, TEXTS, is_column_name, key_of, words_of
from sentiboard.errors import InputError, Question

_SAMPLE = 2000
_GOLD = {"gold", "true", "truth", "actual", "human", "correct", "expected", "manual"}
# Words in the title of a column that a model filled in.
_MODEL_OUTPUT = re.compile(
    r"y?pred(s|ict\w*)?|y?hat|model|output|answer|guess(ed)?|auto(matic)?|machine|system|inferred"
    r"|estimated?|classifier|clf|pseudo|silver|weak|ai|llm|\w*gpt|claude|llama|gemini|\w*berta?"
    r"|vader|textblob|svm|logreg"
)


def text_column(grid: Grid, taken: Collection[int | None] = ()) -> int:
    free = [n for n in range(len(grid.columns)) if n not in taken]
    prose = [n for n in free if is_prose(grid.columns[n])]
    candidates = (
        named(grid, free, {"text"}, exactly=True)
        or named(grid, prose, TEXTS, exactly=True)
        or named(grid, prose or free, TEXTS)
        or prose
        or [n for n in free if not is_categorical(grid.columns[n]) and _has_letters(grid, n)]
    )
    if len(candidates) != 1:
        raise _which(grid, "text", candidates, free)
    return candidates[0]


def label_column(grid: Grid, taken: Collection[int | None] = ()) -> int:
    """A column that a model may have filled in is never taken for gold without asking."""
    free = [n for n in range(len(grid.columns)) if n not in taken]
    outputs = [n for n in free if is_model_output(grid, n)]
    categorical = [n for n in free if is_categorical(grid.columns[n])]
    able = [n for n in categorical if n not in outputs]
    names = LABELS
    if len(categorical) > 1:
        names = LABELS - {"class", "target"}  # those two are as often a cabin or a topic
    by_name = (
        named(grid, free, {"label", "labels"}, exactly=True)
        or named(grid, free, names, exactly=True)
        or named(grid, able, names)
    )
    # Beside `true_label`, a column called `label` may well be a model's.
    gold = [n for n in able if by_name and n not in by_name and _GOLD & set(title_words(grid, n))]
    by_content = [n for n in free if n in able or n in outputs or has_lists(grid.columns[n])]
    if len(grid.columns) == 2:
        by_content = free
    candidates = grid.labels or (gold + by_name) or by_content
    if len(candidates) != 1:
        likeliest_first = sorted(
            candidates, key=lambda n: (n in outputs, len(set(grid.columns[n])))
        )
        raise _which(grid, "label", likeliest_first, free)
    column = candidates[0]
    subject = f"column {grid.title(column)} of {grid.name}"
    if column in outputs and not grid.labels:
        cause = f"{subject} may hold a model's answers, not gold labels"
        raise Question(cause, [{"label": grid.spec(column)}])
    if not (grid.labels or by_name) and _may_be_metadata(grid, column, free):
        cause = f"only {subject} holds classes, but its name does not say that it is the label"
        raise Question(cause, [{"label": grid.spec(column)}])
    return column


def _may_be_metadata(grid: Grid, column: int, free: list[int]) -> bool:
    """A column such as `lang` is not the label merely because the others hold no classes."""
    other_words = {word for n in free if n != column for word in title_words(grid, n)}
    if is_column_name(str(grid.spec(column))):
        return bool(other_words & LABELS)
    return bool(other_words - IDS - TEXTS - {"unnamed"})


def is_model_output(grid: Grid, column: int) -> bool:
    return any(map(_MODEL_OUTPUT.fullmatch, title_words(grid, column)))


def id_column(grid: Grid, unique: bool = True) -> int | None:
    columns = named(grid, range(len(grid.columns)), IDS)
    if unique:
        columns = [n for n in columns if len(set(grid.columns[n]) - {""}) == len(grid.lines)]
    found = named(grid, columns, {"id"}, exactly=True) or columns
    return found[0] if len(found) == 1 else None


def title_words(grid: Grid, column: int) -> list[str]:
    return words_of(grid.header[column]) if grid.header else []


def named(grid: Grid, among: Sequence[int], names: set[str], exactly: bool = False) -> list[int]:
    """By the last word of a title, so that `review_id` is an id and `review_text` a text."""
    found = []
    for column in among:
        words = title_words(grid, column)
        if words and words[-1] in names and (len(words) == 1 or not exactly):
            found.append(column)
    return found


def _which(grid: Grid, role: str, candidates: list[int], free: list[int]) -> InputError:
    trouble = "has several columns that could be" if candidates else "has no column that looks like"
    cause = f"{grid.name} {trouble} the {role}"
    offered = (candidates or free)[:30]
    if not offered:
        return InputError(cause)
    titles = [
        grid.title(n) if grid.header else f"{n + 1} ({grid.columns[n][0][:20]!r})" for n in offered
    ]
    choices = [{role: grid.spec(column)} for column in offered]
    return Question(f"{cause}; choose with {role}= from: {', '.join(titles)}", choices)


def _sample(cells: Sequence[str]) -> Sequence[str]:
    return cells[:: 1 + len(cells) // _SAMPLE]


def has_lists(cells: Sequence[str]) -> bool:
    return Several in set(map(type, cells))


def _has_letters(grid: Grid, column: int) -> bool:
    return any(map(str.isalpha, "".join(_sample(grid.columns[column]))))


def is_prose(cells: Sequence[str]) -> bool:
    def is_wordy(cell: str) -> bool:
        words = [word for word in cell.split() if any(map(str.isalpha, word))]
        return len(words) >= 3 or (len(cell) >= 6 and not cell.isascii())

    sample = _sample(cells)
    wordy = list(filter(is_wordy, sample))
    return len(wordy) > 0.3 * len(sample) and len(set(sample)) > len(sample) / 4


def is_categorical(cells: Sequence[str]) -> bool:
    sample = [cell for cell in _sample(cells) if cell.strip()]
    distinct = set(cells) if len(set(sample)) == 1 else set(sample)  # a rare class may escape it
    return 2 <= len(set(map(key_of, distinct)) - {""}) <= max(2, len(sample) / 2)
