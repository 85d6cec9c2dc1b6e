"""The gate: which remedies are known to be safe, so that Claude may be taught them unasked.

It is an allow-list. A remedy passes when each difference between the step that failed and the
step that worked keeps the command's purpose, target and safeguards. Whatever is not listed here
waits for the person.
"""

from __future__ import annotations

import posixpath
import re

from claude_signals.shell import allowed, messages, programs, syntax
from claude_signals.shell.checks.commands import runs_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from claude_signals.shell.syntax import Step

ANOTHER_STEP = "it runs a step that is not known to be safe"
ANOTHER_PLACE = "it may act on another place"
ANOTHER_SETTING = "it changes a setting that is not known to be safe"
ANOTHER_PROGRAM = "it runs the command in a way that is not known to be safe"
OTHER_ARGUMENTS = "it changes arguments, which may change the target or a safeguard"
FROM_THE_OUTPUT = "the error's own text suggested it"


def why_held(
    failed: Step,
    worked: Step,
    kind: str,
    beside: Sequence[Step] = (),
    directory: str = "",
    roots: Sequence[str] = (),
    is_example: bool = False,
) -> str:
    """Why the remedy must wait for the person, or nothing when it is known to be safe.

    `beside` are the other steps that it tells Claude to run, from `directory`. `roots` are the
    project's folders. An example must be everyday work, and right in every word. Otherwise it is
    enough that the change is safe, and that the rest is everyday work.
    """
    for step in beside:
        if step.words[0] in ("cd", "pushd"):
            directory = _after(step, directory, roots)
            if not may_move(worked, kind, directory, roots):
                return ANOTHER_PLACE
        elif not (_sets_up(step) or only_reads(step.words)):
            return ANOTHER_STEP
    if any(_runs_more(word) for word in worked.written if word not in failed.written):
        return ANOTHER_STEP
    if is_example and not _may_be_quoted(worked):
        return ANOTHER_STEP
    return _why_step_is_held(failed, worked, kind, is_example, is_prepared=bool(beside))


def _may_be_quoted(step: Step) -> bool:
    """Whether it is everyday work, or an interpreter that is given only a script.

    Claude chose that script itself, so only a name that gives it away keeps it from being quoted.
    """
    program, *arguments = _launched(step.words)
    is_a_script = re.fullmatch(allowed.INTERPRETER, _name(program)) and len(arguments) == 1
    if is_a_script and re.fullmatch(r"[\w./-]+\.\w+", arguments[0]):
        return not re.search(allowed.DRASTIC_NAME, arguments[0])
    return is_everyday([program, *arguments]) or _sets_up(step)


def why_stand_in_is_held(worked: str) -> str:
    """Like `why_held`, for what was used in place of a skill or an agent that does not exist."""
    words = worked.split()
    is_same_tool = words[0] in ("Skill", "SlashCommand", "Agent", "Task") and len(words) == 2
    return "" if is_same_tool or is_everyday(words) else ANOTHER_PROGRAM


def is_of_the_project(word: str) -> bool:
    """Whether a word of a command leads into an environment that the project keeps."""
    return bool(re.match(rf"(?:PATH=)?(?:{allowed.IN_THE_PROJECT})(?:[/:]|$)", word.strip("\"'")))


def is_of_the_machine(word: str, missing: str) -> bool:
    """Whether a word of a remedy for a missing program would be as right in any other project."""
    name, equals, value = word.replace('"', "").partition("=")
    if equals:
        folders = [one for one in value.split(":") if one not in ("$PATH", "${PATH}")]
        return name == "PATH" and all(map(_is_of_any_project, folders))
    folder, _, name = word.rpartition("/")
    if folder:
        return name == missing and _is_of_any_project(folder)
    stands_in = any(
        re.fullmatch(one, missing) and re.fullmatch(one, word) for one in allowed.SIBLINGS
    )
    is_sibling = stands_in and not re.fullmatch(allowed.CHOSEN_BY_A_PROJECT, word)
    return is_sibling or word == missing or word in allowed.WORDS_OF_THE_MACHINE


