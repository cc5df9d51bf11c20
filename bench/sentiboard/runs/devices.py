"""What hardware there is."""

import os
import platform
import re
import sys
from contextlib import suppress
from functools import cache
from importlib import import_module, metadata
from pathlib import Path


def built_for_gpus() -> bool:
    """False if torch is known to find no GPU, which saves importing it to ask."""
    return sys.platform != "darwin" and not metadata.version("torch").endswith("+cpu")


def cuda_cards() -> tuple[str | None, list[str]]:
    """The name of the first GPU, and what CUDA_VISIBLE_DEVICES calls each of that kind.

    A run's key names one kind of card. Ask a worker, so that the parent needs no torch.
    """
    cuda = import_module("torch").cuda
    if not cuda.is_available():
        return None, []
    kinds = [str(cuda.get_device_name(number)) for number in range(cuda.device_count())]
    listed = os.environ.get("CUDA_VISIBLE_DEVICES")
    names = listed.split(",") if listed else map(str, range(len(kinds)))
    return kinds[0], [name for name, kind in zip(names, kinds, strict=False) if kind == kinds[0]]


def default_jobs(threads: int) -> int:
    from joblib import cpu_count  # it heeds affinity and container quotas

    return max(1, int(cpu_count()) // threads)


@cache
def processor() -> str:
    names = []
    with suppress(OSError):  # Linux alone has this file, and tells `platform` nothing
        names = re.findall(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())
    return f"{names[0] if names else platform.processor()}, {os.cpu_count()} cores"
