"""verify, clean and shards."""

from pathlib import Path

import pytest

import sentiboard
from helpers import predictions

MODEL = """
    import sentiboard

    class Mine:
        takes = "text"
        def fit(self, X, y): pass
        def predict(self, X): return [{}] * len(X)

    @sentiboard.hookimpl
    def sentiboard_models(): return {{"mine": Mine}}
    """


def test_verify_finds_changed_predictions_and_wrong_scores(cli, write):
    write("boards/own.csv", "".join(f"text number {n},{'aab'[n % 3]}\n" for n in range(90)))
    write("boards/b.toml", "dataset = 'own.csv'\nseeds = 3\nscore = 'dev'\nsystems.m = 'mine'")
    plugin = ("--plugin", write("mine.py", MODEL.format(0)))
    cli("run", "boards/b.toml", *plugin)
    assert "3 of 3 runs trained again" in cli("verify", "--all", *plugin).stdout
    assert "CANNOT BE TRAINED: unknown model 'mine'" in cli("verify", status=1).stdout

    write("mine.py", MODEL.format(1))
    (retrial,) = sentiboard.verify(plugins="mine.py").retrials
    assert "7 of 7 predictions changed; macro-F1 moved by -0.1944" in retrial.finding
    assert "its key differs in code; the environment is the same" in retrial.finding

    path = next(Path("sentiboard-results/runs").iterdir())
    path.write_text(path.read_text().replace('"predictions":[0', '"predictions":[1'))
    assert (
        f"{path.name} has predictions that were changed"
        in cli("verify", "--sample", 0, status=1).stdout
    )


def test_clean_removes_only_what_is_superseded_and_untagged(run, write, monkeypatch):
    monkeypatch.setenv("SENTIBOARD_CACHE", "cache")
    mine = write("cache/notes/mine.txt", "not Sentiboard's")
    tagged = run(systems={"row": "answer(0)"}, tag="paper")
    run(systems={"row": "answer(1)"})
    other = run(systems={"other": "answer(1, extra=0)", "many": "slow(0)"}, seeds=3)
    run(systems={"row": "answer(2)", "many": "slow(0.001)"})
    run(systems={"gone": "slow(0.002)"})
    newest = run(systems={"gone": "slow(0.003)"})
    runs = Path("sentiboard-results/runs")
    before = len(list(runs.iterdir()))
    assert sentiboard.clean().sizes["superseded runs"] > 0
    assert len(list(runs.iterdir())) == before

    sentiboard.clean(cache=True, runs=True)
    assert len(list(runs.iterdir())) == before - 2  # those of `row` = answer(1) are `other`'s too
    assert predictions(sentiboard.report(tag="paper")) == predictions(tagged)
    assert predictions(sentiboard.report()) == predictions(newest)
    assert all((runs / f"{key}.json").exists() for row in other.rows for key in row["keys"])
    assert [path for path in Path("cache").rglob("*") if path.is_file()] == [
        mine.relative_to(Path.cwd())
    ]


def test_other_programs_files_in_a_shared_cache_stay(run, write, monkeypatch):
    monkeypatch.setenv("SENTIBOARD_CACHE", "cache")
    short, long = "0a" * 16, "0a" * 32
    names = [f"thumbnails/{short}", f"digests/{long}", f"datasets/{short}.cache"]
    names += [f"scratch/{short}/work.txt", f"parcels/{long}.tar", f"downloads/{short}"]
    theirs = {write(f"cache/{name}", "not Sentiboard's") for name in names}
    assert sentiboard.clean().sizes["cache"] == 0
    run("answer")
    assert sentiboard.clean(cache=True).sizes["cache"] > 0
    assert {path for path in Path("cache").absolute().rglob("*") if path.is_file()} == theirs


BOARD = "dataset = 'numbered'\nsystems.row = 'answer({})'"


@pytest.mark.parametrize(
    "change",
    [
        {"set": ["answer.value=1"]},
        {"threads": 2},
        {"board": "other/b.toml"},
        {"board": None, "dataset": "numbered", "systems": {"row": "answer(1)"}},
    ],
    ids=str,
)
def test_a_variation_never_supersedes_a_boards_own_runs(run, write, change):
    write("b.toml", BOARD.format(0))
    write("other/b.toml", BOARD.format(1))
    own = {"board": "b.toml", "dataset": None, "seeds": 1}
    run(**own)
    run(**own | change)
    assert sentiboard.clean().sizes["superseded runs"] == 0


def test_a_board_is_superseded_by_its_edit_but_not_by_its_namesake(run, write, monkeypatch):
    results = Path("results").absolute()

    def run_in(folder, answer, **options):
        monkeypatch.chdir(write(f"{folder}/b.toml", BOARD.format(answer)).parent)
        return run(board="b.toml", dataset=None, results=results, **options).rows[0]["keys"]

    run_in("one", 0, seeds=1)
    namesake = run_in("two", 1, seeds=1)
    assert sentiboard.clean(results).sizes["superseded runs"] == 0
    edited = run_in("one", 2, seeds=2, only="row")
    sentiboard.clean(results, runs=True)
    assert {path.stem for path in results.glob("runs/*")} == {*namesake, *edited}


def test_runs_on_other_data_of_the_same_name_supersede_nothing(run, write):
    for folder in "AB":
        write(f"{folder}/data.csv", "".join(f"text {folder} {n},{n % 2}\n" for n in range(60)))
        board = write(f"{folder}/board.toml", "dataset = 'data.csv'")
        run("answer", board=board, dataset=None)
    assert sentiboard.clean().sizes["superseded runs"] == 0


def test_shards_add_up_to_the_board_and_a_missing_one_shows(run, probes):
    systems = ("slow(0)", "noise + echo")
    shares = [run(*systems, seeds=4, shard=f"{i}/3", results=f"parts/{i}") for i in (1, 2, 3)]
    assert [share.runs for share in shares] == [
        {"computed": n, "reused": 0, "failed": 0} for n in (3, 3, 2)
    ]
    assert predictions(sentiboard.report("parts")) == predictions(run(*systems, seeds=4))
    assert sentiboard.verify("parts", sample=None, plugins=probes).passed
    assert sentiboard.report("parts/1", "parts/2").runs["unfinished"] == 2
    assert run("slow(0)", shard="9/9").render("csv") == ""
    with pytest.raises(sentiboard.InputError, match="from 1 to N"):
        run("slow(0)", shard="0/3")


def test_results_name_no_user_home_or_environment_variable(cli, write, probes, tmp_path):
    private = {"HOME": str(tmp_path / "house"), "LOGNAME": "someone", "TOKEN": "a-secret"}
    data = write("house/data.csv", "".join(f"text {n} here,{n % 2}\n" for n in range(60)))
    plugin = write("scratch/someone/mine.py", probes.read_text())
    options = ["--dataset", data, "--plugin", plugin, "--system", "faulty", "--seeds", 2]
    cli("run", *options, status=1, **private)
    stored = "".join(path.read_text() for path in Path("sentiboard-results").rglob("*.*"))
    assert "~/data.csv" in stored
    assert [word for word in private.values() if word in stored] == []
    cli("verify", "--plugin", plugin, **private)
