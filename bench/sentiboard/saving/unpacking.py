"""The reverse of packing.py. Nothing that a saved model holds is run, but for a trusted pickle."""

import pickle
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from sentiboard.errors import InputError
from sentiboard.plugins.discovery import installed_plugins
from sentiboard.plugins.loading import entries
from sentiboard.running.trained import Ensemble, TrainedSystem
from sentiboard.saving import estimators
from sentiboard.scoring.calibration import Calibration


@dataclass
class Unpacker:
    folder: Path
    trust: bool
    device: str

    def unpack(self, packed: Any) -> Any:
        match packed:
            case list() if set(map(type, packed)) <= {str}:
                return packed
            case list():
                return [self.unpack(item) for item in packed]
            case {"mapping": values}:
                return self._unpack_each(values)
            case {"array": name}:
                return np.load(self.path(name), allow_pickle=False)
            case {"sparse": parts}:
                data, indices, starts, shape = self.unpack(parts)
                matrix = sparse.csr_matrix((data, indices, starts), shape=shape)
                matrix.check_format()
                return matrix
            case {"path": name}:
                return self.path(name)
            case {"system": fields}:
                return self._system(self._unpack_each(fields))
            case {"ensemble": members}:
                return Ensemble(self.unpack(members))
            case {"builtin": {"name": name, "state": state}}:
                return self._builtin(name, self._unpack_each(state))
            case {"estimator": name}:
                return estimators.unpacked(self.path(name).read_bytes())
            case {"pickle": name}:
                return self._unpickled(self.path(name))
            case dict():
                raise ValueError(f"it holds an unknown kind of value, {', '.join(packed)}")
        return packed

    def path(self, name: str) -> Path:
        path = self.folder / name
        if not path.is_relative_to(self.folder) or ".." in Path(name).parts:
            raise ValueError(f"it names {name}, which lies outside its folder")
        if not path.exists():
            raise ValueError(f"it lacks {name}")
        return path

    def refuse_unless_trusted(self) -> None:
        if not self.trust:
            raise InputError(
                f"{self.folder.name} holds a plugin's code, and loading that can run anything. "
                "If you trust whoever made it, add --trust, or trust=True in Python"
            )

    def _unpack_each(self, values: dict[str, Any]) -> dict[str, Any]:
        if set(map(type, values.values())) <= {int}:
            return values
        return {key: self.unpack(value) for key, value in values.items()}

    def _system(self, fields: dict[str, Any]) -> TrainedSystem:
        fields["classes"] = tuple(fields["classes"])
        if fields["calibration"]:
            fields["calibration"] = Calibration(**fields["calibration"])
        return TrainedSystem(**fields)

    def _builtin(self, name: str, state: dict[str, Any]) -> Any:
        if "device" in state:
            state["device"] = self.device
        builtins = installed_plugins()[0]
        for entry in entries(builtins):
            if entry.name == name and entry.kind in ("featurizer", "model"):
                kind: Any = entry.factory()
                return kind.restored(state)
        raise ValueError(f"it holds an unknown built-in, {name}")

    def _unpickled(self, path: Path) -> Any:
        self.refuse_unless_trusted()
        with path.open("rb") as file:
            unpickler = pickle.Unpickler(file)
            unpickler.persistent_load = self.unpack  # type: ignore[method-assign]
            return unpickler.load()
