"""`encoder` on tiny random models. The long tests compare it with sentence-transformers."""

import json
import pickle
import shutil
import string
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from numpy.testing import assert_allclose, assert_array_equal
from safetensors.torch import save_file

import sentiboard
from sentiboard import Examples, InputError
from sentiboard.folders import cache_folder
from sentiboard.runs.trained import _unpickle
from sentiboard_builtins import precision
from sentiboard_builtins.datasets.toy import toy
from sentiboard_builtins.encoding.frozen import TILED_MODELS, Frozen
from sentiboard_builtins.encoding.lower_layers import DIVISIBLE_MODELS
from sentiboard_builtins.featurizers.concat import Concat
from sentiboard_builtins.featurizers.encoder import Encoder
from sentiboard_builtins.featurizers.learned import Learned
from sentiboard_builtins.models.finetune import Finetune
from sentiboard_builtins.models.numpy_attention import NumpyAttention
from sentiboard_builtins.models.numpy_tree import NumpyTree

LETTERS = list(string.ascii_lowercase)
PIECES = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "good", "bad", "not", "(", "/", ":"]
PIECES += [*LETTERS, *(f"##{letter}" for letter in LETTERS)]
TEXTS = ["good", "not Bad at all", "", "not good " * 20, "a film"]
TOY = toy(size=40)
MODULE = "sentence_transformers.models."


def save_model(folder, kind="bert", hidden=16):
    torch.manual_seed(0)
    sizes = {"hidden_size": hidden, "intermediate_size": 4 * hidden, "num_attention_heads": 2}
    config = transformers.AutoConfig.for_model(
        kind, vocab_size=len(PIECES), num_hidden_layers=2, pad_token_id=0, **sizes
    )
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    (folder / "vocab.txt").write_text("\n".join(PIECES))
    settings = {"tokenizer_class": "BertTokenizer", "do_lower_case": False}
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    return folder


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    return save_model(tmp_path_factory.mktemp("bert"))


@pytest.fixture
def model(saved, tmp_path, monkeypatch):
    """A folder that a test may change, and an empty cache."""
    monkeypatch.setenv("SENTIBOARD_CACHE", str(tmp_path / "cache"))
    return shutil.copytree(saved, Path("model"))


def write_json(path, value):
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(value))


def declare(folder, pooling, *later, types=MODULE):
    """Write the files as versions of sentence-transformers before the fifth did."""
    modules = [{"path": "", "type": f"{MODULE}Transformer"}]
    for number, (kind, settings) in enumerate([("Pooling", pooling), *later], start=1):
        modules.append({"path": f"{number}_{kind}", "type": types + kind})
        write_json(folder / f"{number}_{kind}/config.json", settings)
    write_json(folder / "modules.json", modules)


def raw(name, X=TEXTS, **parameters):
    """The vectors before they are standardised."""
    return Encoder(name, device="cpu", **parameters)._vectors(X)


def states(folder, text, layer=-1):
    inputs = transformers.AutoTokenizer.from_pretrained(folder)(text, return_tensors="pt")
    output = transformers.AutoModel.from_pretrained(folder)(**inputs, output_hidden_states=True)
    return output.hidden_states[layer][0].detach().numpy()


# What a model declares


def test_the_declared_prompt_pooling_and_steps_are_followed(model):
    dense = {"activation_function": "torch.nn.modules.activation.Tanh"}
    declare(model, {"pooling_mode_cls_token": True}, ("Dense", dense), ("Normalize", {}))
    W, b = torch.randn(3, 16), torch.randn(3)
    save_file({"linear.weight": W, "linear.bias": b}, model / "2_Dense/model.safetensors")
    prompts = {"prompts": {"query": "q: "}, "default_prompt_name": "query"}
    write_json(model / "config_sentence_transformers.json", prompts)
    write_json(model / "sentence_bert_config.json", {"max_seq_length": 6, "do_lower_case": True})

    expected = np.tanh(W.numpy() @ states(model, "q: not bad")[0] + b.numpy())
    assert_allclose(raw(model)[1], expected / np.linalg.norm(expected), atol=1e-5)
    assert_allclose(raw(model, pooling="mean")[1], states(model, TEXTS[1]).mean(0), atol=1e-5)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (({}, ("LSTM", {})), "module sentence_transformers.models.LSTM is not supported"),
        (({"pooling_mode": "median"},), "pooling median is not supported"),
        (({}, ("Dense", {"activation_function": "own.Tanh"})), "activation own.Tanh"),
        (({}, ("Dense", {})), "lacks 2_Dense/model.safetensors.*pickle"),
        (({}, ("Pooling", {})), "order of modules"),
    ],
)
def test_what_cannot_be_followed_is_refused_by_name(model, arguments, message):
    declare(model, *arguments)
    with pytest.raises(InputError, match=message):
        raw(model)


