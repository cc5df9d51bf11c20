"""A real scheduler and workers on loopback, each with its own folders."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from distributed import Client

import sentiboard
from helpers import cued_table, is_gone, predictions, sightings, start, untimed, wait_until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses signals")


class Cluster(ExitStack):
    def __init__(self, root):
        super().__init__()
        self.root, self.workers = root, {}
        file = root / "scheduler.json"
        options = ["--port", 0, "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        self.scheduler = self._start("scheduler", "scheduler", *options, "--scheduler-file", file)
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]
        self.client = self.enter_context(Client(self.address, set_as_default=False))

    def _start(self, name, role, *options, **environment):
        (home := self.root / name).mkdir(exist_ok=True)
        folders = {f"SENTIBOARD_{kind.upper()}": str(home / kind) for kind in ("data", "cache")}
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", "--host", "127.0.0.1"]
        process = subprocess.Popen(
            [*command, *map(str, options)], cwd=home, env=os.environ | folders | environment
        )
        self.callback(process.wait)
        self.callback(process.kill)
        return process

    def add(self, *names, **environment):
        options = [
            "--no-nanny",
            "--nthreads",
            1,
            "--no-dashboard",
            "--dashboard-address",
            "127.0.0.1:0",
        ]
        expected = len(self.client.nthreads()) + len(names)
        for name in names:
            self.workers[name] = self._start(name, "worker", self.address, *options, **environment)
        wait_until(lambda: len(self.client.nthreads()) == expected)


@pytest.fixture
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster


@pytest.mark.long
def test_folds_sizes_and_further_sets_predict_as_they_do_locally(cluster, run):
    cluster.add("one")
    options = {
        "systems": {"tuned": "learner(value=tune(0, 1))", "featurized": "spy + echo"},
        "dataset": f"table({cued_table('a.csv', classes='abc')}, folds=2, train_size=[9, none])",
        "tests": cued_table("b.csv", classes="abc", name="other", cues=24),
        "by": "shop",
        "seeds": 1,
    }
    local, remote = run(**options, results="local"), run(**options, scheduler=cluster.address)
    assert remote.runs == local.runs == {"computed": 16, "reused": 0, "failed": 0}
    for ours, theirs in zip(local.rows, remote.rows, strict=True):
        assert untimed(ours) == untimed(theirs)
    sent = [path.read_bytes() for path in (cluster.root / "one").rglob("*") if path.is_file()]
    assert any(b"number7" in content for content in sent)
    assert not any(b"@secret" in content for content in sent)


@pytest.mark.long
def test_a_board_that_loses_a_worker_predicts_as_a_local_one(cluster, write, probes, cli):
    cluster.add("one", "two")
    write("data/glove.6B/glove.6B.50d.txt", "good" + " 1" * 50 + "\nbad" + " -1" * 50)
    write(
        "own/reviews.csv",
        "".join(f"{w} film {n},{w}\n" for n in range(40) for w in ("good", "bad", "ok")),
    )
    vectors = write("elsewhere/words.txt", "good 1 0\nbad 0 1")
    write("own/neighbour.py", probes.read_text())
    write("own/mine.py", "from neighbour import sentiboard_models")
    write(
        "own/board.toml",
        f"""
        dataset = "reviews.csv"
        seeds = 6
        [systems]
        slow = "slow(seconds=0.3)"
        downloaded = "glove + numpy_rnn(epochs=1)"
        absolute = "vectors('{vectors}') + logreg"
        relative = "vectors('../elsewhere/words.txt', pool=sum) + logreg"
        """,
    )
    command = ["run", "own/board.toml", "--plugin", "own/mine.py"]
    cli(*command, "--results", "local")
    with start(*command, "--scheduler", cluster.address) as client:
        wait_until(lambda: len([*Path("sentiboard-results").glob("runs/*.json")]) >= 4)
        cluster.workers["one"].kill()
        assert len([*Path("sentiboard-results").glob("runs/*.json")]) < 24
        assert client.wait(timeout=120) == 0
    assert predictions(sentiboard.report()) == predictions(sentiboard.report("local"))

    # The dataset, two files of vectors and two modules came once, and are not sent again.
    def parcels():
        return {
            p: p.stat().st_ctime_ns
            for p in cluster.root.glob("two/cache/sentiboard-cache/parcels/*/content")
        }

    assert (before := parcels())
    sentiboard.run(command[1], plugins=command[3], seeds=[9], scheduler=cluster.client)
    assert parcels() == parcels() | before
    assert len(parcels()) == 5


@pytest.mark.long
def test_crashes_and_time_limits_fail_one_run_and_no_worker(cluster, run, probes):
    cluster.add("one")
    systems = "faulty(how=[segfaults, hangs, raises])"
    board = run(systems, seeds=3, timeout=4, scheduler=cluster.client)
    assert board.runs == {"computed": 6, "reused": 0, "failed": 3}
    assert all("last words" in path.read_text() for path in Path().glob("*/logs/*.txt"))
    assert cluster.workers["one"].poll() is None

    assert run("slow(0.01)", seeds=150, scheduler=cluster.client).runs["computed"] == 150


def test_a_worker_clears_up_after_a_client_that_is_killed(cluster, probes):
    cluster.add("one")
    options = ["--plugin", probes, "--dataset", "numbered", "--system", "faulty(how=hangs)"]
    with start("run", *options, "--scheduler", cluster.address) as client:
        wait_until(lambda: sightings("fault"))
        client.kill()
    wait_until(lambda: is_gone(*sightings("fault")), seconds=20)
    wait_until(
        lambda: not any((cluster.root / "one/cache/sentiboard-cache/scratch").iterdir()), seconds=20
    )


@pytest.mark.long
def test_a_scheduler_that_is_lost_gives_one_error_and_keeps_the_finished_runs(cluster, probes, cli):
    cluster.add("one")
    options = ["--plugin", probes, "--dataset", "numbered", "--system", "faulty(how=hangs)"]
    options += ["--seeds", 3, "--jobs", 1]
    with start("run", *options, "--scheduler", cluster.address, stderr=subprocess.PIPE) as client:
        wait_until(lambda: sightings("fault"))
        cluster.client.close()
        cluster.scheduler.kill()
        _, messages = client.communicate(timeout=60)
    assert client.returncode == 2
    assert "lost the scheduler" in messages
    assert "Traceback" not in messages
    Path("mended").touch()
    assert "2 runs trained, 1 reused" in cli("run", *options).stderr


@pytest.mark.long
def test_a_worker_with_other_libraries_or_code_is_refused(cluster, run, write, tmp_path, caplog):
    write("old/numpy-1.0.dist-info/METADATA", "Name: numpy\nVersion: 1.0")
    cluster.add("old", PYTHONPATH=str(tmp_path / "old"))
    shutil.copytree(Path(sentiboard.__file__).parent, "edited/sentiboard")
    write(
        "edited/sentiboard/data/folds.py", Path("edited/sentiboard/data/folds.py").read_text() + "#"
    )
    cluster.add("edited", PYTHONPATH=str(tmp_path / "edited"))
    with pytest.raises(sentiboard.InputError, match="no worker can run it") as refusal:
        run("dice", scheduler=cluster.client)
    assert "numpy 1.0 against" in str(refusal.value)
    assert "Sentiboard's code" in str(refusal.value)

    cluster.add("sound")
    assert run("slow(0.3)", seeds=6, scheduler=cluster.client).runs["computed"] == 6
    assert "Refusing the worker" in caplog.text


def test_runs_that_need_a_gpu_go_to_the_worker_that_has_one(cluster, run, write, tmp_path):
    write("pretend/torch-9.dist-info/METADATA", "Name: torch\nVersion: 9")
    write(
        "pretend/torch.py",
        """
        class cuda:
            is_available = staticmethod(lambda: True)
            device_count = staticmethod(lambda: 1)
            get_device_name = staticmethod(lambda number: "a pretend card")
            mem_get_info = staticmethod(lambda number: (10**10, 10**10))

        def ones(*shape, device):
            import numpy
            return numpy.ones(shape)
        """,
    )
    cluster.add("plain", CUDA_VISIBLE_DEVICES="")
    cluster.add("gpu", PYTHONPATH=str(tmp_path / "pretend"), CUDA_VISIBLE_DEVICES="5")
    (result,) = run("placed", seeds=8, scheduler=cluster.client).results
    assert result.environment["device"] == "a pretend card"
    assert [a.run.training.history for a in result.answers.values()] == [[{"card": 5}]] * 8
