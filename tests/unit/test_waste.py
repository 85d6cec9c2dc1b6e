"""Waste that is no error: what it costs, when it is worth showing, and when it has stopped."""

import json

import pytest

from claude_signals.base import clock
from claude_signals.base.settings.table import defaults
from claude_signals.cli.demo.transcript import Transcript
from claude_signals.detect import repeated_request
from claude_signals.detect.cost import Prices
from claude_signals.detect.kind import ANY_REPLY, History, Recurrence
from claude_signals.detect.kinds import KINDS
from claude_signals.transcripts import events
from claude_signals.transcripts.reader import Reader
from support import ROOT
from support.analysis import analysed, transcript


def days(*builders, folder="/project", **fields):
    """A session a day, each begun by a builder."""
    starts = (1_800_000_000 + 86400 * day for day in range(len(builders)))
    return [build(Transcript(folder, at, **fields)) for build, at in zip(builders, starts)]


def described(kind, transcripts):
    """What the kind says of each pattern, with the occurrences behind it."""
    sessions = list(map(analysed, transcripts))
    history = History(transcripts[0].cwd, sessions, defaults())
    found = [one for session in sessions for one in session.occurrences if one.type == kind]
    groups = [Recurrence(*group, history) for group in KINDS[kind].group(found).items()]
    said = [(KINDS[kind].describe(one), one.occurrences) for one in groups if one.frequency > 1]
    return [pair for pair in said if pair[0]]


def priced(made):
    reader = Reader()
    read = list(reader.read_to_end(made.records))
    return Prices(reader.header.requests, read), [one for one in read if one.kind == events.TOOL]


def test_a_call_costs_its_request_and_the_carrying_of_its_result_until_a_compaction():
    made = transcript().usage(input=10, cache_read=1000, cache_write=40, cache_write_1h=20)
    made.bash("cat log", "x" * 4000).reply("One.").reply("Two.").compaction().reply("Three.")
    prices, calls = priced(made)
    request = 10 + 100 + 50 + 40 + 5 * 100
    assert prices.of_calls(calls) == request + 2 * 100
    assert prices.between(calls[0].time, made.now) == 3 * request


def test_parallel_calls_share_their_request():
    reads = [{"type": "tool_use", "id": name, "name": "Read", "input": {}} for name in "ab"]
    prices, calls = priced(transcript().assistant(*reads, tokens=200))
    assert [prices.of_calls([call]) for call in calls] == [500, 500]


def stopping(seconds, **options):
    def build(made):
        for _ in range(3):
            made.prompt("Go on").reply("Done.").stop_hooks(seconds, **options)
        return made

    return build


def test_hooks_that_run_side_by_side_share_the_wait():
    hooks = {"./upload": 12, "./index": 4, "./beep": 0.2, "./log": None}
    found = described("slow_hook", days(*[stopping(hooks)] * 4))
    assert [said.cure.values["command"] for said, _ in found] == ["./upload", "./index"]
    assert sum(one.seconds for _, group in found for one in group) == 4 * 3 * 12


def test_a_hook_that_is_quick_or_seldom_slow_is_no_finding():
    assert not described("slow_hook", days(*[stopping({"./sync": 2})] * 20))
    seldom = [stopping({"./sync": 0.5})] * 20 + [stopping({"./sync": 9})] * 2
    assert not described("slow_hook", days(*seldom))


def test_a_hook_of_a_second_is_slow_when_it_follows_every_call():
    def build(made):
        for _ in range(50):
            made.edit("a.py").hook("PostToolUse", "./format", 1.5)
        return made

    ((said, _),) = described("slow_hook", days(build, build))
    assert "PostToolUse" in said.title and said.cure is None


def test_a_hook_that_once_blocked_is_not_made_asynchronous():
    gate = stopping({"./test": 0.1}, blocked="./test")
    ((said, _),) = described("slow_hook", days(gate, *[stopping({"./test": 20})] * 2))
    assert said.cure is None and "async" not in said.fix


def test_our_own_hooks_are_never_a_finding():
    files = [json.loads(path.read_text()) for path in (ROOT / "hooks").glob("*.json")]
    groups = [group for one in files for event in one["hooks"].values() for group in event]
    ours = {hook.get("statusMessage", hook["command"]) for one in groups for hook in one["hooks"]}
    ours |= {'"${CLAUDE_PLUGIN_ROOT}/hooks/stop-drift.sh"', "/p/cache/signals/0.1.0/hooks/stop.sh"}
    assert not described("slow_hook", days(*[stopping(dict.fromkeys(ours, 900))] * 2))


@pytest.mark.parametrize("name", ["settings.json", "settings.local.json"])
def test_a_slow_hook_cites_the_line_that_declares_it(home, name):
    command = '"$CLAUDE_PROJECT_DIR"/prüfen'
    hooks = [{"type": "command", "command": one} for one in (f"{command} --fast", command)]
    (home.project / ".claude").mkdir()
    content = json.dumps({"hooks": {"Stop": [{"hooks": hooks}]}}, indent=2)
    (home.project / ".claude" / name).write_text(content)
    ((said, _),) = described(
        "slow_hook", days(*[stopping({command: 9})] * 2, folder=str(home.project))
    )
    assert list(map(str, said.causes)) == [f".claude/{name}:12"]
    assert said.is_of_repository == (name == "settings.json")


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


