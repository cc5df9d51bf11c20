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
    monkeypatch.setattr("os.process_cpu_count", lambda: 8)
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


def test_a_card_that_cannot_run_a_kernel_is_not_used(monkeypatch, caplog):
    def ones(*shape, device):
        raise RuntimeError("CUDA error: no kernel image is available\nand much advice")

    torch = SimpleNamespace(ones=ones, cuda=SimpleNamespace(is_available=lambda: True))
    monkeypatch.setitem(sys.modules, "torch", torch)
    assert devices.cuda_cards() is None
    assert caplog.messages == ["The GPU cannot be used: CUDA error: no kernel image is available"]


@pytest.mark.parametrize(("gigabytes", "together"), [(4, False), (8, True)])
def test_large_fits_take_turns_unless_there_is_memory_for_both(
    run, write, probes, monkeypatch, gigabytes, together
):
    """Each waits a while to meet the other."""
    source = """
        import os, time
        from pathlib import Path
        import sentiboard

        class Large:
            takes, memory_per_byte = "text", 10**9
            def __init__(self, weights: Path, random_state):
                self.seed = random_state
            def fit(self, X, y):
                pass
            def predict(self, X):
                ours, theirs = (Path(f"at work {seed}") for seed in (self.seed, 1 - self.seed))
                ours.touch()
                deadline = time.monotonic() + PATIENCE
                while not theirs.exists() and time.monotonic() < deadline:
                    time.sleep(0.01)
                met = theirs.exists()
                if not met:
                    ours.unlink()
                return [int(met)] * len(X)

        @sentiboard.hookimpl
        def sentiboard_models():
            return {"large": Large}
        """
    plugin = write("large.py", source.replace("PATIENCE", "60" if together else "1"))
    write("weights", "123")
    monkeypatch.setattr(devices, "available_cores", lambda: 2)
    for module in ("devices", "site"):
        monkeypatch.setattr(
            f"sentiboard.running.{module}.available_memory", lambda: gigabytes * 10**9
        )
    board = run("large(weights)", plugins=[probes, plugin])
    assert set(board.results[0].first.classes) == {int(together)}
