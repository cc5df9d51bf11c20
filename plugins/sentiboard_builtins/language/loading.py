"""Loading a transformer with its head. Code that comes with one is never run."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
lazy import transformers

from sentiboard import InputError
from sentiboard_builtins.hub import explained, missing_files
from sentiboard_builtins.pretrained import load_tokenizer, quieten

_LOCAL: dict[str, Any] = {"trust_remote_code": False, "local_files_only": True}
_NO_LIMIT = 10**9  # a tokenizer that knows no limit gives a far larger number


def read_config(folder: Path) -> Any:
    """A model's configuration, which tells what kind it is before its weights are read."""
    quieten()
    with explained(folder):
        if missing := missing_files(folder):
            raise InputError(f"it lacks {', '.join(missing)}")
        return transformers.AutoConfig.from_pretrained(folder, **_LOCAL)


class WholeModel:
    """A tokenizer, and a network of one `kind`, such as AutoModelForCausalLM, ready to predict."""

    def __init__(self, folder: Path, kind: Any, precision: str, device: str) -> None:
        with explained(folder):
            self.tokenizer = load_tokenizer(folder)
            self.network = _load_network(folder, kind)
        self.network.float().to(device).eval().requires_grad_(False)
        self.device = device
        self.rounded = precision == "bfloat16"
        if self.rounded:  # once now, and not by autocast for every text
            for layer in self.network.modules():
                if isinstance(layer, torch.nn.Linear):
                    layer.bfloat16()

    @property
    def context(self) -> int:
        """The most tokens that the network can read at once."""
        stated: int = self.tokenizer.model_max_length
        positions: int = getattr(self.network.config, "max_position_embeddings", None) or -1
        if positions < 0:  # its positions are relative
            return min(stated, _NO_LIMIT)
        # RoBERTa keeps two of its positions for padding, and its tokenizer may not say so.
        return stated if stated <= positions else positions - 2

    @contextmanager
    def predicting(self) -> Iterator[None]:
        with torch.no_grad(), torch.autocast(self.device, torch.bfloat16, enabled=self.rounded):
            yield


def _load_network(folder: Path, kind: Any) -> Any:
    """The network, if the folder has all its weights. The library would fill others at random."""
    network, loading = kind.from_pretrained(
        folder,
        use_safetensors=True,
        output_loading_info=True,
        ignore_mismatched_sizes=True,
        **_LOCAL,
    )
    mismatched = [name for name, *_shapes in loading["mismatched_keys"]]
    faults = {"are missing": loading["missing_keys"], "do not fit config.json": mismatched}
    for fault, names in faults.items():
        if names:
            raise InputError(
                f"as a {type(network).__name__}, {len(names)} of its weights {fault}, "
                f"such as {min(names)}"
            )
    return network
