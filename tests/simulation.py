"""How often the verdicts are wrong, on simulated systems whose true scores are known.

    python tests/simulation.py [TRIALS]

A system is right when its skill exceeds an example's difficulty. Difficulty has a part that all
systems share, a part of the system's own, and a part drawn for each seed; skill varies by seed.
"""

import sys
from dataclasses import dataclass
from functools import cache, partial
from itertools import product

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr
from tabulate import tabulate
from tqdm import tqdm

from sentiboard import Examples, score
from sentiboard.running.scored import describe
from sentiboard.scoring import estimates as statistics

RESAMPLES = statistics.RESAMPLES if __name__ == "__main__" else 500  # fewer, for the tests
SHARED = 0.6  # the part of difficulty's variance that all systems have in common


@dataclass(frozen=True)
class Kind:
    churn: float  # the part of difficulty's variance that is drawn anew for each seed
    instability: float  # the standard deviation of skill over seeds


KINDS = {"deterministic": Kind(0, 0), "typical": Kind(0.15, 0.015), "unstable": Kind(0.15, 0.2)}


@dataclass(frozen=True)
class Task:
    examples: int
    frequencies: np.ndarray
    skills: np.ndarray  # by class, in standard deviations of difficulty

    @staticmethod
    def of(examples, counts, skills):
        return Task(examples, np.array(counts) / sum(counts), np.array(skills))

    def mistakes(self):
        """Where each class's errors go: to the others, by their frequency."""
        table = self.frequencies * (1 - np.eye(len(self.skills)))
        return table / table.sum(axis=1, keepdims=True)

    def truth(self, kind, edge=0.0):
        """Macro-F1 on unlimited examples, averaged over unlimited seeds."""
        shifts, weights = np.polynomial.hermite_e.hermegauss(21)
        hits = self.frequencies * ndtr(self.skills + edge + kind.instability * shifts[:, None])
        claimed = hits + (self.frequencies - hits) @ self.mistakes()
        return (2 * hits / (claimed + self.frequencies)).mean(axis=1) @ weights / weights.sum()


TASKS = {
    "3 classes": Task.of(1100, [428, 229, 444], [0.5, -0.3, 0.6]),
    "TREC": Task.of(500, [9, 138, 94, 65, 81, 113], [0.8, 1.5, 0.8, 1.4, 1.2, 1.3]),
    "14 skewed": Task.of(1100, 0.7 ** np.arange(14), np.linspace(1.2, -0.6, 14)),
}


def predict(task, kind, gold, shared, seeds, edge, rng):
    """One system's predictions: (seeds, examples)."""
    own, fresh = rng.normal(size=len(gold)), rng.normal(size=(seeds, len(gold)))
    difficulty = (
        SHARED**0.5 * shared + (1 - SHARED - kind.churn) ** 0.5 * own + kind.churn**0.5 * fresh
    )
    skill = task.skills[gold] + edge + kind.instability * rng.normal(size=(seeds, 1))
    wrong = (rng.random((len(gold), 1)) > task.mistakes().cumsum(axis=1)[gold, :-1]).sum(axis=1)
    return np.where(skill > difficulty, gold, wrong)


def assess(task, golds, predictions, group_size=1):
    """A system's score for each seed, and its allowance for small counts."""
    pairs = list(zip(golds, predictions, strict=True))
    confusions = np.mean([statistics.confusion(*pair, len(task.skills)) for pair in pairs], axis=0)
    values = np.array([score("macro_f1", *pair) for pair in pairs])
    return values, statistics.small_count_allowance("macro_f1", confusions / group_size)


@cache
def retweets(examples):
    """For a test set of near-copies: the text that each example repeats, and the harness's groups.

    Half the texts occur once, and a few dozens of times.
    """
    rng = np.random.default_rng(0)
    originals = np.repeat(np.arange(examples), rng.zipf(1.8, examples).clip(max=30))[:examples]
    forms = ["RT @user{n}: {text}", "{text}!! https://t.co/{n}", "@user{n} {text} 👍"]
    texts = [forms[n % 3].format(n=n, text=f"tweet {o}") for n, o in enumerate(originals)]
    _, scored, _ = describe(Examples(texts=texts, labels=["a"] * examples), ["a"])
    return originals, tuple(scored.groups)


@cache
def resample_counts(groups):
    return statistics.resample_counts(np.array(groups), RESAMPLES, np.random.default_rng(0))


