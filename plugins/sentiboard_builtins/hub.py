"""Models on the Hugging Face hub, and the files that a model's folder must hold."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path
from typing import Any

lazy from huggingface_hub import (
    constants,
    errors,
    get_cached_repo_tree,
    hf_hub_download,
    snapshot_download,
    try_to_load_from_cache,
)

from sentiboard import Download, InputError

# Weights come as safetensors alone, since the other formats are pickles. Subfolders mostly hold
# copies in other formats, so only those that a model's modules.json names are downloaded.
_FILES: dict[str, Any] = {
    "allow_patterns": ["*.json", "*.txt", "*.model", "*.jinja", "model*.safetensors"],
    "ignore_patterns": ["*/*"],
}
_WEIGHTS = "model.safetensors"
_SHARD_INDEX = "model.safetensors.index.json"
_TOKENIZER = "tokenizer.json"
_TOKENIZER_SETTINGS = "tokenizer_config.json"
_CHAT_TEMPLATE = "chat_template.jinja"
_OPTIONAL = (_TOKENIZER, _TOKENIZER_SETTINGS, _CHAT_TEMPLATE)  # not every model has these
# A model made with sentence-transformers declares in these how a text becomes one vector.
MODULES = "modules.json"
MODEL_SETTINGS = "config_sentence_transformers.json"
TRANSFORMER_SETTINGS = "sentence_bert_config.json"
_LONGEST_TIMEOUT = 24 * 60 * 60  # seconds
# A tokenizer needs all the files of one of these.
_VOCABULARIES = ([_TOKENIZER], ["vocab.txt"], ["vocab.json", "merges.txt"], ["*.model"])


@dataclass(frozen=True)
class Snapshot(Download):
    """One commit of a model on the hub, which keeps it in its own cache.

    Other programs, and downloads that were cut short, leave only some of its files there.
    """

    name: str = ""
    commit: str = ""

    def find(self) -> Path | None:
        """The model's folder, if all that it needs is already on this machine."""
        if found := super().find():
            return found
        with suppress(InputError):
            folder = self._download(local_files_only=True)
            settled = all(self._is_settled(file) for file in [*_OPTIONAL, *_declarations(folder)])
            if settled and _has_vocabulary(folder) and not missing_files(folder):
                return folder
        return None

    def fetch(self) -> Path:
        """The model's folder, after downloading whatever it lacks."""
        if found := self.find():
            return found
        folder = self._download()
        # Offline, that gives whatever the cache holds. Asking by name tells why a file is missing.
        for file in missing_files(folder):
            if not self._ask_for(file):
                raise InputError(f"cannot load the model {self.name}: the hub has no {file} for it")
        # Without its settings, a cased tokenizer would load and turn every text to lower case.
        self._settle(_TOKENIZER_SETTINGS)
        with suppress(InputError):  # most uses of a model can do without these
            self._settle(_TOKENIZER)
            self.fetch_declarations(folder)
            self._settle(_CHAT_TEMPLATE)
        return folder

    def fetch_declarations(self, folder: Path) -> None:
        """Download the files that declare the model's pooling, or make sure that it has none."""
        if super().find():  # a copy in the data folder is used as it is
            return
        self._settle(MODULES)  # it comes first, since it names the others
        for file in _declarations(folder):
            self._settle(file)

    def _settle(self, file: str) -> None:
        """Download a file that the model may not have, unless the cache has the answer."""
        if not self._is_settled(file):
            self._ask_for(file)

    def _ask_for(self, file: str) -> bool:
        """Download a file, and say whether the model has it. The cache remembers the answer."""
        with asking_the_hub(self.name):
            try:
                hf_hub_download(self.name, file, revision=self.commit)
            except errors.LocalEntryNotFoundError:  # the hub is out of reach, so we cannot tell
                raise
            except errors.EntryNotFoundError:
                return False
        return True

    def _is_settled(self, file: str) -> bool:
        """Whether the cache holds a file, or knows that the model has none of that name."""
        with explained(self.name):  # it refuses a path that leaves the model's folder
            if try_to_load_from_cache(self.name, file, revision=self.commit) is not None:
                return True
        listed = self._listed_files()
        return listed is not None and file not in listed

    def _listed_files(self) -> list[str] | None:
        """All the model's files on the hub, if a download has left their list in the cache."""
        try:
            tree = get_cached_repo_tree(self.name, revision=self.commit)
        except errors.CachedRepoTreeNotFoundError:
            return None
        return [file.path for file in tree]

    def _download(self, **options: Any) -> Path:
        with asking_the_hub(self.name):
            folder = snapshot_download(self.name, revision=self.commit, **_FILES, **options)
        return Path(str(folder))


