"""The frozen lower layers of a fine-tuned transformer, worked out once for all epochs and seeds."""

from pathlib import Path

import torch
from torch import Tensor, nn

from sentiboard_builtins.annotations import Floats
from sentiboard_builtins.encoding.frozen import Frozen

# In these models a layer needs only the states below it and a mask, and the last gives the output.
DIVISIBLE_MODELS = ("bert", "camembert", "distilbert", "electra", "roberta", "xlm-roberta")


class LowerLayers:
    """Gives each text its states after `count` layers: (tokens, hidden).

    `machine` is for the cache's key.
    """

    def __init__(
        self, folder: Path, count: int, max_tokens: int, precision: str, machine: str
    ) -> None:
        self.frozen = Frozen.load(folder, count, max_tokens, precision, "cpu")

    def __call__(self, texts: list[str]) -> list[Floats]:
        documents, _ = self.frozen.transformer.tokenize(texts)
        states = dict(self.frozen.states(documents))
        return [states[index].numpy() for index in range(len(texts))]


def means_above(top_layers: nn.ModuleList, states: list[Floats], rounded: bool) -> Tensor:
    """Each text's mean state after the top layers, from its states below them: (texts, hidden)."""
    h = nn.utils.rnn.pad_sequence([torch.tensor(own) for own in states], batch_first=True)
    lengths = torch.tensor([len(own) for own in states])
    present = torch.arange(h.shape[1]) < lengths[:, None]  # (texts, longest)
    added_to_scores = torch.where(present, 0, -torch.inf)[:, None, None]
    with torch.autocast("cpu", torch.bfloat16, enabled=rounded):
        for layer in top_layers:
            h = layer(h, added_to_scores)
    return (h.float() * present[..., None]).sum(1) / lengths[:, None]
