"""Which plugins there are: those that are installed, and those given as files."""

from collections import Counter
from importlib import metadata
from itertools import count
from pathlib import Path

from sentiboard.errors import InputError
from sentiboard.plugins.loading import Plugin


def installed_plugins() -> list[Plugin]:
    """The built-ins come first."""
    points = metadata.entry_points(group="sentiboard")
    uses = Counter(point.name for point in points)
    plugins = []
    for point in points:
        origin = point.dist.name if point.dist else point.module
        # Two distributions may give their entry points one name; their own names still differ.
        name = point.name if uses[point.name] == 1 else origin
        plugins.append(Plugin(_identifier(name), origin, point.value))
    return sorted(plugins, key=lambda plugin: (not plugin.builtin, plugin.name))


def plugin_files_in(folder: Path) -> list[Path]:
    """A file whose name starts with _ is no plugin, but the others may import it."""
    return sorted(folder.glob("[!_.]*.py"))


def plugin_in(file: str | Path) -> Plugin:
    path = Path(file).expanduser().resolve()
    if not path.is_file():
        raise InputError(f"there is no plugin file {file}")
    return _of_file(_identifier(path.stem), str(file), path)


def named_apart(plugins: list[Plugin]) -> list[Plugin]:
    """Files such as a-b.py and a_b.py come to one name, and then the later gets a number."""
    taken = set()
    renamed = []
    for plugin in plugins:
        if plugin.file and plugin.name in taken:
            numbered = (f"{plugin.name}_{number}" for number in count(2))
            free_name = next(name for name in numbered if name not in taken)
            plugin = _of_file(free_name, plugin.origin, plugin.file)
        taken.add(plugin.name)
        renamed.append(plugin)
    return renamed


def _of_file(name: str, origin: str, path: Path) -> Plugin:
    # The prefix keeps a file called models.py or random.py from hiding a real module.
    return Plugin(name, origin, f"sentiboard_plugin_{name}", path)


def _identifier(name: str) -> str:
    word = "".join(character if character.isalnum() else "_" for character in name)
    return word if word.isidentifier() else f"_{word}"
