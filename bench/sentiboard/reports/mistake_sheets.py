"""The sheets about each system's classes and mistakes."""

from sentiboard.reports.breakdowns import class_scores
from sentiboard.reports.mistakes import MOST_PAIRS, Mistakes, mistakes_of
from sentiboard.reports.notes import some
from sentiboard.reports.results import Result
from sentiboard.reports.sheets import Sheet, number, percent
from sentiboard.reports.summaries import label, with_note
from sentiboard.reports.verdicts import Table


def classes(result: Result) -> Sheet:
    rows = [
        [one.name, f"{one.examples:,}", number(one.precision), number(one.recall), number(one.f1)]
        for one in class_scores(result)
    ]
    return Sheet("", ["class", "examples", "precision", "recall", "F1"], rows)


def confused_pairs(mistakes: Mistakes) -> Sheet:
    rows = [
        [
            pair.gold,
            pair.predicted,
            _count(pair.examples),
            percent(pair.share_of_class),
            percent(pair.share_of_mistakes),
        ]
        for pair in mistakes.confused_pairs
    ]
    headers = ["gold", "predicted", "examples", "of the gold class", "of all mistakes"]
    note = f"The commonest mistakes come first, and at most {MOST_PAIRS} are listed."
    return Sheet("", headers, rows, [note], text_columns=(0, 1))


def reliability(mistakes: Mistakes) -> Sheet:
    rows = [
        [
            f"{one.low:.1f} to {one.high:.1f}",
            _count(one.examples),
            number(one.confidence),
            number(one.accuracy),
        ]
        for one in mistakes.reliability
    ]
    note = (
        "Confidence is the probability that a system gives its own answer. It can be taken at "
        "its word where the accuracy is close to it."
    )
    return Sheet("", ["confidence", "examples", "mean confidence", "accuracy"], rows, [note])


def thresholds(mistakes: Mistakes) -> Sheet:
    rows = [
        [
            f"{one.confidence:.2f} or more" if one.confidence else "any",
            _count(one.decided),
            percent(one.share),
            number(one.accuracy),
        ]
        for one in mistakes.thresholds
    ]
    note = (
        "Decided: the examples that are answered with that confidence. The accuracy is on those "
        "alone, and is rough where they are few."
    )
    return Sheet("", ["confidence", "decided", "of all examples", "accuracy"], rows, [note])


def classes_of_all(table: Table) -> Sheet:
    sheets = {result: classes(result) for result in table.finished}
    return _stacked(f"{_place(table)} by class, as means over seeds", sheets)


def mistakes_of_all(table: Table) -> list[Sheet]:
    found = {result: mistakes_of(result) for result in table.finished}
    kinds = {
        "the most confused classes": confused_pairs,
        "confidence against accuracy": reliability,
        "what a threshold on confidence decides": thresholds,
    }
    stacked = []
    for topic, sheet_of in kinds.items():
        sheets = {result: sheet_of(mistakes) for result, mistakes in found.items()}
        stacked.append(_stacked(f"{_place(table)}: {topic}, as means over seeds", sheets))
    if lacking := [result.system for result, own in found.items() if not own.thresholds]:
        last = stacked[-1] if stacked[-1].rows else stacked[0]
        last.notes = [*last.notes, f"No probabilities, and so no confidence: {some(lacking)}."]
    return stacked


def _stacked(title: str, sheets: dict[Result, Sheet]) -> Sheet:
    """Like sheets, one below another, with each system's name on its first line."""
    rows = []
    for result, sheet in sheets.items():
        for position, row in enumerate(sheet.rows):
            rows.append([label(result) if position == 0 else "", *row])
    model = next(iter(sheets.values()), Sheet())
    text_columns = [0, *(column + 1 for column in model.text_columns)]
    return Sheet(title, ["system", *model.headers], rows, model.notes, text_columns)


def _place(table: Table) -> str:
    return with_note(table.row.place, table.row.note)


def _count(mean: float) -> str:
    """A small mean keeps a decimal, lest a mistake that one seed made look like none."""
    if 0 < mean < 0.05:
        return "<0.1"
    return f"{mean:.1f}".removesuffix(".0") if mean < 10 else f"{mean:,.0f}"
