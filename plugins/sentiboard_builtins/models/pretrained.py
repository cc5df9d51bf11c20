"""A classifier that someone else has trained."""

from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import torch
from scipy.special import log_expit, softmax
lazy from transformers import AutoModelForSequenceClassification

from sentiboard import InputError
from sentiboard_builtins.annotations import Floats, Ints
from sentiboard_builtins.language.loading import WholeModel, read_config
from sentiboard_builtins.pretrained import Pretrained
from sentiboard_builtins.saving import State
from sentiboard_builtins.training.batches import by_length

_TOKENS_AT_ONCE = 1024
_MOST_NAMED = 10


@dataclass(eq=False, repr=False)
class ReadyMade(Pretrained):
    """A ready-made classifier from the Hugging Face hub or a folder. It is not trained further.

    Its labels are matched to the classes by name, in any letter case. Labels that go to one class
    add up. The probability of a label that is no class is shared among the classes, in proportion
    to their own.

    Parameters:
        labels: Maps the classifier's labels to your classes, as in `{LABEL_0: negative}`.
    """

    name: Path | str = field()  # without this, it would inherit a default
    _: KW_ONLY
    labels: dict[Any, Any] | None = None
    classes: tuple[str, ...] = ()

    takes: ClassVar[str] = "text"
    learns: ClassVar[bool] = False
    predicts_likeliest: ClassVar[bool] = True
    memory_per_byte: ClassVar[float] = 3  # 16-bit weights are read, and then doubled in size
    saved_as: ClassVar[str] = "pretrained"

    def fit(self, X: list[str], y: Any) -> Self:
        folder = self.folder()
        config = read_config(folder)
        if config.num_labels < 2 or config.problem_type == "regression":
            raise InputError(f"{self.name} gives a score, and does not choose among labels")
        # Loading comes first, so that a model with no classifier is refused for that reason.
        kind = AutoModelForSequenceClassification
        self.model_ = WholeModel(folder, kind, self.rounding(), self.place())
        own_labels = [str(config.id2label[index]) for index in range(config.num_labels)]
        self.class_of_ = _match(own_labels, self.classes, self.labels or {})
        self.remarks_ = _remarks(own_labels, self.classes, self.class_of_)
        return self

    def state(self, folder: Path) -> State:
        labels = {str(label): name for label, name in (self.labels or {}).items()}
        return super().state(folder) | {"labels": labels}

    @classmethod
    def restored(cls, state: State) -> Self:
        return super().restored(state).fit([], [])  # it learns nothing from examples

    def predict(self, X: list[str]) -> Ints:
        predicted: Ints = self.predict_proba(X).argmax(axis=1)
        return predicted

    def predict_proba(self, X: list[str]) -> Floats:
        scores = self._logits(X)  # (texts, the model's labels)
        if self.model_.network.config.problem_type == "multi_label_classification":
            scores = log_expit(scores)  # each label has a probability of its own
        shares = softmax(scores[:, list(self.class_of_)], axis=1)  # (texts, matched labels)
        probabilities = np.zeros((len(X), len(self.classes)))
        for column, class_index in enumerate(self.class_of_.values()):
            probabilities[:, class_index] += shares[:, column]
        return probabilities

    def _logits(self, X: list[str]) -> Floats:
        tokenizer, network = self.model_.tokenizer, self.model_.network
        logits = np.empty((len(X), network.config.num_labels))
        if len(X) == 0:
            return logits
        texts = [text or " " for text in X]  # some tokenizers make no token of an empty text
        cut = {"truncation": True, "max_length": min(self.max_tokens, self.model_.context)}
        lengths = np.array([len(ids) for ids in tokenizer(texts, **cut)["input_ids"]])
        if self._can_pad():
            batches = by_length(lengths, _TOKENS_AT_ONCE)
        else:
            batches = [np.array([index]) for index in range(len(texts))]
        with self.model_.predicting():
            for indices in batches:
                batch = [texts[index] for index in indices]
                inputs = tokenizer(batch, padding=len(batch) > 1, return_tensors="pt", **cut)
                found: torch.Tensor = network(**inputs.to(self.model_.device)).logits
                logits[indices] = found.float().cpu().numpy()
        return logits

    def _can_pad(self) -> bool:
        """Whether padding leaves a text's result as it is.

        A classifier like GPT-2 finds a text's end by the padding that its configuration names.
        """
        tokenizer, config = self.model_.tokenizer, self.model_.network.config
        if tokenizer.pad_token_id is None or tokenizer.padding_side != "right":
            return False
        return bool(tokenizer.pad_token_id == getattr(config, "pad_token_id", None))


def _match(
    own_labels: list[str], classes: tuple[str, ...], labels: dict[Any, Any]
) -> dict[int, int]:
    """The class index for each index of a label that stands for a class."""
    by_user: dict[int, int | None] = {}
    for label, name in labels.items():
        label_index = _find(label, own_labels)
        if label_index is None:
            raise InputError(f"labels: the model has no {label}; it has {_named(own_labels)}")
        by_user[label_index] = None if name is None else _find(name, classes)
        if name is not None and by_user[label_index] is None:
            raise InputError(f"labels: {name} is no class; the classes are {_named(classes)}")

    class_of = {}
    for label_index, label in enumerate(own_labels):
        class_index = by_user.get(label_index, _find(label, classes))
        if class_index is not None:
            class_of[label_index] = class_index
    if len(set(class_of.values())) < 2:  # it would give every text the same answer
        raise InputError(
            f"the model's labels ({_named(own_labels)}) match fewer than two of the classes "
            f"({_named(classes)}); its card should say what each means, which you can then give "
            f"as labels={{{own_labels[0]}: CLASS, {own_labels[1]}: CLASS}}"
        )
    return class_of


def _find(wanted: object, names: list[str] | tuple[str, ...]) -> int | None:
    """The index of the name that is spelt as `wanted`, or else differs only in case and spacing."""
    if str(wanted) in names:
        return names.index(str(wanted))
    alike = [index for index, name in enumerate(names) if _plain(name) == _plain(str(wanted))]
    return alike[0] if len(alike) == 1 else None


def _plain(name: str) -> list[str]:
    return name.casefold().replace("_", " ").split()


def _remarks(
    own_labels: list[str], classes: tuple[str, ...], class_of: dict[int, int]
) -> list[str]:
    remarks = []
    unreachable = [name for index, name in enumerate(classes) if index not in class_of.values()]
    if unreachable:
        remarks.append(f"It has no label for {_named(unreachable)}, which it never predicts.")
    unused = [label for index, label in enumerate(own_labels) if index not in class_of]
    if unused:
        remarks.append(
            f"No class matches its {_named(unused)}, whose probability is shared among the classes."
        )
    return remarks


def _named(names: list[str] | tuple[str, ...]) -> str:
    shown = ", ".join(names[:_MOST_NAMED])
    others = len(names) - _MOST_NAMED
    return f"{shown} and {others} more" if others > 0 else shown
