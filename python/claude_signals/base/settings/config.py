"""Load and validate settings. A bad value is reported, and its default stands in."""

from __future__ import annotations

import codecs
import copy
import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from types import GenericAlias
from typing import Annotated, Any

import msgspec

from claude_signals import __version__
from claude_signals.base import files, locks, paths, redaction, yamlfiles
from claude_signals.base.errors import SignalsError
from claude_signals.base.exchange import announcements, snapshot
from claude_signals.base.settings.setting import EXPRESSIONS, ValueType
from claude_signals.base.settings.table import SETTINGS, defaults
from claude_signals.base.text import one_line, short_hash

_SECTIONS = {key.rsplit(".", up)[0] for key in SETTINGS for up in range(1, key.count(".") + 1)}
_ONLY_QUIETER = "a project can only make hooks quieter, so this is ignored; set it for yourself."
_NOTHING_IS_STORED = "Until redaction.patterns can be read, no session is read or stored."
# The switches of the hooks that keep a session's words.
_KEEPERS_OF_TEXT = (
    "handoff.enabled", "compound.enabled", "drift.enabled", "memory.self_heal", "velocity.notice",
)  # fmt: skip
_MASKING_NEWS = "redaction-"


@dataclass
class Config:
    values: dict[str, Any] = field(default_factory=defaults)
    origins: dict[str, str] = field(default_factory=dict)  # The file that set each key.
    problems: list[str] = field(default_factory=list)  # Unreadable files and bad values.
    warnings: list[str] = field(default_factory=list)  # Keys that were ignored.
    masking_problem: str = ""  # While there is one, no text from a session may be stored.

    def __getitem__(self, key: str) -> Any:
        return self.values[key]

    def for_project(self, project: str) -> Config:
        """Return these settings with the project's `.claude/signals.yaml` on top."""
        if not project:
            return self
        path = paths.config_files(project)[-1]
        overlooked = _overlooked([path])
        if not (overlooked or os.path.isfile(path)):
            return self
        merged = copy.deepcopy(self)
        merged.warnings += overlooked
        if os.path.isfile(path):
            merged.apply(path, from_project=True)
        return merged

    def apply(self, path: str, from_project: bool = False) -> None:
        try:
            content = _read(path)
        except SignalsError as error:
            self._refuse(str(error), masks=not from_project and _has_unpublished_patterns(path))
            return
        personal = dict(self.values)
        for key, value in _flatten(content):
            masks = not from_project and key.lower().startswith("redact")
            if key in _SECTIONS:
                self._refuse(f"{path}: {key}: expected a section with keys under it.", masks)
            elif key not in SETTINGS and masks:
                self._refuse(f"{path}: {unknown_key(key)}", masks)
            elif key not in SETTINGS:
                self.warnings.append(f"{path}: {unknown_key(key)}")
            elif from_project and not SETTINGS[key].per_project:
                self.warnings.append(f"{path}: {key}: a project cannot set this; it is ignored.")
            elif from_project and self._switches_back_on(key, value):
                self.warnings.append(f"{path}: {key}: you switched this off, so it stays off.")
            elif problem := _problem_with(key, value):
                self._refuse(f"{path}: {problem}", masks)
            elif from_project and SETTINGS[key].is_louder(value, personal[key]):
                self.warnings.append(f"{path}: {key}: {_ONLY_QUIETER}")
            else:
                self.values[key] = _plain(value)
                self.origins[key] = path

    def _refuse(self, problem: str, masks: bool) -> None:
        if masks:
            problem = self.masking_problem = f"{problem} {_NOTHING_IS_STORED}"
        self.problems.append(problem)

    def _switches_back_on(self, key: str, value: object) -> bool:
        if key == "protocols":  # Each of them overrides the switch for all.
            return self._is_switched_off("visibility.auto_retro")
        return value is True and self._is_switched_off(key)

    def _is_switched_off(self, key: str) -> bool:
        return key in self.origins and self.values[key] is False


def load() -> Config:
    config = Config()
    for path in filter(os.path.exists, paths.config_files()):
        config.apply(path)
    config.warnings += _overlooked(paths.config_files())
    if config.problems:
        _keep_privacy_settings(config)
    redaction.use_personal_patterns(config["redaction.patterns"])
    return config


