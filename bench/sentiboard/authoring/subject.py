"""A system as the contract's rules handle it, in a worker."""

import copy
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np

from sentiboard.data.corpus import Corpus
from sentiboard.data.examples import Examples
from sentiboard.running.features import featurize, transform
from sentiboard.running.fit import Fit
from sentiboard.running.training import train_model


class Output(NamedTuple):
    """Each is a list with an item for each example."""

    features: list[Any]
    predictions: list[Any]
    probabilities: list[Any]  # empty without predict_proba


class Subject:
    def __init__(self, fit: Fit) -> None:
        fit.reset()
        self.fit, self.examples = fit, fit.examples()
        self.spoilers: list[str] = []
        featurizer = fit.system.featurizer
        self.featurizer = _Watched(fit.build(featurizer), self.spoilers) if featurizer else None
        self.model = _Watched(fit.build(fit.system.model), self.spoilers)

    def trained(self, train: Examples | None = None) -> Self:
        examples = self.examples._replace(train=train or self.examples.train, scored={})
        _, features = featurize(self.fit, examples, self.featurizer)
        self.fit.reset()
        train_model(self.fit, self.model, features)
        return self

    def output(self, examples: Examples) -> Output:
        X = transform(self.featurizer, examples, self.fit.system.view)
        features, predictions = rows_of(X), rows_of(self.model.predict(X))
        probabilities = self.model.predict_proba(X) if hasattr(self.model, "predict_proba") else []
        return Output(
            features, predictions, [] if probabilities is None else rows_of(probabilities)
        )


@dataclass
class _Watched:
    """Notes each method that changes its arguments."""

    component: Any
    spoilers: list[str] = field(default_factory=list)

    def __getattr__(self, name: str) -> Any:
        attribute = getattr(self.component, name)
        if not callable(attribute):
            return attribute

        def method(*arguments: Any, **named: Any) -> Any:
            given = [*arguments, *named.values()]
            before = rows_of(given)
            result = attribute(*arguments, **named)
            if not alike(before, rows_of(given), 0):
                self.spoilers.append(name)
            return result

        return method


def rows_of(value: Any) -> Any:
    """A copy of any view as nested lists and arrays, which owes nothing to how it is stored."""
    if isinstance(value, Corpus):
        table = getattr(value, "vectors", np.array(value.vocabulary))
        return np.split(table[value.ids], value.offsets[1:-1])
    if isinstance(value, Examples):
        return list(value.texts)
    if isinstance(value, list | tuple):
        return [*map(rows_of, value)]
    if not hasattr(value, "shape"):
        return copy.deepcopy(value)
    array = value.toarray() if hasattr(value, "toarray") else np.asarray(value).copy()
    return list(array) if array.ndim else array[()]


def alike(a: Any, b: Any, tolerance: float) -> bool:
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(alike(x, y, tolerance) for x, y in zip(a, b, strict=True))
    if np.shape(a) != np.shape(b):
        return False
    if np.asarray(a).dtype.kind != "f":
        return bool(np.array_equal(a, b))
    return bool(np.allclose(a, b, rtol=tolerance, atol=tolerance, equal_nan=True))
