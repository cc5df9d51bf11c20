"""What hardware there is."""

import os
import platform
import re
import sys
from contextlib import suppress
from functools import cache
from importlib import import_module, metadata
from itertools import product
from pathlib import Path

_WORKER_BYTES, _BYTES_PER_DATASET_BYTE = 600 * 10**6, 12
_MEMORY_LIMITS = {"sys/fs/cgroup": "memory.max", "sys/fs/cgroup/memory": "memory.limit_in_bytes"}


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


def default_jobs(threads: int, dataset_bytes: int = 0) -> int:
    """As many runs as there are cores and memory for."""
    from joblib import cpu_count  # it heeds affinity and container quotas

    each = _WORKER_BYTES + _BYTES_PER_DATASET_BYTE * dataset_bytes
    return max(1, min(int(cpu_count()) // threads, available_memory() // each))


def available_memory(root: Path = Path("/")) -> int:
    """What the machine has free, or the limit of a container or job if that is less."""
    import psutil

    limits = [int(psutil.virtual_memory().available)]
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            group = Path(line.split(":", 2)[2].lstrip("/"))
            for level, (top, name) in product([group, *group.parents], _MEMORY_LIMITS.items()):
                with suppress(OSError, ValueError):  # absent, or "max"
                    limits.append(int((root / top / level / name).read_text()))
    return min(limits)


def platform_name() -> str:
    return f"{platform.python_version()} {platform.system()} {platform.machine()}"


@cache
def processor() -> str:
    names = []
    with suppress(OSError):  # Linux alone has this file, and tells `platform` nothing
        names = re.findall(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())
    return f"{names[0] if names else platform.processor()}, {os.cpu_count()} cores"
