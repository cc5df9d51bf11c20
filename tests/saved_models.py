"""Saved models of format 1, which every later release must read.

A new format gets a fixture of its own. In the tests folder, this wrote the present one:

    python -c "import saved_models; saved_models.write_fixture('fixtures/saved-1')"
"""

import json
import shutil
import tempfile
from contextlib import chdir
from pathlib import Path

import transformers

import sentiboard

DATASET = "toy(size=200, trees=balanced)"
QUICK = "epochs=2, learning_rate=0.05, batch_size=16"
TEXTS = ["", "Not BAD, isn't it?!", "naïve café 😀", "the film is good", "unheard-of and dull"]
SYSTEMS = {
    "majority": "majority",
    "logreg": "concat(ngrams(n=2, min_count=8), lsa(dim=4)) + logreg",
    "nbsvm": "ngrams(n=2, unit=character, min_count=20) + nbsvm",
    "one_vs_rest": "vectors('vectors.txt', missing=random) + logreg(one_vs_rest=true)",
    "numpy_rnn": f"learned(dim=4) + numpy_rnn(hidden=4, {QUICK})",
    "numpy_attention": f"vectors('vectors.txt') + numpy_attention(hidden=4, {QUICK})",
    "numpy_tree": f"learned(dim=4) + numpy_tree({QUICK})",
    "cnn": f"learned(dim=4) + cnn(filters=2, widths=(1, 2), {QUICK})",
    "torch_rnn": f"learned(dim=4) + torch_rnn(hidden=3, layers=2, {QUICK})",
    "torch_attention": f"encoder('bert', layer=1) + torch_attention(hidden=3, {QUICK})",
    "torch_tree": f"learned(dim=4) + torch_tree({QUICK})",
    "tree_lstm": f"learned(dim=4) + tree_lstm(hidden=3, {QUICK})",
    "encoder": "encoder('bert') + logreg",
    "finetune": f"text + finetune('bert', layers=1, {QUICK})",
    "pretrained": "pretrained('bert', labels={LABEL_0: negative, LABEL_1: positive})",
}


def write_inputs():
    """The files that SYSTEMS name, in the working folder."""
    words = sorted(sentiboard.load(DATASET).train.corpus.vocabulary)
    lines = [f"{word} {n % 3} {n % 5} {n % 7}\n" for n, word in enumerate([*words, "unheard-of"])]
    Path("vectors.txt").write_text("".join(lines), encoding="utf-8")
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    sizes = {"hidden_size": 8, "intermediate_size": 8, "max_position_embeddings": 64}
    config = transformers.BertConfig(
        vocab_size=len(pieces), num_hidden_layers=2, num_attention_heads=1, **sizes
    )
    transformers.set_seed(0)
    transformers.BertForSequenceClassification(config).save_pretrained("bert")
    Path("bert/vocab.txt").write_text("\n".join(pieces), encoding="utf-8")


def save_everything(folder):
    """Save one ensemble of all the SYSTEMS, and return it."""
    write_inputs()
    systems = SYSTEMS | {"all": f"ensemble({', '.join(SYSTEMS)})"}
    sentiboard.run(dataset=DATASET, systems=systems, seeds=1, jobs=1, progress=False)
    return sentiboard.save("all", folder)


def probabilities_of(ensemble):
    """Those of the whole, and of each member."""
    members = dict(zip(SYSTEMS, ensemble.model.members, strict=True))
    return {name: one.predict_proba(TEXTS) for name, one in (members | {"all": ensemble}).items()}


def write_fixture(name):
    target = Path(name).resolve()
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        found = probabilities_of(save_everything("model"))
        expected = {system: own.round(6).tolist() for system, own in found.items()}
        Path("model/expected.json").write_text(json.dumps(expected))
        shutil.make_archive(target, "zip", "model")


def saved_and_restored(model, classes):
    """A fitted model that takes texts, after a trip through the folder `saved`."""
    system = sentiboard.TrainedSystem("spec", classes, None, model, "text", False, False)
    sentiboard.save(system, "saved")
    return sentiboard.restore("saved").model
