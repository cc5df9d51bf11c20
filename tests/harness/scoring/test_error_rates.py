import numpy as np
import pytest
from scipy.special import ndtr

import learning_simulation
import simulated
from helpers import noisy, stored
from learning_simulation import Fits, Pooled
from sentiboard.reports.overall import Overall
from sentiboard.scoring.prediction import Prediction
from simulation import (
    Cell,
    OverallCell,
    coverage_of_ece,
    holds,
    simulate,
    simulate_one_seed,
    simulate_overall,
)

TRIALS = 600


def error(rate, trials=TRIALS):
    """Two and a half standard errors of a simulated rate."""
    return 2.5 * (rate * (1 - rate) / trials) ** 0.5


@pytest.mark.parametrize(
    "cell",
    [
        pytest.param(Cell("fixed", "3 classes", "deterministic", 10), marks=pytest.mark.long),
        Cell("fixed", "3 classes", "typical", 10),
        Cell("fixed", "3 classes", "mixed", 2),
        Cell("fixed", "TREC", "deterministic", 2),
        pytest.param(Cell("fixed", "14 skewed", "typical", 3), marks=pytest.mark.long),
        Cell("near-copies", "3 classes", "deterministic", 2),
        pytest.param(Cell("near-copies", "14 skewed", "typical", 3), marks=pytest.mark.long),
        pytest.param(Cell("resampled", "3 classes", "deterministic", 10), marks=pytest.mark.long),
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
@pytest.mark.long
def test_so_do_those_of_other_metrics(cell):
    for name, rates in simulate(cell, ["mcc", "recall", "log_loss"], TRIALS).items():
        assert rates["false wins"] <= 0.05 + error(0.05), name
        assert min(rates["row covered"], rates["gap covered"]) >= 0.95 - error(0.95), name


def assert_level_is_held(rates):
    assert rates["false wins"] <= 0.05 + error(0.05, rates["trials"])
    assert min(rates["row covered"], rates["gap covered"]) >= 0.95 - error(0.95, rates["trials"])


@pytest.mark.parametrize("board", ["independent", "one family"])
def test_so_do_overall_standings(board):
    cell = OverallCell(board, "uneven", "deterministic", 1)
    rates = simulate_overall(cell, ["accuracy"], trials=150)["accuracy"]
    assert_level_is_held(rates)
    if board == "one family":
        assert rates["rival false wins"] > 0.15  # the rival takes the datasets as independent


@pytest.mark.parametrize(("second_texts", "narrowing"), [("text", 1), ("other text", 2**0.5)])
def test_only_a_dataset_of_other_texts_narrows_the_overall_interval(second_texts, narrowing):
    gold, tables = np.arange(200) % 2, []
    for name, prefix in [("first", "text"), ("second", second_texts)]:
        texts = [f"{prefix} {row}" for row in range(len(gold))]
        systems = {"a": noisy(gold, 0.2, seeds=1)}
        tables += stored(gold, systems, folder=name, dataset=name, texts=texts).tables
    overall, alone = Overall.of(tables), tables[0].estimate(*tables[0].results)
    variance = overall.estimate(*overall.entrants).variance
    assert (alone.variance / variance) ** 0.5 == pytest.approx(narrowing)


def test_an_interval_for_one_seed_holds_the_score_of_that_model():
    cell = Cell("fixed", "3 classes", "unstable", 1)
    rates = simulate_one_seed(cell, ["macro_f1"], trials=150)["macro_f1"]
    assert_level_is_held(rates)
    assert rates["seeds separated"] > 0.3  # so it says nothing of what other seeds would do


def centroid_folds(rng, examples=100, dimensions=30, folds=5):
    """A nearest-centroid learner on noise, whose true accuracy is therefore a half."""
    points, rows = rng.normal(size=(examples, dimensions)), np.arange(examples)
    gold = rows % 2
    for fold in range(folds):
        scored = rows % folds == fold
        train, labels = points[~scored], gold[~scored]
        direction = train[labels == 1].mean(axis=0) - train[labels == 0].mean(axis=0)
        predictions = {"centroid": Prediction((points[scored] @ direction > 0).astype(int))}
        yield Fits(gold[scored], rows[scored].tolist(), len(train), predictions, truths={})


def test_folds_need_their_inflation():
    rng, trials = np.random.default_rng(0), 250
    _, accuracy = learning_simulation.metrics_for(["a", "b"])
    boards = [Pooled(list(centroid_folds(rng)), [accuracy], rng) for _ in range(trials)]
    inflated = np.mean([holds(one.across_folds(["centroid"], accuracy), 0.5) for one in boards])
    naive = np.mean([holds(one.as_one_split(["centroid"], accuracy), 0.5) for one in boards])
    assert inflated >= 0.95 - error(0.95, trials) > naive


@pytest.mark.long
def test_verdicts_hold_their_level_when_systems_learn_from_real_texts(real_data):
    real_data("trees/train.txt", "trees/dev.txt", "trees/test.txt")
    rates = learning_simulation.rates(learning_simulation.Cell("sst3", 300, 5), trials=60)
    assert rates["covered"].min() >= 0.95 - error(0.95, 60)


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
