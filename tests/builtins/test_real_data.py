"""Figures that the original recipes give. These skip where the data has not been fetched."""

import pytest

import sentiboard
from helpers import rows

GLOVE = "glove.6B/glove.6B.50d.txt"


@pytest.mark.parametrize(
    ("name", "sizes"), [("sst2", [6920, 872, 1821]), ("sst5", [8544, 1101, 2210])]
)
@pytest.mark.long
def test_sst_has_its_official_sizes(real_data, name, sizes):
    real_data("trees")
    dataset = sentiboard.load(f"{name}(overlap=keep)")
    assert [len(split) for split in dataset.splits.values()] == sizes
    assert any("\xa0" in word for word in dataset.train.corpus.vocabulary)


def test_a_copy_of_sst_with_dev_appended_to_train_is_refused(real_data, write, monkeypatch):
    trees = real_data("trees") / "trees"
    train, dev, test = ((trees / f"{n}.txt").read_text("utf-8") for n in ("train", "dev", "test"))
    for name, text in (("train", train + dev), ("dev", dev), ("test", test)):
        write(f"data/trees/{name}.txt", text)
    monkeypatch.setenv("SENTIBOARD_DATA", "data")
    with pytest.raises(
        sentiboard.InputError, match="1,101 of the 1,101 dev examples are also in train"
    ):
        sentiboard.load("sst3")


def test_no_review_is_on_two_sides(real_data):
    real_data("all_sentiment_shuffled.txt")
    train, dev, test = (set(split.texts) for split in sentiboard.load("reviews").splits.values())
    assert len(train | dev | test) == len(train) + len(dev) + len(test)
    assert len(test) / len(train) == pytest.approx(20 / 72, abs=0.01)


@pytest.mark.long
def test_the_reference_regressions_reproduce(real_data):
    real_data("trees", GLOVE)
    options = {"set": {"glove.dim": 50}, "progress": False}
    on_dev = sentiboard.run(
        "reference-sst", only=["unigram-logreg", "glove-logreg"], seeds=1, **options
    )
    assert rows(on_dev)["unigram-logreg"]["macro_f1"]["mean"] == pytest.approx(0.518, abs=0.003)
    assert rows(on_dev)["glove-logreg"]["macro_f1"]["mean"] == pytest.approx(0.420, abs=0.003)
    assert "Vectors from glove cover 88.3% of the training tokens" in on_dev.render()
    resampled = sentiboard.run(
        "reference-sst", dataset="sst3(resample=0.3)", only="glove-logreg", **options
    )
    assert resampled.rows[0]["macro_f1"]["mean"] == pytest.approx(0.433, abs=0.01)
