"""Digests of values, files and folders."""

import hashlib
import json
import os
import sys
import time
from pathlib import Path
from typing import Any

from sentiboard.folders import cache_folder, is_our_output, staged

# An audit event. It tells a watcher that a file was used, even if its digest was remembered.
DIGESTED = "sentiboard.digest"
_SHA256_LENGTH = 64  # hexadecimal digits
_WORTH_REMEMBERING = 1 << 20  # bytes
_CLOCK_TICK_NS = 2 * 10**9  # the coarsest that file systems keep


def digest(*values: Any) -> str:
    """A digest of plain values and arrays. A path counts by what it holds, not by its name."""
    return hashlib.sha256(_encoded(values)).hexdigest()[:32]


def digest_of_parts(values: list[Any], parts: dict[str, Any]) -> tuple[str, dict[str, str]]:
    """`digest(*values, parts)`, and a digest of each part.

    Parts can be large, so each is encoded only once. The JSON of the whole, which reads
    `[value, value, {"name": part, "name": part}]`, is then fed to the hash piece by piece.
    """
    whole = hashlib.sha256(_encoded(values).removesuffix(b"]") + b", {")
    digests: dict[str, str] = {}
    for name in sorted(parts):
        encoded = _encoded(parts[name])
        if digests:
            whole.update(b", ")
        whole.update(_encoded(name) + b": ")
        whole.update(encoded)
        digests[name] = hashlib.sha256(encoded).hexdigest()[:32]
    whole.update(b"}]")
    return whole.hexdigest()[:32], digests


def _encoded(value: Any) -> bytes:
    return json.dumps(value, sort_keys=True, default=_stand_in).encode()


def in_order(value: Any) -> Any:
    """The value with each dict as pairs, since `digest` overlooks the order and types of keys."""
    if isinstance(value, dict):
        return {"pairs": [[in_order(key), in_order(item)] for key, item in value.items()]}
    if isinstance(value, list | tuple):
        return [in_order(item) for item in value]
    return value


def _stand_in(value: Any) -> Any:
    """What JSON writes in place of a path or an array."""
    if isinstance(value, Path):
        return {"content": content_digest(value)}
    if hasattr(value, "tobytes") and value.dtype.hasobject:  # its bytes are addresses
        items = value.tolist()
        is_text = value.ndim == 1 and set(map(type, items)) == {str}  # a long column is common
        return items if is_text else in_order(items)
    if hasattr(value, "tobytes"):
        return [value.dtype.str, value.shape, hashlib.sha256(value.tobytes()).hexdigest()]
    raise TypeError(f"cannot take the digest of {value!r}")


def stamp(path: Path) -> str:
    """A quick summary of a file or folder that changes whenever it is written to."""
    return _stamp(path, _files(path))


def size_of(path: Path) -> int:
    return sum(stat.st_size for stat in _files(path).values())


def content_digest(path: Path) -> str:
    """A file's SHA-256, or that of the names and hashes of the files in a folder."""
    return stamp_and_digest(path)[1]


def stamp_and_digest(path: Path) -> tuple[str, str]:
    """Both `stamp` and `content_digest`. A large file's digest is remembered under its stamp."""
    sys.audit(DIGESTED, path)
    files = _files(path)
    current_stamp = _stamp(path, files)
    note = cache_folder() / "digests" / current_stamp
    remembered = note.read_text() if note.is_file() else ""
    if len(remembered) == _SHA256_LENGTH:
        return current_stamp, remembered
    # A file written within the last tick could change again without changing its stamp.
    settled = all(time.time_ns() - stat.st_ctime_ns > _CLOCK_TICK_NS for stat in files.values())
    hashes = {}
    for name in files:
        with (path / name).open("rb") as file:
            hashes[name] = hashlib.file_digest(file, "sha256").hexdigest()
    if "" in hashes:  # the path is a file itself
        content = hashes[""]
    else:
        content = hashlib.sha256(json.dumps(hashes, sort_keys=True).encode()).hexdigest()
    if settled and sum(stat.st_size for stat in files.values()) > _WORTH_REMEMBERING:
        with staged(note) as draft:
            draft.write_text(content)
    return current_stamp, content


def _files(path: Path) -> dict[str, os.stat_result]:
    """The files at or under `path`, by their names relative to it. Our own are left out."""
    if not path.is_dir():
        return {"": path.stat()} if path.is_file() else {}
    files = {}
    with os.scandir(path) as entries:
        for entry in entries:
            if entry.is_dir() and not is_our_output(Path(entry)):
                below = _files(Path(entry))
                files.update({f"{entry.name}/{name}": stat for name, stat in below.items()})
            elif entry.is_file():
                files[entry.name] = entry.stat()
    return files


def _stamp(path: Path, files: dict[str, os.stat_result]) -> str:
    facts = [(name, s.st_size, s.st_mtime_ns, s.st_ctime_ns, s.st_ino) for name, s in files.items()]
    return digest(str(path.absolute()), sorted(facts))
