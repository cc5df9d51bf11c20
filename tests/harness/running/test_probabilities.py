from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sentiboard
from sentiboard import Dataset, Examples, InputError

TOY = {"dataset": "toy(size=200)", "seeds": 3, "progress": False}
MODELS = """
    import numpy as np
    import sentiboard
    from sentiboard_builtins.models.majority import Majority

    class Logits(Majority):
        predicts_likeliest = False
        def predict_proba(self, X):
            return np.tile([2.0, -1.0, 0.5], (len(X), 1))

    class Contrary(Majority):
        def predict(self, X):
            return self.predict_proba(X).argmin(axis=1)

    @sentiboard.hookimpl
    def sentiboard_models():
        return {"logits": Logits, "contrary": Contrary}
    """


def test_they_are_stored_as_one_plain_array_for_seeds_that_agree():
    sentiboard.run(systems="ngrams + logreg", **TOY)
    (path,) = Path("sentiboard-results/probabilities").iterdir()
    stored = np.load(path, allow_pickle=False)
    system = sentiboard.fit("ngrams + logreg", TOY["dataset"])
    fresh = system.predict_proba(sentiboard.load(TOY["dataset"]).test.texts)
    assert (stored.dtype, stored.shape) == (np.float32, (40, 3))
    assert stored == pytest.approx(fresh, abs=1e-6)


@pytest.mark.parametrize("harm", [Path.unlink, lambda path: path.write_bytes(b"\x93NUMPY")])
def test_lost_ones_show_a_dash_and_are_made_again(harm):
    options = {"systems": "majority", "metric": "brier", **TOY}
    before = sentiboard.run(**options).rows[0]["brier"]
    harm(next(Path("sentiboard-results/probabilities").iterdir()))
    assert sentiboard.report().rows[0]["brier"]["mean"] is None
    assert not sentiboard.verify(sample=0).passed
    assert sentiboard.run(**options).rows[0]["brier"] == before


def test_a_class_that_train_lacks_gets_probability_zero():
    train = Examples(texts=[f"{word} {n}" for n, word in enumerate("ac" * 20)], labels="ac" * 20)
    system = sentiboard.fit("ngrams + logreg", Dataset(train, classes="abc"))
    ((a, b, c),) = system.predict_proba(["c"])
    assert b == 0 < a < c


def test_a_fitted_model_without_them_says_so():
    system = sentiboard.fit("ngrams + sklearn(LinearSVC)", TOY["dataset"])
    with pytest.raises(InputError, match="gives no probabilities"):
        system.predict_proba(["a text"])


def test_unusable_ones_cost_a_row_only_the_metrics_that_need_them(write, capfd):
    board = sentiboard.run(systems="logits", plugins=write("m.py", MODELS), show="brier", **TOY)
    assert (board.rows[0]["status"], board.rows[0]["brier"]["mean"]) == ("ok", None)
    assert "Ignoring predict_proba() of Logits" in capfd.readouterr().err


def test_a_subclass_with_its_own_predict_is_scored_by_it(write):
    board = sentiboard.run(systems=["contrary", "majority"], plugins=write("m.py", MODELS), **TOY)
    assert len({result.first.classes[0] for result in board.results}) == 2


def test_given_answers_bring_their_own(run):
    test = sentiboard.load(TOY["dataset"]).test
    shares = pd.get_dummies(test.labels, prefix="p") * 0.7 + 0.1
    shares.assign(text=test.texts).to_csv("answers.csv", index=False)
    (row,) = run("predictions(answers.csv)", dataset=TOY["dataset"], show="log_loss").rows
    assert (row["accuracy"]["mean"], row["log_loss"]["mean"]) == (1, pytest.approx(-np.log(0.8)))
