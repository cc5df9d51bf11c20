import html
import shutil
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

import sentiboard
from helpers import noisy, stored
from sentiboard.reports.formats import FORMATS

CHROMIUM = (
    shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
)
MARKUP = '</td><img src=x onerror="document.title=1">'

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


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium or Chrome on PATH")
def test_the_page_sorts_and_searches_in_a_browser():
    gold = np.arange(90) % 3
    texts = [f"a needle {MARKUP}", *(f"plain hay {n}" for n in range(89))]
    systems = {"b": noisy(gold, 0.1, 3), "c": noisy(gold, 0.4, 3), MARKUP: [(gold + 1) % 3] * 2}
    (path := Path("page.html")).write_text(
        stored(gold, systems, texts=texts).render("html"), "utf-8"
    )
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        requests, errors = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", errors.append)
        page.goto(path.absolute().as_uri())

        names = page.locator(".standings tbody td:nth-child(2)")
        assert names.all_inner_texts() == ["b", "c", MARKUP]
        for expected in (["b", "c", MARKUP], [MARKUP, "c", "b"]):
            page.locator(".standings").get_by_role("button", name="macro-F1").click()
            assert names.all_inner_texts() == expected
        page.locator(".standings").get_by_role("button", name="system").click()
        assert names.all_inner_texts() == [MARKUP, "b", "c"]

        examples = page.locator(".examples tbody tr:visible")
        assert examples.count() == 90
        page.get_by_role("searchbox").fill("NEEDLE class0")
        assert [texts[0] in text for text in examples.all_inner_texts()] == [True]

        page.set_viewport_size({"width": 375, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") == 375
        assert (page.locator("img").count(), errors, len(requests)) == (0, [], 1)


def test_any_plugin_can_explain_itself_and_text_can_be_left_out(run, write, probes, capfd):
    board = run("explainer(weights=[2, 5])", plugins=[probes, write("mine.py", EXPLAINER)])
    assert "attention needs a number for each token" in capfd.readouterr().err
    assert board.runs["failed"] == 0

    page = board.render("html")
    assert (page.count('class="word"'), page.count('class="tree"')) == (12, 6)
    assert "Training loss" in page
    assert "--system 'explainer(weights=[2, 5])'" in html.unescape(page)
    assert board.rows[0]["environment"]["processor"] in page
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
    return page.partition("By kind of example")[2].partition("Each system")[0]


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
    board = stored(gold, systems, hashes=[f"secret{n}" for n in range(60)])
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
