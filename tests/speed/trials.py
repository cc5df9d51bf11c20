"""What the benchmark times inside a process. Each function runs in a new one, and returns JSON."""

import csv
import statistics
import tempfile
from pathlib import Path

import numpy as np

import sentiboard
from measuring import seconds_of
from sentiboard.folders import data_folder

GLOVE = data_folder() / "glove.6B" / "glove.6B.50d.txt"


def recipe_epoch(name, dataset, epochs, options):
    """The quickest of a few epochs of a recipe."""
    import recipes

    data = sentiboard.load(dataset)
    inputs = data.train.trees if name.endswith("tree") else data.train.tokens
    epoch = getattr(recipes, name)(inputs, data.train.class_indices(data.classes), **options)
    return min(seconds_of(epoch) for _ in range(epochs))


def recipe_regression():
    import recipes

    data, table = sentiboard.load("sst3"), read_with_pandas()
    vectors = dict(zip(table.index, table.to_numpy(), strict=True))
    y = data.train.class_indices(data.classes)
    return seconds_of(recipes.summed_regression(data.train.tokens, y, vectors))


def our_epoch(spec, settings, dataset, device, jobs):
    """Seconds an epoch with `jobs` runs at once: the median epoch, over their number."""
    options = {"score": "dev", "stop_fraction": 0, "device": device, "set": settings}
    with tempfile.TemporaryDirectory() as results:
        board = sentiboard.run(
            dataset=dataset, systems=spec, seeds=jobs, jobs=jobs, results=results, **options
        )
    histories = [answers.run.training.history for answers in board.results[0].answers.values()]
    assert len(histories) == jobs, board
    return statistics.median(epoch["seconds"] for history in histories for epoch in history) / jobs


def read_with_pandas():
    import pandas as pd

    options = {"header": None, "index_col": 0, "quoting": csv.QUOTE_NONE, "na_filter": False}
    return pd.read_csv(GLOVE, sep=" ", **options)


def glove_by(reader):
    if reader == "pandas":
        import pandas  # noqa: F401  (not to be timed)

        return seconds_of(read_with_pandas)
    from gensim.models import KeyedVectors

    return seconds_of(lambda: KeyedVectors.load_word2vec_format(GLOVE, no_header=True))


def our_vectors(path=GLOVE):
    """Seconds to get a vector for every word of SST."""
    from sentiboard_builtins.vectors.vector_files import read_vectors

    return seconds_of(read_vectors, Path(path), sst_words())


def sst_words():
    return sorted({word.lower() for word in sentiboard.load("sst3").train.corpus.vocabulary})


def imdb_vectors(exact):
    """Seconds from counts to vectors, and the macro-F1 on dev that the vectors give."""
    import recipes
    from sentiboard_builtins.featurizers import imdb
    from sentiboard_builtins.models.logreg import Logreg
    from sentiboard_builtins.vectors import cooccurrence

    corpus = imdb.imdb_corpus([folder.fetch() for folder in imdb.FOLDERS])
    featurizer, data = imdb.Imdb(), sentiboard.load("sst3")
    featurizer.vocabulary_, counts = cooccurrence.cooccurrences(corpus, 5000, 20, False)

    def reduce():
        featurizer.vectors_ = (
            recipes.exact_lsa(counts) if exact else cooccurrence.reduced(counts, False, 50)
        )

    seconds = seconds_of(reduce)
    (X, y), (dev, gold) = (
        (featurizer.transform(split.corpus), split.class_indices(data.classes))
        for split in (data.train, data.dev)
    )
    return seconds, sentiboard.score("macro_f1", gold, Logreg().fit(X, y).predict(dev))


def write_random_vectors(path, count, dim):
    """Synthetic vectors, with the words of SST scattered among made-up ones."""
    rng = np.random.default_rng(0)
    numbers = [" ".join(f"{x:.5f}" for x in row) for row in rng.normal(0, 0.3, (1000, dim))]
    words = sst_words()
    words += [f"word{number}" for number in range(count - len(words))]
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with Path(path).open("w", encoding="utf-8") as file:
        file.writelines(f"{words[n]} {numbers[n % 1000]}\n" for n in rng.permutation(count))


def write_stored_runs(folder, systems, seeds, examples):
    from helpers import noisy, stored

    gold = np.random.default_rng(0).integers(3, size=examples)
    rows = {f"system-{n}": noisy(gold, 0.2 + n / 500, seeds, n) for n in range(systems)}
    stored(gold, rows, folder=folder)


def fit_and_predict(spec, texts):
    """Seconds to fit on SST, to predict one text, and to predict so many."""
    sentences, fitted = sentiboard.load("sst3").train.texts, []
    fitting = seconds_of(lambda: fitted.append(sentiboard.fit(spec, "sst3")))
    many = [sentences[number % len(sentences)] for number in range(texts)]
    one = min(seconds_of(fitted[0].predict, many[:1]) for _ in range(3))
    return fitting, one, seconds_of(fitted[0].predict, many)


def write_short_rows(path, count):
    """Synthetic texts of eleven words, of which one hints at the label."""
    rng, letters = np.random.default_rng(0), str.maketrans("0123456789", "abcdefghij")
    words = np.array([f"w{number}".translate(letters) for number in range(50_000)], object)
    labels, weights = rng.integers(3, size=count), 1 / np.arange(1, 50_001)
    texts = rng.choice(words, (count, 11), p=weights / weights.sum())
    texts[:, -1] = words[3 * rng.integers(100, 400, count) + labels]
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(
            [("text", "label"), *zip(map(" ".join, texts), labels, strict=True)]
        )


def auto_precision():
    from sentiboard_builtins.precision import fastest_precision

    return fastest_precision("cpu")
