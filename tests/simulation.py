"""How often the verdicts are wrong, on simulated systems whose true scores are known.

error_rates.py runs this on many cells, and prints the figures of docs/verdicts.md.
"""

from collections import defaultdict
from functools import partial
from typing import NamedTuple

import numpy as np

import simulated
from sentiboard.scoring import estimates, resampling
from sentiboard.scoring.estimates import LEVEL, Estimate, Evidence, Grouping
from sentiboard.scoring.prediction import Prediction
from sentiboard.scoring.small_counts import allowance
from simulated import KINDS, TASKS, System

RESAMPLES = 300  # fewer than a report's, which is quicker and makes verdicts slightly less sure
TEST_SHARE = 0.3  # of the pool, on resampled splits
LEAD = 0.1  # in skill, of the better system
MATCHES = {**{name: (name, name) for name in KINDS}, "mixed": ("unstable", "deterministic")}


class Cell(NamedTuple):
    split: str
    task: str
    match: str
    seeds: int


class Outcome(NamedTuple):
    """The first system's score, and the leads over it of an equally good one and a better one."""

    alone: Estimate
    tie: Estimate
    win: Estimate
    rival_separates: tuple = (np.nan, np.nan)


class FixedSplit:
    """Near-copies of a text share its label, and every run gives them one answer."""

    def __init__(self, task, rng, near_copies=False):
        self.task = task
        self.originals = self.groups = np.arange(task.examples)
        if near_copies:
            self.originals, self.groups = simulated.retweets(task.examples)
        self.grouping = Grouping.of(self.groups)
        self.weights = resampling.draw(self.groups, RESAMPLES, rng)

    def draw(self, seeds, rng):
        """The labels of a pool of examples, and those of them that each seed is scored on."""
        gold = rng.choice(self.task.classes, self.originals.max() + 1, p=self.task.frequencies)
        return gold, np.tile(self.originals, (seeds, 1))

    def judge(self, metrics, systems, scores, rng):
        # Each run is resampled as a system of its own, since the rival needs them apart.
        gold = systems[0][0][0]
        each_run = [[prediction] for runs in systems for _, prediction in runs]
        found = resampling.bootstrap(metrics, gold, self.groups, each_run, self.weights)
        for metric in metrics:
            replicates, freedom = found[metric.name]
            replicates = replicates.reshape(len(systems), -1, RESAMPLES)
            first, equal, better = (
                Evidence(values, own.mean(0), allowance(metric, runs, self.grouping.size), freedom)
                for values, own, runs in zip(scores[metric], replicates, systems, strict=True)
            )
            yield Outcome(
                estimates.on_fixed_split(self.grouping, first),
                estimates.on_fixed_split(self.grouping, equal, first),
                estimates.on_fixed_split(self.grouping, better, first),
                rival_separates(replicates, rng),
            )


def rival_separates(replicates, rng):
    """A percentile bootstrap of both seeds and examples, given (systems, seeds, resamples)."""
    drawn_seeds = rng.integers(replicates.shape[1], size=replicates.shape)
    means = np.take_along_axis(replicates, drawn_seeds, axis=1).mean(axis=1)
    leads = means[1:] - means[0]
    lesser_tail = np.minimum(np.mean(leads <= 0, axis=1), np.mean(leads >= 0, axis=1))
    return tuple(lesser_tail < LEVEL / 2)


class ResampledSplits:
    """Each seed scores a stratified share of one pool."""

    def __init__(self, task, rng):
        self.task = task

    def draw(self, seeds, rng):
        pool = round(self.task.examples / TEST_SHARE)
        gold = np.sort(rng.choice(self.task.classes, pool, p=self.task.frequencies))
        sizes = np.bincount(gold)
        starts = np.cumsum(sizes) - sizes
        place_in_class = (np.arange(pool) - starts[gold] + 0.5) / sizes[gold]
        shuffled_in_class = np.argsort(gold + rng.random((seeds, pool)), axis=1)
        return gold, shuffled_in_class[:, place_in_class > 1 - TEST_SHARE]

    def judge(self, metrics, systems, scores, rng):
        ratio = TEST_SHARE / (1 - TEST_SHARE)
        for metric in metrics:
            first, equal, better = scores[metric]
            for_first, for_equal, for_better = (allowance(metric, runs, 1) for runs in systems)
            yield Outcome(
                estimates.on_resampled_splits(first, ratio, for_first),
                estimates.on_resampled_splits(equal - first, ratio, (for_equal + for_first) / 2),
                estimates.on_resampled_splits(better - first, ratio, (for_better + for_first) / 2),
            )