def fixed_trial(task, systems, seeds, rng, near_copies=False):
    """Estimates for the first system and for each other's lead over it, and the rival's verdicts.

    The rival is a percentile bootstrap of both seeds and examples. Near-copies of a text share its
    label, and every run gives them one answer.
    """
    originals, groups = np.arange(task.examples), tuple(range(task.examples))
    if near_copies:
        originals, groups = retweets(task.examples)
    labels = rng.choice(len(task.skills), task.examples, p=task.frequencies)
    gold, grouping = labels[originals], statistics.Grouping.of(np.array(groups))
    shared, evidence, rival = rng.normal(size=len(gold)), [], []
    for kind, edge in systems:
        predictions = predict(task, kind, labels, shared, seeds, edge, rng)[:, originals]
        replicates = statistics.bootstrap(gold, predictions, resample_counts(groups))["macro_f1"]
        values, allowance = assess(task, [gold] * seeds, predictions, grouping.size)
        evidence.append(statistics.Evidence(values, replicates.mean(axis=0), allowance))
        drawn_seeds = rng.integers(seeds, size=replicates.shape)
        rival.append(np.take_along_axis(replicates, drawn_seeds, axis=0).mean(axis=0))
    first, *others = evidence
    leads = [statistics.on_fixed_split(grouping, other, first) for other in others]
    verdicts = [np.quantile(other - rival[0], [0.025, 0.975]).prod() > 0 for other in rival[1:]]
    return statistics.on_fixed_split(grouping, first), *leads, *verdicts


def resampled_trial(task, systems, seeds, rng, share=0.3):
    """The same, without a rival, when each seed scores a stratified 30% of one pool."""
    gold = np.sort(rng.choice(len(task.skills), round(task.examples / share), p=task.frequencies))
    shared, sizes = rng.normal(size=len(gold)), np.bincount(gold)
    positions = (np.arange(len(gold)) - (np.cumsum(sizes) - sizes)[gold] + 0.5) / sizes[gold]
    picks = np.argsort(gold + rng.random((seeds, len(gold))), axis=1)[:, positions > 1 - share]
    assessed = []
    for kind, edge in systems:
        predictions = predict(task, kind, gold, shared, seeds, edge, rng)
        assessed.append(assess(task, gold[picks], np.take_along_axis(predictions, picks, axis=1)))
    (first, for_first), *others = assessed
    contrasts = [assessed[0], *((values - first, (own + for_first) / 2) for values, own in others)]
    ratio = share / (1 - share)
    return (
        *(statistics.on_resampled_splits(v, ratio, more) for v, more in contrasts),
        np.nan,
        np.nan,
    )


PROTOCOLS = {
    "fixed": fixed_trial,
    "near-copies": partial(fixed_trial, near_copies=True),
    "resampled": resampled_trial,
}
MATCHES = {**{name: (name, name) for name in KINDS}, "mixed": ("unstable", "deterministic")}


def simulate(protocol, task, match, seeds, trials):
    """Pit a system against an equally good one and a better one. Gives each event's rate."""
    rng, task = np.random.default_rng(0), TASKS[task]
    kind, other = (KINDS[name] for name in MATCHES[match])
    truth = task.truth(kind)
    level = brentq(lambda edge: task.truth(other, edge) - truth, -1, 1)
    systems = [(kind, 0), (other, level), (other, level + 0.1)]
    true_gap, events = task.truth(*systems[2]) - truth, []
    for _ in range(trials):
        alone, tie, win, rival_tie, rival_win = PROTOCOLS[protocol](task, systems, seeds, rng)
        events.append(
            {
                "false wins": tie.p_value < statistics.LEVEL,
                "row covered": abs(alone.value - truth) <= alone.margin,
                "gap covered": abs(win.value - true_gap) <= win.margin,
                "power": win.p_value < statistics.LEVEL,
                "rival false wins": rival_tie,
                "rival power": rival_win,
            }
        )
    return {name: np.mean([event[name] for event in events]) for name in events[0]}


if __name__ == "__main__":
    trials = int(sys.argv[1]) if sys.argv[1:] else 1000
    names = ["protocol", "task", "systems", "seeds"]
    table = [
        dict(zip(names, cell, strict=True), **simulate(*cell, trials))
        for cell in tqdm(list(product(PROTOCOLS, TASKS, MATCHES, [2, 4, 10])))
    ]
    print(tabulate(table, "keys", floatfmt=".3f"))
