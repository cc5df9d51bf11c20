import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sentiboard import Corpus, Examples
from sentiboard_builtins.featurizers.glove import Glove
from sentiboard_builtins.featurizers.learned import Learned


def corpus(*texts):
    return Corpus.from_tokens(text.split() for text in texts)


@pytest.fixture(autouse=True)
def glove(write):
    values = {"good": 2, "bad": -3, "(": 5, "1/2": 7, "US": 11, "us": 13, "later": 17}
    write(
        "data/glove.6B/glove.6B.50d.txt", "".join(f"{w}{f' {v}' * 50}\n" for w, v in values.items())
    )


@pytest.mark.parametrize(
    ("pool", "value"), [("sum", -4), ("mean", -4 / 3), ("max", 2), ("product", 18)]
)
def test_pooling_is_over_the_words_found(pool, value):
    pooled = Glove(pool=pool).fit_transform(corpus("", "bad zzz good bad", "zzz", "bad", ""))
    assert_allclose(pooled[:, 0], [0, value, 0, -3, 0])


def test_a_long_product_stays_finite():
    assert np.isfinite(Glove(pool="product").fit_transform(corpus("later " * 999))).all()


def test_case_and_escapes_are_handled_unless_switched_off():
    words = corpus("Good", "-LRB-", r"1\/2", "US", "Us", "zzz")
    tolerant, literal = Glove(), Glove(lowercase=False, unescape=False)
    assert tolerant.fit_transform(words)[:, 0].tolist() == [2, 5, 7, 11, 13, 0]
    assert literal.fit_transform(words)[:, 0].tolist() == [0, 0, 0, 11, 0, 0]
    assert (tolerant.coverage_, literal.coverage_) == (5 / 6, 1 / 6)


def words_of(sequences):
    return next(sequences.tokens())


def test_new_words_keep_a_pretrained_vector_or_become_unknown():
    featurizer = Glove(view="sequences").fit(corpus("Good good rare"))
    X = featurizer.transform(corpus("GOOD rare later zzz"))
    assert words_of(X) == ["good", "rare", "later", "$UNK"]
    assert X.vectors[X.ids, 0].tolist() == [2, 0, 17, 0]


def test_max_words_keeps_the_commonest_training_words():
    featurizer = Glove(view="sequences", max_words=2).fit(corpus("rare rare good good bad"))
    assert words_of(featurizer.transform(corpus("good rare bad later"))) == [
        "good",
        "rare",
        "$UNK",
        "$UNK",
    ]


def test_a_random_vector_for_a_missing_word_depends_on_the_word_alone():
    featurizer = Glove(view="sequences", missing="random").fit(corpus("rare odd"))
    alone, among = featurizer.transform(corpus("rare")), featurizer.transform(corpus("rare odd"))
    assert_array_equal(alone.vectors[0], among.vectors[among.ids[0]])
    assert 0.3 < np.abs(alone.vectors).max() <= 0.5


def test_the_trees_view_keeps_the_shapes():
    trees = Examples(trees=["(1 (1 Good) (1 (1 bad) (1 bad)))"]).corpus
    assert (
        str(Glove(view="trees").fit_transform(trees).to_nltk()[0]) == "( ( good) ( ( bad) ( bad)))"
    )


def test_learned_vectors_follow_the_seed():
    def vectors(**options):
        return Learned(view="sequences", dim=500, **options).fit_transform(corpus("a B b")).vectors

    assert_array_equal(vectors(random_state=1), vectors(random_state=1))
    assert (vectors(random_state=1) != vectors(random_state=2)).all()
    assert vectors(random_state=1).std() == pytest.approx(0.1, rel=0.1)
    assert 0.9 < vectors(distribution="uniform", scale=1, random_state=1).max() <= 1
