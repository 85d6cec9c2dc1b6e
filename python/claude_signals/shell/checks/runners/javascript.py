"""Runners for JavaScript and TypeScript."""

from claude_signals.shell.checks.runners.row import BUILD, LINT, SOME, TEST, Runner

_FILE = r"(?P<file>(?:[A-Za-z]:)?[^\s:(]+)"
_SCRIPT = r"(?P<file>\S+\.[cm]?[jt]sx?)"

# fmt: off
RUNNERS = (
    Runner(
        "vitest", TEST, "vitest",
        failed={
            " failed": rf" *(?:Test Files|Tests)  +{SOME} failed",
            "Errors  ": rf" *Errors  {SOME} errors?$",
        },
        passed={" passed": r" *(?:Test Files|Tests)  +\d+ passed"},
        problem={
            "FAIL  ": rf" *FAIL  (?:\|?[\w@/-]+\|? +)?(?P<name>{_SCRIPT}(?: > .+|(?= \[)))",
            " failed": rf" *❯ (?:\S+ +)?{_SCRIPT} \(\d+ tests? \| {SOME} failed",
            "× ": r" +× .+ \d+ms$",
            "⎯ Failed ": r"⎯+ Failed (?:Tests|Suites) \d",
        },
        started={"RUN ": r" *RUN +v\d+\.\d"},
    ),
    Runner(
        "jest", TEST, "jest, react-scripts test",
        failed={" failed, ": rf"(?:Tests|Test Suites): +{SOME} failed, "},
        passed={" passed, ": r"(?:Tests|Test Suites): +(?:\d+ (?:skipped|todo), )*\d+ passed, "},
        problem={
            "FAIL ": rf" ?FAIL +(?:\S+ +)?{_SCRIPT}(?: \(.*\))?$",
            "● ": r"  ● (?P<name>.+ › .+|Test suite failed to run)",
            "✕ ": r" +✕ .+ \(\d+ ms\)$",
        },
        detail={"● ": r"  ● (?!Console$)(?P<name>.+)"},
    ),
    Runner(
        "bun test", TEST, "bun test",
        failed={" fail": rf" *{SOME} fail$"},
        passed={"0 fail": r" *0 fail$"},
        problem={
            "(fail) ": r"\(fail\) (?P<name>.+?)(?: \[[\d.]+m?s\])?$",
            "# Unhandled error": r"# (?P<name>Unhandled error between tests)",
        },
        detail={".test.": r" +at (?:.* \()?(?P<file>\S+\.test\.\w+):\d+:\d+\)?$"},
        started={"bun test v": r"bun test v\d", " across ": r"Ran \d+ tests? across \d+ file"},
    ),
    Runner(
        "mocha", TEST, "mocha",
        failed={" failing": rf"  {SOME} failing$"},
        passed={" passing": r" *\d+ passing \(\d+m?s?\)$"},
        detail={
            ") ": r" {4,}\d+\) (?P<name>[^›]+)$",
            "at Context.": rf" +at Context\.\S+ \((?:file://)?{_SCRIPT}:\d+",
        },
    ),
    Runner(
        "playwright", TEST, "playwright test",
        failed={" failed": rf"  {SOME} failed$"},
        passed={" passed (": r" *\d+ passed \([\d.]+(?:ms|s|m|h)\)$"},
        detail={" › ": rf" +\d+\) (?:\[.+?\] › )?{_SCRIPT}:\d+:\d+ › (?P<name>.+?)[ ─]*$"},
    ),
    Runner(
        "node --test", TEST, "node --test, tsx --test",
        failed={" fail ": rf"[#ℹ] fail {SOME}$"},
        passed={" fail 0": r"[#ℹ] fail 0$"},
        problem={"not ok ": r" *not ok \d+ - (?!.*# TODO)(?P<name>.+)"},
        detail={"✖ ": r" *✖ (?P<name>.+) \([\d.]+ms\)$"},
    ),
    Runner(
        "tsc", LINT, "tsc, vue-tsc, tsgo",
        failed={"Found ": rf"Found {SOME} errors?(?: in \d+ files\.$| in the same| in \S+:\d+$)"},
        problem={
            "error TS": r"(?:(?P<file>\S.*?)(?:\(\d+,\d+\):|:\d+:\d+ -) )?error (?P<name>TS\d+.*)",
        },
        fragment={"not assignable to": r" +(?:Argument of t|T)ype '.+ is not assignable to "},
    ),
    Runner(
        "eslint", LINT, "eslint, next lint",
        failed={
            " problem": rf"✖ \d+ problems? \({SOME} errors?",
            "too many warnings": r"ESLint found too many warnings",
        },
        passed={" problem": r"✖ \d+ problems? \(0 errors"},
        problem={
            "  error  ": r" *\d+:\d+ +error  (?:.*  )?(?P<name>\S.*)",
            "  Error: ": r"\d+:\d+  Error: (?:.*  )?(?P<name>\S.*)",
        },
        detail={"": r"(?P<file>(?:/|[A-Z]:\\)\S+\.(?:[cm]?[jt]sx?|vue|svelte))$"},
    ),
    Runner(
        "biome", LINT, "biome check, biome lint, biome ci",
        failed={
            "Found ": rf"Found {SOME} errors?\.$",
            "were emitted": r" *[×✖] Some (?:errors|warnings) were emitted",
        },
        passed={"Checked ": r"Checked \d+ files? in \d"},
        problem={"Formatter would": r" *[×✖] Formatter would have printed"},
        detail={
            " ━━": rf"{_FILE}(?::\d+:\d+)? (?P<name>(?:lint|assist)/\S+|format|parse|organize\w+) ",
        },
    ),
    Runner(
        "oxlint", LINT, "oxlint",
        failed={" and ": rf"Found \d+ warnings? and {SOME} errors?\."},
        passed={" and 0 errors": r"Found \d+ warnings? and 0 errors\."},
        problem={"): ": r"  [x×] (?P<name>[a-z-]+\([\w/-]+\)): "},
        detail={"[": rf" +[,╭][-─]\[{_SCRIPT}:\d+"},
    ),
    Runner(
        "prettier", LINT, "prettier --check, prettier -c",
        failed={"Code style issues": r"\[warn\] Code style issues found"},
        passed={"Prettier code style": r"All matched files use Prettier code style"},
        detail={"[warn] ": r"\[warn\] (?P<file>\S+)$"},
    ),
    Runner(
        "vite", BUILD, "vite build",
        failed={"error during build": r"error during build:", "Build failed": r". Build failed in"},
        passed={"built in ": r"✓ built in \d"},
        detail={"file: ": rf"file: {_FILE}"},
    ),
    Runner(
        "rollup", BUILD, "rollup",
        passed={"created ": r"created \S.* in [\d.]+m?s$"},
        problem={"[!] ": r"\[!\] (?:\(plugin [\w@/-]+\) )?(?P<name>\w*Error: .+)"},
    ),
    Runner(
        "webpack", BUILD, "webpack",
        failed={" compiled with ": rf"webpack .*compiled with {SOME} errors?\b"},
        passed={" compiled ": r"webpack .*compiled (?:successfully|with \d+ warnings?\b)"},
        problem={" in ./": r"ERROR(?:\[\w+\])? in (?P<file>\./\S+)"},
    ),
    Runner(
        "next build", BUILD, "next build", also="eslint",
        failed={
            "Failed to compile": r"Failed to compile\.$",
            "> Build ": r"> Build (?:failed because|error occurred)",
        },
        passed={"prerendered as": r"○ +\(Static\) +prerendered as"},
        problem={"Type error: ": r"Type error: (?P<name>.+)"},
        detail={"./": rf"(?=\./){_SCRIPT}(?::\d+:\d+)?$"},
    ),
)
