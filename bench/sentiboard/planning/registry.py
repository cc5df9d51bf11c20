"""Which plugins there are, and which of them a name means."""

import logging
from collections.abc import Iterable
from pathlib import Path

from sentiboard.boards.notation import Call, names_in
from sentiboard.errors import InputError, RunError, unknown
from sentiboard.plugins.discovery import installed_plugins, plugin_in
from sentiboard.plugins.loading import Entry, Kind, entries
from sentiboard.running.pool import Pool

log = logging.getLogger("sentiboard")


class Registry:
    """Every name that the plugins offer.

    Third-party plugins are asked for their names in workers, so none of them runs in this process.
    """

    def __init__(
        self, pool: Pool, files: Iterable[str | Path] = (), timeout: float | None = None
    ) -> None:
        self.entries: list[Entry] = []
        for plugin in dict.fromkeys([*installed_plugins(), *map(plugin_in, files)]):
            try:
                if plugin.builtin:
                    self.entries += entries(plugin)
                else:
                    self.entries += pool.call([plugin], entries, plugin, timeout=timeout)
            except (InputError, RunError) as error:
                if plugin.file:
                    raise InputError(f"cannot load the plugin {plugin.origin}: {error}") from None
                log.warning(
                    "Ignoring the plugin %s, from %s: %s", plugin.name, plugin.origin, error
                )

    def named(self, name: str) -> list[Entry]:
        return [entry for entry in self.entries if name in entry.names]

    def name_of(self, entry: Entry) -> str:
        """The shortest name that picks this entry."""
        rivals = [other for other in self.named(entry.name) if other.kind == entry.kind]
        return entry.name if len(rivals) == 1 else entry.names[1]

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
        """The one entry of this kind that has this name."""
        named = self.named(name)
        matches = [entry for entry in named if entry.kind == kind]
        if len(matches) > 1:
            claims = " or ".join(f"{e.names[1]} (from {e.plugin.origin})" for e in matches)
            raise InputError(f"{len(matches)} plugins offer the {kind} {name!r}; write {claims}")
        if matches:
            return matches[0]
        if named:
            are_swapped = {kind, named[0].kind} == {"featurizer", "model"}
            hint = "; a system is featurizer + model" if are_swapped else ""
            raise InputError(f"{name} is a {named[0].kind}, not a {kind}{hint}")
        raise unknown(kind, name, [self.name_of(e) for e in self.entries if e.kind == kind])
