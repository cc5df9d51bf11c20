"""The sheets that make up a leaderboard."""

import re
from collections import defaultdict
from dataclasses import replace

from sentiboard.reports import METRIC_NAMES
from sentiboard.reports.breakdowns import class_scores
from sentiboard.reports.results import Result
from sentiboard.reports.sheets import Sheet, number, percent
from sentiboard.reports.verdicts import TOO_FEW, Table, obstacle
from sentiboard.store.records import giveaway_note

_PAGE = 36  # rows
_MAIN_LIBRARIES = ("numpy", "scikit-learn", "torch", "transformers")
PHRASE_MARK = "†"
_PHRASE_NOTE = f"{PHRASE_MARK} Trained on phrase labels as well as sentence labels."


def on_screen(tables: list[Table], by_class: bool = False) -> list[Sheet]:
    sheets = [overview(tables)] if len(tables) > 1 else []
    for table in tables:
        sheets += [standings(table), variance(table), *([per_class(table)] if by_class else [])]
    return [sheet for sheet in sheets if sheet.rows]


def on_paper(tables: list[Table], by_class: bool) -> list[Sheet]:
    """The same, cut to the width and height of a page."""
    sheets = [overview(tables)] if len(tables) > 1 else []
    for table in tables:
        sheets.append(standings(table).keeping([0, 1, 2, 3, 4, 8, 9]))
        sheets += [per_class(table)] if by_class else []
    return [
        replace(sheet, title=sheet.title + ", continued" * bool(top), rows=sheet.rows[top:][:_PAGE])
        for sheet in sheets
        for top in range(0, len(sheet.rows), _PAGE)
    ]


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
    if len(table.judged) < 2:
        return "There is no verdict: that takes two rows, each with two or more seeds."
    complete = [result for result in table.results if result.status == "ok"]
    if winner := next((r for r, rank in table.ranks.items() if rank == (1, 1)), None):
        return f"{winner.system} is better than every other complete row."
    unbeaten = [result.system for result in complete if table.ranks.get(result, (1, 1))[0] == 1]
    return (
        f"No row is shown to beat all the others. First place could go to: {', '.join(unbeaten)}."
    )


def standings(table: Table) -> Sheet:
    (other,) = METRIC_NAMES.keys() - {table.metric}

    def cells(result: Result) -> list[str]:
        ranked, estimate = result.scores[table.metric], table.estimate(result)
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
            number(result.scores[other].mean),
            f"{done}/{planned}" if done < planned else str(done or "-"),
            number(result.seconds, ".2f" if (result.seconds or 0) < 100 else ".0f"),
        ]

    headers = ["rank", "system", METRIC_NAMES[table.metric], "±95%", "SD", "variance", "min", "max"]
    headers += [METRIC_NAMES[other], "seeds", "secs"]
    return Sheet(title(table), headers, [*map(cells, table.results)], notes(table), (0, 1))


def variance(table: Table) -> Sheet:
    def cells(result: Result) -> list[str]:
        share = table.seed_share(result)
        shares = (share, None if share is None else 1 - share, result.churn)
        return [label(result), *map(percent, shares), "; ".join(table.marks[result])]

    headers = ["system", "from seeds", "from examples", "unsteady", "marks"]
    sheet = Sheet("Where the uncertainty comes from", headers, [*map(cells, table.finished)])
    sheet.text_columns = (0, 4)
    if table.resampled or not table.judged:
        marked = [row for row in sheet.keeping([0, 4]).rows if row[1]]
        return Sheet("Marks", ["system", "marks"], marked, text_columns=(0, 1))
    helped = [result.system for result in table.judged if table.gains_from_seeds(result)]
    sheet.notes = [
        "Unsteady: the share of examples whose prediction changes between seeds.",
        f"More seeds could narrow the interval by over a tenth for {', '.join(helped)}."
        if helped
        else "For no row are the seeds a large part of the interval.",
    ]
    return sheet


def classes_of(result: Result) -> Sheet:
    rows = [
        [name, f"{count:,}", *map(number, scores)] for name, count, *scores in class_scores(result)
    ]
    return Sheet("", ["class", "examples", "precision", "recall", "F1"], rows)


def per_class(table: Table) -> Sheet:
    sheet = Sheet(f"{dataset_label(table)} by class, as means over seeds", text_columns=(0, 1))
    for result in table.finished:
        own = classes_of(result)
        sheet.headers = ["system", *own.headers]
        sheet.rows = [
            *sheet.rows,
            *([label(result) * (n == 0), *row] for n, row in enumerate(own.rows)),
        ]
    return sheet


def provenance(tables: list[Table], commands: list[str]) -> Sheet:
    results = [result for table in tables for result in table.finished]
    facts = {"command": commands, "files": [name for r in results for name in r.row.files]}
    for fact in ("processor", "device", "python", "sentiboard", *_MAIN_LIBRARIES):
        facts[fact] = [r.environment[fact] for r in results if fact in r.environment]
    rows = [
        [fact, "; ".join(dict.fromkeys(values))] for fact, values in facts.items() if any(values)
    ]
    return Sheet("How this was made", ["what", "value"], rows, text_columns=(0, 1))


