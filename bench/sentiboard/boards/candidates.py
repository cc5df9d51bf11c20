"""The settings that `tune(...)` in a spec leaves open."""

import math
import random
from dataclasses import replace
from typing import Any

from sentiboard.boards.board import SystemSpec
from sentiboard.boards.notation import Call, format_value, map_values
from sentiboard.errors import InputError


def candidates(system: SystemSpec, budget: int) -> tuple[dict[str, SystemSpec], int]:
    """The system under each setting to try, and how many settings there are in all.

    Past the budget they are a random sample, the same every time. An untuned system has one, "".
    """
    sizes = _settled(system, 0)[2]
    total, rng = math.prod(sizes), random.Random(0)
    numbers = set(range(total)) if total <= budget else set()
    while len(numbers) < min(total, budget):
        numbers.add(rng.randrange(total))
    return dict(_settled(system, number)[:2] for number in sorted(numbers)), total


def _settled(system: SystemSpec, number: int) -> tuple[str, SystemSpec, list[int]]:
    """Setting `number` in words, the system under it, and how many values each `tune` offers."""
    words, sizes = list[str](), list[int]()

    def pick(name: object, value: Any) -> Any:
        if not (isinstance(value, Call) and value.name == "tune"):
            return value
        if value.kwargs or not value.args:
            raise InputError("tune takes the values to try, as in C=tune(0.1, 1, 10)")
        picked = value.args[number // math.prod(sizes) % len(value.args)]
        words.append(f"{name}={format_value(picked)}")
        sizes.append(len(value.args))
        return picked

    def settle(value: Any) -> Any:
        if not isinstance(value, Call):
            return value
        args = tuple(pick(f"{value.name}.{place}", v) for place, v in enumerate(value.args, 1))
        kwargs = {name: pick(name, item) for name, item in value.kwargs.items()}
        return replace(value, args=args, kwargs=kwargs)

    calls = map_values(system.calls, settle)
    return ", ".join(words), replace(system, calls=calls), sizes
