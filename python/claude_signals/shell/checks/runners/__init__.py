"""The runners that Signals knows: how each is started, and the lines that give its verdict.

To add one, write a row in its language's table and put its real output in tests/samples/checks/.
The samples of Apple's tools are written from published output, since CI cannot run them.
"""

from claude_signals.shell.checks.runners import compiled, dotnet, javascript, others, python

RUNNERS = (
    *python.RUNNERS,
    *javascript.RUNNERS,
    *compiled.RUNNERS,
    *dotnet.RUNNERS,
    *others.RUNNERS,
)
