"""A softmax classifier on top of a torch encoder, on the CPU or a GPU."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from sentiboard_builtins.annotations import Array, Floats, Ints
from sentiboard_builtins.training.batches import Batch
from sentiboard_builtins.training.dropout import dropout_mask

Device = Literal["auto", "cpu", "cuda"]


class TorchEncoder(nn.Module):
    """`forward(vectors, batch)` gives `size` features for each thing to classify."""

    size: int
    gives_logits = False  # if true, the features are the logits


class Dropout(nn.Module):
    """Draws from a generator of its own, so that a fit depends on nothing but its seed."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate, self.rng = rate, np.random.default_rng(int(torch.randint(2**62, ())))

    def forward(self, values: Tensor) -> Tensor:
        if not (self.training and self.rate):
            return values
        return values * beside(values, dropout_mask(values.shape, self.rate, self.rng))


class TorchNet(nn.Module):
    def __init__(
        self,
        make_encoder: Callable[[], TorchEncoder],
        classes: int,
        dropout: float,
        device: str,
        rng: np.random.Generator,
    ) -> None:
        super().__init__()
        device = chosen_device(device)
        with seeded(rng, "cpu"):  # the same first weights on every device
            self.encoder = make_encoder()
            self.head = None if self.encoder.gives_logits else nn.Linear(self.encoder.size, classes)
            self.dropout = Dropout(dropout)
        self.to(device)
        self.trained = [parameter for parameter in self.parameters() if parameter.requires_grad]

    @property
    def weights(self) -> list[Array]:
        return [*map(_for_updates, self.trained)]

    @property
    def statistics(self) -> list[Array]:
        return [*map(_for_updates, self.buffers())]

    def place(self, array: np.ndarray) -> Array:
        return _for_updates(beside(self.trained[0], array))

    def forward(self, vectors: Tensor, batch: Batch) -> Tensor:
        features = self.encoder(self.dropout(vectors), batch)
        logits: Tensor = self.head(self.dropout(features)) if self.head else features
        return logits

    def logits(self, vectors: Array, batch: Batch) -> Floats:
        with torch.no_grad(), repeatable(self.trained[0]):
            return self.eval().forward(torch.as_tensor(vectors), batch).cpu().numpy()

    def gradients(
        self, vectors: Array, batch: Batch, targets: Ints, importance: Floats
    ) -> tuple[Array, list[Array]]:
        if not self.training:
            self.train()
        vectors = torch.as_tensor(vectors).requires_grad_()
        with repeatable(vectors):
            logits = self.forward(vectors, batch)
            losses = nn.functional.cross_entropy(logits, beside(logits, targets), reduction="none")
            loss = losses @ beside(losses, importance)
            gradients = torch.autograd.grad(loss, [*self.trained, vectors], materialize_grads=True)
        return _for_updates(loss), [*map(_for_updates, gradients)]


def chosen_device(device: str) -> str:
    if device == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    if device == "cuda" and not torch.cuda.is_available():
        raise ValueError("device='cuda' was asked for, but torch finds no CUDA device")
    return device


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


def as_one_node(encoder: Callable[..., Any], batch: Batch, *tensors: Tensor) -> Tensor:
    """Run a NumPy encoder on the vectors and weights in `tensors`, as one node of the graph."""
    features: Tensor = _Written.apply(encoder, batch, *tensors)  # type: ignore[no-untyped-call]
    return features


class _Written(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, encoder: Callable[..., Any], batch: Batch, *tensors: Tensor) -> Tensor:
        vectors, *weights = (tensor.detach().numpy() for tensor in tensors)
        features, ctx.written_backward = encoder(*weights)(vectors, batch)
        return torch.from_numpy(features)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_features: Tensor) -> tuple[Tensor | None, ...]:
        d_vectors, d_weights = ctx.written_backward(d_features.numpy())
        return None, None, *map(torch.from_numpy, [d_vectors, *d_weights])


def beside(tensor: Tensor, array: np.ndarray) -> Tensor:
    """The array on the tensor's device. A copy from pinned memory does not wait for the GPU."""
    host = torch.from_numpy(array)
    return (host.pin_memory() if tensor.is_cuda else host).to(tensor.device, non_blocking=True)


def _for_updates(tensor: Tensor) -> Array:
    """On the CPU, the same memory as a NumPy array, whose small operations cost less."""
    return tensor.detach().numpy() if tensor.is_cpu else tensor.detach()


@contextmanager
def repeatable(tensor: Tensor) -> Iterator[None]:
    """By default CUDA adds in no fixed order, and cuDNN's RNNs round to TF32."""
    if not tensor.is_cuda:
        yield
        return
    with deterministic_kernels():
        yield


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
    """Like `cudnn.flags`, which raises if a user's module has set one of cuDNN's precisions."""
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
