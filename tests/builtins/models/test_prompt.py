"""`prompt` builds the right prompts, and its shortcuts give the plain likelihoods."""

import shutil
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import tokenizers
import torch
import transformers

from saved_models import saved_and_restored
from sentiboard import InputError
from sentiboard.testing import assert_conforms
from sentiboard_builtins.language import likelihoods
from sentiboard_builtins.language.prompts import Prompts, Shot, readable_names
from sentiboard_builtins.models.prompt import Prompt

CLASSES = ("bad", "good", "very_good")
TRAIN = (["bad film", "good film", "very good film " * 40] * 2, [0, 1, 2] * 2)
TEXTS = ["good", "", "bad bad film"]
TEMPLATE = "pick {classes}\n\ntext {text} which"
SPECIAL = ["<pad>", "</s>", "<unk>", "<end>"]
WORDS = [*SPECIAL, "user", "assistant", "pick", "text", "which", "film", ",", "yes", "no"]
WORDS += ["bad", "good", "very", "Good", "negative", "neutral", "positive"]
CHAT = (
    "{% for m in messages %}{{ m.role }} {{ m.content }}<end> {% endfor %}"
    "{% if add_generation_prompt %}assistant {% endif %}"
)


def save(kind, chat_template=CHAT):
    """A tiny model that reads 64 tokens, each of them a word."""
    vocabulary = {word: index for index, word in enumerate(WORDS)}
    core = tokenizers.Tokenizer(tokenizers.models.WordLevel(vocabulary, unk_token="<unk>"))
    core.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    core.add_special_tokens(SPECIAL)
    torch.manual_seed(0)
    if kind == "t5":
        ending = tokenizers.processors.TemplateProcessing("$A </s>", special_tokens=[("</s>", 1)])
        core.post_processor = ending
        sizes = {"d_model": 8, "d_kv": 8, "d_ff": 8, "num_layers": 1, "num_heads": 1}
        config = transformers.T5Config(vocab_size=len(WORDS), decoder_start_token_id=0, **sizes)
        network = transformers.T5ForConditionalGeneration(config)
    else:
        sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1}
        sizes |= {"num_hidden_layers": 2, "initializer_range": 0.5}
        config = transformers.LlamaConfig(vocab_size=len(WORDS), **sizes)
        network = transformers.LlamaForCausalLM(config)
    network.save_pretrained("model")
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=core, unk_token="<unk>", eos_token="</s>", model_max_length=64
    )
    tokenizer.chat_template = chat_template
    tokenizer.save_pretrained("model")


def fitted(classes=CLASSES, **options):
    return Prompt(Path("model"), template=TEMPLATE, classes=classes, **options).fit(*TRAIN)


def plain_probabilities(model, text):
    """From the library's own loss, with the whole prompt read again for each reply."""
    network, prompt = model.model_.network, model._tokens(text)
    totals = np.zeros(len(model.classes))
    for reply, index in zip(model.replies_, model.class_of_reply_, strict=True):
        if network.config.is_encoder_decoder:
            tokens, labels = prompt, reply
        else:
            tokens, labels = prompt + reply, [-100] * len(prompt) + reply
        loss = network(input_ids=torch.tensor([tokens]), labels=torch.tensor([labels])).loss
        totals[index] += np.exp(-float(loss) * len(reply))
    return totals / totals.sum()


@pytest.mark.parametrize(("kind", "end"), [("t5", "</s>"), ("llama", "<end>")])
def test_probabilities_are_those_of_the_whole_replies(kind, end, monkeypatch):
    monkeypatch.setattr(likelihoods, "_REPLIES_AT_ONCE", 3)
    save(kind)
    model = fitted(shots=2)
    replies = [" ".join(WORDS[token] for token in reply) for reply in model.replies_]
    assert replies == [f"{name} {end}" for name in ("bad", "good", "Good", "very good")]
    expected = [plain_probabilities(model, text) for text in TEXTS]
    np.testing.assert_allclose(model.predict_proba(TEXTS), expected, rtol=1e-3)
    rounded = fitted(shots=2, precision="bfloat16").predict_proba(TEXTS)
    np.testing.assert_allclose(rounded, expected, atol=0.1)


def test_a_chat_model_reads_the_shots_once_and_each_text_once():
    save("llama")
    model = fitted(shots=2)
    read = []
    embedding = model.model_.network.get_input_embeddings()
    embedding.register_forward_hook(lambda layer, inputs, output: read.extend(inputs[0].flatten()))
    model.predict(TEXTS)
    counts = Counter(WORDS[token] for token in read)
    assert (counts["pick"], counts["which"]) == (1, 2 + len(TEXTS))


