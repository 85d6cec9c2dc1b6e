"""Settings as people write them, in homes as people have them."""

import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from claude_signals.base.exchange import snapshot
from claude_signals.base.exchange.call import HookCall
from claude_signals.base.settings import config
from claude_signals.base.settings.config import accepts
from claude_signals.base.settings.table import SETTINGS, defaults
from support.history import save_history, stumble
from support.home import Home

YAML = """# Réglages 設定 🙂

tagger:
  retry_loop_min: 5
actions:
  beads:
    title_prefix: 信号🙂
"""
JSON = '\n{"tagger": {"retry_loop_min": 5},\n"actions": {"beads": {"title_prefix": "信号🙂"}}}\n'
ENCODINGS = {
    "plain": lambda text: text.encode(),
    "bom and crlf": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16, big end": lambda text: ("\ufeff" + text).encode("utf-16-be"),
}
C_LOCALE = {"LANG": "C", "LC_ALL": "C"}

# The names that the first release accepts, which every later one must.
FIRST_KEYS = {
    "tagger": "rephrase_threshold rephrase_similarity tool_failure_cascade_min retry_loop_min"
    " context_churn_threshold abandon_window_seconds stall_threshold_seconds retry_similarity",
    "analyzer": "model ollama_url lookback_days min_session_signals",
    "actions.beads": "enabled min_severity min_frequency title_prefix",
    "actions.digest": "enabled output_dir",
    "actions.autofix": "enabled min_severity min_frequency branch_prefix branch_ttl_days"
    " allowed_tools",
    "scope_rules": "pai_paths ignore_paths",
    "visibility": "auto_retro cost_tracking",
    "memory": "enabled auto_codify token_budget",
    "monitoring": "idle_timeout input_timeout context_pressure_timeout task_check_interval"
    " completion_cooldown",
    "recovery": "max_retries retry_backoff compact_timeout",
    "logging": "level file console max_size_mb",
    "notifications": "desktop log_actions",
    "tcp": "host port connection_timeout",
}


