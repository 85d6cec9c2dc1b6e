"""The forms in which production errors arrive."""

import gzip
import json
import traceback

import pytest
from hypothesis import given
from hypothesis import strategies as st

from claude_signals.base.errors import SignalsError
from claude_signals.lessons.imports import error_logs, streams, tracebacks
from claude_signals.lessons.imports.error_logs import ErrorLog

PYTHON = """\
Traceback (most recent call last):
  File "/srv/app/cart.py", line 12, in total
    return fetch(url)
  File "/usr/lib/python3/dist-packages/http.py", line 7, in fetch
    raise Refused(url)
http.Refused: order 123 was refused
"""
NODE = """\
2026-01-01T10:00:00Z error: TypeError: Cannot read properties of undefined (reading 'id')
    at Array.map (<anonymous>)
    at get (/srv/node_modules/x/index.js:1:2)
    at async Cart.total (file:///srv/app/cart.js:12:5)
    at /srv/app/main.js:3:1 {
  code: 7
}
"""
JAVA = """\
Exception in thread "main" java.lang.IllegalStateException: cart 9 is closed
\tat java.base/java.util.Objects.check(Objects.java:1)
\tat com.acme.Cart.total(Cart.java:12) ~[app.jar:1.0]
Caused by: java.io.IOException: gone
\tat com.acme.Store.read(Store.java:5)
\t... 3 more
"""
DOTNET = """\
Unhandled exception. System.NullReferenceException: Object reference not set.
   at Shop.Cart.Total(Int32 id) in /src/Cart.cs:line 12
"""
GO = """\
panic: runtime error: index out of range [5] with length 3

goroutine 1 [running]:
main.(*Cart).Total(...)
\t/srv/app/cart.go:12 +0x1d
exit status 2
"""
RUBY = """\
app/cart.rb:12:in 'Cart#total': undefined method 'id' for nil (NoMethodError)
\tfrom app/main.rb:3:in '<main>'
"""


@pytest.fixture
def read(tmp_path):
    def groups(content):
        path = tmp_path / "errors"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        log = ErrorLog()
        log.read(str(path))
        return [
            (group.count, group.sample.type, *(frame.file for frame in group.sample.frames[:1]))
            for group in log.groups.values()
        ]

    return groups


@pytest.mark.parametrize(
    "prefix", ["", "web-1  | ", "2026-01-01T10:00:00.123Z ", "Jan  1 10:00:00 host app[12]: "]
)
@pytest.mark.parametrize(
    ("text", "kind", "file"),
    [
        (PYTHON, "http.Refused", "/srv/app/cart.py"),
        (NODE, "TypeError", "/srv/app/cart.js"),
        (JAVA, "java.lang.IllegalStateException", "com/acme/Cart.java"),
        (DOTNET, "System.NullReferenceException", "/src/Cart.cs"),
        (GO, "panic", "/srv/app/cart.go"),
        (RUBY, "NoMethodError", "app/cart.rb"),
    ],
    ids=["python", "node", "java", "dotnet", "go", "ruby"],
)
def test_a_traceback_is_one_error_whatever_its_numbers(read, text, kind, file, prefix):
    log = f"INFO started\n{text}{text.replace('12', '47')}INFO we meet  at noon, no panic: ok\n"
    assert read("".join(prefix + line for line in log.splitlines(True))) == [(2, kind, file)]


def test_a_chain_counts_as_the_exception_that_got_out(read):
    try:
        try:
            {}["a"]
        except KeyError as error:
            raise ValueError("no price\nfor this item") from error
    except ValueError:
        assert read(traceback.format_exc() * 2) == [(2, "ValueError", __file__)]


def test_the_same_error_in_another_place_is_another_error(read):
    assert len(read(PYTHON + PYTHON.replace("cart.py", "tax.py"))) == 2


def test_a_traceback_that_was_cut_short_does_not_swallow_the_next(read):
    assert read(PYTHON[: PYTHON.index("http.Refused")] + PYTHON)[0][0] == 1


def test_a_very_deep_traceback_keeps_its_end(read):
    deep = PYTHON.replace(":\n", ":\n" + '  File "a.py", line 1, in f\n    f()\n' * 2000, 1)
    assert read(deep) == read(PYTHON)


@pytest.mark.parametrize(
    "encode",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace(" ", "\xa0"),
        lambda text: gzip.compress(text.encode()),
        lambda text: b"\xff\x00" + b"x" * 3_000_000 + b"\n" + text.encode(),
        lambda text: text.replace("http.Refused", "\x1b[35mhttp.Refused\x1b[0m"),
        lambda text: "\n".join(
            json.dumps({"log": line, "stream": "stderr"}) for line in text.splitlines(True)
        ),
    ],
    ids=["windows", "utf-16", "web page", "gzip", "junk", "colours", "docker"],
)
def test_however_the_log_was_saved(read, encode):
    assert read(encode(PYTHON)) == read(PYTHON)


