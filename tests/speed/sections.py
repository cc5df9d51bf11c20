"""The benchmark's sections. Each prints a Markdown table, with both sides from the same run."""

import os
import shutil
import tempfile
import tomllib
from functools import cache
from importlib.util import find_spec
from itertools import product
from pathlib import Path

from measuring import (
    HERE,
    call,
    fresh_run,
    heading,
    loopback_cluster,
    median_of,
    row,
    script,
    sentiboard,
    timed,
)
from peers import MINILM
from sentiboard.boards.shipped import shipped_boards
from sentiboard.running.pool import RUNS_PER_CARD
from trivial_benchopt import write_benchmark

CORES, SEEDS = os.cpu_count(), 10
# For each row: the recipe and its options, its epochs, and the seconds that the original took.
NETWORKS = {
    "numpy-rnn": ("numpy_rnn", {}, 50, 127),
    "torch-rnn": ("torch_lstm", {}, 50, 54),
    "torch-rnn-glove": ("torch_lstm", {"frozen": True}, 50, 54),
    "numpy-tree": ("numpy_tree", {}, 10, 26),
    "torch-tree": ("torch_tree", {}, 10, 124),
}
TRANSFORMERS = {"encoder": False, "finetune": True}  # whether each trains
TRIVIAL = ("--plugin", HERE / "trivial_plugin.py", "--system", "trivial")
REGRESSIONS = ("glove-logreg", "imdb-logreg")
SEVEN_ROWS = [word for name in (*REGRESSIONS, *NETWORKS) for word in ("--only", name)]
# Batches of 32 with sparse Adam beat every other stock way that was tried. Packing is far slower.
BEST_STOCK = {"batch_size": 32, "sparse": True}


@cache
def recipe(name, dataset="sst3", threads=None, **options):
    """Seconds an epoch. One example a step gains nothing from more threads, and can lose."""
    threads = threads or (CORES if name in ("torch_lstm", "torch_attention") else 1)
    return call("trials.recipe_epoch", name, dataset, 2, options, threads=threads).value


@cache
def precisions():
    """float32, and bfloat16 too on a processor where that is fast."""
    return list(dict.fromkeys(["float32", call("trials.auto_precision").value]))


def ours(spec, model, dataset="sst3", device="cpu", jobs=CORES, **changes):
    settings = {f"{model}.{name}": value for name, value in changes.items()}
    return call("trials.our_epoch", spec, settings, dataset, device, jobs).value


def board():
    heading("The seven rows, 10 seeds", "Work", "Seconds", "Peak MB")
    total = 2 * SEEDS * min(2, call("trials.recipe_regression").value)
    row("Recipes: both regressions", total, "")
    for name, (function, options, epochs, original) in NETWORKS.items():
        seconds = SEEDS * min(original, epochs * recipe(function, **options))
        total += seconds
        row(f"Recipe: `{name}`", seconds, "")
    fresh_run("sst3", *SEVEN_ROWS, "--seeds", 1)  # warms the caches
    timing = median_of(3, lambda: fresh_run("sst3", *SEVEN_ROWS, "--device", "cpu"))
    row("All the recipes", total, "")
    row(f"Sentiboard: {total / timing.seconds:.0f} times as fast", *timing[:2])
    scores = {r["system"]: r["dev_score"] for r in timing.value["rows"] if r["dev_score"]}
    print("\nOn dev:", ", ".join(f"{name} {score:.3f}" for name, score in scores.items()))


def epochs():
    columns = ["Recipe", "Its work", "Ratio", "As shipped", "Ratio"]
    heading("Seconds an epoch over all cores", "Model", *columns)

    def ratios(title, baseline, same, shipped):
        row(title, baseline, same, baseline / same, shipped, baseline / shipped)

    board = tomllib.loads(shipped_boards()["sst3"].read_text(encoding="utf-8"))["systems"]
    for name in ("torch-tree", "numpy-tree", "numpy-rnn", "torch-rnn"):
        model, trains_vectors = name.replace("-", "_"), name == "torch-rnn"
        work = {"dropout": 0, "train_vectors": trains_vectors, "batch_size": 256}
        times = [ours(board[name], model, epochs=20, **changes) for changes in (work, {})]
        ratios(f"`{model}`", recipe(NETWORKS[name][0]), *times)
    gru = ("learned(dim=100) + torch_attention", "torch_attention", "reviews")
    times = [ours(*gru, epochs=3, **changes) for changes in ({"dropout": 0}, {})]
    ratios("`torch_attention` on reviews", recipe("torch_attention", "reviews"), *times)
    one_core = recipe("torch_attention", "reviews", threads=1, **BEST_STOCK)
    ratios("The same, against the best stock way", one_core / CORES, *times)


