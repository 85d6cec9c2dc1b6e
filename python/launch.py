"""How the launcher and the shims enter the package: `launch.py hook|environment|cli ARGS`."""

import gc
import os
import sys

if __name__ == "__main__":
    # Python runs isolated, so that nothing in the person's project can shadow an import.
    sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))
    gc.set_threshold(50_000)  # Collecting during the imports would add a tenth to a hook's time.
    entry = sys.argv.pop(1)
    if sys.platform in ("win32", "cygwin", "msys"):
        sys.exit(0 if entry == "hook" else "signals: on Windows, run Claude Code inside WSL.")
    if sys.hexversion < 0x03090000:  # SIGNALS_PYTHON is taken on trust.
        too_old = f"signals: Python 3.9 or newer is needed, and {sys.executable} is older."
        sys.exit(0 if entry == "hook" else too_old)
    if entry == "hook":
        from claude_signals.hooks.runner import main
    elif entry == "environment":
        from claude_signals.base.install.environment import main
    else:
        from claude_signals.cli.main import main
    main()
