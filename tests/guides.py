"""Follows a guide as its reader would, in one shell and an empty folder.

A block after "Save this as `NAME`:" is written to that file. In a `console` block, a line that
starts with `$` is a command, and the lines below it are some of what it prints. Other blocks are
not run. `python tests/guides.py PAGE` prints all that each command of a guide prints.
"""

import os
import re
import shlex
import signal
import socket
import subprocess
import sys
import sysconfig
import tempfile
import venv
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_BLOCK = re.compile(r"(?:Save\sthis\sas\s`([^`]+)`:\n\n)?^```(\w*)\n(.*?)^```", re.S | re.M)
_PROGRAMS = ("sentiboard", "pip", "pytest", "tox", "dask")
_DASK_PORT = "8786"
_INSTALLER = """
import pathlib, subprocess, sys, sysconfig
pathlib.Path(sysconfig.get_path("purelib"), "ours.pth").write_text({borrowing!r})
subprocess.run([sys.executable, "-m", "pip", "install", *sys.argv[1:]], check=True)
"""


@dataclass
class Step:
    command: str
    shown: list[str]
    printed: str = ""
    status: int | None = None


def steps_of(guide: str) -> list[Step]:
    steps = []
    for name, language, body in _BLOCK.findall(guide):
        if name:
            folder = Path(name).parent
            steps.append(Step(f"mkdir -p {folder} && printf %s {shlex.quote(body)} > {name}", []))
        elif language == "console":
            for part in re.split(r"^\$ ", body.replace("\\\n", ""), flags=re.M)[1:]:
                command, *shown = part.splitlines()
                steps.append(Step(command, shown))
    return steps


def follow(guide: str, scratch: Path) -> list[Step]:
    """The guide's steps, with what each printed and its exit status."""
    steps = steps_of(guide.replace(_DASK_PORT, _free_port()))
    script = ["status=0"]
    for number, step in enumerate(steps):
        log = shlex.quote(str(scratch / str(number)))
        script.append("(exit $status)")  # for a command that reads $?
        script.append(f"{{ {step.command}\n}} > {log}.printed 2>&1")
        script.append(f"status=$?; echo $status > {log}.status")
    (scratch / "work").mkdir()
    with subprocess.Popen(
        ["bash", "-c", "\n".join(script)],
        cwd=scratch / "work",
        env=_environment(scratch / "venv"),
        stdin=subprocess.DEVNULL,
        start_new_session=True,
    ) as shell:
        try:
            shell.wait(timeout=900)
        finally:
            with suppress(ProcessLookupError):  # whatever the guide left in the background
                os.killpg(shell.pid, signal.SIGKILL)
    for number, step in enumerate(steps):
        step.printed = (scratch / f"{number}.printed").read_text(encoding="utf-8")
        step.status = int((scratch / f"{number}.status").read_text())
    return steps


def faults_of(steps: list[Step]) -> list[str]:
    """A command may fail only if the guide goes on to show its status, with `echo $?`."""
    faults = []
    for step, following in zip(steps, [*steps[1:], None], strict=True):
        may_fail = following is not None and following.command == "echo $?"
        if step.status != 0 and not may_fail:
            faults.append(f"$ {step.command}\nexits with {step.status}:\n{step.printed}")
        printed = _comparable(step.printed)
        for line in step.shown:
            pieces = [re.escape(_comparable(piece)) for piece in line.split("...")]
            if not re.search(rf"(?<!\w){'.*'.join(pieces)}(?!\w)", printed):
                faults.append(f"$ {step.command}\ndoes not print {line!r}:\n{step.printed}")
    return faults


def _comparable(text: str) -> str:
    """The text without its layout and its decimals: times and scores depend on the machine."""
    without_decimals = re.sub(r"[+-]?\d+\.\d+(e-\d+)?", "0.0", text)
    return " ".join(re.sub("--+", "--", without_decimals).split())


def _free_port() -> str:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return str(probe.getsockname()[1])


def _environment(folder: Path) -> dict[str, str]:
    """A virtual environment for the guide to install into.

    It borrows our packages, and so does each environment that tox makes. So pip downloads only
    the tools that build a package.
    """
    venv.create(folder)
    ours = [path for path in sys.path if path.endswith("site-packages")]
    borrowing = "".join(f"import site; site.addsitedir({path!r})\n" for path in ours)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}))
    (packages / "ours.pth").write_text(borrowing)
    installer = folder / "install.py"
    installer.write_text(_INSTALLER.format(borrowing=borrowing))
    for name in _PROGRAMS:
        program = folder / "bin" / name
        program.write_text(f'#!/bin/sh\nexec "{folder}/bin/python" -P -m {name} "$@"\n')
        program.chmod(0o755)
    install = f"install_command=python {installer} {{packages}}"
    return os.environ | {
        "PATH": f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "PYTHONIOENCODING": "utf-8",
        "TOX_OVERRIDE": f"testenv.{install};pkgenv.{install};testenv.allowlist_externals=pytest",
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        done = follow(Path(sys.argv[1]).read_text(encoding="utf-8"), Path(scratch))
    for step in done:
        if not step.command.startswith("mkdir -p"):
            print(f"$ {step.command}\n{step.printed}")
    for fault in faults_of(done):
        print("FAULT", *fault.splitlines()[:2])
