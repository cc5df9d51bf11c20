"""Training with the optimizers and schedules that a module's `configure_optimizers` returns."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import torch
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LRScheduler, ReduceLROnPlateau

from sentiboard import InputError
from sentiboard_builtins.annotations import Array
from sentiboard_builtins.training.net import Lesson
from sentiboard_builtins.training.optimizers import assign
from sentiboard_builtins.training.torch_net import TorchNet
from sentiboard_builtins.training.trainer import Trainer, UpdateRules

History = list[dict[str, float]]

_USUAL_MONITOR = "dev_loss"
_FORMS = (
    "configure_optimizers should return an optimizer, ([optimizer], [schedule]), or "
    "{'optimizer': ..., 'lr_scheduler': ...}"
)


class _Schedule(NamedTuple):
    scheduler: LRScheduler
    interval: str  # it steps after each "step" or each "epoch"
    monitor: str  # the entry of the history that ReduceLROnPlateau watches


class OwnOptimizerTrainer(Trainer):
    """Clipping, averaging and the word vectors stay as the rules say."""

    def __init__(
        self,
        net: TorchNet,
        table: Array,
        rules: UpdateRules,
        configured: Any,
        history: Callable[[], History],
    ) -> None:
        super().__init__(net, table, rules)
        self.parameters = net.trained
        self.own_optimizer, self.schedules = _read(configured)
        self.history = history

    def run_epoch(self, lessons: Iterable[Lesson]) -> Array:
        # An epoch is scored after it returns, so its schedules step only as the next one begins.
        if self.history():
            self._step_schedules("epoch")
        return super().run_epoch(lessons)

    def update_weights(self) -> None:
        for parameter, gradient in zip(self.parameters, self.gradient.parts, strict=True):
            parameter.grad = torch.as_tensor(gradient)
        self.own_optimizer.step()
        for parameter in self.parameters:
            parameter.grad = None
        self._step_schedules("step")
        assign(self.latest.parts, self.weights)

    def _step_schedules(self, interval: str) -> None:
        for schedule in self.schedules:
            if schedule.interval != interval:
                continue
            if isinstance(schedule.scheduler, ReduceLROnPlateau):
                schedule.scheduler.step(self._monitored(schedule.monitor))
            else:
                schedule.scheduler.step()

    def _monitored(self, name: str) -> float:
        latest = self.history()[-1]
        if name not in latest:
            raise InputError(f"a schedule monitors {name!r}; choose from: {', '.join(latest)}")
        return latest[name]


def _read(configured: Any) -> tuple[Optimizer, list[_Schedule]]:
    """The forms that Lightning takes for one optimizer."""
    match configured:
        case Optimizer() as optimizer:
            return optimizer, []
        case [only]:
            return _read(only)
        case [[Optimizer() as optimizer], [*schedules]]:
            return optimizer, [_schedule(schedule) for schedule in schedules]
        case {"optimizer": Optimizer() as optimizer, **others}:
            monitor = str(others.pop("monitor", _USUAL_MONITOR))
            schedule = others.pop("lr_scheduler", None)
            if others:
                raise InputError(f"{_FORMS}; the key {next(iter(others))!r} would be ignored")
            return optimizer, [] if schedule is None else [_schedule(schedule, monitor)]
    raise InputError(_FORMS)


def _schedule(given: Any, monitor: str = _USUAL_MONITOR) -> _Schedule:
    settings = dict(given) if isinstance(given, dict) else {"scheduler": given}
    schedule = _Schedule(
        scheduler=settings.pop("scheduler", None),
        interval=settings.pop("interval", "epoch"),
        monitor=settings.pop("monitor", monitor),
    )
    if not isinstance(schedule.scheduler, LRScheduler):
        raise InputError(_FORMS)
    if settings.get("frequency") == 1:  # Lightning's default, which its examples spell out
        del settings["frequency"]
    if settings:
        raise InputError(f"a schedule takes scheduler, interval and monitor, not {min(settings)}")
    intervals = (
        ["epoch"] if isinstance(schedule.scheduler, ReduceLROnPlateau) else ["epoch", "step"]
    )
    if schedule.interval not in intervals:
        raise InputError(f"this schedule's interval should be {' or '.join(intervals)}")
    return schedule
