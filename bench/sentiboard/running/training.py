"""One run: fit a model, and check what it predicts."""

import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from sentiboard.data.corpus import Ints
from sentiboard.running.features import Features, shared_features
from sentiboard.running.job import Job, check_unchanged
from sentiboard.running.state import restored
from sentiboard.scoring.score import METRICS, score
from sentiboard.store.records import Explanation, Outcome

log = logging.getLogger("sentiboard")


def train_and_score(job: Job, features_path: Path | None) -> Outcome:
    job.import_code()
    with restored():  # by itself, since a run that finds its features stored skips this
        features = shared_features(job, features_path)
    with restored():
        return _outcome(job, features)


def _outcome(job: Job, features: Features) -> Outcome:
    job.reset()
    model = job.build(job.model)
    started = time.perf_counter()
    fit_model(job, model, features)
    fitted = time.perf_counter()
    predictions = predict_classes(model, features.scored, len(features.gold), job.classes)
    finished = time.perf_counter()
    for component in job.components:
        check_unchanged(component)
    return Outcome(
        examples=features.examples,
        predictions=predictions.tolist(),
        scores={metric: score(metric, features.gold, predictions) for metric in METRICS},
        history=history_of(model),
        seconds={
            "features": features.seconds,
            "fit": fitted - started,
            "predict": finished - fitted,
        },
        coverage=features.coverage,
        train_counts=features.train_counts,
        explanations=_explanations(job, model, features),
        reads=job.undeclared_reads() | features.reads,
    )


def fit_model(job: Job, model: Any, features: Features) -> None:
    extras: dict[str, Any] = {}
    if job.model.wants_dev:
        extras["dev"] = features.stop
    if job.model.uses_node_labels:
        extras["node_labels"] = features.node_labels
    model.fit(*features.train, **extras)


def predict_classes(model: Any, inputs: Any, count: int, classes: Sequence[str]) -> Ints:
    predictions = np.asarray(model.predict(inputs))
    if predictions.shape != (count,):
        raise ValueError(f"predict returned shape {predictions.shape} for {count} examples")
    if getattr(model, "answer_sets", 0):  # only answers made elsewhere may be no class
        return np.where(np.isin(predictions, range(len(classes))), predictions, len(classes))
    valid = np.isin(predictions, np.arange(len(classes))) & (predictions.dtype.kind in "biufO")
    if not valid.all():
        raise ValueError(
            f"predict returned {predictions[~valid].tolist()[0]!r}, "
            f"which is not a class index from 0 to {len(classes) - 1}"
        )
    return predictions.astype(np.int64)


def history_of(model: Any) -> list[dict[str, float | None]]:
    """The model's `history_`, if that is a list with a mapping of numbers for each epoch."""
    with suppress(TypeError, ValueError, AttributeError):
        epochs = [{key: float(value) for key, value in epoch.items()} for epoch in model.history_]
        return msgspec.convert(epochs, list[dict[str, float | None]])
    return []


def _explanations(job: Job, model: Any, features: Features) -> list[Explanation]:
    """What an optional `explain` says. A fault in it is not worth the run's predictions."""
    if not (hasattr(model, "explain") and features.specimens):
        return []
    rows, X = [specimen.row for specimen in features.specimens], features.scored
    try:
        said = model.explain(X[rows] if hasattr(X, "shape") else [X[row] for row in rows])
        plain = msgspec.to_builtins(list(said), enc_hook=lambda array: array.tolist())
        explanations = msgspec.convert(plain, list[Explanation])
        for explanation, specimen in zip(explanations, features.specimens, strict=True):
            weights, classes = explanation.attention, explanation.node_classes
            if weights and not (
                len(weights) == len(specimen.tokens) and np.isfinite(weights).all()
            ):
                raise ValueError("attention needs a number for each token")
            if classes and len(classes) != len(specimen.children or []):
                raise ValueError("node_classes needs a class for each node")
            if not set(classes or []) <= set(range(len(job.classes))):
                raise ValueError("node_classes should be class indices")
    except Exception as error:
        log.warning("Ignoring explain() of %s: %s", job.model.entry.name, error)
        return []
    return explanations