def _is_of_any_project(folder: str) -> bool:
    """Whether it is a usual folder, with no part that a project may have named."""
    parts = re.sub(rf"^{allowed.HOME}/[^/]+|^[/$].*", "", folder).split("/")
    return bool(re.fullmatch(allowed.INSTALLED, folder)) and all(
        re.fullmatch(allowed.USUAL, one) for one in parts
    )


def without_package(words: list[str]) -> tuple[list[str], list[str]]:
    """The words that name one package of a workspace, if any, and the others."""
    options = allowed.NAMES_A_PACKAGE.get(_name(words[0]), ())
    for start, word in enumerate(words):
        end = start + (1 if "=" in word else 2)
        if word.partition("=")[0] in options and not re.search(
            allowed.A_DEPLOYMENT, words[:end][-1]
        ):
            return words[start:end], [*words[:start], *words[end:]]
    return [], words


def in_compose(words: list[str]) -> int:
    """How many words at its start run the rest in one of the project's own containers."""
    found = re.match(allowed.IN_COMPOSE, " ".join(word.replace(" ", "_") for word in words) + " ")
    return found[0].count(" ") if found and not re.search(allowed.A_DEPLOYMENT, found[1]) else 0


def is_suggested(worked: Step, failed: Step, output: str) -> bool:
    """Whether the error spelled out this step, with a name that is not from our own lists."""
    new_words = [word for word in worked.words if word not in failed.words]
    free = [word for word in new_words if "/" in word and not re.match(r"\.?venv/", word)]
    return bool(free) and worked.text in output


def may_move(step: Step, kind: str, directory: str, roots: Sequence[str]) -> bool:
    """Whether running the step in that directory keeps its target."""
    inside = [_within(directory, root) for root in roots]
    relative = next((path for path in inside if path is not None), None)
    if relative is None or re.search(allowed.A_DEPLOYMENT, relative):
        return False
    words = _launched(step.words)
    runs_a_script = re.fullmatch(rf"{allowed.INTERPRETER}|go|cargo|dotnet", _name(words[0]))
    return is_everyday(words) or bool(runs_a_script and kind in allowed.ABOUT_THE_DIRECTORY)


def only_reads(words: Sequence[str]) -> bool:
    """Whether the command is known to change nothing."""
    if any(map(_runs_more, words)):
        return False
    program = syntax.program_key(list(words))
    is_wrapped = syntax.unwrap(list(words)) != list(words)
    if is_wrapped or program not in programs.READERS:
        return bool(re.match(allowed.GH_READS, " ".join(words)))
    does_more = programs.DOES_MORE_WITH.get(program)
    return not (does_more and any(re.match(does_more, word) for word in words[1:]))


def _runs_more(word: str) -> bool:
    rest = re.sub(rf"{allowed.THE_TOP}|{allowed.JAVA_HOME}|\$\((?:go env GOPATH|pwd)\)", "", word)
    return "$(" in rest or "`" in rest


def _after(step: Step, directory: str, roots: Sequence[str]) -> str:
    """Where a `cd` leads. Empty where that cannot be told."""
    top = roots[0] if roots else ""
    home = re.match(allowed.HOME, top)
    target = re.sub(allowed.THE_TOP, lambda _: top, "".join(step.words[1:2]))
    target = re.sub(r"^(?:~|\$HOME)(?=/)", lambda _: home[0] if home else "$", target)
    if not target or target[0] in "-~" or "$" in target or "`" in target:
        return ""
    return posixpath.normpath(posixpath.join(_posix(directory), _posix(target)))


def _posix(path: str) -> str:
    """The path as Git Bash writes it: `D:\\app` is `/d/app`."""
    return re.sub(r"^([A-Za-z]):", lambda drive: "/" + drive[1].lower(), path.replace("\\", "/"))


def _within(directory: str, root: str) -> str | None:
    directory, root = _posix(directory), _posix(root).rstrip("/")
    is_inside = bool(root) and f"{directory}/".startswith(f"{root}/")
    return directory[len(root) :] if is_inside else None


