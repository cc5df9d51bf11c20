"""The GPU path: as far as a CPU can check it, and then on a card if there is one."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal

import sentiboard
from sentiboard_builtins.models.torch_attention import TorchAttention
from sentiboard_builtins.models.torch_module import torch_model
from sentiboard_builtins.models.torch_rnn import TorchRnn
from sentiboard_builtins.models.torch_tree import TorchTree
from sentiboard_builtins.models.tree_lstm import TreeLstm
from sentiboard_builtins.training.batches import Batch
from sentiboard_builtins.training.torch_devices import deterministic_kernels
from sentiboard_builtins.training.trainer import Trainer
from synthetic_models import write_transformer

every_network = pytest.mark.parametrize("network", [TorchRnn, TorchAttention, TorchTree, TreeLstm])


def on_a_card(test):
    absent = not torch.cuda.is_available()
    return pytest.mark.cuda(pytest.mark.skipif(absent, reason="needs a CUDA device")(test))


def prepared_epoch(model, treebank):
    model.net_ = model.build(6, 3, np.random.default_rng(0))
    model.table_ = model.net_.place(treebank.X.vectors.copy())
    parts, importance = (slice(0, 5), slice(5, 10)), np.ones(5, np.float32)
    lessons = [(Batch.of(treebank.X[rows]), treebank.y[rows], importance) for rows in parts]
    trainer = Trainer(model.net_, model.table_, model.update_rules())
    return lambda: trainer.run_epoch(lessons)


def test_deterministic_kernels_are_switched_on_and_back():
    with deterministic_kernels():
        assert torch.are_deterministic_algorithms_enabled()
        assert not torch.backends.cudnn.allow_tf32
    assert not torch.are_deterministic_algorithms_enabled()


def test_deterministic_kernels_allow_for_a_precision_that_a_module_set(request):
    cudnn = torch.backends.cudnn
    request.addfinalizer(lambda: setattr(cudnn.conv, "fp32_precision", "tf32"))
    cudnn.conv.fp32_precision = "ieee"
    with deterministic_kernels():
        assert not cudnn.allow_tf32
    assert (cudnn.conv.fp32_precision, cudnn.rnn.fp32_precision) == ("ieee", "tf32")


class Mean(torch.nn.Linear):
    def __init__(self, dim, classes):
        super().__init__(dim, classes)

    def forward(self, vectors):
        return super().forward(vectors.mean(1))


def test_a_module_on_the_cpu_never_starts_cuda(treebank, old_driver):
    model = torch_model(Mean)(epochs=1, device="cpu").fit(treebank.X, treebank.y)
    assert len(model.predict(treebank.X)) == len(treebank.y)


@every_network
def test_an_epoch_stays_on_the_device_and_reads_no_number(treebank, network):
    """The meta device has no numbers to read, and refuses to mix with the CPU as CUDA does."""
    assert prepared_epoch(network(device="meta", adversarial=0.1), treebank)().is_meta


@on_a_card
@every_network
def test_cuda_repeats_itself_and_agrees_with_the_cpu(treebank, network):
    def probabilities(device):
        model = network(epochs=2, random_state=0, device=device)
        return model.fit(treebank.X, treebank.y).predict_proba(treebank.X)

    assert_array_equal(probabilities("cuda"), probabilities("cuda"))
    assert_allclose(probabilities("cuda"), probabilities("cpu"), atol=1e-3)


@on_a_card
@every_network
def test_an_epoch_never_waits_for_the_card(treebank, network):
    epoch = prepared_epoch(network(device="cuda"), treebank)
    epoch()  # libraries may wait as they start
    torch.cuda.set_sync_debug_mode("error")
    try:
        assert epoch().is_cuda
    finally:
        torch.cuda.set_sync_debug_mode("default")


@on_a_card
def test_running_out_of_the_cards_memory_fails_that_run_alone(write):
    source = """
        import sentiboard, torch

        class Greedy:
            takes = "text"
            def __init__(self, device, random_state): self.device, self.seed = device, random_state
            def fit(self, X, y): torch.empty(2**40 if self.seed else 1, device=self.device)
            def predict(self, X): return [0] * len(X)

        @sentiboard.hookimpl
        def sentiboard_models(): return {"greedy": Greedy}
    """
    options = {"seeds": [1, 0], "jobs": 1, "device": "cuda", "plugins": write("greedy.py", source)}
    (row,) = sentiboard.run(dataset="toy", systems="greedy", **options).rows
    assert (row["seeds"], row["failed_seeds"]) == ([0], [1])
    assert "OutOfMemoryError" in row["errors"]["1"]


class Pooled(torch.nn.Linear):
    """On CUDA, the gradient of adaptive pooling has no deterministic kernel."""

    def __init__(self, dim, classes):
        super().__init__(2 * dim, classes)

    def forward(self, vectors):
        halves = torch.nn.functional.adaptive_max_pool1d(vectors.transpose(1, 2), 2)
        return super().forward(halves.flatten(1))


@on_a_card
@pytest.mark.parametrize(("module", "remarks"), [(Mean, 0), (Pooled, 1)])
def test_a_module_with_no_deterministic_kernel_runs_and_says_so(treebank, module, remarks):
    model = torch_model(module)(epochs=1, device="cuda").fit(treebank.X, treebank.y)
    assert len(model.predict(treebank.X)) == len(treebank.y)
    assert len(model.remarks_) == remarks
    assert all("adaptive_max_pool" in remark for remark in model.remarks_)


@on_a_card
def test_a_card_is_used_by_what_fit_returns_and_not_by_its_pickle():
    folder = write_transformer("tiny", layers=1, hidden=64)
    specs = ["learned + torch_attention(epochs=1)", "learned + tree_lstm(epochs=1)"]
    specs += [f"finetune('{folder}', epochs=1)", f"encoder('{folder}') + logreg"]
    systems = [sentiboard.fit(spec, "toy(size=200)", device="cuda") for spec in specs]
    assert systems[0].model.table_.is_cuda
    dev = sentiboard.load("toy(size=200)").dev
    Path("systems").write_bytes(pickle.dumps((systems, dev)))
    source = (
        "import pickle, sys; systems, dev = pickle.load(open('systems', 'rb'));"
        "pickle.dump([system.predict_proba(dev) for system in systems], sys.stdout.buffer)"
    )
    without_a_card = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    output = subprocess.check_output([sys.executable, "-c", source], env=without_a_card)
    for system, on_the_cpu in zip(systems, pickle.loads(output), strict=True):
        assert_allclose(on_the_cpu, system.predict_proba(dev), atol=1e-3)


@on_a_card
@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_transformers_and_networks_on_a_board_repeat_whatever_the_jobs(precision):
    body = f"'{write_transformer('tiny', layers=2, hidden=64)}', precision={precision}"
    systems = [f"finetune({body}, epochs=1)", f"encoder({body}) + logreg"]
    systems += ["learned + [torch_rnn(epochs=2), torch_tree(subtrees=true, epochs=2)]"]
    board = sentiboard.run(dataset="toy(size=300)", systems=systems, seeds=2, device="cuda", jobs=4)
    assert {row["status"] for row in board.rows} == {"ok"}, board
    assert {row["environment"]["device"] for row in board.rows} == {torch.cuda.get_device_name()}
    verification = sentiboard.verify(sample=None, jobs=1)
    assert verification.passed, verification
