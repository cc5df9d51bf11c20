from pathlib import Path

import pytest

import sentiboard
from helpers import predictions, rows, sightings
from sentiboard import Dataset, Examples


def examples(name, labels):
    return Examples(texts=[f"{name} {n}" for n in range(len(labels))], labels=labels)


@pytest.mark.parametrize(("scored", "best"), [("test", 1), ("dev", 0)])
def test_the_scored_labels_cannot_change_the_choice(run, scored, best):
    """Train is mostly of the first class and dev of the second. Each setting answers one class."""
    splits = {"train": examples("train", "aaaabc" * 20), "dev": examples("dev", "abbbbc" * 3)}
    splits["test"], reports = examples("test", "abc" * 6), []
    for labels in ("aaaabc", "abbbbc", "abcccc"):
        dataset = Dataset(**splits | {scored: examples(scored, labels * 3)})
        board = run("answer(value=tune(0, 1, 2))", dataset=dataset, score=scored, metric="accuracy")
        reports.append((board.rows[0]["chosen"], board.rows[0]["trials"]))
    assert reports == [reports[0]] * 3
    assert reports[0][0] == f"answer(value={best})"


def test_trials_are_stored_and_the_winner_is_an_ordinary_row(run):
    systems = {"tuned": "dice(sides=tune(1, 2, 3), name=tune(a, b))", "other": "answer"}
    assert run(systems=systems, seeds=4, budget=4, dry_run=True).rows[0].to_train == 16
    board = run(systems=systems, seeds=4, budget=4)
    tuned = rows(board)["tuned"]
    assert board.runs == {"computed": 4 * 3 + 8, "reused": 0, "failed": 0}
    assert "on dev, in 4 trials of 6 settings" in str(board)
    assert max(tuned["trials"].values()) > min(tuned["trials"].values())
    assert sum(texts[0].startswith("dev") for texts in sightings("scored")) == 12

    Path(f"sentiboard-results/runs/{tuned['keys'][0]}.json").unlink()
    assert run(systems=systems, seeds=4, budget=4).runs["computed"] == 1
    plain = run(systems={"tuned": tuned["chosen"]}, seeds=4)
    assert plain.runs["computed"] == 0
    assert predictions(plain).items() <= predictions(board).items()


def test_no_choice_is_made_while_a_trial_has_failed(run, probes):
    (row,) = run("faulty(how=tune(raises, exits))").rows
    assert (row["status"], row["chosen"]) == ("failed", None)
    assert row["errors"]["0"].startswith("the trial how=raises: ZeroDivisionError")
    Path("mended").touch()
    assert run("faulty(how=tune(raises, exits))").runs == {"computed": 4, "reused": 2, "failed": 0}
    assert sentiboard.verify(plugins=probes).passed


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dataset": "numbered(resample=0.3)"}, "cannot be used with resample"),
        ({"score": "dev", "stop_fraction": 0}, "leaves none"),
        ({"set": ["dice.sides=tune(1, many)"]}, "expected a whole number, not many"),
        ({"set": ["dice.sides=tune()"]}, "tune takes the values"),
    ],
)
def test_tuning_that_cannot_be_fair_or_work_is_refused(run, options, message):
    with pytest.raises(sentiboard.InputError, match=message):
        run("dice(sides=tune(1, 2))", **options)


def test_phrases_are_distinct_labelled_and_whole():
    trees = [
        "(a (x the) (b (b very) (x so) (b dull)))",
        "(b (a good) (b (b very) (x so) (a dull)))",
    ]
    phrases = Examples(trees=trees).phrases("ab")
    assert dict(zip(phrases.texts, phrases.labels, strict=True)) == {
        "the very so dull": "a",
        "good very so dull": "b",
        "very": "b",
        "dull": "b",
        "very so dull": "b",
        "good": "a",
    }
    assert [" ".join(tree.leaves()) for tree in phrases.trees] == list(phrases.texts)
    assert phrases.trees[4] == phrases.trees[0][1]


def test_phrases_come_from_training_sentences_alone_and_mark_the_row(run):
    board = run("spy + echo", dataset="numbered(phrases=true)", seeds=1)
    (fitted,) = sightings("fit")
    assert len(fitted) == len(set(fitted)) == 90 + 90 + 3
    assert not any("dev" in text or "test" in text for text in fitted)
    assert (board.rows[0]["examples"], "†" in str(board)) == (30, True)
