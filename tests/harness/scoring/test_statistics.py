import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import accuracy_score, f1_score

import simulation
from helpers import noisy
from sentiboard.scoring import estimates as statistics
from sentiboard.scoring.estimates import Estimate, Evidence, Grouping

HUNDRED = Grouping.of(np.arange(100))


def test_the_bootstrap_agrees_with_scikit_learn_and_keeps_every_gold_class():
    gold = np.array([0] * 20 + [1] * 19 + [3])
    predictions = noisy(gold, 0.4, seeds=3)
    counts = statistics.resample_counts(np.arange(40), 12, np.random.default_rng(0))
    assert (counts[-1] == 0).any(), "some resample should lack the rare class"
    scores = statistics.bootstrap(gold, predictions, counts)
    for (run, resample), f1 in np.ndenumerate(scores["macro_f1"]):
        pair, weights = (gold, predictions[run]), {"sample_weight": counts[:, resample]}
        expected = f1_score(*pair, labels=[0, 1, 3], average="macro", zero_division=0, **weights)
        assert f1 == pytest.approx(expected)
        assert scores["accuracy"][run, resample] == pytest.approx(accuracy_score(*pair, **weights))


def test_whole_groups_are_drawn():
    counts = statistics.resample_counts(np.array([0, 1, 0, 2]), 50, np.random.default_rng(0))
    assert (counts[0] == counts[2]).all()
    assert (counts[[0, 1, 3]].sum(axis=0) == 3).all()


def test_one_large_group_outweighs_many_small_ones():
    assert Grouping.of(np.arange(40) // 4) == pytest.approx((10 / 9, 9, 4))
    lopsided = Grouping.of(np.array([0] * 50 + list(range(1, 51))))
    assert (lopsided.freedom, lopsided.size) == pytest.approx((1, 25.5))


def test_without_noise_from_examples_the_test_is_welchs():
    a, b = np.array([0.5, 0.52, 0.56]), np.array([0.41, 0.45, 0.44, 0.49, 0.4])
    lead = statistics.on_fixed_split(
        HUNDRED, Evidence(a, np.zeros(9), 0), Evidence(b, np.zeros(9), 0)
    )
    welch = stats.ttest_ind(a, b, equal_var=False)
    assert (lead.p_value, lead.freedom) == pytest.approx((welch.pvalue, welch.df))
    assert lead.value + lead.margin == pytest.approx(welch.confidence_interval().high)


def test_the_variance_is_the_paired_bootstraps_plus_the_seeds():
    shared, own = np.random.default_rng(0).normal(size=(2, 500))
    a, b = Evidence(np.array([0.0, 2]), shared + own, 0), Evidence(np.array([1.0, 1, 4]), shared, 0)
    assert statistics.on_fixed_split(HUNDRED, a, b).variance == pytest.approx(
        own.var(ddof=1) * 100 / 99 + 2 / 2 + 3 / 3
    )


def test_resampled_splits_get_nadeau_and_bengios_variance():
    estimate = statistics.on_resampled_splits(np.array([1.0, 2, 3]), 3 / 7, allowance=0)
    assert estimate == Estimate(2, pytest.approx(1 / 3 + 3 / 7), 2)


def test_the_detectable_gap_is_found_four_times_in_five():
    estimate = Estimate(0, variance=4, freedom=1e9)
    assert stats.norm.sf(estimate.margin, estimate.detectable, 2) == pytest.approx(0.8)


@pytest.mark.parametrize("metric", ["macro_f1", "accuracy"])
def test_the_allowance_matters_only_for_small_counts(metric):
    def margin(confusions):
        return 2 * statistics.small_count_allowance(metric, np.array(confusions, float)) ** 0.5

    assert margin([[5, 0], [0, 5]]) > 0.1
    assert margin([[400, 100], [100, 400]]) < 0.002


def test_holm():
    assert statistics.holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])


def test_rank_ranges():
    assert statistics.rank_ranges(4, [(0, 2), (0, 3), (1, 3)]) == [(1, 2), (1, 3), (2, 4), (3, 4)]


TRIALS = 600


def error(rate):
    """Two and a half standard errors of a simulated rate."""
    return 2.5 * (rate * (1 - rate) / TRIALS) ** 0.5


@pytest.mark.parametrize(
    "cell",
    [
        ("fixed", "3 classes", "deterministic", 10),
        ("fixed", "3 classes", "typical", 10),
        ("fixed", "3 classes", "mixed", 2),
        ("fixed", "TREC", "deterministic", 2),
        ("fixed", "14 skewed", "typical", 3),
        ("near-copies", "3 classes", "deterministic", 2),
        ("near-copies", "14 skewed", "typical", 3),
        ("resampled", "3 classes", "deterministic", 10),
        ("resampled", "14 skewed", "unstable", 3),
    ],
    ids=str,
)
def test_verdicts_hold_their_level_in_simulation(cell):
    rates = simulation.simulate(*cell, TRIALS)
    assert rates["false wins"] <= 0.05 + error(0.05)
    assert min(rates["row covered"], rates["gap covered"]) >= 0.95 - error(0.95)
    if cell[:2] == ("fixed", "3 classes") and cell[3] == 10:
        assert rates["power"] >= rates["rival power"] - 0.05 > 0.4
