import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

from sentiboard import Corpus, InputError
from sentiboard_builtins.featurizers.ngrams import Ngrams

DOCUMENTS = st.lists(st.text("abcAB", max_size=9), min_size=1, max_size=8)


@given(DOCUMENTS, DOCUMENTS, st.integers(1, 4), st.booleans(), st.booleans(), st.integers(1, 2))
def test_ngrams_match_scikit_learn(train, new, n, lowercase, tfidf, min_count):
    assume(sum("a" in document for document in train) >= min_count)
    options = {"analyzer": "char", "ngram_range": (1, n), "lowercase": lowercase}
    stock = TfidfVectorizer(sublinear_tf=True) if tfidf else CountVectorizer()
    stock.set_params(min_df=min_count, **options).fit(train)
    ours = Ngrams(n, "tfidf" if tfidf else "counts", lowercase, min_count)
    X = ours.fit(Corpus.from_tokens(train)).transform(Corpus.from_tokens([*new, "zaz", *train]))
    names = stock.get_feature_names_out()
    shortest_first = sorted(range(len(names)), key=lambda column: len(names[column]))
    expected = stock.transform([*new, "zaz", *train])[:, shortest_first]
    assert_allclose(X.toarray(), expected.toarray())


def test_a_minimum_that_leaves_nothing_is_refused():
    with pytest.raises(InputError, match="no n-gram occurs in 3 or more"):
        Ngrams(min_count=3).fit(Corpus.from_tokens(["ab", "ab"]))
