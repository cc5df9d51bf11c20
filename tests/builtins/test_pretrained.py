"""A transformer loads whole, or is refused with the cause. The hub here is on loopback."""

import hashlib
import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote

import pytest
import torch
import transformers
from huggingface_hub import constants, file_download
from safetensors.torch import load_file, save_file

from sentiboard import InputError
from sentiboard_builtins.featurizers.encoder import Encoder
from sentiboard_builtins.models.finetune import Finetune
from sentiboard_builtins.pretrained import Pretrained, Transformer

COMMIT = "c" * 40
WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "Good", "good", "bad"]


def save_model(**options):
    """A tiny cased BERT, with a head and without a pooler."""
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1}
    config = transformers.BertConfig(vocab_size=len(WORDS), num_hidden_layers=1, **sizes)
    transformers.BertForMaskedLM(config).save_pretrained("model", **options)
    Path("model/vocab.txt").write_text("\n".join(WORDS))
    Path("model/tokenizer_config.json").write_text('{"do_lower_case": false}')
    return Path("model")


def load(folder):
    return Transformer(folder, 16, "float32", "cpu")


def test_weights_that_are_never_used_may_be_missing_or_extra():
    assert load(save_model()).tokenize(["Good bad"])[0] == [[2, 5, 7, 3]]
    config = transformers.T5Config(d_model=8, d_kv=8, d_ff=8, num_layers=1, num_heads=1)
    transformers.T5Model(config).save_pretrained("t5")
    transformers.ByT5Tokenizer().save_pretrained("t5")  # which needs no vocabulary
    drop_weights(Path("t5"), "decoder.")
    assert load(Path("t5")).means([[5, 6]]).shape == (1, 8)


def drop_weights(folder, part):
    weights = load_file(folder / "model.safetensors")
    kept = {name: weight.clone() for name, weight in weights.items() if part not in name}
    save_file(kept, folder / "model.safetensors", metadata={"format": "pt"})


def configure(folder, **changes):
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | changes))


DAMAGE = {
    "tokenizer": lambda folder: (folder / "vocab.txt").unlink(),
    "knows no words": lambda folder: (folder / "vocab.txt").write_text("\n".join(WORDS[:5])),
    "lacks model.safetensors": lambda folder: (folder / "model.safetensors").unlink(),
    "2 of its weights are missing": lambda folder: drop_weights(folder, "query"),
    "are missing, such as encoder.layer.1": lambda folder: configure(folder, num_hidden_layers=2),
    "do not fit config.json": lambda folder: configure(folder, intermediate_size=16),
}


@pytest.mark.parametrize("message", DAMAGE)
def test_a_folder_that_is_not_whole_is_refused(message):
    folder = save_model()
    DAMAGE[message](folder)
    with pytest.raises(InputError, match=f"cannot load the model model: .*{message}"):
        load(folder)