def _sets_up(step: Step) -> bool:
    if step.words[0] == "export" or all(map(syntax.is_assignment, step.words)):
        return all(_is_safe_variable(word) for word in step.words if word != "export")
    variables, words = _split_variables(step.words)
    words = without_package(_launched(words))[1]
    is_listed = re.fullmatch(allowed.SET_UP, " ".join([_trusted_name(words[0]), *words[1:]]))
    return bool(is_listed) and all(map(_is_safe_variable, variables))


def _is_safe_variable(assignment: str) -> bool:
    name, _, value = assignment.partition("=")
    if name == "PATH":
        folders = [folder for folder in value.split(":") if folder not in ("$PATH", "${PATH}")]
        return all(map(_is_trusted_folder, folders))
    return bool(re.fullmatch(allowed.VARIABLES, assignment))


def _is_trusted_folder(folder: str) -> bool:
    is_scratch = folder.startswith(("/tmp/", "/var/tmp/")) and folder.count("/") < 5
    is_listed = re.fullmatch(f"{allowed.IN_THE_PROJECT}|{allowed.INSTALLED}", folder)
    return bool(is_listed) and not is_scratch and "/../" not in folder


def _split_variables(words: list[str]) -> tuple[list[str], list[str]]:
    count = 0
    while count < len(words) - 1 and syntax.is_assignment(words[count]):
        count += 1
    return words[:count], words[count:]


def _launched(words: list[str]) -> list[str]:
    """The command that is left when variables and launchers are taken off its front."""
    words = _split_variables(words)[1]
    while True:
        plain = [word.replace(" ", "_") or "_" for word in words[1:]]
        line = " ".join([_trusted_name(words[0]), *plain])
        launcher = re.match(rf"(?:{allowed.LAUNCHER}) (?=[^\s-])", line + " ")
        if not launcher:
            return words
        words = words[launcher[0].count(" ") :]


def _name(program: str) -> str:
    return re.sub(r"\.(?:exe|cmd|bat)$", "", syntax.program_name(program))


def _trusted_name(program: str) -> str:
    """A program's name, if it is on PATH or in a usual folder. Else the whole path."""
    folder = program.rpartition("/")[0]
    is_wrapper_script = program in ("./gradlew", "./mvnw")
    is_trusted = not folder or is_wrapper_script or _is_trusted_folder(folder)
    return _name(program) if is_trusted else program


def is_everyday(words: list[str]) -> bool:
    """Whether it is work that harms nothing: reading, a check, or the like."""
    if only_reads(words) or re.match(allowed.EVERYDAY, " ".join([_name(words[0]), *words[1:]])):
        return True
    return bool(_check_kind(words))


def _check_kind(words: list[str]) -> str:
    runs = [run for _, run in runs_of(" ".join(word.replace(" ", "_") for word in words)) if run]
    is_alone = len(runs) == 1 and not re.search(r"deploy|publish|release|push", " ".join(words[:4]))
    return runs[0].kind if is_alone and not _has_another_target(words) else ""


def _has_another_target(words: list[str]) -> bool:
    """Whether a task runner is given more than checks, as in `make db-reset test`."""
    if not re.fullmatch(r"g?make|just|task|rake|gradlew?|mvnw?", _name(words[0])):
        return False
    plain = [word for before, word in zip(words, words[1:]) if not before.startswith("-")]
    targets = [word for word in plain if re.fullmatch(r"\w[\w:-]*", word)]
    parts = re.split(r"[:_-]", "-".join(targets))
    is_listed = all(re.fullmatch(f"clean|package|{allowed.OF_A_CHECK}", part) for part in parts)
    return len(targets) > 1 and not is_listed


