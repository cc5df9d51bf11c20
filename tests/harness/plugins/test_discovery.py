import json
import textwrap

import pytest

import sentiboard
from helpers import predictions

MODEL = """
    import sentiboard

    class Constant:
        takes = "text"
        def fit(self, X, y): pass
        def predict(self, X): return [{answer}] * len(X)

    @sentiboard.hookimpl
    def {hook}():
        return {{"constant": Constant}}
    """


@pytest.fixture
def install(write, monkeypatch):
    """Lay a distribution out as pip would."""

    def install(name, source, entry_point="extra"):
        write(f"site/{name}.py", source)
        write(f"site/{name}-1.0.dist-info/METADATA", f"Name: {name}\nVersion: 1.0")
        write(
            f"site/{name}-1.0.dist-info/entry_points.txt", f"[sentiboard]\n{entry_point} = {name}"
        )
        monkeypatch.syspath_prepend("site")

    return install


def model(answer=0, hook="sentiboard_models"):
    return MODEL.format(answer=answer, hook=hook)


def test_an_installed_plugin_is_found_beside_a_broken_one(install, run, caplog):
    install("broken", "import no_such_module")
    install("sound", model(1))
    assert set(predictions(run("constant"))["constant", 0]) == {1}
    assert "from broken: ModuleNotFoundError" in caplog.text


@pytest.mark.parametrize(("points", "names"), [("ab", "ab"), ("xx", ("first", "second"))])
def test_a_name_claimed_twice_must_be_qualified(install, run, points, names):
    install("first", model(1), entry_point=points[0])
    install("second", model(2), entry_point=points[1])
    with pytest.raises(sentiboard.InputError, match=f"write {names[0]}.constant .* or {names[1]}."):
        run("constant")
    (predicted,) = predictions(run(f"{names[1]}.constant", seeds=1)).values()
    assert set(predicted) == {2}


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (model(hook="sentiboard_model"), "did you mean 'sentiboard_models'"),
        (model().replace("@sentiboard.hookimpl", ""), "it offers nothing"),
        (model().replace('"constant"', '"a b"'), "'a b' is not an identifier"),
        ("x = 1\n1 / 0", r"ZeroDivisionError: division by zero \(mine.py, line 2\)"),
    ],
    ids=["misspelt hook", "no marker", "bad name", "raises"],
)
def test_a_faulty_plugin_file_is_bad_input(write, source, message):
    with pytest.raises(sentiboard.InputError, match=f"cannot load the plugin .*mine.py.*{message}"):
        sentiboard.run("quickstart", plugins=write("mine.py", source))


def test_scikit_learn_parts_plug_in_and_nested_seeds_are_set(write, cli):
    write(
        "notes.txt",
        "".join(f"{['good', 'bad'][n % 2]} {['up', 'down'][n % 2]} {n}\n" for n in range(60)),
    )
    plugin = write(
        "mine.py",
        """
        from pathlib import Path

        import sentiboard
        from sklearn.dummy import DummyClassifier
        from sklearn.feature_extraction.text import HashingVectorizer
        from sklearn.pipeline import make_pipeline
        from sklearn.svm import LinearSVC

        def notes(path: Path):
            labels, texts = zip(*(line.split(" ", 1) for line in path.read_text().splitlines()))
            return sentiboard.Dataset(train=sentiboard.Examples(texts=texts, labels=labels))

        def guess():
            return make_pipeline(DummyClassifier(strategy="uniform", random_state=5))

        @sentiboard.hookimpl
        def sentiboard_datasets():
            return {"notes": notes}

        @sentiboard.hookimpl
        def sentiboard_featurizers():
            return {"hashed": HashingVectorizer}

        @sentiboard.hookimpl
        def sentiboard_models():
            return {"svm": LinearSVC, "guess": guess}
        """,
    )
    system = "hashed(n_features=512, ngram_range=(1, 2)) + [svm(C=2), guess]"
    options = ["--dataset", "notes(notes.txt)", "--system", system, "--seeds", 4, "--jobs", 1]
    svm, guess = json.loads(cli("run", "--plugin", plugin, *options, "--format", "json").stdout)[
        "rows"
    ]
    assert svm["accuracy"]["mean"] == 1
    assert guess["macro_f1"]["sd"] > 0


def test_a_plugin_that_was_fitted_lends_its_modules_to_no_later_one(write):
    plugins = []
    for answer, name in enumerate(["earlier", "later"]):
        write(f"{name}/chosen_answer.py", f"ANSWER = {answer}")
        source = "from chosen_answer import ANSWER\n" + textwrap.dedent(model("ANSWER"))
        plugins.append(write(f"{name}/{name}.py", source))
    sentiboard.fit("constant", "toy(size=100)", plugins=plugins[0])
    board = sentiboard.run(dataset="toy(size=100)", systems="constant", seeds=1, plugins=plugins[1])
    assert set(predictions(board)["constant", 0]) == {1}
