"""Ask an Ollama server for JSON that follows a schema."""

from __future__ import annotations

import ipaddress
import json
import re
import socket
import threading
import time
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar
from urllib.parse import urlsplit

from claude_signals.base.errors import SignalsError
from claude_signals.base.redaction import masked_line
from claude_signals.base.text import one_line
from claude_signals.services.programs import Foreign

_T = TypeVar("_T")

_USUAL_PORT = 11434
_CLOUD = "ollama.com"
_CONTEXT_TOKENS = 4096
_ANSWER_TOKENS = 400
_THINKING_TOKENS = 2048  # For a model that cannot turn thinking off, such as gpt-oss.
# No token is shorter than a byte, so this fits in any script. The rest is for the chat template.
MOST_PROMPT_BYTES = _CONTEXT_TOKENS - _ANSWER_TOKENS - 300
_MOST_REPLY_BYTES = 1 << 20
_SECONDS_TO_CONNECT = 0.5
_SECONDS_TO_GREET = 2.0
_LISTEN_ADDRESSES = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}

_always_thinking: set[str] = set()  # The models that have shown so in this process.

# Stock macOS Python has LibreSSL, and urllib3 says so when it is imported. It works all the same.
warnings.filterwarnings("ignore", "urllib3 v2.* only supports OpenSSL")


class Unavailable(SignalsError):
    """Another try may work."""


class Unusable(SignalsError):
    """This answer is of no use, but the next question may fare better."""


class OutOfTime(SignalsError):
    """The deadline came first."""


class Server(NamedTuple):
    scheme: str
    host: str
    port: int
    prefix: str = ""
    login: str = ""  # For a server behind a proxy, as `name:password@`.

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    def url(self, path: str) -> str:
        return f"{self.scheme}://{self.login}{self}{self.prefix}{path}"

    @property
    def is_loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"


def parse_address(text: str) -> Server:
    """As Ollama reads OLLAMA_HOST, except that an address to listen on means this machine."""
    text = text.strip().strip("\"'")
    has_scheme = "://" in text
    if text in ("::", "::1"):
        text = f"[{text}]"
    parts = urlsplit(text if has_scheme else f"http://{text}")
    if parts.scheme not in ("http", "https") or "\\" in parts.netloc:
        raise ValueError(text)
    usual = {"http": 80, "https": 443}[parts.scheme] if has_scheme else _USUAL_PORT
    try:
        port = parts.port or usual
    except ValueError:
        port = usual
    host = parts.hostname or ""
    login = "".join(parts.netloc.rpartition("@")[:2])
    return Server(
        parts.scheme, _LISTEN_ADDRESSES.get(host, host), port, parts.path.rstrip("/"), login
    )


def _is_listening(server: Server) -> bool:
    def connect() -> None:
        socket.create_connection((server.host, server.port), _SECONDS_TO_CONNECT).close()

    try:
        _before(time.monotonic() + _SECONDS_TO_GREET, connect)
    except (OSError, ValueError, OutOfTime):
        return False
    return True


def greet(server: Server) -> str:
    """Return its version. This tells a server that is absent or hung from a slow model."""
    if not _is_listening(server):
        raise Unavailable(f"Ollama is not running at {server}")
    import requests  # noqa: F401  (Loading it must not count against the server.)

    try:
        _, reply = _request(server, "/api/version", None, time.monotonic() + _SECONDS_TO_GREET)
    except OutOfTime:
        raise Unavailable(f"Ollama at {server} does not answer") from None
    return one_line(str(reply.get("version", "")), 40)


def remote_host(server: Server, model: str, deadline: float) -> str:
    """Return the host that the server passes this model's prompts on to, or an empty text."""
    name = _short_name(model)
    if name.endswith((":cloud", "-cloud")):
        return _CLOUD
    if not _is_listening(server):
        raise Unavailable(f"Ollama is not running at {server}")
    # A copy, or a model made from a cloud model, can have any name.
    status, reply = _request(server, "/api/tags", None, deadline)
    if status not in (200, 404):  # What has no list of models is no Ollama, and has no cloud.
        raise _failure(server, model, status, str(reply.get("error", "no list of models")))
    for listed in reply.get("models") or ():
        is_remote = isinstance(listed, dict) and listed.get("remote_host")
        if is_remote and _short_name(str(listed.get("name"))) == name:
            return masked_line(str(listed["remote_host"]), 80)
    return ""


