"""Choosing where torch runs, getting arrays there, and making a run repeat by its seed."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import numpy as np
import torch
from torch import Tensor


def chosen_device(device: str) -> str:
    if device == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    if device == "cuda" and not torch.cuda.is_available():
        raise ValueError("device='cuda' was asked for, but torch finds no CUDA device")
    return device


def beside(tensor: Tensor, array: np.ndarray) -> Tensor:
    """The array as a tensor on the same device as `tensor`."""
    on_host = torch.from_numpy(array)
    if tensor.is_cuda:
        on_host = on_host.pin_memory()  # a copy from pinned memory does not wait for the GPU
    return on_host.to(tensor.device, non_blocking=True)


@contextmanager
def seeded(rng: np.random.Generator, device: str) -> Iterator[None]:
    """Seed torch's generators for the CPU and for `device`, and put them back afterwards.

    Left to itself, `fork_rng` starts every GPU, even for a run on the CPU.
    """
    seed = int(rng.integers(2**62))
    cards = [torch.cuda.current_device()] if device == "cuda" else []
    with torch.random.fork_rng(devices=cards):
        torch.default_generator.manual_seed(seed)
        if cards:
            torch.cuda.manual_seed(seed)
        yield


def repeatable(tensor: Tensor) -> AbstractContextManager[None]:
    """Use deterministic kernels if `tensor` is on a GPU.

    By default CUDA adds in no fixed order, and cuDNN's RNNs round to TF32.
    """
    return deterministic_kernels() if tensor.is_cuda else nullcontext()


@contextmanager
def deterministic_kernels() -> Iterator[None]:
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    before = torch.are_deterministic_algorithms_enabled()
    torch.use_deterministic_algorithms(True)
    try:
        with _exact_cudnn():
            yield
    finally:
        torch.use_deterministic_algorithms(before)


@contextmanager
def _exact_cudnn() -> Iterator[None]:
    """Make cuDNN deterministic and exact to float32, and put its settings back afterwards.

    `cudnn.flags` would do that, but raises if a user's module has set one of cuDNN's precisions.
    """
    cudnn: Any = torch.backends.cudnn
    choice_of_kernels = cudnn.enabled, cudnn.benchmark, cudnn.deterministic
    precisions = cudnn.conv.fp32_precision, cudnn.rnn.fp32_precision
    cudnn.enabled = True
    cudnn.benchmark = False
    cudnn.deterministic = True
    cudnn.allow_tf32 = False
    try:
        yield
    finally:
        cudnn.enabled, cudnn.benchmark, cudnn.deterministic = choice_of_kernels
        cudnn.allow_tf32 = "tf32" in precisions
        cudnn.conv.fp32_precision, cudnn.rnn.fp32_precision = precisions
