"""What each program does, as far as its name tells. To teach Signals one, add it to a row.

The traits:
    asks      Failing is its way of saying no.
    relays    Its output is someone else's text, such as a file or a log. So is that of `asks`.
    reads     It changes nothing, unless it is given an argument from `DOES_MORE_WITH`.
    pages     It passes on whatever it is given.
    silent    It neither fails nor prints anything of its own.
    prepares  It changes what the steps after it find.
    mentions  It is often given the name of a program, which it does not run.
"""

from __future__ import annotations

# fmt: off
# They have no subcommands, and never run a check: their arguments are data.
_UTILITIES = {
    "asks reads": "ack, ag, cmp, diff, du, egrep, fd, file, find, jq, ls, lsof, ps, readlink, sed, "
                  "stat, tree, wc",
    "asks reads mentions": "grep, rg, which",
    "asks reads pages": "head, tail",
    "asks reads pages mentions": "cat",
    "asks mentions": "man",
    "asks": "[, [[, awk, command, pgrep, pkill, test, type, whereis",
    "relays reads": "cut, nl, printf, pwd, tr, uniq",
    "relays reads pages": "sort",
    "relays reads silent": "sleep, true",
    "relays reads silent mentions": "echo",
    "relays pages": "tee",
    "relays silent": "cd",
    "relays silent prepares": "export",
    "relays": "bat, break, continue, done, fi, for, journalctl, less",
    "reads": "base64, basename, column, date, df, dirname, gcat, gdate, gfind, ggrep, ghead, gsed, "
             "gstat, md5, md5sum, netstat, od, realpath, sha256sum, shasum",
    "pages": "out-string, select-object",
    "silent prepares": "., source",
    "silent": "set",
    "prepares": "unset",
    "": "alias, chmod, code, cp, curl, findstr, get-command, hash, help, info, kill, killall, ln, "
        "mkdir, mv, open, pidof, pushd, rm, select-string, touch, where, write-host",
}
# Subcommands, and programs that have some or that run their arguments.
_OTHERS = {
    "asks reads": "git diff, git grep, git ls-files, git merge-base, git rev-parse, git show",
    "asks": "git cat-file, git check-ignore, git describe, git show-ref, npm audit, npm ls, "
            "npm outdated, pip show, systemctl is-active, systemctl status",
    "relays reads": "docker logs, git blame, git log, git status",
    "relays": "signals, tmux capture-pane",
    "reads": "docker ps",
    "prepares": "conda, eval, nvm",
}
# How an argument starts that makes a program that `reads` write or run something.
DOES_MORE_WITH = {
    **dict.fromkeys(("git log", "git diff", "git show", "git grep"), r"--output|-O|--ext|-c$"),
    **dict.fromkeys(("find", "gfind"), r"-(?:delete|exec|ok|fprint|fls)"),
    **dict.fromkeys(("sort", "tree", "base64"), r"-[a-zA-Z]*o|--output|--compress"),
    **dict.fromkeys(("date", "gdate"), r"-s|--set|\d{8,12}$"),
    **dict.fromkeys(("sed", "gsed"),
                    r"-[a-zA-Z]*[iIf]|--in-place|--file|.*(?:\b[wW] |[\d/;]e\b)|[ewW]\w*$"),
    **dict.fromkeys(("ack", "ag"), r"--(?:pager|output|ackrc)"),
    "rg": r"--pre", "fd": r"-[a-zA-Z]*[xX]|--exec", "uniq": r"[^-]",
}

# They run the rest of their arguments. Each is listed with its options that take a value.
# A command that fails still fails behind one of these:
PASS_THROUGH = {
    "env": ("-u", "-C"), "nice": ("-n",), "nohup": (), "time": (), "timeout": ("-s", "-k"),
    "gtimeout": ("-s", "-k"),
}
WRAPPERS = {
    **PASS_THROUGH, "sudo": ("-u", "-g"), "exec": (), "stdbuf": (), "xvfb-run": (),
    "caffeinate": (), "npx": ("-p", "--package"), "bunx": (), "pnpx": (),
    "uvx": ("--from", "--with", "--python"),
}
TWO_WORD_WRAPPERS = frozenset((
    "uv run", "poetry run", "pipenv run", "pdm run", "hatch run", "rye run", "pixi run",
    "bundle exec", "npm exec", "pnpm exec", "pnpm dlx", "yarn exec", "yarn dlx", "bun x",
    "mise exec", "mise x",
))

# They may start a check. The runners themselves are in `checks/runners/`.
GIT_HOOKS = ("git commit", "git push")  # They run the checks in a repository's hooks.
SHELLS = ("sh", "bash", "zsh", "pwsh", "powershell", "cmd")
NODE_PACKAGE_MANAGERS = ("npm", "pnpm", "yarn", "bun")
PACKAGE_MANAGERS = (*NODE_PACKAGE_MANAGERS, "composer")
TASK_RUNNERS = (
    "make", "gmake", "just", "mise", "task", "turbo", "nx", "lerna", "rake", "mage", "poe",
)
TEST_DRIVERS = ("ctest", "phpunit")
# Their subcommand says what they do: `swift test`, `next build`.
TOOLCHAINS = (
    "swift", "mix", "zig", "bazel", "sbt", "flutter", "dart", "nuxt", "astro", "ng", "rails",
    "hatch", "xcodebuild", "cabal", "stack", "deno", "docker",
)
# Each formatter's fixing form, by the name that `checks.findings` gives it.
FIXING_FORMS = {
    "biome": "biome check --write", "prettier": "prettier --write", "ruff format": "ruff format",
    "black": "black", "isort": "isort", "gofmt": "gofmt -w", "rustfmt": "cargo fmt",
    "dotnet format": "dotnet format", "spotless": "spotless", "clang-format": "clang-format -i",
}
# fmt: on

_ROWS = [(traits, names.split(", ")) for traits, names in (*_UTILITIES.items(), *_OTHERS.items())]


def _having(trait: str) -> set[str]:
    return set().union(*[names for traits, names in _ROWS if trait in traits])


QUESTIONS = _having("asks")
ONLY_SHOW = QUESTIONS | _having("relays")
READERS = _having("reads")
PAGERS = _having("pages")
SILENT = _having("silent")
PREPARATIONS = _having("prepares")
MENTION_PROGRAMS = _having("mentions")

_UTILITY_NAMES = set(", ".join(_UTILITIES.values()).split(", "))
WITHOUT_SUBCOMMANDS = _UTILITY_NAMES | {"pytest"}
NEVER_CHECKS = _UTILITY_NAMES | {
    "apt", "brew", "gh", "pip", "git add", "git branch", "git diff", "git log", "git show",
    "git status",
}  # fmt: skip
