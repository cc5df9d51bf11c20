"""The sheets that set several tables side by side: datasets, test sets, sizes and slices."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from sentiboard.reports import notes, summaries
from sentiboard.reports.breakdowns import SMALLEST_SLICE
from sentiboard.reports.overall import Entrant, Overall
from sentiboard.reports.report import Report
from sentiboard.reports.results import Result
from sentiboard.reports.sheets import Sheet, number
from sentiboard.reports.size_curves import SizeCurve
from sentiboard.reports.slicing import SliceScore, Slicing
from sentiboard.reports.suggestion import with_suggestion
from sentiboard.reports.summaries import label_of, marked_if_best, rank_text
from sentiboard.reports.verdicts import Table

_SMALL_SLICES_LISTED = 10


def needs_standings(report: Report, table: Table) -> bool:
    """One sheet stands for all the sizes of a curve, unless their p-values were asked for."""
    return table.against is not None or report.curve_of(table) is None


def overviews(report: Report) -> list[Sheet]:
    """A sheet of systems by datasets, if there are several datasets."""
    tables, overall = report.main_tables, report.overall
    if len(tables) < 2:
        return []
    by_system: dict[str, dict[Table, Result]] = defaultdict(dict)
    datasets = defaultdict(list)
    for table in tables:
        measure = f"{table.metric.title} on {table.row.split}"
        datasets[measure].append(summaries.dataset_label(table))
        for result in table.results:
            by_system[result.system][table] = result
    headers = ["system", *(table.row.dataset for table in tables)]
    rows = {system: _line(own, tables) for system, own in by_system.items()}
    lines = [f"{', '.join(names)}: {measure}." for measure, names in datasets.items()]
    if overall:
        headers.append("overall")
        rows = {e.system: [*rows[e.system], _overall_cell(overall, e)] for e in overall.entrants}
        lines.append("Overall: the mean over these datasets.")
    elif len({table.metric.name for table in tables}) > 1:
        lines.append("For overall standings, rank them all by one --metric.")
    lines += notes.about_marks(result for table in tables for result in table.results)
    heading = "Every dataset: score ±95% (rank)"
    return [Sheet(heading, headers, list(rows.values()), lines, range(len(headers)))]


def overall_standings(overall: Overall) -> Sheet:
    def cells(entrant: Entrant) -> list[str]:
        estimate, tally = overall.estimate(entrant), overall.tally(entrant)
        mean = None if overall.lacking(entrant) else overall.mean(entrant)
        return [
            rank_text(overall, entrant),
            label_of(list(entrant.results.values())) if entrant.results else entrant.system,
            marked_if_best(number(mean), overall, entrant),
            number(estimate.margin if estimate else None),
            *summaries.reference_cells(overall, entrant),
            *(map(str, tally) if tally else ["-"] * 3),
        ]

    headers = ["rank", "system", f"mean {overall.metric.title}", "±95%"]
    headers += summaries.reference_headers(overall.against.system if overall.against else None)
    headers += ["beats", "loses", "not separated"]
    rows = [cells(entrant) for entrant in overall.entrants]
    heading = f"Overall standings on {len(overall.tables)} datasets"
    return Sheet(heading, headers, rows, list(_about_overall(overall)), text_columns=(0, 1))


def _about_overall(overall: Overall) -> Iterator[str]:
    if overall.reference:
        role = "" if overall.against else ", the leader"
        yield (
            "The last three columns count the datasets on which a system beats, loses to or is not "
            f"separated from {overall.reference.system}{role}."
        )
    if overall.against:
        yield notes.about_reference(overall.against.system)
    if overall.metric.sign < 0:
        yield f"Lower is better for {overall.metric.title}."
    yield from notes.about_marks(
        r for entrant in overall.entrants for r in entrant.results.values()
    )
    for entrant in overall.entrants:
        if lacking := overall.lacking(entrant):
            names = notes.some(lacking)
            yield f"{entrant.system} is not ranked, since it has no complete score on {names}."
    yield from notes.about_overall(overall)


def side_by_side(report: Report, home: Table) -> Sheet:
    """The fits of a dataset on its own scored set, and on each further one."""
    further = report.further_tables(home)
    if not further or home not in report.main_tables:
        return Sheet()
    own_set = home.row.split if home.row.split in ("dev", "test") else "its own data"
    headers = ["system", own_set]
    for table in further:
        headers += [table.row.split, "change"]
    rows = []
    for result in home.results:
        cells = [summaries.label(result), _cell(home, result)]
        for table in further:
            twin = next((other for other in table.results if other.has_key_of(result)), None)
            change = report.change_from_home(table, twin) if twin else None
            cells += [_cell(table, twin), number(change, "+z.3f")]
        rows.append(cells)
    lines = [
        f"Each is {home.metric.title} ±95% (rank), from the same trained models. Change: that "
        f"score less the one on {own_set}.",
        *notes.about_marks(home.results),
    ]
    for table in further:
        unscored = {tuple(result.unscored_classes) for result in (*home.finished, *table.finished)}
        if len(unscored) > 1:
            lines.append(
                f"{table.row.split} and {own_set} do not have examples of the same classes, "
                "which by itself can change a score."
            )
    heading = f"{summaries.dataset_label(home)}: every test set"
    return Sheet(heading, headers, rows, lines, text_columns=range(len(headers)))


def by_size(curve: SizeCurve, brief: bool = False) -> Sheet:
    largest = curve.tables[-1]
    name = summaries.with_note(curve.name, largest.row.note)
    heading = f"{name}: {largest.metric.title} by training size, {summaries.scoring_of(largest)}"
    headers = ["system", *(f"{size:,}" for size in curve.sizes)]
    rows = [_line(own, curve.tables) for own in curve.points.values()]
    lines = [
        "Each cell is the score ±95% (rank). Every seed draws its own training examples.",
        *notes.about_last_step(curve),
        notes.about_labels_set_aside(curve.tables),
    ]
    # A note that not every size has is given with its size.
    each_size = [notes.notes_on(table, brief) for table in curve.tables]
    common = [line for line in each_size[-1] if all(line in own for own in each_size)]
    lines += common
    for size, own in zip(curve.sizes, each_size, strict=True):
        lines += [f"At {size:,}: {line}" for line in own if line not in common]
    sheet = Sheet(heading, headers, rows, lines, text_columns=range(len(headers)))
    return with_suggestion(sheet, largest)


def by_column(table: Table, slicing: Slicing) -> Sheet:
    scored = [one for one in slicing.slices if one.scores]
    small = [one for one in slicing.slices if not one.scores]
    rows = []
    for one in [*scored, *small[:_SMALL_SLICES_LISTED]]:
        cells = [_with_margin(one.scores.get(result, SliceScore())) for result in table.scored]
        rows.append([one.value or "(blank)", f"{one.examples:,}", *cells])
    lines = [
        "Each interval is for that one score, and does not allow for looking at many. A mean over "
        "classes counts only those that the slice has."
    ]
    if small:
        lines.append(f"A value with fewer than {SMALLEST_SLICE} examples gets no score.")
    if unlisted := slicing.further_values + len(small[_SMALL_SLICES_LISTED:]):
        lines.append(f"Rarer values that are not listed: {unlisted:,}.")
    lines += notes.about_marks(table.scored)
    name = summaries.with_note(table.row.place, table.row.note)
    heading = f"{name} by {slicing.column}: {table.metric.title} ±95%"
    headers = [slicing.column, "examples", *map(summaries.label, table.scored)]
    return Sheet(heading, headers, rows, lines, text_columns=[0, *range(2, len(headers))])


def _line(results: dict[Table, Result], tables: Iterable[Table]) -> list[str]:
    """A system's name, and its score in each table."""
    return [label_of(list(results.values())), *(_cell(t, results.get(t)) for t in tables)]


def _cell(table: Table, result: Result | None) -> str:
    if result is None:
        return "-"
    score = number(result.scores(table.metric).mean)
    if estimate := table.estimate(result):
        text = f"{score} ±{estimate.margin:.3f} ({rank_text(table, result)})"
        return marked_if_best(text, table, result)
    if result.status == "ok":
        return score
    return f"{score} (partial)" if result.answers else result.status


def _overall_cell(overall: Overall, entrant: Entrant) -> str:
    if estimate := overall.estimate(entrant):
        text = f"{estimate.value:z.3f} ±{estimate.margin:.3f} ({rank_text(overall, entrant)})"
        return marked_if_best(text, overall, entrant)
    return "-" if overall.lacking(entrant) else number(overall.mean(entrant))


def _with_margin(score: SliceScore) -> str:
    margin = "" if score.margin is None else f" ±{score.margin:.3f}"
    return number(score.mean) + margin
