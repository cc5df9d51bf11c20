"""Where files live, and how they are written."""

import getpass
import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import platformdirs

DEFAULT_RESULTS = "sentiboard-results"


def data_folder() -> Path:
    """Corpora and vectors. It may be read-only."""
    return _folder("SENTIBOARD_DATA", platformdirs.user_data_dir("sentiboard", appauthor=False))


def cache_folder() -> Path:
    """Whatever can be rebuilt."""
    return _folder("SENTIBOARD_CACHE", platformdirs.user_cache_dir("sentiboard", appauthor=False))


def _folder(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or default).expanduser().absolute()


def anonymous(text: str) -> str:
    """With ~ for the home folder, and $USER for the user's name in any other path."""
    if (home := Path.home()) != home.parent:
        text = re.sub(rf"(?<![\w.-]){re.escape(str(home))}(?![\w.-])", "~", text)
    return re.sub(rf"(?<=[/\\]){re.escape(_user())}(?=[/\\])", "$USER", text)


def personal(text: str) -> str:
    """Undoes `anonymous`, but for ~, which paths allow."""
    return text.replace("$USER", _user())


@cache
def _user() -> str:
    with suppress(KeyError, OSError):  # a container's user may have no name
        return getpass.getuser()
    return "$USER"


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """A path to write to, which becomes `target` by one rename if all goes well."""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        yield draft
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
