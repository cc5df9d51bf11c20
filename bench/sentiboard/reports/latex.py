"""The leaderboard as tables for a paper."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from sentiboard.errors import printable
from sentiboard.reports import experiments, mistake_sheets, notes, summaries
from sentiboard.reports.names import without_paths
from sentiboard.reports.report import Report
from sentiboard.reports.sheets import Best, Sheet

_PAGE = 36  # rows
_NOT_ON_PAPER = ("variance", "min", "max", "secs")
_BOLD_NOTE = "Bold scores are not separated from the best."
_WIDEST = 60  # characters that fit any page
# Shrinks a table that is wider than the text, if the document has loaded graphicx.
_FIT = (
    r"\ifdim\wd0>\linewidth \ifdefined\resizebox \sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi"
)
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
        "→": r"$\rightarrow$",
        "‡": r"$\ddagger$",
        "†": r"$\dagger$",
    }
)


def as_latex(report: Report) -> str:
    shorten = without_paths(report.tables)
    uses: Counter[str] = Counter()
    drawn = [r"% Needs \usepackage{booktabs}"]
    # An ablation's labels differ from those of the plain tables, so that one paper can have both.
    suffix = f" against {report.against}" if report.against else ""
    for name, sheet in _named_sheets(report):
        slug = re.sub(r"[^a-z0-9]+", "-", shorten(name + suffix).lower()).strip("-") or "results"
        sheet = replace(
            sheet,
            title=shorten(sheet.title),
            headers=list(map(shorten, sheet.headers)),
            notes=list(map(shorten, sheet.notes)),
        )
        for page in _pages(sheet):
            uses[slug] += 1
            drawn.append(_table(page, slug if uses[slug] == 1 else f"{slug}:{uses[slug]}"))
    return "\n\n".join(drawn)


def _named_sheets(report: Report) -> list[tuple[str, Sheet]]:
    """Each sheet, with the words that its label is made from."""
    named = [("datasets", sheet) for sheet in experiments.overviews(report)]
    for curve in report.curves:
        further_set = curve.tables[0].row.split if curve.tables[0].row.further_set else ""
        named.append((f"{curve.name} {further_set} sizes", experiments.by_size(curve, brief=True)))
    for table in report.tables:
        place = table.row.place
        if experiments.needs_standings(report, table):
            standings = summaries.standings(table)
            # An ablation tests few pairs, so its ranks would say less than its bold scores do.
            unwanted = [*_NOT_ON_PAPER, "rank"] if table.against else _NOT_ON_PAPER
            columns = [n for n, title in enumerate(standings.headers) if title not in unwanted]
            brief = notes.notes_on(table, brief=True)
            if table.against:
                brief = [note for note in brief if not note.startswith("Rank: ")]
            named.append((place, replace(standings.keeping(columns), notes=brief)))
        if report.per_class:
            named.append((f"{place} classes", mistake_sheets.classes_of_all(table)))
        for slicing in report.slicings(table):
            named.append((f"{place} by {slicing.column}", experiments.by_column(table, slicing)))
        named.append((f"{place} tests", experiments.side_by_side(report, table)))
    if report.overall:
        named.append(("overall", experiments.overall_standings(report.overall)))
    return named


def _pages(sheet: Sheet) -> list[Sheet]:
    return [
        replace(
            sheet,
            title=f"{sheet.title}, continued" if top else sheet.title,
            rows=sheet.rows[top : top + _PAGE],
        )
        for top in range(0, len(sheet.rows), _PAGE)
    ]


def _table(sheet: Sheet, label: str) -> str:
    has_bold = any(isinstance(cell, Best) for row in sheet.rows for cell in row)
    sentences = [f"{sheet.title}.", *([_BOLD_NOTE] if has_bold else []), *sheet.notes]
    sides = "".join(side[0] for side in sheet.alignment)  # l or r for each column
    tabular = [
        r"  \begin{tabular}{" + sides + "}",
        r"    \toprule",
        _line(sheet.headers),
        r"    \midrule",
        *map(_line, sheet.rows),
        r"    \bottomrule",
        r"  \end{tabular}",
    ]
    width = sum(2 + max(map(len, cells)) for cells in zip(sheet.headers, *sheet.rows, strict=True))
    if width > _WIDEST:
        tabular = [r"  \sbox0{%", *tabular[:-1], tabular[-1] + "}", f"  {_FIT}", r"  \usebox0"]
    return "\n".join(
        [
            r"\begin{table}",
            r"  \centering\small",
            r"  \caption{" + _escaped(" ".join(sentences)) + "}",
            r"  \label{tab:" + label + r"}\smallskip",
            *tabular,
            r"\end{table}",
        ]
    )


def _line(cells: Sequence[str]) -> str:
    return "    " + " & ".join(map(_cell, cells)) + r" \\"


def _cell(cell: str) -> str:
    text = re.sub(r"^-(?=\d+\.\d)", "$-$", _escaped(cell))  # a minus is longer than a hyphen
    return r"\textbf{" + text + "}" if isinstance(cell, Best) else text


def _escaped(text: str) -> str:
    # Hyphens are kept apart, or TeX would join them into a dash.
    text = re.sub("-(?=-)", "-{}", printable(text).translate(_LATEX))
    return text.replace("\N{EN DASH}", "--")
