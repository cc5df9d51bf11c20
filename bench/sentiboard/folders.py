"""Where files live, and how they are written."""

import errno
import getpass
import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
lazy import hashlib

import platformdirs
lazy from filelock import FileLock, Timeout

from sentiboard.errors import InputError

DEFAULT_RESULTS = "sentiboard-results"
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES)
# Patterns for `glob`.
_DATE = "[0-9]" * 8
_UUID = "[0-9a-f]" * 32


def data_folder() -> Path:
    """Corpora and vectors. It may be read-only."""
    return _folder("SENTIBOARD_DATA", platformdirs.user_data_dir("sentiboard", appauthor=False))


def cache_root() -> Path:
    """The folder that SENTIBOARD_CACHE names. Other programs may keep their files there too."""
    return _folder("SENTIBOARD_CACHE", _default_cache())


def cache_folder() -> Path:
    """Whatever can be rebuilt. Only Sentiboard writes to this folder, so it may clear it."""
    root = cache_root()
    return root if root == Path(_default_cache()) else root / "sentiboard-cache"


def _default_cache() -> str:
    return platformdirs.user_cache_dir("sentiboard", appauthor=False)


def _folder(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or default).expanduser().absolute()


def is_our_output(folder: Path) -> bool:
    """Whether Sentiboard itself fills a folder, which is then never part of a user's data.

    That is so for the cache, for a results folder of any name, and for a folder of results folders.
    """
    if folder.name == DEFAULT_RESULTS or folder.absolute() in (cache_root(), cache_folder()):
        return True
    manifests = f"boards/{_DATE}-*.json"
    if any(folder.glob(manifests)):
        return True
    return any(folder.glob(f"*/{manifests}")) and all(map(is_our_output, folder.iterdir()))


def working_folder(results: Path) -> str:
    """A digest of the working folder, which tells it from others without giving its name.

    It is empty for the folder that holds `results`, so that the two can be moved together.
    """
    here = Path.cwd().resolve()
    if results.absolute().parent.resolve() == here:
        return ""
    return hashlib.sha256(os.fsencode(here)).hexdigest()[:32]


def names_a_file(value: object) -> bool:
    """Whether any value at all, such as an attribute of an object, is the path of something.

    Nothing says that the value is meant as a path, so this is wary of coincidences. A folder counts
    only if it is given as a `Path` or has a slash inside it: "data" and "/" do not.
    """
    if not isinstance(value, str | Path):
        return False
    # Unlike pathlib, os.path takes any text, however long or strange.
    if isinstance(value, Path) or "/" in value.strip("./"):
        return os.path.exists(value)  # noqa: PTH110
    return os.path.isfile(value)  # noqa: PTH113


def anonymous(text: str) -> str:
    """The text with ~ for the home folder, and $USER for the user's name in any other path."""
    text = text.encode(errors="backslashreplace").decode()  # a name that is not UTF-8
    home = Path.home()
    if home != home.parent:  # a container's user may have / for a home
        text = re.sub(rf"(?<![\w.-]){re.escape(str(home))}(?![\w.-])", "~", text)
    return re.sub(rf"(?<=[/\\]){re.escape(_user())}(?=[/\\])", "$USER", text)


def personal(text: str) -> str:
    """Undo `anonymous`. A ~ stays, since a path may begin with one."""
    text = re.sub(r"\\u(dc[89a-f][0-9a-f])", lambda match: chr(int(match[1], 16)), text)
    return text.replace("$USER", _user())


@cache
def _user() -> str:
    with suppress(KeyError, OSError):  # a container's user may have no name
        return getpass.getuser()
    return "$USER"


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """A path to write to, which becomes `target` by one rename if all goes well."""
    draft = target.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        draft.replace(target)
    except OSError as error:
        is_about_the_draft = error.filename in (None, str(draft), str(target.parent))
        if error.errno not in _NO_ROOM or not is_about_the_draft:
            raise
        raise InputError(f"cannot write to {target.parent}: {error.strerror}") from None
    finally:
        with suppress(OSError):
            draft.unlink()


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A folder in the cache for one invocation. If that is killed, a later one removes it."""
    folder = cache_folder() / "scratch" / uuid.uuid4().hex
    folder.parent.mkdir(parents=True, exist_ok=True)
    sweep_scratch()
    with FileLock(folder.with_suffix(".lock"), thread_local=False):
        try:
            folder.mkdir()
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)
    folder.with_suffix(".lock").unlink(missing_ok=True)


def sweep_scratch() -> bool:
    """Remove the folders that were abandoned, and say whether any is still in use."""
    in_use = False
    for folder in (cache_folder() / "scratch").glob(f"{_UUID}/"):
        try:
            with FileLock(folder.with_suffix(".lock"), timeout=0):
                shutil.rmtree(folder, ignore_errors=True)
            folder.with_suffix(".lock").unlink(missing_ok=True)
        except Timeout, OSError:
            in_use = True
    return in_use
