"""Which line of a project's instructions is cited as the cause of a failing command."""

import pytest

from claude_signals.detect.causes import BLOCK_END, BLOCK_START, Sources

PYTEST = ("pytest -q tests/test_a.py", "", "uv run pytest -q tests/test_a.py")
PYTHON = ("python report.py", "python", "python3 report.py")
YARN = ("yarn install", "", "yarn install --ignore-engines")
BUILD = ("npm run build", "", "")
FLAG = ("grep -rP x src", "-rP", "")


@pytest.fixture
def sources(tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))

    def holding(text, name="CLAUDE.md"):
        (tmp_path / name).write_text(text)
        return Sources(str(tmp_path))

    return holding


@pytest.mark.parametrize(
    ("failure", "text", "line"),
    [
        (PYTEST, "# Shop\n\nRun the tests with `pytest`.", 3),
        (PYTEST, "Run the tests with pytest.", 1),
        (PYTEST, "Tests: `pytest tests/ -x`", 1),
        (PYTEST, "Don't forget to run `pytest`.", 1),
        (PYTEST, "Never commit without running `pytest`.", 1),
        (PYTEST, "Make sure `pytest` does not fail.", 1),
        (PYTEST, "Run `pytest` before you push if the build fails.", 1),
        (PYTEST, "Do not use tox. Use `pytest`.", 1),
        (PYTEST, "```bash\n# All of them\n$ CI=1 pytest --cov\n```", 3),
        (PYTEST, "Test:\r\n\r\n    pytest\r\n", 3),
        (PYTHON, "```python\nimport shop\n```\nThen `python other.py`.", 4),
        (PYTHON, "- **Report**: `make data && python report.py`", 1),
        (YARN, "Start with a yarn install, as usual.", 1),
        (YARN, "## Don't\n- `git push`\n## Do\n- `yarn install`", 4),
        (BUILD, "| Build | `npm run build -- --prod` |", 1),
        (FLAG, "Search with `grep -rP PATTERN .`", 1),
        (("go test ./cart/...", "", ""), "1. `go test -race ./...`", 1),
        (("./scripts/ci.sh fast", "./scripts/ci.sh", ""), "Run ./scripts/ci.sh.", 1),
    ],
)
def test_the_line_that_gives_the_command_is_cited(sources, failure, text, line):
    assert [cause.line for cause in sources(text).telling_to_run(*failure)] == [line]


@pytest.mark.parametrize(
    ("failure", "text"),
    [
        (PYTHON, "```python\nprint(1)\n```"),
        (PYTHON, "  ~~~ python title=a\npython = 3\n  ~~~"),
        (PYTHON, "```toml\npython = '^3.11'\n```"),
        (PYTHON, "- python is what this is written in, with python 3.11."),
        (PYTHON, "Use `python3`: `python` is not installed."),
        (PYTHON, "There is no `python` here."),
        (PYTHON, "Run `uv run python report.py`."),
        (PYTEST, "Run `python -m pytest`, or run poetry run pytest."),
        (PYTEST, "We like pytest, and `pytest-cov` and `pytest.ini`."),
        (PYTEST, "`pytest` on its own won't find the packages."),
        (YARN, "A bare `yarn install` does not work here."),
        (YARN, "`yarn install` fails on this version of Node."),
        (YARN, "Give `yarn install` the flag `--ignore-engines`."),
        (YARN, "Run `yarn install --ignore-engines --silent`."),
        (YARN, "Prefer `npm ci` rather than `yarn install`."),
        (YARN, "❌ `yarn install`"),
        (YARN, "**Never run:**\n\n- `yarn install`"),
        (YARN, f"{BLOCK_START}\n- Run `yarn install` twice.\n{BLOCK_END}"),
        (YARN, "- Run `yarn install` twice. <!-- signals:pat-1 -->"),
        (YARN, "Run `yarn test`, and `yarn`."),
        (BUILD, "Run `npm run test`."),
        (FLAG, "Search with `grep -r`."),
        (("python a.py", "", ""), "Run `python b.py`."),
        (("cat notes.txt", "", ""), "Read it with `cat`."),
    ],
)
def test_a_line_that_only_names_it_or_warns_of_it_is_not(sources, failure, text):
    assert sources(text).telling_to_run(*failure) == []


def test_a_script_is_cited_but_no_dependency_or_comment(sources):
    sources("#!/bin/sh\n# jest is slow\nif jest; then :; fi", "ci.sh")
    found = sources('{\n"jest": "^29",\n"test": "jest --ci",\n}', "package.json")
    cited = found.telling_to_run("jest a.js", "jest")
    assert list(map(str, cited)) == ["package.json:3", "ci.sh:3"]


def test_a_skill_is_cited_where_it_is_to_be_used(sources):
    found = sources("See docs/tidy.\nNever use /tidy on vendor.\nFinish with /tidy.")
    assert [cause.line for cause in found.telling_to_use("tidy")] == [3]


@pytest.mark.parametrize(
    ("text", "names_it"),
    [
        ("Our tests are for pytest, so go by that.", True),
        ("Test with `uv run pytest`.", False),
        ("A bare `pytest` fails.", False),
        ("Be brief.", False),
    ],
)
def test_a_reworded_line_still_names_the_command(sources, text, names_it):
    assert sources(text).still_names(PYTEST[0], PYTEST[2]) == names_it


def test_a_line_that_a_fix_added_is_never_cited_however_it_is_worded(home, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home.claude))
    theirs = "Set up with `yarn install`.\n"
    home.repository({"CLAUDE.md": theirs})
    (home.project / "CLAUDE.md").write_text(f"{theirs}`yarn install` wants Node 18: see .nvmrc.\n")
    home.git("commit", "-qam", "Name the version\n\nSignals-Fix: pat-0123456789/1")
    cited = Sources(str(home.project)).telling_to_run("yarn install")
    assert list(map(str, cited)) == ["CLAUDE.md:1"]
