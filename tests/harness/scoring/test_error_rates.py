import numpy as np
import pytest
from scipy.special import ndtr

import simulated
from simulation import Cell, coverage_of_ece, simulate

TRIALS = 600


def error(rate):
    """Two and a half standard errors of a simulated rate."""
    return 2.5 * (rate * (1 - rate) / TRIALS) ** 0.5


@pytest.mark.parametrize(
    "cell",
    [
        Cell("fixed", "3 classes", "deterministic", 10),
        Cell("fixed", "3 classes", "typical", 10),
        Cell("fixed", "3 classes", "mixed", 2),
        Cell("fixed", "TREC", "deterministic", 2),
        Cell("fixed", "14 skewed", "typical", 3),
        Cell("near-copies", "3 classes", "deterministic", 2),
        Cell("near-copies", "14 skewed", "typical", 3),
        Cell("resampled", "3 classes", "deterministic", 10),
        Cell("resampled", "14 skewed", "unstable", 3),
    ],
    ids=lambda cell: ", ".join(map(str, cell)),
)
def test_verdicts_hold_their_level_in_simulation(cell):
    rates = simulate(cell, ["macro_f1"], TRIALS)["macro_f1"]
    assert rates["false wins"] <= 0.05 + error(0.05)
    assert min(rates["row covered"], rates["gap covered"]) >= 0.95 - error(0.95)
    if (cell.split, cell.task, cell.seeds) == ("fixed", "3 classes", 10):
        assert rates["power"] >= rates["rival power"] - 0.05 > 0.4


@pytest.mark.parametrize(
    "cell",
    [
        Cell("fixed", "TREC", "deterministic", 2),
        Cell("near-copies", "3 classes", "deterministic", 2),
        Cell("resampled", "TREC", "unstable", 3),
    ],
    ids=lambda cell: cell.split,
)
def test_so_do_those_of_other_metrics(cell):
    for name, rates in simulate(cell, ["mcc", "recall", "log_loss"], TRIALS).items():
        assert rates["false wins"] <= 0.05 + error(0.05), name
        assert min(rates["row covered"], rates["gap covered"]) >= 0.95 - error(0.95), name


def test_an_interval_for_ece_would_mislead():
    _, coverage = coverage_of_ece(examples=500, trials=50)
    assert coverage < 0.8


@pytest.mark.parametrize("name", simulated.TASKS)
def test_the_simulations_true_score_is_that_of_the_formula(name):
    task, kind = simulated.TASKS[name], simulated.KINDS["unstable"]
    lucks, weights = np.polynomial.hermite_e.hermegauss(21)
    hits = task.frequencies * ndtr(task.skills + kind.instability * lucks[:, None])
    claimed = hits + (task.frequencies - hits) @ task.mistakes()
    macro_f1 = np.mean(2 * hits / (claimed + task.frequencies), axis=1)
    found = simulated.truth(task, simulated.metric_for(task, "macro_f1"), kind)
    assert found == pytest.approx(np.average(macro_f1, weights=weights), abs=5e-4)
