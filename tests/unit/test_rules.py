"""When two stated rules are one, and when the later reverses the earlier."""

from types import SimpleNamespace

import pytest

from claude_signals.lessons import proposals


def lessons_from(*texts, existing=()):
    said = [SimpleNamespace(sample=text, time=1e9 + at) for at, text in enumerate(texts)]
    by_id = {lesson.id: lesson for lesson in existing}
    return list(proposals.from_rules("/p", [SimpleNamespace(rules=said)], by_id, lambda _: ""))


def statuses(*texts, **options):
    return [lesson.status for lesson in lessons_from(*texts, **options)]


@pytest.mark.parametrize(
    ("first", "again"),
    [
        (
            "Never use print; use the logging module",
            "Stop using print. Use the logging module, I told you before",
        ),
        ("Never use print statements.", "Use the logger instead of print."),
        ("Always use pnpm, not npm", "Don't use npm. Use pnpm."),
        ("We use pnpm in this repo.", "Always use pnpm to install things"),
        (
            "Always run the tests before committing.",
            "Never commit without running the tests first.",
        ),
        ("Never push to main.", "Don't ever push directly to main, it is protected"),
        ("Use tabs, not spaces.", "From now on indent with tabs instead of spaces"),
        (
            "Never use `console.log`; use our logger",
            "Stop using console.log, use the logger instead",
        ),
        ("Always add type hints.", "You should always add type hints to functions because of mypy"),
        ("Don't use mocks in tests.", "Never use mocks."),
    ],
)
def test_a_rule_in_other_words_is_one_active_rule(first, again):
    (lesson,) = lessons_from(first, again)
    assert (lesson.status, lesson.id) == ("active", lessons_from(first)[0].id)
    assert lesson.learning in (first, again)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Always run the linter before you commit", "Always run the tests before you commit"),
        ("Always run the tests before you commit", "Always run the tests after you merge"),
        ("Never commit secrets.", "Always commit the lock file."),
        ("Never edit generated files.", "Never edit migrations."),
        ("Always use pnpm in web/", "Always use npm in docs/"),
        ("Always use uv pip, not conda", "Always use ruff, not flake8"),
        ("Never use print.", "Never use eval."),
        ("Never push to main.", "Never push to release."),
    ],
)
def test_rules_that_only_look_alike_stay_two(one, other):
    assert statuses(one, other) == ["candidate", "candidate"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Always use pnpm, not npm", "Always use npm, not pnpm"),
        ("Always use pnpm, not npm", "From now on use yarn"),
        ("Always use pnpm.", "Stop using pnpm."),
        ("Always use tabs for indentation.", "Use spaces, not tabs."),
        ("Never use print; use logging", "Use print instead of the logging module"),
        ("Always push to origin, not upstream", "Always push to upstream, not origin"),
        ("Always add docstrings.", "Never add docstrings, they are noise"),
        ("Always use single quotes", "Always use double quotes in this project"),
    ],
)
def test_a_later_rule_takes_the_place_of_the_one_that_it_reverses(old, new):
    assert statuses(old, old, new) == statuses(old, old, new, new) == ["retired", "active"]
    assert statuses(old, new) == ["retired", "candidate"]
    assert statuses(old, old, new, old) == ["active", "retired"]


def test_an_exception_is_told_beside_its_rule():
    rule, exception = "Always use pnpm, not npm", "In docs/, always use npm, not pnpm"
    assert statuses(rule, rule, exception, rule) == ["active", "active"]


def test_a_recorded_rule_is_neither_doubled_nor_overruled_unasked():
    recorded = proposals.manual("/p", "Use pnpm, not npm.", "manual", at=1.0)
    assert statuses("Never use npm.", "Never use npm.", existing=[recorded]) == []
    (later,) = lessons_from("Always use npm, not pnpm.", existing=[recorded])
    assert later.status == "candidate" and recorded.id in later.held_because


def test_a_rule_that_is_recorded_later_reverses_a_stated_one():
    recorded = proposals.manual("/p", "Use pnpm, not npm.", "manual")
    assert statuses("Always use npm.", "Always use npm.", existing=[recorded]) == ["retired"]


def test_a_rule_is_found_again_among_many_like_it():
    rules = [f"Always use helper{number} instead of tool{number}" for number in range(300)]
    assert statuses(*rules, "Never use tool0.") == ["active", *["candidate"] * 299]


@pytest.mark.parametrize(
    ("path", "is_test"),
    [
        ("tests/helpers.py", True),
        ("pkg/test_cart.py", True),
        ("cmd/main_test.go", True),
        ("src/cart.spec.ts", True),
        ("Shop/CartTests.cs", True),
        ("src/latest.py", False),
        ("src/contest/rules.py", False),
    ],
)
def test_what_is_a_test_file(path, is_test):
    assert proposals.is_test_file(path) == is_test
