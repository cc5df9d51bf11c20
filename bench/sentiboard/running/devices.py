"""What hardware there is."""

import logging
import math
import os
import platform
import re
import struct
import sys
from contextlib import suppress
from functools import cache
from importlib import import_module, metadata
from pathlib import Path
from typing import NamedTuple
lazy import ctypes

log = logging.getLogger("sentiboard")


def built_for_gpus() -> bool:
    """False if torch is known to find no GPU, which saves importing it to ask."""
    return sys.platform != "darwin" and not metadata.version("torch").endswith("+cpu")


class Cards(NamedTuple):
    kind: str
    names: list[str]  # what CUDA_VISIBLE_DEVICES calls each
    free_memory: int  # on the fullest of them, in bytes


def cuda_cards() -> Cards | None:
    """The GPUs of the same kind as the first, if that one works.

    Other kinds are left out, because a fit's key names one kind of card. Call this in a worker, so
    that the parent need not import torch.
    """
    torch = import_module("torch")
    cuda = torch.cuda
    if not cuda.is_available():
        return None
    try:  # torch also reports a card that is too old or too new for its build
        (torch.ones(2, 2, device="cuda") @ torch.ones(2, 2, device="cuda")).sum().item()
    except RuntimeError as error:
        log.warning("The GPU cannot be used: %s", str(error).strip().partition("\n")[0])
        return None
    kinds = [str(cuda.get_device_name(number)) for number in range(cuda.device_count())]
    listed = os.environ.get("CUDA_VISIBLE_DEVICES")
    names = listed.split(",") if listed else list(map(str, range(len(kinds))))
    alike = [number for number, kind in enumerate(kinds) if kind == kinds[0]]
    free_memory = min(int(cuda.mem_get_info(number)[0]) for number in alike)
    return Cards(kinds[0], [names[number] for number in alike], free_memory)


def default_jobs(threads: int, bytes_each: int) -> int:
    """As many fits at once as there are cores and memory for."""
    return max(1, min(available_cores() // threads, available_memory() // bytes_each))


def available_cores(root: Path = Path("/")) -> int:
    """The cores that this process may run on, or its container's CPU quota if that is less."""
    limits = [os.process_cpu_count() or 1]
    # Versions 2 and 1 of Linux's control groups. With no quota, they say "max" and -1.
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        with suppress(OSError, ValueError):
            text = " ".join((root / "sys/fs/cgroup" / name).read_text() for name in names)
            quota, period = map(int, text.split())
            if quota > 0 and period > 0:
                limits.append(math.ceil(quota / period))
    return min(limits)


def available_memory(root: Path = Path("/")) -> int:
    """The bytes that the machine has free, or the limit of a container or job if that is less."""
    limits = [_free_memory(root)]
    groups = root / "sys/fs/cgroup"
    for group in _control_groups(root):
        # Versions 2 and 1 again.
        for file in (
            groups / group / "memory.max",
            groups / "memory" / group / "memory.limit_in_bytes",
        ):
            with suppress(OSError, ValueError):  # it is absent, or says "max"
                limits.append(int(file.read_text()))
    return min(limits)


def _control_groups(root: Path) -> list[Path]:
    """The control groups of this process and those above them, any of which may set a limit."""
    groups = []
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            group = Path(line.split(":", 2)[2].lstrip("/"))  # a line reads "0::/job/step"
            groups += [group, *group.parents]
    return groups


def _free_memory(root: Path) -> int:
    if sys.platform == "win32":
        # MEMORYSTATUSEX: its own size, the load, total memory, available memory, and five more.
        layout = struct.Struct("<IIQQ40x")
        status = ctypes.create_string_buffer(layout.pack(layout.size, 0, 0, 0), layout.size)
        ctypes.windll.kernel32.GlobalMemoryStatusEx(status)
        _, _, _, available = layout.unpack(status.raw)
        return int(available)
    with suppress(OSError):
        if found := re.search(r"MemAvailable:\s*(\d+) kB", (root / "proc/meminfo").read_text()):
            return int(found[1]) * 1024
    # macOS has no such file. Leave half of its memory to other programs.
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2


def platform_name() -> str:
    return f"{platform.python_version()} {platform.system()} {platform.machine()}"


@cache
def processor() -> str:
    names = []
    with suppress(OSError):  # on Linux, `platform.processor()` gives no model name
        names = re.findall(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())
    name = names[0] if names else platform.processor()
    return f"{name}, {os.cpu_count()} cores"
