from support.terminal import spawn, terminal, watch

__all__ = ["spawn", "terminal", "watch"]
