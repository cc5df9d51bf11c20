"""Which row `save` trains, on which examples, and what it says."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import sentiboard
from sentiboard import InputError
from sentiboard.scoring.calibration import calibrate

TOY = "toy(size=300)"
TUNED = "ngrams(min_count=tune(60, 1)) + logreg(C=30)"
CHOSEN = "ngrams(min_count=1) + logreg(C=30)"


def card():
    return Path("model/README.md").read_text(encoding="utf-8")


def test_the_command_trains_the_tuned_setting_on_every_example(cli):
    row = sentiboard.run(dataset=TOY, systems={"words": TUNED, "floor": "majority"}, seeds=2).rows[
        0
    ]
    said = cli("save", "words", "--output", "model")
    assert "trained on all 300 labelled examples" in said.stderr
    restored = sentiboard.restore("model")
    assert restored.spec == row["chosen"] == CHOSEN
    test = sentiboard.load(TOY).test
    assert np.mean(np.array(restored.predict(test.texts)) == test.labels) > row["accuracy"]["mean"]
    score = row["macro_f1"]
    assert "{mean:.3f}, with a 95% interval from {low:.3f} to {high:.3f}".format(**score) in card()
    assert "from the board's runs" in card()
    assert "flattered by being picked" in card()


@pytest.mark.parametrize("division", ["folds=3", "resample=0.3", "train_size=50"])
def test_however_the_board_divided_them(division):
    systems = {"words": "ngrams + logreg(C=tune(1, 30))"}
    sentiboard.run(dataset=f"toy(size=300, {division})", systems=systems, seeds=1)
    assert sentiboard.save("words", "model").trained_on == 300


def test_a_model_that_stops_early_says_how_many_it_set_aside():
    systems = {"tree": "learned(dim=4) + numpy_tree(subtrees=true, epochs=2)"}
    sentiboard.run(dataset=TOY, systems=systems, seeds=1)
    saved = sentiboard.save("tree", "model")
    assert saved.trained_on + saved.calibration.examples == 300
    assert f"trained on {saved.trained_on} of the 300" in card()


def write_rare_class(write, name, count, seed):
    """A tenth are rare. The word "hint" makes that likelier, but still less likely than not."""
    rng = np.random.default_rng(seed)
    is_rare = rng.random(count) < 0.1
    has_hint = rng.random(count) < np.where(is_rare, 0.8, 0.2)
    names = ["".join(letters) for letters in rng.choice(list("abcdefgh"), (count, 8))]
    rows = zip(np.where(has_hint, "hint", "plain"), names, is_rare, strict=True)
    lines = [f"{word} {name},{'*rare*' if rare else 'usual'}\n" for word, name, rare in rows]
    return write(name, "body,label\n" + "".join(lines))


def test_calibration_undoes_class_weights_and_keeps_the_decisions(write):
    write_rare_class(write, "rare.csv", 3000, seed=0)
    dataset, spec = "table('rare.csv', text=body)", "ngrams(min_count=5) + logreg"
    sentiboard.run(dataset=dataset, systems={"words": spec}, seeds=1)
    sentiboard.save("words", "model")
    restored = sentiboard.restore("model")
    truth = [0.08 / (0.08 + 0.18), 0.02 / (0.02 + 0.72)]
    assert sentiboard.fit(spec, dataset).predict_proba(["hint"])[0, 0] > 0.7
    assert_allclose(restored.predict_proba(["hint", "plain"])[:, 0], truth, atol=0.06)
    assert restored.predict(["hint", "plain"]) == ["*rare*", "usual"]
    assert restored.text_column == "body"
    assert r"\*rare\*" in card()


def test_calibration_finds_a_known_distortion():
    rng = np.random.default_rng(0)
    truth = rng.dirichlet([3, 1, 0.5], 5000)
    gold = rng.multinomial(1, truth).argmax(axis=1)
    distorted = truth**3 * [1, 5, 20]
    distorted /= distorted.sum(axis=1, keepdims=True)
    corrected = calibrate(distorted, gold, np.bincount(gold))(distorted)
    assert np.abs(corrected - truth).mean() < 0.015


def test_it_says_when_the_data_is_not_that_of_the_board(write):
    write_rare_class(write, "rare.csv", 200, seed=0)
    sentiboard.run(dataset="rare.csv", systems={"words": "ngrams + logreg"}, seeds=1)
    write_rare_class(write, "rare.csv", 250, seed=1)
    assert sentiboard.save("words", "model").trained_on == 250
    assert "The data has changed" in card()


def test_a_row_that_cannot_be_saved_is_refused_with_its_cause(write):
    test = sentiboard.load(TOY).test
    write("answers.tsv", "text\tlabel\n" + "".join(f"{text}\tneutral\n" for text in test.texts))
    sentiboard.run(dataset=TOY, systems={"given": "predictions('answers.tsv')"})
    with pytest.raises(InputError, match="made elsewhere"):
        sentiboard.save("given", "model")
    sentiboard.run(dataset={"a": TOY, "b": "toy(size=200)"}, systems="majority", seeds=1)
    with pytest.raises(InputError, match="did you mean 'majority'"):
        sentiboard.save("majorty", "model")
    with pytest.raises(InputError, match="--dataset where to train majority: a, b"):
        sentiboard.save("majority", "model")
    assert not Path("model").exists()
    assert sentiboard.save("majority", "model", dataset="b").trained_on == 200


def test_fit_tunes_on_dev_and_says_how_many_examples_it_used(caplog):
    assert sentiboard.fit(TUNED, TOY).spec == CHOSEN
    assert f"trained on {len(sentiboard.load(TOY).train)} of the 300" in caplog.text
