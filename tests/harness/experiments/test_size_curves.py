import pytest

import sentiboard
from helpers import cued_table, sightings


@pytest.mark.parametrize("division", ["split_seed=0", "folds=2", "resample=0.3"])
def test_samples_are_nested_fresh_for_each_seed_and_shared_by_all_systems(run, division):
    dataset = f"table('{cued_table('a.csv')}', {division}, train_size=[10, 30])"
    run("learner", "hasty", dataset=dataset)
    fits = sightings("learner")
    samples = {size: [f["train"] for f in fits if len(f["train"]) == size] for size in (10, 30)}
    assert len(samples[10]) == len(samples[30]) == len(fits) / 2
    for own in samples.values():
        assert {own.count(sample) for sample in own} == {2}, "one for each system"
    for smaller in samples[10]:
        assert any(set(smaller) < set(larger) for larger in samples[30])
    for fit in fits:
        assert sum(fit["labels"]) == len(fit["labels"]) / 2
        assert set(fit["train"]).isdisjoint(fit["scored"] + (fit["stop"] or []))


def test_one_table_says_whether_the_last_step_helped_and_what_stopping_used(run):
    cued_table("a.csv", size=1000, cues=100)
    systems = {"stops": "learner", "fixed": "answer", "tuned": "hasty(value=tune(0, 1))"}
    board = run(systems=systems, dataset={"mine": "table(a.csv, train_size=[20, none])"}, seeds=3)
    text = " ".join(str(board).split())
    assert text.startswith(
        "mine: macro-F1 by training size, scored on test, 200 examples system 20 720"
    )
    assert text.count("scored on") == 1
    assert "from 20 to 720 examples, still helped stops (+0." in text
    assert "it was not shown to help fixed (+0.000)" in text
    assert "to stop or tune on: 80 for stops, tuned." in text
    assert board.overall == [], "sizes are not datasets"
    assert [row["train_size"] for row in board.rows] == [20] * 3 + [720] * 3
    page = board.render("html")
    assert page.count('<g class="size"') == 2
    assert "always predicting one class or for lack of a complete score: fixed." in page
    assert "mine[none]" in board.compare("stops", "fixed").setting


def test_a_failure_at_one_size_is_shown(run):
    board = run("faulty", "answer", dataset="numbered(train_size=[10, 20])")
    assert "FAILED faulty, seed 1" in str(board)
    assert "(partial)" in str(board)


def test_load_and_fit_use_the_sample_of_their_seed(probes):
    dataset = "numbered(train_size=9)"
    system = sentiboard.fit("hasty", dataset, plugins=probes)
    assert system.model.seen["train"] == list(sentiboard.load(dataset, plugins=probes).train.texts)
    with pytest.raises(sentiboard.InputError, match="fit trains one model"):
        sentiboard.fit("hasty", "numbered(folds=3)", plugins=probes)


def test_a_question_about_the_file_keeps_the_list_of_sizes(run, write):
    write("a.csv", "text,label,user\n" + "".join(f"t {n},{n % 2},u{n % 31}\n" for n in range(99)))
    with pytest.raises(sentiboard.InputError, match=r"train_size=\[9, none\], group=user"):
        run("hasty", dataset="table(a.csv, train_size=[9, none])")


def test_at_full_size_the_examples_to_stop_on_are_not_counted_twice(run):
    board = run("learner", "hasty", dataset="numbered(folds=3, train_size=[9, none])", seeds=1)
    sizes = {row["system"]: (row["train_size"], row["set_aside"]) for row in board.rows[2:]}
    assert sizes == {"learner": (54, 6), "hasty": (60, 0)}
    assert "At 60, which is all there are, they are among those." in " ".join(str(board).split())
