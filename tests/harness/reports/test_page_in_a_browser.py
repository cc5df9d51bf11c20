import re
import shutil
import subprocess
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from msgspec import structs
from playwright.sync_api import sync_playwright

import sentiboard
from helpers import noisy, stored
from sentiboard.reports.findings import sentences
from sentiboard.store.records import Explanation, Failure, Specimen

CHROMIUM = (
    shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium or Chrome on PATH")

MARKUP = '</script></td><img src=x onerror="document.title=1">'
LONG = "a_very_long_name_without_any_place_to_break_" * 2
A4_WIDTH = 703  # pixels, inside the margins
GOLD = np.arange(300) % 3
WITH_NOT = ["It is not good", "NOT again", "It doesn't work", "It does n't last", "I cannot, can’t"]  # noqa: RUF001
OTHERS = ["hypnotic knots, nothing notable", f"a needle {MARKUP}", "这部电影不好看", "c++ (ça va)"]
TEXTS = [*WITH_NOT, *OTHERS, *(f"plain hay {n}" for n in range(291))]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def show(browser):
    """Opens the page of a board. It may neither raise an error nor ask for another file."""
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    page.set_default_timeout(10_000)
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", errors.append)

    def show(board):
        (path := Path("page.html")).write_text(board.render("html"), "utf-8")
        page.goto(path.absolute().as_uri())
        return page

    yield show
    assert (page.locator("img").count(), errors, len(requests)) == (0, [], 1)
    page.close()


def twelve_systems():
    """With times that crowd together, and a leader that trains in epochs and has attention."""
    names = [*(f"system-number-{n}" for n in range(11)), MARKUP]
    rates = [0.05, 0.06, 0.07, 0.08, *np.linspace(0.2, 0.3, 8)]
    systems = {name: noisy(GOLD, rates[n], 3, seed=n) for n, name in enumerate(names)}
    board = stored(GOLD, systems, texts=TEXTS)
    for result, seconds in zip(
        board.results, [20, 9, 9.1, 30, 1, 8, 8, 8, 9, 9, 10, 11], strict=True
    ):
        for run in result.runs:
            run.created = "2026-03-04T10:00:00+00:00"
            run.training = structs.replace(run.training, seconds={"fit": seconds})
    leader = board.results[0]
    leader.first.scored.texts.specimens = [Specimen(row=1, tokens=["NOT", "again"], children=None)]
    for run in leader.runs:
        run.training.history = [{"dev_score": score} for score in (0.5, 0.9, 0.7, 0.6, 0.6)]
        run.training.scored_epoch = 2
        run.explanations = [Explanation(attention=[0.9, 0.1])]
    board.tables[0].row = structs.replace(leader.row, about="Sentences that were made up.")
    return board


def boxes(locator):
    return locator.evaluate_all("all => all.map(one => one.getBoundingClientRect().toJSON())")


def overlap(a, b):
    is_across = a["left"] < b["right"] and b["left"] < a["right"]
    return is_across and a["top"] < b["bottom"] and b["top"] < a["bottom"]


def test_the_first_screen_has_the_answer_a_plot_and_what_it_is_about(show):
    board = twelve_systems()
    page = show(board)
    assert page.locator(".answer p").all_inner_texts() == sentences(board.tables[0])
    assert page.locator(".scores .interval").count() == 12
    assert boxes(page.locator(".strips"))[0]["bottom"] < 800
    opening = page.locator("header").inner_text()
    for words in ("4 March 2026", "Sentences that were made up.", "Sentiboard is a", "cheapest"):
        assert words in opening
    worse = page.locator(".strip.worse .system-name").all_inner_texts()
    assert worse == board.rows[0]["beats"] != []
    assert page.locator(".pairs td:has-text('p')").count() == 12 * 11


def test_every_link_leads_somewhere_and_a_name_opens_its_system(show):
    board = twelve_systems()
    page = show(board)
    targets = page.locator("a").evaluate_all("all => all.map(a => document.querySelector(a.hash))")
    assert None not in targets
    assert page.locator("nav a").count() == page.locator("section").count() + 1
    assert page.locator(".samples .prose p").count() == 2 * 3

    page.locator(".standings").get_by_role("link", name=MARKUP).click()
    assert page.locator("details[open] summary").inner_text().startswith(MARKUP)
    page.get_by_role("link", name="Read the examples that it gets wrong").click()
    assert f"{MARKUP} is right on 0 of them" in page.locator("output").inner_text()


def test_sorting_by_rank_brings_the_first_order_back(show):
    board = twelve_systems()
    page = show(board)
    standings = page.locator(".standings")
    names = standings.locator("tbody th")
    first_order = [row["system"] for row in board.rows]
    assert names.all_inner_texts() == first_order
    assert len({row["rank"][0] for row in board.rows}) < 12  # some ranks begin alike

    def arrow(name):
        button = standings.get_by_role("button", name=name)
        return button.evaluate("one => getComputedStyle(one, '::after').content")

    assert "↕" in arrow("secs")
    standings.get_by_role("button", name="secs").click()
    slowest_first = sorted(board.rows, key=lambda row: -row["seconds"])
    assert names.all_inner_texts() == [row["system"] for row in slowest_first]
    assert "▼" in arrow("secs")
    standings.get_by_role("button", name="rank").click()
    assert names.all_inner_texts() == first_order
    standings.get_by_role("button", name="system").click()
    assert names.all_inner_texts() == [MARKUP, *(f"system-number-{n}" for n in range(11))]


def test_the_search_finds_words_and_marks_them(show):
    page = show(stored(GOLD, {"right": [GOLD] * 2}, texts=TEXTS))

    def found(query):
        page.get_by_role("searchbox").fill(query)
        return page.locator(".found .text").all_inner_texts()

    assert found("not") == WITH_NOT
    assert page.locator("mark").all_inner_texts() == ["not", "NOT", "n't", "n't", "not", "n’t"]  # noqa: RUF001
    assert page.locator("output").inner_text().startswith("5 of 300 examples match.")
    assert found("doesn't") == WITH_NOT[2:4]
    assert found("good it") == found('"not good"') == WITH_NOT[:1]
    assert found('"good it"') == found("hypno") == found("a va") == found("[\\") == []
    for query, text in zip(["hypno*", "NEEDLE", "不好", "c++ ÇA"], OTHERS, strict=True):
        assert found(query) == [text]
    assert len(found("hay")) == 25
    page.get_by_role("button", name="Show all").click()
    assert page.locator(".found .text").count() == 291


def test_examples_are_filtered_by_a_chosen_systems_answers(show):
    answers = noisy(GOLD, 0.2, 1)[0]
    page = show(stored(GOLD, {"right": [GOLD] * 2, "erring": [answers] * 2}, texts=TEXTS))
    page.get_by_label("Gold class").select_option(label="class1")
    page.get_by_label("Predicted class").select_option(label="class2")
    assert page.locator(".found .text").count() == 0
    page.locator("select[name=system]").select_option(label="erring")
    expected = [TEXTS[n] for n in np.flatnonzero((GOLD == 1) & (answers == 2))]
    assert page.locator(".found .text").all_inner_texts() == expected != []
    assert set(page.locator(".found .miss").all_inner_texts()) == {"class2"}


def test_the_cost_plot_names_every_point_and_draws_the_frontier(show):
    board = twelve_systems()
    page = show(board)
    plot = page.locator(".cost:visible")
    for width in (1280, 390):
        page.set_viewport_size({"width": width, "height": 800})
        names, points = boxes(plot.locator(".point text")), boxes(plot.locator(".point circle"))
        assert len(names) == len(points) == 12
        assert not any(overlap(a, b) for a, b in combinations(names, 2))
        assert not any(overlap(name, point) for name in names for point in points)
        assert all(0 < name["left"] < name["right"] < width for name in names)
    frontier = plot.locator(".worthwhile title").all_text_contents()
    assert set(frontier) == {board.results[place].system for place in (0, 1, 4)}
    assert plot.locator(".frontier").count() == 1
    assert plot.locator(".y-title").text_content() == "macro-F1"
    assert plot.locator(".x-title").text_content().startswith("seconds to train")
    page.get_by_label("time to predict").check()
    assert plot.locator(".x-title").text_content().startswith("seconds to predict")


def test_the_scored_epoch_is_marked_and_attention_is_bluer_in_both_themes(show):
    page = show(twelve_systems())
    page.locator("summary").first.click()
    training = page.locator(".training")
    (mark,) = boxes(training.locator("circle"))
    (tick,) = boxes(training.locator("text").filter(has_text=re.compile("^2$")))
    assert tick["left"] < mark["left"] + mark["width"] / 2 < tick["right"]
    assert "kept and scored: 2, 2, 2." in training.inner_text()

    papers = set()
    for theme in ("light", "dark"):
        page.emulate_media(color_scheme=theme)
        colours = page.locator("body, .word").evaluate_all(
            "all => all.map(one => getComputedStyle(one).backgroundColor)"
        )
        paper, most, least = (tuple(map(float, re.findall(r"[\d.]+", one))) for one in colours)
        papers.add(paper)
        assert most[2] > most[0]  # blue against red
        assert most[3] > least[3]
        assert "The stronger the blue behind a word" in page.locator("details[open]").inner_text()
    assert len(papers) == 2


def long_names():
    rates = {LONG + "1": 0.1, LONG + "2": 0.2, "长" * 40: 0.3, MARKUP: 0.4}
    systems = {name: np.eye(3)[noisy(GOLD, rate, 2)] * 0.7 + 0.1 for name, rate in rates.items()}
    classes = [LONG, MARKUP, "short"]
    stored(GOLD, systems, dataset=LONG + MARKUP, classes=classes, texts=[LONG, *TEXTS[1:]])
    return sentiboard.report(show=["mcc", "log_loss", "brier", "auc"], against=LONG + "2")


def several_datasets():
    for n in range(9):
        systems = {"first": noisy(GOLD, 0.1, 2, n), "second": noisy(GOLD, 0.3, 2, n)}
        stored(GOLD, systems, folder=f"f{n}", dataset=f"the_dataset_{n}")
    return sentiboard.report(*(f"f{n}" for n in range(9)))


def failed_rows():
    board = stored(GOLD, {name: noisy(GOLD, 0.2, 3) for name in ("whole", "partial", "failed")})
    for result in board.results:
        for seed in {"whole": [], "partial": [1], "failed": [0, 1, 2]}[result.system]:
            del result.answers[seed]
            result.failures[seed] = Failure(message=MARKUP + LONG)
    (table,) = board.tables
    board.tables = [type(table)([replace(one) for one in table.results], table.metrics)]
    return board


BEYOND_THE_EDGE = """() => [...document.querySelectorAll("th, td, p, dd, svg text, .strip > *")]
    .filter(one => one.getBoundingClientRect().right > innerWidth + 1)
    .map(one => one.textContent)"""
NAMES_OUT_OF_VIEW = """() => [...document.querySelectorAll(".scroll:has(table)")].flatMap(box => {
    box.scrollLeft = box.scrollWidth;
    const edges = box.querySelector("tbody .name").getBoundingClientRect();
    return edges.left < 0 || edges.right > innerWidth ? [box.textContent] : [];
})"""


@pytest.mark.parametrize("board", [twelve_systems, long_names, several_datasets, failed_rows])
def test_a_phone_keeps_the_names_in_view_and_paper_loses_no_column(show, board):
    page = show(board())
    page.locator("details").evaluate_all("all => all.forEach(one => one.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 1280
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert page.evaluate(NAMES_OUT_OF_VIEW) == []
    page.set_viewport_size({"width": A4_WIDTH, "height": 800})
    page.emulate_media(media="print")
    assert page.evaluate(BEYOND_THE_EDGE) == []


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs pdftotext")
def test_print_has_every_pair_and_opens_every_system(show):
    page = show(twelve_systems())
    page.pdf(path="page.pdf", format="A4")
    printed = subprocess.check_output(["pdftotext", "-raw", "page.pdf", "-"], encoding="utf-8")
    assert len(re.findall(r"p[=<]\d\.\d{3}", printed)) == 12 * 11
    assert printed.count("The classes that it confuses most") == 12


def test_several_datasets_open_with_the_overall_answer(show):
    page = show(several_datasets())
    assert page.locator("header .answer p").first.inner_text().startswith("first leads")
    assert "means over 9 datasets" in page.locator("header").inner_text()
    assert page.locator("article .answer").count() == page.locator("nav .group").count() == 9
    page.get_by_role("searchbox").last.fill('"text 17"')
    counts = [text.split()[0] for text in page.locator("output").all_inner_texts()]
    assert counts == ["300"] * 8 + ["1"]


def test_failed_rows_are_named_on_the_first_screen_and_sort_last(show):
    page = show(failed_rows())
    assert "no verdict on partial or failed" in page.locator(".answer").inner_text()
    standings = page.locator(".standings")
    assert f"FAILED partial, seed 1: {MARKUP}" in standings.inner_text()
    assert standings.get_by_role("link").all_inner_texts() == ["whole", "partial"]
    for _ in ("down", "up"):
        standings.get_by_role("button", name="macro-F1").click()
        assert standings.locator("tbody th").last.inner_text() == "failed"
