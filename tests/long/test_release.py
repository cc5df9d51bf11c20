"""Nothing that users of the released commit have may break.

That commit is installed from the repository's history into an environment of its own. `old` runs
it, and `new` runs today's code.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import sentiboard
from released import COMMIT, DATASET, QUICK

pytestmark = pytest.mark.long

ROOT = Path(__file__).parents[2]

BOARD = f"""
description = "A row of each kind"
dataset = "toy(size=400)"
seeds = 3

[systems]
majority = "majority"
words = "ngrams + logreg"
tuned = "ngrams + logreg(C=tune(0.1, 10))"
attention = "learned(dim=8) + numpy_attention(hidden=8, {QUICK})"
tree = {{ spec = "learned(dim=8) + numpy_tree(subtrees=true, {QUICK})", seeds = 2 }}
grid = "ngrams(n=[1, 2]) + nbsvm"
"""
PLUGIN = """
from collections import Counter

from sklearn.naive_bayes import ComplementNB
from torch import nn

import sentiboard
from sentiboard_builtins.models.torch_module import torch_model


class OwnBayes(ComplementNB):
    pass


class OwnMean(nn.Linear):
    def __init__(self, dim, classes):
        super().__init__(dim, classes)

    def forward(self, vectors, mask):
        return super().forward(vectors.sum(1) / mask.sum(1, keepdim=True))


def counts(text):
    return Counter(text.split())


@sentiboard.hookimpl
def sentiboard_featurizers():
    return {"own_counts": sentiboard.features(counts)}


@sentiboard.hookimpl
def sentiboard_models():
    return {"own_bayes": OwnBayes, "own_mean": torch_model(OwnMean, epochs=3, learning_rate=0.05)}
"""
# Prints what a user can name: the commands' options, and the parameters of functions and built-ins.
# The functions that take their options as **keywords are called in KEYWORDS instead.
SURFACE = """
import inspect, json, pkgutil
import sentiboard
from sentiboard.cli import main
from sentiboard_builtins import plugin

names = []
for command in main.commands.values():
    names += [f"{command.name} {flag}" for option in command.params for flag in option.opts
              if flag.startswith("--")]
for name in sentiboard.__all__:
    names.append(name)
    function = getattr(sentiboard, name)
    if inspect.isfunction(function) and name not in ("fetch", "read_answers", "run"):
        names += [f"{name}({parameter})" for parameter in inspect.signature(function).parameters]
for hook in (plugin.sentiboard_datasets, plugin.sentiboard_featurizers, plugin.sentiboard_models):
    for name, target in hook().items():
        names.append(name)
        for parameter in inspect.signature(pkgutil.resolve_name(target)).parameters.values():
            names.append(f"{name}({parameter.name}={parameter.default!r})")
print(json.dumps(names))
"""
KEYWORDS = """
from pathlib import Path
import sentiboard

