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
from sentiboard_builtins.saving import Saveable
from sentiboard_builtins.training.balance import example_weights
from sentiboard_builtins.training.optimizers import assign
from sentiboard_builtins.training.softmax import log_softmax, softmax


@dataclass(eq=False, repr=False, kw_only=True)
class Learner(Saveable, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A subclass implements `logits`, and a `fit` that calls `targets` and then `run_epochs`.

    Parameters:
        epochs: The most passes over the training examples.
        patience: Training stops after this many epochs without a better score, and keeps the best
            epoch. With `none`, or no examples to stop on, it keeps the last.
        batch_size: How many examples make one step. They are shuffled for each epoch.
        bucket: The examples of this many batches are sorted by length, so that each batch holds
            similar lengths and runs faster. 1 turns that off.
        balance: Weights each class by (1 / frequency) to this power. With 1 all classes count
            equally, and with 0 all examples do.
    """

    epochs: Count = 30
    patience: Count | None = 4
    batch_size: Count = 64
    bucket: Count = 8
    balance: NonNegative = 1.0
    stop_metric: str = "macro_f1"
    random_state: int | None = None

    predicts_likeliest: ClassVar[bool] = True  # `predict` is the argmax of `predict_proba`
    learnt: ClassVar[tuple[str, ...]] = ("classes_", "history_")

    def logits(self, X: Any) -> Floats:
        """A score for each example and each of `classes_`."""
        raise NotImplementedError

    def predict_proba(self, X: Any) -> Floats:
        return softmax(self.logits(X))

    def predict(self, X: Any) -> Any:
        return self.classes_[self.logits(X).argmax(axis=1)]

    def targets(self, y: Any) -> tuple[Ints, Floats]:
        """Set `classes_`. Return each example's place in it, and its weight in the loss."""
        self.classes_, classes = np.unique(y, return_inverse=True)
        return classes, example_weights(classes, self.balance).astype(np.float32)

    def run_epochs(self, run_epoch: Callable[[], float], changing: list[Array], dev: Any) -> None:
        """Call `run_epoch`, which returns its mean loss, until the dev score stops improving.

        `changing` is every array that an epoch alters. They are left as they were after the best
        epoch. The last counts as the best if there is no `dev`, no `patience`, or no score but NaN.
        A higher score is always better: a board gives `stop_metric` as, say, `neg_log_loss`.
        """
        self.history_: list[dict[str, float]] = []
        stops_early = dev is not None and self.patience is not None
        best = changing
        best_score = -math.inf
        for epoch in range(1, self.epochs + 1):
            record = self._record_of(epoch, run_epoch, dev)
            self.history_.append(record)
            if stops_early and record["dev_score"] > best_score:
                best = copy.deepcopy(changing)
                best_score = record["dev_score"]
                self.best_epoch_ = epoch
            elif best is changing:  # no epoch has been kept yet
                self.best_epoch_ = epoch
            elif epoch - self.best_epoch_ == self.patience:
                break
        assign(changing, best)

    def _record_of(self, epoch: int, run_epoch: Callable[[], float], dev: Any) -> dict[str, float]:
        """Run one epoch, and return its entry in `history_`."""
        started = time.perf_counter()
        train_loss = run_epoch()
        if not math.isfinite(train_loss):
            raise FloatingPointError(f"training diverged in epoch {epoch}; lower learning_rate")
        record = {"epoch": epoch, "train_loss": train_loss}
        if dev is not None:
            record |= self._evaluate(*dev)
        record["seconds"] = time.perf_counter() - started
        return record

    def _evaluate(self, X: Any, y: Any) -> dict[str, float]:
        """The loss and the score on dev. The loss skips any class that training lacked."""
        log_probabilities = log_softmax(self.logits(X))
        is_gold = np.asarray(y)[:, None] == self.classes_  # (examples, classes)
        dev_loss = float(-log_probabilities[is_gold].mean())
        probabilities = np.exp(log_probabilities)
        dev_score = score(self.stop_metric, y, probabilities, classes=self.classes_.tolist())
        return {"dev_loss": dev_loss, "dev_score": dev_score}
