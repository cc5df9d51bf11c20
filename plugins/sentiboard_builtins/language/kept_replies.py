"""A server's replies, kept on disk as they arrive, since each may have cost money."""

import hashlib
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import msgspec
import platformdirs
from filelock import FileLock

from sentiboard import InputError

Request = dict[str, Any]


class Reply(msgspec.Struct):
    text: str
    was_cut: bool  # by the limit on its tokens
    prompt_tokens: int | None  # None if the server does not say
    reply_tokens: int | None


def replies_folder() -> Path:
    """It lies beside Sentiboard's cache, where `sentiboard clean` leaves it alone."""
    default = platformdirs.user_cache_dir("sentiboard", appauthor=False)
    return Path(os.environ.get("SENTIBOARD_CACHE") or default).expanduser() / "sentiboard-replies"


class KeptReplies:
    """The replies of one server, a file each. `ask` is called only for those that are not there.

    Workers share the folder, and take turns by locking files in it. The system lifts a lock when
    its holder dies.
    """

    def __init__(self, server: str, ask: Callable[[Request], Reply], at_once: int) -> None:
        self._folder = replies_folder() / server
        self._ask = ask
        self._at_once = at_once
        self._free_slots: SimpleQueue[int] = SimpleQueue()
        for slot in range(at_once):
            self._free_slots.put(slot)

    def replies_to(self, requests: list[Request]) -> list[Reply]:
        """After an error, the requests in flight finish and are kept. The others are dropped."""
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            with ThreadPoolExecutor(self._at_once) as threads:
                return list(threads.map(self._reply_to, requests))
        except OSError as error:
            raise InputError(f"cannot keep replies in {self._folder}: {error.strerror}") from None

    def _reply_to(self, request: Request) -> Reply:
        name = hashlib.sha256(msgspec.json.encode(request, order="sorted")).hexdigest()
        path = self._folder / f"{name}.json"
        if kept := _read(path):
            return kept
        lock = path.with_suffix(".lock")
        with FileLock(lock):
            reply = _read(path)  # another worker may have asked while this one waited
            if reply is None:
                with self._slot():
                    reply = self._ask(request)
                path.write_bytes(msgspec.json.encode(reply))
        with suppress(OSError):  # whoever still waits for this lock will find the reply
            lock.unlink()
        return reply

    @contextmanager
    def _slot(self) -> Iterator[None]:
        """Hold one of the `at_once` slots, so that more workers do not mean more requests."""
        slot = self._free_slots.get()
        try:
            with FileLock(self._folder / f"slot-{slot}.lock"):
                yield
        finally:
            self._free_slots.put(slot)


def _read(path: Path) -> Reply | None:
    """None if the reply is absent or half-written, for a part of a JSON object is never valid."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=Reply)
    except FileNotFoundError, msgspec.DecodeError, UnicodeDecodeError:
        return None
