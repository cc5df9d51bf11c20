import json
import pickle
import subprocess
import sys
from collections import Counter
from importlib import import_module
from pathlib import Path

import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import sentiboard
from helpers import predictions, rows
from sentiboard_builtins.models.scikit_learn import sklearn

TOY = {"dataset": "toy(size=300)", "seeds": 2, "jobs": 1}


@pytest.mark.long
def test_a_pipeline_goes_straight_in_and_is_reused_until_it_changes():
    def board(trees):
        forest = RandomForestClassifier(trees)
        return sentiboard.run(systems=make_pipeline(CountVectorizer(), forest), **TOY)

    assert board(3).rows[0]["macro_f1"]["sd"] > 0  # the nested seed is set
    assert [board(trees).runs["computed"] for trees in (3, 4)] == [0, 2]


@pytest.mark.long
def test_an_object_a_name_and_a_feature_function_give_the_same_predictions():
    counts = "ngrams(weighting=counts)"
    systems = {
        "object": (counts, LinearSVC(C=0.5)),
        "name": f"{counts} + sklearn(LinearSVC, C=0.5)",
        "dicts": (sentiboard.features(lambda t: Counter(t.leaves()), "nltk"), LinearSVC(C=0.5)),
        "vectors": (sentiboard.features(lambda text: [len(text), "not" in text]), "logreg"),
    }
    first, second = (sentiboard.run(systems=systems, **TOY) for _ in range(2))
    said = predictions(first)
    assert said["object", 0] == said["name", 0] == said["dicts", 0] != said["vectors", 0]
    assert second.runs == {"computed": 4, "reused": 4, "failed": 0}  # lambdas have no fingerprint


