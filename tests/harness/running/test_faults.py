"""Whatever happens, finished work stays and failures show."""

import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import sentiboard
from helpers import is_gone, predictions, sightings, start, wait_until
from sentiboard.running import devices

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses signals and limits")


def board(probes, *systems, seeds=3):
    rows = [word for system in systems for word in ("--system", system)]
    return [
        "run",
        "--plugin",
        probes,
        "--dataset",
        "numbered",
        "--seeds",
        seeds,
        "--jobs",
        2,
        *rows,
    ]


@pytest.mark.parametrize(
    ("how", "message", "logged"),
    [
        ("raises", "seed one is cursed", "in fit"),
        ("exits", "SystemExit: 3", "in fit"),
        ("segfaults", "segmentation fault", "in fit"),
        ("hangs", "time limit of 3 s", "in fit"),
        ("killed", "when memory runs out", "signal 9"),
        ("orphans", "exit status 9", "died"),
        ("nan", "predict returned nan", "Traceback"),
        ("short", "shape (29,) for 30 examples", "Traceback"),
    ],
)
def test_a_fault_fails_that_run_alone_and_is_tried_again(run, how, message, logged):
    options = {"seeds": 3, "timeout": 3 if how == "hangs" else 60, "jobs": 1}
    first = run(f"faulty(how={how})", **options)
    (row,), (failure,) = first.rows, first.results[0].failures.values()
    assert (row["seeds"], row["failed_seeds"], row["rank"]) == ([0, 2], [1], None)
    assert message in failure.message
    assert "2/3" in str(first)
    log = Path("sentiboard-results", failure.log).read_text()
    assert "last words" in log
    assert logged in log
    Path("mended").touch()
    assert run(f"faulty(how={how})", **options).runs == {"computed": 1, "reused": 2, "failed": 0}


def test_a_plugin_that_changes_its_process_changes_no_other_run(run):
    together = predictions(run("vandal", seeds=3, jobs=1))
    assert (
        predictions(run("vandal", seeds=[2], results="alone"))["vandal", 2] == together["vandal", 2]
    )


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
@pytest.mark.long
def test_no_process_outlives_the_parent_even_if_it_holds_the_gil(probes, cli, name):
    with start(*board(probes, "faulty(how=spins)")) as parent:
        wait_until(lambda: sightings("child") and len([*Path().glob("*/runs/*.json")]) == 2)
        family = [psutil.Process(parent.pid), *psutil.Process(parent.pid).children(recursive=True)]
        assert not [c for p in family for c in p.net_connections() if c.status == "LISTEN"]
        parent.send_signal(signal.Signals[name])
        table, _ = parent.communicate(timeout=30)
    wait_until(lambda: all(is_gone(process.pid) for process in family), seconds=10)
    assert "2/3" in (str(sentiboard.report()) if name == "SIGKILL" else table)
    assert parent.returncode == (-9 if name == "SIGKILL" else 130)
    Path("mended").touch()
    assert "1 run trained, 2 reused" in cli(*board(probes, "faulty(how=spins)")).stderr


def test_bad_input_met_in_training_stops_its_row_alone(probes, cli, write):
    write("words.txt", "good 1 2\nbad 3")
    done = cli(*board(probes, "vectors(words.txt) + echo", "slow(0)"), "--format", "csv", status=2)
    assert "words.txt, line 2" in done.stderr
    assert [line.split(",")[6] for line in done.stdout.splitlines()] == ["status", "ok", "failed"]


def test_a_plugin_edited_while_it_is_imported_stores_nothing(run, write, probes):
    edit = "import time; time.sleep(0.05)\nwith open(__file__, 'a') as own: own.write('#')"
    plugin = write("edited.py", f"{probes.read_text()}\n{edit}\n")
    with pytest.raises(
        sentiboard.InputError, match=r"edited\.py changed while the board was running"
    ):
        run("answer", plugins=plugin, jobs=1)


