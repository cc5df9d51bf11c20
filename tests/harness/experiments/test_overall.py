import json

import numpy as np
import pytest

import sentiboard
from helpers import noisy, rows, stored

GOLD = np.arange(300) % 3


def datasets(*error_rates, same_texts=False, **options):
    """A folder for each mapping from systems to their error rates, and one report of them all."""
    for number, rates in enumerate(error_rates):
        systems = {
            name: [noisy(GOLD, rate, 1, [number, ord(name[0])])[0]] * 2
            for name, rate in rates.items()
        }
        texts = [f"text {n} {'' if same_texts else number}" for n in range(len(GOLD))]
        stored(GOLD, systems, folder=f"f{number}", dataset=f"d{number}", texts=texts)
    return sentiboard.report(*(f"f{number}" for number in range(len(error_rates))), **options)


def width(score):
    return score["high"] - score["low"]


def test_the_standings_have_the_mean_its_rank_and_a_tally_against_the_leader():
    board = datasets(
        {"a": 0.1, "b": 0.4, "c": 0.05},
        {"a": 0.3, "b": 0.1},
        {"a": 0.2, "b": 0.2},
        {"a": 0, "b": 0.5},
    )
    a, b, c = json.loads(board.render("json"))["overall"]
    own = [row["macro_f1"]["mean"] for row in board.rows if row["system"] == "a"]
    assert a["macro_f1"]["mean"] == pytest.approx(np.mean(own))
    assert (a["rank"], a["beats"], b["rank"]) == ([1, 1], ["b"], [2, 2])
    assert (b["reference"], b["wins"], b["losses"], b["not_separated"]) == ("a", 1, 2, 1)
    assert (c["rank"], c["macro_f1"]["mean"], c["missing"]) == (None, None, ["d1", "d2", "d3"])
    ending = " ".join(str(board).rpartition("Overall standings on 4 datasets")[2].split())
    assert "c is not ranked" in ending
    assert "claims nothing about any other." in ending
    findings = ending.partition("In short: the mean over 4 datasets ")[2]
    assert findings.startswith(f"a leads, with macro-F1 {np.mean(own):.3f}")
    assert "It is shown to beat b by" in findings
    assert findings.endswith("no verdict on c, which lacks a complete score on some dataset.")


@pytest.mark.parametrize(("same_texts", "narrowing"), [(False, 2), (True, 1)])
def test_only_datasets_with_different_examples_narrow_the_interval(same_texts, narrowing):
    board = datasets(*[{"a": 0.3}] * 4, same_texts=same_texts)
    alone = np.mean([width(row["macro_f1"]) for row in board.rows])
    assert alone / width(board.overall[0]["macro_f1"]) == pytest.approx(narrowing, rel=0.02)
    assert ("share scored examples" in str(board)) == same_texts


def test_translations_are_known_by_their_ids_and_labels(run):
    def language(word):
        def split(name):
            ids = [f"{name}{n}" for n in range(30)]
            return sentiboard.Examples(
                texts=[f"{word} {n}" for n in ids], labels="ab" * 15, ids=ids
            )

        return sentiboard.Dataset(split("train"), split("dev"), split("test"))

    board = run("dice", dataset={"en": language("one"), "de": language("eins")})
    assert "less evidence together: en, de" in str(board)


def test_compare_pools_the_datasets_unless_one_is_named():
    board = datasets(*[{"a": 0.25, "b": 0.3}] * 8, against="b")
    pooled = board.compare("a", "b")
    assert not all(one["separated"] for one in pooled.datasets)
    assert pooled.separated
    assert "in the mean of these 8 datasets" in str(pooled).splitlines()[-1]
    assert (pooled.difference, pooled.p_value) == pytest.approx(
        (board.overall[0]["difference"], board.overall[0]["p_value"])
    )
    assert board.compare("a", "b", dataset="d3").difference == pooled.datasets[3]["difference"]
    assert board.compare("a", "b", show="mcc").metrics["mcc"]["separated"]


def test_a_row_with_one_seed_is_judged_as_that_model_and_marked():
    once = noisy(GOLD, 0.1, 1)
    board = stored(GOLD, {"once": once, "twice": [once[0]] * 2, "worse": noisy(GOLD, 0.4, 3)})
    found = rows(board)
    assert found["once"]["macro_f1"]["low"] == found["twice"]["macro_f1"]["low"]
    assert (found["once"]["beats"], found["once"]["seed_share"]) == (["worse"], None)
    assert "one seed" in found["once"]["marks"]
    assert "once ‡" in str(board)
    assert "about that one trained model" in board.compare("once", "worse").conclusion


def test_a_resampled_row_with_one_seed_is_judged_on_that_split(run, write):
    text = """
        dataset = "numbered(resample=0.5)"
        systems.once = { spec = "dice(3)", seeds = 1 }
        systems.often = { spec = "answer", seeds = 3 }
        """
    board = run(board=write("b.toml", text), dataset=None, seeds=None)
    first_scores = [rows(board)[name]["macro_f1"]["values"][0] for name in ("once", "often")]
    comparison = board.compare("once", "often")
    assert comparison.low < comparison.difference == pytest.approx(np.subtract(*first_scores))


def test_two_versions_of_one_dataset_have_no_overall_standings():
    for number in range(2):
        stored(GOLD[: 200 + number], {"a": [GOLD[: 200 + number]] * 2}, folder=f"f{number}")
    assert sentiboard.report("f0", "f1").overall == []


def test_each_line_of_a_frame_has_its_systems_overall_figures():
    board = datasets(*[{"a": 0.1, "b": 0.3}] * 2, against="b")
    lines = board.to_frame().query("system == 'a'")
    assert set(lines["overall_mean"]) == {board.overall[0]["macro_f1"]["mean"]}
    assert set(lines["overall_p_value"]) == {board.overall[0]["p_value"]}
