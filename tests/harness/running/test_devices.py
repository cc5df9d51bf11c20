import sys
from types import SimpleNamespace

import psutil
import pytest

from sentiboard.boards.options import board_from
from sentiboard.planning.plan import plan
from sentiboard.planning.resolver import Resolver
from sentiboard.running import devices
from sentiboard.running.pool import Pool
from sentiboard.running.site import card_for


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


@pytest.mark.parametrize(("device", "on_the_card"), [("auto", 1), ("cuda", 2), ("cpu", 0)])
def test_auto_takes_to_the_gpu_only_what_gains_from_it(caplog, probes, device, on_the_card):
    board = board_from(None, {"dataset": "numbered", "systems": ["placed", "homely", "answer"]})
    with Pool() as pool:
        card = card_for(device, SimpleNamespace(card="a card"))
        rows = plan(board, Resolver(pool, [probes]), card)
    devices_used = [planned.fits[0].device for planned in rows]
    assert devices_used == ["cuda"] * on_the_card + ["cpu"] * (3 - on_the_card)
    assert ("stay on the CPU" in caplog.text) == (device == "auto")
