import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from claude_signals.base import redaction
from claude_signals.base.redaction import MASK, redact, rules
from claude_signals.base.redaction.rules import RULES
from claude_signals.shell.facts import distill
from claude_signals.transcripts import events
from support.secrets import EVERY_SHAPE, KEY_LINE, PEM, filled

READABLE = [
    "SyntaxError: Unexpected token: identifier",
    "error: unexpected token '}' at line 3",
    "KeyError: 'name'",
    "FATAL: password authentication failed for user postgres",
    "Permission denied (publickey,password).",
    "      --source-token string    the token to read with",
    "[dev/issue-63-credential-helper 15b80ac5] Defer the lookup",
    "--- PASS: TestParse (0.00s)",
    "pass=12 fail=0",
    "export GITHUB_TOKEN=$(gh auth token)",
    'curl -H "Authorization: Bearer $TOKEN" http://localhost:3000/a@b',
    "token: ${{ secrets.GITHUB_TOKEN }}",
    "echo $TOKEN | docker login --password-stdin registry.example",
    "max_tokens=4096 token_count=12 TOKEN_FILE=/run/token",
    "id = Column(Integer, primary_key=True)",
    "sorted(rows, key=len)",
    "password: string",
    '{"secret_scanning":{"status":"disabled"}}',
    "npm_config_user_agent_override is not set",
    "git checkout task-1234-rework-the-settings-page",
    "git clone git@example.com:team/repo.git",
    "ssh://git@example.com:22/team/repo.git",
    "commit 3f786850e387550fdab836ed7e6dc881de23001b\nsha256 " + "ab12" * 16,
    "docker run mysql -p3306:3306",
    "missing bearer authentication",
    "docker run -u 1000:1000 curlimages/curl && date -u +%H:%M",
    "curl http://localhost:3000?email=me@example.com",
    "echo y | gcloud auth login",
    "echo $out | grep login",
    "ssh-keygen -t ed25519 -N '' -f id",
    "const passwordInput = page.locator('#password')",
    "TokenExpiredError: jwt expired",
    '{"tokenCount": 12, "keyName": "a", "author": "Ann2 Smith", "passed": 3}',
    "PWD=/home/me/shop OLDPWD=/tmp GIT_ASKPASS=true",
    "cacheKey: 3f786850e387550fdab836ed7e6dc881de23001b",
    "session 0b9f6c1e-52a4-4c7e-9d3a-7f1e2b8c4d60 toolu_01A09q90qw90lq917835lq9",
    "pypi-publish-2024-release-notes and re_export_all_the_modules_v2",
    "`gh auth login --with-token <<<…` and `deploy --token [REDA…` fail",
    "error: invalid password=[redacted] for <url>",
]


def seeded(test):
    return seed(1)(settings(deadline=None, database=None, max_examples=200)(test))


def kept_of(output, command="./deploy"):
    event = events.Event(events.TOOL, "uuid", 0.0)
    event.tool, event.status, event.target, event.text = "Bash", events.ERROR, command, output
    distill(event)
    return event.target + event.text


@pytest.fixture(autouse=True)
def no_personal_patterns(monkeypatch):
    monkeypatch.setattr(redaction, "_personal_patterns", tuple)


@pytest.mark.parametrize("name", EVERY_SHAPE)
def test_a_secret_is_masked_and_the_words_around_it_stay(name):
    text, secret = EVERY_SHAPE[name]
    masked = redact(f"before\n{text}\nafter")
    assert secret not in masked and MASK in masked
    assert masked.startswith("before\n") and masked.endswith("\nafter")
    assert redact(masked) == masked


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.name)
def test_each_rule_masks_its_own_samples_without_help(rule, monkeypatch):
    cued_by = rules.cued_by

    def alone(text):
        return [one for one in cued_by(text) if one is rule]

    monkeypatch.setattr(redaction, "_rule_finder", lambda: alone)
    assert rule.samples
    for text, secret in map(filled, rule.samples):
        assert secret in "".join(redaction.secrets_in(text)), text


def test_an_error_that_repeats_the_commands_secret_loses_it_too():
    command, secret = filled("curl -su me:{} https://api.example")
    assert secret not in kept_of(f"curl: (67) {secret} was refused", command)


def test_a_line_is_masked_before_it_is_cut():
    text, secret = filled("it said\npostgres://app:{}@db")
    line = redaction.masked_line(text, text.index(secret) + 6)
    assert line.startswith("it said postgres://app:") and secret[:4] not in line


def test_a_personal_pattern_leaves_ids_alone():
    redaction.use_personal_patterns([r"\d{8}"])
    record = {"session_id": "12345678", "text": "12345678: forget les-12345678ab"}
    assert redaction.redact_all(record) == {**record, "text": f"{MASK}: forget les-12345678ab"}


@pytest.mark.parametrize("text", READABLE)
def test_ordinary_errors_and_commands_stay_readable(text):
    assert redact(text) == text


def test_a_personal_pattern_never_eats_the_mask():
    redaction.use_personal_patterns([r"[A-Z]{8}", r"x*"])
    assert redact(redact("id ABCDEFGH")) == f"id {MASK}"


shapes = st.sampled_from(list(EVERY_SHAPE.values()))
words = st.sampled_from([*READABLE, "token", "key:", "secret ", "'", '"', "=", " ", "\n", "日本"])
noise = st.lists(words | st.text(max_size=8), max_size=5).map("".join)


@seeded
@given(noise, shapes, noise)
def test_a_secret_is_gone_wherever_it_is_embedded(before, shape, after):
    assert shape[1] not in redact(f"{before}\n{shape[0]}\n{after}")


@seeded
@given(st.lists(noise | shapes.map(lambda shape: shape[0]), max_size=4).map("\n".join))
def test_redacting_twice_is_redacting_once(text):
    assert redact(redact(text)) == redact(text)


@seeded
@given(shapes, st.integers(0, 1600), st.integers(0, 900), st.sampled_from([" ", "\n"]))
def test_a_secret_is_gone_wherever_the_excerpt_is_cut(shape, before, after, gap):
    def padding(length):
        return (f"word{gap}" * length)[:length]

    text = f"{padding(before)}\n{shape[0]}\n{padding(after)}"
    assert shape[1][:10] not in kept_of(text, command=text)


def test_a_private_key_is_gone_when_both_its_ends_are_cut_off():
    unfinished = PEM.rpartition("\n")[0]
    assert KEY_LINE[:20] not in kept_of("line\n" * 400 + unfinished)
