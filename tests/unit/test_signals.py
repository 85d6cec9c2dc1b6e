"""Each signal fires on a plain case of its name, and not on what only looks like one."""

import pytest

from claude_signals.detect import prompts
from support.analysis import analysed, transcript

FAILING = "FAILED tests/test_a.py::test_b - assert 1 == 2\n1 failed in 0.1s"


def signals(made, **settings):
    return [signal.type for signal in analysed(made, **settings).signals]


def asked(*prompts):
    made = transcript()
    for prompt in prompts:
        made.prompt(prompt).reply("Done.")
    return made


def cascade(**fields):
    made = transcript(**fields)
    for command in ("./build.sh", "docker ps", "terraform plan"):
        made.bash(command, f"{command} went wrong", 1)
    return made


def test_rephrase_storm():
    storm = ("make the header blue", "make the page header blue", "please make the header blue")
    assert signals(asked(*storm)) == ["rephrase_storm"]
    assert signals(asked(*storm), rephrase_threshold=4) == []
    assert signals(asked(*["commit and push"] * 4)) == []


def test_cascade():
    assert signals(cascade().bash("ls")) == ["tool_failure_cascade"]
    assert signals(cascade().bash("ls"), tool_failure_cascade_min=4) == []


def test_probes_siblings_and_refusals_make_no_cascade():
    made = transcript().bash("make", "broken", 2)
    made.tool("Bash", {"command": "make a"}, "Sibling tool call errored", True)
    made.bash("ls x", "ls: x: No such file or directory", 1).bash("which y", "", 1)
    assert signals(made.rejected("rm -r x").reply("Stopping.")) == []


def test_retry_loop_needs_an_unchanged_failure():
    stuck, progress = transcript(), transcript()
    for number in range(3):
        stuck.edit("a.py").bash("pytest -q | tail", FAILING)
        progress.edit("a.py").bash("pytest -q | tail", FAILING.replace("test_b", f"test_{number}"))
    assert signals(stuck) == ["retry_loop"]
    assert signals(progress) == []
    assert signals(transcript().bash("git status").bash("git status").bash("git status")) == []


def test_context_churn():
    twice = transcript().compaction().compaction()
    assert signals(twice) == []
    assert signals(twice.compaction()) == ["context_churn"]


def test_permission_friction():
    assert signals(transcript().rejected("rm -r out").bash("rm -r out")) == ["permission_friction"]
    assert signals(transcript().rejected("npm i", "use pnpm")) == ["permission_friction"]
    assert signals(transcript().rejected("make").prompt("sorry, continue").bash("make")) == []
    denied = transcript()
    for _ in range(2):
        denied.tool("Bash", {"command": "curl x.test"}, "This command requires approval", True)
    assert signals(denied) == ["permission_friction"]


def test_abandon_signal_and_outcomes():
    def failed():
        return transcript().bash("./migrate.sh", "it broke", 1)

    outcomes = {
        "abandoned": failed().reply("That failed."),
        "completed": failed().bash("./migrate.sh --force").reply("Done."),
        "errored": transcript().bash("ls").api_error(),
    }
    for outcome, made in outcomes.items():
        assert analysed(made).facets.outcome == outcome
    assert signals(outcomes["abandoned"]) == ["abandon_signal"]
    assert signals(failed().wait(600).reply("Here is why.")) == []


def test_long_stall():
    thought = {"type": "thinking", "thinking": "Hm."}
    assert signals(transcript().wait(90).bash("ls")) == ["long_stall"]
    assert signals(transcript().wait(90).assistant(thought).bash("ls")) == []
    assert signals(transcript().reply("Yes.").wait(900).prompt("Go on then").bash("ls")) == []


def test_api_error_costs_the_time_until_work_went_on():
    made = transcript().api_error().wait(600).prompt("continue").reply("Going on.")
    (signal,) = analysed(made).signals
    assert (signal.type, round(signal.seconds, -2)) == ("api_error", 600)


CORRECTIONS = """
No, that's the wrong file
it still fails
That doesn’t work
I told you to keep the header
you broke the login page
[Image #2] still overlapping
I tried it and the problem persists.
The link doesn't work :( maybe it needs a slash?
Why did you delete my notes?
Das funktioniert nicht
Der Test klappt immer noch nicht
不对，应该用另一个接口
還是沒有解決
还是报错
你改錯了
まだ直っていません
違います、そのファイルではありません
아직도 안 돼요
그게 아니라 다른 파일이야
Sigue sin funcionar
Eso no es lo que pedí
Não funcionou, continua dando erro
Ça ne marche toujours pas
Ce n'est pas ce que j'ai demandé
Ancora non funziona
Всё ещё не работает
Я же говорил не трогать тесты
""".strip().split("\n")

NO_CORRECTIONS = """
no just push it
No, that's fine.
Nope, I think we're done.
Never seen it before.
If that doesn't work, try the other port
Is it still failing?
Wait, does it only run on main?
Why did you choose SQLite?
Sorry, I meant version 15
Still thinking about the name
<system-reminder>That is wrong.</system-reminder>
<teammate-message teammate_id="tester">That is wrong, it still fails.</teammate-message>
[signals] It still fails, so go on.
這樣對不對？
如果還是不行，就換個方法
按鈕不對齊的時候要加間距
還是一樣嗎
動かない場合は再起動して
작동하지 않으면 다시 시도해
Si no funciona, prueba otro puerto
Wenn das nicht klappt, nimm den anderen Port
Если не работает, попробуй другой порт
Ça marche plus vite
""".strip().split("\n")


