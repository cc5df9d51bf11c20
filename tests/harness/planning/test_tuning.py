from pathlib import Path

import pytest

import sentiboard
from helpers import predictions, rows, sightings, start, wait_until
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
        ({"dataset": "numbered(folds=3)", "stop_fraction": 0}, "leaves none"),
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


@pytest.mark.parametrize(("system", "phrases"), [("stopper", "false"), ("dice", "true")])
def test_scored_texts_among_the_training_phrases_are_counted_or_refused(
    run, write, system, phrases
):
    def treebank(repeats):
        write("bank/train.txt", "".join(f"({n % 2} (1 w{n}) (0 x))\n" for n in range(40)))
        words = [f"w{n}" if n < repeats else f"(0 new{n}) (0 x)" for n in range(20)]
        write("bank/test.txt", "".join(f"({n % 2} {w})\n" for n, w in enumerate(words)))
        write("bank/dev.txt", "(0 (0 other) (0 x))")
        return f"table(bank, format=trees, phrases={phrases})"

    assert "2 of test in train's phrases" in str(run(system, dataset=treebank(2)))
    with pytest.raises(
        sentiboard.InputError, match="3 of the 20 test examples are also in train's"
    ):
        run(system, dataset=treebank(3))


def test_a_dry_run_of_a_shard_counts_what_the_shard_trains(run):
    for shard in ("3/3", "1/3", "2/3"):
        expected = run("slow(tune(0, 0.001))", shard=shard, dry_run=True).rows
        trained = run("slow(tune(0, 0.001))", shard=shard).runs["computed"]
        assert sum(row.to_train for row in expected) == trained


@pytest.mark.parametrize(("seeds", "finished"), [([0, 1], "0/2"), ([0, 2, 3, 1], "1/4")])
def test_a_tuned_row_that_is_killed_shows_what_it_finished(run, write, probes, seeds, finished):
    """Seed 1 hangs: in a trial if it is among the first three, and otherwise after the choice."""
    row = "systems.t = 'faulty(how=tune(hangs))'"
    board = write("b.toml", f"dataset = 'numbered'\nseeds = {seeds}\n{row}")
    with start("run", board, "--plugin", probes, "--results", "all/killed", "--jobs", 1) as parent:
        wait_until(lambda: sightings("fault"))
        parent.kill()
    assert finished in str(sentiboard.report("all"))
    Path("mended").touch()
    run(board=board, seeds=None, results="all/whole")
    assert [(r["system"], r["status"]) for r in sentiboard.report("all").rows] == [("t", "ok")]


def test_check_refuses_tuning(probes):
    with pytest.raises(sentiboard.InputError, match="check takes no tune"):
        sentiboard.check("spy(tune(text, tokens)) + echo", plugins=probes)
