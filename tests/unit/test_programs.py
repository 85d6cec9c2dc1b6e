"""What a program's name tells, and which output a hook passes over."""

import pytest

from claude_signals.base.exchange.call import HookCall
from claude_signals.base.redaction import MASK, redact
from claude_signals.base.text import without_escapes, without_local_paths
from claude_signals.hooks import hint
from claude_signals.services import git
from claude_signals.shell import safety, syntax
from claude_signals.shell.command_errors import error_of
from claude_signals.transcripts.events import Event
from claude_signals.transcripts.tools import call_from_payload
from support.turns import configure


def is_worth_judging(command, output):
    return hint.went_wrong(Event("tool", tool="Bash", status="ok", target=command, text=output))


@pytest.mark.parametrize("command", ["sort x", "base64 f", "ps aux", "df h", "curl localhost"])
def test_a_utility_has_no_subcommand(command):
    assert syntax.program_keys(command) == command.split()[:1]


@pytest.mark.parametrize(
    "command", ["uniq a b", "base64 f -o g", "ack x --pager=sh", "gsed wout f", "gfind a -delete"]
)
def test_a_reader_that_is_told_to_do_more_does_not_only_read(command):
    assert not safety.only_reads(command.split())


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("curl -sS https://api.example | tail", "curl: (6) Could not resolve host: api.example"),
        ("touch /srv/a; true", "touch: /srv/a: Read-only file system"),
        ("ls docs | head", "ls: cannot access 'docs': Not a directory"),
        ("env tool | tail", "env: tool: No such file or directory"),
    ],
)
def test_hooks_and_scans_both_find_a_known_wording_behind_exit_code_0(command, output):
    payload = {"tool_name": "Bash", "tool_input": {"command": command}}
    payload.update(hook_event_name="PostToolUse", tool_response={"stdout": output})
    assert is_worth_judging(command, output)
    assert error_of(call_from_payload(payload))


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("cat a.py", "    except OSError as error:\n        fail()"),
        ("grep -rn error src 2>&1 | head", "src/a.py:4: error = None"),
        ("./report", "Wrote scripts/pretty.csv"),
    ],
)
def test_a_hook_passes_over_ordinary_output(command, output):
    assert not is_worth_judging(command, output)


def test_a_hook_masks_the_persons_patterns_without_having_read_its_settings(home):
    configure(home, "redaction: {patterns: ['ACME-[0-9]+']}")
    call = HookCall({"cwd": str(home.project)})
    assert redact("see ACME-12") == f"see {MASK}"
    assert call.reply(to_person="see ACME-34") == {"systemMessage": f"see {MASK}"}


def test_git_is_never_taken_from_the_project(home, monkeypatch):
    home.repository()
    (home.project / "git").write_text("#!/bin/sh\necho refs/heads/planted\n")
    (home.project / "git").chmod(0o755)
    monkeypatch.chdir(home.project)
    monkeypatch.setenv("PATH", f".:{home.env['PATH']}")
    assert git.current_branch(str(home.project)) == "main"


def test_escapes_go_and_their_text_stays():
    link = "\x1b]8;;https://a.example\x1b\\docs\x1b]8;;\x1b\\"
    assert without_escapes(f"\x1b[1;31mred\x1b(B\x1b[m {link}") == "red docs"


def test_only_whole_folders_are_taken_out_of_paths(home):
    text = f"{home.project}/a.py {home.project}-old/b {home.project}.git in {home.project}."
    stripped = without_local_paths(text, str(home.project))
    assert stripped == "./a.py ~/project-old/b ~/project.git in .."
