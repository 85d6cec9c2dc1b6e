"""Load the rows of known errors: ours from `rows/`, and those that the person wrote.

A hook cannot afford to parse them all. So they are indexed once, by their cues, into one cached
file, and a row is parsed only when some output holds one of its cues.
"""

from __future__ import annotations

import json
import os
import re
from functools import cache

from claude_signals.base import files, paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Final, Literal, TypedDict

    from claude_signals.shell.messages import ErrorKind

    Reach = Literal["machine", "project", "moment"]

    class Conditions(TypedDict, total=False):
        """Every key must hold. In a list, one entry is enough."""

        files: list[str]  # In the folder, or above it within the repository.
        no_files: list[str]
        programs: list[str]  # On PATH.
        platform: list[str]  # As in sys.platform.
        shell: list[str]  # The name in $SHELL.
        words: list[str]  # What `{word}` is.
        moved: bool  # The shell is not at the top of the project.

    class Variant(TypedDict):
        when: Conditions
        advice: str

    class Wording(TypedDict):
        text: str
        command: str  # It proves the cause only under such a step.

    class Guard(TypedDict):
        word: str
        matches: str

    class _Required(TypedDict):
        id: str
        cues: list[str]
        message: str | list[str | Wording]
        title: str
        cause: str
        advice: str

    class Fields(_Required, total=False):
        """A row as it is written. docs/known-errors.md describes each field."""

        kind: ErrorKind
        command: str
        unless_command: str
        line: str
        unless_line: str
        output: str
        unless_output: str
        word_is: Literal["program", "argument", "repeated_path", "step"]
        words: list[str]
        each_word: bool
        only_failed: bool
        in_scripts: bool
        fallback: bool
        obvious: bool
        reach: Reach
        family: str
        cure: str
        chance: str
        guards: list[Guard]
        when: Conditions
        variants: list[Variant]
        off: bool

    class _Index(TypedDict):
        stamp: str
        cues: dict[str, dict[str, list[int]]]  # By its longest word, each cue with its rows.
        problems: list[str]


# What a cause is true of. One of the moment, such as a stale branch, is true of neither for long.
MACHINE: Final = "machine"
PROJECT: Final = "project"
MOMENT: Final = "moment"

MISSING_PROGRAM = "{missing_program}"
_ROWS = os.path.join(os.path.dirname(__file__), "rows")
_ONLY_WORDS = bytes(code if bytes([code]).isalnum() else 32 for code in range(256))

# Wordings in the common locales. A row names them in a cue or an expression.
# fmt: off
_PHRASES = {
    "{command_not_found}": (
        "command not found", "Kommando nicht gefunden", "Befehl nicht gefunden",
        "commande introuvable", "orden no encontrada", "no se encontró la orden",
        "comando não encontrado", "comando non trovato", "команда не найдена",
        "nie znaleziono polecenia", "opdracht niet gevonden", "未找到命令", "指令找不到",
        "命令找不到", "コマンドが見つかりません", "명령어를 찾을 수 없음",
    ),
    "{no_such_file}": (
        "No such file or directory", "Datei oder Verzeichnis nicht gefunden",
        "Aucun fichier ou dossier de ce", "No existe el fichero o el directorio",
        "No existe el archivo o el directorio", "Arquivo ou diretório inexistente",
        "Arquivo ou diretório não encontrado", "File o directory non esistente",
        "Нет такого файла или каталога", "没有那个文件或目录", "沒有此一檔案或目錄",
        "そのようなファイルやディレクトリはありません", "그런 파일이나 디렉터리가 없습니다",
    ),
}
# fmt: on
_CUES = {
    **_PHRASES,
    MISSING_PROGRAM: (*_PHRASES["{command_not_found}"], ": not found", "env: ", "to run command"),
}
_PARTS = {
    # Many rows share this one, so that it is compiled once.
    MISSING_PROGRAM: (
        r"(?:{shell}(?:command not found: (?=\S+$)"
        r"|(?:exec: )?(?=\S+ ?: (?:{command_not_found}|not found)))"
        r"|(?:(?:/usr/bin/)?env|g?timeout|nohup): (?:failed to run command )?['‘]?"
        r"(?=\S+: {no_such_file}))(?P<word>[A-Za-z][\w.+-]*)['’]?(?: ?:|$)"
    ),
    # As in `(eval):cd:1: `, `/bin/bash: line 3: `, `bash: ligne 1 : ` and `sh: 1: `.
    "{shell}": (
        r"(?:\(eval\)|-?(?:[^:]{0,80}/)?(?:zsh|bash|dash|sh)(?:\.exe)?)(?::[a-z]+|: eval|: -c)?"
        r"(?:: ?(?:[^\s:\d]{1,8} ?)?\d+(?: 行)? ?)?: "
    ),
    "{zsh}": r"(?:\(eval\)|zsh)(?::[a-z]+)?(?::\d+)?: ",
    "{git}": r"^git(?: -[Cc] \S+| --[\w-]+(?:=\S+)?)* ",  # Up to its subcommand.
    "{fatal}": r"(?:fatal|Schwerwiegend|致命错误|致命錯誤) ?: ",
}