def vectors():
    heading("Vectors", "Work", "Seconds", "Peak MB")
    for reader in filter(find_spec, ("pandas", "gensim")):
        timing = call("trials.glove_by", reader)
        row(f"GloVe by {reader}", timing.value, timing.megabytes)
    with tempfile.TemporaryDirectory() as folder:
        for load in ("first", "later"):
            timing = call("trials.our_vectors", SENTIBOARD_CACHE=folder)
            row(f"GloVe by Sentiboard, {load} load", timing.value, timing.megabytes)
    for name, exact in (("exact SVD", True), ("Sentiboard", False)):
        timing = call("trials.imdb_vectors", exact)
        seconds, score = timing.value
        row(f"IMDB vectors from counts by {name} (dev {score:.4f})", seconds, timing.megabytes)


def commands():
    heading("Commands", "Work", "Seconds", "Peak MB")
    for command in ("--help", "list"):
        row(f"`sentiboard {command}`", *median_of(9, lambda c=command: sentiboard(c))[:2])
    trivial = ("--dataset", "toy", *TRIVIAL, "--seeds", 1000)
    row("1,000 trivial runs, new", *median_of(3, lambda: fresh_run(*trivial))[:2])
    with tempfile.TemporaryDirectory() as folder:
        stored = median_of(5, lambda: sentiboard("run", *trivial, "--results", folder))
        row("1,000 trivial runs, stored", *stored[:2])
    if benchopt := shutil.which("benchopt"):
        row("`benchopt --help`", *median_of(3, lambda: timed(benchopt, "--help"))[:2])
        with tempfile.TemporaryDirectory() as folder:
            command = [benchopt, "run", write_benchmark(Path(folder)), "--no-plot"]
            for state in ("new", "stored"):
                timing = timed(*command, "-j", CORES, HOME=folder)
                row(f"1,000 trivial runs by benchopt, {state}", *timing[:2])


def wide():
    heading("Larger inputs, two seeds, data caches warm", "Work", "Seconds", "Peak MB")
    plugin = ("--plugin", HERE / "large_datasets.py", "--seeds", 2)

    def measure(dataset, system):
        arguments = ("--dataset", dataset, "--system", system, *plugin)
        fresh_run(*arguments, "--dry-run")
        row(f"`{dataset}`, `{system}`", *fresh_run(*arguments)[:2])

    fresh_run("--dataset", "sst3", "--system", "glove + torch_rnn(epochs=1)", "--seeds", 1)
    for dataset in ("repeated_sst(1)", "repeated_sst(10)"):
        for system in ("glove + torch_rnn(epochs=3)", "glove + numpy_tree(epochs=3)"):
            measure(dataset, system)
    for system in ("ngrams(n=2) + logreg", "glove + logreg", "glove + torch_attention(epochs=1)"):
        measure("imdb_reviews", system)
    measure("sst3", "learned(dim=300) + torch_tree(epochs=3)")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "vectors.txt"
        call("trials.write_random_vectors", str(path), 2_000_000, 300)
        for load in ("first", "later"):
            timing = call("trials.our_vectors", str(path), SENTIBOARD_CACHE=folder)
            size = path.stat().st_size / 1e9
            row(f"A {size:.1f} GB vector file, {load} load", timing.value, timing.megabytes)
    timing = call("trials.fit_and_predict", "glove + torch_rnn(epochs=3)", 100_000)
    works = ("`sentiboard.fit`, an LSTM on SST", "Its `predict`, one text", "100,000 texts")
    for work, seconds in zip(works, timing.value, strict=True):
        row(work, seconds, timing.megabytes)


def baselines():
    heading("The strong baselines, in seconds on one core", "Work", "Stock", "Sentiboard", "Ratio")
    works = {
        "`tree_lstm`, an epoch on every node of SST": ["tree_lstm_epoch"],
        "`cnn`, an epoch on SST": ["cnn_epoch"],
        "`ngrams(n=2) + nbsvm` on SST-5": ["nbsvm_fit"],
        "`concat` of word and character n-grams on SST": ["concat_fit"],
        "`mittens`, 20 steps": ["mittens_steps"],
    }
    for (name, training), precision in product(TRANSFORMERS.items(), precisions()):
        works[f"`{name}`, MiniLM on 640 sentences, {precision}"] = [
            "transformer_pass",
            training,
            precision,
        ]
    for work, (function, *arguments) in works.items():
        stock, seconds = call(f"rivals.{function}", *arguments, threads=1).value
        row(work, stock, seconds, stock / seconds)


