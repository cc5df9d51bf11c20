"""A fitted featurizer and model, for use outside a board."""

import pickle
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar

import cloudpickle
import numpy as np

from sentiboard.data.examples import Examples
from sentiboard.errors import InputError
from sentiboard.keys.code import Code
from sentiboard.plugins.loading import Plugin, import_afresh_if_changed
from sentiboard.running.features import featurize, transform
from sentiboard.running.fit import Fit
from sentiboard.running.moving import pickled_for_the_cpu
from sentiboard.running.predicting import predict, predict_classes, predict_probabilities
from sentiboard.running.training import history_of, train_model
from sentiboard.scoring.calibration import Calibration
from sentiboard.scoring.prediction import Floats, Prediction


@dataclass(repr=False)
class TrainedSystem:
    """What `sentiboard.fit` and `sentiboard.restore` return."""

    spec: str
    classes: tuple[str, ...]
    featurizer: Any
    model: Any
    view: str
    needs_trees: bool
    balanced_trees: bool
    plugin_files: dict[Plugin, Code] = field(default_factory=dict)
    input_files: tuple[Path, ...] = ()  # those that a plugin's components declared
    trained_on: int | None = None  # how many examples it learnt from
    text_column: str | list[str] | None = None  # if the dataset's spec named it
    calibration: Calibration | None = None

    def predict(self, texts: Iterable[Any] | Examples) -> list[str]:
        """A label name for each text. Tree models take `nltk.Tree`s or bracketed strings."""
        examples = self._examples(texts)
        if not examples:
            return []
        inputs = transform(self.featurizer, examples, self.view)
        indices = predict_classes(self.model, inputs, len(examples), len(self.classes))
        names = (*self.classes, "")  # the last is for an answer that is no class
        return [names[index] for index in indices]

    def predict_proba(self, texts: Iterable[Any] | Examples) -> Floats:
        """An array with a row for each text, and a column for each of `classes`."""
        examples = self._examples(texts)
        if not examples:
            return np.zeros((0, len(self.classes)))
        inputs = transform(self.featurizer, examples, self.view)
        found = predict_probabilities(self.model, inputs, len(examples), len(self.classes))
        if found is None:
            raise InputError(f"{self.spec} gives no probabilities")
        return self.calibration(found) if self.calibration else found

    def answer(self, texts: Iterable[Any] | Examples) -> Prediction:
        """The index of each text's class, and its probabilities if there are any, in one pass."""
        examples = self._examples(texts)
        if not examples:
            return Prediction(np.zeros(0, np.int64), np.zeros((0, len(self.classes))))
        inputs = transform(self.featurizer, examples, self.view)
        found = predict(self.model, inputs, len(examples), len(self.classes))
        if self.calibration and found.probabilities is not None:
            return replace(found, probabilities=self.calibration(found.probabilities))
        return found

    @property
    def history(self) -> list[dict[str, float | None]]:
        """The model's record of each epoch, if it keeps one."""
        return history_of(self.model)

    def _examples(self, texts: Iterable[Any] | Examples) -> Examples:
        is_a_table = isinstance(texts, Mapping) or hasattr(texts, "columns")
        if is_a_table and not isinstance(texts, Examples):  # it would yield its columns' names
            raise InputError("predict takes a list of texts, such as one column of a table")
        if isinstance(texts, str) or hasattr(texts, "label"):
            raise InputError("predict takes a list of texts or trees, even for one")
        if isinstance(texts, Examples):
            examples = texts
        else:
            items = list(texts)
            # An nltk.Tree is known by its `label` method, which spares importing nltk.
            are_trees = all(hasattr(item, "label") or self._is_bracketed(item) for item in items)
            examples = Examples(trees=items) if are_trees else Examples(texts=items)
        if self.balanced_trees:
            return examples.with_balanced_trees()
        if self.needs_trees and not examples.parsed:
            raise InputError(f"{self.spec} needs parses: give nltk.Trees or bracketed strings")
        return examples

    def _is_bracketed(self, item: object) -> bool:
        needs_parses = self.needs_trees and not self.balanced_trees
        return needs_parses and isinstance(item, str) and item.lstrip().startswith("(")

    def __repr__(self) -> str:
        return f"<TrainedSystem: {self.spec}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (self.plugin_files, pickled_for_the_cpu(vars(self)))


@dataclass
class Ensemble:
    """The model of a system that averages the probabilities of others."""

    members: list[TrainedSystem]

    predicts_likeliest: ClassVar[bool] = True

    def predict_proba(self, examples: Examples) -> Floats:
        mean: Floats = np.mean([member.predict_proba(examples) for member in self.members], axis=0)
        return mean

    def predict(self, examples: Examples) -> Any:
        return self.predict_proba(examples).argmax(axis=1)


@dataclass
class _InPlace:
    """Unpickles as its system, still on the device that trained it."""

    system: TrainedSystem

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (self.system.plugin_files, cloudpickle.dumps(vars(self.system)))


def _unpickle(plugin_files: dict[Plugin, Code], state: bytes) -> TrainedSystem:
    for plugin, code in plugin_files.items():  # pickle could not find their classes by itself
        import_afresh_if_changed(plugin, code)
    return TrainedSystem(**pickle.loads(state))


def train_for_the_caller(fit: Fit, balanced_trees: bool) -> Any:
    """Call this in a worker. What arrives is the `TrainedSystem`."""
    return _InPlace(train(fit, balanced_trees))


def train(fit: Fit, balanced_trees: bool) -> TrainedSystem:
    """Carry out a fit, and return its featurizer and model instead of scoring them."""
    featurizer, features = featurize(fit, fit.examples()._replace(scored={}))
    fit.reset()
    system = fit.system
    model = fit.build(system.model)
    train_model(fit, model, features)
    return TrainedSystem(
        spec=system.spec,
        classes=fit.data.classes,
        featurizer=featurizer,
        model=model,
        view=system.view,
        needs_trees=system.needs_trees,
        balanced_trees=balanced_trees,
        plugin_files={
            plugin: component.code
            for component in system.components
            for plugin in component.plugins
            if plugin.file
        },
        input_files=tuple(
            file
            for component in system.components
            for file in component.files
            if isinstance(file, Path) and not component.is_builtin
        ),
        trained_on=sum(features.train_counts),
    )
