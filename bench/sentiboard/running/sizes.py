"""How large a fitted featurizer or model is."""

import pickle
import sys
from typing import Any

import cloudpickle


def size_of(part: Any) -> int | None:
    """The bytes that it holds, and those of the files that it predicts from.

    None if it cannot be pickled, which is how it is measured.
    """
    scales = _Scales()
    try:
        _Weigher(scales).dump(part)
    except Exception:  # a plugin's object may refuse in any way
        return None
    return scales.total


class _Scales:
    """A file that only counts what it is given."""

    total = 0

    def write(self, data: bytes | pickle.PickleBuffer) -> None:
        self.total += memoryview(data).nbytes


class _Weigher(cloudpickle.Pickler):  # type: ignore[misc]
    """Counts arrays and tensors where they lie, without a copy."""

    def __init__(self, scales: _Scales) -> None:
        super().__init__(scales, pickle.HIGHEST_PROTOCOL, buffer_callback=scales.write)
        self.scales = scales

    def reducer_override(self, value: Any) -> Any:
        torch = sys.modules.get("torch")
        if torch and isinstance(value, torch.Tensor):
            self.scales.total += value.nbytes
            return tuple, ()
        if hasattr(type(value), "file_bytes"):
            self.scales.total += value.file_bytes
        return super().reducer_override(value)
