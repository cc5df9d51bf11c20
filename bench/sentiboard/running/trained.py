"""A fitted featurizer and model, for use outside a board."""

import pickle
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import cloudpickle

from sentiboard.data.dataset import Examples
from sentiboard.errors import InputError
from sentiboard.keys.code import Code
from sentiboard.plugins.loading import Plugin, import_afresh_if_changed
from sentiboard.running.features import featurize, partition_of, transform
from sentiboard.running.job import Job
from sentiboard.running.training import fit_model, history_of, predict_classes


@dataclass(repr=False)
class TrainedSystem:
    """What `sentiboard.fit` returns."""

    spec: str
    classes: tuple[str, ...]
    featurizer: Any
    model: Any
    view: str
    needs_trees: bool
    balanced_trees: bool
    plugin_files: dict[Plugin, Code]

    def predict(self, texts: Iterable[Any] | Examples) -> list[str]:
        """A label name for each text. Tree models take `nltk.Tree`s or bracketed strings."""
        examples = self._examples(texts)
        if not examples:
            return []
        inputs = transform(self.featurizer, examples, self.view)
        indices = predict_classes(self.model, inputs, len(examples), self.classes)
        return [(*self.classes, "")[index] for index in indices]

    @property
    def history(self) -> list[dict[str, float | None]]:
        """The model's record of each epoch, if it keeps one."""
        return history_of(self.model)

    def _examples(self, texts: Iterable[Any] | Examples) -> Examples:
        if isinstance(texts, str) or hasattr(texts, "label"):
            raise InputError("predict takes a list of texts or trees, even for one")
        if not isinstance(texts, Examples):
            items = list(texts)
            parsed = all(hasattr(item, "label") or self._is_bracketed(item) for item in items)
            texts = Examples(trees=items) if parsed else Examples(texts=items)
        if self.balanced_trees:
            return texts.with_balanced_trees()
        if self.needs_trees and not texts.parsed:
            raise InputError(f"{self.spec} needs parses: give nltk.Trees or bracketed strings")
        return texts

    def _is_bracketed(self, item: object) -> bool:
        needs_parses = self.needs_trees and not self.balanced_trees
        return needs_parses and isinstance(item, str) and item.lstrip().startswith("(")

    def __repr__(self) -> str:
        return f"<TrainedSystem: {self.spec}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (self.plugin_files, cloudpickle.dumps(vars(self)))


def _unpickle(plugin_files: dict[Plugin, Code], state: bytes) -> TrainedSystem:
    for plugin, code in plugin_files.items():  # pickle could not find their classes by itself
        import_afresh_if_changed(plugin, code)
    return TrainedSystem(**pickle.loads(state))


def train(job: Job, spec: str, balanced_trees: bool) -> TrainedSystem:
    featurizer, features = featurize(job, partition_of(job)._replace(scored=None))
    job.reset()
    model = job.build(job.model)
    fit_model(job, model, features)
    files = {p: part.code for part in job.components for p in part.plugins if p.file}
    return TrainedSystem(
        spec, job.classes, featurizer, model, job.view, job.needs_trees, balanced_trees, files
    )
