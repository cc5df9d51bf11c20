"""The sheets that make up a leaderboard."""

from sentiboard.reports.costs import cost_of, unbeaten_for_their_cost
from sentiboard.reports.marks import marks_of
from sentiboard.reports.notes import ONE_SEED_MARK, PHRASE_MARK, about_labels_set_aside, notes_on
from sentiboard.reports.ranking import Ranking
from sentiboard.reports.results import Result
from sentiboard.reports.sheets import Best, Sheet, number, percent
from sentiboard.reports.suggestion import with_suggestion
from sentiboard.reports.verdicts import Table

_MAIN_LIBRARIES = ("numpy", "scikit-learn", "torch", "transformers")


def label(result: Result) -> str:
    return label_of([result])


def label_of(results: list[Result]) -> str:
    """The name of a system, with any mark that one of these results of it earns."""
    words = [results[0].system]
    if any(result.row.uses_node_labels for result in results):
        words.append(PHRASE_MARK)
    if any(result.one_seed for result in results):
        words.append(ONE_SEED_MARK)
    return " ".join(words)


def dataset_label(table: Table) -> str:
    return with_note(table.row.dataset, table.row.note)


def with_note(name: str, note: str) -> str:
    return f"{name} ({note})" if note else name


def title(table: Table) -> str:
    return f"{dataset_label(table)}: {scoring_of(table)}"


def scoring_of(table: Table) -> str:
    row = table.row
    where = row.split
    if row.further_set:
        where = with_note(row.split, row.further_set.note)
    elif table.resampled:
        where = "a fresh sample of train for each seed"
    elif row.folds:
        where = f"each of {row.folds} folds in turn"
    size = f", {table.finished[0].examples:,} examples" if table.finished else ""
    return f"scored on {where}{size}"


def rank_text[T](ranking: Ranking[T], row: T) -> str:
    if row not in ranking.ranks:
        return "-"
    best, worst = ranking.ranks[row]
    return str(best) if best == worst else f"{best}\N{EN DASH}{worst}"


def marked_if_best[T](text: str, ranking: Ranking[T], row: T) -> str:
    return Best(text) if len(ranking.judged) > 1 and row in ranking.leaders else text


def reference_headers(name: str | None) -> list[str]:
    """The further columns of a table that is set against the row with this name, if any."""
    return [f"less {name}", "p"] if name else []


def reference_cells[T](ranking: Ranking[T], row: T) -> list[str]:
    if not ranking.against:
        return []
    verdict = ranking.beside_reference(row)
    return [number(verdict.gap.value, "+z.3f"), p_text(verdict.p_value)] if verdict else ["-", "-"]


def p_text(p_value: float) -> str:
    return "<0.001" if p_value < 0.001 else f"{p_value:.3f}"


def standings(table: Table) -> Sheet:
    further = table.metrics[1:]

    def cells(result: Result) -> list[str]:
        ranked, estimate = result.scores(table.metric), table.estimate(result)
        done = len(result.answers)
        planned = done + len(result.failures) + len(result.unfinished)
        return [
            rank_text(table, result),
            label(result),
            marked_if_best(number(ranked.mean), table, result) if done else result.status,
            number(estimate.margin if estimate else None),
            *reference_cells(table, result),
            number(ranked.sd),
            "0" if ranked.variance == 0 else number(ranked.variance, ".1e"),
            number(ranked.min),
            number(ranked.max),
            *(number(result.scores(metric).mean) for metric in further),
            f"{done}/{planned}" if done < planned else str(done or "-"),
            number(result.seconds, ".2f" if (result.seconds or 0) < 100 else ".0f"),
            *([result.date] if result.is_dated else []),
        ]

    headers = ["rank", "system", table.metric.title, "±95%"]
    headers += reference_headers(table.against.system if table.against else None)
    headers += ["SD", "variance", "min", "max"]
    headers += [*(metric.title for metric in further), "seeds", "secs"]
    if table.results[0].is_dated:
        headers.append("date")
    rows = [cells(result) for result in table.results]
    notes = notes_on(table)
    if table.row.train_size:
        notes.append(about_labels_set_aside([table]))
    return with_suggestion(Sheet(title(table), headers, rows, notes, (0, 1)), table)


def variance(table: Table) -> Sheet:
    """Where seeds and examples cannot be told apart, this has only the rows' marks."""
    marks = {result: "; ".join(own) for result, own in marks_of(table).items()}
    if table.resampled or all(result.one_seed for result in table.judged):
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


def costs(table: Table) -> Sheet:
    unbeaten = unbeaten_for_their_cost(table)
    rows = []
    for result in table.complete:
        if cost := cost_of(result):
            score = number(result.scores(table.metric).mean)
            amounts = [_amount(amount) for amount in cost]
            rows.append([label(result), score, *amounts, "yes" if result in unbeaten else ""])
    headers = [
        "system",
        table.metric.title,
        "to train",
        "to predict 1,000",
        "MB",
        "best at its cost",
    ]
    notes = [
        "Times are in seconds, as if each system ran alone from an empty cache.",
        "MB is its size, with any word vectors and transformer weights.",
        "Best at its cost: no row with a better mean score is as quick to train and to predict.",
    ]
    title = "What each system costs"
    return Sheet(title, headers, rows if len(rows) > 1 else [], notes, text_columns=(0, 5))


def _amount(amount: float | None) -> str:
    if amount is None:
        return ""
    return number(amount, ".2f" if amount < 100 else ".0f")


def provenance(tables: list[Table], commands: list[str]) -> Sheet:
    results = [result for table in tables for result in table.finished]
    facts = {"command": commands, "files": [name for r in results for name in r.row.files]}
    for fact in ("processor", "device", "python", "sentiboard", *_MAIN_LIBRARIES):
        facts[fact] = [r.environment[fact] for r in results if fact in r.environment]
    rows = [
        [fact, "; ".join(dict.fromkeys(values))] for fact, values in facts.items() if any(values)
    ]
    return Sheet("How this was made", ["what", "value"], rows, text_columns=(0, 1))
