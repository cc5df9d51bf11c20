"""A progress bar on standard error."""

import sys
from typing import Never

from tqdm import tqdm


def progress_bar(title: str, unit: str, total: int | None, shown: bool = True) -> tqdm[Never]:
    interval = 0.1 if sys.stderr.isatty() else 5  # every update stays in a log file
    return tqdm(
        desc=title, total=total, unit=unit, smoothing=0, mininterval=interval, disable=not shown
    )
