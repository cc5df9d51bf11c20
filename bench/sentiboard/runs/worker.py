"""A worker process: it reads calls from standard input and answers each on standard output."""

import os
import pickle
import signal
import sys
import threading
import traceback
from pathlib import Path
from queue import SimpleQueue
from typing import BinaryIO

from sentiboard.errors import InputError


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C means
    # Keep the pipes to ourselves: whatever a plugin prints, even from C, goes to standard error.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    inbox: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_listen, args=(requests, inbox), daemon=True).start()
    while True:
        replies.write(_answer(inbox.get()))
        replies.flush()


def _listen(requests: BinaryIO, inbox: SimpleQueue[bytes]) -> None:
    try:
        while True:
            inbox.put(pickle.load(requests))
    finally:
        os._exit(0)  # the pipe closes when the parent dies, however it dies


def _answer(request: bytes) -> bytes:
    try:
        function, arguments = pickle.loads(request)
        return pickle.dumps(("done", function(*arguments)))
    except InputError as error:
        return pickle.dumps(("bad input", str(error)))
    except BaseException as error:
        return pickle.dumps(("failed", (_summary(error), traceback.format_exc())))


def _summary(error: BaseException) -> str:
    summary = f"{type(error).__name__}: {error}".removesuffix(": ")
    frames = traceback.extract_tb(error.__traceback__)
    # The last frame outside libraries and the harness is the likeliest place of the fault.
    elsewhere = (sys.prefix, sys.base_prefix, str(Path(__file__).parents[1]), "<")
    if own := [frame for frame in frames if not frame.filename.startswith(elsewhere)]:
        summary += f" ({Path(own[-1].filename).name}, line {own[-1].lineno})"
    return summary


if __name__ == "__main__":
    serve()
