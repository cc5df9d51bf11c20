"""`pretrained` says what the model says, under the right names, or is refused."""

import json
from dataclasses import replace
from pathlib import Path

import huggingface_hub
import numpy as np
import pytest
import torch
import transformers

from sentiboard import InputError
from sentiboard_builtins.model_cards import listed_datasets
from sentiboard_builtins.models.pretrained import ReadyMade

WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "good", "bad", "film"]
TEXTS = ["good film", "bad", "", "bad bad film good " * 50]
CLASSES = ("negative", "neutral", "positive")
COMMIT = "c" * 40


def save(*labels, kind="BertForSequenceClassification", **settings):
    torch.manual_seed(0)
    sizes = {"hidden_size": 8, "num_attention_heads": 1, "num_hidden_layers": 1}
    sizes |= {"vocab_size": len(WORDS), "max_position_embeddings": 34, "initializer_range": 0.5}
    network = getattr(transformers, kind)
    config = network.config_class(id2label=dict(enumerate(labels)), **sizes, **settings)
    network(config).save_pretrained("model")
    Path("model/vocab.txt").write_text("\n".join(WORDS))
    tokenizer = {"tokenizer_class": "BertTokenizer"}
    Path("model/tokenizer_config.json").write_text(json.dumps(tokenizer))


def fitted(**options):
    return ReadyMade(Path("model"), classes=CLASSES, **options).fit([], [])


def one_by_one():
    """The logits that the library gives for each text alone."""
    tokenizer = transformers.AutoTokenizer.from_pretrained("model")
    network = transformers.AutoModelForSequenceClassification.from_pretrained("model")
    inputs = [tokenizer(t, truncation=True, max_length=32, return_tensors="pt") for t in TEXTS]
    return torch.cat([network(**one).logits for one in inputs]).detach()


@pytest.mark.parametrize("kind", ["Bert", "GPT2"])  # the second cannot be padded
def test_labels_are_matched_by_name_and_not_by_position(kind):
    save("POSITIVE", "Negative", "neutral", kind=f"{kind}ForSequenceClassification")
    model = fitted()
    expected = one_by_one().softmax(1).numpy()[:, [1, 2, 0]]
    np.testing.assert_allclose(model.predict_proba(TEXTS), expected, atol=1e-5)
    assert model.remarks_ == []
    assert model.predict_proba([]).shape == (0, 3)
    rounded = fitted(precision="bfloat16").predict_proba(TEXTS)
    np.testing.assert_allclose(rounded, expected, atol=0.1)


def test_labels_add_up_and_those_that_are_no_class_are_shared_out():
    save("1 star", "2 stars", "neutral", "positive", "spam")
    model = fitted(labels={"1 Star": "negative", "2 stars": "Negative", "neutral": None})
    p = one_by_one().softmax(1).numpy()
    kept = np.stack([p[:, 0] + p[:, 1], np.zeros(len(p)), p[:, 3]], axis=1)
    np.testing.assert_allclose(model.predict_proba(TEXTS), kept / kept.sum(1)[:, None], atol=1e-5)
    assert "no label for neutral" in model.remarks_[0]
    assert "its neutral, spam," in model.remarks_[1]


def test_independent_labels_keep_their_proportions():
    save(*CLASSES, problem_type="multi_label_classification")
    p = one_by_one().sigmoid().numpy()
    np.testing.assert_allclose(fitted().predict_proba(TEXTS), p / p.sum(1)[:, None], atol=1e-5)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (None, r"match fewer than two .* labels=\{LABEL_0: CLASS"),
        ({"LABEL_0": "negative"}, "match fewer than two"),
        ({"LABEL_3": "negative"}, "the model has no LABEL_3; it has LABEL_0"),
        ({"LABEL_0": "bad"}, "bad is no class; the classes are negative"),
    ],
)
def test_labels_are_never_guessed(labels, message):
    save("LABEL_0", "LABEL_1", "LABEL_2")
    with pytest.raises(InputError, match=message):
        fitted(labels=labels)


def test_a_model_that_is_no_whole_classifier_is_refused():
    save(*CLASSES, kind="BertModel")
    with pytest.raises(InputError, match=r"2 of its weights are missing, such as classifier\.bias"):
        fitted()
    save("score")
    with pytest.raises(InputError, match="gives a score"):
        fitted()
    save(*CLASSES)
    Path("model/vocab.txt").unlink()
    with pytest.raises(InputError, match="tokenizer"):
        fitted()


@pytest.mark.parametrize(
    ("card", "names"),
    [
        ("---\ndatasets:\n- sst2\n- nyu-mll/glue\n---\n# A model", ["sst2", "nyu-mll/glue"]),
        ("---\ndatasets: imdb\n---\n", ["imdb"]),
        ("---\nlicense: mit\n---\n", []),
        ("---\ndatasets: [unclosed\n---\n", []),
        ("# A model\ndatasets: imdb", []),
    ],
)
def test_a_folders_card_lists_its_datasets(write, card, names):
    assert ReadyMade(Path("model")).seen_datasets() == []
    write("model/README.md", card)
    assert ReadyMade(Path("model")).seen_datasets() == names


def test_a_card_is_found_offline_once_it_is_cached(write, tmp_path, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(huggingface_hub, "cached_assets_path", lambda *names: tmp_path / "cards")
    write(f"cards/models--our--model/snapshots/{COMMIT}/README.md", "---\ndatasets: imdb\n---\n")
    assert listed_datasets("our/model", COMMIT) == ["imdb"]
    assert listed_datasets("our/model", "d" * 40) == []


@pytest.mark.long
def test_a_real_classifier_agrees_with_the_librarys_pipeline(hub):
    name = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    model = ReadyMade(name, classes=CLASSES)
    model = replace(model, **model.pinned()).fit([], [])
    texts = ["A warm and funny film.", "Dull.", "It is a film.", "Not bad, not good either", ""]
    pipeline = transformers.pipeline("text-classification", model=str(model.folder()), top_k=None)
    scores = [{one["label"]: one["score"] for one in text} for text in pipeline(texts)]
    expected = [[score["NEGATIVE"], 0, score["POSITIVE"]] for score in scores]
    np.testing.assert_allclose(model.predict_proba(texts), expected, atol=1e-5)
    assert model.seen_datasets() == ["sst2", "glue"]
