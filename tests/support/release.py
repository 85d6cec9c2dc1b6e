"""Release 0.1.0, out of the repository's history, working in a test's home."""

import json
import os
import subprocess

import pytest

from support import ROOT

COMMIT = "90f002b"


class Release:
    def __init__(self, home):
        self.home = home
        self.root = home.path.parent / "release"
        self.root.mkdir()
        archive = ["git", "-c", "safe.directory=*", "-C", ROOT, "archive", COMMIT]
        packed = subprocess.run(archive, capture_output=True)
        if packed.returncode and not os.environ.get("CI"):
            pytest.skip("this copy has no git history")
        subprocess.run(["tar", "-xC", self.root], input=packed.stdout, check=True)

    def exec(self, program, *arguments, **options):
        return self.home.exec(self.root / program, *arguments, **options).stdout

    def run(self, *arguments, **options):
        return self.exec("bin/signals", *arguments, **options)

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options))