def _why_step_is_held(
    failed: Step, worked: Step, kind: str, is_example: bool, is_prepared: bool
) -> str:
    old_variables, old = _split_variables(failed.words)
    new_variables, new = _split_variables(worked.words)
    changed = set(old_variables) ^ set(new_variables)
    if _check_kind(_launched(new)):
        changed -= {one for one in new_variables if re.fullmatch(allowed.FOR_A_TEST, one)}
    if not all(map(_is_safe_variable, changed)):
        return ANOTHER_SETTING
    if old == new:
        return "" if _only_adds_quotes(failed, worked) else OTHER_ARGUMENTS
    if kind == messages.BLOCKED:  # Whoever blocked the command meant its look-alikes too.
        return ANOTHER_PROGRAM
    if (length := in_compose(new)) and _check_kind(_launched(new[length:])):
        new = new[length:]
    if kind == messages.MISSING_PROGRAM:
        new = _as_installed(new, old[0])
    has_new_head = old[0] != new[0] or old[: -len(_launched(old))] != new[: -len(_launched(new))]
    if has_new_head:
        old, new = _launched(_without_wrapper(old, new, kind)), _launched(new)
        old, new = _as_compose(old), _as_compose(new)
        if not _is_same_program(old, new, kind):
            return ANOTHER_PROGRAM
    if _keeps_arguments(old, new, kind):
        return ""
    is_set_otherwise = old_variables != new_variables or is_prepared
    is_incidental = has_new_head or is_set_otherwise or kind in (messages.GLOB, messages.SYNTAX)
    is_harmless = is_everyday(new) or re.fullmatch(allowed.INTERPRETER, _name(new[0]))
    added = [word for word in new if word.startswith("-") and word not in old]
    usual = (
        f"{allowed.ABOUT_OUTPUT}|{allowed.TEST_EXTRAS}"
        if _check_kind(new) == "test"
        else allowed.ABOUT_OUTPUT
    )
    has_new_flags = not all(re.fullmatch(usual, flag) for flag in added)
    is_tolerated = is_incidental and is_harmless and (only_reads(new) or not has_new_flags)
    return "" if is_tolerated and not is_example else OTHER_ARGUMENTS


def _as_installed(words: list[str], missing: str) -> list[str]:
    """The command by the missing program's name, if it runs the project's own build of that."""
    name = re.escape(missing)
    own = rf"(?:(?:{allowed.PROJECTS_OWN_BUILD})|go run \./cmd/){name} "
    found = re.match(own, " ".join(words[:3]) + " ")
    return [missing, *words[found[0].count(" ") :]] if found else words


def _only_adds_quotes(failed: Step, worked: Step) -> bool:
    pairs = zip(reversed(failed.written), reversed(worked.written))
    return all(old == new or not set(new).isdisjoint("'\"\\") for old, new in pairs)


def _without_wrapper(old: list[str], new: list[str], kind: str) -> list[str]:
    """Take off a wrapper of one or two plain words, which is missing or refuses everyday work."""
    is_at_fault = kind in (messages.MISSING_PROGRAM, messages.BAD_ARGUMENTS)
    if not is_at_fault or re.search(allowed.CONFINING, _name(old[0])):
        return old
    length = 2 if old[1:2] == ["proxy"] else 1
    is_plain = old[length : length + 1] == new[:1] and syntax.unwrap(old) == old
    is_git = re.match(r"git (?:push|pull|fetch|tag|branch|switch)\b|make\b|gh ", " ".join(new))
    is_harmless = is_everyday(_launched(new)) or is_git or re.fullmatch(allowed.INTERPRETER, new[0])
    return old[length:] if is_plain and is_harmless else old


def _as_compose(words: list[str]) -> list[str]:
    return ["docker", "compose", *words[1:]] if words[0] == "docker-compose" else words


def _is_same_program(old: list[str], new: list[str], kind: str) -> bool:
    before, after = _trusted_name(old[0]).removeprefix("./"), _trusted_name(new[0])
    if after.removeprefix("./") == before and (after == new[0] or "/" not in after):
        # By its path, a program gets round an alias or a wrapper that was put there on purpose.
        is_installed = re.fullmatch(allowed.INSTALLED, new[0].rpartition("/")[0])
        return not is_installed or kind == messages.MISSING_PROGRAM or is_everyday(new)
    is_family = any(
        re.fullmatch(one, before) and re.fullmatch(one, after) for one in allowed.SIBLINGS
    )
    if is_family and (kind in allowed.COULD_NOT_START or is_everyday(new)):
        return True
    return kind != messages.PERMISSION and _check_kind(old) == _check_kind(new) != ""