def _overlooked(used: list[str]) -> list[str]:
    """A warning for each file that looks like one of these and is not read."""
    folder, name = os.path.split(used[-1])
    stem = name.partition(".")[0]
    alike = rf"(?i){stem}(\.(ya?ml|json[c5]?|toml|ini|txt|rtf))+"
    found = (f"{folder}/{one}" for one in files.names_in(folder) if re.fullmatch(alike, one))
    present = list(filter(os.path.exists, used))
    return [
        f"{path}: this file is not read. Settings belong in {used[-1]}."
        for path in found
        if os.path.exists(path) and not any(os.path.samefile(path, one) for one in present)
    ]


def _keep_privacy_settings(config: Config) -> None:
    """Hooks and the worker carry on. A typo must not make them store what was to be kept out."""
    published = snapshot.read("settings").get("values", {})
    for key in ("redaction.patterns", "scope_rules.ignore_paths"):
        if key in published and key not in config.origins:
            config.values[key] = published[key]


def _has_unpublished_patterns(path: str) -> bool:
    """Return whether a file that does not parse may ask for more masking than is in force."""
    try:
        text = re.sub(r"(?m)^\s*#.*", "", files.read_text(path)).replace("\0", "")
    except OSError:
        return True
    if not (section := re.search(r"(?is)\bredact\w*(.*?)(?:\n[a-z_.]+:|\Z)", text)):
        return False
    rest = section[1]
    for pattern in snapshot.read("settings").get("values", {}).get("redaction.patterns", []):
        rest = rest.replace(json.dumps(pattern), "").replace(f"'{pattern}'", "")
    return "patterns" not in rest or any(map(str.isalnum, rest.replace("patterns", "", 1)))


def _plain(value: object) -> object:
    """Built-in types instead of ruamel's, with text for keys."""
    if isinstance(value, dict):
        value = {str(name): item for name, item in value.items()}
    return json.loads(json.dumps(value))


def publish(config: Config, project: str = "") -> None:
    """Give hooks the person's settings, or those of a project that has a file of its own."""
    stamps = snapshot.config_stamps(project)
    if project and not stamps[-1]:
        snapshot.publish("settings", project, {})
    else:
        values = config.for_project(project).values
        if config.masking_problem:
            values = {**values, **dict.fromkeys(_KEEPERS_OF_TEXT, False)}
        content = {"version": __version__, "project": project, "stamps": stamps, "values": values}
        snapshot.publish("settings", project, {**content, "only_quieter": True})
    _announce_masking_problem(config.masking_problem)


def _announce_masking_problem(problem: str) -> None:
    """Once for each state of the config files, and not after it was mended."""
    key = f"{_MASKING_NEWS}{short_hash(*snapshot.config_stamps())}"
    for waiting in files.names_in(paths.data_dir("announcements", "waiting")):
        if waiting.startswith(_MASKING_NEWS) and waiting != key:
            announcements.withdraw(waiting)
    if problem:
        announcements.post(key, f"Signals: {problem}")


def publish_everywhere(config: Config) -> None:
    """Also to each project with a file of its own, whose settings rest on the person's."""
    publish(config)
    for path in snapshot.everywhere("settings"):
        if project := files.read_json(path).get("project"):
            publish(config, project)


def nested(values: dict[str, Any]) -> dict[str, Any]:
    """In the shape of the config file."""
    content: dict[str, Any] = {}
    for key, value in values.items():
        _put(content, key, value)
    return content


def _put(section: dict[str, Any], key: str, value: object) -> None:
    *parents, name = key.split(".")
    for parent in parents:
        if not isinstance(section.get(parent), dict):
            section[parent] = {}
        section = section[parent]
    section[name] = value


def set_value(key: str, text: str) -> None:
    """Write one setting to config.yaml, keeping the rest of the file, and tell the hooks."""
    if key not in SETTINGS:
        raise SignalsError(unknown_key(key))
    value: object = text
    if not isinstance(SETTINGS[key].default, str):
        try:
            value = json.loads(text)
        except ValueError:
            pass
    if problem := _problem_with(key, value):
        raise SignalsError(problem)
    with locks.locked(paths.data_dir("locks", "config")):
        _write(paths.config_files()[-1], key, value)
        publish_everywhere(load())


