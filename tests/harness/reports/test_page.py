import html
import json
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest

import sentiboard
from helpers import noisy, stored
from sentiboard.folders import personal
from sentiboard.reports.formats import FORMATS
from sentiboard.reports.reproduction import Request, commands_for
from sentiboard.store.records import Manifest

EXPLAINER = """
    import sentiboard

    class Explainer:
        takes = "text"
        def __init__(self, weights: int = 2):
            self.weights = weights
        def fit(self, X, y):
            self.history_ = [{"train_loss": 2.0}, {"train_loss": float("nan")}, {"train_loss": 1.0}]
        def predict(self, X):
            return [n % 2 for n in range(len(X))]
        def explain(self, X):
            return [{"attention": [0.25] * self.weights, "node_classes": [0, 1, 2]} for _ in X]

    @sentiboard.hookimpl
    def sentiboard_models():
        return {"explainer": Explainer}
    """


def test_any_plugin_can_explain_itself_and_text_can_be_left_out(run, write, probes, capfd):
    board = run("explainer(weights=[2, 5])", plugins=[probes, write("mine.py", EXPLAINER)])
    assert "attention needs a number for each token" in capfd.readouterr().err
    assert board.runs["failed"] == 0

    page = board.render("html")
    assert (page.count('class="word"'), page.count('class="tree"')) == (12, 6)
    assert "Training loss" in page
    assert "--system 'explainer(weights=[2, 5])'" in html.unescape(page)
    assert board.rows[0]["environment"]["processor"] in page
    assert "does not say which epoch it kept" in page
    assert "cish" in page
    assert "cish" not in board.render("html", text=False)
    shutil.rmtree("sentiboard-results/texts")
    assert sentiboard.report().render("html") == board.render("html", text=False)