def _short_name(model: str) -> str:
    """As `name:tag`, without the registry and namespace, which can be left out."""
    name = model.strip().lower().rpartition("/")[2]
    return name if ":" in name else f"{name}:latest"


def chat(server: Server, model: str, prompt: str, schema: Foreign, deadline: float) -> Foreign:
    """Return the model's whole answer, by the monotonic `deadline`."""
    if not _is_listening(server):
        raise Unavailable(f"Ollama is not running at {server}")
    thinks = model in _always_thinking
    extra = _THINKING_TOKENS if thinks else 0
    limits = {"num_ctx": _CONTEXT_TOKENS + extra, "num_predict": _ANSWER_TOKENS + extra}
    question = {
        "model": model,
        "messages": [{"role": "user", "content": prompt}],
        "format": schema,
        "stream": False,
        "think": "low" if thinks else False,
        "truncate": False,
        "options": {"temperature": 0, **limits},
    }
    status, reply = _request(server, "/api/chat", question, deadline)
    message, error = reply.get("message"), str(reply.get("error", "not a chat reply"))
    if status != 200 or not isinstance(message, dict):
        refuses_level = thinks and status == 400 and "think" in error
        raise _thinks_too_long(model) if refuses_level else _failure(server, model, status, error)
    is_whole = reply.get("done_reason", "stop") == "stop" and reply.get("done") is not False
    if message.get("thinking") and not (is_whole and message.get("content")):
        if not thinks:
            _always_thinking.add(model)
            return chat(server, model, prompt, schema, deadline)
        if not message.get("content"):
            raise _thinks_too_long(model)
    if not is_whole:
        raise Unusable("it was cut off")
    # A server too old to know `truncate` drops the start of the prompt, and shows it only here.
    read = reply.get("prompt_eval_count")
    if isinstance(read, int) and read >= limits["num_ctx"]:
        raise Unusable("the prompt did not fit the model's context")
    return _object_in(str(message.get("content")))


def _thinks_too_long(model: str) -> SignalsError:
    return SignalsError(
        f"{model} cannot turn thinking off, and spends its tokens on that;"
        " set analyzer.model to another model"
    )


def _failure(server: Server, model: str, status: int, error: str) -> SignalsError:
    if status == 404:
        return SignalsError(f"Ollama at {server} has no model {model}; run `ollama pull {model}`")
    if status == 400 and re.search("context (length|size)", error):
        return Unusable("the prompt did not fit the model's context")
    kind = Unavailable if status in (200, 408, 429) or status >= 500 else SignalsError
    return kind(f"Ollama at {server} answered {status}: {masked_line(error, 120)}")


def _request(server: Server, path: str, body: object, deadline: float) -> tuple[int, Any]:
    import requests

    def exchange() -> tuple[int, Any]:
        with requests.Session() as session:
            # Neither a proxy nor a redirect may take the evidence to a host that nobody named.
            session.trust_env = not server.is_loopback
            response = session.request(
                "GET" if body is None else "POST",
                server.url(path),
                json=body,
                stream=True,
                allow_redirects=False,
                timeout=max(deadline - time.monotonic(), 0) + 0.5,
            )
            content = bytearray()
            for chunk in response.iter_content(1 << 16):
                content += chunk
                if len(content) > _MOST_REPLY_BYTES:
                    break
            return response.status_code, _object_in(content.decode("utf-8", "replace"))

    try:
        return _before(deadline, exchange)
    except OSError as error:  # Its text may quote the URL, and so a password.
        raise Unavailable(f"the request to {server} failed ({type(error).__name__})") from None


def _object_in(text: str) -> Foreign:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def _before(deadline: float, work: Callable[[], _T]) -> _T:
    """A socket's timeout covers neither a name look-up nor a reply that trickles in."""
    results: list[_T] = []
    failures: list[Exception] = []

    def attempt() -> None:
        try:
            results.append(work())
        except Exception as error:
            failures.append(error)

    thread = threading.Thread(target=attempt, daemon=True)
    thread.start()
    thread.join(min(max(deadline - time.monotonic(), 0), threading.TIMEOUT_MAX))
    if results:
        return results[0]
    raise failures[0] if failures else OutOfTime()
