"""Which plugins there are, and which of them a name means."""

import logging
from collections import Counter
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

from sentiboard.boards.notation import Call, name_in, values_in
from sentiboard.errors import InputError, RunError, unknown
from sentiboard.plugins.loading import KINDS, Entry, Kind, Plugin, entries
from sentiboard.running.pool import Pool

log = logging.getLogger("sentiboard")


class Registry:
    """Third-party plugins are asked for their names in workers, so none runs in this process."""

    def __init__(
        self, pool: Pool, files: Iterable[str | Path] = (), timeout: float | None = None
    ) -> None:
        self.entries: list[Entry] = []
        for plugin in dict.fromkeys([*_installed(), *map(_from_file, files)]):
            try:
                self.entries += (
                    entries(plugin)
                    if plugin.builtin
                    else pool.call([plugin], entries, plugin, timeout=timeout)
                )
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
        """Those that its arguments name, if they are meant to."""
        names = sorted({*filter(None, map(name_in, values_in(call)))})
        named = [name for name in names if any(e.kind == "featurizer" for e in self.named(name))]
        return [self.find("featurizer", name) for name in named]

    def find(self, kind: Kind, name: str) -> Entry:
        named = self.named(name)
        matches = [entry for entry in named if entry.kind == kind]
        if len(matches) > 1:
            claims = " or ".join(f"{e.names[1]} (from {e.plugin.origin})" for e in matches)
            raise InputError(f"{len(matches)} plugins offer the {kind} {name!r}; write {claims}")
        if matches:
            return matches[0]
        if named:
            hint = "" if KINDS[0] in (kind, named[0].kind) else "; a system is featurizer + model"
            raise InputError(f"{name} is a {named[0].kind}, not a {kind}{hint}")
        raise unknown(kind, name, [self.name_of(e) for e in self.entries if e.kind == kind])


def _identifier(name: str) -> str:
    word = "".join(character if character.isalnum() else "_" for character in name)
    return word if word.isidentifier() else f"_{word}"


def _installed() -> list[Plugin]:
    points = metadata.entry_points(group="sentiboard")
    uses = Counter(point.name for point in points)
    plugins = []
    for point in points:
        origin = point.dist.name if point.dist else point.module
        # Two distributions may give their entry points one name; their own names still differ.
        name = point.name if uses[point.name] == 1 else origin
        plugins.append(Plugin(_identifier(name), origin, point.value))
    return sorted(plugins, key=lambda plugin: (not plugin.builtin, plugin.name))


def _from_file(given: str | Path) -> Plugin:
    path = Path(given).expanduser().resolve()
    if not path.is_file():
        raise InputError(f"there is no plugin file {given}")
    name = _identifier(path.stem)
    # The prefix keeps a file called models.py or random.py from hiding a real module.
    return Plugin(name, str(given), f"sentiboard_plugin_{name}", path)
