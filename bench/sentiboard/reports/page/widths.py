"""How much room a table needs, in letters. The page has no way to measure before it is drawn."""

from collections.abc import Iterable

from sentiboard.reports.sheets import Sheet

_LONGEST_WORD = 14  # a longer one may be broken
_LONGEST_NAME = 22  # a longer one is wrapped
_PRINTED_LETTERS = 108  # across A4
_PADDING = 2  # of a cell, with room for a bold heading


def has_long_word(text: str) -> bool:
    return _longest_word([text]) > _LONGEST_WORD


def width_of_names(names: Iterable[str]) -> int:
    return min(max(map(len, names), default=0), _LONGEST_NAME)


def is_too_wide_to_print(sheet: Sheet) -> bool:
    """Paper cannot scroll, so such a sheet is printed as a list."""
    letters = 0
    for column, (header, *cells) in enumerate(zip(sheet.headers, *sheet.rows, strict=True)):
        if column == sheet.name_column:
            letters += min(width_of_names(cells), _LONGEST_WORD)
        else:
            letters += min(_longest_word([header, *cells]), _LONGEST_WORD)
        letters += _PADDING
    return letters > _PRINTED_LETTERS


def _longest_word(texts: Iterable[str]) -> int:
    return max((len(word) for text in texts for word in text.split()), default=0)
