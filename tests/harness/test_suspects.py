"""`sentiboard inspect --suspects`"""

import codecs
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sentiboard

TOPICS = ("card", "loan", "fraud")


def examples(size, flipped=(), seed=0):
    """Each text has one word that tells its topic, among others that tell nothing."""
    random = np.random.default_rng(seed)
    texts = []
    labels = []
    for row in range(size):
        noise = [f"w{number}" for number in random.integers(60, size=5)]
        texts.append(" ".join([TOPICS[row % 3], *noise]))
        labels.append(TOPICS[(row + 1) % 3] if row in flipped else TOPICS[row % 3])
    return pd.DataFrame({"text": texts, "label": labels})


def suspects(frame, **options):
    return sentiboard.inspect(frame, suspects=True, progress=False, **options)


def test_wrong_labels_come_first_in_every_split(cli):
    examples(150, flipped=[4, 77]).to_csv("train.csv", index=False)
    test = examples(60, flipped=[9], seed=1)
    test.assign(id=[f"t{row}" for row in range(60)]).to_csv("test.csv", index=False)
    cli("inspect", 'table("train.csv", test="test.csv")', "--suspects", "--output", "found.csv")
    assert Path("found.csv").read_bytes().startswith(codecs.BOM_UTF8)
    found = pd.read_csv("found.csv").fillna("")
    assert found.gold_probability.is_monotonic_increasing
    assert set(map(tuple, found[["split", "row", "id", "gold", "likelier"]][:3].values)) == {
        ("train", 5, "", "fraud", "loan"),
        ("train", 78, "", "card", "fraud"),
        ("test", 10, "t9", "loan", "card"),
    }
    refusal = cli("inspect", "train.csv", "--suspects", "--output", "test.csv", status=2)
    assert "not an earlier list of suspects" in refusal.stderr


def test_copies_and_groups_cannot_vouch_for_each_other():
    copies = pd.DataFrame({"text": [f"card zork{'!' * n}" for n in range(12)], "label": "loan"})
    letters = "abcdefghijkl"
    group = pd.DataFrame({"text": [f"fraud quux {x}" for x in letters], "label": "card"})
    frame = pd.concat([copies, group.assign(author="ann"), examples(150)])
    found = suspects(sentiboard.table(frame, group="author", label="label"))
    assert {row["row"] for row in found.rows[:24]} == set(range(1, 25))


def test_a_class_that_no_other_fold_has_is_not_judged():
    lone = pd.DataFrame({"text": ["card w1 w2"], "label": "rare"})
    found = suspects(pd.concat([lone, examples(60, flipped=[3])]))
    assert "rare" not in found.to_frame().gold.tolist()
    assert np.isnan(found.probabilities[0]).all()
    assert "no example in another fold: 1." in " ".join(found.render().split())
    assert found.rows[0]["text"] in found.render()


def test_any_system_with_probabilities_can_judge():
    dataset = sentiboard.table(examples(90, flipped=[7, 50])).using(folds=3)
    found = suspects(dataset, system="ngrams + logreg")
    assert (found.judge, found.folds) == ("ngrams + logreg", 3)
    assert {row["row"] for row in found.rows[:2]} == {8, 51}
    with pytest.raises(sentiboard.InputError, match="gives no probabilities"):
        suspects(dataset, system="ngrams + sklearn(RidgeClassifier)")


@pytest.mark.long
def test_flipped_labels_of_banking77_are_found(real_data):
    import flipped_labels

    real_data("banking77")
    shares = flipped_labels.ours_and_unigrams("banking77", 0, "probabilities.npz")
    assert shares["Sentiboard"][0] > max(0.93, shares["Unigram regression"][0])
