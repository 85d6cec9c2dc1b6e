import textwrap

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from claude_signals.recovery.emulator import BACKLOG, Emulator, TerminalLog
from claude_signals.recovery.screen import Screen
from support import SHARED, needs_shared
from support.terminal import OVERLOADED, PERMISSION_PROMPT, RULE, screen

RECORDED = {
    "api-error-429-no-retry": "error (rate_limit)",
    "api-error-429": "error (rate_limit)",
    "api-error-529": "error (overload)",
    "api-error-billing": "error (billing)",
    "api-retry-early": "working",
    "api-retry-overloaded": "working",
    "api-retry-rate-limit": "working",
    "background-agent": "working",
    "compacted": "idle",
    "compacting-auto": "working",
    "compacting": "working",
    "context-limit-reached": "context-pressure (context_limit)",
    "idle-after-turn": "idle",
    "idle-default-mode": "idle",
    "idle": "idle",
    "interrupted-early-prompt-restored": "idle",
    "interrupted-text": "idle (interrupted)",
    "interrupted-tool": "idle (interrupted)",
    "low-context-auto-compact-next": "idle",  # Claude Code will compact by itself.
    "low-context-autocompact-off": "context-pressure (context_low)",
    "low-context-percent": "idle",
    "permission-prompt": "input-waiting (permission)",
    "permission-rejected": "idle (interrupted)",
    "question": "input-waiting (question)",
    "queued-prompt": "working",
    "recovered-by-rewake": "idle",
    "rewake-limit": "error (server_error)",
    "working-tool": "working",
    "working": "working",
}
INPUT_LINES = {
    "interrupted-early-prompt-restored": "Write the long report",
    "permission-prompt": None,
    "question": None,
}
FAILED = screen("❯ Go", f"∷ {OVERLOADED}")


def drawn(*chunks):
    emulator = Emulator(120, 50)
    for chunk in chunks:
        emulator.add(chunk)
        emulator.draw_for(60)
    return emulator.text()


def state(text):
    return str(Screen(text).reading())


@needs_shared
@pytest.mark.parametrize("render", [bytes.decode, drawn], ids=["pane", "log"])
def test_every_recorded_screen_is_classified(render):
    paths = (SHARED / "host/samples/screens").glob("*.txt")
    seen = {path.stem: Screen(render(path.read_bytes())) for path in paths}
    assert {name: str(one.reading()) for name, one in seen.items()} == RECORDED
    assert {name: one.typed for name, one in seen.items() if one.typed != ""} == INPUT_LINES


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (screen(f"∷ {OVERLOADED}", "❯ Again", "● Done."), "idle"),
        (screen(f"● {OVERLOADED}"), "idle"),
        (screen(f"❯ {OVERLOADED}"), "idle"),
        (screen("● It said:", f"  ∷ {OVERLOADED}", "  Context limit reached"), "idle"),
        (screen("● Bash(cat log)", f"  ⎿  {OVERLOADED}"), "idle"),
        (screen("● The footer reads", "  esc to interrupt"), "idle"),
        (screen("● So:", textwrap.indent(PERMISSION_PROMPT, "  ")), "idle (asked)"),
        (screen("● Shall I drop the table?", "✻ Baked for 2s"), "idle (asked)"),
        (screen("● Which one?", "", "  1. Drop it", "  2. Keep it"), "idle (asked)"),
        (screen("● Shall I drop it? That cannot be", "  undone."), "idle (asked)"),
        (screen("∷ You've hit your weekly limit", *["  ◻ A task"] * 90), "error (rate_limit)"),
        (screen("❯ Go", "  ⎿  Session limit reached ∙ resets 3pm"), "error (rate_limit)"),
        (screen("∷ Usage limit reached · Continuing automatically at 3pm"), "working"),
        (screen("✽ Noodling… (2s)", typed="and then", footer=""), "working"),
        (screen("❯ /compact [signals] Keep", "  ⎿  Compacted"), "idle (compacted)"),
        (f"{RULE}\n ❯ 1. Upgrade\n   2. Stop and wait for limit to reset", "input-waiting (menu)"),
        (FAILED + "\nme@host:~$ ", "unknown"),
        (PERMISSION_PROMPT + "me@host:~$ ", "unknown"),
        (f"{RULE}\n! \n{RULE}\n  ! for shell mode", "unknown"),
        ("❯ ", "unknown"),
        ("", "unknown"),
    ],
)
def test_only_the_live_end_of_the_screen_is_state(text, expected):
    assert state(text) == expected


