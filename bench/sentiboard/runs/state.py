"""Process-wide state that could carry over from one run into the next."""

import os
import random
import sys
import warnings
from collections.abc import Iterator
from contextlib import chdir, contextmanager, nullcontext
from functools import lru_cache
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController


def reset(seed: int, threads: int) -> None:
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
        if torch.get_float32_matmul_precision() != "highest":
            torch.set_float32_matmul_precision("highest")
        if torch.are_deterministic_algorithms_enabled():  # asked first: setting it takes seconds
            torch.use_deterministic_algorithms(False)


@contextmanager
def restored() -> Iterator[None]:
    """Undo changes to the working folder, environment, warnings and scikit-learn's settings."""
    environment, sklearn = dict(os.environ), sys.modules.get("sklearn")
    settings = sklearn.config_context(**sklearn.get_config()) if sklearn else nullcontext()
    try:
        with chdir("."), settings, warnings.catch_warnings():
            yield
    finally:
        if os.environ != environment:
            os.environ.clear()
            os.environ.update(environment)


@lru_cache(1)
def _thread_pools(modules_loaded: int) -> ThreadpoolController:
    """Finding them takes longer than many a run, and only an import brings a new one."""
    return ThreadpoolController()


def generator_states() -> list[Any]:
    """Equal before and after some code ran only if it drew no global random number."""
    _, key, *position = np.random.get_state()
    states = [random.getstate(), np.asarray(key).tobytes(), position]
    if torch := sys.modules.get("torch"):
        states.append(torch.get_rng_state().numpy().tobytes())
    return states
