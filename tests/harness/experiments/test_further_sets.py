from pathlib import Path

import pytest

import sentiboard
from helpers import cued_table, sightings


def by_set(board):
    return {(row["split"], row["system"]): row for row in board.rows}


def test_one_fit_is_scored_on_every_set_with_its_own_columns_and_labels(run, write, probes):
    cued_table("own/home.csv")
    flipped = "".join(f"{'+' if n % 2 == 0 else 'x'};cue{n % 12} far {n}\n" for n in range(30))
    write("own/far.csv", f"mood;body\n{flipped}")
    cued_table("own/near.csv", classes=("GOOD", "Bad")[::-1], name="near", size=40)
    board_file = """
        dataset = "home.csv"
        [tests]
        far = 'table("far.csv", text=body, label=mood, labels={"+": good, x: bad})'
        [systems]
        learner = "learner"
        """
    board = run(board=write("own/b.toml", board_file), dataset=None, tests="own/near.csv")
    summary = [
        (r["split"], r["examples"], r["accuracy"]["mean"], r.get("change")) for r in board.rows
    ]
    assert summary == [("test", 24, 1, None), ("far", 30, 0, -1), ("own/near.csv", 40, 1, 0)]
    assert board.runs == {"computed": 2, "reused": 0, "failed": 0}
    assert "-1.000" in str(board).partition("every test set")[2]
    assert board.overall == []
    assert sentiboard.verify(plugins=probes, progress=False).passed


def test_a_new_test_set_changes_no_score_at_home_and_an_edited_one_is_scored_again(run):
    home = run("dice", dataset=cued_table("a.csv"))
    options = {"dataset": "a.csv", "tests": cued_table("b.csv", name="other")}
    assert run("dice", **options, dry_run=True).rows[0].why == "a new test set"
    assert run("dice", **options).rows[0]["keys"] == home.rows[0]["keys"]
    assert run("dice", **options).runs == {"computed": 0, "reused": 2, "failed": 0}
    cued_table("b.csv", name="other", size=50)
    assert run("dice", **options).rows[1]["examples"] == 50


@pytest.mark.parametrize(("division", "left"), [("", 30 + 2), ("folds=3", 30 + 2 + 3)])
def test_texts_that_were_learnt_from_are_left_out_and_counted(run, write, division, left):
    copies = [f"Train{n} {'abc'[n % 3]}ish!" for n in range(4)]
    copies += [f"dev{n} {'abc'[n % 3]}ish" for n in range(3)] + ["test0 aish", "test1 bish"]
    texts = [f"new text {n}" for n in range(30)] + copies
    write("b.csv", "text,label\n" + "".join(f"{t},{'abc'[n % 3]}\n" for n, t in enumerate(texts)))
    board = run("hasty", dataset=f"numbered({division})", tests="b.csv")
    assert board.rows[1]["examples"] == left
    assert f"Left out {39 - left} of the 39 examples" in str(board)


def test_labelled_phrases_count_as_learnt_only_if_some_row_trains_on_them(run, write, probes):
    write(
        "b.csv", "text,label\ntrain3,a\n" + "".join(f"new {n},{'abc'[n % 3]}\n" for n in range(9))
    )
    options = {"tests": "table('b.csv', trees=balanced)", "seeds": 1}
    assert run("hasty", **options).rows[1]["examples"] == 10
    board = run("hasty", "stopper", **options)
    assert [row["examples"] for row in board.rows[2:]] == [9, 9]
    assert sentiboard.verify(plugins=probes, progress=False).passed


def test_under_folds_a_further_set_counts_once_in_its_interval(run):
    cued_table("a.csv")
    tests = cued_table("b.csv", name="other", cues=36)
    once, pooled = (
        run("hasty", dataset=spec, tests=tests).rows[1]
        for spec in ("a.csv", "table(a.csv, folds=4)")
    )
    assert pooled["examples"] == once["examples"] == 120
    for part in ("mean", "low", "high"):
        assert pooled["macro_f1"][part] == pytest.approx(once["macro_f1"][part])
    assert "cue" in sentiboard.report().render("html")


