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
        "bad interpreter": r".*: bad interpreter: ",
        "not installed": r"error: '[\w-]+' is not installed for the toolchain",
        "no task": r"mise ERROR no task",
        "does not contain recipe": r"error: [Jj]ustfile does not contain recipe",
        "does not exist": r"task: Task \S+ does not exist",
    },
)


def _without(project_file: str, lines: dict[str, str], passes_anyway: str = "") -> Runner:
    return Runner(project_file, TEST, "", also=passes_anyway, no_work=lines)


# What a tool says in a directory that lacks its project file. The row is named after that file.
# Several go on to say that the build or the tests failed.
WITHOUT_WORK = (
    _without("go.mod", {
        "go.mod": r"go: go\.mod file not found",
        "main module": r"go: cannot find main module|(?:level=error .*|go: )?pattern \S+: "
                       r"directory prefix \S+ does not contain main module",
    }, passes_anyway="golangci-lint"),
    _without("Cargo.toml", {"Cargo.toml": r"error: could not find `Cargo\.toml` in "}),
    _without("pom.xml", {
        "no POM in": r"\[ERROR\] The goal you specified requires a project to execute",
        "MissingProjectException": r"\[ERROR\] \[Help 1\] \S+/MissingProjectException",
    }),
    _without("settings.gradle*", {"a Gradle build": r"Directory '.*' does not contain a Gradle"}),
    _without("*.sln* *.*proj", {"MSB1003": r"MSBUILD : error MSB1003"}),
    _without("package.json", {
        "package.json": r"npm (?:error|ERR!) enoent .*package\.json"
                        r"|error Couldn't find a package\.json"
                        r"|.*ERR_PNPM_NO_\w*MANIFEST",
    }),
    _without("tsconfig.json", {"TS505": r"error TS505[78]: "}),
    _without("Package.swift", {"Package.swift": r"error: Could not find Package\.swift in "}),
    _without("*.xcodeproj", {
        "xcodebuild: error": r"xcodebuild: error: (?:The directory .* does not contain an Xcode"
                             r"|'.*\.xc\w+' does not exist)",
    }),
    _without("Makefile", {"no makefile": r"g?make\S*: \*\*\* No targets specified and no "}),
    _without("justfile", {"No justfile": r"error: No justfile found"}),
    _without("Gemfile", {"locate Gemfile": r"Could not locate Gemfile"}),
    _without("mix.exs", {"Mix.Project": r"\*\* \(Mix\) Could not find a Mix\.Project"}),
    _without("pubspec.yaml", {"pubspec.yaml": r"Error: No pubspec\.yaml file found"}),
    # It was given a path or a filter that names nothing.
    _without("", {
        "MSB10": r"MSBUILD : error MSB10(?:09|11)",
        "directory not found": r"ERROR: file or directory not found: "
                               r"|stat \S+: directory not found",
        "Go files": r"(?:package \S+: )?(?:no (?:non-test )?Go files|build constraints exclude)",
        "no tests ran": r"(?:=+ )?no tests ran in ",
        " deselected": r"(?:=+ )?\d+ deselected(?:, \d+ warnings?)? in ",
        " found, exiting": r"No test(?:s| files) found, exiting with code 1",
    }),
)
