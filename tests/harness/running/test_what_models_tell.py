"""The optional attributes by which a model speaks to the report."""

import pytest

import sentiboard

PLUGIN = """
    import sentiboard

    class Served:
        takes, may_abstain, sends_requests = "text", True, True
        def fit(self, X, y):
            pass
        def predict(self, X):
            self.usage_ = {"requests": len(X), "tokens": 1000}
            self.remarks_ = ["It cannot predict c."]
            return [-1] * 3 + [0] * (len(X) - 3)
        def seen_datasets(self):
            return ["someone/Numbered", "someone/other"]

    @sentiboard.hookimpl
    def sentiboard_models():
        return {"served": Served}
    """


@pytest.fixture
def plugins(write, probes):
    return [probes, write("served.py", PLUGIN)]


def test_a_dry_run_counts_the_requests(run, plugins):
    forecast = run("served", "answer", plugins=plugins, dry_run=True)
    assert [row.requests for row in forecast.rows] == [2 * 30, 0]
    assert "at most 60 requests" in str(forecast)


def test_the_report_has_its_usage_its_remarks_and_what_it_has_seen(run, plugins):
    board = run("served", plugins=plugins, dataset=["numbered", "toy(size=100)"])
    seen, unseen = board.rows
    assert (seen["no_class"], seen["usage"]) == (6, {"requests": 30, "tokens": 1000})
    assert "pretrained on this dataset" in set(seen["marks"]) - set(unseen["marks"])
    for note in ("served: It cannot predict c.", "30 requests, 1,000 tokens", "someone/Numbered."):
        assert note in " ".join(str(board).split())


SLOW = """
    import time
    import numpy as np
    import sentiboard

    def pretend(seconds):
        # Moving the clock on makes the times exact, however busy the machine is.
        real = time.perf_counter
        time.perf_counter = lambda: real() + seconds

    def table():
        pretend(1000)
        return np.ones(1)

    def embedder():
        return lambda texts: pretend(100 * len(texts)) or [np.ones(1) for _ in texts]

    class Slow:
        def __init__(self, variant: int = 0):
            pass
        def fit(self, X, y):
            self.transform(X)
        def transform(self, X):
            return np.stack(sentiboard.cached_by_text(embedder, X)) * sentiboard.cached(table)

    @sentiboard.hookimpl
    def sentiboard_featurizers():
        return {"slowly": Slow}
    """


def test_a_row_costs_the_same_whether_or_not_another_filled_the_cache(run, write):
    systems = {"first": "slowly + majority", "second": "slowly(1) + majority", "free": "majority"}
    board = run(systems=systems, dataset="toy(size=100)", plugins=write("slow.py", SLOW), jobs=1)
    found = {row["system"]: row for row in board.rows}
    texts = len(set(sentiboard.load("toy(size=100)").train.texts))
    for name in ("first", "second"):
        assert found[name]["train_seconds"] == pytest.approx(1000 + 100 * texts, rel=0.02)
        assert found[name]["predict_seconds"] == pytest.approx(100 * 1000, rel=0.02)
    assert found["free"]["train_seconds"] < 100
    assert found["free"]["best_at_its_cost"]
    assert "to predict 1,000" in str(board)


def test_a_size_counts_arrays_tensors_and_whole_files_of_vectors(write):
    write("vectors.txt", "".join(f"word{n} {' '.join('1' * 50)}\n" for n in range(5000)))
    systems = {
        "bare": "majority",
        "file": "vectors('vectors.txt') + logreg",
        "tensors": "learned(dim=2) + torch_rnn(hidden=500, epochs=1)",
        "both": "ensemble(file, tensors)",
    }
    board = sentiboard.run(dataset="toy(size=100)", systems=systems, seeds=1)
    megabytes = {row["system"]: row["megabytes"] for row in board.rows}
    lstm = 4 * 500 * (2 + 500 + 2)
    expected = {"bare": 0, "file": 5000 * 50 * 4 / 1e6, "tensors": lstm * 4 / 1e6, "both": 5.03}
    assert megabytes == pytest.approx(expected, abs=0.05)
