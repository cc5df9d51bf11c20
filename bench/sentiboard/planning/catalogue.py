"""What `sentiboard list` prints."""

from collections.abc import Sequence
from pathlib import Path

from tabulate import tabulate

from sentiboard.boards.shipped import description_of, shipped_boards
from sentiboard.errors import InputError, RunError, printable, unknown
from sentiboard.planning import ensembles
from sentiboard.planning.registry import Registry
from sentiboard.plugins.loading import KINDS, Entry
from sentiboard.plugins.manuals import manual, summaries
from sentiboard.running.pool import Pool


def catalogue(name: str | None, plugin_files: Sequence[str | Path]) -> str:
    """Everything that can be named, or the details of whatever has this `name`."""
    with Pool() as pool:
        registry = Registry(pool, plugin_files)
        try:
            return _details(name, registry, pool) if name else _overview(registry, pool)
        except RunError as error:
            raise InputError(f"{name or 'a plugin'} cannot be loaded: {error}") from None


def _overview(registry: Registry, pool: Pool) -> str:
    described: dict[Entry, str] = {}
    for plugin in dict.fromkeys(entry.plugin for entry in registry.entries):
        if plugin.builtin:
            described |= summaries(plugin)
        else:
            described |= pool.call([plugin], summaries, plugin)
    boards = [(name, description_of(path)) for name, path in shipped_boards().items()]
    sections = [f"Boards\n{_indented(boards)}"]
    for kind in KINDS:
        lines = [
            (registry.name_of(entry), f"[{entry.plugin.origin}]", summary)
            for entry, summary in described.items()
            if entry.kind == kind
        ]
        if kind == "model":
            lines.append(("ensemble", "[sentiboard]", ensembles.SUMMARY))
        sections.append(f"{kind.title()}s\n{_indented(lines)}")
    return "\n\n".join(sections)


def _details(name: str, registry: Registry, pool: Pool) -> str:
    boards = shipped_boards()
    sections = []
    if name in boards:
        sections.append(f"{name} (board)\n\n{boards[name].read_text(encoding='utf-8').strip()}")
    for entry in registry.named(name):
        text, parameters = pool.call([entry.plugin], manual, entry)
        title = f"{registry.name_of(entry)} ({entry.kind} from {entry.plugin.origin})"
        text = "\n".join(map(printable, text.split("\n")))
        table = _indented(parameters, ["parameter", "default", "takes"]) if parameters else ""
        sections.append("\n\n".join(filter(None, [title, text, table])))
    if name == "ensemble":
        sections.append(
            f"ensemble (model from sentiboard)\n\n{ensembles.SUMMARY} {ensembles.USAGE}"
        )
    if not sections:
        known = [*boards, *map(registry.name_of, registry.entries)]
        raise unknown("name", name, known, see="sentiboard list")
    return "\n\n\n".join(sections)


def _indented(lines: Sequence[Sequence[str]], headers: Sequence[str] = ()) -> str:
    cells = [[printable(cell) for cell in line] for line in lines]
    table = tabulate(cells, headers, "simple" if headers else "plain", disable_numparse=True)
    return "\n".join(f"  {line}" for line in table.split("\n"))
