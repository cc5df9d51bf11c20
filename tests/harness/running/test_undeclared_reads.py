"""A stored run is reused only while all that its plugin was seen to read stays the same."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

import sentiboard
from helpers import predictions, start, wait_until

MODEL = """
import functools, os, pkgutil, sqlite3, subprocess, sys, tempfile, time
from pathlib import Path
import sentiboard

HERE = Path(__file__).parent
{setup}

class Mine:
    takes = "text"
    def __init__(self, random_state=0):
        self.seed = random_state
    def fit(self, X, y):
        self.answer = int({answer})
    def predict(self, X):
        return [self.answer] * len(X)

class Other(Mine):
    def fit(self, X, y):
        self.answer = int({other})

@sentiboard.hookimpl
def sentiboard_models():
    return {{"mine": Mine, "other": Other}}
"""
KEPT = "@functools.cache\ndef kept(): return open('answer.txt').read()"
THREADS = "from multiprocessing.pool import ThreadPool as Pool"
DATABASE = "DATABASE = sqlite3.connect('file:answers.db?mode=ro', uri=True)"
CACHED = "def slow(): return open('answer.txt').read() + os.environ['NOTHING']"


@pytest.fixture
def board(run, write, probes):
    def with_model(answer, setup="", other="0", folder="plugin"):
        plugin = write(f"{folder}/mine.py", MODEL.format(answer=answer, setup=setup, other=other))
        defaults = {"plugins": [probes, plugin], "jobs": 1}
        return lambda *systems, **options: run(*systems or ["mine"], **defaults | options)

    return with_model


def answers(leaderboard, system="mine"):
    found = predictions(leaderboard).items()
    return {answer for (name, _), own in found if name == system for answer in own}


@pytest.fixture
def set_answer(write, monkeypatch):
    """Put an answer in every place that the models below might look."""

    def set_answer(answer):
        write("answer.txt", str(answer))
        write("plugin/beside.txt", str(answer))
        write("plugin/hidden.py", f"ANSWER = {answer}" + " " * answer)
        write("my.csv", "text,label\n" + "".join(f"{answer},{n % 2}\n" for n in range(2)))
        shutil.rmtree("folder", ignore_errors=True)
        write(f"folder/{answer}", "")
        if answer == 0:
            write("folder/is-zero/file", "")
        monkeypatch.setenv(f"ANSWER_{answer}", "")
        monkeypatch.setenv("ANSWER", str(answer))
        monkeypatch.setenv("NOTHING", "")
        with closing(sqlite3.connect("answers.db")) as database:
            database.execute(f"pragma user_version = {answer}")

    return set_answer


@pytest.mark.parametrize(
    ("answer", "setup"),
    [
        ("(HERE / 'beside.txt').read_text()", ""),
        ("AT_IMPORT", "AT_IMPORT = open('answer.txt').read()"),
        ("kept()", KEPT),
        ("tempfile.TemporaryFile(dir='.').close() or open('answer.txt').read()", ""),
        ("sentiboard.cached(slow)", CACHED),
        ("os.getenv('ANSWER')", ""),
        ("AT_IMPORT", "AT_IMPORT = dict(os.environ)['ANSWER']"),
        ("min(os.listdir('folder'))", ""),
        ("Path('folder/1').exists()", ""),
        ("pkgutil.resolve_name('hidden:ANSWER')", ""),
        ("polars.read_csv('my.csv')['text'][0]", "import polars"),
        ("polars.read_csv('m*.csv')['text'][0]", "import polars"),
        ("os.path.isdir('folder/is-zero') == False", ""),
        ("'ANSWER_1' in list(os.environ)", ""),
        ("string.Template('$ANSWER').substitute(os.environ)", "import string"),
        ("Pool(1).apply(Path.read_text, [Path('answer.txt')])", THREADS),
        ("os.popen(f'\"{sys.executable}\" show.py answer.txt').read()", ""),
        ("DATABASE.execute('pragma user_version').fetchone()[0]", DATABASE),
        ("subprocess.check_output([sys.executable, 'show.py', 'answer.txt'])", ""),
    ],
)
def test_what_a_model_reads_counts(board, set_answer, write, answer, setup):
    write("show.py", "import sys; print(open(sys.argv[1]).read())")
    run = board(answer, setup)
    set_answer(0)
    assert answers(run()) == {0}
    assert run().runs["computed"] == 0
    set_answer(1)
    assert answers(run()) == {1}


@pytest.mark.long  # every library is compiled afresh
def test_bytecode_in_a_folder_of_its_own_is_not_taken_for_a_read(board, set_answer, monkeypatch):
    monkeypatch.setenv("PYTHONPYCACHEPREFIX", str(Path("bytecode").absolute()))
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    run = board("pkgutil.resolve_name('hidden:ANSWER')", "")
    set_answer(0)
    run()
    assert run().runs["computed"] == 0


def test_only_the_row_that_read_it_is_trained_again_and_the_old_runs_stay(board, set_answer, write):
    run = board("kept()", KEPT, other="os.environ['ANSWER']")
    set_answer(0)
    run("mine", "other", tag="first")
    write("answer.txt", "2")
    mine, other = run("mine", "other", dry_run=True).rows
    assert (mine.why.endswith("answer.txt"), mine.to_train, other.to_train) == (True, 2, 0)
    assert answers(run("mine", "other")) == {2}
    assert answers(sentiboard.report(tag="first")) == {0}
    write("answer.txt", "0")
    assert run("mine", "other").runs["computed"] == 0


def test_what_one_row_kept_counts_for_another_that_uses_it(board, set_answer):
    run = board("kept()", KEPT, other="kept()")
    for answer in (0, 1):
        set_answer(answer)
        assert answers(run("mine", "other"), "other") == {answer}


def test_a_featurizers_reads_count_for_every_run_that_shares_its_features(run, write, probes):
    reading = "np.full((len(X), 1), int(open('answer.txt').read()))"
    plugin = write("mine.py", probes.read_text().replace("np.ones((len(X), 1))", reading))
    for answer, computed in [("0", 4), ("0", 0), ("1", 4)]:
        write("answer.txt", answer)
        assert run("spy + echo", plugins=[plugin], seeds=4, jobs=2).runs["computed"] == computed


def test_a_copy_of_a_project_does_not_lean_on_the_original(board, write):
    write("a/beside.txt", "0"), write("b/beside.txt", "1")
    for folder, answer in [("a", 0), ("b", 1)]:
        run = board("(HERE / 'beside.txt').read_text()", folder=folder)
        assert answers(run()) == {answer}


def test_a_runs_own_files_and_unread_variables_do_not_count(board, monkeypatch):
    setup = """
