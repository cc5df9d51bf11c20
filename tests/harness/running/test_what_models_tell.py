"""The optional attributes by which a model speaks to the report."""

import pytest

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
