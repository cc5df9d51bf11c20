"""The sentences under a table."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from sentiboard.reports.overall import Overall
from sentiboard.reports.pretraining import seen_in_pretraining
from sentiboard.reports.results import Result
from sentiboard.reports.size_curves import SizeCurve, size_of
from sentiboard.reports.verdicts import TOO_FEW, Table, obstacle
from sentiboard.scoring.metric import Metric
from sentiboard.store.records import Row, giveaway_note

PHRASE_MARK = "†"
ONE_SEED_MARK = "‡"
_MOST_LISTED = 20


def notes_on(table: Table, brief: bool = False) -> list[str]:
    """If `brief`, they leave out what only matters for finding a fault, as a caption would."""
    lines = [*_limits_of_verdicts(table), *about_metrics(table), *about_marks(table.results)]
    if table.rare_classes:
        lines.append(rare_classes_note(table.rare_classes))
    if table.finished and (absent := table.finished[0].unscored_classes):
        lines.append(unscored_classes_note(absent, "the scored set"))
    if not table.row.further_set:  # the table of its dataset has these
        lines += _tuning(table)
        lines += [] if brief else _copies(table.finished)
        lines += [] if brief else [*_coverage(table.results), *_usage(table.finished)]
    lines += [line for result in table.finished for line in about_answers(result)]
    lines += [remark for result in table.results for remark in result.remarks]
    lines += _about_the_data(table)
    lines += [line for result in table.results for line in _mishaps(result, brief)]
    return lines


def about_marks(results: Iterable[Result]) -> Iterator[str]:
    results = list(results)
    if any(result.row.uses_node_labels for result in results):
        yield f"{PHRASE_MARK} Trained on phrase labels as well as sentence labels."
    if any(result.one_seed for result in results):
        yield (
            f"{ONE_SEED_MARK} One seed: its interval and verdicts are about that one trained "
            "model, and another seed may do better or worse."
        )


def about_reference(name: str) -> str:
    return f"p: for the difference from {name}, adjusted by Holm's method for all those tests."


def about_overall(overall: Overall) -> Iterator[str]:
    for family in overall.families:
        if len(family) > 1:
            names = some([table.row.dataset for table in family])
            yield f"These share scored examples, so count as less evidence together: {names}."
    yield (
        f"Each dataset counts equally. This is about these {len(overall.tables)} datasets, and "
        "claims nothing about any other."
    )


def about_last_step(curve: SizeCurve) -> Iterator[str]:
    outcomes = defaultdict(list)
    for result, verdict in curve.last_step.items():
        outcome = "was not shown to help"
        if verdict.separated:
            outcome = "still helped" if verdict.won else "hurt"
        outcomes[outcome].append(f"{result.system} ({verdict.gap.value:+z.3f})")
    if outcomes:
        fewer, more = map(size_of, curve.last_two)
        clauses = [f"{outcome} {some(systems)}" for outcome, systems in outcomes.items()]
        yield f"The last step, from {fewer:,} to {more:,} examples, {'; it '.join(clauses)}."


def about_labels_set_aside(tables: list[Table]) -> str:
    """For the tables of one dataset at one or more training sizes."""
    counts: dict[str, int] = {}
    for result in (result for table in reversed(tables) for result in table.finished):
        counts[result.system] = max(counts.get(result.system, 0), result.set_aside)
    systems = defaultdict(list)
    for system, count in counts.items():
        systems[count].append(system)
    uses = [f"{count:,} for {some(names)}" for count, names in systems.items() if count]
    sentence = f"Further labelled examples used to stop or tune on: {'; '.join(uses) or 'none'}."
    largest = tables[-1]
    if uses and not largest.row.train_size and largest.row.home_split in ("dev", "folds"):
        sentence += f" At {size_of(largest):,}, which is all there are, they are among those."
    return sentence


def about_metrics(table: Table) -> Iterator[str]:
    if lower := [metric.title for metric in table.metrics if metric.sign < 0]:
        yield f"Lower is better for {', '.join(lower)}."
    for metric in table.metrics[1:]:
        if lacking := [r.system for r in table.finished if r.lacks_probabilities_for(metric)]:
            yield f"There is no {metric.title} for a row without probabilities: {some(lacking)}."
    yield from _steered_otherwise(table.finished, table.metric)


def about_answers(result: Result) -> Iterator[str]:
    if result.no_class:
        total = sum(len(answers.classes) for answers in result.answers.values())
        yield (
            f"{result.system}: {result.no_class:,} of {total:,} answers are no class, "
            "and count as wrong."
        )
    if seen := seen_in_pretraining(result):
        yield (
            f"{result.system} may have met these examples before, since its model card lists "
            f"{some(seen)}."
        )
    for remark in dict.fromkeys(line for run in result.runs for line in run.training.remarks):
        yield f"{result.system}: {remark}"
    if result.one_file:
        yield f"A verdict on {result.system} is about its one file of answers, not what made it."


def unscored_classes_note(names: list[str], split: str) -> str:
    return f"Classes that are not scored, since {split} has no example of them: {some(names)}."


def rare_classes_note(counts: dict[str, int]) -> str:
    listed = ", ".join(f"{name} ({count})" for name, count in counts.items())
    return f"Classes with too few examples to judge: {listed}."


def _steered_otherwise(results: list[Result], metric: Metric) -> Iterator[str]:
    systems = defaultdict(list)
    for result in results:
        if result.row.metric != metric.name:
            if result.row.stopped_by_metric:
                systems[f"stopped by {result.row.metric}"].append(result.system)
            if result.tuned:
                systems[f"tuned by {result.row.metric}"].append(result.system)
    for how, names in systems.items():
        yield (
            f"These rows were {how}, not by {metric.name}, and may do better if the board is run "
            f"with that metric: {some(names)}."
        )


def _limits_of_verdicts(table: Table) -> Iterator[str]:
    if table.against and (reason := obstacle(table.against, table.metric)):
        yield f"No pair was tested, because {table.against.system} {reason}."
    elif len(table.judged) > 1:
        pairs = f"pairs with {table.against.system}" if table.against else "all pairs"
        yield f"Rank: the best and worst place that the evidence allows (Holm, {pairs}, 5%)."
        if table.against:
            yield about_reference(table.against.system)
    if table.row.folds and table.row.further_set:
        yield f"Each seed's score is the mean over the models of its {table.row.folds} folds."
    unjudged = defaultdict(list)
    for result, reason in table.obstacles.items():
        if result.status == "ok":
            unjudged[reason].append(result.system)
    for reason, systems in unjudged.items():
        yield f"No verdict on a row that {reason}: {', '.join(systems)}."
    if table.resampled and len({tuple(result.seeds) for result in table.judged}) > 1:
        yield "Seeds differ between rows. A pair is judged on those it shares."
    if table.judged and table.examples.group_count < TOO_FEW:
        groups = table.examples.group_count
        yield f"The examples form only {groups} groups, so the intervals are rough."


def _tuning(table: Table) -> Iterator[str]:
    place = "dev" if table.row.split == "test" else "a part of train"
    tuned = [result for result in table.results if result.tuned]
    for result in tuned:
        rows = list(result.tuned.values())
        count, choices = len(rows[0].trials), rows[0].choices
        trials = f"{count} trials of {choices:,} settings" if choices > count else f"{count} trials"
        if table.row.split in ("folds", "resample"):
            unit = "fold" if table.row.folds else "seed"
            tally = Counter(map(_best_setting, rows)).most_common()
            chosen = "; ".join(f"{setting} for {times} of {len(rows)}" for setting, times in tally)
            yield f"{result.system} was tuned anew for each {unit}, in {trials}. It chose {chosen}."
        else:
            yield f"{result.system} chose {_best_setting(rows[0])} on {place}, in {trials}."
    if 0 < len(tuned) < len([result for result in table.results if not result.members]):
        yield "The other rows had no trials."


def _best_setting(row: Row) -> str:
    pick = min if row.lower_is_better else max
    return pick(row.trials, key=lambda trial: trial.score or 0).setting


def _coverage(results: list[Result]) -> Iterator[str]:
    systems: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for result in results:
        if result.coverage is not None:
            featurizer = re.split(r"[ (]", result.row.spec)[0]
            systems[featurizer][f"{result.coverage:.1%}"].append(result.system)
    for featurizer, shares in systems.items():
        for share, names in shares.items():
            which = f" ({', '.join(names)})" if len(shares) > 1 else ""
            yield f"Vectors from {featurizer} cover {share} of the training tokens{which}."


def _copies(results: list[Result]) -> Iterator[str]:
    if names := [result.system for result in results if result.copied_seeds]:
        yield (
            "These rows draw no random number, so two seeds were trained, which agreed and were "
            f"copied for the rest: {some(names)}."
        )


def _usage(results: list[Result]) -> Iterator[str]:
    for result in results:
        if counts := [f"{count:,} {name}" for name, count in result.usage.items()]:
            yield f"A run of {result.system} uses {', '.join(counts)}."


def _about_the_data(table: Table) -> Iterator[str]:
    overlaps = {pair: n for result in table.results for pair, n in result.row.overlaps.items()}
    if overlaps:
        counts = ", ".join(f"{count:,} of {pair}" for pair, count in overlaps.items())
        yield f"Texts that occur in two splits: {counts}."
    yield from dict.fromkeys(line for result in table.results for line in result.row.cautions)
    yield from about_giveaways(table)


def about_giveaways(table: Table) -> Iterator[str]:
    if flagged := next((result for result in table.results if result.row.giveaways), None):
        yield giveaway_note(flagged.giveaways)


def _mishaps(result: Result, brief: bool) -> Iterator[str]:
    if result.row.skipped:
        yield f"Skipped {result.system}: {result.row.skipped}."
    if brief:
        if lacking := sorted([*result.failures, *result.unfinished]):
            yield f"{result.system} has no result for {_seeds(lacking)}."
        return
    seeds_by_cause = defaultdict(list)
    for seed, failure in sorted(result.failures.items()):
        seeds_by_cause[" ".join(failure.message.split())[:300]].append(seed)
    for cause, seeds in seeds_by_cause.items():
        log = result.failures[seeds[0]].log
        where = f"; see {log}" if log else ""
        yield f"FAILED {result.system}, {_seeds(seeds)}: {cause}{where}"
    if result.unfinished:
        yield (
            f"Not finished: {result.system}, {_seeds(sorted(result.unfinished))}. Unless the board "
            "is still running, run it again to continue."
        )


def _seeds(seeds: list[int]) -> str:
    word = "seeds" if len(seeds) > 1 else "seed"
    return f"{word} {some([str(seed) for seed in seeds])}"


def some(items: list[str]) -> str:
    listed = ", ".join(items[:_MOST_LISTED])
    further = len(items) - _MOST_LISTED
    return f"{listed} and {further:,} more" if further > 0 else listed
