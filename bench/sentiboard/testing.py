"""For a plugin's own tests."""

from collections.abc import Iterable
from typing import Any

from sentiboard.authoring.checking import check
from sentiboard.boards.options import Paths


def assert_conforms(component: Any, *, plugins: Paths = (), skip: str | Iterable[str] = ()) -> None:
    """Fail as `sentiboard check` would, naming each broken rule and its fix."""
    __tracebackhide__ = True
    if (found := check(component, plugins=plugins, skip=skip)).broken:
        raise AssertionError(f"the contract is broken\n{found}")
