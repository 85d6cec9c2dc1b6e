"""The real `bd`, on MariaDB in place of its Dolt server."""

import itertools
import json
import os
import re
import select
import socket
import socketserver
import subprocess
import threading

import pytest

from support import TOOLS, require
from support.home import wait_until

_STAND_INS = """
CREATE DATABASE {name}; USE {name};
CREATE TABLE dolt_ignore(pattern VARCHAR(255) PRIMARY KEY, ignored BOOL);
CREATE TABLE dolt_status(table_name TEXT, staged BOOL, status TEXT);
CREATE PROCEDURE DOLT_ADD(a TEXT) BEGIN END;
CREATE PROCEDURE DOLT_COMMIT(a TEXT, b TEXT) BEGIN END;
CREATE PROCEDURE DOLT_COMMI4(a TEXT, b TEXT, c TEXT, d TEXT) BEGIN END;
"""
# MariaDB cannot overload a procedure. The new name is as long, so packet lengths still hold.
_COMMIT_WITH_AUTHOR = re.compile(rb"DOLT_COMMIT(?=\('-A?m', \?, '--author')")


class _Relay(socketserver.BaseRequestHandler):
    def handle(self):
        with socket.socket(socket.AF_UNIX) as database:
            database.connect(self.server.database_socket)
            other = {self.request: database, database: self.request}
            try:
                while True:
                    for source in select.select(list(other), [], [])[0]:
                        if not (data := source.recv(1 << 16)):
                            return
                        other[source].sendall(_COMMIT_WITH_AUTHOR.sub(b"DOLT_COMMI4", data))
            except ConnectionError:
                return


class Server:
    """MariaDB on a private socket, behind a relay on a free loopback port."""

    def __init__(self, folder):
        self.socket = str(folder / "socket")
        self._numbers = itertools.count(1)
        program = require("/usr/sbin/mariadbd")
        options = ["--no-defaults", f"--datadir={folder / 'data'}", "--innodb-log-file-size=4M"]
        options += ["--debug-no-sync", *(["--user=root"] if os.getuid() == 0 else [])]
        subprocess.run(["mariadb-install-db", *options, "--force"], check=True, capture_output=True)
        command = [program, *options, f"--socket={self.socket}", "--skip-networking"]
        command += ["--skip-grant-tables", "--innodb-flush-log-at-trx-commit=0"]
        command += ["--character-set-server=utf8mb4", "--collation-server=utf8mb4_bin"]
        self._process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        self._relay = socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Relay)
        self._relay.daemon_threads = True
        self._relay.database_socket = self.socket
        self.port = self._relay.server_address[1]
        threading.Thread(target=self._relay.serve_forever, args=(0.01,), daemon=True).start()

    def _sql(self, statements):
        client = ["mariadb", "--no-defaults", f"--socket={self.socket}", "-e", statements]
        return subprocess.run(client, capture_output=True, text=True)

    def new_database(self):
        wait_until(lambda: self._sql("SELECT 1").returncode == 0)
        name = f"t{next(self._numbers)}"
        done = self._sql(_STAND_INS.format(name=name))
        assert done.returncode == 0, done.stderr
        return name

    def stop(self):
        self._relay.shutdown()
        self._relay.server_close()
        self._process.kill()
        self._process.wait()


class Beads:
    """Puts `bd` on the home's PATH. `init` sets Beads up in a git repository."""

    def __init__(self, home, server):
        self.home = home
        self.server = server
        (home.bin / "bd").symlink_to(require(TOOLS / "beads/bin/bd"))
        home.env["BD_DISABLE_METRICS"] = "1"

    def init(self, project=None):
        """Like any `bd init`, this makes a commit."""
        place = ("-p", self.server.new_database(), "--server-port", self.server.port)
        self.home.exec("bd", "init", "-q", "--skip-hooks", "--skip-agents", *place, cwd=project)

    def run(self, *arguments, project=None):
        return json.loads(self.home.exec("bd", "--json", *arguments, cwd=project).stdout)

    def tickets(self, project=None):
        return self.run("list", "--all", "--limit=0", project=project)

    def comments(self, ticket_id, project=None):
        return [one["text"] for one in self.run("comments", ticket_id, project=project) or []]


@pytest.fixture(scope="session")
def beads_server(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("db"))
    yield server
    server.stop()


@pytest.fixture
def beads(home, beads_server):
    return Beads(home, beads_server)
