"""Lend a tox cell the packages of one shared environment, so that torch is installed once.

The cell's own packages come first. SENTIBOARD_LENDER names an environment to borrow from instead.
"""

import hashlib
import os
import sqlite3
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def shared_environment(work_dir: Path) -> Path:
    needs = (ROOT / "pyproject.toml").read_bytes()
    name = hashlib.sha256(needs + sys.version.encode()).hexdigest()[:12]
    folder, ready = work_dir / f"shared-{name}", work_dir / f"shared-{name}" / "ready"
    # The standard library's one portable lock, which a killed process lets go of.
    with sqlite3.connect(work_dir / "shared.lock", timeout=3600) as lock:
        lock.execute("begin exclusive")
        if not ready.exists():
            venv.create(folder, clear=True)
            pip = [sys.executable, "-m", "pip", "--python", str(folder)]
            subprocess.run([*pip, "install", "--quiet", "--editable", str(ROOT)], check=True)
            ready.touch()
    return folder


lender = os.environ.get("SENTIBOARD_LENDER") or shared_environment(Path(sys.argv[1]))
packages = sysconfig.get_path("purelib", "venv", {"base": str(lender)})
link = Path(sysconfig.get_path("purelib")) / "borrowed.pth"
link.write_text(f"import site; site.addsitedir({packages!r})\n")
