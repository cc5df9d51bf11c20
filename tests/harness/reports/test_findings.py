import html

import numpy as np
from msgspec import structs

import sentiboard
from helpers import noisy, stored
from sentiboard.reports.findings import sentences

GOLD = np.arange(600) % 3


def four_systems():
    """best and close differ in two examples."""
    best = noisy(GOLD, 0.1, 1)[0]
    close = best.copy()
    spoilt = np.flatnonzero(best == GOLD)[:2]
    close[spoilt] = (close[spoilt] + 1) % 3
    systems = {"best": [best] * 3, "close": [close] * 3}
    return stored(GOLD, systems | {"poor": noisy(GOLD, 0.3, 3, 1), "bad": noisy(GOLD, 0.6, 3, 2)})


def set_times(board, **times):
    for result in board.results:
        to_train, to_predict = times[result.system]
        for run in result.runs:
            run.training = structs.replace(run.training, seconds={"fit": to_train})
            run.seconds = to_predict * len(GOLD) / 1000


def test_the_sentences_name_the_leader_and_each_verdict():
    board = four_systems()
    best, close, poor, bad = (row["macro_f1"] for row in board.rows)
    gaps = [f"{best['mean'] - other['mean']:.3f}" for other in (close, poor, bad)]
    p_value = board.tables[0].verdicts[board.results[0], board.results[2]].p_value
    assert p_value < 0.001
    assert sentences(board.tables[0])[:3] == [
        f"best leads, with macro-F1 {best['mean']:.3f} "
        f"(95% interval {best['low']:.3f} to {best['high']:.3f}).",
        f"It is shown to beat poor by {gaps[1]} (p < 0.001) and bad by {gaps[2]}.",
        f"It is not separated from close ({gaps[0]} behind): that gap could be chance.",
    ]


def test_the_cheapest_is_chosen_among_those_that_are_not_separated():
    board = four_systems()
    set_times(board, best=(600, 1), close=(2, 1), poor=(0.1, 0.1), bad=(0.1, 0.1))
    assert sentences(board.tables[0])[3:] == [
        "The cheapest system that is not separated from best is close: "
        "it trains in 2 s, against 10 min."
    ]
    set_times(board, best=(1, 9), close=(2, 1), poor=(0.1, 0.1), bad=(0.1, 0.1))
    assert sentences(board.tables[0])[3:] == [
        "best is also the cheapest of these: it trains in 1 s.",
        "But close is quicker to predict: 1 s for 1,000 texts, against 9 s.",
    ]


def test_the_table_ends_with_the_sentences_that_the_page_opens_with():
    board = four_systems()
    expected = sentences(board.tables[0])
    assert " ".join(board.render().split()).endswith(" ".join(expected))
    assert expected[0] in board.render("markdown")
    first_screen = html.unescape(board.render("html").partition("</header>")[0])
    assert all(sentence in first_screen for sentence in expected)


def test_against_a_row_the_sentences_claim_only_what_was_tested():
    four_systems()
    found = sentences(sentiboard.report(against="poor").tables[0])
    assert found[0].startswith("best leads")
    assert found[1] == "Only the pairs with poor were tested."
    assert found[2].startswith("poor is shown to lose to close by")
    assert found[3].startswith("poor is shown to beat bad by")
    assert len(found) == 4


def test_the_sentences_follow_the_direction_of_the_metric_and_its_limits():
    calm, rash = (np.eye(3)[noisy(GOLD, 0.2, 1)] * (1 - 3 * rest) + rest for rest in (0.1, 0.001))
    stored(GOLD, {"rash": rash, "calm": calm, "mute": noisy(GOLD, 0.1, 1)})
    leader, beaten, one_seed, unjudged = sentences(sentiboard.report(metric="log_loss").tables[0])
    assert leader.startswith("calm leads")
    assert leader.endswith("lower is better).")
    assert beaten.startswith("It is shown to beat rash by 0.")
    assert one_seed.startswith("Only one seed was trained for each system")
    assert unjudged == "There is no verdict on mute, which has no probabilities."
    assert "no interval for ece" in sentences(sentiboard.report(metric="ece").tables[0])[1]


def test_one_system_alone_does_not_lead():
    (sentence,) = sentences(stored(GOLD, {"a": noisy(GOLD, 0.1, 2)}).tables[0])
    assert sentence.startswith("a has macro-F1")
