"""A component: a plugin's factory with checked arguments, and what is known about it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sentiboard.boards.notation import Call
from sentiboard.data.downloads import Download
from sentiboard.errors import RunError
from sentiboard.keys.code import Code
from sentiboard.keys.digests import stamp
from sentiboard.plugins.loading import Entry, Plugin
from sentiboard.plugins.parameters import (
    bind,
    parameters_of,
)


@dataclass
class Component:
    """A dataset, featurizer, model or metric that is ready to build. `examine` makes one."""

    entry: Entry
    call: Call
    arguments: Any  # as plain values, for the key; those equal to their defaults are left out
    code: Code
    supplied: list[str]  # which of the harness's own parameters its constructor names
    files: list[Path | Download] = field(default_factory=list)
    declares_files: bool = False
    may_name_files: bool = False  # if so, examining it again may find other files
    views: tuple[str, ...] = ()  # what a featurizer offers, or a model takes
    reads: str = "text"
    seeded: bool = False
    wants_dev: bool = False
    has_probabilities: bool = False
    uses_node_labels: bool = False
    gains_from_gpu: bool = True  # if it takes a device at all
    memory_per_byte: float = 0  # of its files, that it takes while it trains
    memory: int = 0  # what that comes to, once its files are at hand
    sends_requests: bool = False  # one to a server for each text that it predicts
    answer_sets: int = 0  # how many files a model has that replays answers made elsewhere
    stamps: dict[Path, str] = field(default_factory=dict)  # of its code and files, when keyed
    parts: list[Entry] = field(default_factory=list)  # the featurizers that its arguments may name
    inner: dict[str, Component] = field(default_factory=dict)  # those really named, by parameter

    @property
    def plugins(self) -> list[Plugin]:
        return [entry.plugin for entry in (self.entry, *self.parts)]

    @property
    def is_builtin(self) -> bool:
        return all(plugin.builtin for plugin in self.plugins)

    @property
    def purpose(self) -> str:
        """A text that is equal for components that may take turns in one worker.

        A plugin may keep what it has read, so a worker is not reused for another plugin's
        component, or for other files. All the built-ins share one purpose.
        """
        if self.is_builtin:
            return ""
        return repr([[entry.names for entry in (self.entry, *self.parts)], self.files])

    def check_unchanged(self) -> None:
        """Refuse a result if the code or files are no longer those that its key describes."""
        for path, expected in self.stamps.items():
            if stamp(path) != expected:
                raise RunError(f"{path.name} changed while the board was running; run it again")

    def build(self, **supplies: Any) -> Any:
        """A new instance, which gets those of the `supplies` that its constructor names.

        The seed also goes to any scikit-learn estimator inside it, such as a step of a pipeline.
        """
        wanted = {name: supplies[name] for name in self.supplied if name in supplies}
        factory = self.entry.factory()
        inner = {name: part.build(**supplies) for name, part in self.inner.items()}
        arguments = bind(self.call, parameters_of(factory)) | inner
        built = factory(**arguments, **wanted)
        if nested := seed_parameters(built):
            built.set_params(**dict.fromkeys(nested, supplies["random_state"]))
        return built


def seed_parameters(built: Any) -> list[str]:
    """The names under which a scikit-learn estimator, or any step inside it, takes a seed."""
    names = built.get_params() if hasattr(built, "set_params") else []
    return [name for name in names if name.rpartition("__")[2] == "random_state"]