own = sentiboard.load("own.csv")
columns = {"id": None, "text": "text", "label": "label", "labels": None, "ids_recur": False}
print(sentiboard.read_answers(Path("answers.csv"), own.train, own.classes, **columns))
print(sentiboard.fetch("board.toml", only="words"))
board = sentiboard.run(
    "board.toml", dataset="toy(size=200)", systems="own_counts + own_bayes", only="words",
    set={"logreg.C": 3}, plugins="own.py", seeds=2, score="dev", stop_fraction=0.2,
    metric="accuracy", budget=2, jobs=1, threads=1, device="cpu", timeout=300, results="kept",
    tag="python", progress=False,
)
print([(row["spec"], row["accuracy"]["values"]) for row in board.rows])
"""
# The commands and options of the released docs, on data that needs no download. They run in order.
COMMANDS = [
    "--version",
    "list",
    "list torch_rnn",
    "inspect own.csv --vectors 'vectors(words.txt)' --format markdown",
    "fetch board.toml",
    "run board.toml --dry-run",
    "run board.toml --tag first --jobs 1 --device cpu --timeout 300 --per-class",
    "run board.toml --only words --set logreg.C=0.1 --tag weak --format csv",
    "compare words@weak words@first --format markdown",
    "report --tag first --against words --no-text --output report.html",
    "report --tag first --format latex",
    "report --tag first --output seeds.svg",
    "run board.toml --only words --results baseline",
    "report --tag first --baseline baseline --tolerance 0.02",
    "verify --tag weak --sample 1",
    "run board.toml --only tuned --budget 1 --score dev --stop-fraction 0.2 --metric accuracy",
    "run board.toml --only words --seeds 2 --threads 2 --shard 2/2 --results shards/2",
    "run board.toml --only words --seeds 2 --threads 2 --shard 1/2 --results shards/1",
    "report shards",
    "run board.toml --only majority --debug",
    "run --dataset own.csv --system 'ngrams + [nbsvm, sklearn(LinearSVC, C=0.5)]' --seeds 2",
    "run --dataset 'toy(resample=0.3)' --system 'ngrams + logreg' --seeds 2",
    "run --dataset own.csv --system 'predictions(answers.csv, text=text, label=label)'",
    "run --plugin own.py --dataset toy --system 'own_counts + own_bayes' --seeds 2",
    "check own_bayes --plugin own.py",
    "new centroid --kind model",
    "clean --runs",
]
# What a later run may change in a JSON row, even if it predicts the same.
OF_ONE_RUN = {"keys", "seconds", "environment"}
# What depends on how intervals are estimated, which a release may improve.
ESTIMATED = {"low", "high", "beats", "seed_share", "unsteady", "marks"}


@dataclass
class Installation:
    """A Python that has Sentiboard, and runs it in the working folder."""

    executable: Path
    cache: Path

    def python(self, *arguments, status=0):
        environment = {
            **os.environ,
            "PYTHONPATH": str(ROOT / "tests"),
            "PYTHONIOENCODING": "utf-8",
            "SENTIBOARD_CACHE": str(self.cache),
        }
        command = [self.executable, *arguments]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", env=environment)
        assert done.returncode == status, (arguments, done.stdout[-2000:], done.stderr[-2000:])
        return done.stdout

    def command(self, line, status=0):
        return self.python("-m", "sentiboard", *shlex.split(line), status=status)

    def json(self, line):
        return json.loads(self.command(f"{line} --format json"))


@pytest.fixture(scope="module")
def old_source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    archive = folder / "source.zip"
    done = subprocess.run(["git", "-C", ROOT, "archive", "--output", archive, COMMIT])
    if done.returncode:
        pytest.skip(f"needs a clone whose history reaches back to {COMMIT}")
    with zipfile.ZipFile(archive) as opened:
        opened.extractall(folder / "source")
    return folder / "source"


@pytest.fixture(scope="module")
def old(old_source, tmp_path_factory):
    """It borrows today's libraries, so that only Sentiboard differs. Pip adds any that it lacks."""
    folder = tmp_path_factory.mktemp("environment")
    venv.create(folder)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}))
    borrowed = [path for path in sys.path if path.endswith("-packages")]
    (packages / "borrowed.pth").write_text("\n".join(borrowed), encoding="utf-8")
    executable = folder / ("Scripts" if os.name == "nt" else "bin") / "python"
    pip = [sys.executable, "-m", "pip", "--python", executable]
    subprocess.run([*pip, "install", "--quiet", old_source], check=True)

    installation = Installation(executable, tmp_path_factory.mktemp("old-cache"))
    location = installation.python("-c", "import sentiboard; print(sentiboard.__file__)")
    assert Path(location.strip()).is_relative_to(packages)
    return installation


@pytest.fixture(scope="module")
def new(tmp_path_factory):
    return Installation(Path(sys.executable), tmp_path_factory.mktemp("new-cache"))


@pytest.fixture(autouse=True)
def users_files(write):
    write("board.toml", BOARD)
    write("own.py", PLUGIN)
    examples = sentiboard.load(DATASET).train
    label_of = dict(zip(examples.texts, examples.labels, strict=True))
    table = "text,label\n" + "".join(f'"{text}",{label}\n' for text, label in label_of.items())
    write("own.csv", table)
    write("answers.csv", table)
    rng = np.random.default_rng(0)
    lines = [" ".join([word, *map(str, rng.normal(size=5))]) for word in examples.corpus.vocabulary]
    write("words.txt", "\n".join(lines))


def assert_has_all_of(ours, theirs, loose=(), place="the JSON"):
    """Every field of `theirs` is in `ours`, with the same value unless its name is in `loose`."""
    if isinstance(theirs, dict):
        for name, value in theirs.items():
            assert name in ours, f"{place} lacks {name}"
            if name not in loose:
                assert_has_all_of(ours[name], value, loose, f"{place} > {name}")
    elif isinstance(theirs, list):
        assert len(ours) == len(theirs), place
        for index, value in enumerate(theirs):
            assert_has_all_of(ours[index], value, loose, f"{place} > {index}")
    elif isinstance(theirs, float):
        assert ours == pytest.approx(theirs), place
    else:
        assert ours == theirs, place


def rows_of(report):
    return {row["system"]: row for row in report["rows"]}


# What the released docs say


def test_every_option_name_and_default_is_still_there(old, new):
    released = set(json.loads(old.python("-c", SURFACE)))
    assert released - set(json.loads(new.python("-c", SURFACE))) == set()


@pytest.mark.parametrize("side", ["old", "new"])
def test_the_released_commands_work(request, side):
    installation = request.getfixturevalue(side)
    for line in COMMANDS:
        installation.command(line)


