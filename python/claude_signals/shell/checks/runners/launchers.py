"""The lines of shells and task runners, which can stand in front of any runner."""

from claude_signals.shell.checks.runners.row import TEST, Runner

# fmt: off
# What a task runner or a git hook prints when the program that it started fails.
LAUNCHER = Runner(
    "", TEST, "",
    failed={
        "exited with code": r'error: (?:script )?"[^"]+" exited with code (?!12[67])\d',
        "Lifecycle script": r"npm (?:error|ERR!) Lifecycle script `.*` failed",
        "ELIFECYCLE": r"\W*ELIFECYCLE\W+(?:Test|Command) failed",
        "ERR_PNPM_RECURSIVE_RUN": r"\W*ERR_PNPM_RECURSIVE_RUN_FIRST_FAIL",
        "Command failed with": r"error Command failed with exit code (?!12[67])\d",
        ": *** ": r"g?make(?:\[\d+\])?: \*\*\* \[.*\] Error (?!12[67])\d+$",
        "ecipe `": r"error: [Rr]ecipe `.*` failed.* with exit code (?!12[67])\d",
        "task failed": r"(?:mise )?ERROR task failed",
        "Failed to run task": r'task: Failed to run task ".*exit status (?!12[67])\d',
        "run failed: ": r" *ERROR +run failed: command +exited",
        "husky - ": r"husky - pre-(?:commit|push) (?:script failed|hook exited)",
    },
)

# What shells, wrappers and task runners say when they cannot start a program.
UNREACHED = Runner(
    "", TEST, "",
    not_run={
        "not found": r"\S+: (?:.*(?:[Cc]ommand|Script|Module) not found|\d+: \S+: not found$)"
                     r"|.*ERR_PNPM.*Command \S+ not found|error Command \S+ not found",
        "o such file": r"(?:\S*sh|\(eval\)|env|timeout)(?::\S+)?: .*[Nn]o such file or directory",
        " 127": r"(?:g?make|task|error)\S*: .*(?:Error|exit status|(?:exit|with) code) 127$",
        "no matches found": r"\S+: no matches found",
        "is not recognized as": r".*' is not recognized as ",
        "subcommand": r"(?i)\W*(?:error\W+)?(?:unrecognized|unknown|invalid|no such) subcommand",
        " command": r"(?i)(?:\S+: )?(?:unrecognized|unknown|no such) command",
        "Missing script": r".*Missing script: ",
        "No rule to make": r"g?make\S*: \*\*\* No rule to make target",
        "No module named": r"\S*python\S*: No module named",
        "Failed to spawn": r"error: Failed to spawn",
        "go.mod": r"go: (?:go\.mod file not found|cannot find main module)",
        "main module": r"pattern \S+: directory prefix \S+ does not contain main module",
        "no task": r"mise ERROR no task",
        "does not contain recipe": r"error: [Jj]ustfile does not contain recipe",
        "does not exist": r"task: Task \S+ does not exist",
    },
)
