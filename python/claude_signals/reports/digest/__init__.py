"""The digest: what keeps going wrong, what it costs, and what was done about it."""

from claude_signals.reports.digest.markdown import render, save
from claude_signals.reports.digest.model import Digest, build

__all__ = ["Digest", "build", "render", "save"]
