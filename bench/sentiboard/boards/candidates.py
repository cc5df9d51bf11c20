"""The settings that `tune(...)` in a spec leaves open."""

import random
from dataclasses import replace
from typing import Any

from sentiboard.boards.board import RowSpec
from sentiboard.boards.notation import Call, format_value, map_values
from sentiboard.errors import InputError


def candidates(row: RowSpec, budget: int) -> dict[str, RowSpec]:
    """The row under each setting to try, by that setting in words. An untuned row has one, "".

    Past the budget they are a random sample, the same every time.
    """
    total = row.choices
    numbers = set(range(total)) if total <= budget else set()
    rng = random.Random(0)
    while len(numbers) < min(total, budget):
        numbers.add(rng.randrange(total))
    return dict(_setting(row, number) for number in sorted(numbers))


def _setting(row: RowSpec, number: int) -> tuple[str, RowSpec]:
    """`number` picks a value from each `tune` in turn, as its digits would in a mixed base."""
    words = []

    def pick(name: str, value: Any) -> Any:
        nonlocal number
        if not (isinstance(value, Call) and value.name == "tune"):
            return value
        if value.kwargs or not value.args:
            raise InputError("tune takes the values to try, as in C=tune(0.1, 1, 10)")
        number, digit = divmod(number, len(value.args))
        words.append(f"{name}={format_value(value.args[digit])}")
        return value.args[digit]

    def settle(value: Any) -> Any:
        if not isinstance(value, Call):
            return value
        args = tuple(pick(f"{value.name}.{place}", v) for place, v in enumerate(value.args, 1))
        kwargs = {name: pick(name, item) for name, item in value.kwargs.items()}
        return replace(value, args=args, kwargs=kwargs)

    calls = map_values(row.calls, settle)
    return ", ".join(words), replace(row, calls=calls)
