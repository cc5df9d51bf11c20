"""A network over word vectors, which it may train too."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, Self

import numpy as np

from sentiboard import Sequences
from sentiboard_builtins.annotations import Array, Floats, Fraction, Ints, NonNegative, Positive
from sentiboard_builtins.training.batches import Batch, by_length, shuffled
from sentiboard_builtins.training.learner import Learner
from sentiboard_builtins.training.net import Lesson, Net
from sentiboard_builtins.training.trainer import Trainer, UpdateRules

_TOKENS_PER_PREDICTION = 8192


@dataclass(eq=False, repr=False, kw_only=True)
class Network(Learner):
    """A subclass implements `build`. docs/components.md describes these parameters."""

    optimizer: Literal["adam", "sgd"] = "adam"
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
        raise NotImplementedError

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
        X = _without_empty_examples(X)
        shares = np.bincount(X.ids, minlength=len(X.vectors)) / len(X.ids)
        self.origin_ = (shares @ X.vectors * self.center).astype(np.float32)
        self.net_ = self.build(X.vectors.shape[1], len(self.classes_), rng)
        self.rows_ = {word: row for row, word in enumerate(X.vocabulary)}
        self.table_ = self.net_.place(X.vectors - self.origin_)

        def lessons() -> Iterator[Lesson]:
            for rows in shuffled(X.lengths, self.batch_size, self.bucket, rng):
                phrases = None if node_labels is None else [node_labels[row] for row in rows]
                lesson = Lesson(Batch.of(X[rows]), classes[rows], importance[rows])
                yield self.with_phrases(lesson, phrases)

        trainer = Trainer(self.net_, self.table_, self.update_rules())
        learnt = [*self.net_.weights, *self.net_.statistics, self.table_]
        self.run_epochs(lambda: float(trainer.run_epoch(lessons())) / len(X), learnt, dev)
        return self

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

    def one_batch(self, X: Sequences) -> tuple[Array, Batch]:
        """All of `X`, ready for `net_`."""
        X, table = self._with_trained_vectors(X)
        batch = Batch.of(X)
        return table[self.net_.place(batch.words)], batch

    def logits(self, X: Sequences) -> Floats:
        X, table = self._with_trained_vectors(X)
        logits = np.empty((len(X), len(self.classes_)))
        for rows in by_length(X.lengths, _TOKENS_PER_PREDICTION):
            batch = Batch.of(X[rows])
            logits[rows] = self.net_.logits(table[self.net_.place(batch.words)], batch)
        return logits

    def _with_trained_vectors(self, X: Sequences) -> tuple[Sequences, Array]:
        """Words met in training take their trained vectors. The rest keep their own."""
        X, place = _without_empty_examples(X), self.net_.place
        rows = np.array([self.rows_.get(word, -1) for word in X.vocabulary])
        table = place(X.vectors - self.origin_)
        table[place(np.flatnonzero(rows >= 0))] = self.table_[place(rows[rows >= 0])]
        return X, table


def _without_empty_examples(X: Sequences) -> Sequences:
    """Add a blank word to the vocabulary, and put it in each example that has no other."""
    empty = X.lengths == 0
    return replace(
        X,
        vocabulary=(*X.vocabulary, "\0"),
        vectors=np.vstack([X.vectors, np.zeros((1, X.vectors.shape[1]))], dtype=np.float32),
        ids=np.insert(X.ids, X.offsets[:-1][empty], len(X.vocabulary)),
        offsets=X.offsets + np.concatenate([[0], np.cumsum(empty)]),
    )
