"""The stable name of `HookCall`, for other plugins' hooks."""

from claude_signals.base.exchange.call import HookCall

__all__ = ["HookCall"]
