"""How a built-in goes into a saved model, and comes out again.

Its `saved_as` and the names in its state are part of the format, which later releases must read.
"""

from dataclasses import fields
from pathlib import Path
from typing import Any, ClassVar, Self

# By name: JSON's values, arrays, other components, and paths inside the component's own folder.
State = dict[str, Any]


class Saveable:
    """A dataclass whose state is its parameters and the attributes that `learnt` names."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    saved_as: ClassVar[str]  # the built-in whose `restored` reads the state
    learnt: ClassVar[tuple[str, ...]] = ()

    def state(self, folder: Path) -> State:
        """All that it needs to predict. It may make `folder`, and write files there."""
        names = [*(field.name for field in fields(self)), *self.learnt]
        return {name: getattr(self, name) for name in names}

    @classmethod
    def restored(cls, state: State) -> Self:
        """A parameter that is newer than the state takes its default."""
        parameters = {field.name: state[field.name] for field in fields(cls) if field.name in state}
        component = cls(**parameters)
        for name in cls.learnt:
            setattr(component, name, state[name])
        return component