def loaded(home, content, name="config.yaml"):
    home.data.mkdir(exist_ok=True)
    (home.data / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return config.load()


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("name", ["config.yaml", "config.json"])
def test_however_it_was_saved(home, name, encoding):
    found = loaded(home, ENCODINGS[encoding](YAML if "yaml" in name else JSON), name)
    assert (found.problems, found.warnings) == ([], [])
    assert (found["tagger.retry_loop_min"], found["actions.beads.title_prefix"]) == (5, "信号🙂")


def test_under_a_c_locale(home):
    loaded(home, ENCODINGS["utf-16"](YAML))
    home.run("config", "set", "actions.github.title_prefix", "сигнал", env=C_LOCALE)
    actions = home.json("config", env=C_LOCALE)["actions"]
    assert [actions[one]["title_prefix"] for one in ("beads", "github")] == ["信号🙂", "сигнал"]
    assert "# Réglages 設定 🙂" in (home.data / "config.yaml").read_text()


@pytest.mark.parametrize("name", ["config.yaml", "config.json"])
def test_the_first_keys_are_accepted_without_a_word(home, name):
    keys = [f"{area}.{key}" for area, names in FIRST_KEYS.items() for key in names.split()]
    values = {key: SETTINGS[key].default for key in keys}
    found = loaded(home, json.dumps({"version": "1.0.0", **config.nested(values)}), name)
    assert (found.problems, found.warnings, set(found.origins)) == ([], [], set(keys))


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (
            "tagger:\n  retry_similarity: 7",
            "tagger.retry_similarity: expected a number from 0 to 1",
        ),
        ("memory: {enabled: nein}", 'memory.enabled: expected true or false, found "nein"'),
        ("tagger: 3", "tagger: expected a section"),
        ("tcp: {port: 2026-01-01}", "tcp.port: expected a port"),
        ("redaction: {patterns: ['(']}", "expected a list of regular expressions"),
        ("analyzer: {ollama_url: 'x http://me:hunter22@h'}", "me:[REDACTED]@h"),
        ("tagger:\n\tretry_loop_min: 3", ":2: not valid YAML"),
        ("a: 1\na: 2", ":2: not valid YAML"),
        ("a: !!bool maybe", "not valid YAML"),
        ("- one", "expected `key: value` lines"),
        ("a: 1".encode("utf-16-le"), "not valid YAML"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(home, content, said):
    (problem,) = loaded(home, content).problems
    assert problem.startswith(str(home.data / "config.yaml")) and said in problem


def test_a_bad_value_stops_commands_but_not_hooks(home):
    home.configure("tagger:\n  retry_loop_min: many\n  retry_similarty: 0.5\n")
    warning, error = home.run("scan", expect=1).stderr.splitlines()
    assert "Did you mean tagger.retry_similarity?" in warning
    assert "config.yaml: tagger.retry_loop_min: expected a whole number, 2 or more" in error
    home.hook("SessionEnd", transcript_path=str(home.save(stumble(home))))
    home.wait_for_worker()
    assert list((home.claude / "history/signals").glob("*.jsonl"))


@pytest.mark.parametrize("before", ["# Mine.\n", "# Mine.\ntcp: {host: h}\ntcp.port: 5\n"])
def test_setting_a_value_keeps_the_rest(home, before):
    home.configure(before)
    config.set_value("tcp.port", "7")
    assert config.load()["tcp.port"] == 7
    assert (home.data / "config.yaml").read_text().startswith("# Mine.\n")


def test_a_project_cannot_name_a_place_or_spend(home):
    (home.project / ".claude").mkdir()
    wanted = {key: setting.default for key, setting in SETTINGS.items()}
    wanted["velocity.budgets"] = {"fix": 5}
    (home.project / ".claude/signals.yaml").write_text(json.dumps(config.nested(wanted)))
    found = config.load().for_project(str(home.project))
    assert "tagger.retry_loop_min" in found.origins and not found.problems
    assert len(found.warnings) == len(SETTINGS) - len(found.origins)
    for key in found.origins:
        assert not key.startswith(("actions.autofix", "recovery", "tcp", "redaction", "logging"))
        assert key != "actions.github.enabled"
        assert not accepts(SETTINGS[key].type, "/any/text"), key
        assert not accepts(SETTINGS[key].type, ["/any/text"]), key


@pytest.mark.parametrize("kind", ["odd name", "linked", "config elsewhere"])
def test_the_main_job_in_an_unusual_home(tmp_path, kind):
    path = tmp_path / 'it\'s "my" höme $x [1]'
    if kind == "linked":
        (tmp_path / "real").mkdir()
        path.symlink_to(tmp_path / "real")
    home = Home(path)
    home.env.update(C_LOCALE)
    if kind == "config elsewhere":
        home.claude = home.claude.rename(tmp_path / "other place")
        home.data = home.claude / "signals"
        home.env["CLAUDE_CONFIG_DIR"] = str(home.claude)
    else:
        del home.env["CLAUDE_CONFIG_DIR"]
    save_history(home)
    home.run("setup")
    command = path / ".local/bin/signals"
    assert "3 of 3 sessions" in home.exec(command, "digest").stdout
    assert "python3" in home.told("SessionStart", source="startup")
    home.wait_for_worker()
    assert not home.swallowed_errors()
    assert home.json("exclude", home.project) == [os.path.realpath(home.project)]
    assert not list(home.data.glob("lessons/*/*"))
    home.exec(command, "purge", "--yes")
    assert not home.data.exists() and (path / ".claude").exists() == (kind != "config elsewhere")


def test_a_project_cannot_switch_on_what_the_person_switched_off(home):
    home.configure("compound: {enabled: false}")
    (home.project / ".claude").mkdir()
    (home.project / ".claude/signals.yaml").write_text("compound: {enabled: true, threshold: 9}")
    compound = home.json("config")["compound"]
    assert (compound["enabled"], compound["threshold"]) == (False, 9)


LOUDER = {
    "compound.threshold": 1,
    "compound.throttle_seconds": 0,
    "drift.threshold": 0,
    "handoff.ask": True,
    "work.weights.commit": 9,
    "memory.token_budget": 99999,
}


def test_a_project_can_only_make_hooks_quieter(home):
    quieter = {"drift.throttle_seconds": 9000, "work.weights.insight": 0, "drift.enabled": False}
    (home.project / ".claude").mkdir()
    (home.project / ".claude/signals.yaml").write_text(json.dumps({**LOUDER, **quieter}))
    found = config.load().for_project(str(home.project))
    assert {key: found[key] for key in found.origins} == quieter and not found.problems
    home.configure("analyzer: {enabled: false}")
    said = home.run("doctor", expect=None).stdout
    assert [key for key in LOUDER if f"{key}: a project can only make" not in said] == []


def test_settings_that_an_earlier_release_published_are_no_louder(home):
    project = os.path.realpath(home.project)
    personal = {**defaults(), "compound.threshold": 2}
    own = {**personal, **LOUDER, "drift.enabled": False}
    for place, values in (("", personal), (project, own)):
        snapshot.publish("settings", place, {"version": "0.1.0", "values": values})
    assert HookCall({"cwd": project}).settings == {**personal, "drift.enabled": False}


def test_a_yml_file_is_read_and_a_look_alike_is_named(home):
    home.data.mkdir()
    (home.data / "config.yml").write_text("memory: {token_budget: 500}\n")
    (home.data / "config.yaml.txt").write_text("memory: {enabled: false}\n")
    (home.project / ".claude").mkdir()
    (home.project / ".claude/signals.yml").write_text("memory: {self_heal: false}\n")
    home.run("config", "set", "tagger.retry_loop_min", "4")
    done = home.run("config", "--json")
    memory = json.loads(done.stdout)["memory"]
    assert (memory["token_budget"], memory["self_heal"], memory["enabled"]) == (500, False, True)
    assert "config.yaml.txt: this file is not read" in done.stderr
    assert "retry_loop_min: 4" in (home.data / "config.yml").read_text()


def test_settings_that_are_set_at_once_are_all_kept(home):
    keys = [key for key in SETTINGS if key.startswith("work.weights.")]
    with ThreadPoolExecutor(len(keys)) as pool:
        list(pool.map(lambda key: home.run("config", "set", key, "9"), keys))
    assert set(home.json("config")["work"]["weights"].values()) == {9}