class Row:
    """One cause. It trusts its fields: `own_rows.check` is for those that a person wrote."""

    def __init__(self, fields: Fields) -> None:
        self.id = fields["id"]
        self.kind = fields.get("kind", "other")
        self.cues = [one.lower() for cue in fields["cues"] for one in _CUES.get(cue, (cue,))]
        message = fields["message"]
        wordings: list[str | Wording] = [message] if isinstance(message, str) else message
        self.messages = [
            (one, "") if isinstance(one, str) else (one["text"], one["command"]) for one in wordings
        ]
        self.is_about_a_program = message == MISSING_PROGRAM
        self.command = fields.get("command", "")
        self.unless_command = fields.get("unless_command", "")
        self.line = fields.get("line", "")
        self.unless_line = fields.get("unless_line", "")
        self.output = fields.get("output", "")
        self.unless_output = fields.get("unless_output", "")
        self.word_is = fields.get("word_is", "program" if self.is_about_a_program else "")
        self.words = fields.get("words", [])
        self.each_word = fields.get("each_word", self.is_about_a_program or self.word_is == "step")
        self.only_failed = fields.get("only_failed", False)
        self.in_scripts = fields.get("in_scripts", False)
        self.fallback = fields.get("fallback", False)
        self.obvious = fields.get("obvious", False)
        self.title = fields["title"]
        self.cause = fields["cause"]
        self.advice = fields["advice"]
        self.reach = fields.get("reach", PROJECT)
        self.family = fields.get("family", "")
        self.cure = fields.get("cure", "")
        self.chance = fields.get("chance", "")
        self.guards = fields.get("guards", [])
        self.when = fields.get("when", {})
        self.variants = fields.get("variants", [])
        self.off = fields.get("off", False)

    def key(self, word: str) -> str:
        """Return the fingerprint, which is equal for one cause."""
        if self.is_about_a_program:  # As when a script, and not the command itself, lacks it.
            return f"{word}: command not found"
        return f"{self.id} {word}" if self.each_word else self.id

    def scope(self, word: str) -> str:
        """Return a name for the failures that the same words fit."""
        names_it = "{word}" in self.title + self.advice
        return f"({self.id} {word})" if names_it else f"({self.id})"


@cache
def compiled(expression: str, is_ascii: bool = False) -> re.Pattern[str]:
    """Return a row's expression, with its named parts filled in.

    Text that `is_ascii` needs no wording in another script, and those are slow to compile.
    """
    for name, part in _PARTS.items():
        expression = expression.replace(name, part)
    for name, wordings in _PHRASES.items():
        wanted = filter(str.isascii, wordings) if is_ascii else wordings
        expression = expression.replace(name, f"(?:{'|'.join(wanted)})")
    return re.compile(expression, re.MULTILINE)


