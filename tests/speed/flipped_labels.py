"""How well suspects are found, when a twentieth of a dataset's labels are flipped at random."""

import os
import statistics
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

lazy import numpy as np
lazy from sklearn.feature_extraction.text import TfidfVectorizer
lazy from sklearn.linear_model import LogisticRegression
lazy from sklearn.model_selection import cross_val_predict

import sentiboard
from measuring import HERE, call, heading, row, timed
from sentiboard.folders import data_folder

SEEDS = range(5)
FLIPPED = 0.05
PHRASEBANK = "own/phrasebank/Sentences_50Agree.txt"


def suspects(names=("banking77", "phrasebank", "tweets"), seeds=SEEDS):
    """Set CLEANLAB_PYTHON to the Python of an environment that has cleanlab, unless this has."""
    title = "Flipped labels among the top 5% of suspects"
    heading(title, "Dataset", "Method", "Mean", "Each seed", "Seconds")
    for name in names:
        if name == "phrasebank" and not (data_folder() / PHRASEBANK).exists():
            continue
        trials = [_trial(name, seed) for seed in seeds]
        for method in trials[0]:
            shares, seconds = zip(*(trial[method] for trial in trials), strict=True)
            each = ", ".join(f"{share:.1%}" for share in shares)
            row(name, method, f"{statistics.mean(shares):.1%}", each, statistics.median(seconds))


def _trial(name, seed):
    """For each method, the share of its first suspects that were flipped, and its seconds."""
    python = os.environ.get("CLEANLAB_PYTHON") or (find_spec("cleanlab") and sys.executable)
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder) / "probabilities.npz")
        found = call("flipped_labels.ours_and_unigrams", name, seed, path).value
        if python:
            found |= timed(python, HERE / "cleanlab_ranking.py", path).value
    return found


def _examples(name):
    if name == "phrasebank":
        return sentiboard.table(data_folder() / PHRASEBANK).train
    if name == "banking77":
        return sentiboard.table(data_folder() / "banking77/train.csv", "text", "category").train
    return sentiboard.Examples.joined(list(sentiboard.load(name).splits.values()))


def ours_and_unigrams(name, seed, path):
    examples = _examples(name)
    classes, labels = np.unique(examples.labels, return_inverse=True)
    random = np.random.default_rng(seed)
    count = round(FLIPPED * len(labels))
    flipped = random.choice(len(labels), count, replace=False)
    labels[flipped] = (labels[flipped] + random.integers(1, len(classes), count)) % len(classes)
    noisy = sentiboard.Examples(texts=examples.texts, labels=classes[labels])

    started = time.perf_counter()
    found = sentiboard.inspect(sentiboard.Dataset(noisy), suspects=True, progress=False)
    seconds = time.perf_counter() - started
    ours = [suspect["row"] - 1 for suspect in found.rows[:count]]
    np.savez(path, labels=labels, flipped=flipped, probabilities=found.probabilities)

    started = time.perf_counter()
    features = TfidfVectorizer().fit_transform(examples.texts)
    model = LogisticRegression(alpha=0.1, max_iter=1000)
    plain = cross_val_predict(model, features, labels, method="predict_proba", n_jobs=-1)
    unigrams = np.argsort(plain[np.arange(len(labels)), labels])[:count]
    return {
        "Sentiboard": [np.isin(flipped, ours).mean(), seconds],
        "Unigram regression": [np.isin(flipped, unigrams).mean(), time.perf_counter() - started],
    }
