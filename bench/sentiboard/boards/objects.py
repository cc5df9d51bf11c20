"""Estimators and other objects that stand in a system in place of a name."""

import re

from sentiboard.boards.notation import Call
from sentiboard.errors import InputError

_LONGEST_NAME = 200


def call_of(given: object) -> Call:
    """The object travels to workers by value if they could not import it, as from a notebook."""
    import cloudpickle

    if not (hasattr(given, "fit") or callable(given)):
        raise InputError(f"expected a spec in quotes or an estimator, not {given!r}")
    try:
        return Call(_name(given), pickled=cloudpickle.dumps(given))
    except Exception as error:
        raise InputError(f"{_name(given)} cannot be sent to a worker: {error}") from None


def _name(given: object) -> str:
    if hasattr(given, "__name__") or type(given).__repr__ is object.__repr__:
        return str(getattr(given, "__name__", type(given).__name__))
    text = " ".join(re.sub(r" at 0x\w+", "", repr(given)).split())
    return text if len(text) <= _LONGEST_NAME else f"{text[: _LONGEST_NAME - 1]}…"
