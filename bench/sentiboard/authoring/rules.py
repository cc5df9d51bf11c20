"""The contract. Each rule is tried on a whole system, and returns its breach or None."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from sentiboard.authoring.easy_task import CLASSES, another_task, close_calls, odd_texts
from sentiboard.authoring.subject import Output, Subject, alike
from sentiboard.plugins.score import score
from sentiboard.running.features import transform
from sentiboard.running.fit import Fit
from sentiboard.running.predicting import predict_classes, predict_probabilities

_ROUNDING = 1e-3  # how far sums in another order may move a number
_PASS_MARK = 0.8


def output_of(fit: Fit) -> Output:
    return Subject(fit).trained().output(close_calls())


def difference(a: Output, b: Output, tolerance: float = 0) -> str | None:
    """The first part in which two outputs differ, in words, or None if they are alike."""
    for name, ours, theirs in zip(Output._fields, a, b, strict=True):
        if not alike(ours, theirs, tolerance):
            return f"its {name} differ"
    return None


def _valid(predict: Callable[..., object], fit: Fit) -> None:
    """`predict` raises for an output that a board could not use."""
    subject = Subject(fit).trained()
    examples = close_calls()
    inputs = transform(subject.featurizer, examples, fit.system.view)
    predict(subject.model, inputs, len(examples), len(CLASSES))


def _batch_independent(fit: Fit) -> str | None:
    subject = Subject(fit).trained()
    examples = close_calls()
    together = subject.output(examples)
    backwards = subject.output(examples[::-1]).reversed()
    if found := difference(together, backwards, _ROUNDING):
        return f"{found} when the examples come in another order"
    singles = [subject.output(examples[[position]]) for position in range(len(examples))]
    alone = Output.joined(singles)
    found = difference(together, alone, _ROUNDING)
    return f"{found} when the examples come one at a time" if found else None


def _inputs_unchanged(fit: Fit) -> str | None:
    subject = Subject(fit).trained()
    subject.output(close_calls())
    return f"{subject.spoilers[0]} changed its arguments" if subject.spoilers else None


def _fit_afresh(fit: Fit) -> str | None:
    used = Subject(fit).trained(another_task())
    refitted = used.trained().output(close_calls())
    found = difference(output_of(fit), refitted)
    return f"{found} if it was first fitted on other data" if found else None


def _odd_text(fit: Fit) -> str | None:
    subject = Subject(fit).trained()
    examples = odd_texts(fit.system.needs_trees)
    output = subject.output(examples)
    arrays = [np.asarray(item) for part in output for item in part]
    if not all(np.isfinite(array).all() for array in arrays if array.dtype.kind == "f"):
        return "it gives NaN or infinity for an empty text, or one of unknown words"
    if len(output.predictions) != len(examples):
        return f"it gives {len(output.predictions)} predictions for {len(examples)} such texts"
    return None


def _learns(fit: Fit) -> str | None:
    subject = Subject(fit).trained()
    test = subject.examples.scored["test"]
    reached = score("accuracy", test.class_indices(CLASSES), subject.output(test).predictions)
    if reached >= _PASS_MARK or not getattr(subject.model, "learns", True):
        return None
    return f"its accuracy is {reached:.2f} where two words give the class away; {_PASS_MARK} passes"


class Rule(NamedTuple):
    breach: Callable[[Fit], Any]
    fix: str


RULES = {
    "valid-classes": Rule(
        partial(_valid, predict_classes),
        "Return a row, or one class index as in y, for each example.",
    ),
    "valid-probabilities": Rule(
        partial(_valid, predict_probabilities),
        "Return a column for each class, after a softmax, or drop the method.",
    ),
    # Its outputs come from two processes, and are compared by whoever asked for them.
    "repeatable": Rule(
        output_of, "Take a random_state parameter, and draw every random number from it."
    ),
    "batch-independent": Rule(
        _batch_independent,
        "Mask padding, turn dropout off to predict, and learn every statistic in fit.",
    ),
    "inputs-unchanged": Rule(_inputs_unchanged, "Copy an argument before you change it."),
    "fit-afresh": Rule(_fit_afresh, "Create weights, counts and generators in fit, not __init__."),
    "odd-text": Rule(_odd_text, "Give an unknown word a default, and never divide by zero words."),
    "learns": Rule(
        _learns, "See that examples keep their order, and that the defaults train long enough."
    ),
}
DATASET_RULES = {
    "valid-dataset": "Return a sentiboard.Dataset whose splits are labelled and do not overlap.",
    "repeatable": "Give the same examples in the same order every time: seed, and sort file names.",
}
