"""Each strong baseline, against a plain statement of its arithmetic."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from sklearn.naive_bayes import MultinomialNB

import sentiboard
from helpers import predictions
from sentiboard_builtins.datasets.toy import toy
from sentiboard_builtins.featurizers.concat import Concat
from sentiboard_builtins.featurizers.learned import Learned
from sentiboard_builtins.featurizers.mittens import mittens
from sentiboard_builtins.models.cnn import Cnn
from sentiboard_builtins.models.nbsvm import Nbsvm
from sentiboard_builtins.models.tree_lstm import TreeLstmModule
from sentiboard_builtins.training.batches import Batch

TRAIN = toy(size=100).train
TREES = (
    Learned(6, scale=1, view="trees", random_state=0).fit(TRAIN.corpus).transform(TRAIN.corpus)[:9]
)


def assert_same_with_gradients(ours, theirs, inputs):
    assert_allclose(ours.detach(), theirs.detach(), atol=1e-5)
    slopes = [torch.autograd.grad(out.sin().sum(), inputs) for out in (ours, theirs)]
    for one, other in zip(*slopes, strict=True):
        assert_allclose(one, other, atol=1e-4)


@pytest.mark.parametrize("every_node", [False, True])
def test_the_compiled_tree_lstm_matches_autograd(every_node):
    torch.manual_seed(0)
    cell, batch = (
        TreeLstmModule(6, 11),
        Batch.of(TREES, np.arange(len(TREES.heights)) if every_node else None),
    )
    torch.nn.init.normal_(cell.b)
    vectors = torch.tensor(TREES.vectors[batch.words], requires_grad=True)
    inputs = [vectors, *cell.parameters()]
    assert_same_with_gradients(cell(vectors, batch), cell.stock(vectors, batch), inputs)


def test_the_tree_lstm_follows_the_papers_equations():
    cell, batch = TreeLstmModule(6, 11), Batch.of(TREES)

    def state(tree):
        if isinstance(tree[0], str):
            x = torch.tensor(TREES.vectors[TREES.vocabulary.index(tree[0])])
            i, o, u = cell.leaf(x).chunk(3)
            c = i.sigmoid() * u.tanh()
        else:
            (h_left, c_left), (h_right, c_right) = map(state, tree)
            i, f_left, f_right, o, u = (torch.cat([h_left, h_right]) @ cell.U).view(5, -1) + cell.b
            c = i.sigmoid() * u.tanh() + f_left.sigmoid() * c_left + f_right.sigmoid() * c_right
        return o.sigmoid() * c.tanh(), c

    roots = torch.stack([state(tree)[0] for tree in TREES.to_nltk()])
    assert_same_with_gradients(
        cell(torch.tensor(TREES.vectors[batch.words]), batch), roots, [cell.U]
    )


def test_the_cnn_matches_torchs_convolution():
    encoder, batch = (
        Cnn((1, 3, 6), 4).build(6, 3, np.random.default_rng(0)).encoder,
        Batch.of(TREES),
    )
    encoder.weights[-1][:] = np.linspace(-2, 1, 12)
    features, backward = encoder(vectors := TREES.vectors[batch.words], batch)
    table, *banks, b = inputs = [
        torch.tensor(a, requires_grad=True) for a in [vectors, *encoder.weights]
    ]

    def peaks(tokens):
        x = table[tokens].T
        convolved = [torch.conv1d(x, w.permute(2, 1, 0), padding=len(w)) for w in banks]
        return torch.cat([responses.max(dim=1).values for responses in convolved])

    expected = (torch.stack([*map(peaks, np.split(batch.tokens, TREES.offsets[1:-1]))]) + b).relu()
    assert_allclose(features, expected.detach(), atol=1e-5)
    d_vectors, d_weights = backward(np.cos(features))
    for ours, theirs in zip(
        [d_vectors, *d_weights], torch.autograd.grad(expected.sin().sum(), inputs), strict=True
    ):
        assert_allclose(ours, theirs, atol=1e-4)


def test_nbsvm_without_its_svm_is_naive_bayes_on_presence():
    rng = np.random.default_rng(0)
    X, y = rng.poisson(0.5, (80, 60)), np.arange(80) % 2
    bayes = MultinomialNB(fit_prior=False).fit(X > 0, y)
    assert (Nbsvm(beta=0).fit(X, y).predict(X) == bayes.predict(X > 0)).all()
    assert Nbsvm(beta=1, C=10).fit(X, y).score(X, y) > bayes.score(X > 0, y)


def test_mittens_descends_the_published_objective_with_both_halves_free():
    rng = np.random.default_rng(0)
    counts = rng.poisson(0.6, (9, 9)) * 30.0
    counts, start, pull = counts + counts.T, rng.normal(size=(9, 4)), np.array([0.5] * 7 + [0, 0])
    X, r = torch.tensor(counts), torch.tensor(start)
    w, c, b, d = free = [t.clone().requires_grad_() for t in (r / 2, r / 2, 0 * X[0], 0 * X[0])]
    adagrad = torch.optim.Adagrad(free, 0.05, initial_accumulator_value=0.1)
    for _ in range(20):
        errors = w @ c.T + b[:, None] + d - X.clamp(min=1).log()
        fit = ((X / 100).clamp(max=1) ** 0.75 * errors**2).sum()
        adagrad.zero_grad()
        (fit + torch.tensor(pull) @ ((w + c - r) ** 2).sum(1)).backward()
        adagrad.step()
    assert_allclose(mittens(counts, start, pull, 20), (w + c).detach(), atol=1e-4)


def test_concat_joins_each_tokens_vectors():
    parts = [
        Learned(dim, max_words=n, view="trees", random_state=dim) for dim, n in [(2, 5), (3, 30)]
    ]
    joined = Concat(*parts, view="trees").fit(TRAIN, None).transform(TRAIN)
    apart = [(view := part.transform(TRAIN.corpus)).vectors[view.ids] for part in parts]
    assert np.array_equal(joined.vectors[joined.ids], np.hstack(apart))
    assert np.array_equal(joined.children, TRAIN.corpus.children)


def test_what_is_inside_concat_is_checked_set_and_keyed(run, write):
    words, system = (
        write("words.txt", "aish 1\nbish -1"),
        "concat(vectors(words.txt), noise) + echo",
    )
    assert run(system).rows[0]["macro_f1"]["values"] == run(system).rows[0]["macro_f1"]["values"]
    words.write_text("aish 2\nbish -1")
    assert run(system).runs["computed"] == 2
    changed = run("concat(ngrams, spy) + majority", set={"ngrams.n": 2}, seeds=1)
    assert changed.rows[0]["spec"] == "concat(ngrams(n=2), spy) + majority"
    with pytest.raises(sentiboard.InputError, match="concat: logreg is not a featurizer"):
        run("concat(ngrams, logreg) + logreg")


def test_transformers_run_from_the_hub_at_one_commit_and_from_a_folder(hub, write):
    from huggingface_hub import try_to_load_from_cache

    options = {"dataset": "toy(size=100)", "seeds": 1, "jobs": 1}
    tuned = "text + finetune('{}', layers=1, epochs=2, learning_rate=1e-3)"
    board = sentiboard.run(systems=[f"encoder('{hub}') + logreg", tuned.format(hub)], **options)
    snapshot = Path(try_to_load_from_cache(hub, "config.json")).parent
    assert all(f"hub/{hub}/{snapshot.name}" in result.row.files for result in board.results)
    first, second = max((r.first.run.outcome.history for r in board.results), key=len)
    assert second["train_loss"] < first["train_loss"]

    pinned = f"encoder('{hub}', revision='{snapshot.name}') + logreg"
    again = sentiboard.run(systems=[pinned, f"encoder('{snapshot}') + logreg"], **options)
    assert again.runs == {"computed": 1, "reused": 1, "failed": 0}
    assert len({tuple(said) for said in predictions(again).values()}) == 1

    code = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModel": "own.Model"}}
    write("remote/config.json", json.dumps(code)), write("remote/own.py", "open('ran', 'w')")
    with pytest.raises(sentiboard.InputError, match="cannot load the model"):
        sentiboard.run(systems="encoder(remote) + logreg", **options)
    assert not Path("ran").exists()


def test_each_file_inside_concat_is_keyed_with_its_own_parameters(run, write):
    write("x.txt", "aish 1 0\nbish 0 1")
    write("y.txt", "aish 2 0")
    board = run(
        "concat(a=vectors(x.txt, pool=max), b=vectors(y.txt)) + majority",
        "concat(b=vectors(x.txt), a=vectors(y.txt, pool=max)) + majority",
        "concat(b=vectors(y.txt), a=vectors(x.txt, pool=max)) + majority",
        seeds=1,
    )
    first, other, same = (row["keys"] for row in board.rows)
    assert first == same != other
    assert board.rows[0]["coverage"] == pytest.approx(1 / 6)


def test_the_parts_of_concat_keep_to_their_own_plugins(run, write, probes):
    plugins = [write(f"{name}/{name}.py", probes.read_text()) for name in "xy"]
    systems = [f"concat({a}.spy, {b}.spy) + x.echo" for a, b in ("xy", "yx")]
    assert run(*systems, dataset="x.numbered", plugins=plugins, seeds=1).runs["computed"] == 2
    for name in "xy":
        write(f"{name}/helper.py", f"NAME = {name!r}")
        write(f"{name}/{name}.py", f"import helper\n{probes.read_text()}")
    with pytest.raises(sentiboard.InputError, match="different modules called helper"):
        run("concat(x.spy, y.spy) + majority", dataset="x.numbered", plugins=plugins)
