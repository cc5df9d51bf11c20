"""Remembers the built-in components between commands, since examining them takes seconds."""

import os
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from sentiboard.boards.notation import Call
from sentiboard.folders import cache_folder
from sentiboard.keys import cache
from sentiboard.keys.digests import digest, stamp
from sentiboard.keys.own_code import whole_harness
from sentiboard.plugins.components import Component
from sentiboard.plugins.loading import Entry


class Memory:
    """A cache on disk of examined built-ins.

    Third-party plugins are never remembered, since what they offer may depend on anything.
    """

    def component(self, entry: Entry, call: Call, examine: Callable[[], Component]) -> Component:
        if not entry.plugin.builtin:
            return examine()
        key = digest(self._installation, whole_harness(), repr(entry), str(call))
        note = cache_folder() / "components" / f"{key}.cache"
        known: Component | None = cache.recall(note)
        if known and all(stamp(path) == then for path, then in known.code.stamps.items()):
            return replace(known, call=call)
        component = examine()
        if component.code.complete and not component.may_name_files:
            cache.save(note, component)
        return component

    @cached_property
    def _installation(self) -> str:
        """A digest that changes when a module is installed, removed, or hidden by a namesake."""
        folders = [folder for folder in map(Path, sys.path) if folder.is_dir()]
        listings = [_importable(folder) for folder in folders]
        return digest(sys.executable, sys.version, [listing for listing in listings if listing])


def _importable(folder: Path) -> dict[str, object]:
    """The modules and packages in a folder, and when each distribution there was installed."""
    found: dict[str, object] = {}
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.endswith((".dist-info", ".egg-info")):
                found[entry.path] = entry.stat().st_ctime_ns, entry.stat().st_mtime_ns
            elif entry.name.endswith(".py") or (entry.name.isidentifier() and entry.is_dir()):
                found[os.path.abspath(entry.path)] = None  # noqa: PTH100
    return found
