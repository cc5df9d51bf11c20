"""Tables for people: in the terminal, in Markdown and in a notebook."""

import html
import re
from collections import defaultdict

from tabulate import tabulate

from sentiboard.errors import printable
from sentiboard.reports.results import Result, Table

METRIC_NAMES = {"macro_f1": "macro-F1", "accuracy": "accuracy"}
_PHRASE_MARK = "†"
# An underscore inside a word is harmless in Markdown, and common in names.
_MARKDOWN = re.compile(r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])")


def as_terminal(table: Table) -> str:
    headers, rows = _cells(table)
    body = _tabulate([[*map(printable, row)] for row in rows], headers, "simple")
    notes = "\n".join(map(printable, _notes(table)))
    return "\n\n".join(filter(None, [printable(_title(table)), body, notes]))


def as_markdown(table: Table) -> str:
    def escape(text: str) -> str:
        return _MARKDOWN.sub(r"\\\g<0>", printable(text))

    headers, rows = _cells(table)
    body = _tabulate([[*map(escape, row)] for row in rows], headers, "pipe")
    notes = "\n".join(f"- {escape(note)}" for note in _notes(table))
    return "\n\n".join(filter(None, [f"### {escape(_title(table))}", body, notes]))


def as_notebook(table: Table) -> str:
    headers, rows = _cells(table)
    notes = "".join(f"<p>{html.escape(note)}</p>" for note in _notes(table))
    return f"<h4>{html.escape(_title(table))}</h4>{_tabulate(rows, headers, 'html')}{notes}"


def _tabulate(rows: list[list[str]], headers: list[str], style: str) -> str:
    alignment = ["left", *["right"] * (len(headers) - 1)]
    return tabulate(rows, headers, style, disable_numparse=True, colalign=alignment)


def _title(table: Table) -> str:
    first = table.results[0]
    row, size = first.row, "" if first.examples is None else f", {first.examples:,} examples"
    split = "a fresh sample of train for each seed" if row.split == "resample" else row.split
    return f"{row.dataset}{f' ({row.note})' if row.note else ''}: scored on {split}{size}"


def _cells(table: Table) -> tuple[list[str], list[list[str]]]:
    (other,) = METRIC_NAMES.keys() - {table.metric}

    def number(value: float | None, style: str = ".4f") -> str:
        return "-" if value is None else format(value, style)

    def cells(result: Result) -> list[str]:
        ranked, finished = result.scores[table.metric], len(result.runs)
        seeds = (
            f"{finished}/{finished + len(result.failures)}" if result.failures else f"{finished}"
        )
        return [
            result.system + (f" {_PHRASE_MARK}" if result.row.uses_node_labels else ""),
            number(ranked.mean) if result.runs else result.status,
            number(ranked.sd),
            "0" if ranked.variance == 0 else number(ranked.variance, ".1e"),
            number(ranked.min),
            number(ranked.max),
            number(result.scores[other].mean),
            "-" if result.row.skipped else seeds,
            number(result.seconds, ".2f"),
        ]

    headers = ["system", METRIC_NAMES[table.metric], "SD", "variance", "min", "max"]
    return [*headers, METRIC_NAMES[other], "seeds", "seconds"], [*map(cells, table.results)]


def _notes(table: Table) -> list[str]:
    notes, covered = [], defaultdict(list)
    if any(result.row.uses_node_labels for result in table.results):
        notes.append(f"{_PHRASE_MARK} Trained on phrase labels as well as sentence labels.")
    for result in table.results:
        if result.coverage is not None:
            featurizer = re.split(r"[ (]", result.row.spec)[0]
            covered[f"{featurizer} has vectors for {result.coverage:.1%}"].append(result.system)
    for claim, systems in covered.items():
        rivals = [other for other in covered if other.split()[0] == claim.split()[0]]
        where = f" ({', '.join(systems)})" if len(rivals) > 1 else ""
        notes.append(f"{claim} of the training tokens{where}.")
    if overlaps := table.results[0].row.overlaps:
        counts = ", ".join(f"{count:,} of {pair}" for pair, count in overlaps.items())
        notes.append(f"Texts that occur in two splits: {counts}.")
    for result in table.results:
        if result.row.skipped:
            notes.append(f"Skipped {result.system}: {result.row.skipped}.")
        seeds_by_cause = defaultdict(list)
        for seed, failure in sorted(result.failures.items()):
            seeds_by_cause[" ".join(failure.message.split())[:300]].append(str(seed))
        for cause, seeds in seeds_by_cause.items():
            which = f"seed{'s' * (len(seeds) > 1)} {', '.join(seeds)}"
            notes.append(f"FAILED {result.system}, {which}: {cause}")
    return notes