def contenders():
    columns = ["Peer", "Its score", "Sentiboard", "Our score", "Ratio"]
    heading("Transformers, as whole processes from an empty cache, in seconds", "Work", *columns)

    def measure(work, peer, dataset, spec, seeds):
        for precision in precisions():
            options = ("--dataset", dataset, "--system", spec % precision, "--seeds", seeds)
            with tempfile.TemporaryDirectory() as cache:
                timing = fresh_run(*options, "--device", "cpu", SENTIBOARD_CACHE=cache)
            score = timing.value["rows"][0]["macro_f1"]["mean"]
            cells = [peer.seconds, peer.value, timing.seconds, score, peer.seconds / timing.seconds]
            row(f"{work}, {precision}", *cells)

    frozen = f"encoder('{MINILM}', precision=%s) + logreg"
    measure("Banking77, frozen", call("peers.embed_and_regress"), "banking77", frozen, 1)
    tuned = f"finetune('{MINILM}', precision=%s, batch_size=8, learning_rate=5e-5)"  # as the peer
    measure("NusaX, fine-tuned", call("peers.fine_tune", 2), "nusax", tuned, 2)
    directly, through_predict = call("peers.one_text").value
    row("One text, in milliseconds", directly, "", through_predict, "", directly / through_predict)

    heading("Ten seeds of `ngrams + logreg` on Banking77", "Seeds", "Seconds", "Fits")
    for seeds in (1, SEEDS):
        timing = fresh_run(
            "--dataset", "banking77", "--system", "ngrams + logreg", "--seeds", seeds
        )
        row(seeds, timing.seconds, seeds - len(timing.value["rows"][0]["copied_seeds"]))


def scale():
    heading("Many rows and many runs, from a cold cache", "Work", "Seconds", "Peak MB")
    with tempfile.TemporaryDirectory() as folder, loopback_cluster(CORES) as cluster:
        for count in (100_000, 1_000_000):
            call("trials.write_short_rows", path := f"{folder}/{count}.csv", count)
            options = ("--dataset", path, "--system", "ngrams + logreg", "--seeds", 2)
            timing = fresh_run(*options, SENTIBOARD_CACHE=folder)
            row(f"{count:,} short rows, `ngrams + logreg`, two seeds", *timing[:2])
        places = {"locally": (), "on two Dask workers": ("--scheduler", cluster.address)}
        for (place, where), count in product(places.items(), (1000, 10_000)):
            timing = fresh_run("--dataset", "toy", *TRIVIAL, "--seeds", count, *where)
            row(f"{count:,} trivial runs {place}", *timing[:2])
            if where:
                for role, megabytes in cluster.megabytes().items():
                    row(f"After those, {role}", "", megabytes)


def reports():
    heading("`sentiboard report` on 100 systems of 30 seeds", "Work", "Seconds", "Peak MB")
    for examples in (2210, 25_000):
        with tempfile.TemporaryDirectory() as folder:
            call("trials.write_stored_runs", folder, 100, 30, examples)
            for format in ("table", "html"):
                timing = sentiboard("report", folder, "--format", format)
                row(f"{examples:,} examples, {format}", *timing[:2])


def cuda():
    """The GPU tests, then a card's worth of seeds against the cuDNN recipe on the same card."""
    print(timed(script("pytest"), HERE.parent, "-q", "-n", 0, "-m", "cuda").output)
    heading("Seconds an epoch on CUDA", "Model", "Recipe", "Sentiboard", "Ratio")
    cases = [
        ("torch_lstm", "sst3", "learned + torch_rnn(batch_size=1028)", "torch_rnn"),
        ("torch_attention", "reviews", "learned(dim=100) + torch_attention", "torch_attention"),
    ]
    for name, dataset, spec, model in cases:
        baseline = recipe(name, dataset, device="cuda")
        seconds = ours(spec, model, dataset, "cuda", RUNS_PER_CARD, epochs=30)
        row(f"`{model}` on {dataset}", baseline, seconds, baseline / seconds)