def test_a_file_that_an_object_names_is_in_its_key(write):
    write(
        "mine.py",
        """
        from pathlib import Path
        class Mine:
            def __init__(self, path): self.path = path
            def fit(self, X, y): pass
            def predict(self, X): return [int(Path(self.path).read_text())] * len(X)
        """,
    )
    script = """import sentiboard, mine
board = sentiboard.run(dataset='toy', systems=mine.Mine('answer.txt'), seeds=1)
print(board.runs['computed'], board.results[0].first.classes[0])"""
    said = []
    for answer in "112":
        write("answer.txt", answer)
        said.append(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert said == [["1", "1"], ["0", "1"], ["1", "2"]]


def test_a_class_without_a_file_trains_and_comes_back_from_fit():
    class Second:
        def fit(self, X, y):
            self.answer = 1

        def predict(self, X):
            return [self.answer] * len(X)

    assert rows(sentiboard.run(systems=Second(), **TOY))["Second"]["status"] == "ok"
    assert pickle.loads(pickle.dumps(sentiboard.fit(Second(), "toy"))).predict(["a"]) == ["neutral"]


@pytest.mark.parametrize(
    ("system", "message"),
    [
        (LinearSVC(), "needs a featurizer"),
        ([3], "a spec in quotes or an estimator"),
    ],
)
def test_what_cannot_work_is_refused(system, message):
    with pytest.raises(sentiboard.InputError, match=message):
        sentiboard.run(systems=system, **TOY)


@pytest.mark.parametrize(
    ("name", "parameters", "message"),
    [
        ("LinearSCV", {}, "did you mean 'LinearSVC'"),
        ("os.system", {}, "not one of scikit-learn's classifiers"),
        ("LinearSVC", {"C": -1}, "'C' parameter"),
    ],
)
def test_sklearn_takes_only_its_own_classifiers_and_valid_values(name, parameters, message):
    with pytest.raises(sentiboard.InputError, match=message):
        sklearn(name, **parameters)


def test_debug_reaches_a_breakpoint_and_stores_nothing(write, probes, cli):
    write("mine.py", probes.read_text().replace('print("a plugin that prints")', "breakpoint()"))
    options = ["run", "--debug", "--plugin", "mine.py", "--dataset", "numbered", "--seeds"]
    command = [sys.executable, "-m", "sentiboard", *options]
    done = subprocess.run(
        [*command, "1", "--system", "dice", "--format", "json"],
        input="p len(X) * 1000\nc\n",
        capture_output=True,
        text=True,
    )
    assert "90000" in done.stderr
    assert json.loads(done.stdout)["runs"]["computed"] == 1
    done = subprocess.run([*command, "2", "--system", "faulty"], capture_output=True, text=True)
    assert (done.returncode, "Traceback" in done.stderr) == (1, True)
    assert not Path("sentiboard-results").exists()


def test_a_variable_that_the_caller_set_in_a_module_reaches_the_run_and_its_key(write, monkeypatch):
    write(
        "own/settable.py", "WORDS = 1\ndef phi(text): return dict.fromkeys(text.split()[:WORDS], 1)"
    )
    monkeypatch.syspath_prepend("own")
    import settable

    boards = []
    for settable.WORDS in (1, 1, 99):
        boards.append(sentiboard.run(systems=(sentiboard.features(settable.phi), "logreg"), **TOY))
    assert [board.runs["computed"] for board in boards] == [2, 0, 2]
    assert boards[2].rows[0]["accuracy"]["mean"] > boards[0].rows[0]["accuracy"]["mean"] + 0.1


STATEFUL = """
    from pathlib import Path

    import sentiboard

    OPTIONS, KEPT = {{"value": 0, "tidy": {tidy}}}, 0

    class Config:
        value = 0

    def zero(): return 0
    def one(): return 1
    def slow(): return KEPT

    class Mine:
        takes = "text"
        def __init__(self): self.folder = "lexicons"
        def fit(self, X, y): pass
        def predict(self, X):
            written = int(Path(self.folder, "value.txt").read_text())
            parts = OPTIONS["value"], Config.value, zero(), sentiboard.cached(slow), written
            return [sum(parts)] * len(X)
    """


@pytest.mark.parametrize(
    ("change", "tidy"),
    [
        ("mine.OPTIONS['value'] = 1", "lambda text: text"),
        ("mine.Config.value = 1", "None"),
        ("mine.zero = mine.one", "None"),
        ("mine.KEPT = 1", "None"),
        ("write('lexicons/value.txt', '1')", "None"),
    ],
)
def test_whatever_the_caller_changes_reaches_the_run(run, write, monkeypatch, change, tidy):
    write("lexicons/value.txt", "0")
    monkeypatch.syspath_prepend(write("stateful.py", STATEFUL.format(tidy=tidy)).parent)
    mine = import_module("stateful")
    monkeypatch.setitem(sys.modules, "stateful", sys.modules.pop("stateful"))  # for this test only
    answers = [run(mine.Mine(), seeds=1).results[0].first.classes[0]]
    exec(change, {"mine": mine, "write": write})
    answers.append(run(mine.Mine(), seeds=1).results[0].first.classes[0])
    assert answers == [0, 1]


def test_draws_imported_by_name_follow_the_seed(run, write, monkeypatch):
    source = """
        from random import randrange
        from numpy.random import randint

        class Mine:
            takes = "text"
            def __init__(self, library): self.library = library
            def fit(self, X, y): pass
            def predict(self, X): return [[randrange, randint][self.library](3) for _ in X]
        """
    monkeypatch.syspath_prepend(write("drawing.py", source).parent)
    mine = import_module("drawing").Mine
    board = run(systems={"python": mine(0), "numpy": mine(1)})
    assert len({*map(tuple, predictions(board).values())}) == 4


def test_a_plugin_may_use_lazy_imports_and_deferred_annotations(write):
    source = """
        from typing import TYPE_CHECKING
        lazy import numpy as np
        import sentiboard

        if TYPE_CHECKING:
            from collections.abc import Sequence
            from pathlib import Path

        class Given:
            takes = "text"
            def __init__(self, file: Path | None = None, others: Sequence[int] = ()):
                self.file = file
            def fit(self, X: Sequence[str], y: Sequence[int]): pass
            def predict(self, X): return np.full(len(X), int(self.file.read_text()))

        @sentiboard.hookimpl
        def sentiboard_models(): return {"given": Given}
    """
    options = {"dataset": "toy", "seeds": 1, "plugins": write("given.py", source)}
    for answer in (0, 1):
        write("answer.txt", str(answer))
        board = sentiboard.run(systems="given('answer.txt')", **options)
        (answers,) = predictions(board).values()
        assert set(answers) == {answer}