def waits(build, **fields):
    session = analysed(build(transcript(**fields)))
    return [one.seconds for one in session.occurrences if one.type == "approval_wait"]


def took(seconds, tool="Bash", **given):
    def build(made):
        made.tool(tool, given).wait(seconds - 2)
        made.records[-1]["timestamp"] = clock.utc(made.now)
        return made

    return build


def test_a_wait_is_inferred_only_for_a_call_that_takes_no_time():
    assert waits(took(90, "Edit", file_path="a.py")) == [90]
    assert waits(took(9000, command="cd app && git status | head")) == [600]
    assert not waits(took(20, command="git status"))
    for slow in ("pytest", "sleep 90", "ls && ./build.sh", "tail -f log", "gh run watch"):
        assert not waits(took(90, command=slow))
    assert not waits(took(90, "AskUserQuestion"))
    assert not waits(took(90, command="ls"), permissionMode="bypassPermissions")
    assert not waits(took(90, command="ls"), entrypoint="sdk-cli")
    assert not waits(lambda made: took(90, "Edit")(made).hook("PostToolUse", "./format", 88))


def test_a_turns_recorded_length_confirms_a_wait_or_rules_it_out():
    tests, question = took(100, command="pytest"), took(100, "AskUserQuestion")
    assert waits(lambda made: tests(made).turn_took(44)) == [60]
    assert not waits(lambda made: took(100, command="ls")(made).turn_took(104))
    assert not waits(lambda made: question(tests(made)).turn_took(106))


def test_recorded_waits_are_measured_and_no_permission_is_offered():
    build = lambda made: made.prompt("Go").approved("./deploy", 75).approved("ls", 3)  # noqa: E731
    ((said, group),) = described("approval_wait", days(*[build] * 3))
    assert [one.seconds for one in group] == [75] * 3
    assert not (said.is_cost_inferred or said.cure or said.advice or said.is_of_repository)
    assert not described("approval_wait", days(*[build] * 2))


def test_waits_for_edits_and_for_commands_are_added_up_if_neither_is_enough():
    edit, command = took(60, "Edit", file_path="a.py"), took(60, command="git status")
    ((_, group),) = described("approval_wait", days(edit, command, edit, command))
    assert len(group) == 4
    assert len(described("approval_wait", days(*[edit, command] * 3))) == 2


def carrying(tokens):
    return lambda made: made.prompt("Go").usage(cache_read=tokens).reply("One.").reply("Two.")


def test_only_the_context_past_the_window_is_the_cost():
    ((said, group),) = described("context_cost", days(*[carrying(300_000)] * 2))
    assert [one.tokens for one in group] == [20_000] * 2 and said.cure.values == {
        "tokens": "200000"
    }
    assert not described("context_cost", days(*[carrying(201_000)] * 9))
    assert not described("context_cost", days(*[carrying(300_000)] * 9, isSidechain=True))


def test_context_that_was_not_cached_costs_its_full_price():
    uncached = lambda made: made.prompt("Go").usage(input=240_000).reply("One.")  # noqa: E731
    ((_, group),) = described("context_cost", days(uncached, uncached))
    assert [one.tokens for one in group] == [40_000] * 2


def test_a_short_session_is_a_chance_only_where_nearly_all_were_long():
    long, short = [carrying(300_000)] * 3, [carrying(20_000)] * 3
    ((always, _),) = described("context_cost", days(*long, *short))
    ((sometimes, _),) = described("context_cost", days(*short, *long))
    assert always.chances == [ANY_REPLY] != sometimes.chances


def test_a_cache_that_is_written_again_counts_only_after_a_break():
    def paused(seconds, before=150_000):
        def build(made):
            carrying(before)(made).wait(seconds).prompt("More")
            return made.usage(cache_write_1h=150_000).reply("Three.")

        return days(*[build] * 3)

    ((said, group),) = described("context_cost", paused(4000))
    assert [one.tokens for one in group] == [285_000] * 3 and said.cure is None
    assert not described("context_cost", paused(10))
    assert not described("context_cost", paused(4000, before=20_000))


@pytest.mark.parametrize(
    ("label", "message", "remedy"),
    [
        ("authentication_failed", "OAuth token has expired", "/login"),
        ("rate_limit", "You've hit your monthly spend limit", "/usage-credits"),
        ("billing_error", "Credit balance is too low", "Add credit"),
        ("invalid_request", "Prompt is too long", "/compact"),
        ("invalid_request", "API Error: 400 no such model", "/status"),
        ("server_error", "API Error: 529 Overloaded", "recovery.auto_resume"),
    ],
)
def test_an_api_error_is_given_the_remedy_of_its_cause(label, message, remedy):
    sessions = days(*[lambda made: made.prompt("Go").api_error(message, label)] * 2)
    ((said, _),) = described("api_error", sessions)
    assert remedy in said.fix
    assert ("auto_resume" in said.fix + said.step) == (label == "server_error")
