"""One worker process, as its parent sees it.

Workers are fresh interpreters, not `multiprocessing` children: they need an environment of their
own, and must not run the user's script or notebook again.
"""

import codecs
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from sentiboard.errors import RunError
from sentiboard.plugins.loading import Plugin, added_folders

NEW_CALL = "\x1e"  # a worker prints this before each call
_KEPT_OUTPUT = 100_000  # characters
_THREAD_VARIABLES = ("OMP", "OPENBLAS", "MKL", "NUMBA", "NUMEXPR")


def worker_environment(threads: int) -> dict[str, str]:
    """Our own variables, and those that limit a worker's threads and make it repeatable."""
    # An earlier plugin's modules would otherwise hide those of the same name beside a later one.
    folders = [folder for folder in sys.path if folder not in added_folders]
    return {
        **os.environ,
        **{f"{library}_NUM_THREADS": str(threads) for library in _THREAD_VARIABLES},
        "VECLIB_MAXIMUM_THREADS": str(threads),
        "CUBLAS_WORKSPACE_CONFIG": ":4096:8",
        # Otherwise glibc gives each batch's memory back to the system, and must ask for it again.
        "MALLOC_MMAP_THRESHOLD_": str(32 * 2**20),
        "MALLOC_TRIM_THRESHOLD_": str(256 * 2**20),
        "PYTHONHASHSEED": "0",
        "PYTHONIOENCODING": "utf-8:backslashreplace",
        "PYTHONPATH": os.pathsep.join(map(os.path.abspath, folders)),
    }


class Worker:
    """Starts a process that runs `worker.serve`, sends it calls, and relays what it prints."""

    def __init__(
        self,
        plugins: frozenset[Plugin],
        card: str | None,
        environment: Mapping[str, str],
        folder: Path | None,
    ) -> None:
        self.plugins = plugins
        self.card = card
        self.output = ""  # the end of what its latest call printed, complete once it is stopped
        self.has_read = False  # a file or a variable, which its plugins may have kept
        self.purpose = ""  # of its latest call
        self._timed_out = False
        packages = " ".join(plugin.package for plugin in plugins)
        command = [sys.executable, "-P", "-u", "-m", "sentiboard.running.worker", packages]
        if card:
            environment = {**environment, "CUDA_VISIBLE_DEVICES": card}
        # Nothing is ever written to this pipe. It closes when we die, however we die, and the
        # worker watches for that.
        workers_end, our_end = os.pipe()
        self._lifeline = os.fdopen(our_end, "wb")
        inherited = [workers_end] if os.name == "posix" else []
        with os.fdopen(workers_end, "rb"):  # closes our copy once the worker has its own
            self.process = subprocess.Popen(
                [*command, *map(str, inherited)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env=environment,
                cwd=folder,
                pass_fds=inherited,
                start_new_session=True,  # so that whatever it starts can be killed with it
            )
        self._relay = threading.Thread(target=self._relay_output, daemon=True)
        self._relay.start()

    def _relay_output(self) -> None:
        assert self.process.stderr
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        while chunk := os.read(self.process.stderr.fileno(), 1 << 16):
            text = decoder.decode(chunk)
            _, _, of_latest_call = (self.output + text).rpartition(NEW_CALL)
            self.output = of_latest_call[-_KEPT_OUTPUT:]
            if shown := text.replace(NEW_CALL, ""):
                with suppress(OSError, ValueError):  # a closed stderr must not block the worker
                    print(shown, end="", file=sys.stderr, flush=True)
        self.process.stderr.close()

    def exchange(self, request: bytes, timeout: float | None) -> tuple[str, Any]:
        """Send a call, and wait for its outcome ("done", "bad input" or "failed") and value."""
        assert self.process.stdin
        assert self.process.stdout
        timer = threading.Timer(min(timeout or 0, threading.TIMEOUT_MAX), self._time_out)
        if timeout:
            timer.start()
        try:
            pickle.dump(request, self.process.stdin)
            self.process.stdin.flush()
            reply: tuple[str, Any] = pickle.load(self.process.stdout)
            self.has_read = pickle.load(self.process.stdout)
            return reply
        except EOFError, OSError, pickle.UnpicklingError:
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(timeout=2)
            if self._timed_out:
                raise RunError(f"stopped at the time limit of {timeout:g} s") from None
            raise RunError(f"the worker process died ({_cause(self.process.returncode)})") from None
        finally:
            timer.cancel()

    def _time_out(self) -> None:
        self._timed_out = True
        if sys.platform != "win32":
            self.process.send_signal(signal.SIGUSR1)  # it prints where it is stuck
            time.sleep(0.1)
        self.kill()

    def suits(self, plugins: frozenset[Plugin], purpose: str) -> bool:
        """Whether it can take a call with these plugins and this purpose.

        Once it has read a file or variable, it keeps to one purpose. Otherwise that read would be
        counted among the inputs of an unrelated fit.
        """
        is_free = not self.has_read or self.purpose == purpose
        return self.plugins == plugins and is_free and self.alive

    @property
    def alive(self) -> bool:
        return not self._timed_out and self.process.poll() is None

    def kill(self) -> None:
        if sys.platform != "win32" and not self._lifeline.closed:
            with suppress(OSError):
                os.killpg(self.process.pid, signal.SIGKILL)
        self.process.kill()

    def stop(self) -> None:
        self.kill()
        self.process.wait()
        for pipe in (self._lifeline, self.process.stdin, self.process.stdout):
            with suppress(OSError):
                assert pipe
                pipe.close()
        self._relay.join(timeout=1)


def _cause(status: int | None) -> str:
    if status is None or status >= 0:
        return f"exit status {status}"
    name = signal.strsignal(-status) or "unknown"
    cause = f"signal {-status}: {name.lower()}"
    was_killed = status == -9  # SIGKILL, which the `signal` module lacks on Windows
    return f"{cause}, as when memory runs out" if was_killed else cause
