"""What a plugin read without declaring it, and whether all of that is still the same."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from urllib.parse import quote, unquote

from sentiboard.folders import anonymous, is_our_output, personal
from sentiboard.keys.digests import content_digest, digest

# A digest of each thing that was read, under a name that gives its kind and then the thing:
#   file ~/words.txt     what a file or a whole folder holds, or that it is absent
#   listing ~/lists      the names in a folder
#   folder ~/lists       that a folder is there
#   variable LEXICON     an environment variable's value
#   variables set        the names of all environment variables
Reads = dict[str, str]
OF_THE_ENVIRONMENT = ("variable", "variables")
SET_FOR_EACH_WORKER = "CUDA_VISIBLE_DEVICES"

# Paths are recorded in full, but code usually finds them from the working folder or from its own
# file. So they say nothing once either has moved, and a digest of both goes under this name.
PLACE = "place"
UNSETTLED = "unsettled"  # in place of a digest, for what changed as it was used


def name_of(kind: str, target: str | Path) -> str:
    text = anonymous(str(target)) if isinstance(target, Path) else target
    return f"{kind} {quote(text, safe='/~$ ', errors='surrogateescape')}"


def parts_of(name: str) -> tuple[str, str]:
    """The kind of thing that a name stands for, and its path or variable."""
    kind, _, text = name.partition(" ")
    target = unquote(text, errors="surrogateescape")
    return kind, target if kind in OF_THE_ENVIRONMENT else str(Path(personal(target)).expanduser())


def place_of(sources: Iterable[Path]) -> str:
    return digest(str(Path.cwd()), sorted(map(str, sources)))


def present_state(kind: str, target: str, environment: Mapping[str, str]) -> str:
    if kind == "variable":
        return digest(target, environment.get(target))
    if kind == "variables":
        return digest(sorted(environment.keys() - {SET_FOR_EACH_WORKER}))
    path = Path(target)
    try:
        if kind == "folder":
            return "present" if path.is_dir() else "absent"
        if kind == "listing":
            return digest(sorted(entry.name for entry in path.iterdir() if _is_listed(entry)))
        return content_digest(path) if path.exists() else "absent"
    except OSError:
        return "absent"


def changes(reads: Reads, sources: Iterable[Path], environment: Mapping[str, str]) -> list[str]:
    """The names of the reads that would now give code in `sources` something else."""
    if PLACE in reads and reads[PLACE] != place_of(sources):
        return [PLACE]
    return [
        name
        for name, state in reads.items()
        if name != PLACE and state != present_state(*parts_of(name), environment)
    ]


def _is_listed(entry: Path) -> bool:
    return entry.name != "__pycache__" and not (entry.is_dir() and is_our_output(entry))
