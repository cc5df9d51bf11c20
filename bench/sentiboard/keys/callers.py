"""Telling a plugin's own code and files from those of libraries and of the harness."""

import os
import re
import sys
import sysconfig
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from types import FrameType

from sentiboard.folders import cache_folder

_OUR_PACKAGES = ("sentiboard", "sentiboard_builtins")
_INSTALLED = re.compile(r"[/\\](?:site|dist)-packages(?:[/\\]([^/\\.]*)|$)")
# What these read is either in a run's key already, or is no input of the plugin that called them.
_BOOKKEEPERS = ("sentiboard.keys.", "sentiboard.planning.", "importlib.metadata", "linecache")


@dataclass(frozen=True)
class ThirdParty:
    """All code but the standard library, installed libraries and our own."""

    packages: frozenset[str]  # of plugins, which count even when they are installed

    def is_on_the_stack(self, frame: FrameType) -> bool:
        return any(map(self._wrote, _outwards(frame)))

    def caused(self, frame: FrameType) -> bool:
        """Whether `frame` does a plugin's bidding. A library that is being imported does not."""
        for caller in _outwards(frame):
            if self._wrote(caller):
                return True
            if caller.f_code.co_name == "<module>" or module_of(caller).startswith(_BOOKKEEPERS):
                return False
        # Only a further thread's stack ends so. It works for whatever the main thread is doing.
        main_frame = sys._current_frames().get(threading.main_thread().ident or 0)
        return main_frame is not None and self.is_on_the_stack(main_frame)

    def asked_itself(self, frame: FrameType) -> bool:
        """Whether a plugin asked, at most through the standard library.

        Other libraries look at many variables and folders that make no difference to a result.
        """
        for caller in _outwards(frame):
            if not _is_standard(caller) or caller.f_code.co_name == "<module>":
                return self._wrote(caller)
        return False

    def may_depend_on(self, path: str) -> bool:
        """A library's files count by its version, and the system's are not inputs."""
        if installed := _INSTALLED.search(path):
            return installed[1] in self.packages
        return path.startswith("/dev/shm/") or not f"{path}{os.sep}".startswith(_not_inputs())

    def _wrote(self, frame: FrameType) -> bool:
        package, file = _package_of(frame), frame.f_code.co_filename
        if package in self.packages:
            return True
        if package in _OUR_PACKAGES or _is_standard(frame):
            return False
        return not file.startswith("<") and not _INSTALLED.search(file)


def is_inside(frame: FrameType, packages: tuple[str, ...]) -> bool:
    """Whether a function of any of those packages is under way."""
    return any(_package_of(caller) in packages for caller in _outwards(frame))


def module_of(frame: FrameType) -> str:
    name = frame.f_globals.get("__name__")
    if name == "__main__":  # as a worker's own module is called
        name = getattr(frame.f_globals.get("__spec__"), "name", name)
    return str(name)


def _package_of(frame: FrameType) -> str:
    return module_of(frame).partition(".")[0]


def _is_standard(frame: FrameType) -> bool:
    return _package_of(frame) in sys.stdlib_module_names


def _outwards(frame: FrameType | None) -> Iterator[FrameType]:
    while frame:
        yield frame
        frame = frame.f_back


@cache
def _not_inputs() -> tuple[str, ...]:
    folders = ["/proc", "/sys", "/dev", sysconfig.get_path("stdlib"), str(cache_folder())]
    for spec in filter(None, map(find_spec, _OUR_PACKAGES)):
        folders += spec.submodule_search_locations or []
    return tuple(f"{folder}{os.sep}" for folder in folders)
