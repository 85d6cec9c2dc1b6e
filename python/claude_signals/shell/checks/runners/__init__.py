"""The runners that Signals knows: how each is started, and the lines that give its verdict.

To add one, write a row in its language's table and put its real output in tests/samples/checks/.
"""

from claude_signals.shell.checks.runners import compiled, javascript, others, python

RUNNERS = (*python.RUNNERS, *javascript.RUNNERS, *compiled.RUNNERS, *others.RUNNERS)