def test_a_dataset_with_splits_gives_the_split_that_the_board_scores(run):
    cued_table("b/train.csv", name="one", size=60)
    cued_table("b/dev.csv", name="two", size=40)
    cued_table("b/test.csv", name="three", size=30)
    for score, size in [("test", 30), ("dev", 40)]:
        board = run("hasty", dataset=cued_table("a.csv"), tests="b", score=score)
        assert board.rows[1]["examples"] == size


def test_a_set_of_one_class_is_scored_and_its_change_is_qualified(run):
    tests = cued_table("b.csv", name="other", classes=["bad"])
    board = run("hasty", dataset=cued_table("a.csv"), tests=f"table('{tests}', label=label)")
    assert board.rows[1]["unscored_classes"] == ["good"]
    assert "do not have examples of the same classes" in str(board)


def test_rows_that_cannot_answer_a_further_set_are_skipped_there(run, write):
    write("b.csv", "text,label\n" + "".join(f"new {n},{'abc'[n % 3]}\n" for n in range(30)))
    texts = sentiboard.load("numbered", plugins=Path(__file__).parents[2] / "probes.py").test.texts
    write("given.csv", "text,answer\n" + "".join(f"{text},a\n" for text in texts))
    systems = {"file": "predictions('given.csv', label=answer)", "tree": "spy(nltk) + echo"}
    found = by_set(run(systems=systems, tests="b.csv"))
    assert found["test", "file"]["status"] == found["test", "tree"]["status"] == "ok"
    assert "its answers are for numbered" in found["b.csv", "file"]["skipped"]
    assert "needs parse trees" in found["b.csv", "tree"]["skipped"]


def test_compare_and_the_baseline_tell_the_sets_apart(run):
    options = {"dataset": cued_table("a.csv"), "tests": {"far": cued_table("b.csv", name="far")}}
    run("hasty", "answer", **options, results="old")
    board = run("hasty", "answer", **options)
    assert "scored on test" in board.compare("hasty", "answer").setting
    assert "scored on far" in board.compare("hasty", "answer", dataset="far").setting
    rulings = sentiboard.report(baseline="old").rulings
    assert [(r.dataset, r.passed) for r in rulings[::2]] == [("a.csv", True), ("a.csv → far", True)]


@pytest.mark.parametrize(
    ("tests", "message"),
    [
        ("table(b.csv, labels={good: fine})", "not classes of the training data: 'fine'"),
        ("table(b.csv, folds=3)", "only scored, so it takes no folds"),
        ("table(copy.csv)", "every one of its texts is in the training data"),
        ({"dev": "b.csv"}, "'dev' names a split"),
    ],
)
def test_a_set_that_cannot_be_scored_is_refused_before_training(run, tests, message):
    cued_table("b.csv", name="other")
    cued_table("copy.csv")
    with pytest.raises(sentiboard.InputError, match=message):
        run("learner", dataset=f"table({cued_table('a.csv')}, folds=2)", tests=tests)
    assert not sightings("learner")


def test_a_group_that_was_trained_on_is_left_out(run, write):
    for name, users in [("a", range(40)), ("b", range(30, 60))]:
        lines = "".join(f"{name} {user} {n},{n},u{user}\n" for user in users for n in (0, 1))
        write(f"{name}.csv", f"text,label,user\n{lines}")
    options = {"dataset": "table(a.csv, group=user, folds=2)", "tests": "table(b.csv, group=user)"}
    assert run("hasty", **options).rows[1]["examples"] == 40


def test_a_set_that_is_only_scored_is_not_asked_how_to_split_it(run, write):
    lines = "".join(f"new {n},{('bad', 'good')[n % 2]},u{n % 15},test\n" for n in range(60))
    write("b.csv", f"text,label,author,split\n{lines}")
    board = run("hasty", dataset=cued_table("a.csv"), tests="b.csv")
    assert (board.rows[1]["examples"], board.tables[1].examples.group_count) == (60, 15)
