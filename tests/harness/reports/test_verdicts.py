import json

import numpy as np
import pytest

import sentiboard
from helpers import noisy, rows, stored
from sentiboard.scoring.small_counts import allowance

GOLD = np.arange(600) % 3


def missing(*spans, seeds=2):
    """A deterministic system that is wrong on these rows."""
    predictions = GOLD.copy()
    for span in spans:
        predictions[span] = (GOLD[span] + 1) % 3
    return [predictions] * seeds


def test_ranks_are_ranges_where_rows_are_not_separated():
    rates = {"best": 0.05, "middle": 0.3, "also middle": 0.3, "worst": 0.55}
    board = stored(
        GOLD, {name: noisy(GOLD, r, 5, seed) for seed, (name, r) in enumerate(rates.items())}
    )
    assert [row["rank"] for row in board.rows] == [[1, 1], [2, 3], [2, 3], [4, 4]]
    assert rows(board)["middle"]["beats"] == ["worst"]
    assert "2\N{EN DASH}3" in board.render()
    assert "equal" not in board.render() + board.render("html") + str(
        board.compare(*list(rates)[1:3])
    )


def test_two_deterministic_rows_still_face_the_noise_of_the_examples():
    board = stored(GOLD, {"a": missing(slice(100)), "b": missing(slice(200, 310))})
    assert [row["rank"] for row in board.rows] == [[1, 2], [1, 2]]
    accuracy = board.rows[0]["accuracy"]
    margin = 1.96 * (5 / 6 * 1 / 6 / 600) ** 0.5
    assert (accuracy["low"], accuracy["high"]) == pytest.approx(
        (5 / 6 - margin, 5 / 6 + margin), abs=0.002
    )


def test_pairing_separates_rows_whose_intervals_overlap():
    a, b = stored(GOLD, {"a": missing(slice(100)), "b": missing(slice(120))}).rows
    assert a["macro_f1"]["low"] < b["macro_f1"]["high"]
    assert (a["rank"], b["rank"]) == ([1, 1], [2, 2])


