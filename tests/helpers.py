import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil

import sentiboard
from sentiboard.keys.digests import digest
from sentiboard.store.records import Manifest, Row, Run, Scored, Texts, Training
from sentiboard.store.results_folder import Store, new_manifest_id


def predictions(leaderboard):
    return {
        (result.system, seed): answers.classes.tolist()
        for result in leaderboard.results
        for seed, answers in result.answers.items()
    }


def rows(leaderboard):
    return {row["system"]: row for row in leaderboard.rows}


def untimed(row):
    """A JSON row without the fields that vary from one training to the next."""
    timed = ("seconds", "train_seconds", "predict_seconds", "best_at_its_cost")
    return {name: value for name, value in row.items() if name not in timed}


def sightings(event):
    """What the spies of probes.py wrote down, in any process that this test started."""
    paths = sorted(Path(os.environ["SIGHTINGS"]).glob(f"{event}-*.json"))
    return [json.loads(path.read_text()) for path in paths]


def noisy(gold, error_rate, seeds, seed=0):
    """For each seed, `gold` with a fresh share of its labels moved to the next class."""
    errors = np.random.default_rng(seed).random((seeds, len(gold))) < error_rate
    return (gold + errors) % (gold.max() + 1)


def stored(gold, systems, *, folder="sentiboard-results", dataset="made-up", tag=None, **columns):
    """Write a results folder in which each system made the given predictions, and open it.

    A seed's prediction is a list of classes, or a matrix of probabilities.
    """
    store, size = Store(Path(folder)), len(gold)
    texts = columns.pop("texts", [f"text {row}" for row in range(size)])
    defaults = {
        "classes": [f"class{label}" for label in range(gold.max() + 1)],
        "groups": list(range(size)),
        "lengths": [len(text.split()) for text in texts],
        "hashes": [digest(text) for text in texts],
        "ids": None,
    }
    examples = digest(gold, texts, columns)
    store.add(examples, Scored(gold=gold.tolist(), slices={}, **defaults | columns))
    store.add(examples, Texts(texts=texts, specimens=[]))
    table, counts = [], np.bincount(gold).tolist()
    for name, by_seed in systems.items():
        parts = {"data": examples, "code": digest(name, np.array(by_seed))}
        names = {"dataset": dataset, "spec": name, "key_parts": parts}
        row = Row(**names, dataset_spec=dataset, system=name, split="test", metric="macro_f1")
        for seed, predicted in enumerate(by_seed):
            probabilities = predicted if predicted.ndim == 2 else None
            classes = predicted if probabilities is None else predicted.argmax(axis=1)
            key = row.runs[seed] = digest(parts, seed)
            run = Run(
                **names,
                key=key,
                fit=key,
                seed=seed,
                created="",
                environment={},
                training=Training(
                    history=[], seconds={"fit": 1.0}, coverage=None, train_counts=counts
                ),
                examples=examples,
                predictions=classes.tolist(),
                checksum=None,
                probabilities=store.add_probabilities(probabilities),
                seconds=0.0,
                explanations=[],
            )
            store.add(key, run)
        table.append(row)
    manifest = Manifest(
        id=new_manifest_id(), board=None, tag=tag, command="", computed=0, rows=table
    )
    store.add(manifest.id, manifest)
    return sentiboard.report(folder)


def start(*arguments, **options):
    """The command, in the background."""
    command = [sys.executable, "-m", "sentiboard", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options)


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def cued_table(path, size=120, cues=12, classes=("bad", "good"), name="text"):
    """Write a CSV file in which a text's first word, one of `cues`, gives its class."""
    lines = ["text,label,shop,email"]
    for n in range(size):
        cue = n % cues
        shop = "north" if n % 5 < 3 else "south" if n > 20 else "east"
        lines.append(f"cue{cue} {name} number{n},{classes[cue % len(classes)]},{shop},p{n}@secret")
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text("\n".join(lines))
    return path
