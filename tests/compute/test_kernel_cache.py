"""Kernels rest on numba's private cache classes. These tests show when those change."""

import subprocess
import sys

from making import save

CALLEE = """
from slf_app.compute.kernel import kernel
@kernel
def step(x): return x + {}
"""
CALLER = """
from callee import step
from slf_app.compute.kernel import kernel
@kernel
def twice(x): return step(step(x))
"""
PROGRAM = "from caller import twice; print(twice(0), len(twice.stats.cache_hits))"


def test_a_kernel_is_compiled_again_when_its_callee_changes_or_its_cache_is_cut(
    tmp_path, monkeypatch
):
    def result_and_hits():
        command = [sys.executable, "-B", "-c", PROGRAM]
        return subprocess.check_output(command, cwd=tmp_path, text=True).split()

    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    save(tmp_path, {"caller.py": CALLER, "callee.py": CALLEE.format(1)})
    assert result_and_hits() == ["2", "0"]
    save(tmp_path / "callee.py", CALLEE.format(5))
    assert result_and_hits() == ["10", "0"]
    for pattern in ("caller*.nbc", "callee*.nbi"):
        for path in (tmp_path / "__pycache__").glob(pattern):
            path.write_bytes(path.read_bytes()[:60])
    assert result_and_hits() == ["10", "0"]
    assert result_and_hits() == ["10", "1"]
