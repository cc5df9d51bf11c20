"""Made-up tasks and systems whose true scores are known, for simulation.py.

A system is right when its skill exceeds an example's difficulty. Difficulty has a part that all
systems share, a part of the system's own, and a part drawn for each seed; skill varies by seed.
A system's confidence grows with the distance between the two, times a boldness that varies widely
between examples. So it now and then makes a very confident mistake.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.optimize import brentq
from scipy.special import ndtri
from scipy.stats import qmc

from sentiboard import Examples, Metric
from sentiboard.plugins.metrics import bare_name, builtin_metrics, load_metric
from sentiboard.running.scored import describe
from sentiboard.scoring.prediction import Prediction

SHARED = 0.6  # the part of the variance of difficulty, and of boldness, that all systems share
POPULATION = 2**16  # evenly spread examples, which stand in for unlimited ones


@dataclass(frozen=True)
class Kind:
    churn: float  # the part of difficulty's variance that is drawn anew for each seed
    instability: float  # the standard deviation of skill over seeds


KINDS = {"deterministic": Kind(0, 0), "typical": Kind(0.15, 0.015), "unstable": Kind(0.15, 0.2)}


@dataclass(frozen=True, eq=False)
class Task:
    examples: int
    frequencies: np.ndarray
    skills: np.ndarray  # by class, in standard deviations of difficulty

    @staticmethod
    def of(examples, counts, skills):
        return Task(examples, np.array(counts) / sum(counts), np.array(skills))

    @property
    def classes(self):
        return len(self.skills)

    def mistakes(self):
        """Where each class's errors go: to the others, by their frequency."""
        table = self.frequencies * (1 - np.eye(self.classes))
        return table / table.sum(axis=1, keepdims=True)

    def decoys(self, gold, uniforms):
        """For each example, the class that a system answers if it is wrong."""
        thresholds = self.mistakes().cumsum(axis=1)[gold, :-1]
        return np.count_nonzero(uniforms[:, None] > thresholds, axis=1)


TASKS = {
    "3 classes": Task.of(1100, [428, 229, 444], [0.5, -0.3, 0.6]),
    "TREC": Task.of(500, [9, 138, 94, 65, 81, 113], [0.8, 1.5, 0.8, 1.4, 1.2, 1.3]),
    "14 skewed": Task.of(1100, 0.7 ** np.arange(14), np.linspace(1.2, -0.6, 14)),
}


@dataclass(frozen=True)
class System:
    """The luck of one system on some examples. Arrays are (seeds, examples) unless marked."""

    classes: int
    gold: np.ndarray
    decoys: np.ndarray
    margins: np.ndarray  # skill less difficulty
    boldness: np.ndarray  # standard normal
    luck: np.ndarray  # (seeds,) what each seed adds to skill

    @staticmethod
    def draw(task, kind, gold, shared, picks, rng):
        """`shared` is (2, examples), and `picks` has the examples that each seed is scored on."""
        own_difficulty, own_boldness = rng.normal(size=shared.shape)
        difficulty = SHARED**0.5 * shared[0] + (1 - SHARED - kind.churn) ** 0.5 * own_difficulty
        churn = kind.churn**0.5 * rng.normal(size=(len(picks), len(gold)))
        luck = kind.instability * rng.normal(size=(len(picks), 1))
        margins = task.skills[gold] + luck - difficulty - churn
        boldness = SHARED**0.5 * shared[1] + (1 - SHARED) ** 0.5 * own_boldness
        decoys = task.decoys(gold, rng.random(len(gold)))
        margins = np.take_along_axis(margins, picks, axis=1)
        return System(
            task.classes, gold[picks], decoys[picks], margins, boldness[picks], luck[:, 0]
        )

    def runs(self, edge, with_probabilities):
        """The gold labels and the prediction of each seed, when skill is greater by `edge`."""
        margins = self.margins + edge
        answers = np.where(margins > 0, self.gold, self.decoys)
        if with_probabilities:
            predictions = map(
                Prediction, answers, self._probabilities(margins, answers), strict=True
            )
        else:
            predictions = map(Prediction, answers)
        return list(zip(self.gold, predictions, strict=True))

    def _probabilities(self, margins, answers):
        """The gold class and the decoy come first and second. The rest share half the second's."""
        runners_up = np.where(margins > 0, self.decoys, self.gold)
        odds = np.exp(-np.abs(margins) * np.exp(0.7 + 0.7 * self.boldness))[..., None]
        first = 1 / (1 + 1.5 * odds)
        second = odds * first
        probabilities = np.repeat(second / 2 / (self.classes - 2), self.classes, axis=2)
        np.put_along_axis(probabilities, answers[..., None], first, axis=2)
        np.put_along_axis(probabilities, runners_up[..., None], second, axis=2)
        return probabilities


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
    return originals, np.array(scored.groups)