def _write(path: str, key: str, value: object) -> None:
    content = yamlfiles.load(path) if os.path.exists(path) else {}
    # YAML has nowhere to hang the comments of a file that holds nothing else.
    lines = files.read_text(path).splitlines() if os.path.exists(path) and not content else []
    comments = "".join(f"{line}\n" for line in lines if line.lstrip().startswith("#"))
    if key in content:  # Spelled with dots.
        content[key] = value
    else:
        _put(content, key, value)
    files.write_atomic(path, comments + yamlfiles.dumps(content))


def _read(path: str) -> dict[str, Any]:
    if not path.endswith(".json"):
        return yamlfiles.load(path)
    try:
        if os.path.getsize(path) > yamlfiles.MAX_BYTES:
            raise SignalsError(f"{path}: larger than the limit of 1 MiB for a config file.")
        with open(path, "rb") as file:
            data = file.read()
        content = json.loads(data) if data.strip(codecs.BOM_UTF8 + b" \t\r\n") else {}
    except UnicodeDecodeError:
        raise SignalsError(f"{path}: not UTF-8. Save it as UTF-8.") from None
    except json.JSONDecodeError as error:
        raise SignalsError(f"{path}:{error.lineno}: not valid JSON: {error.msg}.") from None
    except ValueError:
        raise SignalsError(f"{path}: a number has too many digits.") from None
    except RecursionError:
        raise SignalsError(f"{path}: nesting is too deep.") from None
    except OSError as error:
        raise SignalsError(f"{path}: cannot be read: {error.strerror}.") from None
    if not isinstance(content, dict):
        raise SignalsError(f"{path}: expected a JSON object.")
    return content


def _flatten(content: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in content.items():
        key = f"{prefix}{name}"
        if isinstance(value, dict) and key in _SECTIONS:
            yield from _flatten(value, key + ".")
        elif value is not None and key != "version":
            yield key, value


def unknown_key(key: str) -> str:
    import difflib

    close = difflib.get_close_matches(key[:99], [*SETTINGS, *_SECTIONS], n=1, cutoff=0.75)
    return f"{one_line(key)}: no such setting." + (f" Did you mean {close[0]}?" if close else "")


def accepts(kind: ValueType, value: Any) -> bool:
    try:
        checked = msgspec.convert(_plain(value), _annotation(kind))
        return kind is not EXPRESSIONS or all(map(re.compile, checked))
    except (
        ValueError,
        TypeError,
        RecursionError,
        OverflowError,
        msgspec.ValidationError,
        re.error,
    ):
        return False


def _annotation(kind: ValueType) -> Any:
    if kind.item:
        item = _annotation(kind.item)
        name = _annotation(kind.name) if kind.name else str
        return GenericAlias(kind.base, (name, item) if kind.base is dict else (item,))
    limits: dict[str, Any] = kind.limits
    return Annotated[kind.base, msgspec.Meta(**limits)]


def _problem_with(key: str, value: Any) -> str:
    """Why the value cannot be used as it was typed; empty if it can."""
    is_patterns = key == "redaction.patterns"
    if not accepts(SETTINGS[key].type, value):
        expected = f"{key}: expected {SETTINGS[key].type.expected}"
        found = redaction.masked_line(_sketch(value), 60)
        return f"{expected}." if is_patterns else f"{expected}, found {found}."  # It may be secret.
    for number, text in enumerate(value if is_patterns else (), 1):
        if not re.sub(r"[\t\n\r]", "", text).isprintable():
            return (
                f"{key}: entry {number} holds an invisible character, as \\b is in double quotes."
                " Use single quotes in YAML, or double the backslash."
            )
    return ""


def _sketch(value: object, depth: int = 2) -> str:
    """As JSON spells it, without going down a value that is nested absurdly."""
    if isinstance(value, dict):
        return "a section"
    if isinstance(value, list):
        return f"[{', '.join(_sketch(item, depth - 1) for item in value[:9]) if depth else '…'}]"
    return json.dumps(value, ensure_ascii=False, default=str)
