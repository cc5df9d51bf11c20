"""Transformers from the Hugging Face hub or a folder. Code that comes with one is never run."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta

from sentiboard import Download, InputError
from sentiboard_builtins.annotations import Floats, Ints
from sentiboard_builtins.models.batches import by_length

# Weights come as safetensors alone, since the other formats are pickles.
_FILES: dict[str, Any] = {
    "allow_patterns": ["*.json", "*.txt", "*.model", "model*.safetensors"],
    "ignore_patterns": ["*/*"],
}
_TOKENS_AT_ONCE = 1024


@dataclass(frozen=True)
class Snapshot(Download):
    """One commit of a model on the hub, which keeps it in its own cache."""

    name: str = ""
    commit: str = ""

    def find(self) -> Path | None:
        if found := super().find():
            return found
        with suppress(InputError):
            folder = self._download(local_files_only=True)
            return folder if any(folder.glob("*.safetensors")) else None
        return None

    def fetch(self) -> Path:
        return self.find() or self._download()

    def _download(self, **options: Any) -> Path:
        from huggingface_hub import snapshot_download

        with _explained(self.name):
            return Path(
                str(snapshot_download(self.name, revision=self.commit, **_FILES, **options))
            )


@contextmanager
def _explained(name: object) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the hub's errors share no narrower base
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"cannot load the model {name}: {cause}") from None


@dataclass(eq=False, repr=False)
class Pretrained:
    """The parameters that `encoder` and `finetune` share. docs/components.md describes them."""

    name: Path | str = "sentence-transformers/all-mpnet-base-v2"
    revision: str = "main"
    max_tokens: Annotated[int, Meta(ge=4)] = 256
    precision: Literal["float32", "bfloat16"] = "float32"
    device: Literal["auto", "cpu", "cuda"] = "auto"

    def pinned(self) -> dict[str, str]:
        if not find_spec("transformers"):
            raise InputError("it needs the extra: pip install 'sentiboard[transformers]'")
        if isinstance(self.name, Path) or re.fullmatch(r"[0-9a-f]{40}", self.revision):
            return {}
        from huggingface_hub import hf_hub_download

        with _explained(self.name):
            config = hf_hub_download(self.name, "config.json", revision=self.revision)
        return {"revision": Path(str(config)).parent.name}

    def depends_on(self) -> list[Snapshot]:
        if isinstance(self.name, Path):
            return []
        return [Snapshot(f"hub/{self.name}/{self.revision}", [], None, self.name, self.revision)]

    def folder(self) -> Path:
        return next((s.find() or s.fetch() for s in self.depends_on()), Path(self.name))

    def place(self) -> str:
        import torch

        best = "cuda" if torch.cuda.is_available() else "cpu"
        return best if self.device == "auto" else self.device


class Transformer:
    """Gives the mean of the last layer's states over the tokens of each text."""

    def __init__(self, folder: Path, max_tokens: int, precision: str, device: str) -> None:
        import transformers

        transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
        transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        options: dict[str, Any] = {"trust_remote_code": False, "local_files_only": True}
        with _explained(folder):
            self.tokenizer: Any = transformers.AutoTokenizer.from_pretrained(folder, **options)
            model = transformers.AutoModel.from_pretrained(folder, use_safetensors=True, **options)
        self.model: Any = (
            model.get_encoder() if model.config.is_encoder_decoder else model
        ).float()
        self.model.to(device).eval()
        self.max_tokens = min(max_tokens, self.tokenizer.model_max_length)
        self.rounded, self.device = precision == "bfloat16", device

    def train_only(self, part: Any) -> None:
        """The rest is frozen, and rounded now rather than by autocast at every step."""
        import torch

        self.model.requires_grad_(False)
        if part is not None:
            part.requires_grad_()
        for layer in self.model.modules() if self.rounded else ():
            if isinstance(layer, torch.nn.Linear) and not layer.weight.requires_grad:
                layer.bfloat16()

    def tokenize(self, texts: Sequence[str]) -> tuple[list[list[int]], Ints]:
        found = self.tokenizer(list(texts), truncation=True, max_length=self.max_tokens)
        documents = [ids or [0] for ids in found["input_ids"]]
        return documents, np.array([*map(len, documents)])

    def means(self, documents: list[list[int]]) -> Any:
        import torch

        lengths = np.array([*map(len, documents)])
        present = np.arange(lengths.max()) < lengths[:, None]
        ids = np.full(present.shape, self.tokenizer.pad_token_id or 0)
        ids[present] = np.concatenate(documents)
        tokens, mask = (torch.from_numpy(array).to(self.device) for array in (ids, present))
        with torch.autocast(self.device, torch.bfloat16, enabled=self.rounded):
            h = self.model(input_ids=tokens, attention_mask=mask.long()).last_hidden_state
        return (h.float() * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)

    def encode(self, texts: Sequence[str]) -> Floats:
        import torch

        documents, lengths = self.tokenize(texts)
        vectors = np.empty((len(texts), self.model.config.hidden_size), np.float32)
        self.model.eval()
        with torch.no_grad():
            for rows in by_length(lengths, _TOKENS_AT_ONCE):
                vectors[rows] = self.means([documents[row] for row in rows]).cpu().numpy()
        return vectors
