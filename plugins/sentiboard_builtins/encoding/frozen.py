"""A frozen transformer that gives a text the same states, to the last bit, in any company.

Only texts with the same number of tokens share a batch, so there is no padding. Attention then sees
shapes that depend on the text alone. The linear layers still see the size of the batch, so:

- on the CPU, they work on tiles of a fixed size (see tiles.py);
- on a GPU, each batch is filled to a size that depends only on its texts' length;
- on the CPU without tiles, each text is a batch of its own.
"""

import os
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import batched
from pathlib import Path

import torch
from torch import Tensor

from sentiboard_builtins.encoding.tiles import ProductsByText, can_tile, tile_linear_layers
from sentiboard_builtins.pretrained import Transformer

_TOKENS_AT_ONCE = 1024
_MOST_THREADS = 8  # since they take turns at the Python between two kernels
# In these models, tests show that tiles.py leaves nothing that depends on the size of a batch.
TILED_MODELS = ("bert", "camembert", "distilbert", "electra", "mpnet", "roberta", "xlm-roberta")


@dataclass(frozen=True)
class Frozen:
    """The transformer of a folder, up to a layer."""

    transformer: Transformer
    tiled: bool

    @staticmethod
    def load(
        folder: Path, layer: int | None, max_tokens: int, precision: str, device: str
    ) -> Frozen:
        # Loading draws the weights that a model lacks, such as a pooler. A board takes any draw
        # to mean that the features depend on the seed, and would then not share them.
        with torch.random.fork_rng(devices=[]):
            transformer = Transformer(folder, max_tokens, precision, device, layer)
        transformer.train_only(None)
        config = transformer.model.config
        # Some other activations round the last few numbers of a batch in another way.
        has_gelu = getattr(config, "hidden_act", getattr(config, "activation", None)) == "gelu"
        is_tested = config.model_type in TILED_MODELS and has_gelu
        tiled = device == "cpu" and is_tested and can_tile(precision)
        if tiled:
            if hasattr(transformer.model, "pooler"):
                transformer.model.pooler = None  # its output is never used
            tile_linear_layers(transformer.model)
        return Frozen(transformer, tiled)

    def states(self, documents: list[list[int]]) -> Iterator[tuple[int, Tensor]]:
        """The index of each document, in no set order, and its states: (tokens, hidden)."""
        of_length = defaultdict(list)
        for index, ids in enumerate(documents):
            of_length[len(ids)].append(index)
        on_gpu = self.transformer.device == "cuda"
        members: list[tuple[int, ...]] = []
        batches = []
        for length, indices in of_length.items():
            size = max(1, _TOKENS_AT_ONCE // length) if on_gpu or self.tiled else 1
            for chosen in batched(indices, size, strict=False):
                batch = [documents[index] for index in chosen]
                if on_gpu:
                    batch += [batch[0]] * (size - len(batch))
                members.append(chosen)
                batches.append(batch)
        for chosen, states in zip(members, self._run_all(batches), strict=True):
            yield from zip(chosen, states, strict=False)

    def _run_all(self, batches: list[list[list[int]]]) -> Iterator[Tensor]:
        """A worker has one thread, and others often wait for its vectors. So it takes their cores.

        Each batch is still worked out by one thread, which leaves every bit as it was.
        """
        if not self.tiled or torch.get_num_threads() > 1 or len(batches) == 1:
            yield from map(self._run, batches)
            return
        threads = min(os.process_cpu_count() or 1, _MOST_THREADS)
        with ThreadPoolExecutor(threads) as pool:
            yield from pool.map(self._run, batches, buffersize=2 * threads)

    def _run(self, batch: list[list[int]]) -> Tensor:
        """The states of documents of one length, on the CPU: (documents, tokens, hidden)."""
        device = self.transformer.device
        tokens = torch.tensor(batch, device=device)
        rounding = torch.autocast(device, torch.bfloat16, enabled=self.transformer.rounded)
        has_own_attention = self.transformer.model.config._attn_implementation == "eager"
        products = ProductsByText() if self.tiled and has_own_attention else nullcontext()
        with torch.inference_mode(), rounding, products:
            output = self.transformer.model(input_ids=tokens)
        states: Tensor = output.last_hidden_state.float().cpu()
        return states
