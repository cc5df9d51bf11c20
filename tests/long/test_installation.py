"""Installing as a user would, away from the checkout. The git URL sees only what is committed."""

import os
import subprocess
import sys
import venv
from pathlib import Path

import pytest

pytestmark = pytest.mark.long

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_quickstart_runs_from_a_fresh_installation(tmp_path, monkeypatch, source):
    monkeypatch.undo()  # pip needs the network settings that other tests do without
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SENTIBOARD_CACHE", str(tmp_path / "cache"))
    requirement = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        subprocess.run([sys.executable, "-m", "pip", "wheel", "--no-deps", ROOT], check=True)
        (requirement,) = tmp_path.glob("*.whl")
    venv.create(tmp_path / "env", with_pip=True)
    scripts = tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin")
    subprocess.run([scripts / "pip", "install", "-q", requirement], check=True)

    table = subprocess.check_output([scripts / "sentiboard", "run", "quickstart"], encoding="utf-8")
    assert "torch-tree-subtrees" in table
    page = subprocess.check_output([scripts / "sentiboard", "report", "--format", "html"])
    assert page.startswith(b"<!doctype html>")
    assert not list((tmp_path / "env").glob("**/site-packages/plugins"))

    # The tox.ini of a new plugin gets Sentiboard from the same place.
    subprocess.run([scripts / "sentiboard", "new", "my-idea"], check=True)
    tox = [sys.executable, "-m", "tox", "-e", "baseline,guard"]
    guarded = subprocess.check_output(tox, cwd="my-idea", encoding="utf-8")
    assert guarded.count("predictions unchanged") == 2