class Hub(BaseHTTPRequestHandler):
    """Serves the folder `model` as our/model, and refuses other names as the real hub does."""

    def do_GET(self):
        path = unquote(self.path.partition("?")[0])
        found = sorted(file for file in Path("model").rglob("*") if file.is_file())
        sizes = {file.relative_to("model").as_posix(): file.stat().st_size for file in found}
        file = Path("model", path.partition("/resolve/")[2].partition("/")[2])
        if "our/gated" in path:
            self.reply(401, code="GatedRepo")
        elif "our/forbidden" in path:
            self.reply(403)
        elif "our/model" not in path:
            self.reply(401)
        elif "/main/" not in path and COMMIT not in path:
            self.reply(404, code="RevisionNotFound")
        elif "/tree/" in path:
            tree = [
                {"type": "file", "path": name, "size": size, "oid": name}
                for name, size in sizes.items()
            ]
            self.reply(200, json.dumps(tree).encode())
        elif "/revision/" in path:
            siblings = [{"rfilename": name} for name in sizes]
            info = {"id": "our/model", "sha": COMMIT, "siblings": siblings}
            self.reply(200, json.dumps(info).encode())
        elif file.exists():
            self.reply(200, file.read_bytes())
        else:
            self.reply(404, code="EntryNotFound")

    def do_HEAD(self):
        self.do_GET()

    def reply(self, status, body=b"", code=""):
        self.send_response(status)
        self.send_header("X-Error-Code", code)
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", hashlib.sha1(body).hexdigest())
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def on_the_hub(monkeypatch, tmp_path):
    """Point the hub's client at our own server, with an empty cache."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    address = f"http://127.0.0.1:{server.server_port}"
    template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
    for module in (constants, file_download):  # older versions keep a copy in the second
        monkeypatch.setattr(module, "HUGGINGFACE_CO_URL_TEMPLATE", template, raising=False)
    monkeypatch.setattr(constants, "ENDPOINT", address)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    yield
    server.shutdown()
    server.server_close()


def fetched(name, revision="main"):
    return Pretrained(name, **Pretrained(name, revision).pinned()).folder()


def cache_all_but(folder, pattern):
    """As another program, or a download that was cut short, would leave it."""
    snapshot = Path("hub/models--our--model/snapshots", COMMIT)
    shutil.copytree(folder, snapshot, ignore=shutil.ignore_patterns(pattern))


@pytest.mark.parametrize(
    "absent", ["vocab.txt", "tokenizer_config.json", "model-00002*", "*.index.*"]
)
def test_a_partial_snapshot_is_completed(on_the_hub, absent):
    folder = save_model(max_shard_size=10_000)
    assert any(folder.glob(absent))
    cache_all_but(folder, absent)
    snapshot = fetched("our/model")
    assert any(snapshot.glob(absent))
    assert load(snapshot).tokenize(["Good"])[0] == [[2, 5, 3]]


def save_model_with_modules():
    folder = save_model()
    kinds = {"": "Transformer", "1_Pooling": "Pooling", "2_Dense": "Dense"}
    modules = [
        {"path": path, "type": f"sentence_transformers.models.{kind}"}
        for path, kind in kinds.items()
    ]
    (folder / "modules.json").write_text(json.dumps(modules))
    (folder / "chat_template.jinja").write_text("{{ messages }}")
    for name in ("1_Pooling", "2_Dense", "onnx"):
        (folder / name).mkdir()
        (folder / name / "config.json").write_text('{"bias": false}')
    save_file({"linear.weight": torch.ones(3, 8)}, folder / "2_Dense/model.safetensors")
    return folder


@pytest.mark.parametrize("absent", ["[12]_*", "modules.json", "*.jinja"])
def test_a_snapshot_gains_the_files_that_declare_its_pooling(on_the_hub, absent):
    folder = save_model_with_modules()
    cache_all_but(folder, absent)
    shutil.rmtree(Path("hub/models--our--model/snapshots", COMMIT, "onnx"))
    (snapshot,) = Pretrained("our/model", COMMIT).depends_on()
    assert snapshot.find() is None
    assert any(snapshot.fetch().glob(absent))
    assert not (snapshot.find() / "onnx").exists()
    assert Encoder("our/model", COMMIT).fit(["good", "bad"]).mean_.shape == (3,)


@pytest.mark.parametrize("absent", ["[12]_*", "modules.json"])
def test_offline_only_the_declared_pooling_needs_those_files(on_the_hub, monkeypatch, absent):
    cache_all_but(save_model_with_modules(), absent)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert Encoder("our/model", COMMIT, pooling="mean").fit(["good", "bad"]).mean_.shape == (8,)
    with pytest.raises(InputError, match="not whole in the cache"):
        Encoder("our/model", COMMIT).fit(["good", "bad"])


def test_a_module_outside_the_models_folder_is_refused(on_the_hub):
    modules = save_model_with_modules() / "modules.json"
    modules.write_text(modules.read_text().replace("1_Pooling", "../1_Pooling"))
    for name in ("our/model", Path("model")):
        with pytest.raises(InputError, match=r"cannot load the model.*1_Pooling"):
            Encoder(name, COMMIT).fit(["good"])


def test_a_model_without_tokenizer_settings_is_found_once_fetched(on_the_hub):
    (save_model() / "tokenizer_config.json").unlink()
    (snapshot,) = Pretrained("our/model", COMMIT).depends_on()
    assert snapshot.fetch() == snapshot.find()


@pytest.mark.parametrize(
    ("name", "revision", "message"),
    [
        ("our/gated", "main", "it is gated"),
        ("our/modle", "main", "check the spelling"),
        ("our/model", "mian", "not a branch, tag or commit"),
        ("our/forbidden", "main", "the hub refused: 403"),
        ("our/model", "main", "the hub has no model.safetensors"),
    ],
)
def test_the_hubs_errors_keep_their_cause(on_the_hub, name, revision, message):
    (save_model() / "model.safetensors").rename("model/pytorch_model.bin")
    with pytest.raises(InputError, match=message):
        fetched(name, revision)


def test_offline_a_partial_snapshot_is_refused(on_the_hub, cli):
    cache_all_but(save_model(), "tokenizer_config.json")
    options = ["--dataset", "toy", "--system", f"encoder('our/model', '{COMMIT}') + majority"]
    done = cli("run", *options, status=2, HF_HUB_OFFLINE="1", HF_HUB_CACHE="hub")
    assert "not whole in the cache, and the hub is out of reach" in done.stderr


def test_fine_tuning_on_the_cpu_never_starts_cuda(old_driver):
    model = Finetune(save_model(), device="cpu", epochs=1, random_state=0)
    before = torch.get_rng_state()
    assert len(model.fit(["good", "bad"], [0, 1]).predict(["good"])) == 1
    assert torch.equal(torch.get_rng_state(), before)
