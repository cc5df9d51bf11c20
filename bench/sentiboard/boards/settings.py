"""The settings that `tune(...)` in a spec leaves open."""

import random
from dataclasses import replace
from typing import Any

from sentiboard.boards.board import RowSpec
from sentiboard.boards.notation import Call, format_value, map_values
from sentiboard.errors import InputError


def settings_to_try(row: RowSpec, budget: int) -> dict[str, RowSpec]:
    """The row under each setting to try, keyed by that setting in words, such as "C=10".

    An untuned row has one setting, called "". If there are more settings than the budget allows,
    a random sample is taken, which is the same every time.
    """
    total = row.choices
    numbers = set(range(total)) if total <= budget else set()
    rng = random.Random(0)
    while len(numbers) < min(total, budget):
        numbers.add(rng.randrange(total))
    return dict(_setting(row, number) for number in sorted(numbers))


def _setting(row: RowSpec, number: int) -> tuple[str, RowSpec]:
    """The setting with this `number`, in words, and the row under it.

    Each `tune` in turn takes one digit of the number, in the base of how many values it has.
    """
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
        numbered = enumerate(value.args, start=1)
        args = tuple(pick(f"{value.name}.{position}", item) for position, item in numbered)
        kwargs = {name: pick(name, item) for name, item in value.kwargs.items()}
        return replace(value, args=args, kwargs=kwargs)

    calls = map_values(row.calls, settle)
    return ", ".join(words), replace(row, calls=calls)
