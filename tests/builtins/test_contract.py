"""Every built-in keeps the contract. A list is checked in one pair of workers, which saves time."""

import re

import numpy as np
import pytest

from sentiboard.authoring.easy_task import close_calls, easy_task, odd_texts
from sentiboard.plugins.loading import Plugin, entries
from sentiboard.testing import assert_conforms

WITHOUT_DATA = [
    "[toy, ngrams, learned, majority, logreg, sklearn(LinearSVC), sklearn(GaussianNB)]",
    "[numpy_rnn, numpy_attention, numpy_tree, lsa, ngrams(n=3, unit=character)]",
    "[torch_rnn, torch_attention, torch_tree(subtrees=true), tree_lstm(hidden=20)]",
    "[text, nbsvm, cnn(filters=8), concat(learned, lsa), concat(ngrams, concat(lsa, lsa(dim=5)))]",
]
WITH_FILES = '[table("all.csv"), vectors("words.txt"), predictions("all.csv", text=text)]'
WITH_DATA = "[sst2, sst3, sst5, reviews, glove, imdb(words=2000), mittens(words=2000)]"
WITH_CORPORA = "[tweets, nusax, revised_imdb, banking77]"
MINILM = "'sentence-transformers/all-MiniLM-L6-v2'"
WITH_HUB = f"[encoder({MINILM}), finetune({MINILM}, layers=2, epochs=1, learning_rate=1e-3)]"
WITH_LANGUAGE_MODELS = [
    "pretrained('distilbert/distilbert-base-uncased-finetuned-sst-2-english')",
    "prompt('google/flan-t5-small', shots=2)",
]
WITH_A_SERVER = "chat"  # models/test_chat.py has the server, and checks it there


def test_no_built_in_is_left_out():
    builtins = entries(Plugin("builtins", "sentiboard", "sentiboard_builtins.plugin"))
    specs = [*WITHOUT_DATA, WITH_FILES, WITH_DATA, WITH_CORPORA, WITH_HUB]
    specs += [*WITH_LANGUAGE_MODELS, WITH_A_SERVER]
    named = re.findall(r"\w+", " ".join(specs))
    components = {entry.name for entry in builtins if entry.kind != "metric"}
    assert components <= set(named)


@pytest.mark.parametrize(
    "specs", [WITHOUT_DATA[0], *(pytest.param(s, marks=pytest.mark.long) for s in WITHOUT_DATA[1:])]
)
def test_built_ins_conform(specs):
    assert_conforms(specs)


@pytest.mark.long
def test_built_ins_that_read_a_file_conform(write):
    parts = [*easy_task().splits.values(), close_calls()]
    answers = dict.fromkeys(odd_texts(parsed=False).texts, "neutral")
    answers |= {
        text: y for part in parts[::-1] for text, y in zip(part.texts, part.labels, strict=True)
    }
    write("all.csv", "text,label\n" + "".join(f"{text},{y}\n" for text, y in answers.items()))
    words, rng = parts[0].corpus.vocabulary, np.random.default_rng(0)
    write("words.txt", "".join(f"{w} {' '.join(map(str, rng.normal(size=30)))}\n" for w in words))
    assert_conforms(WITH_FILES)


@pytest.mark.long
def test_built_ins_that_need_data_conform(real_data):
    real_data("trees", "glove.6B", "aclImdb", "all_sentiment_shuffled.txt")
    assert_conforms(WITH_DATA)


@pytest.mark.long
def test_downloaded_corpora_conform(real_data):
    real_data("tweets/english", "nusax/english", "revised_imdb/orig", "banking77")
    assert_conforms(WITH_CORPORA)


@pytest.mark.long
def test_transformers_conform(hub):
    assert_conforms(WITH_HUB)


@pytest.mark.long
@pytest.mark.parametrize("spec", WITH_LANGUAGE_MODELS)
def test_ready_made_and_prompted_models_conform(hub, spec):
    assert_conforms(spec)
