"""What every network is as an estimator: epochs, history, early stopping and prediction."""

import copy
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from sentiboard import score
from sentiboard_builtins.annotations import Array, Count, Floats, Ints, NonNegative
from sentiboard_builtins.training.balance import example_weights
from sentiboard_builtins.training.optimizers import assign


@dataclass(eq=False, repr=False, kw_only=True)
class Learner(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A subclass implements `logits`, and a `fit` that calls `targets` and then `run_epochs`."""

    epochs: Count = 30
    patience: Count | None = 4
    batch_size: Count = 64
    bucket: Count = 8
    balance: NonNegative = 1.0
    stop_metric: str = "macro_f1"
    random_state: int | None = None

    predicts_likeliest: ClassVar[bool] = True  # `predict` is the argmax of `predict_proba`

    def logits(self, X: Any) -> Floats:
        raise NotImplementedError

    def targets(self, y: Any) -> tuple[Ints, Floats]:
        """Each example's place in `classes_`, and how much it matters."""
        self.classes_, classes = np.unique(y, return_inverse=True)
        return classes, example_weights(classes, self.balance).astype(np.float32)

    def run_epochs(self, run_epoch: Callable[[], float], learnt: list[Array], dev: Any) -> None:
        """With `dev`, leaves `learnt` as after the best epoch, unless `patience` is None."""
        self.history_: list[dict[str, float]] = []
        patience = None if dev is None else self.patience
        best, best_score = learnt, -math.inf
        for epoch in range(1, self.epochs + 1):
            started = time.perf_counter()
            record = {"epoch": epoch, "train_loss": run_epoch()}
            if not math.isfinite(record["train_loss"]):
                raise FloatingPointError(f"training diverged in epoch {epoch}; lower learning_rate")
            if dev is not None:
                record |= self._evaluate(*dev)
            self.history_.append({**record, "seconds": time.perf_counter() - started})
            if patience is None:
                self.best_epoch_ = epoch
            elif record["dev_score"] > best_score:
                best, self.best_epoch_ = copy.deepcopy(learnt), epoch
                best_score = record["dev_score"]
            elif epoch - self.best_epoch_ == patience:
                break
        assign(learnt, best)

    def predict_proba(self, X: Any) -> Floats:
        return np.exp(log_softmax(self.logits(X)))

    def predict(self, X: Any) -> Any:
        return self.classes_[self.logits(X).argmax(axis=1)]

    def _evaluate(self, X: Any, y: Any) -> dict[str, float]:
        log_probabilities = log_softmax(self.logits(X))
        names = [y, self.classes_[log_probabilities.argmax(axis=1)]]
        gold, predicted = np.unique(names, return_inverse=True)[1].reshape(2, -1)
        loss = -log_probabilities[np.asarray(y)[:, None] == self.classes_].mean()
        return {"dev_loss": float(loss), "dev_score": score(self.stop_metric, gold, predicted)}


def log_softmax(logits: Floats) -> Floats:
    shifted = logits - logits.max(axis=1, keepdims=True)
    normalized: Floats = shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
    return normalized
