"""Where files live, and how they are written."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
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
