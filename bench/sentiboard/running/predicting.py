"""Asking a fitted model for its prediction, and checking what it says."""

import logging
from typing import Any

import numpy as np

from sentiboard.keys.stopwatch import stopwatch
from sentiboard.scoring.prediction import Floats, Ints, Prediction

_ROUNDING = 1e-3  # by which a row of probabilities may miss a sum of 1

log = logging.getLogger("sentiboard")


def predict(model: Any, inputs: Any, count: int, classes: int) -> Prediction:
    """If the classes come from `predict`, unusable probabilities are left out and fail nothing."""
    started = stopwatch.now()
    probabilities: Floats | None
    if _predicts_likeliest(model):
        probabilities = predict_probabilities(model, inputs, count, classes)
        if probabilities is None:
            raise ValueError("predicts_likeliest needs a predict_proba that gives probabilities")
        predicted: Ints = probabilities.argmax(axis=1)
    else:
        predicted = predict_classes(model, inputs, count, classes)
        try:
            probabilities = predict_probabilities(model, inputs, count, classes)
        except Exception as error:
            log.warning("Ignoring predict_proba() of %s: %s", type(model).__name__, error)
            probabilities = None
    compact = None if probabilities is None else probabilities.astype(np.float32)
    return Prediction(predicted, compact, stopwatch.now() - started)


def predict_classes(model: Any, inputs: Any, count: int, classes: int) -> Ints:
    predicted = np.asarray(model.predict(inputs))
    if predicted.shape != (count,):
        raise ValueError(f"predict returned shape {predicted.shape} for {count} examples")
    valid = np.isin(predicted, np.arange(classes))
    if getattr(model, "answer_sets", 0) or getattr(model, "may_abstain", False):
        return np.where(valid, predicted, classes).astype(np.int64)
    if predicted.dtype.kind not in "biufO":
        valid[:] = False
    if not valid.all():
        raise ValueError(
            f"predict returned {predicted[~valid].tolist()[0]!r}, "
            f"which is not a class index from 0 to {classes - 1}"
        )
    return predicted.astype(np.int64)


def predict_probabilities(model: Any, inputs: Any, count: int, classes: int) -> Floats | None:
    """A column for every class, or None if the model has no probabilities.

    As in scikit-learn, a model's own columns may be only the `classes_` that it met in training.
    """
    given = model.predict_proba(inputs) if hasattr(model, "predict_proba") else None
    if given is None:
        return None
    given = np.asarray(given, dtype=float)
    columns = np.asarray(getattr(model, "classes_", range(classes)))
    if columns.dtype.kind not in "iu":
        columns = np.arange(classes)
    if given.shape != (count, len(columns)):
        raise ValueError(f"predict_proba returned shape {given.shape}, not {(count, len(columns))}")
    if not ((given >= 0).all() and np.allclose(given.sum(axis=1), 1, rtol=0, atol=_ROUNDING)):
        raise ValueError(
            "a row of predict_proba is negative, is not a number, or does not sum to 1"
        )
    probabilities = np.zeros((count, classes))
    probabilities[:, columns] = given
    return probabilities


def _predicts_likeliest(model: Any) -> bool:
    """Whether one pass gives both. A subclass with its own `predict` must make the promise anew."""
    for kind in type(model).__mro__:
        if "predicts_likeliest" in vars(kind):
            return bool(model.predicts_likeliest)
        if "predict" in vars(kind):
            break
    return False