def test_a_models_own_module_is_not_taken_for_its_namesake(model):
    declare(model, {}, types="own.")
    with pytest.raises(InputError, match=r"module own\.Pooling"):
        raw(model)


@pytest.mark.long
@pytest.mark.parametrize("include_prompt", [True, False])
@pytest.mark.parametrize(
    "pooling",
    ["cls", "max", "lasttoken", "mean", "mean_sqrt_len_tokens", "weightedmean", ("max", "cls")],
)
def test_it_agrees_with_sentence_transformers(model, pooling, include_prompt):
    library = pytest.importorskip("sentence_transformers", minversion="6")
    from sentence_transformers.sentence_transformer import modules

    pooler = modules.Pooling(16, pooling, include_prompt=include_prompt)
    steps = [
        modules.Transformer(str(model), max_seq_length=20),
        pooler,
        modules.Dense(pooler.get_embedding_dimension(), 8),
        modules.Dense(8, 6, bias=False, activation_function=None),
        modules.Normalize(),
    ]
    prompts = {"prompts": {"query": "ask: "}, "default_prompt_name": "query"}
    library.SentenceTransformer(modules=steps, truncate_dim=5, **prompts).save("saved")
    theirs = library.SentenceTransformer("saved", device="cpu").encode(TEXTS)
    assert_allclose(raw(Path("saved")), theirs, atol=1e-5)


@pytest.mark.long
def test_it_agrees_with_sentence_transformers_on_a_real_model(hub):
    library = pytest.importorskip("sentence_transformers")
    texts = [*TEXTS, "  Çà et là 😀 ", "so very long " * 200]
    theirs = library.SentenceTransformer(hub, device="cpu").encode(texts)
    assert_allclose(raw(hub, texts, **Encoder(hub).pinned()), theirs, atol=1e-5)


def test_a_released_pickle_keeps_the_mean(model):
    fitted = Encoder(model).fit(TEXTS)
    before = fitted.transform(TEXTS)
    declare(model, {"pooling_mode": "cls"})
    for name in ("layer", "pooling", "view"):  # it had none of these
        delattr(fitted, name)
    others = ["spec", "classes", "model", "view", "needs_trees", "balanced_trees", "plugin_files"]
    state = pickle.dumps({"featurizer": fitted, **dict.fromkeys(others)})
    assert_array_equal(_unpickle({}, state).featurizer.transform(TEXTS), before)


# Layers


def test_it_stops_at_a_layer(model):
    assert_allclose(raw(model, layer=1)[0], states(model, "good", layer=1).mean(0), atol=1e-5)
    assert len(Frozen.load(model, 1, 16, "float32", "cpu").transformer.model.encoder.layer) == 1
    with pytest.raises(InputError, match="no layer 3; its last is 2"):
        raw(model, layer=3)


# The cache, and rule 3


def assert_company_changes_no_bit(folder, rounding, count):
    rng = np.random.default_rng(0)
    lengths = rng.choice([1, 2, 3, 7, 18, 33], count)
    documents = [rng.integers(5, len(PIECES), length).tolist() for length in lengths]
    frozen = Frozen.load(folder, None, 256, rounding, "cpu")
    for index, together in frozen.states(documents):
        ((_, alone),) = frozen.states([documents[index]])
        assert torch.equal(together, alone)


@pytest.mark.parametrize("rounding", ["float32", "bfloat16"])
def test_a_text_gets_the_same_bits_in_any_company(tmp_path, rounding):
    assert_company_changes_no_bit(save_model(tmp_path, hidden=128), rounding, 30)


@pytest.mark.long
@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("rounding", ["float32", "bfloat16"])
@pytest.mark.parametrize("kind", [*TILED_MODELS, "gpt2"])
def test_so_it_does_in_every_kind_of_model(tmp_path, kind, rounding, threads):
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        assert_company_changes_no_bit(save_model(tmp_path, kind, hidden=200), rounding, 60)
    finally:
        torch.set_num_threads(before)


@pytest.mark.parametrize("view", ["matrix", "sequences"])
def test_the_cache_gives_the_same_bits_and_spares_the_model(model, monkeypatch, view):
    texts = list(TOY.train.texts)
    raw(model, texts[::-1][:20], view=view)
    together = raw(model, texts, view=view)
    first = raw(model, texts[:1], view=view)
    assert_array_equal(together[: len(first)], first)
    monkeypatch.delattr(Frozen, "load")
    assert_array_equal(raw(model, texts, view=view), together)


@pytest.mark.parametrize("kind", DIVISIBLE_MODELS)
def test_fine_tuning_from_kept_lower_layers_learns_the_same(tmp_path, monkeypatch, kind):
    monkeypatch.setenv("SENTIBOARD_CACHE", str(tmp_path / "cache"))
    folder, y = save_model(tmp_path / kind, kind), [0, 1, 0, 1, 1]

    def probabilities():
        tuner = Finetune(folder, layers=1, learning_rate=0.01, device="cpu", random_state=0)
        return tuner.fit(TEXTS, y, dev=(TEXTS, y)).predict_proba(TEXTS)

    from_kept_states = probabilities()
    assert list((cache_folder() / "texts").rglob("*.cache"))
    monkeypatch.setattr("sentiboard_builtins.models.finetune.DIVISIBLE_MODELS", ())
    assert_allclose(from_kept_states, probabilities(), atol=1e-4)


