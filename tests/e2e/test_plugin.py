import pytest

from support import ROOT

pytestmark = pytest.mark.real


def test_the_plugin_passes_strict_validation(claude):
    assert "passed" in claude.run("plugin", "validate", "--strict", ROOT).stdout


def test_smoke(claude):
    assert claude.ask("hello")