def through_files():
    if not os.path.exists('log.txt'):
        print('new log')
    open('log.txt', 'a').write('trained')
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, 'checkpoint').write_text('1')
        return Path(folder, 'checkpoint').read_text()
"""
    run = board("through_files()", setup)
    run()
    monkeypatch.setenv("UNRELATED", "1")
    assert run().runs["computed"] == 0


@pytest.mark.long
def test_a_checkpoint_that_torch_saves_and_loads_does_not_count(board):
    run = board("torch.save(self.seed, 'best.pt') or torch.load('best.pt')", "import torch")
    assert [run().runs["computed"] for _ in range(2)] == [2, 0]


def test_clean_keeps_the_runs_of_another_value_of_a_variable(board, set_answer):
    run = board("os.environ['ANSWER']")
    for answer in (0, 1):
        set_answer(answer)
        run()
    assert sentiboard.clean().sizes["superseded runs"] == 0


def test_a_file_that_changes_under_a_run_fails_it(board, write):
    edit = "subprocess.call([sys.executable, '-c', \"open('answer.txt', 'a').write(' ')\"])"
    write("answer.txt", "0")
    (row,) = board(f"int(open('answer.txt').read()) + {edit}")(seeds=1).rows
    assert "answer.txt changed while the board was running" in row["errors"]["0"]


def test_the_value_of_a_variable_is_not_stored(board, monkeypatch):
    monkeypatch.setenv("TOKEN", "a-secret")
    board("'TOKEN' in os.environ")()
    stored = "".join(path.read_text() for path in Path("sentiboard-results").rglob("*.json"))
    assert ("variable TOKEN" in stored, "a-secret" in stored) == (True, False)


def test_folders_that_read_different_things_are_not_merged(board, set_answer):
    run = board("os.environ['ANSWER']")
    for answer in (0, 1):
        set_answer(answer)
        run(results=f"cells/{answer}", seeds=[answer])
    merged = sentiboard.report("cells")
    assert [row["seeds"] for row in merged.rows] == [[0], [1]]
    assert "mine (1) differs from mine (0) in variable ANSWER" in merged.render()


def test_a_running_board_shows_what_is_finished_and_calls_nothing_failed(board, set_answer):
    set_answer(1)
    board("time.sleep(120 * self.seed) or os.environ['ANSWER']")
    options = ["--dataset", "toy(size=100)", "--system", "mine", "--system", "other"]
    with start("run", "--plugin", "plugin/mine.py", *options, "--seeds", 2, "--jobs", 1) as running:
        try:
            wait_until(lambda: any(Path("sentiboard-results/runs").glob("*.json")))
            wait_until(lambda: sentiboard.report().rows[0]["seeds"] == [0])
            so_far = sentiboard.report()
        finally:
            running.kill()
    assert [(row["status"], row["failed_seeds"]) for row in so_far.rows] == [
        ("partial", []),
        ("unfinished", []),
    ]
    assert (so_far.runs["failed"], so_far.runs["unfinished"]) == (0, 3)
    assert "Not finished: mine, seed 1." in so_far.render()
    assert "FAILED" not in so_far.render() + so_far.render("html")


def save_texts(name, word):
    texts = [f"{word} text {n}" for n in range(100)]
    pd.DataFrame({"text": texts, "label": ["a", "b"] * 50}).to_csv(name, index=False)


@pytest.mark.parametrize(
    "source",
    [
        "sentiboard.load('table(my.csv)')",
        "sentiboard.table('my.csv')",
        "sentiboard.table(os.environ['SOURCE'])",
    ],
)
def test_what_a_dataset_reads_beside_its_declared_file_counts(write, monkeypatch, source):
    plugin = write(
        "mine.py",
        f"""
        import os
        from pathlib import Path
        import sentiboard

        def mixed(path: Path):
            return {source}

        @sentiboard.hookimpl
        def sentiboard_datasets():
            return {{"mixed": mixed}}
        """,
    )
    write("declared.txt", "")
    for word in ("old", "new"):
        save_texts("my.csv", word), save_texts(f"{word}.csv", word)
        monkeypatch.setenv("SOURCE", f"{word}.csv")
        sentiboard.load("table(my.csv)")  # so that the plugin finds it in the cache
        assert sentiboard.load("mixed(declared.txt)", plugins=plugin).test.texts[0].startswith(word)


def test_a_dataset_that_a_model_loads_counts(board):
    run = board("sentiboard.load('table(my.csv)').train.texts[0].startswith('new')")
    for word, answer, computed in [("old", 0, 1), ("old", 0, 0), ("new", 1, 1)]:
        save_texts("my.csv", word)
        leaderboard = run(seeds=1)
        assert (answers(leaderboard), leaderboard.runs["computed"]) == ({answer}, computed)


@pytest.mark.parametrize("results", ["sentiboard-results", "out"])
def test_a_dataset_in_the_working_folder_resumes(run, results):
    save_texts("train.csv", "one"), save_texts("test.csv", "two")
    run("answer", dataset=".", results=results)
    Path("report.html").write_text("a report")
    assert run("answer", dataset=".", results=results).runs["computed"] == 0
