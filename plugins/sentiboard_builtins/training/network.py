"""An estimator that is a network over word vectors, which it may train too."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import repeat
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

import numpy as np

from sentiboard import InputError, Sequences
from sentiboard_builtins.annotations import Array, Floats, Fraction, Ints, NonNegative, Positive
from sentiboard_builtins.encoding.in_context import is_in_context
from sentiboard_builtins.saving import State
from sentiboard_builtins.training.batches import Batch, by_length, shuffled
from sentiboard_builtins.training.learner import Learner
from sentiboard_builtins.training.net import Lesson, Net
from sentiboard_builtins.training.optimizers import assign
from sentiboard_builtins.training.trainer import Trainer, UpdateRules

_TOKENS_PER_PREDICTION = 8192
_BLANK_WORD = "\0"


@dataclass(eq=False, repr=False, kw_only=True)
class Network(Learner):
    """A subclass implements `build`.

    After `fit`, `net_` is the network and `table_` has a vector for each training word, in the row
    that `rows_` gives. `origin_` is subtracted from every vector that comes in.

    The vector of a word in context, as `encoder` gives, belongs to one place in one text. Training
    it would teach nothing about other texts, so such vectors stay frozen and `table_` is empty.

    Parameters:
        optimizer: The rule that updates the weights.
        learning_rate: The size of the optimizer's steps.
        weight_decay: An L2 term in the gradient. With `adamw`, it shrinks the weights directly.
        clip: The greatest norm that the gradient may have.
        dropout: The share to drop from word vectors, between layers and before the softmax. A word
            has one mask throughout a batch.
        adversarial: Also trains on word vectors that are moved this far up the gradient of the
            loss. That doubles the time of an epoch.
        averaging: Whether to score and keep the mean of an epoch's weights, in place of its last
            ones.
        center: Whether to subtract the mean training token's vector from every vector, which speeds
            up learning.
        train_vectors: `false` freezes the word vectors.
        vector_rate: The learning rate of the word vectors, which row-wise Adagrad trains. With
            `none`, `optimizer` trains them with the other weights.
    """

    optimizer: Literal["adam", "adamw", "sgd"] = "adam"
    learning_rate: Positive = 0.003
    weight_decay: NonNegative = 0.0
    clip: Positive | None = 5.0
    dropout: Fraction = 0.3
    adversarial: NonNegative = 0.0
    averaging: bool = True
    center: bool = True
    train_vectors: bool = True
    vector_rate: Positive | None = 0.02

    takes: ClassVar[str] = "sequences"

    def build(self, dim: int, classes: int, rng: np.random.Generator) -> Net:
        """An untrained network for word vectors of size `dim`."""
        raise NotImplementedError

    def trainer(self, table: Array, rules: UpdateRules, steps_per_epoch: int) -> Trainer:
        """What updates `net_` and the vectors in `table`."""
        return Trainer(self.net_, table, rules)

    def with_phrases(self, lesson: Lesson, node_labels: list[Ints] | None) -> Lesson:
        """Lets a tree model add its labelled phrases to a lesson."""
        return lesson

    def fit(
        self,
        X: Sequences,
        y: Any,
        dev: tuple[Sequences, Any] | None = None,
        node_labels: Sequence[Ints] | None = None,
    ) -> Self:
        rng = np.random.default_rng(self.random_state)
        classes, importance = self.targets(y)
        in_context = is_in_context(X.vocabulary)
        rules = self._rules_in_context() if in_context else self.update_rules()
        X = _without_empty_examples(X)
        dim = X.vectors.shape[1]
        self.origin_ = _mean_token(X) if self.center else np.zeros(dim, np.float32)
        self.net_ = self.build(dim, len(self.classes_), rng)
        # The vectors are by now our own copy, and may be too large to copy again.
        table = self.net_.place(np.subtract(X.vectors, self.origin_, out=X.vectors))
        trainer = self.trainer(table, rules, steps_per_epoch=math.ceil(len(X) / self.batch_size))
        if in_context:
            self.rows_ = {}
            self.table_ = self.net_.place(np.zeros((0, dim), np.float32))
        else:
            self.rows_ = {word: row for row, word in enumerate(X.vocabulary)}
            self.table_ = table

        def lessons() -> Iterator[Lesson]:
            for indices in shuffled(X.lengths, self.batch_size, self.bucket, rng):
                lesson = Lesson(Batch.of(X[indices]), classes[indices], importance[indices])
                phrases = None if node_labels is None else [node_labels[i] for i in indices]
                yield self.with_phrases(lesson, phrases)

        def run_epoch() -> float:
            return float(trainer.run_epoch(lessons())) / len(X)

        changing = [*self.net_.weights, *self.net_.statistics, self.table_]
        self.run_epochs(run_epoch, changing, dev)
        return self

    def state(self, folder: Path) -> State:
        return super().state(folder) | {
            "weights": [_in_numpy(weight) for weight in self.net_.weights],
            "origin": self.origin_,
            "words": list(self.rows_),
            "table": _in_numpy(self.table_)[list(self.rows_.values())],
        }

    @classmethod
    def restored(cls, state: State) -> Self:
        model = super().restored(state)
        model.origin_ = state["origin"]
        model.net_ = model.build(len(model.origin_), len(model.classes_), np.random.default_rng(0))
        assign(model.net_.weights, [model.net_.place(weight) for weight in state["weights"]])
        model.rows_ = {word: row for row, word in enumerate(state["words"])}
        model.table_ = model.net_.place(state["table"])
        return model

    def update_rules(self) -> UpdateRules:
        return UpdateRules(
            optimizer=self.optimizer,
            learning_rate=self.learning_rate,
            weight_decay=self.weight_decay,
            clip=self.clip,
            adversarial=self.adversarial,
            averaging=self.averaging,
            train_vectors=self.train_vectors,
            vector_rate=self.vector_rate,
        )

    def _rules_in_context(self) -> UpdateRules:
        """The rules with the vectors frozen. A rate that was chosen for them is refused."""
        if self.train_vectors and self.vector_rate != Network.vector_rate:
            raise InputError(
                "vector_rate cannot apply, since the vectors of words in context stay frozen; "
                "leave it out, or add train_vectors=false"
            )
        # With no rate, the trainer would set aside Adam's moments for the whole table.
        return replace(self.update_rules(), train_vectors=False, vector_rate=Network.vector_rate)

    def logits(self, X: Sequences) -> Floats:
        X = _without_empty_examples(X)
        table = self._table_for(X)
        logits = np.empty((len(X), len(self.classes_)))
        for indices in by_length(X.lengths, _TOKENS_PER_PREDICTION):
            batch = Batch.of(X[indices])
            vectors = table[self.net_.place(batch.words)]
            logits[indices] = self.net_.logits(vectors, batch)
        return logits

    def one_batch(self, X: Sequences) -> tuple[Array, Batch]:
        """All of `X` as `net_` takes it: the vectors of its words, and a batch."""
        X = _without_empty_examples(X)
        batch = Batch.of(X)
        vectors = self._table_for(X)[self.net_.place(batch.words)]
        return vectors, batch

    def _table_for(self, X: Sequences) -> Array:
        """A vector for each word of `X`: the trained one if training met it, or else its own."""
        place = self.net_.place
        trained_rows = np.fromiter(map(self.rows_.get, X.vocabulary, repeat(-1)), np.intp)
        met = np.flatnonzero(trained_rows >= 0)
        table = place(X.vectors - self.origin_)
        table[place(met)] = self.table_[place(trained_rows[met])]
        return table


def _in_numpy(array: Array) -> Floats:
    on_host: Floats = array if isinstance(array, np.ndarray) else array.cpu().numpy()
    return on_host


def _mean_token(X: Sequences) -> Floats:
    """The mean of the vectors, with each word counted as often as it occurs."""
    shares = np.bincount(X.ids, minlength=len(X.vectors)) / len(X.ids)
    if is_in_context(X.vocabulary):
        shares = shares.astype(np.float32)  # or the product copies the large table to float64
    mean: Floats = (shares @ X.vectors).astype(np.float32)
    return mean


def _without_empty_examples(X: Sequences) -> Sequences:
    """Add a blank word to the vocabulary, and put it in each example that has no other."""
    is_empty = X.lengths == 0
    blank_id = len(X.vocabulary)
    blank_vector = np.zeros((1, X.vectors.shape[1]))
    blanks_before = np.concatenate([[0], np.cumsum(is_empty)])  # (examples + 1,)
    return replace(
        X,
        vocabulary=(*X.vocabulary, _BLANK_WORD),
        vectors=np.vstack([X.vectors, blank_vector], dtype=np.float32),
        ids=np.insert(X.ids, X.offsets[:-1][is_empty], blank_id),
        offsets=X.offsets + blanks_before,
    )
