"""Transformers from the Hugging Face hub or a folder. Code that comes with one is never run."""

import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta
lazy import torch
lazy import transformers
lazy from transformers import AutoConfig, AutoModel, AutoTokenizer

from sentiboard import InputError
from sentiboard_builtins.annotations import Device, Ints
from sentiboard_builtins.hub import Snapshot, commit_of, copy_model, explained, missing_files
from sentiboard_builtins.model_cards import listed_datasets
from sentiboard_builtins.saving import Saveable, State
lazy from sentiboard_builtins.precision import fastest_precision, precision_for_any_device

_LOCAL: dict[str, Any] = {"trust_remote_code": False, "local_files_only": True}


@dataclass(eq=False, repr=False)
class Pretrained(Saveable):
    """What all the components that load a transformer share.

    Parameters:
        name: A model on the Hugging Face hub, or a folder that holds one.
        revision: A branch, tag or commit. Sentiboard looks up its commit once for a board, and
            trains again if that commit changes.
        max_tokens: A text with more of the model's tokens than this is cut.
        precision: `bfloat16` is several times faster on a processor that supports it, and far
            slower on others. `auto` chooses for your machine.
    """

    name: Path | str = "sentence-transformers/all-mpnet-base-v2"
    revision: str = "main"
    max_tokens: Annotated[int, Meta(ge=4)] = 256
    precision: Literal["float32", "bfloat16", "auto"] = "float32"
    device: Device = "auto"

    def pinned(self) -> dict[str, str]:
        """Make the parameters exact: a commit for a branch or tag, and a precision for `auto`."""
        if not find_spec("transformers"):
            raise InputError("it needs the extra: pip install 'sentiboard[transformers]'")
        pins = {}
        is_commit = re.fullmatch(r"[0-9a-f]{40}", self.revision)
        if not isinstance(self.name, Path) and not is_commit:
            pins["revision"] = commit_of(self.name, self.revision)
        if self.precision == "auto":
            # A board asks for this before it chooses a device.
            pins["precision"] = precision_for_any_device()
        return pins

    def depends_on(self) -> list[Snapshot]:
        if isinstance(self.name, Path):
            return []
        path = f"hub/{self.name}/{self.revision}"
        return [Snapshot(path, [], None, name=self.name, commit=self.revision)]

    def folder(self) -> Path:
        """Where the model's files are. A model on the hub is downloaded first, if need be."""
        if isinstance(self.name, Path):
            return self.name
        (snapshot,) = self.depends_on()
        return snapshot.fetch()

    def seen_datasets(self) -> list[str]:
        return listed_datasets(self.name, self.revision)

    def state(self, folder: Path) -> State:
        self.write_model(folder)
        precision = self.precision
        if precision == "bfloat16" == fastest_precision("cpu"):
            precision = "auto"  # or it would crawl on a processor that lacks bfloat16
        return super().state(folder) | {"name": folder, "precision": precision}

    def write_model(self, folder: Path) -> None:
        copy_model(self.folder(), folder)

    def place(self) -> str:
        """The device to run on."""
        if self.device == "auto":
            return "cuda" if torch.cuda.is_available() else "cpu"
        return self.device

    def rounding(self) -> str:
        """The precision to run in. It is still `auto` here only outside a board."""
        return fastest_precision(self.place()) if self.precision == "auto" else self.precision


