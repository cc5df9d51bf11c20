"""Time and peak memory of `sentiboard report` on large results folders. Needs POSIX.

python tests/speed/reports.py
"""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))
from helpers import noisy, stored

SYSTEMS, SEEDS = 100, 30


def fill(folder, examples):
    gold = np.random.default_rng(0).integers(3, size=examples)
    systems = {f"system-{n}": noisy(gold, 0.2 + n / 500, SEEDS, n) for n in range(SYSTEMS)}
    stored(gold, systems, folder=folder)


def measure(folder, format):
    started = time.perf_counter()
    command = [sys.executable, "-m", "sentiboard", "report", folder, "--format", format]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    assert status == 0
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return f"{format} {time.perf_counter() - started:.1f} s, {megabytes:.0f} MB"


if __name__ == "__main__":
    for examples in (2210, 25_000):
        with tempfile.TemporaryDirectory() as folder:
            # Apart, since a child's peak memory starts from its parent's.
            with ProcessPoolExecutor(1) as pool:
                pool.submit(fill, folder, examples).result()
            figures = "; ".join(measure(folder, format) for format in ("table", "html"))
            print(f"{SYSTEMS} systems, {SEEDS} seeds, {examples:,} examples: {figures}")