@pytest.mark.parametrize("render", [str, lambda text: drawn(text.encode())], ids=["pane", "log"])
@pytest.mark.parametrize(
    ("shown", "typed"),
    [
        ("\x1b[7m \x1b[0m", ""),
        ("\x1b[7mr\x1b[0;2m\x1b[39mun the tests\x1b[0m", ""),
        ("\x1b[7mr\x1b[0mun the tests", "run the tests"),
        ("\x1b[7mx\x1b[0m", "x"),
        ("x\x1b[2myz\x1b[22m", "x"),
        ("\x1b[38;5;2m直して 🙂\x1b[38;2;2;2;2m!\x1b[0m", "直して 🙂!"),
        ("\n  second line", "second line"),
    ],
)
def test_a_faint_suggestion_is_told_from_typed_text(render, shown, typed):
    assert Screen(render(screen("● Done.", typed=shown))).typed == typed


def test_output_may_be_cut_anywhere():
    modern = "\x1b[?1049h\x1b[<u\x1b[>4;2m\x1b[?2026$p\x1b]0;✳ title\x07\x1bP>|tmux\x1b\\"
    output = (modern + FAILED).encode()
    assert drawn(*(bytes([byte]) for byte in output)) == drawn(FAILED.encode())


def test_leaving_the_alternate_screen_takes_the_input_line_away():
    assert state(drawn(f"\x1b[?1049h{FAILED}\x1b[?1049l".encode())) == "unknown"


def test_skipping_what_scrolls_away_leaves_the_same_screen():
    lines = [f"\x1b[31mline {number}\x1b[m\r\n".encode() for number in range(300)]
    lines.append(b"\x1b[3Aover")
    assert drawn(b"".join(lines)) == drawn(*lines)


def test_a_region_can_be_scrolled():
    assert drawn(b"a\nb\nc\nd\x1b[1;3r\x1b[2S").split("\n") == ["c", "", "", "d"]


@settings(deadline=None, max_examples=60, suppress_health_check=list(HealthCheck))
@given(st.lists(st.sampled_from([*"\x1b[]?;0129mHJSrPh\n\x07é", "\x1b[", "\x9b"]), max_size=40))
def test_a_redraw_mends_any_garbage(garbage):
    redraw = "\x18\x07\x1bc\x1b[20h" + FAILED
    assert state(drawn("".join(garbage).encode(), redraw.encode())) == "error (overload)"


def test_a_log_is_followed_through_truncation_rotation_and_a_flood(tmp_path):
    path = tmp_path / "terminal.log"
    log = TerminalLog(str(path))

    def current():
        return state(next(text for text in iter(log.screen, None) if text))

    path.write_text(FAILED)
    assert current() == "error (overload)"
    path.write_text(screen("● Emptied, and written again past the old end." * 5))
    assert current() == "idle"
    path.rename(tmp_path / "terminal.log.1")
    path.write_text(PERMISSION_PROMPT)
    assert current() == "input-waiting (permission)"
    with path.open("a") as file:
        file.write("output\r\n" * BACKLOG + "\x1b[2J\x1b[H" + FAILED)
    assert current() == "error (overload)"


@pytest.mark.parametrize("how", ["renamed", "replaced", "emptied"])
def test_a_writer_that_only_draws_changes_is_followed_through_rotation(tmp_path, how):
    path = tmp_path / "terminal.log"
    log = TerminalLog(str(path))
    with path.open("wb", buffering=0) as writer:
        writer.write(FAILED.encode())
        log.screen()
        if how != "emptied":
            path.rename(tmp_path / "terminal.log.1")
        path.write_bytes(b"")
        keystroke = b"\x1b[4;3Hx"
        (path.write_bytes if how == "replaced" else writer.write)(keystroke)
    assert Screen(log.screen()).typed == "x"
