import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from torch import nn
from torch.optim import lr_scheduler

from sentiboard import InputError
from sentiboard_builtins.datasets.toy import toy
from sentiboard_builtins.featurizers.learned import Learned
from sentiboard_builtins.models.torch_module import torch_model


class Awkward(nn.Module):
    """It has running statistics, its own dropout, and weights that are frozen or unused."""

    def __init__(self, dim, classes, rate=0.2):
        super().__init__()
        self.frozen, self.unused = nn.Linear(dim, dim).requires_grad_(False), nn.Linear(1, 1)
        self.top = nn.Sequential(nn.BatchNorm1d(dim), nn.Dropout(rate), nn.Linear(dim, classes))

    def forward(self, vectors, lengths):
        return self.top(self.frozen(vectors.sum(1) / lengths[:, None]))


@pytest.fixture
def data():
    train = toy(size=400).train
    X = Learned(view="sequences", random_state=0).fit(train.corpus).transform(train.corpus)
    y = np.array(train.labels)
    return X[:300], y[:300], (X[300:], y[300:])


def test_the_best_epoch_is_kept_whole_and_repeats(data):
    factory = torch_model(Awkward, learning_rate=0.03)
    stopped = factory(rate=0.1, patience=2, random_state=1).fit(*data)
    again = factory(rate=0.1, epochs=stopped.best_epoch_, patience=None, random_state=1).fit(*data)
    assert len(stopped.history_) > stopped.best_epoch_
    assert np.array_equal(stopped.predict_proba(data[0]), again.predict_proba(data[0]))


def test_a_misspelt_default_is_refused():
    with pytest.raises(TypeError, match="learning_rat"):
        torch_model(Awkward, learning_rat=0.03)


class Mean(nn.Linear):
    def __init__(self, dim, classes):
        super().__init__(dim, classes)

    def forward(self, vectors, lengths):
        return super().forward(vectors.sum(1) / lengths[:, None])


def fitted(data, epochs=3, options=None, **methods):
    module = type("Own", (Mean,), methods)
    options = {"epochs": epochs, "patience": None, "random_state": 0} | (options or {})
    return torch_model(module)(**options).fit(*data)


def test_its_own_loss_and_optimizer_learn_what_the_loops_would(data):
    """So they keep the class weights, clipping, averaging and trained vectors."""
    ours = fitted(data, options={"optimizer": "adamw", "learning_rate": 0.05, "weight_decay": 0.3})
    theirs = fitted(
        data,
        loss=lambda _, logits, y: nn.functional.cross_entropy(logits, y, reduction="none"),
        configure_optimizers=lambda self: torch.optim.AdamW(
            self.parameters(), 0.05, weight_decay=0.3
        ),
    )
    assert_allclose(theirs.predict_proba(data[0]), ours.predict_proba(data[0]), atol=1e-4)
    assert_allclose(theirs.table_, ours.table_, atol=1e-4)
    assert not np.allclose(fitted(data).table_, ours.table_, atol=1e-3)


def test_a_loss_for_the_whole_batch_decides_what_is_learnt(data):
    def always_the_last(self, logits, targets):
        return nn.functional.cross_entropy(logits, torch.full_like(targets, 2))

    model = fitted(data, options={"learning_rate": 0.1}, loss=always_the_last)
    assert set(model.predict(data[0])) == {model.classes_[2]}
    with pytest.raises(ValueError, match="loss returned shape"):
        fitted(data, loss=lambda _, logits, targets: logits)


@pytest.mark.parametrize(
    ("form", "steps"),
    [
        (lambda optimizer, schedule: ([optimizer], [schedule]), 2),
        (lambda optimizer, schedule: {"optimizer": optimizer, "lr_scheduler": schedule}, 2),
        (lambda one, schedule: ([one], [{"scheduler": schedule, "interval": "step"}]), 15),
    ],
)
def test_a_schedule_steps_between_epochs_or_after_each_batch(data, form, steps):
    schedules = []

    def configure_optimizers(self, steps, epochs):
        assert (steps, epochs) == (15, 3)
        optimizer = torch.optim.SGD(self.parameters(), 0.1)
        schedules.append(lr_scheduler.CosineAnnealingLR(optimizer, steps))
        return form(optimizer, schedules[0])

    fitted(data, configure_optimizers=configure_optimizers)
    assert schedules[0].last_epoch == steps


def test_a_plateau_is_judged_by_the_dev_loss(data):
    schedules = []

    def configure_optimizers(self):
        optimizer = torch.optim.Adam(self.parameters())
        schedules.append(lr_scheduler.ReduceLROnPlateau(optimizer))
        return {"optimizer": optimizer, "lr_scheduler": schedules[0]}

    model = fitted(data, epochs=2, configure_optimizers=configure_optimizers)
    assert schedules[0].best == model.history_[0]["dev_loss"]
    with pytest.raises(InputError, match="should return an optimizer"):
        fitted(data, configure_optimizers=lambda self: None)


def test_no_key_of_an_optimizers_dict_is_ignored(data):
    schedules = []

    def fitted_with(key, **others):
        def configure_optimizers(self):
            optimizer = torch.optim.Adam(self.parameters())
            schedules.append(lr_scheduler.ReduceLROnPlateau(optimizer, mode="max"))
            schedule = {"scheduler": schedules[-1], "frequency": 1}
            return {"optimizer": optimizer, key: schedule, **others}

        return fitted(data, epochs=2, configure_optimizers=configure_optimizers)

    model = fitted_with("lr_scheduler", monitor="dev_score")
    assert schedules[0].best == model.history_[0]["dev_score"]
    with pytest.raises(InputError, match="the key 'scheduler' would be ignored"):
        fitted_with("scheduler")
