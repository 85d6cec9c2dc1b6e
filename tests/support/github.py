"""The real `gh`, talking over a private socket to a stand-in for GitHub."""

import io
import json
import re
import socketserver
import tempfile
import threading
import time
import zipfile
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest

from support import TOOLS, require

REPOSITORY = "acme/shop"
_API = f"https://api.github.com/repos/{REPOSITORY}"


def stamp(seconds_ago):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - seconds_ago))


class _Handler(BaseHTTPRequestHandler):
    def respond(self):
        address = urlsplit(self.path)
        query = dict(parse_qsl(address.query))
        github, path = self.server.github, address.path.removeprefix("/api/v3")
        github.callers.add((self.headers["Host"], self.headers["Authorization"]))
        status, content = github.answer(self.command, path, query, self.body())
        root = f"https://{self.headers['Host']}{address.path.removesuffix(path)}"
        self.send_response(status)
        if isinstance(content, list):
            page, size = int(query.get("page", 1)), int(query.get("per_page", 30))
            if len(content) > page * size:
                following = f"{address.path}?{urlencode({**query, 'page': page + 1})}"
                self.send_header("Link", f'<https://{self.headers["Host"]}{following}>; rel="next"')
            content = content[(page - 1) * size : page * size]
        if not isinstance(content, bytes):
            self.send_header("Content-Type", "application/json")
            content = json.dumps(content).replace("https://api.github.com", root).encode()
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PATCH = respond

    def body(self):
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.headers.get("Transfer-Encoding") == "chunked":
            while size := int(self.rfile.readline(), 16):
                data += self.rfile.read(size + 2)[:size]
            self.rfile.readline()
        return json.loads(data or "{}")

    def log_message(self, *_):
        pass


