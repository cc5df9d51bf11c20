"""Data in which a model could score well without having learnt anything."""

import hashlib
import random

import pandas as pd
import pytest

import sentiboard
from helpers import sightings
from sentiboard import Dataset, Examples, InputError

FORMS = ["{}", "{}!", "RT @ann: {} https://t.co/1", "{} !", "{} 👍"]


def arbitrary(count, seed=0):
    """Texts whose labels can only be memorised."""
    rng = random.Random(seed)
    texts = [" ".join(f"w{rng.getrandbits(30):x}" for _ in range(5)) for _ in range(count)]
    return pd.DataFrame({"text": texts, "label": [rng.choice("ab") for _ in texts]})


def with_copies(frame, forms=FORMS):
    return pd.concat(frame.assign(text=frame.text.map(form.format)) for form in forms)


def examples(frame, **columns):
    return Examples(texts=frame.text, labels=frame.label, **columns)


def test_near_copies_stay_on_one_side_and_are_one_draw_of_the_bootstrap(run):
    board = run("ngrams + logreg", dataset=with_copies(arbitrary(500)))
    (row,) = board.rows
    assert row["examples"] == 500
    assert row["accuracy"]["low"] < 0.5 < row["accuracy"]["high"]
    assert row["accuracy"]["high"] - row["accuracy"]["low"] > 0.17, "as for 100 texts, not 500"


def test_without_near_copies_the_split_is_that_of_the_first_release():
    frame = arbitrary(300)
    dataset = sentiboard.load(pd.concat([frame, frame[:40].assign(text=frame.text.str.upper())]))
    texts = "\n".join(text for split in dataset.splits.values() for text in split.texts)
    assert hashlib.sha256(texts.encode()).hexdigest()[:12] == "7f6b734c230f"


@pytest.fixture
def overlapping():
    """Five test texts and two of dev are in train, and three test texts are in dev."""
    train, dev, test = arbitrary(200, 1), arbitrary(50, 2), arbitrary(100, 3)
    train = pd.concat([train, with_copies(test[:5], FORMS[1:3]), with_copies(dev[:2], ["{}."])])
    dev = pd.concat([dev, with_copies(test[-3:], ["{}?"])])
    for name, frame in {"train": train, "dev": dev, "test": test}.items():
        frame.to_csv(f"{name}.csv", index=False)
    return "table(train.csv, dev=dev.csv, test=test.csv{})"


def test_copies_of_scored_texts_are_dropped_from_train_and_counted(run, overlapping):
    board = run("dice", dataset=overlapping.format(""), seeds=1)
    assert (len(sightings("dice")[0]["train"]), board.rows[0]["examples"]) == (200, 100)
    assert "Dropped 12 of the 212 training examples" in board.render()
    assert "2 of dev in train, 5 of test in train, 3 of test in dev" in board.render()


def test_overlap_keep_keeps_them(run, overlapping):
    run("dice", dataset=overlapping.format(", overlap=keep"), seeds=1)
    assert len(sightings("dice")[0]["train"]) == 212


def test_dev_loses_its_copies_of_test_for_stopping_but_not_for_scoring(run, overlapping):
    tuned = run("dice(sides=tune(1, 2))", dataset=overlapping.format(""), seeds=1, jobs=1)
    on_dev = run("dice", dataset=overlapping.format(""), score="dev", seeds=1)
    assert [len(texts) for texts in sightings("scored")] == [50, 50, 100, 53]
    assert (tuned.rows[0]["examples"], on_dev.rows[0]["examples"]) == (100, 53)


@pytest.mark.parametrize("overlap", ["drop", "keep"])
def test_over_a_tenth_is_refused_either_way(overlap):
    frame = arbitrary(100)
    frame.to_csv("train.csv", index=False)
    pd.concat([arbitrary(89, 1), with_copies(frame[:11], ["{}."])]).to_csv("test.csv", index=False)
    with pytest.raises(InputError, match="11 of the 100 test examples are also in train"):
        sentiboard.load(f"table(train.csv, test=test.csv, overlap={overlap})")


def test_a_group_that_reaches_into_test_leaves_train():
    train = examples(arbitrary(100), groups=[n // 4 for n in range(100)])
    test = examples(arbitrary(50, 1), groups=[0, *range(100, 149)])
    dataset = sentiboard.load(Dataset(train, examples(arbitrary(20, 2)), test))
    assert (len(dataset.train), "0" in dataset.train.groups) == (96, False)


def test_a_phrase_that_is_a_scored_sentence_is_not_trained_on(run, write):
    def trees(name, count):
        return [f"({'ab'[n % 2]} (a (a {name}{n}) (a film)) (b indeed))" for n in range(count)]

    write("d/train.txt", "\n".join(trees("old", 40)))
    write("d/test.txt", "\n".join([*trees("new", 20), "(b (a (a Old3) (a film)) (a !))"]))
    write("d/dev.txt", "\n".join(trees("other", 20)))
    run("dice", dataset="table(d, phrases=true)", seeds=1)
    run("dice", dataset="table(d, phrases=true, overlap=keep)", seeds=1)
    dropped, kept = (set(seen["train"]) for seen in sightings("dice"))
    assert kept - dropped == {"old3 film"}

    write("d/dev.txt", "\n".join([*trees("other", 20), "(b (a (a old5) (a film)) (a ?))"]))
    run("dice(sides=tune(1))", dataset="table(d, phrases=true)", seeds=1)
    assert kept - set(sightings("dice")[2]["train"]) == {"old3 film", "old5 film"}


def test_phrases_do_not_narrow_the_interval_of_resampled_splits(run):
    sentences, phrases = (
        run("slow(0)", dataset=f"numbered(resample=0.3, phrases={phrases})", seeds=5).rows[0]
        for phrases in ("false", "true")
    )
    assert sentences["macro_f1"] == phrases["macro_f1"]


def test_a_class_that_the_scored_set_lacks_is_named(run):
    frame = pd.concat([arbitrary(200), arbitrary(2, 1).assign(label="seldom")])
    board = run("answer", dataset=frame)
    assert board.rows[0]["unscored_classes"] == ["seldom"]
    assert "has no example of them: seldom." in board.render()
    assert "since test has no example of them: seldom." in str(sentiboard.inspect(frame))


@pytest.mark.parametrize(
    ("endings", "clue"),
    [
        ({"a": [" #bad"], "b": [" #good"]}, "'good' means b"),
        ({"a": [""], "b": [" (verified)"]}, "'verified' means b"),
        ({"a": [" 1 star", " 2 star"], "b": [" 4 star", " 5 star"]}, "'5' means b"),
        ({"a": [" bad", "", ""], "b": [" good", "", ""]}, None),
    ],
)
def test_a_token_that_gives_nearly_every_label_away_is_named(run, endings, clue):
    frame, rng = arbitrary(300), random.Random(0)
    frame.text += [rng.choice(endings[label]) for label in frame.label]
    board = run("answer", dataset=frame)
    report = " ".join(board.render().split())
    assert "means" not in board.render(text=False)
    assert clue in report if clue else "away" not in report