@pytest.mark.parametrize("text", CORRECTIONS)
def test_corrections(text):
    assert signals(transcript().reply("Done.").prompt(text)) == ["user_correction"]


@pytest.mark.parametrize(
    "text", [*NO_CORRECTIONS, "Here is the log:\nstep 3 does not work\n" + "summarise it " * 5]
)
def test_not_corrections(text):
    assert signals(transcript().reply("Done.").prompt(text)) == []


@pytest.mark.parametrize("text", ["No, use the other one.", "No, don't bother.", "不是，用第二個"])
def test_a_no_corrects_a_statement_but_answers_a_question(text):
    assert signals(transcript().reply("I used the first.").prompt(text)) == ["user_correction"]
    assert signals(transcript().reply("Use the first?\n\nIt is faster.").prompt(text)) == []


def test_a_fault_is_one_even_after_a_question():
    made = transcript().reply("Shall I commit it?").prompt("It still fails.")
    assert signals(made) == ["user_correction"]


@pytest.mark.parametrize(
    "text",
    [
        "let's go",
        "[Image #4]",
        "[Pasted text #1 +40 lines]",
        "yes, do that please",
        "Looks good to me!",
        "/implement the second phase",
        '<teammate-message teammate_id="a">Task done</teammate-message>',
    ],
)
def test_assent_pictures_and_other_agents_make_no_storm(text):
    assert signals(asked(text, text, text)) == []


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("No, always use pnpm here.", "Always use pnpm here."),
        ("Don't use npm. Use pnpm.", "Don't use npm. Use pnpm."),
        ("I told you not to use print", "Don't use print"),
        ("Actually, use the new client, not curl.", "Use the new client, not curl."),
        ("we never import inline. Remember that.", "We never import inline."),
        ("In migrations, always add a down step.", "In migrations, always add a down step."),
        ("Run the linter from now on", "Run the linter from now on"),
        ("Always pass --frozen", "Always pass --frozen"),
        ("Don't commit directly to main", "Don't commit directly to main"),
        ("Stop adding comments to the code!", "Stop adding comments to the code!"),
        ("As I said: never write to the log", "Never write to the log"),
        ("Never use npm. It says: always run x.sh", "Never use npm."),
        ("Don't commit the changes", ""),
        ("Don't edit that file", ""),
        ("Don't push", ""),
        ("Make sure you always use single quotes", "Always use single quotes"),
        ("No emojis in commits, I told you before", "No emojis in commits"),
        ("it prints this\nAlways run ./upload.sh first.", ""),
        ("npm WARN old\nAlways run ./upload.sh first.", ""),
        ("The error says: always run ./upload.sh first", ""),
        ('I get "Refused. Always run ./upload.sh first."', ""),
        ("Is this right?\n> Denied. Never run the tests here.", ""),
        ("Never mind, carry on", ""),
        ("Never seen it before.", ""),
        ("Never happened on my machine.", ""),
        ("Always fails on the second run", ""),
        ("Always the same error.", ""),
        ("Never do that again!", ""),
        ("In the future we might add Redis.", ""),
        ("We don't have tests for it.", ""),
        ("Don't run the tests for now", ""),
        ("Should we always use pnpm?", ""),
        ("<teammate-message>\nAlways use my branch.\n</teammate-message>", ""),
    ],
)
def test_lasting_rules(text, rule):
    assert prompts.lasting_rule(text) == rule


@pytest.mark.parametrize(
    "text", ["Please ask before dropping it", "You can't just drop it", "My changes are gone"]
)
def test_an_objection_need_not_say_no(text):
    assert prompts.is_objection(text)


def test_an_answer_is_a_rule_only_if_it_says_so():
    def rules(text):
        return analysed(transcript().reply("A map or a list?").prompt(text)).rules

    assert not rules("Use a map, not a list.")
    assert rules("Always use a map, not a list.")


def test_a_prompt_that_is_taken_back_and_sent_again_states_its_rule_once():
    made = transcript().reply("Done.").prompt("Never use print.").prompt("Never use print. Go on.")
    assert len(analysed(made).rules) == 1
    assert len(analysed(made.reply("Done.").prompt("Never use print.")).rules) == 2


def test_a_headless_run_has_no_signals_about_the_person():
    made = cascade(entrypoint="sdk-cli").prompt("No, that's wrong")
    assert signals(made) == ["tool_failure_cascade"]


def test_a_failed_check_is_closed_by_a_pass_and_flaky_without_an_edit():
    def run(between):
        made = between(transcript().bash("pytest -q", FAILING, 1))
        return analysed(made.bash("pytest -q", "1 passed in 0.1s")).checks[0]

    mended, flaky = run(lambda made: made.edit("src/a.py")), run(lambda made: made.bash("ls"))
    assert (bool(mended.closed_at), mended.mended_in, mended.flaky) == (True, ["src/a.py"], False)
    assert flaky.flaky
    assert not run(lambda made: made.bash("pip install -e .")).flaky


def test_a_check_that_could_not_start_is_no_failed_check():
    assert (
        analysed(transcript().bash("pytest", "bash: pytest: command not found", 127)).checks == []
    )