class GitHub:
    """Puts `gh` on the home's PATH. `connect` gives a git repository its remote."""

    def __init__(self, home, folder):
        self.home = home
        self.repository = {"has_issues": True, "permissions": {"push": True}}
        self.issues = []
        self.review_comments = []
        self.runs = []
        self.requests = []
        self.callers = set()  # The host and the credentials of each request.
        self.broken = {}  # An expression for a request, and the status that it gets.
        self.server = socketserver.ThreadingUnixStreamServer(f"{folder}/socket", _Handler)
        self.server.github = self
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()
        settings = home.path / "gh"
        settings.mkdir()
        (settings / "config.yml").write_text(f'version: "1"\nhttp_unix_socket: {folder}/socket\n')
        (home.bin / "gh").symlink_to(require(TOOLS / "gh/bin/gh"))
        home.env.update(GH_CONFIG_DIR=str(settings), GH_TOKEN="dummy", GH_TELEMETRY="0")
        home.env["TMPDIR"] = folder  # Where an old `gh` keeps the logs of runs.

    def use_debians(self):
        """Debian 12 has gh 2.23, the oldest that Signals supports."""
        (self.home.bin / "gh").unlink()
        (self.home.bin / "gh").symlink_to(require(TOOLS / "gh-debian/usr/bin/gh"))

    def connect(self, project=None):
        self.home.git("remote", "add", "origin", f"https://github.com/{REPOSITORY}", cwd=project)

    def sign_in(self, *hosts):
        """Each host's token is its own name."""
        del self.home.env["GH_TOKEN"]
        logins = {host: {"oauth_token": host, "user": "me"} for host in hosts}
        (self.home.path / "gh/hosts.yml").write_text(json.dumps(logins))

    def add_issue(self, title, body="", labels=(), state="open"):
        fields = {"title": title, "body": body, "labels": list(labels), "state": state}
        self.issues.append({"number": len(self.issues) + 1, "comments": [], **fields})
        return self.issues[-1]

    def add_review_comment(self, body, association="MEMBER", **fields):
        number = len(self.review_comments) + 1
        comment = {
            "id": number,
            "body": body,
            "path": "src/cart.py",
            "user": {"login": "reviewer", "type": "User"},
            "author_association": association,
            "created_at": stamp(86400 - number),
            "html_url": f"https://github.com/{REPOSITORY}/pull/7#discussion_r{number}",
        }
        self.review_comments.append({**comment, **fields})

    def add_run(self, conclusion, log="", workflow=1, branch="main", step="Run tests"):
        """Each run is later than the one before. A log of None has expired."""
        number = 1001 + len(self.runs)
        run = {
            "id": number,
            "status": "completed",
            "conclusion": conclusion,
            "workflow_id": workflow,
            "head_branch": branch,
            "display_title": "Change the cart",
            "created_at": stamp(7200 - 10 * len(self.runs)),
            "run_started_at": stamp(7200 - 10 * len(self.runs)),
            "run_attempt": 1,
            "html_url": f"https://github.com/{REPOSITORY}/actions/runs/{number}",
            "jobs_url": f"{_API}/actions/runs/{number}/jobs",
            "log": log,
            "step": step,
        }
        self.runs.append(run)
        return run

    def answer(self, method, path, query, body):
        request = f"{method} {path.removeprefix(f'/repos/{REPOSITORY}')}".strip()
        self.requests.append(f"{request}?{urlencode(query)}".rstrip("?"))
        for expression, status in self.broken.items():
            if re.search(expression, self.requests[-1]):
                return status, {"message": "It went wrong"}
        issues = {str(issue["number"]): issue for issue in self.issues}
        runs = {str(run["id"]): run for run in self.runs}
        routes = {
            "GET": lambda: self.repository,
            "GET /issues": lambda: self._issues(query),
            "POST /issues": lambda: self.add_issue(**body),
            r"GET /issues/(\d+)": lambda n: issues[n],
            r"PATCH /issues/(\d+)": lambda n: issues[n].update(body) or issues[n],
            r"POST /issues/(\d+)/comments": lambda n: (
                issues[n]["comments"].append(body["body"]) or body
            ),
            "GET /pulls/comments": lambda: [
                one for one in self.review_comments if one["created_at"] >= query.get("since", "")
            ],
            "GET /actions/workflows": lambda: {"workflows": [_workflow(1), _workflow(2)]},
            r"GET /actions/workflows/(\d+)": lambda n: _workflow(int(n)),
            "GET /actions/runs": lambda: self._runs(query),
            r"GET /actions/runs/(\d+)": lambda n: runs[n],
            r"GET /actions/runs/(\d+)/jobs": lambda n: _jobs(runs[n]),
            r"GET /actions/runs/(\d+)/logs": lambda n: _archive(runs[n]),
            r"GET /actions/jobs/(\d+)/logs": lambda n: _log(runs[n]).encode(),
        }
        for expression, route in routes.items():
            if match := re.fullmatch(expression, request):
                try:
                    return 200, route(*match.groups())
                except LookupError:
                    return 410, {"message": "Gone"}
        return 404, {"message": "Not Found"}

    def _issues(self, query):
        labelled = [one for one in self.issues if query["labels"] in one["labels"]]
        return [one for one in labelled if query.get("state", "open") in ("all", one["state"])]

    def _runs(self, query):
        wanted = query["status"]
        runs = [run for run in self.runs[::-1] if wanted in (run["status"], run["conclusion"])]
        page, size = int(query.get("page", 1)), int(query["per_page"])
        return {"total_count": len(runs), "workflow_runs": runs[(page - 1) * size : page * size]}


def _workflow(number):
    return {"id": number, "name": {1: "CI", 2: "Release"}[number], "state": "active"}


def _jobs(run):
    ended = {"status": "completed", "conclusion": run["conclusion"]}
    steps = [{"name": run["step"], "number": 1, **ended}]
    return {"total_count": 1, "jobs": [{"id": run["id"], "name": "test", "steps": steps, **ended}]}


def _log(run):
    if run["log"] is None:
        raise LookupError
    lines = (f"2026-01-01T10:00:00.0000000Z {line}\n" for line in run["log"].splitlines())
    return "\ufeff" + "".join(lines)


def _archive(run):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        name = f"test/1_{run['step']}.txt" if run["step"] else "0_test.txt"
        archive.writestr(name, _log(run))
    return content.getvalue()


@pytest.fixture
def github(home):
    with tempfile.TemporaryDirectory() as folder:  # A socket's path must be short.
        stand_in = GitHub(home, folder)
        yield stand_in
        stand_in.server.shutdown()
        stand_in.server.server_close()
