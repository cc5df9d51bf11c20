"""A row that draws no random number is trained twice, however many seeds it has."""

import pytest

import sentiboard
from helpers import sightings

PLUGIN = """
    import os, random
    import numpy as np
    import sentiboard
    from probes import note

    class Model:
        takes = "text"
        def fit(self, X, y):
            note("fitted", 1)
        def predict(self, X):
            return {answers}

    @sentiboard.hookimpl
    def sentiboard_models():
        return {{"model": Model}}
    """


@pytest.mark.parametrize("jobs", [1, 3])
def test_two_seeds_that_agree_stand_for_the_rest(run, probes, jobs):
    board = run("hasty", seeds=6, jobs=jobs)
    assert len(sightings("learner")) == 2
    assert (board.rows[0]["seeds"], board.rows[0]["copied_seeds"]) == ([*range(6)], [2, 3, 4, 5])
    assert "two seeds were trained" in str(board)
    assert run("hasty", seeds=9).runs == {"computed": 3, "reused": 6, "failed": 0}
    assert len(sightings("learner")) == 2
    assert sentiboard.verify(plugins=probes, sample=None).passed
    assert len(sightings("learner")) == 2 + 9


@pytest.mark.parametrize(
    "answers",
    [
        "[int(random.random() > 2)] * len(X)",  # it draws, though the seeds happen to agree
        "[byte % 3 for byte in os.urandom(len(X))]",  # it draws where nothing can see it
    ],
)
def test_a_row_that_draws_is_trained_for_every_seed(run, write, probes, answers):
    plugins = [probes, write("mine.py", PLUGIN.format(answers=answers))]
    write("probes.py", probes.read_text())
    assert run("model", seeds=4, plugins=plugins).rows[0]["copied_seeds"] == []
    assert len(sightings("fitted")) == 4


def test_seeds_that_draw_other_examples_are_all_trained(run):
    run("hasty", dataset="numbered(train_size=9)", seeds=4)
    assert len(sightings("learner")) == 4


def test_a_library_that_draws_as_it_is_lazily_imported_does_not_count(write):
    """Scikit-learn's linear models do so in some environments, and this module does in all."""
    write("drawing.py", "import random; ANSWER = int(random.random())")
    source = """
        import sentiboard
        lazy from drawing import ANSWER

        class Model:
            takes = "text"
            def fit(self, X, y): self.answer = ANSWER
            def predict(self, X): return [self.answer] * len(X)

        @sentiboard.hookimpl
        def sentiboard_models(): return {"model": Model}
    """
    options = {"dataset": "toy(size=100)", "seeds": 4, "plugins": write("lazily.py", source)}
    board = sentiboard.run(systems=["model", "ngrams + logreg"], **options)
    assert [row["copied_seeds"] for row in board.rows] == [[2, 3], [2, 3]]
