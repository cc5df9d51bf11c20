"""`sentiboard predict` beside the same scikit-learn pipeline, as whole processes."""

import csv
import random
import sys
import tempfile
from pathlib import Path

lazy import joblib
lazy from sklearn.feature_extraction.text import TfidfVectorizer
lazy from sklearn.linear_model import LogisticRegression
lazy from sklearn.pipeline import make_pipeline

from measuring import call, heading, median_of, row, sentiboard, timed
lazy from sentiboard import Examples, load

STOCK = """
import sys, joblib, pandas as pd
model = joblib.load(sys.argv[1])
table = pd.read_csv(sys.argv[2], keep_default_na=False)
probabilities = model.predict_proba(table.text)
table["prediction"] = model.classes_[probabilities.argmax(axis=1)]
table["confidence"] = probabilities.max(axis=1).round(6)
table[[f"p_{name}" for name in model.classes_]] = probabilities.round(6)
table.to_csv(sys.argv[3], index=False)
"""


def predict(lengths=(1, 2), sizes=(1, 300_000, 1_000_000)):
    columns = ["scikit-learn: seconds", "Peak MB", "Sentiboard: seconds", "Peak MB", "Ratio"]
    heading("Labelling a CSV file", "Model", "Rows", *columns)
    for n in lengths:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            call("labelling_a_file.prepare", name, n, sizes)
            for size in sizes:
                stock, ours = both_sides(folder, size)
                cells = [*stock[:2], *ours[:2], stock.seconds / ours.seconds]
                row(f"`ngrams(n={n}) + logreg`", f"{size:,}", *cells)


def both_sides(folder, size):
    texts = folder / f"{size}.csv"
    repeats = 5 if size == 1 else 1
    stock = [sys.executable, "-c", STOCK, folder / "stock.joblib", texts, folder / "stock.csv"]
    ours = ["predict", folder / "ours", texts, "--output", folder / "ours.csv"]
    return median_of(repeats, lambda: timed(*stock)), median_of(repeats, lambda: sentiboard(*ours))


def prepare(name, n, sizes):
    """Trains both sides on SST. Each text to label joins pieces of two of its sentences."""
    folder = Path(name)
    examples = Examples.joined(list(load("sst3").splits.values()))
    features = TfidfVectorizer(ngram_range=(1, n), sublinear_tf=True)
    stock = make_pipeline(features, LogisticRegression(class_weight="balanced", max_iter=1000))
    joblib.dump(stock.fit(examples.texts, examples.labels), folder / "stock.joblib")
    spec = f"ngrams(n={n}) + logreg"
    sentiboard("run", "--dataset", "sst3", "--system", spec, "--seeds", 1, cwd=folder)
    sentiboard("save", spec, "--output", "ours", cwd=folder)

    sentences = [text.split() for text in examples.texts]
    choose = random.Random(0).choice
    for size in sizes:
        with (folder / f"{size}.csv").open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["id", "text"])
            for number in range(size):
                writer.writerow([number, " ".join(choose(sentences)[:7] + choose(sentences)[-7:])])
