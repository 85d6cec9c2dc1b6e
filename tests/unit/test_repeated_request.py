"""Requests that a person types again and again, and the commands drafted for them."""

import pytest

from claude_signals.cli.demo.transcript import Transcript
from claude_signals.detect import repeated_request
from claude_signals.detect.kind import ANY_REPLY
from support.analysis import days, described


def typing(*requests, **fields):
    return days(
        *(lambda made, text=text: made.prompt(text).reply("Done.") for text in requests), **fields
    )


def chores(*requests):
    return [len(group) for _, group in described("repeated_request", typing(*requests))]


WORDINGS = """\
bump the version and tag the release
Please bump version, tag a release
can you bump the version to 2.1 and tag the release?

actualiza el registro y sube la versión
Por favor, actualiza el registro y sube la version
¿puedes actualizar el registro y subir la versión?

Übersetzungen aktualisieren und prüfen
kannst du bitte die Übersetzungen aktualisieren
aktualisiere und prüfe die Übersetzungen

обнови переводы и проверь ссылки
пожалуйста, обнови перевод и проверь ссылки
Обнови переводы, проверь ссылку

帮我更新变更日志并发布新版本
请更新变更日志，然后发布新版本
更新一下变更日志并发布版本

PRのコメントを確認して対応してください
PRのコメントを確認して対応して
PRコメントの確認と対応をお願いします

변경 로그를 업데이트하고 배포해 주세요
변경 로그 업데이트하고 배포해줘
변경 로그를 업데이트 후 배포 좀

ช่วยอัปเดตเอกสารและรันการทดสอบ
อัปเดตเอกสารแล้วรันการทดสอบหน่อย
รันการทดสอบและอัปเดตเอกสารครับ

حدّث سجل التغييرات وانشر الإصدار
من فضلك حدّث سجل التغييرات وانشر الإصدار
حدث سجل التغييرات وانشر الإصدار

दस्तावेज़ अपडेट करो और रिलीज़ बनाओ
कृपया दस्तावेज़ अपडेट करो और रिलीज़ बनाओ
दस्तावेज़ अपडेट करके रिलीज़ बनाओ

päivitä käännökset ja julkaise
voisitko päivittää käännökset ja julkaista
Päivitä käännökset ja julkaise!"""
THE_SAME = [block.splitlines() for block in WORDINGS.split("\n\n")]


@pytest.mark.parametrize("requests", THE_SAME, ids=range(len(THE_SAME)))
def test_a_request_is_matched_in_any_script_and_so_is_its_command(requests):
    ((said, group),) = described("repeated_request", typing(*requests, "rename the cart module"))
    assert len(group) == 3 and said.is_cost_inferred
    assert not chores(*requests[:2], requests[1][::-1])
    name = said.cure.values["name"]
    later = days(lambda made: made.slash(f"{name}-2").reply("Done."))
    ((said, _),) = described("repeated_request", typing("hi", "hi", *requests) + later)
    assert said.chances == [f"/{name}-2"]


@pytest.mark.parametrize(
    "text",
    [
        "commit",
        "can you commit your changes?",
        "git add, commit and push",
        "yes, please go ahead",
        "looks good, continue",
        "run the tests",
        "the tests are failing",
        "implement the plan",
        "continue where you left off",
        "perfect, thank you very much",
        "always use pnpm instead of npm",
        "sí, continúa por favor",
        "ja, bitte mach weiter",
        "好的，继续吧",
        "提交代码并推送",
        "コミットしてプッシュしてください",
        "続けてください",
        "커밋하고 푸시해줘",
        "ทำต่อเลยครับ",
        "/deploy staging cluster",
        "take a look at https://example.com/o/r/issues/7",
        "that's wrong, the totals still don't match",
        "<teammate-message>update the release notes</teammate-message>",
        "[signals] Resume the open tasks",
        "Another Claude session sent a message: update the release notes",
        "$ make docs\nno rule for docs",
        "src/cart.ts:10:4 unused variable total",
        "TypeError: total is undefined",
        "release notes " * 40,
    ],
)
def test_what_is_no_request(text):
    assert not chores(*[text] * 5, f"{text}!")


def test_any_session_is_a_chance_for_a_request_that_opened_nearly_all():
    later = Transcript("/project", 1_900_000_000).slash("update-changelog").reply("Done.")
    ((said, _),) = described("repeated_request", [*typing(*["update the changelog"] * 4), later])
    assert said.chances == [ANY_REPLY]