def test_the_released_python_examples_run(new, old_source, write):
    for page in ("usage.md", "plugins.md"):
        text = (old_source / "docs" / page).read_text(encoding="utf-8")
        first_example = re.search(r"```python\n(.*?)```", text, re.DOTALL)[1]
        write(page.replace(".md", ".py"), first_example)
    new.python("usage.py")
    new.command("run --plugin plugins.py --dataset toy --system 'hashed + svm(C=0.5)' --seeds 2")


def test_python_takes_the_same_keywords_and_gives_the_same_answers(old, new):
    theirs = old.python("-c", KEYWORDS)
    assert new.python("-c", KEYWORDS) == theirs


def test_a_board_gives_the_same_json(old, new):
    theirs = old.json("run board.toml --results old")
    ours = new.json("run board.toml --results new")
    assert ours["runs"] == theirs["runs"]
    assert_has_all_of(rows_of(ours), rows_of(theirs), loose=OF_ONE_RUN | ESTIMATED)


@pytest.mark.parametrize("line", ["inspect own.csv", "run board.toml --dry-run"])
def test_other_commands_give_the_same_json(old, new, line):
    assert_has_all_of(new.json(line), old.json(line), loose={"format", *OF_ONE_RUN})


# Results in format 1


@pytest.fixture
def format_1(old, tmp_path_factory):
    """The folder "old", with the board's results from the released commit."""
    kept = tmp_path_factory.getbasetemp() / "format-1"
    if not kept.exists():
        old.command(f"run board.toml --results '{kept}'")
    shutil.copytree(kept, "old")


def test_format_1_is_reported_whole(old, new, format_1):
    assert_has_all_of(rows_of(new.json("report old")), rows_of(old.json("report old")), ESTIMATED)


@pytest.mark.parametrize("format", ["table", "markdown", "csv", "latex", "html", "svg"])
def test_format_1_opens_in_every_report(new, format_1, format):
    report = new.command(f"report old --format {format}")
    assert all(row in report for row in ("words", "tuned", "attention", "tree"))


def test_format_1_opens_in_compare(old, new, format_1):
    line = "compare attention words --results old"
    comparison = new.json(line)
    # The release named an example by a hash. It now has the id that an export gives it.
    assert_has_all_of(comparison, old.json(line), loose={"format", "id", *ESTIMATED})
    exported = map(json.loads, new.command("export --results old --format jsonl").splitlines())
    text_of = {example["id"]: example["text"] for example in exported}
    assert comparison["disagreements"]
    for example in comparison["disagreements"]:
        assert text_of[example["id"]] == example["text"]


def test_format_1_merges_with_new_results(old, new, format_1):
    new.command("run board.toml --only words --system 'ngrams(n=3) + logreg' --results new")
    merged = rows_of(new.json("report old new"))
    assert "ngrams(n=3) + logreg" in merged
    assert {row["dataset"] for row in merged.values()} == {"toy(size=400)"}  # one table
    # Rows of one name now go by their folders, which the changelog lists among the upgrade steps.
    merged["words"] = merged["words (old)"] | {"system": "words"}
    assert_has_all_of(merged, rows_of(old.json("report old")), loose={"rank", *ESTIMATED})


def test_format_1_is_compared_with_new_results_in_its_folder(old, new, format_1):
    before = rows_of(old.json("report old"))
    new.command("run board.toml --only majority --results old --tag later")
    assert "majority" in new.command("compare words@board majority@later --results old")
    assert_has_all_of(rows_of(new.json("report old --tag board")), before, ESTIMATED)


def test_format_1_guards_as_a_baseline(new, format_1):
    new.command("run board.toml --results same")
    new.command("report same --baseline old")
    new.command("report old --baseline same")
    new.command("run board.toml --set numpy_attention.learning_rate=1e-9 --results worse")
    new.command("report worse --baseline old", status=1)


# Pickles


def assert_loads_in_a_new_process(new):
    new.python("-c", "import released; released.assert_all_predict_the_same('pickles')")


def pickle_with(old, systems):
    old.python("-c", f"import released; released.write_pickles('pickles', {systems!r})")


def test_pickles_predict_the_same(old, new):
    old.python("-c", "import released; released.write_everything('pickles')")
    assert_loads_in_a_new_process(new)


def test_pickles_with_downloaded_vectors_predict_the_same(old, new, real_data):
    real_data("glove.6B", "aclImdb")
    systems = {
        "glove": f"glove + torch_attention({QUICK})",
        "imdb": "imdb(words=500) + logreg",
        "mittens": "mittens(words=500, iterations=5) + logreg",
    }
    pickle_with(old, systems)
    assert_loads_in_a_new_process(new)


def test_pickles_of_transformers_predict_the_same(old, new, hub):
    systems = {
        "encoder": f"encoder('{hub}') + logreg",
        "finetune": f"text + finetune('{hub}', layers=1, epochs=2, learning_rate=1e-3)",
    }
    pickle_with(old, systems)
    assert_loads_in_a_new_process(new)