# These three stand in for scikit-learn's functions, which are too slow to call so often.
def plugin_kappa(y_true, y_pred):
    size = max(y_true.max(), y_pred.max()) + 1
    pairs_alike = np.bincount(y_true, minlength=size) @ np.bincount(y_pred, minlength=size)
    by_chance = pairs_alike / len(y_true) ** 2
    return (np.count_nonzero(y_true == y_pred) / len(y_true) - by_chance) / (1 - by_chance)


def plugin_macro_f1(y_true, y_pred):
    size = max(y_true.max(), y_pred.max()) + 1
    hits = np.bincount(y_true[y_true == y_pred], minlength=size)
    support, claimed = np.bincount(y_true, minlength=size), np.bincount(y_pred, minlength=size)
    return np.mean(2 * hits[support > 0] / (support + claimed)[support > 0])


def plugin_log_loss(y_true, y_proba):
    return -np.log(y_proba[np.arange(len(y_true)), y_true].clip(min=2e-16)).mean()


PLUGINS = {plugin.__name__: plugin for plugin in (plugin_kappa, plugin_macro_f1, plugin_log_loss)}


@cache
def metric_for(task, name):
    """`recall` is that of the task's rarest class."""
    classes = [str(label) for label in range(task.classes)]
    if name in PLUGINS:
        return Metric(PLUGINS[name]).for_classes(name, classes)
    if name == "recall":
        name = f"recall({task.frequencies.argmin()})"
    return load_metric(builtin_metrics()[bare_name(name)], name, classes)


@cache
def population(task):
    """One run on a Sobol sequence of examples, which is far more even than a random sample."""
    uniforms = qmc.Sobol(4, seed=0).random(POPULATION).T
    gold = np.searchsorted(task.frequencies.cumsum(), uniforms[0])
    margins = task.skills[gold] - ndtri(uniforms[1])
    arrays = gold, task.decoys(gold, uniforms[2]), margins, ndtri(uniforms[3])
    return System(task.classes, *(array[None] for array in arrays), luck=np.zeros(1))


@cache
def score_by_edge(task, metric):
    """The population's score, as a smooth function of a gain in skill."""
    edges = np.linspace(-1.2, 1.2, 25)
    runs = (population(task).runs(edge, metric.needs_probabilities)[0] for edge in edges)
    return CubicSpline(edges, [metric.score(*run) for run in runs])


def truth(task, metric, kind, edge=0.0):
    """The score on unlimited examples, averaged over unlimited seeds."""
    lucks, weights = np.polynomial.hermite_e.hermegauss(9)
    scores = score_by_edge(task, metric)(edge + kind.instability * lucks)
    return np.average(scores, weights=weights)


def truth_of_one_model(task, metric, system, edge=0.0):
    """The score on unlimited examples of the model that a system's only seed trained."""
    (luck,) = system.luck
    return float(score_by_edge(task, metric)(edge + luck))


def levelling_edge(task, metric, kind, other):
    """The gain in skill that makes the `other` kind exactly as good by this metric."""
    if kind == other:
        return 0.0
    target = truth(task, metric, kind)
    return brentq(lambda edge: truth(task, metric, other, edge) - target, -0.3, 0.3)
