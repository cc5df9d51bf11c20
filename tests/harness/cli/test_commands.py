import json
from pathlib import Path

import pytest
import torch


@pytest.fixture
def board(write):
    return write(
        "boards/mine.toml",
        """
        dataset = "numbered"
        seeds = 2

        [systems]
        grid = "dice(sides=[2, 3])"
        slow = { spec = "answer", seeds = [7] }
        """,
    )


def test_quickstart_runs_every_model_and_then_nothing(cli):
    first = cli("run", "quickstart", "--seeds", 2, "--format", "json")
    board = json.loads(first.stdout)
    listed = cli("list").stdout.split("Models\n")[1].split("Metrics\n")[0]
    models = {line.split()[0] for line in listed.splitlines() if "[sentiboard]" in line}
    models -= {"sklearn", "predictions", "finetune"}  # these need an argument or a download
    models -= {"pretrained", "prompt", "chat"}  # and these a download or a server
    models -= {"ensemble"}  # and this trains nothing
    assert {row["spec"].split(" + ")[-1].split("(")[0] for row in board["rows"]} == models
    scores = {row["system"]: row["macro_f1"]["mean"] for row in board["rows"]}
    networks = [
        score for name, score in scores.items() if name.startswith(("numpy", "torch", "tree"))
    ]
    assert min(networks) > scores["unigram-logreg"] > scores["majority"], "order matters in toy"
    assert "100%" in first.stderr

    again = cli("run", "quickstart", "--seeds", 2)
    assert again.stdout.startswith("toy (synthetic): scored on test")
    assert f"0 runs trained, {board['runs']['computed']} reused" in again.stderr


@pytest.mark.long
def test_quickstart_predicts_the_same_whatever_the_jobs(cli):
    cli("run", "quickstart", "--jobs", 2, "--seeds", 2)
    cli("run", "quickstart", "--jobs", 1, "--seeds", 2, "--results", "serial")
    serial, parallel = (
        {p.name: json.loads(p.read_text())["predictions"] for p in Path(f).glob("runs/*")}
        for f in ("serial", "sentiboard-results")
    )
    assert serial == parallel


def test_json_has_the_promised_fields_despite_a_plugin_that_prints(cli, board, probes):
    done = cli("run", board, "--plugin", probes, "--format", "json")
    report = json.loads(done.stdout)
    assert "a plugin that prints" in done.stderr
    assert (report["format"], report["runs"]) == (1, {"computed": 5, "reused": 0, "failed": 0})
    rows = {row["system"]: row for row in report["rows"]}
    assert rows.keys() == {"grid[2]", "grid[3]", "slow"}
    expected = {"dataset": "numbered", "spec": "answer", "split": "test", "examples": 30}
    expected |= {"metric": "macro_f1", "status": "ok", "seeds": [7], "failed_seeds": []}
    assert expected.items() <= rows["slow"].items()
    assert rows["slow"]["accuracy"]["values"] == [pytest.approx(1 / 3)]
    assert rows["slow"]["macro_f1"]["sd"] is None
    one, other = rows["grid[3]"]["macro_f1"]["values"]
    assert rows["grid[3]"]["macro_f1"]["variance"] == pytest.approx((one - other) ** 2 / 2)


def test_options_change_a_board(cli, board, probes):
    options = ["--only", "grid[2]", "--system", "answer", "--set", "answer.value=1", "--seeds", 1]
    options += ["--score", "dev", "--metric", "accuracy", "--output", "out/board.json"]
    assert cli("run", board, "--plugin", probes, *options).stdout == ""
    rows = json.loads(Path("out/board.json").read_text())["rows"]
    assert {(r["spec"], r["split"], r["metric"], *r["seeds"]) for r in rows} == {
        ("dice(sides=2)", "dev", "accuracy", 0),
        ("answer(value=1)", "dev", "accuracy", 0),
    }


def test_a_dry_run_says_why_and_trains_nothing(cli, board, probes):
    def forecast(*options):
        lines = cli("run", board, "--plugin", probes, "--dry-run", *options).stdout.splitlines()
        return " ".join(lines[2].split()[1:])

    assert forecast() == "grid[2] 0 2 new row"
    assert not Path("sentiboard-results").exists()
    cli("run", board, "--plugin", probes)
    assert forecast("--seeds", 3) == "grid[2] 2 1 new seeds"
    assert forecast("--set", "dice.name=x") == "grid[2] 0 2 changed: parameters"
    assert forecast("--dataset", "sst3").startswith("grid[2] 0 2 after downloading trees/train.txt")


def test_rows_that_cannot_run_on_another_dataset_are_skipped(cli, write, probes):
    write("notes.txt", "".join(f"{'ab'[n % 2]} note {n}\n" for n in range(50)))
    write("b.toml", 'dataset = "numbered"\n[systems]\ntree = "spy(nltk) + echo"\nflat = "dice"')
    options = ["--plugin", probes, "--dataset", "lines(notes.txt)"]
    assert "Skipped tree: it needs parse trees" in cli("run", "b.toml", *options).stdout
    refusal = cli("run", *options, "--system", "spy(nltk) + echo", status=2)
    assert "cannot run: it needs parse trees" in refusal.stderr


