import gzip
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from sentiboard import Corpus, InputError
from sentiboard_builtins.featurizers.imdb import Imdb
from sentiboard_builtins.vectors.cooccurrence import cooccurrences, lsa, pmi


@given(st.lists(st.text("abcde"), min_size=1).filter(any), st.integers(1, 6), st.booleans())
def test_counts_match_a_plain_loop(documents, window, scaled):
    words, counts = cooccurrences(Corpus.from_tokens(documents), 3, window, scaled)
    expected = np.zeros_like(counts)
    for document in documents:
        for (i, a), (j, b) in permutations(enumerate(document), 2):
            if abs(i - j) <= window and a in words and b in words:
                expected[words.index(a), words.index(b)] += 1 / abs(i - j) if scaled else 1
    assert_allclose(counts, expected)


def test_pmi_keeps_negatives_and_survives_a_word_without_counts():
    counts = np.array([[1.0, 3, 0], [3, 1, 0], [0, 0, 0]])
    low, high = np.log(0.5), np.log(1.5)
    assert_allclose(pmi(counts, False), [[low, high, 0], [high, low, 0], [0, 0, 0]], 1e-6)
    assert_allclose(pmi(counts, True), [[0, high, 0], [high, 0, 0], [0, 0, 0]], 1e-6)


def test_lsa_matches_the_exact_svd():
    matrix = np.random.default_rng(0).normal(size=(200, 200)) / np.arange(1, 201) ** 0.5
    left, singular_values, _ = np.linalg.svd(matrix)
    assert_allclose(abs(lsa(matrix, 5)), abs(left[:, :5] * singular_values[:5]), atol=1e-3)


def test_reviews_and_their_count_matrix_give_the_same_vectors(write, tmp_path):
    write("data/aclImdb/train/pos/1_9.txt", "Nan null<br />null 007")
    write("data/aclImdb/train/neg/2_1.txt", "null nan")
    write("data/aclImdb/train/unsup/3_0.txt", "nan 007")
    matrix = tmp_path / "counts.csv.gz"
    matrix.write_bytes(gzip.compress(b",null,nan,007\nnull,2,2,1\nnan,2,0,0\n007,1,0,0\n"))
    words = Corpus.from_tokens([["nan"], ["NULL"], ["007"]])
    built = Imdb(dim=2, window=1).fit_transform(words)
    assert built.any(axis=1).all()
    assert_allclose(Imdb(dim=2, counts=matrix).fit_transform(words), built, atol=1e-6)


@pytest.mark.parametrize("row", ["b,1,x", "b,1", "b,1,-2"])
def test_a_malformed_count_is_named(write, row):
    with pytest.raises(InputError, match="line 3: expected a word and then counts"):
        Imdb(dim=1, counts=write("c.csv", f",a,b\na,1,2\n{row}\n")).fit(Corpus.from_tokens(["a"]))