def _keeps_arguments(old: list[str], new: list[str], kind: str) -> bool:
    before, after = _arguments(old), _arguments(new)
    changed = [word for word in (*before, *after) if (word in before) != (word in after)]
    program = _name(new[0])
    harmless = f"{allowed.ABOUT_OUTPUT}|{allowed.HARMLESS_ARGUMENTS.get(program, '(?!)')}"
    if kind == messages.BAD_ARGUMENTS and all(
        re.fullmatch(allowed.PRESENTATION, one) for one in changed
    ):
        harmless += f"|{allowed.PRESENTATION}"
    if kind == messages.BAD_ARGUMENTS and _check_kind(old) == _check_kind(new) == "test":
        harmless += f"|{allowed.TEST_EXTRAS}"
    kept = [
        [word for word in words if not re.fullmatch(harmless, word)] for words in (before, after)
    ]
    if kept[0] == kept[1] or _only_names_a_directory(before, after, new):
        return True
    if is_everyday(old) and _arguments(without_package(new)[1]) == before:
        return True
    if (
        _check_kind(old)
        and re.sub(allowed.OF_THE_BUILD, "", " ".join(["", *after])).split() == before
    ):
        return True
    if kind == messages.BAD_ARGUMENTS and len(changed) == 2 and _are_synonyms(*changed):
        return True
    if only_reads(old) and only_reads(new):
        return _reads_the_same(before, after)
    if is_everyday(new) and len(changed) == 2 and _is_same_path(*changed):
        return True
    known = re.split(r"[\s:_./-]+", " ".join(old))
    parts = re.split(r"[\s:_./-]+", " ".join(after))
    is_plain_check = all(part in known or re.fullmatch(allowed.OF_A_CHECK, part) for part in parts)
    is_plain_check = is_plain_check or (program, after) == ("tsc", ["--noEmit"])
    is_another_way = kind in allowed.IS_MISSING or _name(old[0]) != program
    is_same_check = _check_kind(old) == _check_kind(new) != ""
    return is_another_way and is_same_check and is_plain_check and len(after) < 3


def _are_synonyms(one: str, other: str) -> bool:
    is_its_plural = len(one) > 3 and one.removesuffix("s") == other.removesuffix("s")
    return is_its_plural or any(
        re.fullmatch(row, one) and re.fullmatch(row, other) for row in allowed.SYNONYMS
    )


def _arguments(words: list[str]) -> list[str]:
    """Its arguments, with one spelling for what package managers spell differently."""
    if _name(words[0]) not in programs.NODE_PACKAGE_MANAGERS:
        return words[1:]
    rest = words[2:] if words[1:2] == ["run"] else words[1:] or ["install"]
    return ["install" if word in ("i", "add") else word for word in rest if word != "--"]


def _only_names_a_directory(before: list[str], after: list[str], new: list[str]) -> bool:
    line = " ".join(after)
    rest = re.sub(r"(?:-C|--prefix|--cwd|--dir|--directory|--project)[ =]\w[\w./-]*", "", line)
    is_inside = ".." not in line.replace("./...", "") and not re.search(allowed.A_DEPLOYMENT, line)
    return rest.split() == before and is_inside and is_everyday([new[0], *before])


def _reads_the_same(before: list[str], after: list[str]) -> bool:
    """Whether the same is read. Flags may change, and a path may be spelled another way."""
    for previous, word in zip(["", *after], after):
        is_value = previous.startswith("-") and not re.match(r"[~/]|\.\w|\.\./", word)
        is_known = word in before or word.startswith(("-", "+", "%")) or word in (".", "")
        if not (is_known or is_value or any(_is_same_path(old, word) for old in before)):
            return False
    return True


def _is_same_path(one: str, other: str) -> bool:
    """Whether it is one file from two directories, or the default branch by its other name."""
    if one.replace("master", "main") == other.replace("master", "main"):
        return True
    shorter, longer = sorted((one.lstrip("./"), other.lstrip("./")), key=len)
    return bool(shorter) and longer.endswith("/" + shorter)