def test_the_very_same_words_need_a_fourth_time_and_must_not_be_vague():
    assert chores(*["update the changelog"] * 4) and not chores(*["update the changelog"] * 3)
    assert not chores(*["fix the parser"] * 9)


@pytest.mark.parametrize(
    ("form", "name", "drafted"),
    [
        ("open a pull request for feat/{}", "open-pr", "open a pull request for <branch>"),
        ("Release:\n- bump\n- log\n- tag\n- push", "release-bump-log-tag", None),
        ("sync the fork, don't force it", "sync-fork", None),
        ("حدّث سجل التغييرات", "حدث-سجل-التغييرات", None),
        ("创建拉取请求", "创建拉取请求", None),
    ],
)
def test_a_chore_is_named_and_drafted_without_what_changes(form, name, drafted):
    requests = map(form.format, ("login-form", "cart-total", "dark-mode", "tax"))
    ((said, _),) = described("repeated_request", typing(*requests))
    assert said.cure.values["name"] == name
    assert said.cure.values["request"] == (drafted or " ".join(form.split()))


@pytest.mark.parametrize(
    "requests",
    [
        (
            "fix the bug in checkout",
            "fix the bug in search",
            "fix the bug in login",
            "fix a bug in tax",
        ),
        (
            "帮我修复登录页面的问题",
            "帮我修复支付接口的问题",
            "帮我修复搜索结果的问题",
            "帮我修复邮件模板的问题",
        ),
        ("voisitko korjata kirjautumisen", "voisitko korjata haun", "voisitko korjata maksut"),
    ],
)
def test_different_tasks_in_one_form_of_words_are_no_chore(requests):
    assert not chores(*requests)


def test_a_request_is_known_by_its_core_when_the_rest_varies():
    rests = ("and fix each nit", "then reply politely", "and resolve old threads", "quickly")
    assert chores(*(f"go over the PR review comments {rest}" for rest in rests)) == [4]


def test_a_scripts_prompts_answers_and_repeats_in_one_session_are_no_chore():
    request = THE_SAME[0][0]
    assert not described("repeated_request", typing(*[request] * 5, entrypoint="sdk-cli"))
    twice = days(*[lambda made: made.prompt(request).prompt(request).prompt(request)] * 2)
    assert not described("repeated_request", twice)
    answer = days(*[lambda made: made.reply("Jatkanko?").prompt("kyllä, jatka vain")] * 5)
    assert not described("repeated_request", answer)
    chore = days(*[lambda made: made.reply("Anything else?").prompt("open a pull request")] * 4)
    assert described("repeated_request", chore)


def test_a_drafted_command_names_only_harmless_calls_that_worked_in_several_sessions():
    def chore(number):
        def build(made):
            made.prompt(f"ok, answer the comments on PR {number}")
            made.bash("gh pr comments", "unknown command", 1)
            made.bash(f"cd /project && gh pr view {number} --comments | head -40")
            made.bash(f"gh api repos/o/r/pulls/{number}/comments --jq '.[].n{number}'")
            made.bash(f"gh run view {number}" if number == 11 else "git push --force origin main")
            for drastic in (
                "gh api -X DELETE repos/o/r",
                "gh pr merge --admin",
                "rm -rf build",
                "git commit --no-verify -m x",
                "git push origin +main",
                "./deploy",
            ):
                made.bash(drastic)
            return made.edit("a.py").bash("pytest -q", "3 passed in 0.1s").bash("git push")

        return build

    ((said, _),) = described("repeated_request", days(*map(chore, (11, 12, 13))))
    assert said.cure.values == {
        "name": "answer-comments-pr",
        "request": "answer the comments on PR <number>",
        "calls": "gh pr view <number> --comments\n"
        "gh api repos/o/r/pulls/<number>/comments --jq …\n"
        "pytest -q",
    }


def test_the_same_calls_to_github_show_a_chore_whose_wording_varies():
    requests = ["read the PR's feedback"] * 2 + ["any bot feedback?", "handle new feedback"]

    def answered_with(command):
        return days(*(lambda made, text=text: made.prompt(text).bash(command) for text in requests))

    assert described("repeated_request", answered_with("gh pr view 7 --comments"))
    assert not described("repeated_request", answered_with("git status"))


def test_grouping_compares_each_request_with_a_bounded_number_of_others():
    words = [frozenset(("fix", "test", f"a{number % 7}", f"b{number}")) for number in range(3000)]
    pairs = sum(map(len, repeated_request._neighbours(words).values()))
    assert pairs < 300 * len(words)
