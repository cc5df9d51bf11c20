"""What hardware there is."""

import os
import platform
import re
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path


def cuda_card() -> str | None:
    """The name of the GPU that runs would use. Ask a worker, so that the parent needs no torch."""
    torch = import_module("torch")
    return str(torch.cuda.get_device_name()) if torch.cuda.is_available() else None


@cache
def processor() -> str:
    names = []
    with suppress(OSError):  # Linux alone has this file, and tells `platform` nothing
        names = re.findall(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())
    return f"{names[0] if names else platform.processor()}, {os.cpu_count()} cores"
