import json
import shutil
from pathlib import Path

import pytest

import sentiboard
from helpers import predictions


def test_a_damaged_run_is_named_and_trained_again(run, caplog):
    before = predictions(run("dice"))
    damaged = next(Path("sentiboard-results/runs").iterdir())
    damaged.write_bytes(damaged.read_bytes()[:50])
    assert sentiboard.report().rows[0]["status"] == "partial"
    assert damaged.name in caplog.text
    again = run("dice")
    assert (again.runs["computed"], predictions(again)) == (1, before)


def test_a_newer_format_is_refused(run):
    run("dice")
    (manifest,) = Path("sentiboard-results/boards").iterdir()
    manifest.write_text(json.dumps({"format": 3}))
    with pytest.raises(sentiboard.InputError, match="has format 3; upgrade Sentiboard"):
        sentiboard.report()


def test_folders_merge_seed_by_seed_and_keep_other_systems_apart(run):
    run(systems={"row": "dice"}, seeds=[0, 1], results="a")
    run(systems={"row": "dice"}, seeds=[1, 2], results="b")
    run(systems={"row": "answer"}, seeds=[3], results="c")
    merged = sentiboard.report("a", "b", "c")
    seeds = {row["system"]: row["seeds"] for row in merged.rows}
    assert seeds == {"row (a)": [0, 1, 2], "row (c)": [3]}

    shutil.copytree("b", "a", dirs_exist_ok=True)
    assert run("dice", seeds=3, results="a").runs["computed"] == 0


def test_rows_scored_on_other_examples_get_a_table_of_their_own(run):
    run("dice", dataset={"same-name": "numbered"}, results="a")
    run("dice", dataset={"same-name": "numbered(rare_in_test=false)"}, results="b")
    assert len(sentiboard.report("a", "b").tables) == 2
