import re
from pathlib import Path
from typing import Annotated, Literal

import pytest
from msgspec import Meta

from sentiboard import InputError
from sentiboard.boards.notation import parse_spec
from sentiboard.plugins.parameters import bind, parameters_of


def factory(
    size: Annotated[int, Meta(ge=1)],
    rate: float | None = 1.0,
    mode: Literal["fast", "slow"] = "fast",
    flag: bool = False,
    span: tuple[int, int] = (1, 1),
    file: Path | None = None,
    free=None,
    random_state=None,
):
    pass


def bound(arguments):
    ((_, (call,)),) = parse_spec(f"f({arguments})")
    return bind(call, parameters_of(factory))


def test_values_take_their_annotated_types(write):
    path = write("a.txt", "")
    arguments = bound("3, rate=2, mode=fast, span=(1, 2), file=a.txt, free=any")
    assert arguments == {"size": 3, "rate": 2.0, "span": (1, 2), "file": path, "free": "any"}
    assert isinstance(arguments["rate"], float)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "it needs the parameter size"),
        ("0", "size: expected a whole number, at least 1, not 0"),
        ("1.5", "not 1.5"),
        ("true", "not true"),
        ("1, size=1", "size is given twice"),
        ("1, rate=high", "rate: expected a number or none, not high"),
        ("1, mode=fsat", "did you mean 'fast'?"),
        ("1, flag=1", "expected true or false"),
        ("1, span=(1, a)", "span: expected tuple[int, int]"),
        ("1, file=gone.txt", "gone.txt does not exist"),
        ("1, rte=1", "unknown parameter 'rte'; did you mean 'rate'?"),
        ("1, random_state=1", "it is the run's seed"),
    ],
)
def test_a_wrong_argument_is_explained(arguments, message):
    with pytest.raises(InputError, match=re.escape(message)):
        bound(arguments)