def test_a_few_texts_touch_no_file_and_the_pickle_is_small(model, monkeypatch):
    fitted = Encoder(model).fit(TEXTS)
    expected = fitted.transform(["new"])
    pickled = pickle.dumps(fitted)
    assert len(pickled) < 2000
    assert_array_equal(pickle.loads(pickled).transform(["new"]), expected)
    monkeypatch.delattr(Frozen, "load")
    assert_array_equal(fitted.transform(["new"]), expected)
    assert not (cache_folder() / "texts").exists()


def test_loading_draws_no_random_number_so_seeds_share_the_features(model):
    config = transformers.AutoConfig.from_pretrained(model)
    transformers.BertModel(config, add_pooling_layer=False).save_pretrained(model)
    before = torch.get_rng_state()
    raw(model)
    assert torch.equal(torch.get_rng_state(), before)


# Words in context


def test_a_word_gets_the_mean_of_its_pieces(model):
    examples = Examples(tokens=[["-LRB-", "film", "a\\/b", "\0", "not bad"], []])
    h = states(model, "( film a/b not bad")
    expected = [h[1], h[2:6].mean(0), h[6:9].mean(0), np.zeros(16), h[9:11].mean(0)]
    assert_allclose(raw(model, examples, view="sequences"), expected, atol=1e-5)


def test_words_past_max_tokens_are_read_in_further_windows(model):
    vectors = raw(model, ["good bad not good bad"], view="sequences", max_tokens=4)
    windows = [states(model, text)[1:-1] for text in ("good bad", "not good", "bad")]
    assert_allclose(vectors, np.vstack(windows), atol=1e-5)


def test_a_word_in_context_matches_only_itself(model):
    encoder = Encoder(model, view="sequences").fit(TEXTS)
    one = encoder.transform(["good good", "not good"])
    other = encoder.transform(["not good", "bad good"])
    assert len(set(one.vocabulary)) == 4
    assert set(one.vocabulary) & set(other.vocabulary) == set(one.vocabulary[2:])
    assert_array_equal(one.vectors[2:], other.vectors[:2])


@pytest.mark.parametrize(("network", "view"), [(NumpyAttention, "sequences"), (NumpyTree, "trees")])
@pytest.mark.parametrize("joined", [False, True])
def test_networks_keep_words_in_context_frozen(model, network, view, joined):
    featurizer = Encoder(model, view=view)
    if joined:
        featurizer = Concat(Learned(4, view=view, random_state=0), featurizer, view=view)
    X = featurizer.fit(TOY.train, None).transform(TOY.train)
    y = TOY.train.labels
    fitted = network(epochs=2, random_state=0).fit(X, y)
    frozen = network(epochs=2, random_state=0, train_vectors=False, vector_rate=None).fit(X, y)
    assert_array_equal(fitted.logits(X), frozen.logits(X))
    assert len(fitted.table_) == 0  # so a pickle holds none of the training tokens
    with pytest.raises(InputError, match="vector_rate cannot apply"):
        network(vector_rate=0.1).fit(X, y)


@pytest.mark.long
@pytest.mark.parametrize("partner", ["logreg", "torch_attention", "tree_lstm"])
def test_it_keeps_the_contract_in_each_view(hub, partner):
    from sentiboard.testing import assert_conforms

    assert_conforms(f"encoder('{hub}', layer=2) + {partner}")


# Precision


@pytest.mark.parametrize(
    ("instructions", "card", "expected"),
    [
        ("avx2", None, "float32"),
        ("avx512_bf16", None, "bfloat16"),
        ("amx_bf16", (9, 0), "bfloat16"),
        ("amx_bf16", (7, 5), "float32"),
        ("avx2", (9, 0), "float32"),
    ],
)
def test_auto_is_pinned_to_bfloat16_only_where_it_is_fast(
    monkeypatch, saved, instructions, card, expected
):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {instructions: True, "bf16": False})
    monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: card is not None)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: card)
    for component in (Encoder, Finetune):
        assert component(saved, precision="auto").pinned() == {"precision": expected}
        assert component(saved, precision=expected).pinned() == {}


@pytest.mark.long
def test_auto_has_the_key_of_the_precision_that_it_stands_for(model):
    options = {"dataset": "toy(size=100)", "seeds": 1, "jobs": 1}
    sentiboard.run(systems="encoder(model, precision=auto) + logreg", **options)
    chosen = precision.precision_for_any_device()
    again = sentiboard.run(systems=f"encoder(model, precision={chosen}) + logreg", **options)
    assert again.runs["reused"] == 1
