"""A softmax classifier on top of a torch encoder, on the CPU or a GPU."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from sentiboard_builtins.annotations import Array, Floats, Ints
from sentiboard_builtins.training.batches import Batch
from sentiboard_builtins.training.dropout import dropout_mask
from sentiboard_builtins.training.torch_devices import beside, chosen_device, repeatable, seeded

_NO_DETERMINISTIC_KERNEL = " does not have a deterministic implementation"  # in torch's error


class TorchEncoder(nn.Module):
    """The part of a network that lies between the word vectors and the softmax.

    `forward(vectors, batch)` returns `size` features for each output.
    """

    size: int
    gives_logits = False  # if true, the features go straight into the softmax

    def loss(self, logits: Tensor, targets: Ints, importance: Floats) -> Tensor:
        return weighted_loss(logits, targets, importance)


class Dropout(nn.Module):
    """Draws from a generator of its own, so that a fit depends on nothing but its seed."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate
        seed = int(torch.randint(2**62, ()))
        self.rng = np.random.default_rng(seed)

    def forward(self, values: Tensor) -> Tensor:
        if not self.training or self.rate == 0:
            return values
        mask = dropout_mask(values.shape, self.rate, self.rng)
        return values * beside(values, mask)


class TorchNet(nn.Module):
    """A `Net` in torch. In training, dropout falls on the vectors and on the features."""

    unrepeatable_operation = ""  # the first that proved to have no deterministic kernel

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
        return [_for_updates(parameter) for parameter in self.trained]

    @property
    def statistics(self) -> list[Array]:
        return [_for_updates(buffer) for buffer in self.buffers()]

    def place(self, array: np.ndarray) -> Array:
        return _for_updates(beside(self.trained[0], array))

    def forward(self, vectors: Tensor, batch: Batch) -> Tensor:
        features: Tensor = self.encoder(self.dropout(vectors), batch)
        if self.head is None:
            return features
        logits: Tensor = self.head(self.dropout(features))
        return logits

    def logits(self, vectors: Array, batch: Batch) -> Floats:
        self.eval()
        vectors = torch.as_tensor(vectors)
        with torch.no_grad():
            logits = self._repeatably(vectors, lambda: self.forward(vectors, batch))
        return logits.cpu().numpy()

    def gradients(
        self, vectors: Array, batch: Batch, targets: Ints, importance: Floats
    ) -> tuple[Array, list[Array]]:
        if not self.training:
            self.train()
        vectors = torch.as_tensor(vectors).requires_grad_()

        def loss_and_gradients() -> list[Tensor]:
            loss = self.encoder.loss(self.forward(vectors, batch), targets, importance)
            inputs = [*self.trained, vectors]
            return [loss, *torch.autograd.grad(loss, inputs, materialize_grads=True)]

        loss, *gradients = self._repeatably(vectors, loss_and_gradients)
        return _for_updates(loss), [_for_updates(gradient) for gradient in gradients]

    def _repeatably[T](self, vectors: Tensor, compute: Callable[[], T]) -> T:
        """Compute with deterministic kernels, unless the encoder needs one that does not exist."""
        if not self.unrepeatable_operation:
            try:
                with repeatable(vectors):
                    return compute()
            except RuntimeError as error:
                operation, found, _ = str(error).partition(_NO_DETERMINISTIC_KERNEL)
                if not found:
                    raise
                self.unrepeatable_operation = operation
        return compute()


def weighted_loss(logits: Tensor, targets: Ints, importance: Floats) -> Tensor:
    """The sum over outputs of the cross-entropy times the importance."""
    losses = nn.functional.cross_entropy(logits, beside(logits, targets), reduction="none")
    return losses @ beside(losses, importance)


def _for_updates(tensor: Tensor) -> Array:
    """On the CPU, the same memory as a NumPy array, whose small operations cost less."""
    return tensor.detach().numpy() if tensor.is_cpu else tensor.detach()
