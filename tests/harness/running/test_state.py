"""What one run sets in torch neither fails the next nor reaches it."""

from operator import attrgetter

import pytest
import torch

from sentiboard.running.state import reset

CHANGES = {
    "fp32_precision": "tf32",
    "cuda.matmul.fp32_precision": "tf32",
    "cuda.matmul.allow_tf32": True,
    "cuda.matmul.allow_fp16_accumulation": True,
    "cuda.matmul.allow_bf16_reduced_precision_reduction": False,
    "cudnn.fp32_precision": "ieee",
    "cudnn.conv.fp32_precision": "ieee",
    "cudnn.rnn.fp32_precision": "ieee",
    "cudnn.allow_tf32": False,
    "cudnn.benchmark": True,
    "mkldnn.enabled": False,
    "mkldnn.fp32_precision": "bf16",
    "mkldnn.matmul.fp32_precision": "bf16",
    "mkldnn.conv.fp32_precision": "bf16",
    "mkldnn.rnn.fp32_precision": "bf16",
}


def settings():
    return attrgetter(*CHANGES)(torch.backends), torch.get_float32_matmul_precision()


DEFAULTS = settings()


@pytest.mark.parametrize("name", CHANGES)
def test_a_backend_setting_is_undone(name):
    owner, _, flag = f"backends.{name}".rpartition(".")
    setattr(attrgetter(owner)(torch), flag, CHANGES[name])
    reset(seed=0, threads=1)
    assert settings() == DEFAULTS


def test_a_plugin_may_set_the_precision(run, write, probes):
    source = """
        import sentiboard, torch

        class Imprecise:
            takes = "text"
            def fit(self, X, y):
                assert torch.get_float32_matmul_precision() == "highest"
                torch.backends.cuda.matmul.fp32_precision = "tf32"
            def predict(self, X): return [0] * len(X)

        @sentiboard.hookimpl
        def sentiboard_models(): return {"imprecise": Imprecise}
    """
    board = run("imprecise", jobs=1, plugins=[probes, write("imprecise.py", source)])
    assert board.runs == {"computed": 2, "reused": 0, "failed": 0}
