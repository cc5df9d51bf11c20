"""The sentences under a table."""

import re
from collections import defaultdict
from collections.abc import Iterator

from sentiboard.reports.results import Result
from sentiboard.reports.verdicts import TOO_FEW, Table, obstacle
from sentiboard.scoring.metric import Metric
from sentiboard.store.records import giveaway_note

PHRASE_MARK = "†"
PHRASE_NOTE = f"{PHRASE_MARK} Trained on phrase labels as well as sentence labels."
_MOST_LISTED = 20


def notes_on(table: Table) -> list[str]:
    lines = [*_limits_of_verdicts(table), *about_metrics(table)]
    if any(result.row.uses_node_labels for result in table.results):
        lines.append(PHRASE_NOTE)
    if table.rare_classes:
        lines.append(rare_classes_note(table.rare_classes))
    if table.finished and (absent := table.finished[0].unscored_classes):
        lines.append(unscored_classes_note(absent, "the scored set"))
    lines += _tuning(table)
    lines += _coverage(table.results)
    lines += [line for result in table.finished for line in about_answers(result)]
    lines += [remark for result in table.results for remark in result.remarks]
    lines += _about_the_data(table)
    lines += [line for result in table.results for line in _mishaps(result)]
    return lines


def about_metrics(table: Table) -> Iterator[str]:
    if lower := [metric.title for metric in table.metrics if metric.sign < 0]:
        yield f"Lower is better for {', '.join(lower)}."
    for metric in table.metrics[1:]:
        if lacking := [r.system for r in table.finished if r.lacks_probabilities_for(metric)]:
            yield f"There is no {metric.title} for a row without probabilities: {_some(lacking)}."
    yield from _steered_otherwise(table.finished, table.metric)


def about_answers(result: Result) -> Iterator[str]:
    if result.no_class:
        total = sum(len(answers.classes) for answers in result.answers.values())
        yield (
            f"{result.system}: {result.no_class:,} of {total:,} answers are no class, "
            "and count as wrong."
        )
    if result.one_file:
        yield f"A verdict on {result.system} is about its one file of answers, not what made it."


def unscored_classes_note(names: list[str], split: str) -> str:
    return f"Classes that are not scored, since {split} has no example of them: {_some(names)}."


def rare_classes_note(counts: dict[str, int]) -> str:
    listed = ", ".join(f"{name} ({count})" for name, count in counts.items())
    return f"Classes with too few examples to judge: {listed}."


def _steered_otherwise(results: list[Result], metric: Metric) -> Iterator[str]:
    systems = defaultdict(list)
    for result in results:
        if result.row.metric != metric.name:
            if result.row.stopped_by_metric:
                systems[f"stopped by {result.row.metric}"].append(result.system)
            if result.row.chosen:
                systems[f"tuned by {result.row.metric}"].append(result.system)
    for how, names in systems.items():
        yield (
            f"These rows were {how}, not by {metric.name}, and may do better if the board is run "
            f"with that metric: {_some(names)}."
        )


def _limits_of_verdicts(table: Table) -> Iterator[str]:
    if table.against and (reason := obstacle(table.against, table.metric)):
        yield f"No pair was tested, because {table.against.system} {reason}."
    elif len(table.judged) > 1:
        pairs = f"pairs with {table.against.system}" if table.against else "all pairs"
        yield f"Rank: the best and worst place that the evidence allows (Holm, {pairs}, 5%)."
    unjudged = defaultdict(list)
    for result in table.results:
        if result.status == "ok" and (reason := obstacle(result, table.metric)):
            unjudged[reason].append(result.system)
    for reason, systems in unjudged.items():
        yield f"No verdict on a row that {reason}: {', '.join(systems)}."
    if table.resampled and len({tuple(result.seeds) for result in table.judged}) > 1:
        yield "Seeds differ between rows. A pair is judged on those it shares, if two or more."
    if table.judged and table.examples.group_count < TOO_FEW:
        groups = table.examples.group_count
        yield f"The examples form only {groups} groups, so the intervals are rough."


def _tuning(table: Table) -> Iterator[str]:
    place = "dev" if table.row.split == "test" else "a part of train"
    tuned = [result for result in table.results if result.row.chosen]
    for result in tuned:
        trials, choices = result.row.trials, result.row.choices
        pick = min if result.row.lower_is_better else max
        best = pick(trials, key=lambda trial: trial.score or 0)
        sampled = f" of {choices:,} settings" if choices > len(trials) else ""
        yield f"{result.system} chose {best.setting} on {place}, in {len(trials)} trials{sampled}."
    if 0 < len(tuned) < len(table.results):
        yield "The other rows had no trials."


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


def _about_the_data(table: Table) -> Iterator[str]:
    overlaps = {pair: n for result in table.results for pair, n in result.row.overlaps.items()}
    if overlaps:
        counts = ", ".join(f"{count:,} of {pair}" for pair, count in overlaps.items())
        yield f"Texts that occur in two splits: {counts}."
    yield from dict.fromkeys(line for result in table.results for line in result.row.cautions)
    if flagged := next((result for result in table.results if result.row.giveaways), None):
        yield giveaway_note(flagged.giveaways)


def _mishaps(result: Result) -> Iterator[str]:
    if result.row.skipped:
        yield f"Skipped {result.system}: {result.row.skipped}."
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
    return f"{word} {_some([str(seed) for seed in seeds])}"


def _some(items: list[str]) -> str:
    listed = ", ".join(items[:_MOST_LISTED])
    further = len(items) - _MOST_LISTED
    return f"{listed} and {further:,} more" if further > 0 else listed