@pytest.mark.parametrize(
    "layout",
    [
        json.dumps,
        lambda items: json.dumps(items, indent=2),
        lambda items: json.dumps({"events": items}) + "\n",
        lambda items: json.dumps({"data": items}, indent=2),
        lambda items: "\n".join(map(json.dumps, items)),
        lambda items: "\n".join(json.dumps(item, indent=2) for item in items),
    ],
    ids=["array", "indented", "wrapped", "wrapped and indented", "lines", "in a row"],
)
def test_however_the_events_are_laid_out(read, layout, monkeypatch):
    monkeypatch.setattr(streams, "LONGEST_LINE", 200)
    items = [{"level": "error", "message": f"job {n} timed out \ud83d"} for n in range(30)]
    assert read(layout([*items, {"level": "INFO", "message": "fine"}])) == [(30, "")]


@pytest.mark.parametrize(
    ("event", "expected"),
    [
        ({"level": 50, "err": {"message": "x", "stack": NODE}}, ("TypeError", "/srv/app/cart.js")),
        ({"levelname": "ERROR", "exc_info": PYTHON}, ("http.Refused", "/srv/app/cart.py")),
        ({"exception.stacktrace": GO.splitlines()}, ("panic", "/srv/app/cart.go")),
        ({"type": "KeyError", "message": "'a'", "file": "cart.py"}, ("KeyError", "cart.py")),
        ({"error": {"type": "Timeout"}}, ("Timeout",)),
        ({"level": "error", "exc_info": GO, "items": [{"id": 1}]}, ("panic", "/srv/app/cart.go")),
        ({"level": "error", "events": [{"error": {"type": "Timeout"}}]}, ("Timeout",)),
        ({"message": "OK", "data": [{"level": "info", "message": "fine"}]}, None),
        ({"level": 30, "msg": "fine"}, None),
        ({"type": "heartbeat"}, None),
    ],
)  # fmt: skip
def test_the_fields_of_common_loggers(read, event, expected):
    assert read(json.dumps(event) + "\n") == ([(1, *expected)] if expected else [])


def test_one_value_has_a_limit_and_an_array_has_none(read, monkeypatch):
    monkeypatch.setattr(streams, "LONGEST_LINE", 100)
    monkeypatch.setattr(streams, "_LARGEST_VALUE", 1000)
    events = [{"error": "broke"}] * 45
    assert read(json.dumps({"events": events})) == [(45, "")]
    assert read(json.dumps(events * 10)) == [(450, "")]
    with pytest.raises(SignalsError, match=r"errors:2: .* over the limit of 64 MiB"):
        read("\n" + json.dumps({"events": events + events[:6]}))


def test_an_error_in_another_encoding_is_left_out_rather_than_garbled(read):
    log = f"INFO Grüße\n{PYTHON}{NODE.replace('Cannot', 'Ungültig')}"
    assert read(log.encode("cp1252")) == read(PYTHON)


def test_an_events_own_fingerprint_decides(read):
    items = [{"message": text, "fingerprint": ["db"]} for text in ("slow", "gone")]
    items += [{"message": text, "fingerprint": ["{{ default }}"]} for text in ("slow", "gone")]
    assert [count for count, _ in read(json.dumps(items))] == [2, 1, 1]


def test_the_kinds_that_are_counted_are_bounded(read, monkeypatch):
    monkeypatch.setattr(error_logs, "MOST_GROUPS", 2)
    assert read(json.dumps([{"error": word} for word in "abcab"])) == [(2, ""), (2, "")]


KEYS = st.sampled_from(
    ("error", "exception", "values", "stacktrace", "frames", "type", "message", "level", "time",
     "events", "fingerprint", "filename")
)  # fmt: skip
LEAVES = st.none() | st.integers() | st.floats() | st.text(max_size=5) | st.just(PYTHON)


@given(st.recursive(LEAVES, lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner)))
def test_any_json_value_is_an_error_or_is_passed_over(value):
    assert all(crash.type or crash.message for crash in error_logs.crashes_in_json(value))


@given(st.lists(st.sampled_from((PYTHON + NODE + JAVA + GO + RUBY).split("\n"))))
def test_lines_from_several_writers_may_be_mixed(lines):
    assert len(list(tracebacks.crashes_in(lines))) <= len(lines)
