"""A titled table of text, drawn for a terminal, Markdown, LaTeX or a notebook.

All escaping happens here, so that users' text stays text wherever a sheet goes.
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
_NARROWEST = 12  # to which a column of text is wrapped
# An underscore inside a word is harmless in Markdown, and common in names.
_MARKDOWN = re.compile(r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])")
_LATEX = str.maketrans(
    {
        **{character: f"\\{character}" for character in "#$%&_{}"},
        **{character: f"{{{character}}}" for character in "[]*`"},  # these act after \\, ! or ?
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
        "†": r"$\dagger$",
    }
)


@dataclass
class Sheet:
    title: str = ""
    headers: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    notes: Sequence[str] = ()
    text_columns: Collection[int] = (0,)  # the others hold numbers

    def keeping(self, columns: Sequence[int]) -> "Sheet":
        return replace(
            self,
            headers=[self.headers[column] for column in columns],
            rows=[[row[column] for column in columns] for row in self.rows],
            text_columns=[new for new, old in enumerate(columns) if old in self.text_columns],
        )

    def escaped(self, escape: Callable[[str], str] = str) -> "Sheet":
        def safe(texts: Sequence[str]) -> list[str]:
            return [escape(printable(text)) for text in texts]

        (title,), rows = safe([self.title]), [safe(row) for row in self.rows]
        return Sheet(title, safe(self.headers), rows, safe(self.notes), self.text_columns)

    @property
    def alignment(self) -> list[str]:
        return ["left" if c in self.text_columns else "right" for c in range(len(self.headers))]


def number(value: float | None, style: str = ".3f") -> str:
    return "-" if value is None else format(value, style)


def percent(share: float | None) -> str:
    """Only none and all are shown as 0% and 100%."""
    if share and share < 0.005:
        return "<1%"
    return ">99%" if share and 0.995 <= share < 1 else number(share, ".0%")


def as_terminal(sheet: Sheet) -> str:
    sheet = sheet.escaped()
    notes = "\n".join(_wrapped(note, WIDTH, indent="  ") for note in sheet.notes)
    return _paragraphs(_wrapped(sheet.title, WIDTH), _fitted(sheet), notes)


def _fitted(sheet: Sheet) -> str:
    """Within the width, by wrapping text and, failing that, by continuing below."""
    if not sheet.rows:
        return ""
    lines = [sheet.headers, *sheet.rows]
    widths = [max(1, *map(wcswidth, column)) for column in zip(*lines, strict=True)]
    while sum(widths) + 2 * (len(widths) - 1) > WIDTH:
        widest = max(sheet.text_columns, key=widths.__getitem__)
        if widths[widest] <= _NARROWEST:
            columns = range(len(widths))
            if len(widths) > 2:
                middle = len(widths) // 2 + 1
                name = 1 if sheet.headers[0] == "rank" else 0  # the column that both halves have
                halves = columns[:middle], [name, *columns[middle:]]
                return _paragraphs(*(_fitted(sheet.keeping(half)) for half in halves))
            widest = max(columns, key=widths.__getitem__)
        widths[widest] -= 1
    # The headers go in as a row, since tabulate would pad them by two more columns each.
    rule = ["-" * width for width in widths]
    return tabulate(
        [[*map(_wrapped, line, widths)] for line in [sheet.headers, rule, *sheet.rows]],
        tablefmt="plain",
        colalign=sheet.alignment,
        disable_numparse=True,
    )


def _wrapped(text: str, width: int, indent: str = "") -> str:
    if wcswidth(text) > max(width, len(text)):  # wide scripts take two columns a character
        width = max(1, width // 2)
    return textwrap.fill(text, width, subsequent_indent=indent, break_on_hyphens=False)


def as_markdown(sheet: Sheet) -> str:
    sheet = sheet.escaped(lambda text: _MARKDOWN.sub(r"\\\g<0>", text))
    title = f"### {sheet.title}" if sheet.title else ""
    return _paragraphs(title, _tabulated(sheet, "pipe"), *sheet.notes)


def as_notebook(sheet: Sheet) -> str:
    sheet = sheet.escaped(html.escape)
    notes = "".join(f"<p>{note}</p>" for note in sheet.notes)
    return f"<h4>{sheet.title}</h4>{_tabulated(sheet, 'unsafehtml')}{notes}"


def as_latex(sheet: Sheet) -> str:
    sheet = sheet.escaped(_latex_text)
    header, *rows = ("    " + " & ".join(row) + r" \\" for row in [sheet.headers, *sheet.rows])
    return "\n".join(
        [
            r"\begin{table}",
            r"  \centering\small",
            rf"  \caption{{{' '.join([f'{sheet.title}.', *sheet.notes])}}}",
            rf"  \begin{{tabular}}{{{''.join(side[0] for side in sheet.alignment)}}}",
            r"    \toprule",
            header,
            r"    \midrule",
            *rows,
            r"    \bottomrule",
            r"  \end{tabular}",
            r"\end{table}",
        ]
    )


def _latex_text(text: str) -> str:
    # Hyphens are kept apart, or TeX would join them into a dash.
    return re.sub("-(?=-)", "-{}", text.translate(_LATEX)).replace("\N{EN DASH}", "--")


def _tabulated(sheet: Sheet, style: str) -> str:
    if not sheet.rows:
        return ""
    return tabulate(
        sheet.rows, sheet.headers, style, colalign=sheet.alignment, disable_numparse=True
    )


def _paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))
