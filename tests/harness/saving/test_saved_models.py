"""What a saved model holds, and that it needs nothing else."""

import json
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import sentiboard
from saved_models import TEXTS, probabilities_of, save_everything
from sentiboard import InputError

FIXTURE = Path(__file__).parents[2] / "fixtures" / "saved-1.zip"
TOY = "toy(size=200)"


@pytest.mark.long
def test_every_built_in_predicts_the_same_with_nothing_but_its_folder(tmp_path, monkeypatch):
    expected = probabilities_of(save_everything("model"))
    for folder in ("bert", "sentiboard-results"):
        shutil.rmtree(folder)
    Path("vectors.txt").unlink()
    Path("model").rename("moved")
    monkeypatch.setenv("SENTIBOARD_CACHE", str(tmp_path / "no-cache"))

    restored = sentiboard.restore("moved")
    for name, found in probabilities_of(restored).items():
        assert_allclose(found, expected[name], atol=1e-6, err_msg=name)
    assert len(restored.predict(TEXTS * 10)) == 50
    assert not (tmp_path / "no-cache").exists()
    suffixes = {file.suffix for file in Path("moved").rglob("*.*") if file.is_file()}
    assert suffixes == {".json", ".npy", ".safetensors", ".txt", ".md"}
    assert str(tmp_path) not in Path("moved/model.json").read_text()


def test_a_model_of_format_1_still_predicts_the_same():
    shutil.unpack_archive(FIXTURE, "model")
    expected = json.loads(Path("model/expected.json").read_text())
    for name, found in probabilities_of(sentiboard.restore("model")).items():
        assert_allclose(found, expected[name], atol=1e-4, err_msg=name)


@pytest.mark.parametrize("classifier", ["LinearSVC", "GaussianNB", "RandomForestClassifier"])
def test_scikit_learns_classifiers_need_no_trust(classifier):
    fitted = sentiboard.fit(f"ngrams + sklearn({classifier})", TOY)
    sentiboard.save(fitted, "model")
    texts = sentiboard.load(TOY).test.texts
    assert sentiboard.restore("model").predict(texts) == fitted.predict(texts)


UNDECLARING = """
from pathlib import Path
import sentiboard

WORDS = Path(__file__).with_name("words.txt").read_text().split()

@sentiboard.hookimpl
def sentiboard_featurizers():
    return {"words": sentiboard.features(lambda text: {word: word in text for word in WORDS})}
"""
PLUGIN = """
from pathlib import Path
import sentiboard
from offsets import OFFSET

class Shifted:
    reads = "corpus"
    def __init__(self, inner: sentiboard.Featurizer, scale: Path):
        self.inner, self.scale = inner, scale
    def fit(self, X, y):
        self.inner.fit(X, y)
    def transform(self, X):
        return self.inner.transform(X) * float(self.scale.read_text()) + OFFSET

@sentiboard.hookimpl
def sentiboard_featurizers():
    return {"shifted": Shifted}
"""


def in_a_new_process(trust):
    model = f"sentiboard.restore('model', trust={trust})"
    source = f"import sentiboard; print({model}.predict_proba(['good', 'bad']))"
    return subprocess.run([sys.executable, "-c", source], capture_output=True, text=True)


def test_a_plugin_goes_in_with_its_code_and_files_and_needs_trust(write):
    write("own/offset.txt", "1")
    reading = "OFFSET = int(pathlib.Path(__file__).with_name('offset.txt').read_text())"
    write("own/offsets.py", f"import pathlib; {reading}; print('imported')")
    write("own/scale.txt", "3")
    write("own/vectors.txt", "good 1 0\nbad 0 1\nnot 1 1\n")
    spec = "shifted(vectors('own/vectors.txt'), 'own/scale.txt') + logreg"
    plugin = write("own/shifting.py", PLUGIN)
    sentiboard.run(dataset=TOY, systems={"mine": spec}, seeds=1, plugins=plugin)
    with pytest.raises(InputError, match="needs --plugin"):
        sentiboard.save("mine", "model")
    expected = sentiboard.save("mine", "model", plugins=plugin).predict_proba(["good", "bad"])
    shutil.rmtree("own")

    refused = in_a_new_process(trust=False)
    assert "add --trust" in refused.stderr
    assert "imported" not in refused.stdout
    assert in_a_new_process(trust=True).stdout == f"imported\n{expected}\n"
    assert "loads only with --trust" in Path("model/README.md").read_text()


