import numpy as np
import pytest
from scipy import stats

from sentiboard.scoring import estimates
from sentiboard.scoring.estimates import Estimate, Evidence, Grouping

HUNDRED = Grouping.of(np.arange(100))


def test_one_large_group_outweighs_many_small_ones():
    assert Grouping.of(np.arange(40) // 4) == pytest.approx((10 / 9, 9, 4))
    lopsided = Grouping.of(np.array([0] * 50 + list(range(1, 51))))
    assert (lopsided.freedom, lopsided.size) == pytest.approx((1, 25.5))


def test_without_noise_from_examples_the_test_is_welchs():
    a, b = np.array([0.5, 0.52, 0.56]), np.array([0.41, 0.45, 0.44, 0.49, 0.4])
    lead = estimates.on_fixed_split(
        HUNDRED, Evidence(a, np.zeros(9), 0), Evidence(b, np.zeros(9), 0)
    )
    welch = stats.ttest_ind(a, b, equal_var=False)
    assert (lead.p_value, lead.freedom) == pytest.approx((welch.pvalue, welch.df))
    assert lead.value + lead.margin == pytest.approx(welch.confidence_interval().high)


def test_the_variance_is_the_paired_bootstraps_plus_the_seeds():
    shared, own = np.random.default_rng(0).normal(size=(2, 500))
    a, b = Evidence(np.array([0.0, 2]), shared + own, 0), Evidence(np.array([1.0, 1, 4]), shared, 0)
    assert estimates.on_fixed_split(HUNDRED, a, b).variance == pytest.approx(
        own.var(ddof=1) * 100 / 99 + 2 / 2 + 3 / 3
    )


def test_two_seeds_make_at_most_one_false_win_in_twenty():
    """The worst case is when seeds add about 16 times the variance that examples do."""
    from_examples = np.array([-1, 1]) / 2**0.5
    gaps_between_seeds = 8 * stats.halfnorm.ppf((np.arange(500) + 0.5) / 500)
    margins = [
        estimates.on_fixed_split(HUNDRED, Evidence(np.array([0, gap]), from_examples, 0)).margin
        for gap in gaps_between_seeds
    ]
    assert 2 * stats.norm.sf(margins, scale=17**0.5).mean() < 0.05


def test_resampled_splits_get_nadeau_and_bengios_variance():
    estimate = estimates.on_resampled_splits(np.array([1.0, 2, 3]), 3 / 7, allowance=0)
    assert estimate == Estimate(2, pytest.approx(1 / 3 + 3 / 7), 2)


def test_the_detectable_gap_is_found_four_times_in_five():
    estimate = Estimate(0, variance=4, freedom=1e9)
    assert stats.norm.sf(estimate.margin, estimate.detectable, 2) == pytest.approx(0.8)


def test_holm():
    assert estimates.holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])


def test_rank_ranges():
    assert estimates.rank_ranges(4, [(0, 2), (0, 3), (1, 3)]) == [(1, 2), (1, 3), (2, 4), (3, 4)]
