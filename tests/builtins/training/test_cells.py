import runpy

import numba

from sentiboard_builtins.training import cells


def test_a_kernel_is_compiled_where_it_cannot_be_kept(write, monkeypatch):
    source = write("package/kernel.py", "def double(x, y): return 2 * x")
    blocked = write("package/__pycache__", "a file is in the way, even for root")
    for variable in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(variable, str(blocked))
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    double = runpy.run_path(str(source))["double"]
    assert cells._kernel("intp", "intp")(double)(4, 0) == 8
