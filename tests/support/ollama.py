"""The real Ollama with a tiny model, and a stand-in for faults."""

import json
import socket
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support import TOOLS, require
from support.home import wait_until

MODEL = "smol"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def _is_open(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def real_ollama(folder, models=None):
    """Yields the URL of a server that has SmolLM2-135M-Instruct as MODEL."""
    program = require(TOOLS / "ollama/bin/ollama")
    port = free_port()
    env = {
        "HOME": str(folder),
        "OLLAMA_HOST": f"127.0.0.1:{port}",
        "OLLAMA_MODELS": str(models or require(TOOLS / "ollama-models/ready").parent),
        "OLLAMA_NO_CLOUD": "1",
        "OLLAMA_NOPRUNE": "1",
    }
    with open(folder / "ollama.log", "wb") as log:
        server = subprocess.Popen([program, "serve"], env=env, stdout=log, stderr=log)
    try:
        wait_until(lambda: server.poll() is not None or _is_open(port))
        assert server.poll() is None, (folder / "ollama.log").read_text()
        yield f"http://127.0.0.1:{port}"
    finally:
        server.terminate()
        server.wait()


def reply(content, **fields):
    """What Ollama sends for a whole answer."""
    text = content if isinstance(content, str) else json.dumps(content)
    message = {"role": "assistant", "content": text}
    return 200, {"message": message, "done": True, "done_reason": "stop", **fields}


def words_for(request, **overrides):
    """An answer that follows the request's schema."""
    shapes = request["format"]["properties"]
    words = {k: f"Model's {k}." if v["type"] == "string" else [] for k, v in shapes.items()}
    return {**words, **overrides}


class FaultyOllama(ThreadingHTTPServer):
    """`answer(request)` gives a status and a body, or None for a reply that trickles for ever."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.answer = lambda request: reply(words_for(request))
        self.greets = True
        self.listing = (200, {"models": []})
        self.closed = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closed.set()
        self.shutdown()
        self.server_close()

    def prompts(self):
        return [request["messages"][0]["content"] for request in self.requests]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        answer = self.server.listing if self.path == "/api/tags" else (200, {"version": "0.24.0"})
        self._send(answer if self.server.greets else None)

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self._send(self.server.answer(request))

    def _send(self, answer):
        self.send_response(answer[0] if answer else 200)
        self.send_header("Location", self.path)
        self.end_headers()
        try:
            while not answer and not self.server.closed.wait(0.05):
                self.wfile.write(b" ")
            self.wfile.write(json.dumps(answer and answer[1]).encode())
        except OSError:
            pass

    def log_message(self, *_):
        pass


def save_pattern(home, program="python", times=2, cwd=None, days_ago=0):
    """Sessions that give the model a pattern to comment on."""
    for _ in range(times):
        session = home.session(days_ago, cwd).prompt("Run it")
        session.bash(f"{program} x.py", f"bash: {program}: command not found", 127)
        home.save(session.bash(f"{program}3 x.py", "ok").reply("Done."))
