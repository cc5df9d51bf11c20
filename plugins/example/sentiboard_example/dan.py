from torch import Tensor, nn

from sentiboard_builtins.models.torch_module import torch_model


class Dan(nn.Module):
    """A deep averaging network: a small perceptron on the mean of the word vectors."""

    def __init__(self, dim: int, classes: int, hidden: int = 64) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(dim, hidden), nn.ReLU(), nn.Linear(hidden, classes))

    def forward(self, vectors: Tensor, mask: Tensor) -> Tensor:
        means = vectors.sum(1) / mask.sum(1, keepdim=True)  # (examples, dim)
        logits: Tensor = self.layers(means)
        return logits


dan = torch_model(Dan, learning_rate=0.01, vector_rate=0.1, batch_size=32)
