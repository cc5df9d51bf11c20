"""What a worker does for one fit: train its model, and predict each scored set."""

import gc
import logging
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from sentiboard.keys.stopwatch import stopwatch
from sentiboard.running.features import Features, ScoredFeatures, seen_datasets_of, shared_features
from sentiboard.running.fit import Fit
from sentiboard.running.peeking import refuse_a_peek
from sentiboard.running.predicting import predict
from sentiboard.running.sizes import size_of
from sentiboard.running.state import generator_states, restored
from sentiboard.scoring.prediction import Prediction
from sentiboard.store.records import Explanation, Specimen, Training

log = logging.getLogger("sentiboard")


class Outcome(NamedTuple):
    """Each mapping is by the name of a scored set."""

    training: Training
    predictions: dict[str, Prediction]
    explanations: dict[str, list[Explanation]]
    examples: dict[str, str]  # the name that the store keeps the set's examples under


def train_and_let_go(fit: Fit, features_path: Path | None) -> Outcome:
    """An idle worker would otherwise keep the memory that its last fit took on a GPU."""
    outcome = train_and_predict(fit, features_path)
    torch = sys.modules.get("torch")
    if torch and fit.device == "cuda":
        gc.collect()
        torch.cuda.empty_cache()
    return outcome


def train_and_predict(fit: Fit, features_path: Path | None) -> Outcome:
    fit.import_code()
    # A block of its own, so that the model starts from one state whether or not features are made.
    with restored():
        features = shared_features(fit, features_path)
    with restored():
        fit.reset()
        generators = generator_states()
        model = fit.build(fit.system.model)
        stopwatch.start_afresh()
        started = stopwatch.now()
        train_model(fit, model, features)
        seconds = stopwatch.now() - started
        sets = features.scored
        predictions = {name: _prediction(fit, model, one) for name, one in sets.items()}
        explanations = {name: _explanations(fit, model, one) for name, one in sets.items()}
        size = _size(fit, features, model)
        seen_by_model = seen_datasets_of(model)
        drew_random_numbers = features.drew_random_numbers or generator_states() != generators
    for component in fit.components:
        # A built-in featurizer was checked when it made the features, and reads nothing later.
        if not (component is fit.system.featurizer and component.is_builtin):
            component.check_unchanged()
    reads = fit.undeclared_reads()
    refuse_a_peek(fit, reads)
    training = Training(
        history=history_of(model),
        scored_epoch=_scored_epoch(model),
        seconds={"features": features.seconds, "fit": seconds},
        size=size,
        coverage=features.coverage,
        train_counts=features.train_counts,
        stop_count=len(features.stop[1]) if features.stop else 0,
        drew_random_numbers=drew_random_numbers,
        remarks=[str(remark) for remark in getattr(model, "remarks_", [])],
        usage={str(name): int(count) for name, count in getattr(model, "usage_", {}).items()},
        seen_datasets=features.seen_datasets + seen_by_model,
        reads=reads | features.reads,
    )
    examples = {name: one.examples for name, one in sets.items()}
    return Outcome(training, predictions, explanations, examples)


def _size(fit: Fit, features: Features, model: Any) -> int | None:
    """A model that a server runs has no size that can be known here."""
    of_model = None if fit.system.model.sends_requests else size_of(model)
    if of_model is None or features.size is None:
        return None
    return features.size + of_model


def _prediction(fit: Fit, model: Any, scored: ScoredFeatures) -> Prediction:
    """Its seconds include those of featurizing the scored set."""
    prediction = predict(model, scored.inputs, len(scored.places), len(fit.data.classes))
    return replace(prediction.at(scored.places), seconds=prediction.seconds + scored.seconds)


def train_model(fit: Fit, model: Any, features: Features) -> None:
    extras: dict[str, Any] = {}
    if fit.system.model.wants_dev:
        extras["dev"] = features.stop
    if fit.system.model.uses_node_labels:
        extras["node_labels"] = features.node_labels
    model.fit(*features.train, **extras)


def history_of(model: Any) -> list[dict[str, float | None]]:
    """The model's `history_`, if that is a list with a mapping of numbers for each epoch."""
    with suppress(TypeError, ValueError, AttributeError):
        epochs = [{key: float(value) for key, value in epoch.items()} for epoch in model.history_]
        return msgspec.convert(epochs, list[dict[str, float | None]])
    return []


def _scored_epoch(model: Any) -> int | None:
    epoch = getattr(model, "best_epoch_", None)
    return int(epoch) if isinstance(epoch, int | np.integer) else None


def _explanations(fit: Fit, model: Any, scored: ScoredFeatures) -> list[Explanation]:
    """What an optional `explain` says. A fault in it is not worth the fit's predictions."""
    if not (hasattr(model, "explain") and scored.specimens):
        return []
    rows = [int(scored.places[specimen.row]) for specimen in scored.specimens]
    inputs = scored.inputs
    try:
        picked = inputs[rows] if hasattr(inputs, "shape") else [inputs[row] for row in rows]
        said = msgspec.to_builtins(list(model.explain(picked)), enc_hook=lambda a: a.tolist())
        explanations = msgspec.convert(said, list[Explanation])
        for explanation, specimen in zip(explanations, scored.specimens, strict=True):
            _check_explanation(explanation, specimen, len(fit.data.classes))
    except Exception as error:
        log.warning("Ignoring explain() of %s: %s", fit.system.model.entry.name, error)
        return []
    return explanations


def _check_explanation(explanation: Explanation, specimen: Specimen, classes: int) -> None:
    weights, node_classes = explanation.attention, explanation.node_classes
    if weights and (len(weights) != len(specimen.tokens) or not np.isfinite(weights).all()):
        raise ValueError("attention needs a number for each token")
    if node_classes and len(node_classes) != len(specimen.children or []):
        raise ValueError("node_classes needs a class for each node")
    if not set(node_classes or []) <= set(range(classes)):
        raise ValueError("node_classes should be class indices")