def slices_of(run, texts):
    """The page's section on slices, for a system that is right on every second text."""
    texts = [f"{text} {n}" for n, text in enumerate(texts)]
    test = sentiboard.Examples(texts=texts, labels="ab" * (len(texts) // 2))
    train = sentiboard.Examples(texts=[f"w{n}" for n in range(40)], labels="ab" * 20)
    board = run("answer", dataset=sentiboard.Dataset(train, test=test), metric="accuracy")
    page = html.unescape(board.render("html"))
    return page.partition('<section id="set-1-slices"')[2].partition("</section>")[0]


ENGLISH = [
    "fine",
    "it is not fine",
    "fine but slow , so slow",
    "It isn't fine at all , but so be it",
]


def test_slices_follow_length_and_cue_words(run):
    section = slices_of(run, ENGLISH * 20)
    for header in ("up to 2 tokens (20)", "over 7 tokens (20)", "negation (40)", '"but" (40)'):
        assert header in section
    cells = [cell.split("<")[0] for cell in section.split('<td class="right">')[1:]]
    assert cells == ["1.000", "0.000", "1.000", "0.000", "0.000", "0.500"]
    shutil.rmtree("sentiboard-results/texts")
    assert "negation (40)" in sentiboard.report().render("html")


def test_a_slice_of_few_examples_gets_no_score(run):
    section = slices_of(run, ["it is fine"] * 39 + ["it is slow , but not bad"])
    assert "(39)" in section
    assert "(1)" not in section
    assert slices_of(run, ENGLISH) == ""


def test_english_cue_words_slice_no_other_language(run):
    section = slices_of(run, ["das ist ein no go für mich", "no me gusta nada"] * 30)
    assert "tokens (30)" in section
    assert "negation" not in section
    shutil.rmtree("sentiboard-results/texts")
    assert "negation" not in sentiboard.report().render("html")


def test_without_text_no_format_names_an_example():
    gold = np.arange(60) % 2
    systems = {"a": noisy(gold, 0.1, 2), "b": noisy(gold, 0.4, 2, seed=1)}
    secrets = [f"secret{n}" for n in range(60)]
    board = stored(gold, systems, ids=secrets, hashes=secrets, texts=secrets)
    assert "secret" in board.render("html")
    assert "secret" in board.compare("a", "b").render("json")
    for format in FORMATS:
        assert "secret" not in str(board.render(format, per_class=True, text=False))
    assert board.compare("a", "b", text=False).disagreements == []


def test_a_board_on_which_everything_failed_still_renders(run):
    board = run("answer(99)")
    for format in ("table", "markdown", "json", "csv", "latex", "html"):
        assert "failed" in board.render(format, per_class=True)
    assert "tabular}{}" not in board.render("latex", per_class=True)


def test_without_text_a_failure_is_shown_but_not_quoted(run):
    board = run("faulty")
    for format in ("table", "json", "html"):
        assert "cursed" in board.render(format)
        assert "cursed" not in board.render(format, text=False)
    assert "FAILED faulty, seed 1" in board.render(text=False)


def searchable_in(page):
    return json.loads(re.search(r'<script type="application/json">(.*?)</script>', page)[1])


def test_a_large_dataset_is_cut_to_its_hardest_examples_and_the_page_says_so():
    gold = np.arange(3000) % 2
    texts = [f"{n} {'<long> é ' * 150}" for n in range(3000)]
    texts[-1] = "endless " * 5000
    answers = np.concatenate([gold[:-100], 1 - gold[-100:]])
    page = stored(gold, {"a": [answers]}, texts=texts).render("html")
    held = searchable_in(page)["texts"]
    assert 2.5e6 < len(page.encode()) < 3.5e6
    assert f"only the {len(held):,} hardest of the 3,000 examples" in page
    assert held[:99] == texts[-100:-1]
    assert "cut after 10,000 characters: 1." in page


@pytest.mark.parametrize("division", ["split_seed=0", "folds=2", "resample=0.3"])
def test_an_example_has_the_same_id_on_the_page_as_in_an_export(division):
    board = sentiboard.run(dataset=f"toy(size=100, {division})", systems="majority", seeds=2)
    exported = board.predictions(seed="all")
    on_the_page = searchable_in(board.render("html"))
    shown = set(zip(on_the_page["ids"], on_the_page["texts"], strict=True))
    assert shown <= set(zip(exported.id, exported.text, strict=True))
    assert set(on_the_page["texts"]) == set(exported.text)


def test_a_systems_answer_is_that_of_most_of_its_seeds():
    gold = np.array([0, 1, 2, 0])
    seeds = np.array([[0, 2, 2, 1], [0, 2, 0, 1], [0, 1, 2, 1]])
    found = searchable_in(stored(gold, {"a": seeds}).render("html"))
    assert found["texts"] == ["text 3", "text 1", "text 2", "text 0"]
    assert found["systems"] == [{"answers": [1, 2, 2, 0], "departing": [0, 33, 33, 0]}]
    assert found["wrong"] == [100, 67, 33, 0]


def test_a_thousand_classes_get_samples_and_no_grid():
    gold = np.arange(1000)
    page = stored(gold, {"a": noisy(gold, 0.2, 1)}).render("html")
    assert page.count('<p dir="auto">text ') == 1000
    assert len(page) < 600_000


def commands_in(board):
    commands = re.findall(r'<pre class="command">(.*)</pre>', board.render("html"))
    return [html.unescape(command) for command in commands]


def untimed_standings(page):
    table = page.partition('class="standings"')[2].partition("</table>")[0]
    untimed, count = re.subn(r"[\d.]+</td>\s*</tr>", "", table)
    assert count == 2
    return untimed


def test_the_commands_on_the_page_give_the_same_table(run, cli, monkeypatch, tmp_path):
    board = run("dice(3)", "answer", against="answer")
    (command,) = commands_in(board)
    assert "--against answer" in command
    assert "--against answer" in board.render("markdown")

    # `run --metric` would train other models, so the metric needs a command of its own.
    board = sentiboard.report(metric="accuracy", show="mcc", against="answer")
    commands = commands_in(board)
    assert ["--metric" in command for command in commands] == [False, True]
    (elsewhere := tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(elsewhere)
    for command in commands:
        cli(*shlex.split(personal(command))[1:])
    ours, theirs = map(
        untimed_standings, [board.render("html"), Path("report.html").read_text("utf-8")]
    )
    assert "less answer" in ours
    assert ours == theirs


def test_merged_leaderboards_are_reproduced_in_folders_of_their_own():
    manifests = [
        Manifest(id="", board=None, tag=None, command=command, computed=0, rows=[])
        for command in ("sentiboard run a", "sentiboard run b --plugin 'my own.py'")
    ]
    assert commands_for(manifests, Request(by=["shop"], baseline="old", tolerance=0.02)) == [
        "sentiboard run a --results results-1",
        "sentiboard run b --plugin 'my own.py' --results results-2",
        "sentiboard report results-1 results-2 --plugin 'my own.py' "
        "--baseline old --tolerance 0.02 --by shop",
    ]
