"""A saved model's folder. docs/saving.md describes the format."""

import shutil
import sys
import tempfile
from importlib import metadata
from pathlib import Path
from typing import Any

import msgspec

from sentiboard.errors import InputError, unknown
from sentiboard.keys.code import Code
from sentiboard.plugins.loading import Plugin, import_afresh_if_changed
from sentiboard.running.devices import cuda_cards
from sentiboard.running.trained import TrainedSystem
from sentiboard.saving.unpacking import Unpacker
lazy from sentiboard.saving.card import Standing, card_of
lazy from sentiboard.saving.packing import Packer

FORMAT = 1
CONTENTS = "model.json"
CARD = "README.md"
_DEVICES = ("cpu", "cuda")


class _PluginFile(msgspec.Struct):
    module: str
    file: str
    sources: dict[str, str]  # a digest of it, and of each module beside it that it imports


class _Version(msgspec.Struct):
    format: int
    sentiboard: str  # the release that wrote it


class _Contents(_Version):
    files: list[str]  # all else that the folder was given
    plugins: list[_PluginFile]
    system: Any


def check_target(folder: Path, replace: bool) -> None:
    """Refuse a place where saving would destroy something. Ask before training, too."""
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return
    try:
        own = {CONTENTS, *_read_contents(folder).files}
    except InputError:
        raise InputError(f"{folder} exists, and is not a saved model; choose a new name") from None
    if not replace:
        raise InputError(f"{folder} holds a saved model already; add --replace to write over it")
    if others := set(_files_in(folder)) - own:
        raise InputError(f"{folder} holds {min(others)}, which is no part of its model; move it")


def write(system: TrainedSystem, folder: Path, standing: Standing | None, replace: bool) -> None:
    """The folder appears whole or not at all."""
    check_target(folder, replace)
    folder = folder.resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".", suffix=".partial") as scratch:
        draft = Path(scratch, "new")
        draft.mkdir()
        _fill(draft, system, standing)
        if folder.exists():
            folder.rename(Path(scratch, "old"))
        draft.rename(folder)


def restore(folder: str | Path, *, trust: bool = False, device: str = "cpu") -> TrainedSystem:
    """The model that `save` wrote to a folder.

    A plugin's component is a pickle, which can run any code, and so loads only with `trust`.
    """
    if device not in _DEVICES:
        raise unknown("device", device, _DEVICES)
    if device == "cuda" and not cuda_cards():
        raise InputError("--device cuda was asked for, but torch finds no CUDA device that works")
    folder = Path(folder).expanduser()
    contents = _read_contents(folder)
    unpacker = Unpacker(folder.resolve(), trust, device)
    try:
        for name in set(contents.files) - {CARD}:
            unpacker.path(name)  # a tokenizer would do without some of its files, and be wrong
        plugin_files = dict(_imported(plugin, unpacker) for plugin in contents.plugins)
        system: TrainedSystem = unpacker.unpack(contents.system)
        system.plugin_files = plugin_files
    except InputError:
        raise
    except ImportError as error:
        raise InputError(f"{folder} needs {error.name}, which is not installed") from None
    except Exception as error:  # a damaged file can fail in any way
        raise InputError(f"the saved model {folder} is damaged: {error}") from None
    return system


def _fill(folder: Path, system: TrainedSystem, standing: Standing | None) -> None:
    packer = Packer(folder, system.input_files)
    packed = packer.pack(system, "")
    plugins = []
    if packer.pickled:
        plugins = [_copied(plugin, code, folder) for plugin, code in system.plugin_files.items()]
    (folder / CARD).write_text(card_of(system, standing, packer.pickled), encoding="utf-8")
    contents = _Contents(FORMAT, metadata.version("sentiboard"), _files_in(folder), plugins, packed)
    (folder / CONTENTS).write_bytes(msgspec.json.encode(contents))


def _read_contents(folder: Path) -> _Contents:
    if not (folder / CONTENTS).is_file():
        raise InputError(f"{folder} is not a saved model; `sentiboard save` makes one")
    content = (folder / CONTENTS).read_bytes()
    try:
        written = msgspec.json.decode(content, type=_Version)
        if written.format > FORMAT:
            raise InputError(
                f"{folder} was saved by Sentiboard {written.sentiboard}, in a newer format; upgrade"
            )
        return msgspec.json.decode(content, type=_Contents)
    except msgspec.DecodeError as error:
        raise InputError(f"the saved model {folder} is damaged: {CONTENTS}: {error}") from None


def _copied(plugin: Plugin, code: Code, folder: Path) -> _PluginFile:
    """Copy a plugin file, with the modules beside it that it imports."""
    assert plugin.file
    home = folder / "plugins" / plugin.name
    for source in {plugin.file, *code.stamps}:
        if source.is_relative_to(plugin.file.parent) and not source.is_relative_to(sys.prefix):
            copy = home / source.relative_to(plugin.file.parent)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, copy)
    file = (home / plugin.file.name).relative_to(folder).as_posix()
    return _PluginFile(plugin.module, file, code.sources)


def _imported(saved: _PluginFile, unpacker: Unpacker) -> tuple[Plugin, Code]:
    unpacker.refuse_unless_trusted()
    file = unpacker.path(saved.file)
    plugin = Plugin(file.parent.name, saved.file, saved.module, file)
    code = Code(sources=saved.sources, stamps=dict.fromkeys(file.parent.rglob("*.py"), ""))
    import_afresh_if_changed(plugin, code)
    return plugin, code


def _files_in(folder: Path) -> list[str]:
    files = [path.relative_to(folder) for path in folder.rglob("*") if path.is_file()]
    return sorted(file.as_posix() for file in files if "__pycache__" not in file.parts)