def test_examples_in_groups_count_for_less():
    def width(**columns):
        spread = stored(GOLD, {"a": missing(slice(100))}, **columns).rows[0]["accuracy"]
        return spread["high"] - spread["low"]

    assert width(groups=[row // 10 for row in range(600)]) == pytest.approx(
        10**0.5 * width(), rel=0.1
    )


def test_holm_counts_all_pairs_or_those_against_one_row():
    others = {f"other {n}": noisy(GOLD, 0.6, 10, n) for n in range(6)}
    board = stored(GOLD, {"a": missing(slice(100)), "b": missing(slice(20, 138)), **others})
    assert 0.05 / 16 < board.compare("a", "b").p_value < 0.05
    assert rows(board)["a"]["rank"] == [1, 2]
    against = rows(sentiboard.report(against="a"))
    assert (against["a"]["rank"], against["b"]["rank"]) == ([1, 1], [2, 8])
    with pytest.raises(sentiboard.InputError, match="did you mean 'other 1'"):
        sentiboard.report(against="other1")


def test_a_row_with_a_failed_seed_is_not_ranked(run):
    board = rows(run("faulty", "dice", "answer(1)", seeds=3))
    assert (board["faulty"]["rank"], board["faulty"]["macro_f1"]["low"]) == (None, None)
    assert board["dice"]["rank"][1] <= 2


def test_variance_is_traced_to_seeds_or_examples():
    swinging = [missing(slice(errors), seeds=1)[0] for errors in (30, 150, 270)]
    board = stored(GOLD, {"steady": missing(slice(100)), "swinging": swinging})
    steady, unsteady = board.rows
    assert (steady["seed_share"], steady["unsteady"]) == (0, 0)
    assert unsteady["seed_share"] > 0.95
    assert unsteady["unsteady"] == 240 / 600
    assert "More seeds could narrow the interval by over a tenth for swinging." in board.render()


@pytest.mark.parametrize("with_majority_row", [True, False])
def test_rows_are_marked(with_majority_row):
    gold = np.array([0] * 500 + [1] * 100)
    timid = np.zeros((3, 600), dtype=int)
    timid[1, 500] = timid[2, 0] = 1
    systems = {"a": noisy(gold, 0.1, 2), "copy": noisy(gold, 0.1, 2), "timid": timid}
    systems |= {
        "contrary": [1 - gold] * 2,
        **({"majority": timid[[0, 0]]} if with_majority_row else {}),
    }
    marks = {name: row["marks"] for name, row in rows(stored(gold, systems)).items()}
    assert marks.pop("majority", None) == (
        ["deterministic", "one class"] if with_majority_row else None
    )
    assert marks == {
        "a": ["predicts as copy"],
        "copy": ["predicts as a"],
        "timid": ["one class in 1 of 3 seeds", "not separated from majority"],
        "contrary": ["deterministic", "below majority"],
    }


def test_one_shared_seed_does_not_make_two_rows_alike():
    gold = np.arange(300) % 3
    board = stored(gold, {"one": [gold], "two": [gold, np.roll(gold, 1)]})
    assert "predicts as" not in str(board)


def test_a_rare_class_is_named_and_widens_a_perfect_score():
    gold = np.array([0] * 200 + [1] * 200 + [2] * 3)
    board = stored(gold, {"a": [gold] * 2})
    assert "too few examples to judge: class2 (3)." in board.render()
    assert "class2 (3)" in str(board.compare("a", "a"))
    assert board.rows[0]["macro_f1"]["low"] < 0.9
    assert board.rows[0]["macro_f1"]["high"] == 1


def test_resampled_rows_are_paired_by_seed(run):
    board = run("dice(3)", "dice(2)", dataset="numbered(resample=0.3)", seeds=6)
    ours, theirs = (np.array(rows(board)[f"dice({n})"]["macro_f1"]["values"]) for n in (3, 2))
    comparison = board.compare("dice(3)", "dice(2)")
    metric = board.tables[0].metric
    allowances = [allowance(metric, result.runs_for(metric), 1) for result in board.results]
    variance = (1 / 6 + 27 / 63) * np.var(ours - theirs, ddof=1) + np.mean(allowances)
    assert comparison.high - comparison.difference == pytest.approx(2.571 * variance**0.5, 1e-3)
    assert comparison.chance_a_wins == (np.sign(ours - theirs).mean() + 1) / 2
    assert "a fresh sample of train" in board.render("html")


def test_compare_says_what_differs_and_ends_in_one_sentence(cli):
    b = [missing(slice(6, 100), slice(300, 300 + n), seeds=1)[0] for n in (0, 30, 60)]
    stored(GOLD, {"a": missing(slice(3)), "b": b})
    text = cli("compare", "b", "a").stdout
    assert text.splitlines()[-1].startswith("a is better than b, by 0.20")
    facts = json.loads(cli("compare", "a", "b", "--format", "json").stdout)
    assert facts["low"] < facts["difference"] == pytest.approx(121 / 600, abs=1e-3)
    assert (facts["chance_a_wins"], facts["separated"]) == (1, True)
    assert [c["a"] for c in facts["classes"]] == pytest.approx([0.995] * 3)
    assert [d["text"] for d in facts["disagreements"]] == [
        f"text {n}" for n in (6, 7, 8, 9, 10, 0, 1, 2)
    ]
    assert "text 6" in text
    assert "text 6" not in cli("compare", "a", "b", "--no-text").stdout


def test_compare_reaches_an_earlier_leaderboard_on_the_same_examples():
    stored(GOLD, {"a": missing(slice(100))}, tag="old")
    stored(GOLD[::-1], {"a": missing()}, tag="other")
    board = stored(GOLD, {"a": missing(slice(98))})
    assert "a and a@old are not separated" in board.compare("a", "a@old").conclusion
    with pytest.raises(sentiboard.InputError, match="not scored on the same examples"):
        board.compare("a", "a@other")


def test_a_boards_name_means_its_untagged_run(run, write):
    board = write("mine.toml", "[systems]\nrow = 'dice'")
    run(board=board)
    tagged = run(board=board, set={"dice.sides": 3}, tag="big")
    assert tagged.compare("row@big", "row@mine").difference != 0
    assert tagged.compare("row", "row@big").conclusion == "row and row@big are the very same runs."


def test_two_seeds_widen_an_interval_beyond_their_share_of_its_variance():
    board = stored(GOLD, {"a": [missing(slice(n), seeds=1)[0] for n in (150, 159)]})
    assert board.rows[0]["seed_share"] < 0.19
    assert "More seeds could narrow" in board.render()


def test_one_group_gives_no_verdict():
    board = stored(GOLD, {"a": missing(slice(9)), "b": missing(slice(300))}, groups=[0] * 600)
    assert [(row["rank"], row["macro_f1"]["low"]) for row in board.rows] == [(None, None)] * 2
    comparison = board.compare("a", "b")
    assert (comparison.separated, comparison.chance_a_wins) == (None, None)
    assert "single group" in comparison.conclusion


def test_against_a_row_without_a_verdict_says_so(run):
    board = run("faulty", "dice", "answer", against="faulty")
    assert "No pair was tested, because faulty has failed seeds" in board.render()


def test_resampled_rows_are_compared_on_the_seeds_that_they_share(run, write):
    board = write("b.toml", "[systems]\na = 'dice(3)'\nb = { spec = 'dice(2)', seeds = 2 }")
    leaderboard = run(board=board, dataset="numbered(resample=0.3)", seeds=None)
    comparison = leaderboard.compare("a", "b")
    assert comparison.means[0] - comparison.means[1] == pytest.approx(comparison.difference)
    assert "2 shared seeds" in comparison.setting
    assert "Seeds differ between rows" in leaderboard.render()


def test_two_datasets_of_one_name_can_be_told_apart():
    for folder, gold in (("x", GOLD), ("y", GOLD[::-1])):
        stored(gold, {"a": [gold] * 2, "b": noisy(gold, 0.5, 2)}, folder=folder)
    assert sentiboard.report("x", "y").compare("a", "b", dataset="made-up #2").separated