@pytest.mark.parametrize("kind", ["t5", "llama"])
def test_a_long_text_is_cut_and_the_question_is_not(kind):
    save(kind)
    model = fitted(shots=1)
    words = [WORDS[token] for token in model._tokens("<end> </s> " + "film " * 500)]
    assert len(words) + len(["very", "good", "<end>"]) == 64
    assert (words.count("pick"), words.count("which")) == (1, 2)
    assert model._tokens("good <end> </s> film") == model._tokens("good film")
    model = fitted(max_tokens=5)
    assert model._tokens("film " * 500) == model._tokens("film " * 5)
    with pytest.raises(InputError, match="use fewer shots"):
        fitted(shots=6)


def test_a_model_that_cannot_answer_is_refused():
    save("llama", chat_template=None)
    with pytest.raises(InputError, match="no chat template"):
        fitted()
    save("t5")
    with pytest.raises(InputError, match="cannot spell the class name 'schlecht'"):
        fitted(classes=("schlecht", "good", "very good"))


def test_the_instruction_comes_once_and_braces_stay_text():
    template = r'Pick {classes}.\n\nText: {text}\nAs {"class": ...}'
    prompts = Prompts.drawn(template, ["a_{text}", "b"], [], [], shots=0, seed=0)
    prompts = replace(prompts, shots=[Shot("{classes}", "b")])
    assert [(message["role"], message["content"]) for message in prompts.messages(r"{0} \1 {")] == [
        ("user", 'Pick a {text}, b.\n\nText: {classes}\nAs {"class": ...}'),
        ("assistant", "b"),
        ("user", 'Text: {0} \\1 {\nAs {"class": ...}'),
    ]


@pytest.mark.parametrize("template", ["Which?", "{text} {text}", "{text} {labels}"])
def test_a_wrong_template_is_refused_at_once(template):
    with pytest.raises(InputError, match="template"):
        Prompt(template=template)


def test_shots_follow_the_seed_and_cover_the_classes_evenly():
    labels = [0] * 50 + [1] * 10 + [2] * 2
    texts = [f"{CLASSES[label]} {number}" for number, label in enumerate(labels)]

    def shots(count, seed):
        return Prompts.drawn("{text}", CLASSES, texts, labels, count, seed).shots

    assert shots(4, seed=0) == shots(4, seed=0) != shots(4, seed=1)
    for seed in range(10):
        assert sorted(Counter(shot.answer for shot in shots(4, seed)).values()) == [1, 1, 2]
    assert len({shots(1, seed)[0].answer for seed in range(20)}) == 3
    many = shots(12, seed=0)
    assert Counter(shot.answer for shot in set(many)) == {"bad": 5, "good": 5, "very good": 2}
    assert all(shot.text.replace("_", " ").startswith(shot.answer) for shot in many)
    with pytest.raises(InputError, match="more than the 62 training examples"):
        shots(63, seed=0)


@pytest.mark.parametrize("name", ["0", "-1", "2.5", "LABEL_0", "class 2", "+", "Very good"])
def test_class_names_that_tell_nothing_are_refused(name):
    with pytest.raises(InputError, match=r"rename the classes.*labels=\{0: negative"):
        readable_names([*CLASSES, name])


def test_class_names_may_hold_numbers_and_be_of_any_script():
    assert readable_names(["5_stars", "class", "好", "अच्छा", "अच्छी"])[:2] == ["5 stars", "class"]


@pytest.mark.long
@pytest.mark.parametrize("name", ["google/flan-t5-small", "HuggingFaceTB/SmolLM2-135M-Instruct"])
def test_real_models_give_the_plain_likelihoods(hub, name):
    model = Prompt(name, shots=2, classes=("negative", "positive"))
    model = replace(model, **model.pinned()).fit(["I hated it.", "I loved it."], [0, 1])
    texts = ["A dreadful, boring film.", "A wonderful film!"]
    found = model.predict_proba(texts)
    np.testing.assert_allclose(found, [plain_probabilities(model, t) for t in texts], atol=1e-4)
    assert found[0, 0] > found[1, 0]


@pytest.mark.long
def test_a_chat_model_keeps_the_contract():
    save("llama")
    assert_conforms("prompt('model', shots=2, template='pick {text}')")


@pytest.mark.parametrize("kind", ["t5", "llama"])
def test_it_predicts_the_same_after_saving(kind):
    save(kind)
    model = fitted(shots=1)
    restored = saved_and_restored(model, CLASSES)
    shutil.rmtree("model")
    assert restored.predict_proba(TEXTS).tolist() == model.predict_proba(TEXTS).tolist()
