"""The formats that a leaderboard can be written in. Each is imported only when it is used."""

from typing import NamedTuple


class Format(NamedTuple):
    writer: str  # "module:function", of a function from a `Report` to its text
    suffixes: tuple[str, ...]
    opening: (
        str  # a pattern for how it begins, by which `--output` knows a file that it may replace
    )


# A title, which may be wrapped, and the head of the standings; or the overview of several datasets.
_STANDINGS = (
    r"(.+\n){0,20}.*scored\son\s(.+\n)+\n[| ]*rank[| ]+system\s"
    r"|(### )?Every dataset: score ±95% \(rank\)\n"
)

FORMATS = {
    "table": Format("text:as_table", ("", ".txt", ".table"), _STANDINGS),
    "markdown": Format("text:as_markdown", (".md", ".markdown"), _STANDINGS),
    "json": Format("exports:as_json", (".json",), r'\{\n  "format": \d+,\n  "rows": \['),
    "csv": Format("exports:as_csv", (".csv",), r"dataset,system,spec,split,examples,"),
    "latex": Format("text:as_latex", (".tex", ".latex"), r"% Needs \\usepackage\{booktabs\}\n"),
    "html": Format(
        "page:as_page", (".html", ".htm"), r"<!doctype html>\n(<.*>\n)+<title>Sentiboard: "
    ),
    "svg": Format(
        "page:as_plot",
        (".svg",),
        r'<svg xmlns="[^"]+" width="760" height="\d+" font-family="sans-serif" font-size="13" ',
    ),
}
COMPARISON_FORMATS = ("table", "markdown", "json")
