"""What the tests share: a scratch home, the real outside programs, and a scripted model API."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
TOOLS = Path(os.environ.get("SIGNALS_TEST_TOOLS", "/nonexistent"))

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the reference data is not here")


def require(path):
    """A real component that tests/run installs. In CI its absence is a failure."""
    if not Path(path).exists():
        report = pytest.fail if os.environ.get("CI") else pytest.skip
        report(f"{path} is not installed; tests/run installs it")
    return Path(path)
