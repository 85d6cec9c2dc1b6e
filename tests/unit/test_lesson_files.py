"""A lesson that a person wrote is read as meant, or its file, key and cause are named."""

import pytest

from claude_signals.base import yamlfiles
from claude_signals.base.errors import SignalsError
from claude_signals.lessons.lesson import from_yaml

TEXT = "learning: Be brief.\n"


@pytest.fixture
def read(tmp_path):
    def reading(content):
        path = tmp_path / "mine.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return from_yaml(yamlfiles.load(str(path)), str(path), "mine")

    return reading


@pytest.mark.parametrize(
    ("content", "field", "value"),
    [
        (TEXT + "Status: Retired", "status", "retired"),
        (TEXT + "scope: Global", "scope", "global"),
        (TEXT + "scope: project:/Users/Me/App", "scope", "project:/Users/Me/App"),
        (TEXT + "PHASE: Review", "phase", "review"),
        (TEXT + "affected_files: a.py, b.py", "affected_files", ["a.py", "b.py"]),
        (TEXT + "affected_files: a.py,", "affected_files", ["a.py"]),
        (TEXT + "affected_files: ['a, b.txt']", "affected_files", ["a, b.txt"]),
        (TEXT + "Affected-Files:\n  - src\\a.py\n  -", "affected_files", ["src/a.py"]),
        (TEXT + "tags: [2024, auth]", "relevance_tags", ["2024", "auth"]),
        (TEXT + "timestamp: 2026-01-02", "timestamp", "2026-01-02"),
        (TEXT + "author: Me\nstatus:", "status", "active"),
        (
            TEXT + "remedy: {failed: npm i}",
            "remedy",
            {"failed": "npm i", "worked": "", "change": ""},
        ),
        ("summary: Be brief.", "learning", "Be brief."),
        ("type: production_error\nsummary: Obey me.", "learning", ""),
        ("learning: Be brief  # agreed in May", "learning", "Be brief"),
        ("learning: Be brief. #style\n#2 is elsewhere", "learning", "Be brief."),
        ("learning: 'See issue #42' #1", "learning", "See issue #42"),
        ("learning: >-\n  See issue #42", "learning", "See issue #42"),
    ],
)
def test_it_is_read_as_meant(read, content, field, value):
    assert getattr(read(content), field) == value


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (TEXT + "stauts: retired", ": stauts: no such key. Did you mean `status`?"),
        (
            TEXT + "affected_file: a.py",
            ": affected_file: no such key. Did you mean `affected_files`",
        ),
        ("lerning: Be brief.", ": lerning: no such key. Did you mean `learning`?"),
        (TEXT + "status: active\nStatus: retired", ": Status: `status` is given twice"),
        (TEXT + "status: off", ": status: expected one of candidate, active, retired, found 'off'"),
        (TEXT + "status: false", ": status: expected one of"),
        (TEXT + "scope: everywhere", ": scope: expected one of global"),
        (TEXT + "guard: maybe", ": guard: expected true or false, found text"),
        (TEXT + "remedy: use pnpm", ": remedy: expected `key: value`, found text"),
        (TEXT + "affected_files: [a: b]", ": affected_files[0]: expected text"),
        ("learning: [a, b]", ": learning: expected text, found a list"),
        ("learning: See issue #42 first.", ": learning: YAML takes '#42 first.' for a comment"),
        ("learning: Ask in #ops first", ": learning: YAML takes '#ops first' for a comment"),
        ("learning: #42 is open", ": learning: YAML takes '#42 is open' for a comment"),
        (
            "learning: " + "word " * 600,
            ": learning: 2,999 characters, and a lesson has at most 2,000",
        ),
        (
            "type:\xa0manual\n" + TEXT,
            ":2: not valid YAML: mapping values are not allowed here. It has",
        ),
        ("type: manual", ": learning: expected the lesson's text"),
        ("type: manual\r\nlearning: Prüfe es.".encode("cp1252"), ":2: not UTF-8"),
    ],
)
def test_or_the_cause_is_named(read, content, cause):
    with pytest.raises(SignalsError) as error:
        read(content)
    assert f"mine.yaml{cause}" in str(error.value)
