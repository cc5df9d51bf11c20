import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

import sentiboard
from sentiboard.folders import data_folder

REAL_DATA = data_folder()
PROXIES = {name: os.environ.get(name) for name in ("https_proxy", "no_proxy")}
PROBES = Path(__file__).with_name("probes.py")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def one_thread():
    """Tests run side by side, and idle threads that spin would slow them many times over."""
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    threadpool_limits(1)


@pytest.fixture(autouse=True, scope="session")
def one_core():
    """Tests fill every core already, so a board's further workers would only cost their start."""
    worker = os.environ.get("PYTEST_XDIST_WORKER")
    if worker and hasattr(os, "sched_setaffinity"):
        cores = sorted(os.sched_getaffinity(0))
        os.sched_setaffinity(0, [cores[int(worker.removeprefix("gw")) % len(cores)]])


@pytest.fixture(autouse=True)
def sandbox(tmp_path, tmp_path_factory, monkeypatch):
    """A working folder and an empty data folder for each test, and no way out to the network."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SENTIBOARD_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("SENTIBOARD_CACHE", str(tmp_path_factory.getbasetemp() / "cache"))
    monkeypatch.setenv("SIGHTINGS", str(tmp_path_factory.mktemp("sightings")))
    monkeypatch.setenv("https_proxy", "http://127.0.0.1:1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def real_data(monkeypatch):
    """Point at the user's data folder, or skip if it lacks one of the named files."""

    def require(*names):
        if missing := [name for name in names if not (REAL_DATA / name).exists()]:
            pytest.skip(f"needs {missing[0]} in SENTIBOARD_DATA; `sentiboard fetch` downloads it")
        monkeypatch.setenv("SENTIBOARD_DATA", str(REAL_DATA))
        return REAL_DATA

    return require


@pytest.fixture
def hub(monkeypatch):
    """The way to the Hugging Face hub, and the name of a small model there."""
    from huggingface_hub import constants, hf_hub_download

    for name, value in PROXIES.items():
        monkeypatch.setenv(name, value) if value else monkeypatch.delenv(name)
    # A huge timeout overflows in the client, which some tests use directly.
    monkeypatch.setenv("HF_HUB_ETAG_TIMEOUT", "600")
    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 600)
    model = "sentence-transformers/all-MiniLM-L6-v2"
    try:
        hf_hub_download(model, "config.json")
    except OSError:
        pytest.skip("needs the Hugging Face hub")
    return model


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        return path

    return write


@pytest.fixture
def cli():
    """Run the real command, and check its exit status."""

    def cli(*arguments, status=0, **environment):
        done = subprocess.run(
            [sys.executable, "-m", "sentiboard", *map(str, arguments)],
            capture_output=True,
            encoding="utf-8",
            env={**os.environ, "PYTHONIOENCODING": "utf-8", **environment},
        )
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return cli


@pytest.fixture
def probes():
    return PROBES


@pytest.fixture
def run():
    """`sentiboard.run` on a small dataset, with the components of probes.py."""

    def run(*systems, **options):
        defaults = {"dataset": "numbered", "seeds": 2, "plugins": [PROBES], "progress": False}
        return sentiboard.run(**{**defaults, "systems": systems, **options})

    return run