SPLITS = {
    "fixed": FixedSplit,
    "near-copies": partial(FixedSplit, near_copies=True),
    "resampled": ResampledSplits,
}


def trial(split, kinds, seeds, metrics_by_level, rng):
    """One draw of examples and systems, and its outcome by each metric that has a score."""
    gold, picks = split.draw(seeds, rng)
    shared = rng.normal(size=(2, len(gold)))
    drawn = [System.draw(split.task, kind, gold, shared, picks, rng) for kind in kinds]
    outcomes = {}
    for level, metrics in metrics_by_level.items():
        with_probabilities = any(metric.needs_probabilities for metric in metrics)
        systems = [
            system.runs(edge, with_probabilities)
            for system, edge in zip(drawn, [0, level, level + LEAD], strict=True)
        ]
        scores = {
            metric: np.array([[metric.score(*run) for run in runs] for runs in systems])
            for metric in metrics
        }
        scored = [metric for metric in metrics if np.isfinite(scores[metric]).all()]
        outcomes.update(zip(scored, split.judge(scored, systems, scores, rng), strict=True))
    return outcomes


def simulate(cell, names, trials):
    """Pit a system against an equally good one and a better one. Gives each metric's rates."""
    task = TASKS[cell.task]
    kind, other = (KINDS[name] for name in MATCHES[cell.match])
    metrics = [simulated.metric_for(task, name) for name in names]
    levels = {metric: simulated.levelling_edge(task, metric, kind, other) for metric in metrics}
    metrics_by_level = defaultdict(list)
    for metric, level in levels.items():
        metrics_by_level[level].append(metric)

    rng = np.random.default_rng(list(f"{tuple(cell)} {trials}".encode()))  # draws of its own
    split = SPLITS[cell.split](task, rng)
    kinds = kind, other, other
    outcomes = [trial(split, kinds, cell.seeds, metrics_by_level, rng) for _ in range(trials)]

    rates = {}
    for name, metric in zip(names, metrics, strict=True):
        true_score = simulated.truth(task, metric, kind)
        true_gap = simulated.truth(task, metric, other, levels[metric] + LEAD) - true_score
        own = [by_metric[metric] for by_metric in outcomes if metric in by_metric]
        rates[name] = rates_of(own, true_score, true_gap)
    return rates


def rates_of(outcomes, true_score, true_gap):
    alone, ties, wins, rivals = zip(*outcomes, strict=True)
    rival_false_wins, rival_power = np.mean(rivals, axis=0)
    return {
        "trials": len(outcomes),
        "false wins": np.mean([tie.p_value < LEVEL for tie in ties]),
        "row covered": np.mean([abs(row.value - true_score) <= row.margin for row in alone]),
        "gap covered": np.mean([abs(win.value - true_gap) <= win.margin for win in wins]),
        "power": np.mean([win.p_value < LEVEL for win in wins]),
        "rival false wins": rival_false_wins,
        "rival power": rival_power,
    }


def coverage_of_ece(examples, trials):
    """A calibrated model's mean `ece`, and how often an interval would hold its true one, 0."""
    metric = simulated.metric_for(TASKS["3 classes"], "ece")
    rng, groups = np.random.default_rng(0), np.arange(examples)
    weights = resampling.draw(groups, RESAMPLES, rng)
    found = []
    for _ in range(trials):
        probabilities = rng.dirichlet([1, 1, 1], examples)
        gold = rng.multinomial(1, probabilities).argmax(axis=1)
        run = Prediction(probabilities.argmax(axis=1), probabilities)
        resampled = resampling.bootstrap([metric], gold, groups, [[run]], weights)
        (replicates,), freedom = resampled["ece"]
        score = np.array([metric.score(gold, run)])
        evidence = Evidence(score, replicates, allowance(metric, [(gold, run)], 1), freedom)
        found.append(estimates.on_fixed_split(Grouping.of(groups), evidence))
    mean_score = np.mean([estimate.value for estimate in found])
    return mean_score, np.mean([estimate.value <= estimate.margin for estimate in found])
