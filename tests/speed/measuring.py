"""Timing whole processes. The benchmark's own stays small, since children inherit its peak."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import psutil

HERE = Path(__file__).parent
# What workers are given, so that the baselines have it too.
ALLOCATOR = {"MALLOC_MMAP_THRESHOLD_": str(1 << 25), "MALLOC_TRIM_THRESHOLD_": str(1 << 28)}


class Timing(NamedTuple):
    seconds: float
    megabytes: float  # the peak of the largest process
    output: str

    @property
    def value(self):
        return json.loads(self.output)


def timed(*command, cwd=None, **environment):
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        process = subprocess.Popen(
            [*map(str, command)],
            stdout=output,
            stderr=errors,
            cwd=cwd,
            env=os.environ | {name: str(value) for name, value in environment.items()},
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        output.seek(0)
        errors.seek(0)
        if status:
            raise RuntimeError(f"{command} failed:\n{output.read()[-2000:]}{errors.read()[-2000:]}")
        unit = 2**20 if sys.platform == "darwin" else 2**10
        return Timing(seconds, usage.ru_maxrss / unit, output.read())


def script(name):
    return Path(sys.executable).with_name(name)


def sentiboard(*arguments, **environment):
    return timed(script("sentiboard"), *arguments, **environment)


def fresh_run(*arguments, **environment):
    """`sentiboard run` into an empty results folder. The value is its JSON report."""
    with tempfile.TemporaryDirectory() as results:
        options = ["--results", results, "--format", "json"]
        return sentiboard("run", *arguments, *options, **environment)


def call(target, *arguments, threads=None, **environment):
    """Call "module.function" of this folder in a new process. The value is what it returns."""
    module = target.partition(".")[0]
    source = f"import json, {module}; print(json.dumps({target}(*{arguments!r})))"
    limits = {f"{name}_NUM_THREADS": threads for name in ("OMP", "OPENBLAS")} if threads else {}
    path = os.pathsep.join([str(HERE), str(HERE.parent)])
    environment |= {"PYTHONPATH": path, **ALLOCATOR, **limits}
    return timed(sys.executable, "-c", source, **environment)


class Cluster(NamedTuple):
    address: str
    scheduler: psutil.Process

    def megabytes(self):
        worker = max(child.memory_info().rss for child in self.scheduler.children())
        sizes = {"the scheduler": self.scheduler.memory_info().rss, "the larger worker": worker}
        return {role: size / 2**20 for role, size in sizes.items()}


@contextmanager
def loopback_cluster(workers):
    """A Dask cluster, which lives in a process of its own."""
    options = f"{workers}, 1, host='127.0.0.1', dashboard_address='127.0.0.1:0', silence_logs=50"
    source = f"from distributed import LocalCluster as C; c = C(None, {options}); "
    source += "print(c.scheduler_address, flush=True); input(); c.close()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", source], **pipes) as process:
        yield Cluster(process.stdout.readline().strip(), psutil.Process(process.pid))
        process.stdin.write("\n")


def median_of(count, measure):
    return sorted(measure() for _ in range(count))[count // 2]


def seconds_of(function, *arguments):
    started = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - started


def heading(title, *columns):
    print(f"\n{title}\n\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}", flush=True)


def row(*cells):
    def shown(cell):
        if not isinstance(cell, float):
            return str(cell)
        return f"{cell:,.0f}" if cell >= 100 else f"{cell:.3g}"

    print(f"| {' | '.join(map(shown, cells))} |", flush=True)