def commit_of(name: str, revision: str) -> str:
    """The commit that a branch or tag points to now."""
    with asking_the_hub(name):
        config = hf_hub_download(name, "config.json", revision=revision)
    return Path(str(config)).parent.name  # the cache names a snapshot's folder after its commit


def copy_model(folder: Path, target: Path) -> None:
    """Copy the files that are needed to load a model, and not its other formats or checkpoints."""
    at_the_top = [file for pattern in _FILES["allow_patterns"] for file in folder.glob(pattern)]
    declared = [folder / name for name in _declarations(folder)]
    for file in {*at_the_top, *declared}:
        if file.is_file() and ".." not in file.relative_to(folder).parts:
            copy = target / file.relative_to(folder)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)


def missing_files(folder: Path) -> list[str]:
    """Those of a model's configuration and weights that are not in its folder."""
    weights = [_WEIGHTS]
    if (folder / _SHARD_INDEX).is_file() and not (folder / _WEIGHTS).is_file():
        with explained(folder):
            shard_of = json.loads((folder / _SHARD_INDEX).read_bytes())["weight_map"]
        weights = sorted(set(shard_of.values()))
    return [name for name in ["config.json", *weights] if not (folder / name).is_file()]


def _declarations(folder: Path) -> list[str]:
    """The files that may declare a model's pooling and the steps after it."""
    if not (folder / MODULES).is_file():
        return [MODULES]
    files = [MODEL_SETTINGS, TRANSFORMER_SETTINGS]
    with explained(folder):
        for module in json.loads((folder / MODULES).read_bytes()):
            if module["type"].endswith((".Pooling", ".Dense", ".Normalize")):
                files.append(f"{module['path']}/config.json")
            if module["type"].endswith(".Dense"):
                files.append(f"{module['path']}/{_WEIGHTS}")
    return files


def _has_vocabulary(folder: Path) -> bool:
    def holds(pattern: str) -> bool:
        return any(folder.glob(pattern))

    return any(all(map(holds, patterns)) for patterns in _VOCABULARIES)


@contextmanager
def explained(model: str | Path) -> Iterator[None]:
    """Turn any failure to get or load a model into bad input, with its cause."""
    try:
        yield
    except Exception as error:  # the libraries' errors share no narrower base
        raise InputError(f"cannot load the model {model}: {_cause(error)}") from None


@contextmanager
def asking_the_hub(model: str) -> Iterator[None]:
    """A huge timeout is a common way to ask for none, but it overflows in the hub's client."""
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _LONGEST_TIMEOUT)
    with explained(model):
        yield


def _cause(error: Exception) -> str:
    """Why a model could not be had, and what the user can do about it."""
    if isinstance(error, errors.GatedRepoError):  # a kind of RepositoryNotFoundError
        return "it is gated; ask for access on its page on the hub, and set HF_TOKEN to your token"
    # The hub answers 401 for a name that does not exist, so as not to give private ones away.
    response = getattr(error, "response", None)
    status = None if response is None else response.status_code
    if status == HTTPStatus.UNAUTHORIZED and "Invalid credentials" in str(error):
        return "the hub does not accept your token; check HF_TOKEN"
    if status == HTTPStatus.UNAUTHORIZED or isinstance(error, errors.RepositoryNotFoundError):
        return (
            "it was not found, as a folder or on the hub; check the spelling, "
            "or set HF_TOKEN if it is private"
        )
    if isinstance(error, errors.RevisionNotFoundError):
        return "its revision is not a branch, tag or commit that the hub knows"
    if isinstance(error, errors.LocalEntryNotFoundError):
        # Its own text blames the connection, even where the hub answered with a refusal.
        if isinstance(error.__cause__, errors.HfHubHTTPError):
            return f"the hub refused: {_cause(error.__cause__)}"
        reason = error.__cause__ or error
        return f"it is not whole in the cache, and the hub is out of reach: {_on_one_line(reason)}"
    return _on_one_line(error)


def _on_one_line(error: BaseException) -> str:
    return " ".join(str(error).split()) or type(error).__name__
