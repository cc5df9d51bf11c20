"""A folder of submissions, as a row for each."""

from collections import Counter
from pathlib import Path

from sentiboard.boards.board import RowSpec
from sentiboard.boards.notation import Call
from sentiboard.errors import InputError


def rows_in(given: object, base: Path = Path()) -> list[RowSpec]:
    """Each reads as a file of answers, until planning finds that it is a plugin."""
    if not isinstance(given, str | Path):
        raise InputError("submissions is the path of a folder, in quotes")
    folder = Path(given).expanduser()
    if not (base / folder).is_dir():
        raise InputError(f"there is no folder of submissions {given}")
    paths = [path for path in (base / folder).glob("[!_.]*") if path.stem.lower() != "readme"]
    if not paths:
        raise InputError(f"{given} holds no submission")
    uses = Counter(path.stem for path in paths)
    rows = []
    for path in sorted(paths):
        name = path.stem if uses[path.stem] == 1 else path.name
        call = Call("predictions", ((folder / path.name).as_posix(),), {}, base)
        rows.append(RowSpec(name, name, (call,), may_skip=True, submission=path))
    return rows
