import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import sentiboard
from helpers import noisy, rows, stored

GOLD = np.random.default_rng(0).integers(3, size=3000)
USUAL = noisy(GOLD, 0.2, 5)


def edit_runs(folder, change):
    for path in Path(folder, "runs").iterdir():
        change(run := json.loads(path.read_text()))
        path.write_text(json.dumps(run))


def test_cells_merge_and_say_what_differs_between_environments():
    stored(GOLD, {"model": USUAL, "same": USUAL[::-1]}, folder="cells/a")
    stored(GOLD, {"model": noisy(GOLD, 0.2, 5, 1), "same": USUAL[::-1]}, folder="cells/b")
    stored(GOLD[:99], {"model": USUAL[:, :99]}, folder="cells/c")
    edit_runs("cells/a", lambda run: run.update(environment={"numpy": "2.0"}))
    edit_runs("cells/b", lambda run: run.update(environment={"numpy": "2.4"}))
    board = sentiboard.report("cells")
    assert "model (b) differs from model (a) in code; numpy 2.4 against 2.0." in str(board)
    apart = "made-up #2 is kept apart from made-up: it has other examples to train or score on."
    assert apart in str(board)
    assert rows(board)["same"]["seeds"] == [0, 1, 2, 3, 4]
    assert board.runs["reused"] == 20


def test_one_key_with_two_results_is_reported_and_neither_counts(cli):
    stored(GOLD, {"model": USUAL}, folder="a")
    shutil.copytree("a", "b")
    edit_runs("b", lambda run: run["seed"] == 1 and run["predictions"].reverse())
    (row,) = json.loads(cli("report", "a", "b", "a", "--format", "json", status=1).stdout)["rows"]
    assert (row["seeds"], row["rank"]) == ([0, 2, 3, 4], None)
    assert "different predictions under its key: a and b" in row["errors"]["1"]


@pytest.mark.parametrize(
    ("gold", "systems", "passed", "reason"),
    [
        (GOLD, {"model": USUAL, "new": USUAL}, True, "predictions unchanged"),
        (GOLD, {"model": noisy(GOLD, 0.17, 5, 1)}, True, "a drop of over 0.01 is ruled out"),
        (GOLD, {"model": noisy(GOLD, 0.25, 5, 1)}, False, "worse: -0.0"),
        (GOLD, {"model": noisy(GOLD, 0.205, 2, 1)}, False, "too little evidence to rule out"),
        (GOLD, {"model": noisy(GOLD, 0.1, 1, 1)}, False, "too little evidence: it takes two"),
        (GOLD, {"renamed": USUAL}, False, "missing"),
        (GOLD[1:], {"model": USUAL[:, 1:]}, False, "scored on different examples"),
    ],
)
def test_a_baseline_passes_only_what_the_evidence_clears(cli, gold, systems, passed, reason):
    stored(GOLD, {"model": USUAL}, folder="baseline")
    stored(gold, systems)
    done = cli("report", "--baseline", "baseline", "--format", "json", status=int(not passed))
    (ruling,) = json.loads(done.stdout)["baseline"]
    assert ruling["reason"].startswith(reason)
    assert (reason in done.stderr) != passed


def test_too_little_evidence_says_about_how_many_seeds_would_settle_it():
    def ruling(seeds, tolerance=0.004):
        """Both sides have the same scores, but on different examples."""
        old = noisy(GOLD, 0.2, seeds)
        errors = np.random.default_rng(1).permuted(old != GOLD, axis=1)
        stored(GOLD, {"model": old}, folder=f"baseline-{seeds}")
        stored(GOLD, {"model": (GOLD + errors) % 3}, folder=f"new-{seeds}")
        report = sentiboard.report(
            f"new-{seeds}", baseline=f"baseline-{seeds}", tolerance=tolerance
        )
        return report.rulings[0]

    needed = int(re.search(r"about (\d+) seeds", ruling(10).reason)[1])
    assert ruling(2 * needed).passed
    assert not ruling(needed // 2).passed


def test_more_seeds_are_not_advised_where_seeds_agree():
    stored(GOLD, {"model": USUAL[[0, 0]]}, folder="baseline")
    stored(GOLD, {"model": USUAL[[1, 1]]})
    (ruling,) = sentiboard.report(baseline="baseline", tolerance=0.015).rulings
    assert "more seeds would not settle it" in ruling.reason


def test_an_unchanged_cell_does_not_hide_a_worse_one():
    for folder in ("baseline", "cells/a"):
        stored(GOLD, {"model": USUAL}, folder=folder)
    stored(GOLD, {"model": noisy(GOLD, 0.4, 5)}, folder="cells/b")
    (worse,) = sentiboard.report("cells", baseline="baseline").regressions
    assert worse.system == "model (b)"


def test_an_older_leaderboard_never_stands_in_for_a_damaged_one():
    stored(GOLD, {"model": USUAL}), stored(GOLD, {"model": USUAL[::-1]})
    max(Path("sentiboard-results/boards").iterdir()).write_text("{")
    with pytest.raises(sentiboard.InputError, match=r"newest leaderboard .* is damaged"):
        sentiboard.report()


def test_a_baseline_is_never_held_to_itself():
    stored(GOLD, {"model": USUAL}, folder="cells/baseline")
    with pytest.raises(sentiboard.InputError, match="but those of the baseline itself"):
        sentiboard.report("cells", baseline="cells/baseline")
