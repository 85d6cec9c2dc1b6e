"""Task lists as people save them, and where spec-workflow keeps them."""

import json

import pytest

from claude_signals.recovery import tasks
from support.terminal import write_approval, write_tasks

LIST = "- [x] 1. Café\n  - [-] 1.1 Two\n- [ ] 2. Three\n"
SERVER = {"command": "npx", "args": ["-y", "@pimzino/spec-workflow-mcp@latest"]}
WITH_FLAG = {**SERVER, "args": [*SERVER["args"], "--no-shared-worktree-specs"]}


def read(home, content):
    data = content if isinstance(content, bytes) else content.encode()
    write_tasks(home.project, "").write_bytes(data)
    return tasks.read(str(home.project))


def test_tasks_are_counted_as_spec_workflow_counts_them(home):
    home.repository()
    (home.project / "sub folder").mkdir()
    counted = ["- [ ] 1. 直す", "  * [-] 2.1 b", "- [x] 3 c", "\t- [~] 8\\. d"]
    others = ["  - [ ] a checklist", "- [a](b) 2 links", "[1] 2019", "[a]: 12", "See [x] 3"]
    write_tasks(home.project, "").write_text("\n".join(counted + others))
    write_tasks(home.project, "xx", spec="finished")

    status = tasks.read(str(home.project / "sub folder"))

    assert (status.total_tasks, status.pending_tasks, status.completed_tasks) == (6, 1, 3)
    assert not status.work_complete and not status.problems
    assert tasks.read(str(home.project), spec="finished").work_complete


@pytest.mark.parametrize(
    "content",
    [
        LIST.replace("\n", "\r\n").encode("utf-8-sig"),
        LIST.replace("\n", "\r"),
        LIST.encode("utf-16"),
        LIST.encode("cp1252"),
        LIST.replace(" ", "\xa0"),
        LIST.replace(" ", "\u202f"),
        LIST.replace(" ", "\u3000").replace("[", "［").replace("]", "］").replace("2", "２"),
        LIST.replace("\n", "\n\ufeff").replace("] ", "]\u200b "),
        LIST.replace("] ", "]\t"),
    ],
    ids=range(9),
)
def test_a_list_that_looks_the_same_is_counted_the_same(home, content):
    assert read(home, content) == read(home, LIST)
    assert read(home, LIST).total_tasks == 3


@pytest.mark.parametrize(
    "line",
    [
        "+ [ ] 2. Two",
        "• [ ] 2. Two",
        "– [ ] 2. Two",
        "[ ] 2. Two",
        "-[ ] 2. Two",
        "- [] 2. Two",
        "- [?] 2. Two",
        "- [ ] **2. Two**",
        "- [ ] 2) Two",
        "2. [ ] Two",
    ],
)
def test_an_open_task_in_another_form_is_named_and_the_work_is_not_complete(home, line):
    status = read(home, f"- [x] 1. One\n{line}\n")
    (problem,) = status.problems
    assert "tasks.md:2: " in problem and "`- [ ] 1. Text`" in problem
    assert (status.total_tasks, status.work_complete) == (1, False)


def test_a_capital_x_is_named_but_hides_no_work(home):
    status = read(home, "- [x] 1. One\n- [X] 2. Two\n")
    assert status.problems and status.work_complete


def test_a_list_without_any_number_is_named(home):
    assert "tasks.md:1: spec-workflow does not count 2" in read(home, "- [ ] A\n" * 2).problems[0]


@pytest.mark.parametrize(
    "content", [LIST.encode("utf-16-le"), LIST.replace("] ", "]\xa0").encode("cp1252")]
)
def test_an_encoding_that_hides_tasks_is_named_and_other_lists_still_count(home, content):
    write_tasks(home.project, "x", spec="other")
    status = read(home, content)
    assert "as UTF-8" in status.problems[0]
    assert (status.total_tasks, status.work_complete) == (1, False)


@pytest.fixture
def worktree(home):
    """It has git's copy of a list of two, which the main checkout has since cut to one."""
    write_tasks(home.project, "  ")
    home.repository()
    home.git("worktree", "add", "-q", home.path / "tree")
    write_tasks(home.project, "x")
    return home.path / "tree"


def total(folder):
    return tasks.read(str(folder)).total_tasks


def start_with(path, server, project=""):
    servers = {"mcpServers": {"other": {"args": []}, "odd": 1, "specs": server}}
    path.write_text(json.dumps({"projects": {project: servers}} if project else servers))


@pytest.mark.parametrize("scope", ["project", "person", "local"])
def test_a_worktree_shares_the_main_specs_unless_the_flag_is_given(home, worktree, scope):
    assert total(worktree) == 1
    path = worktree / ".mcp.json" if scope == "project" else home.claude / ".claude.json"
    start_with(path, WITH_FLAG, str(home.project) if scope == "local" else "")
    request = write_approval(worktree, "pending")

    assert (total(worktree), total(home.project)) == (2, 1)
    assert tasks.read(str(worktree)).approvals.pending == str(request)


def test_specs_that_changed_in_a_worktree_count_unless_the_server_is_known_to_share(worktree):
    write_tasks(worktree, "   ")
    assert total(worktree) == 3
    start_with(worktree / ".mcp.json", SERVER)
    assert total(worktree) == 1


def test_a_shared_root_in_the_servers_environment_is_followed(home):
    write_tasks(home.project, " ")
    write_tasks(home.path / "shared", "    ")
    variables = {"SPEC_WORKFLOW_SHARED_ROOT": str(home.path / "shared")}
    start_with(home.project / ".mcp.json", {**SERVER, "env": variables})
    assert total(home.project) == 4
