"""`--set` gives the board that could have been written."""

import pytest

import sentiboard

SMALL = {"dataset": "toy(100)", "seeds": 1, "progress": False}


def test_names_and_specs_follow_a_change_even_to_a_positional_argument():
    systems = ["concat(ngrams, b=ngrams(2)) + majority", "concat(a=ngrams, b=lsa) + majority"]
    changes = {"ngrams.n": 3, "toy.size": 120}
    forecast = sentiboard.run(**SMALL, systems=systems, set=changes, dry_run=True)
    assert [(row.dataset, row.system) for row in forecast.rows] == [
        ("toy(size=120)", "concat(ngrams(n=3), b=ngrams(n=3)) + majority"),
        ("toy(size=120)", "concat(a=ngrams(n=3), b=lsa) + majority"),
    ]


def test_a_change_replaces_tuning(run):
    (row,) = run("dice(tune(1, 2))", set={"dice.sides": 3}).rows
    assert (row["spec"], row["trials"]) == ("dice(sides=3)", {})


def test_a_change_may_not_replace_a_list(run):
    with pytest.raises(sentiboard.InputError, match=r"no difference between d\[2\] and d\[3\]"):
        run(systems={"d": "dice([2, 3])"}, set={"dice.sides": 1})


def test_a_path_is_found_again_by_verify(run, write, probes):
    write("boards/notes.txt", "".join(f"{'ab'[n % 2]} old {n}\n" for n in range(50)))
    write("notes.txt", "".join(f"{'ab'[n % 2]} new {n}\n" for n in range(100)))
    board = write("boards/b.toml", 'dataset = "lines(notes.txt)"')
    (row,) = run("dice", board=board, dataset=None, set=["lines.path=notes.txt"]).rows
    assert row["examples"] == 20
    assert sentiboard.verify(plugins=probes).passed


def test_a_change_may_not_replace_a_list_of_datasets(run):
    with pytest.raises(sentiboard.InputError, match="no difference between t"):
        run("dice", dataset={"t": "toy([100, 200])"}, set={"toy.size": 300})


def test_a_change_reaches_a_component_under_either_of_its_names(run):
    forecast = run("probes.dice", "dice(name=x)", set={"probes.dice.sides": 3}, dry_run=True)
    assert [row.system for row in forecast.rows] == [
        "probes.dice(sides=3)",
        "dice(name=x, sides=3)",
    ]
