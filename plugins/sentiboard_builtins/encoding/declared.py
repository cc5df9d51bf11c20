"""How a model says that a text becomes one vector, in the files of sentence-transformers.

modules.json lists the steps: the transformer, a pooling, and then any dense layers and
normalisation. The names in these files are only ever compared with ours, and never imported.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from sentiboard import InputError
from sentiboard_builtins.encoding.pooling import POOLINGS
from sentiboard_builtins.hub import MODEL_SETTINGS, MODULES, TRANSFORMER_SETTINGS

Step = Callable[[Tensor], Tensor]

_ADVICE = "pooling=mean ignores what the model declares"
# Older files have a flag for each pooling. Those that are set are joined in this order.
_POOLING_FLAGS = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}
_ACTIVATIONS: dict[str, Step] = {
    "Identity": nn.Identity(),
    "Tanh": nn.Tanh(),
    "ReLU": nn.ReLU(),
    "GELU": nn.GELU(),
    "SiLU": nn.SiLU(),
    "Sigmoid": nn.Sigmoid(),
}
# Settings that would change the vector, each with the one value that we support.
_PLAIN_TRANSFORMER = {
    "transformer_task": "feature-extraction",
    "module_output_name": "token_embeddings",
    "modality_config": {"text": {"method": "forward", "method_output_name": "last_hidden_state"}},
}
_PLAIN_STEP = {
    "module_input_name": "sentence_embedding",
    "module_output_name": "sentence_embedding",
}
_HARMLESS = ("max_seq_length", "do_lower_case", "unpad_inputs")  # of the transformer's settings


@dataclass(frozen=True)
class Recipe:
    """From a text to its vector. The defaults are for a model that declares nothing."""

    prompt: str = ""  # goes before every text
    lowercase: bool = False
    max_tokens: int | None = None
    poolings: tuple[str, ...] = ("mean",)
    pools_prompt: bool = True
    steps: tuple[Step, ...] = ()
    dim: int | None = None  # the vector is cut to this size

    def vector(self, states: Tensor, prompt_tokens: int) -> Tensor:
        """The vector of one text, from the states of its tokens: (tokens, hidden)."""
        first = 0 if self.pools_prompt else min(prompt_tokens, len(states) - 1)
        vector = torch.cat([POOLINGS[name](states, first) for name in self.poolings])
        for step in self.steps:
            vector = step(vector)
        return vector[: self.dim]


def read_recipe(folder: Path) -> Recipe:
    """What the model in a folder declares. Anything that we cannot follow is refused."""
    if not (folder / MODULES).is_file():
        return Recipe()
    modules = _read(folder, MODULES)
    kinds = [_kind(module) for module in modules]
    if kinds[:2] != ["Transformer", "Pooling"] or {"Transformer", "Pooling"} & set(kinds[2:]):
        raise _unsupported(f"order of modules ({', '.join(kinds)})")
    if modules[0]["path"]:
        raise _unsupported(f"transformer in the subfolder {modules[0]['path']}")

    transformer = _transformer_settings(folder)
    model = _read_if_present(folder, MODEL_SETTINGS)
    pooling = _read(folder, f"{modules[1]['path']}/config.json")
    return Recipe(
        prompt=_default_prompt(model),
        lowercase=transformer.get("do_lower_case", False),
        max_tokens=transformer.get("max_seq_length"),
        poolings=_poolings(pooling),
        pools_prompt=pooling.get("include_prompt", True),
        steps=tuple(_step(folder, module) for module in modules[2:]),
        dim=model.get("truncate_dim"),
    )


def _kind(module: dict[str, Any]) -> str:
    """The name of a module's class. Versions of the library keep it in different packages."""
    package, _, kind = str(module["type"]).rpartition(".")
    is_standard = package.startswith("sentence_transformers.")
    if not is_standard or kind not in ("Transformer", "Pooling", "Dense", "Normalize"):
        raise _unsupported(f"module {module['type']}")
    return kind


def _transformer_settings(folder: Path) -> dict[str, Any]:
    settings = _read_if_present(folder, TRANSFORMER_SETTINGS)
    for name, value in settings.items():
        if value and name not in _HARMLESS and value != _PLAIN_TRANSFORMER.get(name):
            raise _unsupported(f"setting {name} in {TRANSFORMER_SETTINGS}")
    return settings


def _default_prompt(settings: dict[str, Any]) -> str:
    name = settings.get("default_prompt_name")
    if name is None:
        return ""
    prompts = settings.get("prompts", {})
    if name not in prompts:
        raise InputError(f"{MODEL_SETTINGS} lacks its default prompt, {name}")
    return prompts[name] or ""


def _poolings(settings: dict[str, Any]) -> tuple[str, ...]:
    flagged = [name for flag, name in _POOLING_FLAGS.items() if settings.get(flag)]
    declared = settings.get("pooling_mode") or flagged or "mean"
    names = (declared,) if isinstance(declared, str) else tuple(declared)
    for name in names:
        if name not in POOLINGS:
            raise _unsupported(f"pooling {name}")
    return names


def _step(folder: Path, module: dict[str, Any]) -> Step:
    """A module that comes after the pooling."""
    path = module["path"]
    settings = _read_if_present(folder, f"{path}/config.json")
    for name, plain in _PLAIN_STEP.items():
        if settings.get(name) not in (None, plain):
            raise _unsupported(f"setting {name} in {path}")
    if _kind(module) == "Normalize":
        return partial(nn.functional.normalize, dim=0)
    return _dense(folder, path)


def _dense(folder: Path, path: str) -> Step:
    settings = _read(folder, f"{path}/config.json")
    if settings.get("use_residual"):
        raise _unsupported(f"setting use_residual in {path}")
    activation = settings.get("activation_function", "torch.nn.Tanh")
    package, _, name = activation.rpartition(".")
    if not package.startswith("torch.nn") or name not in _ACTIVATIONS:
        raise _unsupported(f"activation {activation}")
    file = folder / path / "model.safetensors"
    if not file.is_file():
        raise InputError(f"it lacks {path}/{file.name}, and weights in a pickle are never loaded")
    weights = load_file(file)
    W = weights["linear.weight"].float()
    b = weights["linear.bias"].float() if settings.get("bias", True) else None
    return lambda vector: _ACTIVATIONS[name](nn.functional.linear(vector, W, b))


def _read(folder: Path, name: str) -> Any:
    if ".." in Path(name).parts or Path(name).is_absolute():  # a key covers only the folder
        raise InputError(f"{MODULES} names {name}, which is outside its folder")
    if not (folder / name).is_file():
        raise InputError(f"it lacks {name}")
    return json.loads((folder / name).read_bytes())


def _read_if_present(folder: Path, name: str) -> dict[str, Any]:
    return _read(folder, name) if (folder / name).is_file() else {}


def _unsupported(what: str) -> InputError:
    return InputError(f"its {what} is not supported; {_ADVICE}")