def test_a_failed_run_gives_exit_status_1(cli, probes):
    options = ["--plugin", probes, "--dataset", "numbered", "--system", "faulty", "--seeds", 2]
    assert "seed one is cursed (probes.py, line" in cli("run", *options, status=1).stdout
    assert "FAILED faulty, seed 1" in cli("report", status=1).stdout


def test_report_picks_a_tag(cli, board, probes):
    first = cli("run", board, "--plugin", probes, "--tag", "before").stdout
    second = cli("run", board, "--plugin", probes, "--only", "slow").stdout
    assert cli("report").stdout == second != first
    assert cli("report", "sentiboard-results", "--tag", "before").stdout == first
    assert "did you mean 'before'?" in cli("report", "--tag", "befor", status=2).stderr


def test_list_names_everything_and_describes_one(cli, probes):
    overview = cli("list", "--plugin", probes).stdout
    for expected in ("quickstart", "reference-sst", "A synthetic treebank", "glove", "dice"):
        assert expected in overview
    details = " ".join(cli("list", "toy").stdout.split())
    assert "noise 0.05 a number, at least 0, below 1" in details
    assert "resample none" in details


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run quikstart", "unknown board 'quikstart'; did you mean 'quickstart'?"),
        ("run missing.toml", "there is no board file missing.toml"),
        ("run", "no dataset is named"),
        ("run --dataset absent.csv", "absent.csv does not exist"),
        ("run --dataset sst4x --system majority", "unknown dataset 'sst4x'; did you mean"),
        ("run --dataset toy --system ngram+logreg", "did you mean 'ngrams'?"),
        ("run --dataset toy --system logreg+ngrams", "logreg is a model, not a featurizer"),
        ("run --dataset toy(nois=0) --system majority", "did you mean 'noise'?"),
        (
            "run --dataset toy(resample=30) --system majority",
            "resample: expected a number, above 0",
        ),
        ("run --dataset toy --system logreg", "featurizer before it; try 'ngrams + logreg'"),
        ("run --dataset toy --system ngrams+numpy_rnn", "takes sequences, but ngrams offers only"),
        ("run --dataset sst3 --system glove(pool=summ)+logreg", "did you mean 'sum'?"),
        ("run --dataset toy --system glove(corpus='840B')+logreg", "have one size"),
        ("run quickstart --only majorty", "did you mean 'majority'?"),
        ("run quickstart --set lerned.dim=3", "did you mean 'learned'?"),
        ("run quickstart --seeds 0", "seeds should be a count"),
        ("run quickstart --metric MAE", "did you mean 'mae'?"),
        ("run quickstart --metric mc", "unknown metric 'mc'; did you mean 'mcc'?"),
        ("run quickstart --plugin nowhere.py", "there is no plugin file nowhere.py"),
        ("report nowhere", "nowhere holds no results"),
        ("list golve", "did you mean 'glove'?"),
        ("list zzzz", "unknown name 'zzzz'; `sentiboard list` shows the choices"),
        ("run --dataset sst2(trainsize=5) --system majority", "did you mean 'train_size'?"),
        ("run --dataset toy --system majority(x=1)", "'x'; there are none to choose from"),
        ("run --dataset toy --system learned+cnn(optimizer=adamax)", "are: adam, adamw, sgd"),
        ("run --dataset toy --system learned+cnn(widths=3)", "a tuple (each item a whole number"),
        ("run quickstart --set dim=3", "name its component too"),
    ],
)
def test_bad_input_gets_one_line_and_exit_status_2(cli, arguments, message):
    done = cli(*arguments.split(), status=2)
    assert message in done.stderr
    assert (done.stdout, done.stderr.count("\n")) == ("", 1)


@pytest.mark.skipif(torch.cuda.is_available(), reason="this machine has a CUDA device")
def test_cuda_without_a_card_is_refused(cli):
    done = cli("run", "--dataset", "toy", "--system", "majority", "--device", "cuda", status=2)
    assert "torch finds no CUDA device" in done.stderr


def test_a_malformed_vector_file_is_bad_input_not_a_failed_run(cli, write):
    write("data/glove.6B/glove.6B.50d.txt", f"good{' 0.1' * 50}\nbad{' 0.1' * 49}\n")
    systems = ["--system", "majority", "--system", "glove + logreg"]
    done = cli("run", "--dataset", "toy", *systems, "--seeds", 1, "--jobs", 1, status=2)
    assert "FAILED glove + logreg" in cli("report", status=1).stdout
    assert "glove.6B.50d.txt, line 2: expected a word and then 50 numbers" in done.stderr