@pytest.mark.long
def test_save_tells_of_a_plugins_undeclared_file_and_of_an_edit(write, cli):
    write("words.txt", "good")
    plugin = write("own.py", UNDECLARING)
    sentiboard.run(dataset=TOY, systems={"mine": "words + logreg"}, seeds=1, plugins=plugin)
    told = cli("save", "mine", "--output", "model", "--plugin", plugin).stderr
    assert "used words.txt without declaring it" in told
    assert "has changed" not in told

    write("own.py", UNDECLARING.replace("word in text", "text.count(word)"))
    told = cli("save", "mine", "--output", "edited", "--plugin", plugin).stderr
    assert "Its code or one of its files has changed" in told


def test_a_board_on_a_data_frame_is_saved_when_given_that_frame():
    toy = sentiboard.load(TOY).train
    frame = pd.DataFrame({"text": toy.texts, "label": toy.labels})
    sentiboard.run(dataset=frame, systems={"words": "ngrams + logreg"}, seeds=1)
    with pytest.raises(InputError, match=r"was a Python object.*data="):
        sentiboard.save("words", "model")
    model = sentiboard.save("words", "model", data=frame)
    assert model.trained_on == len(frame)
    assert "has changed" not in Path("model/README.md").read_text()
    with pytest.raises(InputError, match="one column"):  # and not an answer to each column's name
        model.predict(frame[["text"]])


@pytest.fixture(scope="module")
def linear():
    return sentiboard.fit("ngrams + logreg", TOY)


def test_a_restored_model_can_be_pickled_and_saved_again(linear):
    sentiboard.save(linear, "first")
    sentiboard.save(pickle.loads(pickle.dumps(sentiboard.restore("first"))), "second")
    restored = sentiboard.restore("second")
    assert type(restored) is type(linear)
    assert_array_equal(restored.predict_proba(TEXTS), linear.predict_proba(TEXTS))


def edit(old, new):
    contents = Path("model/model.json")
    assert old in contents.read_text()
    contents.write_text(contents.read_text().replace(old, new))


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (lambda: Path("model/model.coef.npy").unlink(), "damaged: it lacks model.coef.npy"),
        (lambda: Path("model/model.coef.npy").write_bytes(b"\x93NUMPY"), "is damaged"),
        (lambda: np.save("model/model.coef.npy", np.array([len])), "is damaged"),
        (lambda: Path("model/model.json").write_text("{"), "damaged: model.json"),
        (lambda: edit('"format":1', '"format":2'), "in a newer format"),
        (lambda: edit('{"array":"model.coef.npy"}', '{"array":"../x.npy"}'), "outside its folder"),
        (lambda: edit('{"array":"model.coef.npy"}', '{"pickle":"README.md"}'), "add --trust"),
        (lambda: edit('"name":"logreg"', '"name":"sst3"'), "unknown built-in"),
        (lambda: shutil.rmtree("model"), "is not a saved model"),
    ],
)
def test_a_damaged_model_is_refused_with_its_cause(linear, harm, message):
    sentiboard.save(linear, "model")
    harm()
    with pytest.raises(InputError, match=message):
        sentiboard.restore("model")


def test_saving_destroys_nothing_unasked(linear, write):
    write("notes/mine.txt", "keep")
    for taken in ("notes", "notes/mine.txt"):
        with pytest.raises(InputError, match="is not a saved model"):
            sentiboard.save(linear, taken, replace=True)
    sentiboard.save(linear, "model")
    with pytest.raises(InputError, match="add --replace"):
        sentiboard.save(linear, "model")
    sentiboard.save(linear, "model", replace=True)
    write("model/mine.txt", "keep")
    with pytest.raises(InputError, match=r"holds mine\.txt"):
        sentiboard.save(linear, "model", replace=True)
    assert sorted(path.name for path in Path().iterdir()) == ["model", "notes"]
