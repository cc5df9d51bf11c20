"""Turning a trained system into JSON and files.

A value that JSON has no form for becomes an object with one key, which says what it is:

    mapping     a dict
    array       the name of a .npy file
    sparse      the arrays and the shape of a sparse matrix
    path        the name of a file or folder
    builtin     the name and the state of a built-in featurizer or model
    system      the fields of a trained system
    ensemble    its members
    estimator   the name of a .skops file, which holds one of scikit-learn's own estimators
    pickle      the name of a pickle, which holds anything else
"""

import shutil
from collections.abc import Collection
from dataclasses import asdict
from pathlib import Path
from pickle import PicklingError
from typing import Any, BinaryIO

import numpy as np
from scipy import sparse

from sentiboard.errors import InputError
from sentiboard.running.moving import CpuPickler
from sentiboard.running.trained import Ensemble, TrainedSystem
from sentiboard.saving import estimators

_OF_THIS_MACHINE = ("plugin_files", "input_files")  # fields of a system


class Packer:
    """Writes into `folder`. The files that a pickle names are copied in if they are `declared`."""

    def __init__(self, folder: Path, declared: Collection[Path]) -> None:
        self.folder = folder
        self.declared = {path.resolve() for path in declared}
        self.pickled: list[str] = []  # the classes that could be kept in no other way

    def pack(self, value: Any, name: str) -> Any:
        """`name` says where the value lies, and names its files."""
        match value:
            case None | bool() | int() | float() | str() | np.generic():
                return _plain(value)
            case list() | tuple():
                if set(map(type, value)) <= {str}:  # such as a vocabulary, which may be long
                    return list(value)
                return [self.pack(item, f"{name}.{n}") for n, item in enumerate(value)]
            case dict():
                return {"mapping": self._pack_each(value, name)}
            case np.ndarray():
                np.save(self.folder / f"{name}.npy", value, allow_pickle=False)
                return {"array": f"{name}.npy"}
            case sparse.csr_matrix():
                parts = [value.data, value.indices, value.indptr, value.shape]
                return {"sparse": self.pack(parts, name)}
            case Path():
                return {"path": self._taken_in(value, name).relative_to(self.folder).as_posix()}
            case TrainedSystem():
                fields = {
                    key: own for key, own in vars(value).items() if key not in _OF_THIS_MACHINE
                }
                fields["calibration"] = value.calibration and asdict(value.calibration)
                return {"system": self._pack_each(fields, name)}
            case Ensemble():
                return {"ensemble": self.pack(value.members, name)}
        return self._pack_component(value, name)

    def _pack_each(self, values: dict[str, Any], name: str) -> dict[str, Any]:
        if set(map(type, values.values())) <= {int}:  # such as the number of each word
            return values
        prefix = f"{name}." if name else ""
        return {key: self.pack(value, prefix + key.strip("_")) for key, value in values.items()}

    def _pack_component(self, component: Any, name: str) -> Any:
        if _is_a_saveable_builtin(component):
            state = self._pack_each(component.state(self.folder / name), name)
            return {"builtin": {"name": component.saved_as, "state": state}}
        if packed := estimators.packed(component):
            (self.folder / f"{name}.skops").write_bytes(packed)
            return {"estimator": f"{name}.skops"}
        kind = type(component).__name__
        self.pickled.append(kind)
        with (self.folder / f"{name}.pickle").open("wb") as file:
            try:
                _Pickler(file, self, name).dump(component)
            except (TypeError, AttributeError, PicklingError) as error:
                raise InputError(f"{kind} cannot be saved: {error}") from None
        return {"pickle": f"{name}.pickle"}

    def _taken_in(self, path: Path, name: str) -> Path:
        if path.is_relative_to(self.folder):
            return path
        copy = self.folder / name / path.name
        copy.parent.mkdir()
        if path.is_dir():
            shutil.copytree(path, copy)
        else:
            shutil.copyfile(path, copy)
        return copy


class _Pickler(CpuPickler):
    """Leaves a plugin's files, and any fitted built-in inside it, to the packer."""

    def __init__(self, file: BinaryIO, packer: Packer, name: str) -> None:
        super().__init__(file)
        self.packer = packer
        self.name = name
        self.packed: dict[int, tuple[Any, Any]] = {}  # by id, with the value to keep that id taken

    def persistent_id(self, value: Any) -> Any:
        is_declared = isinstance(value, Path) and value.resolve() in self.packer.declared
        if not (is_declared or (_is_a_saveable_builtin(value) and _is_fitted(value))):
            return None
        if id(value) not in self.packed:
            name = f"{self.name}.{len(self.packed)}"
            self.packed[id(value)] = value, self.packer.pack(value, name)
        _, packed = self.packed[id(value)]
        return packed


def _is_a_saveable_builtin(value: Any) -> bool:
    """A plugin's subclass of one is not, since it may hold more."""
    kind = type(value)
    return kind.__module__.startswith("sentiboard_builtins.") and hasattr(kind, "saved_as")


def _is_fitted(component: Any) -> bool:
    has_learnt = any(name.endswith("_") for name in vars(component))
    inner = [value for value in vars(component).values() if _is_a_saveable_builtin(value)]
    return has_learnt or any(map(_is_fitted, inner))


def _plain(value: Any) -> Any:
    """Without any subclass, which JSON's encoder would refuse."""
    if isinstance(value, np.generic):
        return value.item()
    return str.__str__(value) if isinstance(value, str) else value
