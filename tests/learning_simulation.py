"""How often the verdicts are wrong when systems learn from the examples that also score them.

A trial draws a small sample of a real corpus, and treats it as a user's whole dataset. The rest of
the corpus then shows how good the trained models truly are. learning_error_rates.py runs this on
many cells, and prints the figures of docs/error-rates.md.
"""

from statistics import fmean
from typing import NamedTuple

import numpy as np
import pandas as pd

from learners import LEARNERS, PAIRS, Models, population
from sentiboard import Dataset
from sentiboard.data.folds import Handling, fold_for
from sentiboard.data.parts import Picker
from sentiboard.data.splits import group_names, with_fixed_splits
from sentiboard.plugins.metrics import builtin_metrics, load_metric
from sentiboard.scoring import estimates, resampling
from sentiboard.scoring.estimates import Evidence, Grouping
from sentiboard.scoring.prediction import Prediction
from sentiboard.scoring.small_counts import allowance
from simulation import RESAMPLES, TEST_SHARE

METRICS = ["macro_f1", "accuracy"]
SEED_COUNTS = [3, 5, 10]  # on resampled splits
# The truth is measured on at most this many times the sample's size. What noise it still has
# counts against the intervals.
REMAINDER = 30
# What is estimated: each learner's score, and each pair's gap.
SUBJECTS = [*((learner,) for learner in LEARNERS), *PAIRS]


class Cell(NamedTuple):
    corpus: str
    size: int
    folds: int | None  # None stands for resampled splits


class Fits(NamedTuple):
    """What the learners made of one division into examples to train on and examples to score."""

    gold: np.ndarray
    groups: list[str]
    train_size: int
    predictions: dict[str, Prediction]  # by learner
    truths: dict[tuple[str, str], float]  # by learner and metric


def numbered(names):
    """Groups are numbered in the order in which they occur, as in a report."""
    return pd.factorize(np.array(names))[0]


def divisions(sample, folds):
    """The examples to train on and to score, for each fold or else for each resampled split."""
    if folds:
        handling = Handling(folds=folds)
        recipes = [fold_for(handling, "test", ["train"], 0, number) for number in range(folds)]
    else:
        handling = Handling(resample=TEST_SHARE)
        recipes = [fold_for(handling, "test", ["train"], seed) for seed in range(max(SEED_COUNTS))]
    picker = Picker({"train": sample})
    for recipe in recipes:
        (scored,) = recipe.scored.values()
        yield picker.pick(recipe.train), picker.pick(scored)


def fit_all(corpus, train, scored, remainder, metrics):
    models, vectors = Models(corpus.vectors_of(train)), corpus.vectors_of(scored)
    truths = {
        (learner, metric.name): metric.score(remainder.gold, prediction)
        for learner, prediction in models.predict(remainder).items()
        for metric in metrics
    }
    return Fits(vectors.gold, group_names(scored), len(train), models.predict(vectors), truths)


class Pooled:
    """The predictions of one or more folds, put end to end and judged as a report would."""

    def __init__(self, fits, metrics, rng=None):
        """Without `rng`, the resamples are a report's own."""
        gold = np.concatenate([fit.gold for fit in fits])
        groups = numbered([group for fit in fits for group in fit.groups])
        runs = {
            learner: Prediction(np.concatenate([fit.predictions[learner].classes for fit in fits]))
            for learner in fits[0].predictions
        }
        weights = resampling.draw(groups, RESAMPLES, rng) if rng else None
        systems = [[run] for run in runs.values()]
        found = resampling.bootstrap(metrics, gold, groups, systems, weights)
        self.grouping, self.evidence = Grouping.of(groups), {}
        for metric in metrics:
            replicates, freedom = found[metric.name]
            for (learner, run), own in zip(runs.items(), replicates, strict=True):
                score = np.array([metric.score(gold, run)])
                extra = allowance(metric, [(gold, run)], self.grouping.size)
                self.evidence[learner, metric.name] = Evidence(score, own, extra, freedom)

    def across_folds(self, subject, metric):
        sides = [self.evidence[learner, metric.name] for learner in subject]
        return estimates.on_fixed_split(estimates.across_folds(self.grouping), *sides)

    def as_one_split(self, subject, metric):
        sides = [self.evidence[learner, metric.name] for learner in subject]
        return estimates.on_fixed_split(self.grouping, *sides)


