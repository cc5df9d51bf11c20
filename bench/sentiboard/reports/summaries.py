"""The sheets that make up a leaderboard."""

from collections import defaultdict

from sentiboard.reports.breakdowns import class_scores
from sentiboard.reports.marks import marks_of
from sentiboard.reports.notes import PHRASE_MARK, PHRASE_NOTE, notes_on
from sentiboard.reports.results import Result
from sentiboard.reports.sheets import Sheet, number, percent
from sentiboard.reports.verdicts import Table

_MAIN_LIBRARIES = ("numpy", "scikit-learn", "torch", "transformers")


def label(result: Result) -> str:
    return f"{result.system} {PHRASE_MARK}" if result.row.uses_node_labels else result.system


def dataset_label(table: Table) -> str:
    return f"{table.row.dataset} ({table.row.note})" if table.row.note else table.row.dataset


def title(table: Table) -> str:
    size = f", {table.finished[0].examples:,} examples" if table.finished else ""
    split = "a fresh sample of train for each seed" if table.resampled else table.row.split
    return f"{dataset_label(table)}: scored on {split}{size}"


def rank_text(table: Table, result: Result) -> str:
    if result not in table.ranks:
        return "-"
    best, worst = table.ranks[result]
    return str(best) if best == worst else f"{best}\N{EN DASH}{worst}"


def headline(table: Table) -> str:
    if not table.metric.has_interval:
        return f"There is no verdict, since no interval for {table.metric.title} would be honest."
    if len(table.judged) < 2:
        return "There is no verdict: that takes two rows, each with two or more seeds."
    if winner := next((r for r, rank in table.ranks.items() if rank == (1, 1)), None):
        return f"{winner.system} is better than every other complete row."
    complete = [result for result in table.scored if result.status == "ok"]
    unbeaten = [result.system for result in complete if table.ranks.get(result, (1, 1))[0] == 1]
    return (
        f"No row is shown to beat all the others. First place could go to: {', '.join(unbeaten)}."
    )


def standings(table: Table) -> Sheet:
    further = table.metrics[1:]

    def cells(result: Result) -> list[str]:
        ranked, estimate = result.scores(table.metric), table.estimate(result)
        done = len(result.answers)
        planned = done + len(result.failures) + len(result.unfinished)
        return [
            rank_text(table, result),
            label(result),
            number(ranked.mean) if done else result.status,
            number(estimate.margin if estimate else None),
            number(ranked.sd),
            "0" if ranked.variance == 0 else number(ranked.variance, ".1e"),
            number(ranked.min),
            number(ranked.max),
            *(number(result.scores(metric).mean) for metric in further),
            f"{done}/{planned}" if done < planned else str(done or "-"),
            number(result.seconds, ".2f" if (result.seconds or 0) < 100 else ".0f"),
        ]

    headers = ["rank", "system", table.metric.title, "±95%", "SD", "variance", "min", "max"]
    headers += [*(metric.title for metric in further), "seeds", "secs"]
    rows = [cells(result) for result in table.results]
    return Sheet(title(table), headers, rows, notes_on(table), text_columns=(0, 1))


def variance(table: Table) -> Sheet:
    """Where seeds and examples cannot be told apart, this has only the rows' marks."""
    marks = {result: "; ".join(own) for result, own in marks_of(table).items()}
    if table.resampled or not table.judged:
        marked = [[label(result), marks[result]] for result in table.finished if marks[result]]
        return Sheet("Marks", ["system", "marks"], marked, text_columns=(0, 1))

    def cells(result: Result) -> list[str]:
        from_seeds = table.seed_share(result)
        from_examples = None if from_seeds is None else 1 - from_seeds
        shares = [percent(share) for share in (from_seeds, from_examples, result.churn)]
        return [label(result), *shares, marks[result]]

    helped = [result.system for result in table.judged if table.gains_from_seeds(result)]
    notes = ["Unsteady: the share of examples whose prediction changes between seeds."]
    if helped:
        notes.append(
            f"More seeds could narrow the interval by over a tenth for {', '.join(helped)}."
        )
    else:
        notes.append("For no row are the seeds a large part of the interval.")
    headers = ["system", "from seeds", "from examples", "unsteady", "marks"]
    rows = [cells(result) for result in table.finished]
    return Sheet("Where the uncertainty comes from", headers, rows, notes, text_columns=(0, 4))


def classes_of(result: Result) -> Sheet:
    rows = [
        [one.name, f"{one.examples:,}", number(one.precision), number(one.recall), number(one.f1)]
        for one in class_scores(result)
    ]
    return Sheet("", ["class", "examples", "precision", "recall", "F1"], rows)


def per_class(table: Table) -> Sheet:
    headers, rows = ["system"], []
    for result in table.finished:
        own = classes_of(result)
        headers = ["system", *own.headers]
        for position, row in enumerate(own.rows):
            rows.append([label(result) if position == 0 else "", *row])
    heading = f"{dataset_label(table)} by class, as means over seeds"
    return Sheet(heading, headers, rows, text_columns=(0, 1))


def provenance(tables: list[Table], commands: list[str]) -> Sheet:
    results = [result for table in tables for result in table.finished]
    facts = {"command": commands, "files": [name for r in results for name in r.row.files]}
    for fact in ("processor", "device", "python", "sentiboard", *_MAIN_LIBRARIES):
        facts[fact] = [r.environment[fact] for r in results if fact in r.environment]
    rows = [
        [fact, "; ".join(dict.fromkeys(values))] for fact, values in facts.items() if any(values)
    ]
    return Sheet("How this was made", ["what", "value"], rows, text_columns=(0, 1))


def overviews(tables: list[Table]) -> list[Sheet]:
    """A sheet of systems by datasets, if there are several datasets."""
    if len(tables) < 2:
        return []
    cells: dict[str, list[str]] = defaultdict(lambda: ["-"] * len(tables))
    datasets = defaultdict(list)
    for column, table in enumerate(tables):
        datasets[f"{table.metric.title} on {table.row.split}"].append(dataset_label(table))
        for result in table.results:
            cells[label(result)][column] = _overview_cell(table, result)
    notes = [f"{', '.join(names)}: {measure}." for measure, names in datasets.items()]
    if any(result.row.uses_node_labels for table in tables for result in table.results):
        notes.append(PHRASE_NOTE)
    headers = ["system", *(table.row.dataset for table in tables)]
    rows = [[system, *row] for system, row in cells.items()]
    heading = "Every dataset: score ±95% (rank)"
    return [Sheet(heading, headers, rows, notes, text_columns=range(len(headers)))]


def _overview_cell(table: Table, result: Result) -> str:
    score = number(result.scores(table.metric).mean)
    if estimate := table.estimate(result):
        return f"{score} ±{estimate.margin:.3f} ({rank_text(table, result)})"
    if result.status == "ok":
        return score
    return f"{score} (partial)" if result.answers else result.status
