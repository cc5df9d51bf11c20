"""How often the verdicts are wrong, on simulated systems whose true scores are known.

error_rates.py runs this on many cells, and prints the figures of docs/error-rates.md.
"""

from collections import defaultdict
from functools import partial
from statistics import fmean
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import brentq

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

# The tasks of a board's datasets, by family. Those of one family are scored on the same examples.
BOARDS = {
    "independent": [["3 classes"], ["3 classes"], ["3 classes"]],
    "unlike tasks": [["3 classes"], ["TREC"], ["14 skewed"]],
    "one family": [["3 classes", "3 classes", "3 classes"]],
    "two families": [["3 classes", "3 classes"], ["TREC"]],
}
# What the second system gains in skill on each dataset. Its mean is then made level again.
TILTS = {"even": [0, 0, 0], "uneven": [0.2, -0.2, 0]}


class Cell(NamedTuple):
    split: str
    task: str
    match: str
    seeds: int


class OverallCell(NamedTuple):
    board: str
    tilt: str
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
    return outcomes_of(split, draw_systems(split, kinds, seeds, rng), metrics_by_level, rng)


def draw_systems(split, kinds, seeds, rng):
    gold, picks = split.draw(seeds, rng)
    shared = rng.normal(size=(2, len(gold)))
    return [System.draw(split.task, kind, gold, shared, picks, rng) for kind in kinds]


def outcomes_of(split, drawn, metrics_by_level, rng):
    """A metric's level is the gain in skill that the second system gets. The third gets more."""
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


def rng_of(cell, trials):
    """Each cell has draws of its own."""
    return np.random.default_rng(list(f"{tuple(cell)} {trials}".encode()))


def simulate(cell, names, trials):
    """Pit a system against an equally good one and a better one. Gives each metric's rates."""
    task = TASKS[cell.task]
    kind, other = (KINDS[name] for name in MATCHES[cell.match])
    metrics = [simulated.metric_for(task, name) for name in names]
    levels = {metric: simulated.levelling_edge(task, metric, kind, other) for metric in metrics}
    metrics_by_level = defaultdict(list)
    for metric, level in levels.items():
        metrics_by_level[level].append(metric)

    rng = rng_of(cell, trials)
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
        "row covered": np.mean([holds(row, true_score) for row in alone]),
        "gap covered": np.mean([holds(win, true_gap) for win in wins]),
        "power": np.mean([win.p_value < LEVEL for win in wins]),
        "rival false wins": rival_false_wins,
        "rival power": rival_power,
    }


def simulate_one_seed(cell, names, trials):
    """Each row is one trained model, and its truth is that model's own. Gives each metric's rates.

    Two models are never exactly as good, so a false win is a verdict on a gap less its truth.
    """
    task, rng = TASKS[cell.task], rng_of(cell, trials)
    kind, other = (KINDS[name] for name in MATCHES[cell.match])
    metrics = {simulated.metric_for(task, name): name for name in names}
    split = SPLITS[cell.split](task, rng)
    lines = defaultdict(list)
    for _ in range(trials):
        drawn = draw_systems(split, (kind, other, other), 1, rng)
        for metric, (alone, tie, win, _) in outcomes_of(split, drawn, {0: metrics}, rng).items():
            first, equal, better = (
                simulated.truth_of_one_model(task, metric, system, edge)
                for system, edge in zip(drawn, [0, 0, LEAD], strict=True)
            )
            lines[metrics[metric]].append(
                {
                    "false wins": not holds(tie, equal - first),
                    "row covered": holds(alone, first),
                    "gap covered": holds(win, better - first),
                    # How often a reader would be misled who took it as a verdict on the systems.
                    "seeds separated": tie.p_value < LEVEL,
                }
            )
    return {name: {"trials": len(own), **pd.DataFrame(own).mean()} for name, own in lines.items()}


def holds(estimate, truth):
    return abs(estimate.value - truth) <= estimate.margin


def simulate_overall(cell, names, trials):
    """As `simulate`, for the mean over a board's datasets."""
    return {name: _overall_rates(cell, name, trials) for name in names}


def _overall_rates(cell, name, trials):
    families = [[TASKS[task] for task in family] for family in BOARDS[cell.board]]
    tasks = [task for family in families for task in family]
    kind, other = (KINDS[match] for match in MATCHES[cell.match])

    def mean_truth(kind, edges):
        return fmean(
            simulated.truth(task, simulated.metric_for(task, name), kind, edge)
            for task, edge in zip(tasks, edges, strict=True)
        )

    true_score, tilts = mean_truth(kind, np.zeros(len(tasks))), np.array(TILTS[cell.tilt])
    levels = tilts + brentq(lambda edge: mean_truth(other, tilts + edge) - true_score, -0.3, 0.3)
    true_gap = mean_truth(other, levels + LEAD) - true_score

    rng = rng_of(cell, trials)
    splits = [FixedSplit(family[0], rng) for family in families]
    overall, as_if_independent = [], []
    for _ in range(trials):
        by_family, remaining_levels = [], iter(levels)
        for family, split in zip(families, splits, strict=True):
            # One draw serves the whole family, so its datasets err together as far as they can.
            drawn = draw_systems(split, (kind, other, other), cell.seeds, rng)
            metric = simulated.metric_for(split.task, name)
            own = [
                outcomes_of(split, drawn, {next(remaining_levels): [metric]}, rng) for _ in family
            ]
            by_family.append([by_metric[metric] for by_metric in own])
        overall.append(mean_outcome(by_family))
        as_if_independent.append(mean_outcome([[one] for own in by_family for one in own]))

    # The rival here is a mean that overlooks families.
    rival = rates_of(as_if_independent, true_score, true_gap)
    rivals_rates = {"rival false wins": rival["false wins"], "rival power": rival["power"]}
    return rates_of(overall, true_score, true_gap) | rivals_rates


def mean_outcome(families):
    """The overall outcome, given that of each dataset of each family."""
    return Outcome(
        alone=estimates.mean_of([[one.alone for one in family] for family in families]),
        tie=estimates.mean_of([[one.tie for one in family] for family in families]),
        win=estimates.mean_of([[one.win for one in family] for family in families]),
    )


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
