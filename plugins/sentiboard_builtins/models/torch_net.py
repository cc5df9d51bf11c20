"""A softmax classifier on top of a torch encoder, on the CPU or a GPU."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Literal

import numpy as np
import torch
from torch import Tensor, nn

from sentiboard_builtins.annotations import Floats, Ints
from sentiboard_builtins.models.batches import Batch

Device = Literal["auto", "cpu", "cuda"]


class Encoder(nn.Module):
    """`forward(vectors, batch)` gives `size` features for each thing to classify."""

    size: int


class Dropout(nn.Module):
    """Draws from a generator of its own, so that a fit depends on nothing but its seed."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate
        self.seed = int(torch.randint(2**62, ()))
        self.generator: torch.Generator | None = None

    def forward(self, values: Tensor) -> Tensor:
        if not (self.training and self.rate):
            return values
        self.generator = self.generator or torch.Generator(values.device).manual_seed(self.seed)
        draws = torch.rand(values.shape, generator=self.generator, device=values.device)
        return values * draws.ge_(self.rate).div_(1 - self.rate)


class TorchNet(nn.Module):
    def __init__(
        self,
        make_encoder: Callable[[], Encoder],
        classes: int,
        dropout: float,
        device: str,
        rng: np.random.Generator,
    ) -> None:
        super().__init__()
        if device == "auto":
            device = "cuda" if torch.cuda.is_available() else "cpu"
        elif device == "cuda" and not torch.cuda.is_available():
            raise ValueError("device='cuda' was asked for, but torch finds no CUDA device")
        with torch.random.fork_rng(devices=[]):  # the same first weights on every device
            torch.default_generator.manual_seed(int(rng.integers(2**62)))
            self.encoder = make_encoder()
            self.head = nn.Linear(self.encoder.size, classes)
            self.dropout = Dropout(dropout)
        self.to(device)

    @property
    def weights(self) -> list[Tensor]:
        return [parameter.data for parameter in self.parameters()]

    def place(self, array: np.ndarray) -> Tensor:
        return beside(self.head.weight, array)

    def forward(self, vectors: Tensor, batch: Batch) -> Tensor:
        logits: Tensor = self.head(self.dropout(self.encoder(self.dropout(vectors), batch)))
        return logits

    def logits(self, vectors: Tensor, batch: Batch) -> Floats:
        with torch.no_grad(), _repeatable(vectors):
            return self.eval().forward(vectors, batch).cpu().numpy()

    def gradients(
        self, vectors: Tensor, batch: Batch, targets: Ints, importance: Floats
    ) -> tuple[Tensor, list[Tensor]]:
        if not self.training:
            self.train()
        with _repeatable(vectors):
            logits = self.forward(vectors.requires_grad_(), batch)
            losses = nn.functional.cross_entropy(logits, self.place(targets), reduction="none")
            loss = (losses * self.place(importance)).sum()
            return loss.detach(), list(torch.autograd.grad(loss, [*self.parameters(), vectors]))


def beside(tensor: Tensor, array: np.ndarray) -> Tensor:
    """The array on the tensor's device."""
    return torch.from_numpy(array).to(tensor.device)


@contextmanager
def _repeatable(tensor: Tensor) -> Iterator[None]:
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
        with torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False):
            yield
    finally:
        torch.use_deterministic_algorithms(before)
