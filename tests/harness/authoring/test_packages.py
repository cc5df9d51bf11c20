import subprocess
import sys
from pathlib import Path

import pytest

import sentiboard
from helpers import rows
from sentiboard.testing import assert_conforms

EXAMPLE = Path(__file__).parents[3] / "plugins" / "example"
OTHER_KINDS = ["metric", "torch", "featurizer", "dataset"]


@pytest.fixture
def install(tmp_path, monkeypatch):
    def install(folder):
        offline = ["--no-deps", "--no-build-isolation", "--no-index", "--target", "site"]
        subprocess.run([sys.executable, "-m", "pip", "install", "-q", *offline, folder], check=True)
        monkeypatch.syspath_prepend(tmp_path / "site")
        monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))

    return install


@pytest.mark.long
def test_the_example_is_built_installed_and_found_on_a_board(install, cli):
    install(EXAMPLE)
    assert "dan  " in (listing := cli("list").stdout)
    assert listing.count("[sentiboard-example]") == 3
    systems = {
        "plain": "ngrams + logreg",
        "marked": "negation + logreg",
        "dan": "learned + dan(hidden=32)",
    }
    board = rows(sentiboard.run(dataset="hotel", systems=systems, seeds=2, jobs=1))
    assert board["marked"]["accuracy"]["mean"] == 1
    assert board["plain"]["accuracy"]["mean"] < 0.7 < board["dan"]["accuracy"]["mean"]
    assert_conforms("[hotel, negation, dan]")


@pytest.mark.parametrize(
    "kind",
    ["model", *(pytest.param(kind, marks=pytest.mark.long) for kind in OTHER_KINDS)],
)
def test_a_new_package_passes_its_tests_and_installs(install, cli, kind):
    cli("new", "my-idea", "--kind", kind)
    subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd="my-idea", check=True)
    install("./my-idea")
    offered = "model" if kind == "torch" else kind
    assert f"my_idea ({offered} from sentiboard-my-idea)" in cli("list", "my_idea").stdout
    assert "0 failed" in cli("run", "my-idea/board.toml", "--seeds", "1").stderr


@pytest.mark.parametrize(
    ("name", "message"), [("3d", "cannot name"), ("logreg", "already"), ("taken", "exists")]
)
def test_new_overwrites_and_shadows_nothing(cli, write, name, message):
    write("taken/notes.txt", "mine")
    assert message in cli("new", name, status=2).stderr
