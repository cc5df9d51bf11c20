"""Hearing of each file, folder and environment variable that this process uses.

Python's audit events show files as they are opened or imported, and folders as they are listed.
No event shows a variable being read, or a file being opened by compiled code. So `os.environ` is
wrapped, and so are the functions that such code's Python side calls on a path first.
"""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from types import FrameType
from typing import Any

# A listener gets an event's arguments, and the frame that caused it.
Listener = Callable[[tuple[Any, ...], FrameType], None]

_listeners: dict[str, Listener] = {}
_this_thread = threading.local()


@contextmanager
def listening(listeners: dict[str, Listener]) -> Iterator[None]:
    """Each listener is for an audit event, or for one of the wrapped functions by its name."""
    _add_audit_hook()
    _listeners.update(listeners)
    try:
        with _wrapped_path_functions(), _wrapped_environment():
            yield
    finally:
        _listeners.clear()


def _tell(event: str, *arguments: Any) -> None:
    """What a listener itself does is not reported."""
    listener = _listeners.get(event)
    if not listener or getattr(_this_thread, "is_in_listener", False):
        return
    _this_thread.is_in_listener = True
    try:
        with suppress(OSError, ValueError):  # a bad path is for the plugin's own call to meet
            listener(arguments, sys._getframe(2))  # past this function and the wrapper
    finally:
        _this_thread.is_in_listener = False


@cache
def _add_audit_hook() -> None:
    """Once for a process, since an audit hook cannot be removed."""

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event in _listeners:
            _tell(event, *arguments)

    sys.addaudithook(hook)


@contextmanager
def _wrapped_path_functions() -> Iterator[None]:
    """Transformers, for one, looks for a file before it opens it. Polars and Arrow expand `~`."""
    plain_stat, plain_expanduser = os.stat, os.path.expanduser

    def stat(path: Any, **options: Any) -> os.stat_result:
        if options.get("dir_fd") is None:
            _tell("os.stat", path)
        return plain_stat(path, **options)

    def expanduser(path: Any) -> Any:
        expanded = plain_expanduser(path)
        _tell("os.path.expanduser", expanded)
        return expanded

    for functions in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
        if plain_stat in functions:
            functions.add(stat)
    os.stat, os.path.expanduser = stat, expanduser
    try:
        yield
    finally:
        os.stat, os.path.expanduser = plain_stat, plain_expanduser


@contextmanager
def _wrapped_environment() -> Iterator[None]:
    plain: Any = type(os.environ)

    class Environment(plain):  # type: ignore[misc]
        def __getitem__(self, name: str) -> Any:
            _tell("os.environ.__getitem__", name)
            return super().__getitem__(name)

        def __iter__(self) -> Any:
            _tell("os.environ.__iter__")
            return super().__iter__()

    os.environ.__class__ = Environment
    try:
        yield
    finally:
        os.environ.__class__ = plain
