"""Asking a worker what hardware it has, so that the parent never touches CUDA."""

from importlib import import_module


def cuda_card() -> str | None:
    """The name of the GPU that runs would use, if there is one."""
    torch = import_module("torch")
    return str(torch.cuda.get_device_name()) if torch.cuda.is_available() else None
