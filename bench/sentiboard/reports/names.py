"""Names without file paths, for captions and figures that go into a paper."""

import re
from collections import Counter
from collections.abc import Callable
from pathlib import PureWindowsPath

from sentiboard.reports.verdicts import Table

_QUOTED_PATH = re.compile(r""""([^"]*[/\\][^"]*|[^"]+\.[A-Za-z]\w{1,6})\"""")
_TABLE = re.compile(r"""(?:builtins\.)?table\((?:source=)?["']?([^"',)]+)""")


def without_paths(tables: list[Table]) -> Callable[[str], str]:
    """A function that shortens the paths in a text: `table("data/a.csv", folds=5)` becomes `a`."""
    paths: dict[str, PureWindowsPath] = {}  # by name. This kind of path takes either slash
    for row in (table.row for table in tables):
        names = [(row.dataset, row.dataset_spec), (row.curve, row.dataset_spec)]
        if row.further_set:
            names.append((row.split, row.further_set.spec))
        for name, spec in names:
            source = _TABLE.match(spec)
            is_the_spec = name.startswith(("table(", "builtins.table("))
            if source and (is_the_spec or name.partition(" #")[0] == source[1]):
                paths[name] = PureWindowsPath(source[1])
    short = _short_names(paths, sizes={table.row.dataset: table.row.train_size for table in tables})
    longest_first = sorted(short, key=len, reverse=True)
    any_name = re.compile("|".join(rf"(?<!\w){re.escape(name)}(?!\w)" for name in longest_first))

    def shorten(text: str) -> str:
        if short:
            text = any_name.sub(lambda match: short[match[0]], text)
        return _QUOTED_PATH.sub(lambda match: _stem(PureWindowsPath(match[1])), text)

    return shorten


def _short_names(paths: dict[str, PureWindowsPath], sizes: dict[str, int | None]) -> dict[str, str]:
    """Two files of one name are told apart by their folders, and two uses of a file by number."""
    stems = Counter(_stem(path) for path in set(paths.values()))
    uses: Counter[str] = Counter()
    short = {}
    for name, path in paths.items():
        words = _stem(path) if stems[_stem(path)] == 1 else f"{path.parent.name} {_stem(path)}"
        if size := sizes.get(name):
            words += f" ({size:,} to train)"
        uses[words] += 1
        short[name] = words.strip() if uses[words] == 1 else f"{words.strip()} #{uses[words]}"
    return short


def _stem(path: PureWindowsPath) -> str:
    return re.sub(r"(\.[A-Za-z]\w{1,6}){1,2}$", "", path.name) or "data"