def on_resampled_splits(fits, subject, metric):
    """Judge one split for each seed, as a report would."""
    fewest_groups = min((numbered(fit.groups) for fit in fits), key=np.max)
    group_size = Grouping.of(fewest_groups).size
    scores, allowances = [], []
    for learner in subject:
        runs = [(fit.gold, fit.predictions[learner]) for fit in fits]
        scores.append(np.array([metric.score(*run) for run in runs]))
        allowances.append(allowance(metric, runs, group_size))
    test_to_train = len(fits[0].gold) / fits[0].train_size
    return estimates.on_resampled_splits(score_or_gap(scores), test_to_train, fmean(allowances))


def score_or_gap(scores):
    return scores[0] if len(scores) == 1 else scores[0] - scores[1]


def outcome(estimate, fits, subject, metric):
    """An estimate beside its truth, which is the mean true score or gap of the trained models."""
    truths = [fmean(fit.truths[learner, metric.name] for fit in fits) for learner in subject]
    return {
        "metric": metric.name,
        "kind": "row" if len(subject) == 1 else "gap",
        "subject": " - ".join(subject),
        "truth": score_or_gap(truths),
        "value": estimate.value,
        "margin": estimate.margin,
    }


def trial(cell, metrics, rng):
    """One sample, and an outcome for each subject and metric."""
    corpus = population(cell.corpus)
    rows = rng.permutation(len(corpus.examples))
    sample = corpus.examples[rows[: cell.size]]
    remainder = corpus.vectors.at(rows[cell.size :][: REMAINDER * cell.size])
    fits = [
        fit_all(corpus, train, scored, remainder, metrics)
        for train, scored in divisions(sample, cell.folds)
    ]
    cases = [(subject, metric) for metric in metrics for subject in SUBJECTS]
    if not cell.folds:
        for seeds in SEED_COUNTS:
            for case in cases:
                estimate = on_resampled_splits(fits[:seeds], *case)
                yield outcome(estimate, fits[:seeds], *case) | {"seeds": seeds}
        return

    pooled = Pooled(fits, metrics, rng)
    # Only the width of the 72/8/20 split's interval is wanted, so it needs next to no remainder.
    split = with_fixed_splits(Dataset(sample), split_seed=0)
    split_fit = fit_all(corpus, split.train, split.test, remainder.at([0]), metrics=[])
    on_split = Pooled([split_fit], metrics, rng)
    for case in cases:
        yield outcome(pooled.across_folds(*case), fits, *case) | {
            "seeds": 1,
            "naive margin": pooled.as_one_split(*case).margin,
            "split margin": on_split.as_one_split(*case).margin,
        }


def metrics_for(classes):
    return [load_metric(builtin_metrics()[name], name, classes) for name in METRICS]


def simulate(cell, trials):
    """A line for each outcome of each trial."""
    metrics = metrics_for(population(cell.corpus).classes)
    rng = np.random.default_rng(list(str(tuple(cell)).encode()))  # draws of its own
    return pd.DataFrame([line for _ in range(trials) for line in trial(cell, metrics, rng)])


def rates_of(outcomes):
    """For the outcomes of one subject, by one metric."""
    value, truth, margin = outcomes["value"], outcomes["truth"], outcomes["margin"]
    error = (value - truth).abs()
    rates = {
        "trials": len(outcomes),
        "truth": truth.mean(),
        "margin": margin.mean(),
        # For a gap, a miss is a false win: a verdict on the gap less its true value.
        "covered": (error <= margin).mean(),
        # A verdict for the side that is truly no better.
        "wrong way": ((value.abs() > margin) & (value * truth <= 0)).mean(),
        # The interval is not about the method's mean over all samples, but may be read that way.
        "method covered": ((value - truth.mean()).abs() <= margin).mean(),
    }
    if "naive margin" in outcomes:
        rates["naive covered"] = (error <= outcomes["naive margin"]).mean()
        rates["narrower"] = outcomes["split margin"].mean() / margin.mean()
    return pd.Series(rates)


def rates(cell, trials):
    """A line for each subject and metric."""
    outcomes = simulate(cell, trials).groupby(["metric", "seeds", "kind", "subject"], sort=False)
    return outcomes.apply(rates_of).reset_index()
