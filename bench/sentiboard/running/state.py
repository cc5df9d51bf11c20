"""Process-wide state that could carry over from one fit into the next."""

import gc
import os
import random
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import chdir, contextmanager, nullcontext, suppress
from functools import lru_cache
from importlib import import_module
from types import LazyImportType
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from sentiboard.plugins.components import Component

_resolved: set[str] = set()  # the modules whose lazy imports have been made


def import_for_good(components: Iterable[Component]) -> None:
    """Import their code, and spare the garbage collector from searching it in every later fit."""
    modules_before = len(sys.modules)
    gc.disable()
    try:
        for component in components:
            for entry in (component.entry, *component.parts):
                entry.factory()
            for name in component.code.sources:
                _resolve_lazy_imports(name)
            if "torch" in component.code.libraries:
                import_module("torch")  # it cannot be seeded if fit is the first to import it
    finally:
        if len(sys.modules) > modules_before:
            gc.freeze()
        gc.enable()


def _resolve_lazy_imports(name: str) -> None:
    """Within a fit an import would count as its time, and some libraries draw a random number."""
    if name in _resolved or name not in sys.modules:
        return
    _resolved.add(name)
    for value in list(vars(sys.modules[name]).values()):
        if isinstance(value, LazyImportType):
            with suppress(Exception):  # it may be optional, and will fail again where it is used
                value.resolve()


def reset(seed: int, threads: int) -> None:
    """Seed every global generator, and put the libraries' settings back to their defaults."""
    random.seed(seed)
    np.random.seed(seed)
    np.seterr(all="warn", under="ignore")
    _thread_pools(len(sys.modules)).limit(limits=threads)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)
        torch.set_num_threads(threads)
        torch.set_default_dtype(torch.float32)
        torch.set_default_device(None)
        torch.set_grad_enabled(True)
        torch.set_flush_denormal(False)
        _reset_backends(torch)
        if torch.are_deterministic_algorithms_enabled():  # asked first: setting it takes seconds
            torch.use_deterministic_algorithms(False)


def _reset_backends(torch: Any) -> None:
    """Go back to torch's defaults for how it rounds, and for which kernels it picks.

    Precision has an old and a new interface, and reading it raises once the two disagree. So this
    reads nothing, and sets both. The old one comes first, since it writes to the new one too.
    """
    cuda, cudnn, mkldnn = torch.backends.cuda, torch.backends.cudnn, torch.backends.mkldnn
    torch.set_float32_matmul_precision("highest")
    cudnn.allow_tf32 = True
    for part in (torch.backends, cuda.matmul, cudnn, mkldnn.matmul, mkldnn.conv, mkldnn.rnn):
        part.fp32_precision = "none"
    mkldnn.set_flags(_enabled=True, _deterministic=False, _fp32_precision="none")
    cuda.matmul.allow_fp16_accumulation = False
    cuda.matmul.allow_fp16_reduced_precision_reduction = True
    cuda.matmul.allow_bf16_reduced_precision_reduction = True
    cudnn.enabled = True
    cudnn.benchmark = False
    cudnn.deterministic = False


@contextmanager
def restored() -> Iterator[None]:
    """Undo changes to the working folder, environment, warnings and scikit-learn's settings."""
    # The variables before decoding, which for two copies takes longer than a small fit.
    variables: dict[Any, Any] = vars(os.environ)["_data"]
    before = dict(variables)
    sklearn = sys.modules.get("sklearn")
    settings = sklearn.config_context(**sklearn.get_config()) if sklearn else nullcontext()
    try:
        with chdir("."), settings, warnings.catch_warnings():
            yield
    finally:
        if variables != before:
            os.environ.clear()
            os.environ.update({os.fsdecode(name): os.fsdecode(before[name]) for name in before})


@lru_cache(1)
def _thread_pools(modules_loaded: int) -> ThreadpoolController:
    """The thread pools of the libraries that are loaded.

    Finding them takes longer than many a fit, and only an import can add one. So the answer is
    kept until `modules_loaded` changes.
    """
    return ThreadpoolController()


def generator_states() -> list[Any]:
    """The states of the global generators. They change whenever code draws from one."""
    _, key, *position = np.random.get_state()
    states = [random.getstate(), np.asarray(key).tobytes(), position]
    if torch := sys.modules.get("torch"):
        states.append(torch.get_rng_state().numpy().tobytes())
    return states
