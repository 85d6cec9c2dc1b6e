"""One row of the table of runners."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Final, Literal

    CheckKind = Literal["test", "lint", "build"]

TEST: Final = "test"
LINT: Final = "lint"
BUILD: Final = "build"

# What a line says.
FAILED = "failed"  # A summary.
PASSED = "passed"  # A summary.
PROBLEM = "problem"  # A diagnostic, which shows a failure when a pipe cut the summary off.
DETAIL = "detail"  # Names a test or a file, but shows a failure only beside one of the above.
LISTED = "listed"  # A diagnostic too plain to trust unless the command prints nothing else.
FRAGMENT = "fragment"  # The rest of an error or of a warning. Any line of success outweighs it.
STARTED = "started"  # A banner.
NOT_RUN = "not_run"  # The runner was never reached.
NO_WORK = "no_work"  # It was reached, and found no project or nothing to check.

SOME = r"[1-9]\d*"  # A count above zero.


class Runner:
    """A program that runs checks, and the lines that give its verdict.

    `commands` lists a program, with any subcommand and flag that make the run a check.
    Each other argument maps a substring, which is cheap to find, to the expression that a line
    holding it must start with. The groups `name` and `file` say what failed. A `passed` line
    with a `count` holds only after a `started` line with the same count.
    """

    __slots__ = ("also", "commands", "kind", "lines", "name")

    def __init__(
        self, name: str, kind: CheckKind, commands: str, also: str = "", **lines: dict[str, str]
    ) -> None:
        self.name = name
        self.kind = kind
        self.commands = commands.split(", ") if commands else []
        self.also = also.split(", ") if also else []  # Runners whose lines this one passes on.
        self.lines = lines
