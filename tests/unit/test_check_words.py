import pytest

from claude_signals.detect import check_words


@pytest.mark.parametrize(
    "prompt",
    [
        "Write a failing test; do not implement it",
        "add a failing unit test for the rounding bug",
        "Add a test that reproduces the crash.",
        "Reproduce the bug with a regression test, but don’t fix it yet",
        "TDD, red phase only",
        "just write the tests, I'll do the rest",
        "Write the test and leave it failing",
        "Escribe un test que falle, sin implementar nada",
        "Schreib einen fehlschlagenden Test",
        "先写一个失败的测试",
        "失敗するテストを書いて",
    ],
)
def test_a_prompt_may_ask_for_a_failure(prompt):
    assert check_words.wants_failure(prompt)


@pytest.mark.parametrize(
    "prompt",
    [
        "Fix the failing test",
        "I need a fix for the failing tests",
        "I need you to fix failing tests",
        "Write a failing test first, then implement it",
        "Add a test that reproduces the crash and fix it",
        "Add retries. Don't implement caching for them",
        "Add validation: the call should fail on empty input",
        "The failing test only runs on Linux, mend it",
        "Add tax to the total, with tests",
    ],
)
def test_other_prompts_ask_for_a_pass(prompt):
    assert not check_words.wants_failure(prompt)


@pytest.mark.parametrize(
    ("purpose", "prompts"),
    [
        (
            "lint",
            ["lint is failing", "fix the linters", "ESLint complains again", "CI: ruff is red"],
        ),
        (
            "lint",
            ["CI is failing on lint", "el lint sigue fallando", "линтер ругается", "lint报错了"],
        ),
        ("lint", ["you left some lint errors", "lint doesn't pass", "Der Linter schlägt fehl"]),
        ("test", ["two tests are broken now", "you broke the tests", "Fallan los tests"]),
        (
            "test",
            ["les tests échouent", "os testes estão falhando", "テストが落ちてる", "測試沒過"],
        ),
        (
            "test",
            ["테스트가 실패해요", "тесты падают", "testler başarısız", "testy nie przechodzą"],
        ),
        ("build", ["the build broke", "erro no build", "ビルドを直して", "it doesn't compile"]),
        ("types", ["mypy fails", "there are type errors", "typecheck is failing in CI"]),
        ("ci", ["CI failure", "fix CI", "see https://github.com/a/b/actions/runs/1"]),
        ("", ["run the tests", "if lint fails, stop", "make sure the build doesn't break"]),
        ("", ["Write a failing test", "add a test for the error", "test the error handling"]),
        (
            "",
            ["the login fails", "tests pass now", "build a page for errors", "no lint errors now"],
        ),
        ("", ["Fix the bug and run the tests", "fix the typo, then lint", "the latest errors"]),
    ],
)
def test_a_prompt_may_report_a_failed_check(purpose, prompts):
    assert {one: check_words.reported_failure(one) for one in prompts} == dict.fromkeys(
        prompts, purpose
    )


@pytest.mark.parametrize(
    ("reply", "is_expected", "is_explained"),
    [
        ("The test fails for the right reason.", True, False),
        ("As expected, the new test fails.", True, False),
        ("Two tests are still failing: they need Docker.", False, True),
        ("El test falla porque falta la base de datos.", False, True),
        ("It failed because of a typo, which I fixed.", False, False),
        ("Done. The parser works as expected.", False, False),
        ("One test still fails.", False, False),
    ],
)
def test_a_reply_may_account_for_a_failure(reply, is_expected, is_explained):
    assert check_words.expects_failure(reply) == is_expected
    assert check_words.explains_failure(reply) == is_explained
