"""A worker process: it reads calls from standard input and answers each on standard output."""

import faulthandler
import os
import pickle
import signal
import sys
import threading
import traceback
from contextlib import nullcontext
from pathlib import Path
from queue import SimpleQueue
from typing import BinaryIO
lazy import fcntl

from sentiboard.errors import InputError, Question
from sentiboard.keys.watching import has_read_anything, watching
from sentiboard.running.process import NEW_CALL


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C means
    # Keep the pipes to ourselves: whatever a plugin prints, even from C, goes to standard error.
    requests = os.fdopen(os.dup(0), "rb")
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    faulthandler.enable()
    if sys.platform != "win32":
        faulthandler.register(signal.SIGUSR1, all_threads=False)
        # A plugin's forked child would hold these open, and so hide this process's death.
        os.register_at_fork(after_in_child=lambda: _disconnect(requests, replies))
    if sys.platform == "linux":
        _die_with_parent(int(sys.argv[2]))
    inbox: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_listen, args=(requests, inbox), daemon=True).start()
    packages = sys.argv[1].split()  # of its third-party plugins
    with watching(packages) if packages else nullcontext():
        while True:
            replies.write(_answer(inbox.get()))
            replies.write(pickle.dumps(has_read_anything()))
            replies.flush()


def _disconnect(*pipes: BinaryIO) -> None:
    for pipe in pipes:
        os.dup2(os.open(os.devnull, os.O_RDWR), pipe.fileno())


def _die_with_parent(lifeline: int) -> None:
    """Have the kernel kill this process group when the parent's end of the pipe closes.

    `_listen` does so too, but it cannot act while a plugin holds the GIL.
    """
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)


def _listen(requests: BinaryIO, inbox: SimpleQueue[bytes]) -> None:
    try:
        while True:
            inbox.put(pickle.load(requests))
    finally:
        # The pipe closes when the parent dies, however it dies.
        if sys.platform != "win32":
            os.killpg(os.getpid(), signal.SIGKILL)
        os._exit(0)


def _answer(request: bytes) -> bytes:
    """Make the call, and pickle its outcome with its result or error."""
    try:
        os.write(2, NEW_CALL.encode())
        function, arguments = pickle.loads(request)
        return pickle.dumps(("done", function(*arguments)))
    except Question as question:
        return pickle.dumps(("bad input", Question(question.cause, question.choices)))
    except InputError as error:  # made anew, since the parent cannot load a plugin's subclass
        return pickle.dumps(("bad input", InputError(str(error))))
    except BaseException as error:
        return pickle.dumps(("failed", (_summary(error), traceback.format_exc())))


def _summary(error: BaseException) -> str:
    summary = f"{type(error).__name__}: {error}".removesuffix(": ")
    frames = traceback.extract_tb(error.__traceback__)
    # The last frame outside libraries and the harness is the likeliest place of the fault.
    elsewhere = (sys.prefix, sys.base_prefix, str(Path(__file__).parents[1]), "<")
    own = [frame for frame in frames if not frame.filename.startswith(elsewhere)]
    if own:
        summary += f" ({Path(own[-1].filename).name}, line {own[-1].lineno})"
    return summary


if __name__ == "__main__":
    serve()