def overview(tables: list[Table]) -> Sheet:
    """Systems by datasets."""
    cells: dict[str, list[str]] = defaultdict(lambda: ["-"] * len(tables))
    for column, table in enumerate(tables):
        for result in table.results:
            cell = number(result.scores[table.metric].mean)
            if estimate := table.estimate(result):
                cell += f" ±{estimate.margin:.3f} ({rank_text(table, result)})"
            elif result.status != "ok":
                cell = f"{cell} (partial)" if result.answers else result.status
            cells[label(result)][column] = cell
    datasets = defaultdict(list)
    for table in tables:
        datasets[f"{METRIC_NAMES[table.metric]} on {table.row.split}"].append(dataset_label(table))
    notes = [f"{', '.join(names)}: {measure}." for measure, names in datasets.items()]
    notes += [_PHRASE_NOTE] * any(r.row.uses_node_labels for t in tables for r in t.results)
    return Sheet(
        "Every dataset: score ±95% (rank)",
        ["system", *(table.row.dataset for table in tables)],
        [[system, *row] for system, row in cells.items()],
        notes,
        text_columns=range(len(tables) + 1),
    )


def notes(table: Table) -> list[str]:
    lines = _limits_of_verdicts(table)
    if any(result.row.uses_node_labels for result in table.results):
        lines.append(_PHRASE_NOTE)
    if table.rare_classes:
        lines.append(rare_classes_note(table.rare_classes))
    if table.finished and (absent := table.finished[0].unscored_classes):
        lines.append(unscored_classes_note(absent, "the scored set"))
    lines += _tuning(table)
    lines += _coverage(table.results)
    lines += [line for result in table.finished for line in about_answers(result)]
    lines += [remark for result in table.results for remark in result.remarks]
    if overlaps := {pair: n for r in table.results for pair, n in r.row.overlaps.items()}:
        counts = ", ".join(f"{count:,} of {pair}" for pair, count in overlaps.items())
        lines.append(f"Texts that occur in two splits: {counts}.")
    lines += table.row.cautions
    if table.row.giveaways:
        lines.append(giveaway_note(table.results[0].giveaways))
    return lines + [line for result in table.results for line in _mishaps(result)]


def _tuning(table: Table) -> list[str]:
    lines, place = [], "dev" if table.row.split == "test" else "a part of train"
    for result in (result for result in table.results if result.row.chosen):
        trials, choices = result.row.trials, result.row.choices
        best = max(trials, key=lambda trial: trial.score or 0)
        sampled = f" of {choices:,} settings" * (choices > len(trials))
        lines.append(
            f"{result.system} chose {best.setting} on {place}, in {len(trials)} trials{sampled}."
        )
    return lines + ["The other rows had no trials."] * (0 < len(lines) < len(table.results))


def about_answers(result: Result) -> list[str]:
    lines = []
    if count := sum(result.no_class):
        total = sum(len(answers.predictions) for answers in result.answers.values())
        lines.append(
            f"{result.system}: {count:,} of {total:,} answers are no class, and count as wrong."
        )
    if result.one_file:
        lines.append(
            f"A verdict on {result.system} is about its one file of answers, not what made it."
        )
    return lines


def unscored_classes_note(names: list[str], split: str) -> str:
    return f"Classes that are not scored, since {split} has no example of them: {_some(names)}."


def rare_classes_note(counts: dict[str, int]) -> str:
    listed = ", ".join(f"{name} ({count})" for name, count in counts.items())
    return f"Classes with too few examples to judge: {listed}."


def _limits_of_verdicts(table: Table) -> list[str]:
    lines, unjudged = [], defaultdict(list)
    if table.against and (reason := obstacle(table.against)):
        lines.append(f"No pair was tested, because {table.against.system} {reason}.")
    elif len(table.judged) > 1:
        pairs = f"pairs with {table.against.system}" if table.against else "all pairs"
        lines.append(
            f"Rank: the best and worst place that the evidence allows (Holm, {pairs}, 5%)."
        )
    for result in table.results:
        if result.status == "ok" and (reason := obstacle(result)):
            unjudged[reason].append(result.system)
    for reason, systems in unjudged.items():
        lines.append(f"No verdict on a row that {reason}: {', '.join(systems)}.")
    if table.resampled and len({tuple(result.seeds) for result in table.judged}) > 1:
        lines.append(
            "Seeds differ between rows. A pair is judged on those it shares, if two or more."
        )
    if table.judged and (groups := table.judged[0].first.split.groups) < TOO_FEW:
        lines.append(f"The examples form only {groups} groups, so the intervals are rough.")
    return lines


def _coverage(results: list[Result]) -> list[str]:
    systems: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for result in results:
        if result.coverage is not None:
            featurizer = re.split(r"[ (]", result.row.spec)[0]
            systems[featurizer][f"{result.coverage:.1%}"].append(result.system)
    return [
        f"Vectors from {featurizer} cover {share} of the training tokens"
        + (f" ({', '.join(names)})." if len(shares) > 1 else ".")
        for featurizer, shares in systems.items()
        for share, names in shares.items()
    ]


def _mishaps(result: Result) -> list[str]:
    if result.row.skipped:
        return [f"Skipped {result.system}: {result.row.skipped}."]
    seeds_by_cause, logs = defaultdict(list), dict[str, str]()
    for seed, failure in sorted(result.failures.items()):
        seeds_by_cause[cause := " ".join(failure.message.split())[:300]].append(seed)
        logs.setdefault(cause, f"; see {failure.log}" if failure.log else "")
    lines = [
        f"FAILED {result.system}, {_seeds(seeds)}: {cause}{logs[cause]}"
        for cause, seeds in seeds_by_cause.items()
    ]
    if result.unfinished:
        lines.append(
            f"Not finished: {result.system}, {_seeds(sorted(result.unfinished))}. Unless the board "
            "is still running, run it again to continue."
        )
    return lines


def _seeds(seeds: list[int]) -> str:
    word = "seeds" if len(seeds) > 1 else "seed"
    return f"{word} {_some([str(seed) for seed in seeds])}"


def _some(items: list[str], most: int = 20) -> str:
    return ", ".join(items[:most]) + f" and {len(items) - most:,} more" * (len(items) > most)
