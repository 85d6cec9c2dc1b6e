"""Every kind of friction. A new one is a module in this package, and its place here."""

from claude_signals.detect import (
    abandon_signal,
    api_error,
    command_error,
    context_churn,
    long_stall,
    permission_friction,
    rephrase_storm,
    retry_loop,
    tool_failure_cascade,
    user_correction,
)

_MODULES = (
    command_error,
    tool_failure_cascade,
    retry_loop,
    permission_friction,
    context_churn,
    api_error,
    rephrase_storm,
    user_correction,
    abandon_signal,
    long_stall,
)
KINDS = {module.KIND.name: module.KIND for module in _MODULES}
