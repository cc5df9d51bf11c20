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
    """What a system made of some examples. Each list has an item for each example."""

    features: list[Any]
    predictions: list[Any]
    probabilities: list[Any]  # empty without predict_proba

    def reversed(self) -> Output:
        return Output(self.features[::-1], self.predictions[::-1], self.probabilities[::-1])

    @staticmethod
    def joined(outputs: list[Output]) -> Output:
        whole = Output([], [], [])
        for output in outputs:
            whole.features.extend(output.features)
            whole.predictions.extend(output.predictions)
            whole.probabilities.extend(output.probabilities)
        return whole


class Subject:
    """The featurizer and model under test, which can be trained again and again."""

    def __init__(self, fit: Fit) -> None:
        fit.reset()
        self.fit = fit
        self.examples = fit.examples()
        self.spoilers: list[str] = []  # the names of the methods that changed their arguments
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
        features = plain_copy(X)
        predictions = plain_copy(self.model.predict(X))
        given = self.model.predict_proba(X) if hasattr(self.model, "predict_proba") else None
        probabilities = [] if given is None else plain_copy(given)
        return Output(features, predictions, probabilities)


@dataclass
class _Watched:
    """Stands in for a component, and notes each of its methods that changes its arguments."""

    component: Any
    spoilers: list[str] = field(default_factory=list)

    def __getattr__(self, name: str) -> Any:
        attribute = getattr(self.component, name)
        if not callable(attribute):
            return attribute

        def method(*arguments: Any, **named: Any) -> Any:
            given = [*arguments, *named.values()]
            before = plain_copy(given)
            result = attribute(*arguments, **named)
            if not alike(before, plain_copy(given), 0):
                self.spoilers.append(name)
            return result

        return method


def plain_copy(value: Any) -> Any:
    """A copy of any view or output as nested lists and arrays, which `alike` can compare."""
    if isinstance(value, Corpus):
        table = getattr(value, "vectors", np.array(value.vocabulary))
        return np.split(table[value.ids], value.offsets[1:-1])
    if isinstance(value, Examples):
        return list(value.texts)
    if isinstance(value, list | tuple):
        return [plain_copy(item) for item in value]
    if not hasattr(value, "shape"):
        return copy.deepcopy(value)
    array = value.toarray() if hasattr(value, "toarray") else np.asarray(value).copy()
    return list(array) if array.ndim else array[()]  # the one number of a 0-d array


def alike(a: Any, b: Any, tolerance: float) -> bool:
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(alike(x, y, tolerance) for x, y in zip(a, b, strict=True))
    if np.shape(a) != np.shape(b):
        return False
    if np.asarray(a).dtype.kind != "f":
        return bool(np.array_equal(a, b))
    return bool(np.allclose(a, b, rtol=tolerance, atol=tolerance, equal_nan=True))