@pytest.mark.parametrize("kills", [4, pytest.param(50, marks=pytest.mark.long)])
def test_a_board_killed_at_any_moment_resumes_to_the_same_result(probes, cli, kills):
    command = board(probes, "slow(seconds=0.03)", "noise + echo", "spy + echo", seeds=8)
    started = time.monotonic()
    cli(*command, "--results", "whole", SENTIBOARD_CACHE="cache")
    span, rng = time.monotonic() - started, random.Random(0)
    for number in range(kills):
        cache, results = f"cache-{number}", ("--results", f"results-{number}")
        with start(*command, *results, env=os.environ | {"SENTIBOARD_CACHE": cache}) as parent:
            time.sleep(span * (number + rng.random()) / kills)
            parent.kill()
        cli(*command, *results, SENTIBOARD_CACHE=cache)
        assert predictions(sentiboard.report(results[1])) == predictions(sentiboard.report("whole"))


def test_two_invocations_share_a_results_folder_and_a_cold_cache(probes, monkeypatch):
    monkeypatch.setenv("SENTIBOARD_CACHE", "cold")
    command = [*board(probes, "slow(seconds=0.02)", "spy + echo", seeds=10), "--format", "csv"]
    both = [start(*command), start(*command)]
    assert [len(process.communicate()[0].splitlines()) for process in both] == [3, 3]
    assert [process.returncode for process in both] == [0, 0]
    assert len(list(Path("sentiboard-results/runs").iterdir())) == 20
    assert sentiboard.verify(plugins=probes).passed


def test_a_disk_that_takes_no_more_gives_a_clear_error_and_harms_nothing(probes, cli):
    cli(*board(probes, "slow", seeds=2))
    stored = {path: path.read_bytes() for path in Path("sentiboard-results").rglob("*.*")}
    no_room = [
        "bash",
        "-c",
        'ulimit -f 0; exec "$@"',
        "-",
        sys.executable,
        "-B",
        "-m",
        "sentiboard",
    ]
    done = subprocess.run(
        [*no_room, *map(str, board(probes, "slow"))], capture_output=True, text=True
    )
    assert done.returncode == 2
    assert "cannot write to sentiboard-results" in done.stderr
    assert "Traceback" not in done.stderr
    assert {path: path.read_bytes() for path in Path("sentiboard-results").rglob("*.*")} == stored


@pytest.mark.skipif(os.name == "posix" and os.geteuid() == 0, reason="root can write anywhere")
def test_a_read_only_folder_is_refused_before_any_training(probes, cli):
    Path("locked").mkdir(mode=0o500)
    assert "read-only" in cli(*board(probes, "dice"), "--results", "locked", status=2).stderr
    assert not sightings("dice")


@pytest.mark.long
def test_every_cache_file_that_is_cut_short_is_named_and_rebuilt(cli):
    command = ["run", "--dataset", "toy(size=200)", "--system", "majority", "--seeds", 1]
    cli(*command, SENTIBOARD_CACHE="the-cache")
    files = [*Path("the-cache").rglob("*.cache"), *Path("the-cache").rglob("*.note")]
    for path in files:
        path.write_bytes(path.read_bytes()[:-20])
    done = cli(*command, SENTIBOARD_CACHE="the-cache")
    assert [f"{path.name} is damaged" in done.stderr for path in files] == [True] * 4
    assert "0 runs trained" in done.stderr


def test_the_default_number_of_workers_heeds_memory_and_affinity(write, tmp_path, monkeypatch):
    write("proc/self/cgroup", "0::/job/step\n")
    write("sys/fs/cgroup/job/memory.max", "1000\n")
    write("sys/fs/cgroup/job/step/memory.max", "max\n")
    assert devices.available_memory(tmp_path) == 1000
    monkeypatch.setattr(devices, "available_cores", lambda: 16)
    monkeypatch.setattr(devices, "available_memory", lambda: 4 * 10**9)
    assert [devices.default_jobs(*need) for need in [(1, 6e8), (8, 6e8), (1, 1e10)]] == [6, 2, 1]
    source = "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]); "
    source += "from sentiboard.running.devices import default_jobs; print(default_jobs(1, 1))"
    assert subprocess.check_output([sys.executable, "-c", source]).strip() == b"1"
