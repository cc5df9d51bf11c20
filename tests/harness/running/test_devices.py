import sys

import psutil
import pytest

from sentiboard.running import devices


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({}, 8),
        ({"cpu.max": "max 100000"}, 8),
        ({"cpu.max": "250000 100000"}, 3),
        ({"cpu.max": "6400000 100000"}, 8),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 8),
        ({"cpu/cpu.cfs_quota_us": "50000", "cpu/cpu.cfs_period_us": "100000"}, 1),
    ],
)
def test_cores_are_limited_by_affinity_and_by_a_quota(write, tmp_path, monkeypatch, files, cores):
    monkeypatch.setattr("os.cpu_count", lambda: 16)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: set(range(8)), raising=False)
    for name, text in files.items():
        write(f"sys/fs/cgroup/{name}", f"{text}\n")
    assert devices.available_cores(tmp_path) == cores


@pytest.mark.skipif(sys.platform == "win32", reason="Windows is asked through its own API")
def test_free_memory_is_what_linux_calls_available_or_else_half(write, tmp_path):
    assert devices.available_memory(tmp_path) == pytest.approx(
        psutil.virtual_memory().total / 2, rel=0.1
    )
    write("proc/meminfo", "MemTotal:  900 kB\nMemFree:  100 kB\nMemAvailable:  500 kB\n")
    assert devices.available_memory(tmp_path) == 500 * 1024
