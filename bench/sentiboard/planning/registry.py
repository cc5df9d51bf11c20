"""Which plugins there are, and which of them a name means."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path

from sentiboard.boards.notation import Call, names_in
from sentiboard.errors import InputError, RunError, printable, unknown
from sentiboard.plugins.discovery import installed_plugins, named_apart, plugin_files_in, plugin_in
from sentiboard.plugins.loading import Entry, Kind, Plugin, entries
from sentiboard.running.pool import Pool

log = logging.getLogger("sentiboard")


class Registry:
    """Every name that the plugins offer.

    Third-party plugins are asked for their names in workers, so none of them runs in this process.
    """

    def __init__(
        self, pool: Pool, files: Sequence[str | Path] = (), timeout: float | None = None
    ) -> None:
        self.entries: list[Entry] = []
        self.broken: dict[Plugin, str] = {}  # those of a folder that did not load, and why
        self._warned_of: set[str] = set()
        named: list[Plugin] = []
        of_folders: list[Plugin] = []
        for given in files:
            path = Path(given).expanduser()
            if path.is_dir():
                of_folders += map(plugin_in, plugin_files_in(path))
            else:
                named.append(plugin_in(given))
        named_files = {plugin.file for plugin in named}
        self.files_of_folders = {plugin.file for plugin in of_folders}
        for plugin in named_apart(_distinct([*installed_plugins(), *named, *of_folders])):
            try:
                if plugin.builtin:
                    self.entries += entries(plugin)
                else:
                    self.entries += pool.call([plugin], entries, plugin, timeout=timeout)
            except (InputError, RunError) as error:
                if plugin.file in named_files:
                    raise InputError(f"cannot load the plugin {plugin.origin}: {error}") from None
                if plugin.file:
                    self.broken[plugin] = f"cannot load {plugin.file.name}: {error}"
                warning = f"Ignoring the plugin {plugin.name}, from {plugin.origin}: {error}"
                log.warning("%s", printable(warning))

    def fault_behind(self, name: str) -> str | None:
        """Why a name is unknown, if a file that did not load seems meant to offer it."""
        if self.named(name):
            return None
        prefix, _, bare_name = name.rpartition(".")
        for plugin, fault in self.broken.items():
            assert plugin.file
            source = plugin.file.read_text(encoding="utf-8", errors="replace")
            has_the_name = re.search(rf"""["']{re.escape(bare_name)}["']""", source)
            if prefix == plugin.name or (has_the_name and not prefix):
                return fault
        return None

    def named(self, name: str) -> list[Entry]:
        return [entry for entry in self.entries if name in entry.names]

    def name_of(self, entry: Entry) -> str:
        """The shortest name that picks this entry."""
        rivals = [other for other in self.named(entry.name) if other.kind == entry.kind]
        return entry.name if entry.plugin.builtin or len(rivals) == 1 else entry.names[1]

    def featurizers_in(self, call: Call) -> list[Entry]:
        """The featurizers whose names occur among the arguments of a call.

        Only the component's signature can tell whether such a word is really meant as one.
        """
        found = []
        for name in sorted(names_in(call)):
            if any(entry.kind == "featurizer" for entry in self.named(name)):
                found.append(self.find("featurizer", name))
        return found

    def find(self, kind: Kind, name: str) -> Entry:
        """The one entry of this kind that has this name. A built-in's always means the built-in."""
        named = self.named(name)
        matches = [entry for entry in named if entry.kind == kind]
        if len(matches) > 1 and matches[0].plugin.builtin:
            if name not in self._warned_of:
                self._warned_of.add(name)
                other = matches[1].names[1]
                log.warning("%s is the built-in %s; for the other, write %s", name, kind, other)
            return matches[0]
        if len(matches) > 1:
            claims = " or ".join(f"{e.names[1]} (from {e.plugin.origin})" for e in matches)
            raise InputError(f"{len(matches)} plugins offer the {kind} {name!r}; write {claims}")
        if matches:
            return matches[0]
        if named:
            are_swapped = {kind, named[0].kind} == {"featurizer", "model"}
            hint = "; a system is featurizer + model" if are_swapped else ""
            raise InputError(f"{name} is a {named[0].kind}, not a {kind}{hint}")
        known = [self.name_of(entry) for entry in self.entries if entry.kind == kind]
        raise unknown(kind, name, known, see="sentiboard list")


def _distinct(plugins: list[Plugin]) -> list[Plugin]:
    """A file may be named twice, in different words."""
    firsts: dict[object, Plugin] = {}
    for plugin in plugins:
        firsts.setdefault(plugin.file or plugin, plugin)
    return list(firsts.values())