class Transformer:
    """Gives the mean of the last layer's states over the tokens of each text.

    With `layers`, the model ends after so many, and the later ones are not even loaded.
    """

    def __init__(
        self, folder: Path, max_tokens: int, precision: str, device: str, layers: int | None = None
    ) -> None:
        quieten()
        with explained(folder):
            if missing := missing_files(folder):
                raise InputError(f"it lacks {', '.join(missing)}")
            self.tokenizer = load_tokenizer(folder)
            self.model = _encoder_of(_load_model(folder, layers)).float()
        self.model.to(device).eval()
        self.max_tokens = min(max_tokens, self.tokenizer.model_max_length)
        self.rounded = precision == "bfloat16"
        self.device = device

    def train_only(self, part: Any) -> None:
        """Freeze all of the model but `part`, or all of it for None.

        In bfloat16, the frozen layers are rounded once now, and not by autocast at every step.
        """
        self.model.requires_grad_(False)
        if part is not None:
            part.requires_grad_()
        if not self.rounded:
            return
        for layer in self.model.modules():
            if isinstance(layer, torch.nn.Linear) and not layer.weight.requires_grad:
                layer.bfloat16()

    def write(self, source: Path, target: Path) -> None:
        """Write the model in `source`, which this was loaded from, with the weights as they are."""
        quieten()
        whole = _load_model(source).float()
        _encoder_of(whole).load_state_dict(self.model.state_dict())
        whole.save_pretrained(target)
        load_tokenizer(source).save_pretrained(target)
        for file in target.glob("*.safetensors"):  # which are made readable by their owner alone
            shutil.copymode(target / "config.json", file)

    def tokenize(self, texts: Sequence[str]) -> tuple[list[list[int]], Ints]:
        """The token ids of each text, and how many each has. A text has at least one."""
        found = self.tokenizer(list(texts), truncation=True, max_length=self.max_tokens)
        documents = [ids or [0] for ids in found["input_ids"]]
        return documents, np.array([len(ids) for ids in documents])

    def means(self, documents: list[list[int]]) -> Any:
        """The mean state of each document of one batch, as a tensor: (documents, hidden)."""
        lengths = np.array([len(ids) for ids in documents])
        present = np.arange(lengths.max()) < lengths[:, None]  # (documents, longest)
        ids = np.full(present.shape, self.tokenizer.pad_token_id or 0)
        ids[present] = np.concatenate(documents)
        tokens = torch.from_numpy(ids).to(self.device)
        mask = torch.from_numpy(present).to(self.device)
        with torch.autocast(self.device, torch.bfloat16, enabled=self.rounded):
            h = self.model(input_ids=tokens, attention_mask=mask.long()).last_hidden_state
        totals = (h.float() * mask[..., None]).sum(1)  # the mask leaves out the padding
        return totals / mask.sum(1, keepdim=True)


def quieten() -> None:
    transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]


def load_tokenizer(folder: Path) -> Any:
    """The model's tokenizer, if the folder has its files.

    Without them, the library makes up a tokenizer that knows only its special tokens.
    """
    advice = "save the tokenizer beside the model, with its save_pretrained"
    try:
        tokenizer: Any = AutoTokenizer.from_pretrained(folder, **_LOCAL)
    except Exception as error:
        raise InputError(f"its tokenizer files are missing or unusable ({error})") from None
    files = tokenizer.vocab_files_names  # none, for a tokenizer that reads bytes
    if files and not (folder / "tokenizer.json").is_file():
        needed = [files[role] for role in ("vocab_file", "merges_file") if role in files]
        missing = [name for name in needed if not (folder / name).is_file()]
        if missing:
            raise InputError(f"it lacks tokenizer.json, or {' and '.join(missing)}; {advice}")
    words = len(tokenizer) - len(tokenizer.all_special_ids)
    if words < 2:
        raise InputError(f"its tokenizer knows no words; {advice}")
    return tokenizer


def _encoder_of(model: Any) -> Any:
    """The part of a model that gives each token a state."""
    return model.get_encoder() if model.config.is_encoder_decoder else model


def _load_model(folder: Path, layers: int | None = None) -> Any:
    """A model, if the folder has all the weights of its encoder.

    The library fills any others at random. That is harmless only in a part that we never use,
    such as a decoder, or the pooler that RoBERTa is published without.
    """
    config = AutoConfig.from_pretrained(folder, **_LOCAL)
    if layers is not None:
        if layers > config.num_hidden_layers:
            raise InputError(f"it has no layer {layers}; its last is {config.num_hidden_layers}")
        config.num_hidden_layers = layers  # every config takes this name for its own
    model, loading = AutoModel.from_pretrained(
        folder,
        config=config,
        use_safetensors=True,
        output_loading_info=True,
        ignore_mismatched_sizes=True,
        **_LOCAL,
    )
    encoder = _encoder_of(model)
    in_encoder = {id(weight) for weight in encoder.state_dict(keep_vars=True).values()}
    unused = {
        name
        for name, weight in model.state_dict(keep_vars=True).items()
        if id(weight) not in in_encoder or name.startswith("pooler")
    }
    mismatched = [name for name, *_shapes in loading["mismatched_keys"]]
    faults = {"are missing": loading["missing_keys"], "do not fit config.json": mismatched}
    for fault, names in faults.items():
        used = sorted(set(names) - unused)
        if used:
            raise InputError(f"{len(used)} of its weights {fault}, such as {used[0]}")
    return model
