"""A titled table of text, drawn for a terminal, Markdown or a notebook.

Their escaping happens here, so that users' text stays text wherever a sheet goes.
"""

import html
import re
import textwrap
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

from tabulate import tabulate
from wcwidth import wcswidth

from sentiboard.errors import printable

WIDTH = 100
_NARROWEST = 12  # a column of text is never wrapped to less, if the table can be split
# An underscore inside a word is harmless in Markdown, and common in names.
_MARKDOWN = re.compile(r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])")


class Best(str):
    """A cell that is not separated from the best of its column. LaTeX sets it in bold."""


@dataclass
class Sheet:
    title: str = ""
    headers: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    notes: Sequence[str] = ()
    text_columns: Collection[int] = (0,)  # the others hold numbers
    command: str = ""  # to paste, which the last note introduces

    def keeping(self, columns: Sequence[int]) -> Sheet:
        """The sheet with only these columns."""
        return replace(
            self,
            headers=[self.headers[column] for column in columns],
            rows=[[row[column] for column in columns] for row in self.rows],
            text_columns=[new for new, old in enumerate(columns) if old in self.text_columns],
        )

    def escaped(self, escape: Callable[[str], str] = str) -> Sheet:
        """The sheet with control codes spelt out, and `escape` applied to each of its texts."""

        def safe(text: str) -> str:
            return escape(printable(text))

        return replace(
            self,
            title=safe(self.title),
            headers=[safe(header) for header in self.headers],
            rows=[[safe(cell) for cell in row] for row in self.rows],
            notes=[safe(note) for note in self.notes],
            command=printable(self.command),
        )

    @property
    def name_column(self) -> int:
        return 1 if self.headers[0] == "rank" else 0

    @property
    def alignment(self) -> list[str]:
        return ["left" if c in self.text_columns else "right" for c in range(len(self.headers))]


def number(value: float | None, style: str = "z.3f") -> str:
    return "-" if value is None else format(value, style)


def percent(share: float | None) -> str:
    """A whole percentage. Only exactly none and all are shown as 0% and 100%."""
    if share and share < 0.005:
        return "<1%"
    if share and 0.995 <= share < 1:
        return ">99%"
    return number(share, ".0%")


def as_terminal(sheet: Sheet) -> str:
    sheet = sheet.escaped()
    notes = "\n".join(_wrapped(note, WIDTH, indent="  ") for note in sheet.notes)
    if sheet.command:
        notes += f"\n  {sheet.command}"  # never wrapped, or it could not be pasted
    return _paragraphs(_wrapped(sheet.title, WIDTH), _fitted(sheet), notes)


def _fitted(sheet: Sheet) -> str:
    """The table within `WIDTH`. Its text is wrapped and, if that is not enough, it is split."""
    if not sheet.rows:
        return ""
    columns = zip(sheet.headers, *sheet.rows, strict=True)
    widths = [max(1, *map(wcswidth, cells)) for cells in columns]
    gaps = 2 * (len(widths) - 1)
    while sum(widths) + gaps > WIDTH:
        widest_text = max(sheet.text_columns, key=lambda column: widths[column])
        if widths[widest_text] > _NARROWEST:
            widths[widest_text] -= 1
        elif len(widths) > 2:
            left, right = _halves(sheet)
            return _paragraphs(_fitted(left), _fitted(right))
        else:
            widths[widths.index(max(widths))] -= 1
    # The headers go in as a row, since tabulate would pad them by two more columns each.
    rule = ["-" * width for width in widths]
    lines = [
        [_wrapped(cell, width) for cell, width in zip(cells, widths, strict=True)]
        for cells in [sheet.headers, rule, *sheet.rows]
    ]
    return tabulate(lines, tablefmt="plain", colalign=sheet.alignment, disable_numparse=True)


def _halves(sheet: Sheet) -> tuple[Sheet, Sheet]:
    """The left and right columns as two sheets, which both have the column of names."""
    columns = range(len(sheet.headers))
    middle = len(columns) // 2 + 1
    return sheet.keeping(columns[:middle]), sheet.keeping([sheet.name_column, *columns[middle:]])


def _wrapped(text: str, width: int, indent: str = "") -> str:
    if wcswidth(text) > max(width, len(text)):  # wide scripts take two columns a character
        width = max(1, width // 2)
    must_cut_a_word = any(len(word) > width for word in text.split())
    return textwrap.fill(text, width, subsequent_indent=indent, break_on_hyphens=must_cut_a_word)


def as_markdown(sheet: Sheet) -> str:
    sheet = sheet.escaped(lambda text: _MARKDOWN.sub(r"\\\g<0>", text))
    title = f"### {sheet.title}" if sheet.title else ""
    code = f"    {sheet.command}" if sheet.command else ""
    return _paragraphs(title, _tabulated(sheet, "pipe"), *sheet.notes, code)


def as_notebook(sheet: Sheet) -> str:
    sheet = sheet.escaped(html.escape)
    notes = "".join(f"<p>{note}</p>" for note in sheet.notes)
    if sheet.command:
        notes += f"<pre>{html.escape(sheet.command)}</pre>"
    return f"<h4>{sheet.title}</h4>{_tabulated(sheet, 'unsafehtml')}{notes}"


def _tabulated(sheet: Sheet, style: str) -> str:
    if not sheet.rows:
        return ""
    return tabulate(
        sheet.rows, sheet.headers, style, colalign=sheet.alignment, disable_numparse=True
    )


def _paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))
