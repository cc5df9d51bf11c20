"""The strong baselines that are featurizers or transformers."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

import sentiboard
from helpers import predictions
from sentiboard_builtins.datasets.toy import toy
from sentiboard_builtins.featurizers.concat import Concat
from sentiboard_builtins.featurizers.learned import Learned
from sentiboard_builtins.featurizers.mittens import mittens

TRAIN = toy(size=100).train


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


@pytest.mark.long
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


@pytest.mark.long
def test_transformers_run_from_the_hub_at_one_commit_and_from_a_folder(hub, write):
    from huggingface_hub import try_to_load_from_cache

    options = {"dataset": "toy(size=100)", "seeds": 1, "jobs": 1}
    tuned = "text + finetune('{}', layers=1, epochs=2, learning_rate=1e-3)"
    board = sentiboard.run(systems=[f"encoder('{hub}') + logreg", tuned.format(hub)], **options)
    snapshot = Path(try_to_load_from_cache(hub, "config.json")).parent
    assert all(f"hub/{hub}/{snapshot.name}" in result.row.files for result in board.results)
    first, second = max((r.first.run.training.history for r in board.results), key=len)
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
