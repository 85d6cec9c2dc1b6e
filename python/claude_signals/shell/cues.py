"""Rule out ordinary output with substring tests alone, before anything costly is imported."""

GIT_HOOKS = ("git commit", "git push")  # They run the checks in a repository's hooks.

_OF_AN_ERROR = (
    "error", "fatal", "not found", "no such", "no matches", "unknown", "unrecogni", "illegal",
    "invalid", "denied", "sudo:", "eval)", "sh: ", "not recognized", "make: ", "is a directory",
    "not defined", "graphql: ", "http 4", "no module", "connect", "timeout", "main module",
    "can't open", "not a tty", "not permitted", "http 5",
)  # fmt: skip
_ONLY_LOOK = ("ls", "cat", "echo", "grep", "rg", "find", "head", "tail", "sed", "wc", "pwd", "cd")
_GIT_THAT_ONLY_LOOKS = ("status", "diff", "log", "show", "add", "branch")


def may_hold_error(output: str) -> bool:
    lowered = output.lower()
    for cue in _OF_AN_ERROR:  # noqa: SIM110 (a generator would double the cost)
        if cue in lowered:
            return True
    return False


def may_hold_trouble(command: str, output: str) -> bool:
    """For a command that exited with 0: could an error or a failed check hide in its output?"""
    edges = f"{output[:1000]}\n{output[-1000:]}"
    if may_hold_error(edges) or "fail" in edges.lower():  # A wrapper may swallow the exit code.
        return True
    for operator in ("&&", "||", "|", ";"):
        command = command.replace(operator, "\n")
    steps = [line.split()[:2] for line in command.split("\n") if line.strip()]
    return bool(output) and len(steps) > 1 and not all(map(_only_looks, steps))


def _only_looks(words: list[str]) -> bool:
    return words[0] in _ONLY_LOOK or (words[0] == "git" and words[-1] in _GIT_THAT_ONLY_LOOKS)
