"""Pickling a fitted system so that it loads on a machine without a GPU."""

import copy
import io
import sys
from typing import Any

import cloudpickle


def pickled_for_the_cpu(value: Any) -> bytes:
    """The value itself stays where it is."""
    file = io.BytesIO()
    CpuPickler(file).dump(value)
    return file.getvalue()


class CpuPickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        torch = sys.modules.get("torch")
        if torch and type(value) is torch.Tensor and value.is_cuda:  # as in a parameter
            return value.detach().cpu().__reduce_ex__(self.proto)
        if torch and isinstance(value, torch.device) and value.type == "cuda":
            return torch.device, ("cpu",)
        if _was_told_to_use_cuda(value):
            moved = copy.copy(value)
            moved.device = "cpu"
            return moved.__reduce_ex__(self.proto)
        return super().reducer_override(value)


def _was_told_to_use_cuda(value: Any) -> bool:
    device = None if isinstance(value, type) else getattr(value, "__dict__", {}).get("device")
    return isinstance(device, str) and device == "cuda"
