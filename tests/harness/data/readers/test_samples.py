"""Published files, where a copy of them lies beside the checkout."""

from pathlib import Path

import pytest

from sentiboard import table
from sentiboard_builtins.vectors.vector_files import read_vectors

SAMPLES = Path(__file__).parents[5] / "shared" / "data" / "samples"

pytestmark = pytest.mark.skipif(not SAMPLES.exists(), reason="needs the sample files")


@pytest.mark.parametrize(
    ("name", "rows", "classes"),
    [
        ("glue-sst2-dev.tsv", 872, 2),
        ("sst3-dev.csv", 1101, 3),
        ("sst5-dev.jsonl", 1101, 5),
        ("sst5-dev.fasttext.txt", 1101, 5),
        ("stsa.fine.dev", 1101, 5),
        ("imdb_labelled.txt", 1000, 2),
        ("mr", 10_662, 2),
        ("TREC.train", 5452, 50),
        ("TREC.test", 500, 42),
    ],
)
def test_labelled_texts(name, rows, classes):
    dataset = table(SAMPLES / name)
    assert (len(dataset.train), len(dataset.classes)) == (rows, classes)


@pytest.mark.parametrize(
    "name", ["word2vec_binary_2747x10.bin", "word2vec_text_1750x10.txt", "lee_fasttext.vec"]
)
def test_vectors(name):
    words, vectors = read_vectors(SAMPLES / name, ["the", "no such word"])
    assert (words, vectors.shape) == (["the"], (1, 10))