def cues_in(text: str) -> dict[str, list[int]]:
    """Return the cues that the text holds, each with the numbers of its rows."""
    lowered = text.lower()
    by_word = _indexed()[0]["cues"]
    words = by_word.keys() & _words(lowered)
    found = {cue: rows for word in words for cue, rows in by_word[word].items() if cue in lowered}
    # Those in other scripts have no word. One character is much the quicker to look for.
    for cue, rows in by_word.get("", {}).items():
        if cue[0] in lowered and cue in lowered:
            found[cue] = rows
    return found


@cache
def row_at(number: int) -> Row:
    """Return a row by its place in the order of trial."""
    return Row(json.loads(_indexed()[1][number]))


@cache
def rows() -> dict[str, Row]:
    """Return every row by its id, in the order of trial."""
    return {row.id: row for row in map(row_at, range(len(_indexed()[1])))}


def own_folder() -> str:
    return paths.data_dir("known-errors")


def problems() -> list[str]:
    """Return what is wrong with each of the person's rows that had to be left out."""
    return _indexed()[0]["problems"]


def version() -> str:
    """Return a text that changes with any row. A process that lives long reads them again here."""
    if _indexed()[0]["stamp"] != _stamp():
        for cached in (_indexed, row_at, rows, _hash):
            cached.cache_clear()
    return _hash()


@cache
def _hash() -> str:
    from claude_signals.base.text import short_hash

    return short_hash(*map(bytes.decode, _indexed()[1]))


def _words(text: str) -> list[str]:
    return text.encode("ascii", "replace").translate(_ONLY_WORDS).decode().split()


def _files(folder: str) -> list[str]:
    return [f"{folder}/{name}" for name in files.names_in(folder) if not name.startswith(".")]


def _stamp() -> str:
    sources = (__file__, *_files(_ROWS), *_files(own_folder()))
    return " ".join([_ROWS, *(os.path.basename(path) + files.stamp(path) for path in sources)])


@cache
def _indexed() -> tuple[_Index, list[bytes]]:
    """Return the index, and each row as a line of JSON."""
    path, stamp = paths.cache_dir("known-errors.jsonl"), _stamp()
    try:
        with open(path, "rb") as file:
            first, *lines, _ = file.read().split(b"\n")
        index: _Index = json.loads(first)
        if index["stamp"] == stamp:
            return index, lines
    except (OSError, ValueError):
        pass
    written, found = _written()
    index = {"stamp": stamp, "cues": _by_longest_word(map(Row, written)), "problems": found}
    lines = [json.dumps(fields).encode() for fields in written]
    try:
        files.write_atomic(path, b"\n".join([json.dumps(index).encode(), *lines, b""]))
    except OSError:
        pass  # Without a cache it is only slower.
    return index, lines


def _written() -> tuple[list[Fields], list[str]]:
    """Return the rows in the order of trial, and the problems. The person's replace ours by id."""
    from claude_signals.shell.known import own_rows

    ours: dict[str, Fields] = {}
    for path in _files(_ROWS):
        ours.update((fields["id"], fields) for fields in json.loads(files.read_text(path)))
    own, found = own_rows.read(_files(own_folder()), ours)
    added = [fields for row_id, fields in own.items() if row_id not in ours]
    written = [*added, *(own.get(row_id, fields) for row_id, fields in ours.items())]
    return sorted(written, key=lambda fields: fields.get("fallback", False)), found


def _by_longest_word(ordered: Iterable[Row]) -> dict[str, dict[str, list[int]]]:
    index: dict[str, dict[str, list[int]]] = {}
    for number, row in enumerate(ordered):
        for cue in row.cues:
            word = max(_words(cue), key=len, default="")
            index.setdefault(word, {}).setdefault(cue, []).append(number)
    return index
