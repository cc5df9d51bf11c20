"""The training loop of every network: batches, updates, history and early stopping."""

import copy
import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, Protocol, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from sentiboard import Sequences, score
from sentiboard_builtins.annotations import Count, Floats, Fraction, Ints, NonNegative, Positive
from sentiboard_builtins.models.balance import example_weights
from sentiboard_builtins.models.batches import Batch
from sentiboard_builtins.models.optimizers import Adam, Array, RowAdagrad, Sgd, clipped

_TOKENS_PER_PREDICTION = 16_384


class Net(Protocol):
    """The arithmetic of one network, in NumPy or in torch."""

    @property
    def weights(self) -> list[Array]:
        """Updated in place."""

    def place(self, array: np.ndarray) -> Array:
        """The array as this network computes with it."""

    def logits(self, vectors: Array, batch: Batch) -> Floats: ...

    def gradients(
        self, vectors: Array, batch: Batch, targets: Ints, importance: Floats
    ) -> tuple[Array, list[Array]]:
        """The weighted sum of cross-entropies, and its gradients: of `weights`, then `vectors`."""


@dataclass(eq=False, repr=False, kw_only=True)
class Network(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A subclass implements `build`. docs/components.md describes these parameters."""

    epochs: Count = 30
    patience: Count | None = 3
    batch_size: Count = 64
    optimizer: Literal["adam", "sgd"] = "adam"
    learning_rate: Positive = 0.003
    weight_decay: NonNegative = 0.0
    clip: Positive | None = 5.0
    dropout: Fraction = 0.3
    word_dropout: Fraction = 0.0
    balance: NonNegative = 1.0
    averaging: Fraction = 0.0
    train_vectors: bool = True
    vector_rate: Positive | None = 0.05
    stop_metric: str = "macro_f1"
    random_state: int | None = None

    takes: ClassVar[str] = "sequences"

    def build(self, dim: int, classes: int, rng: np.random.Generator) -> Net:
        raise NotImplementedError

    def fit(
        self,
        X: Sequences,
        y: Any,
        dev: tuple[Sequences, Any] | None = None,
        node_labels: Sequence[Ints] | None = None,
    ) -> Self:
        """With `dev`, keeps the epoch that scores best on it, unless `patience` is None."""
        rng = np.random.default_rng(self.random_state)
        self.classes_, classes = np.unique(y, return_inverse=True)
        X = _with_blank(X)
        self.net_ = self.build(X.vectors.shape[1], len(self.classes_), rng)
        self.rows_ = {word: row for row, word in enumerate(X.vocabulary)}
        self.table_ = self.net_.place(X.vectors.copy())
        self.history_: list[dict[str, float]] = []
        learnt = [*self.net_.weights, self.table_]
        update = _Update(self)
        importance = example_weights(classes, self.balance).astype(np.float32)
        best, best_score, self.best_epoch_ = None, -math.inf, 0

        for epoch in range(1, self.epochs + 1):
            started, loss = time.perf_counter(), 0
            order = rng.permutation(len(X))
            for rows in np.split(order, range(self.batch_size, len(X), self.batch_size)):
                examples = X[rows]
                if self.word_dropout:
                    examples.ids[rng.random(len(examples.ids)) < self.word_dropout] = (
                        len(X.vectors) - 1
                    )
                batch, targets, weights = self.supervise(
                    Batch.of(examples), classes[rows], importance[rows], rows, node_labels
                )
                loss += update(batch, targets, weights / len(rows)) * len(rows)
            record = {"epoch": epoch, "train_loss": float(loss) / len(X)}
            if not math.isfinite(record["train_loss"]):
                raise FloatingPointError(f"training diverged in epoch {epoch}; lower learning_rate")
            with update.averaged():
                if dev is not None:
                    record |= self._evaluate(*dev)
                stopping = dev is not None and self.patience is not None
                if not stopping or record["dev_score"] > best_score:
                    best, self.best_epoch_ = copy.deepcopy(learnt), epoch
                    best_score = record.get("dev_score", best_score)
            self.history_.append({**record, "seconds": time.perf_counter() - started})
            if self.patience is not None and epoch - self.best_epoch_ >= self.patience:
                break

        assert best is not None
        for current, kept in zip(learnt, best, strict=True):
            current[...] = kept
        return self

    def supervise(
        self,
        batch: Batch,
        targets: Ints,
        importance: Floats,
        rows: Ints,
        node_labels: Sequence[Ints] | None,
    ) -> tuple[Batch, Ints, Floats]:
        """What to classify in a batch, as what, and how much each answer matters."""
        return batch, targets, importance

    def predict_proba(self, X: Sequences) -> Floats:
        return np.exp(self._log_probabilities(X))

    def predict(self, X: Sequences) -> Any:
        return self.classes_[self._log_probabilities(X).argmax(axis=1)]

    def _evaluate(self, X: Sequences, y: Any) -> dict[str, float]:
        log_probabilities = self._log_probabilities(X)
        predicted = self.classes_[log_probabilities.argmax(axis=1)]
        gold, predicted = np.unique([y, predicted], return_inverse=True)[1].reshape(2, -1)
        of_gold = log_probabilities[np.asarray(y)[:, None] == self.classes_]
        return {
            "dev_loss": -float(of_gold.mean()),
            "dev_score": score(self.stop_metric, gold, predicted),
        }

    def _log_probabilities(self, X: Sequences) -> Floats:
        X = _with_blank(X)
        place = self.net_.place
        # Words met in training take their trained vectors; the rest keep those they came with.
        rows = np.array([self.rows_.get(word, -1) for word in X.vocabulary])
        table = place(X.vectors.copy())
        table[place(np.flatnonzero(rows >= 0))] = self.table_[place(rows[rows >= 0])]
        logits = np.empty((len(X), len(self.classes_)))
        for chunk in _chunks(X):
            batch = Batch.of(X[chunk])
            logits[chunk] = self.net_.logits(table[place(batch.words)], batch)
        return log_softmax(logits)


def log_softmax(logits: Floats) -> Floats:
    shifted = logits - logits.max(axis=1, keepdims=True)
    normalized: Floats = shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
    return normalized


def _with_blank(X: Sequences) -> Sequences:
    """Add a last word, which stands in for dropped words and is all that an empty text holds."""
    empty = X.lengths == 0
    return replace(
        X,
        vocabulary=(*X.vocabulary, "\0"),
        vectors=np.vstack([X.vectors, np.zeros((1, X.vectors.shape[1]))], dtype=np.float32),
        ids=np.insert(X.ids, X.offsets[:-1][empty], len(X.vocabulary)),
        offsets=X.offsets + np.concatenate([[0], np.cumsum(empty)]),
    )


def _chunks(X: Sequences) -> Iterator[Ints]:
    """Examples of like length together, in batches of a bounded number of tokens."""
    order = np.argsort(X.lengths, kind="stable")
    numbers = np.cumsum(X.lengths[order]) // _TOKENS_PER_PREDICTION
    return filter(len, np.split(order, np.flatnonzero(np.diff(numbers)) + 1))


class _Update:
    """One step of training."""

    def __init__(self, model: Network) -> None:
        self.model = model
        self.dense = model.train_vectors and model.vector_rate is None
        weights = [*model.net_.weights, *([model.table_] if self.dense else [])]
        rule = Adam if model.optimizer == "adam" else Sgd
        self.optimizer = rule(weights, model.learning_rate, model.weight_decay)
        self.by_row = RowAdagrad(model.table_, model.vector_rate or 0)
        self.mean = copy.deepcopy(model.net_.weights)
        self.steps = 0

    def __call__(self, batch: Batch, targets: Ints, importance: Floats) -> Array:
        model = self.model
        words = model.net_.place(batch.words)
        loss, gradients = model.net_.gradients(model.table_[words], batch, targets, importance)
        if not model.train_vectors:
            gradients.pop()
        if model.clip:
            gradients = clipped(gradients, model.clip)
        if self.dense:
            whole = 0 * model.table_
            whole[words] = gradients.pop()
            gradients.append(whole)
        elif model.train_vectors:
            self.by_row.step(words, gradients.pop())
        self.optimizer.step(gradients)
        if model.averaging:
            self.steps += 1
            share = (1 - model.averaging) / (1 - model.averaging**self.steps)
            for mean, weight in zip(self.mean, model.net_.weights, strict=True):
                mean += share * (weight - mean)
        return loss

    @contextmanager
    def averaged(self) -> Iterator[None]:
        weights = self.model.net_.weights
        if not self.model.averaging:
            yield
            return
        current = copy.deepcopy(weights)
        for weight, mean in zip(weights, self.mean, strict=True):
            weight[...] = mean
        yield
        for weight, value in zip(weights, current, strict=True):
            weight[...] = value
