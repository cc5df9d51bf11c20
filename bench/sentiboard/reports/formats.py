"""The formats that a leaderboard can be written in. Each is imported only when it is used."""

from typing import NamedTuple


class Format(NamedTuple):
    writer: str  # "module:function", of a function from a `Report` to its text or bytes
    suffixes: tuple[str, ...]
    opening: str  # a pattern for how it begins, by which `--output` knows a file it may replace
    signature: bytes = b""  # what such a file must also hold, if other programs' begin alike


# A title, which may be wrapped, and the head of the standings; or the overview of several datasets.
_STANDINGS = (
    r"(.+\n){0,20}.*scored\son\s(.+\n)+\n[| ]*(rank[| ]+)?system\s"
    r"|(### )?Every dataset: score ±95% \(rank\)\n"
)

FORMATS = {
    "table": Format("text:as_table", ("", ".txt", ".table"), _STANDINGS),
    "markdown": Format("text:as_markdown", (".md", ".markdown"), _STANDINGS),
    "json": Format("exports:as_json", (".json",), r'\{\n  "format": \d+,\n  "rows": \['),
    "csv": Format("exports:as_csv", (".csv",), r"dataset,system,spec,split,examples,"),
    "latex": Format("latex:as_latex", (".tex", ".latex"), r"% Needs \\usepackage\{booktabs\}\n"),
    "html": Format(
        "page.document:as_page", (".html", ".htm"), r"<!doctype html>\n(<.*>\n)+<title>Sentiboard: "
    ),
    "svg": Format(
        "figures:as_svg",
        (".svg",),
        r"<\?xml (.*\n){1,25}.*<dc:title>Sentiboard</dc:title>"
        r'|<svg xmlns="[^"]+" width="760" height="\d+" font-family="sans-serif" font-size="13" ',
    ),
    "png": Format("figures:as_png", (".png",), r"(?s).PNG\n.{20,80}Software\x00Sentiboard"),
    "pdf": Format(
        "figures:as_pdf",
        (".pdf",),
        r"%PDF-1\.4\n%\W{2,6}\n1 0 obj\n<< /Type /Catalog",
        b"/Producer (Sentiboard figures)",
    ),
}
COMPARISON_FORMATS = ("table", "markdown", "json")
BINARY_FORMATS = ("pdf", "png")
