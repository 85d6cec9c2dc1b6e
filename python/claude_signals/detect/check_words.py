"""What the person and Claude say about checks, in the languages that programmers use most."""

from __future__ import annotations

import re
from functools import lru_cache

CI = "ci"

_LONGEST_PROMPT = 4000
_LONGEST_REPLY = 4000

# Stems, in lower case. Scripts that have no spaces or no case need no word boundary.
_FAILS = (
    r"\b(?:fail|br[eo]ak|broke|red\b|errors?\b|erroring|complain|unhappy|angry"
    r"|bl[eo]ws? up|crashe[sd]|rejected|violation|yell(?:s|ing)"
    r"|exit(?:s|ed) (?:with )?(?:code )?(?:[1-9]|non-?zero)"
    r"|(?:has|gives|found|reports) (?:\d+ |some )?(?:warning|issue|problem)"
    r"|(?:not|\w+n'?t|never|no longer) (?:be )?(?:pass|green|build|compil|work|happy|clean"
    r"|go through)"
    r"|fehl|schl[äa]gt|kaputt|rot\b|meckert|[ée]chou|échec|cass[ée]|rouge|erreur|passe(?:nt)? pas"
    r"|fall[aoói]|falh|rot[oa]s?\b|roj[oa]|quebr|vermelh|erros?\b|errores|no pasa|não passa|errori"
    r"|faal|falen|mislukt|misslyck|feil|fejl|nie przechodz|wywala|błąd|błęd|selh|chyb|başarısız"
    r"|hata"
    r"|gagal|lỗi|thất bại|пада|упал|слома|ошиб|не проход|руга|красн|впал|помилк)"
    r"|失败|失敗|报错|報錯|错误|錯誤|没过|沒過|不过了|不通过|不通過|未通过|未通過|挂了|掛了|红了"
    r"|エラー|落ち|通らな|こけ|실패|오류|에러|깨졌|فشل|خطأ|נכשל|विफल|फेल"
)
_FIX = (
    r"\b(?:fix|repair|resolve|address|beheb\w+|reparier\w*|corrig\w+|corrij\w+|arregl\w+|consert\w+"
    r"|sistem[ai]|napraw|почини\w*|исправ\w+|поправ\w+|sửa|perbaiki)\b|修复|修復|修正|修一下|修好"
    r"|解决|解決"
)
_MEND = (
    r"を?(?:直し|修正)|\w? ?(?:고쳐|수정)| ?(?:düzelt|beheben|reparieren|fixen)"  # After the noun.
)
# By the purpose of the check. Of CI, only what is done next tells the purpose.
_CHECKS = {
    "types": r"(?<![a-z])(?:type.?check\w*|tsc|mypy|pyright|phpstan|go vet"
             r"|type(?:script|s|ing)?(?= errors?\b))(?![a-z])"
             r"|类型检查|型別檢查|型チェック|타입 체크",
    "lint": r"(?<![a-z])(?:\w*lint(?:ers?|ing|s)?|ruff|flake8|clippy|rubocop|biome|prettier|\w*fmt"
            r"|format(?:ter|ting)? checks?|formatter|pre-?commit|checkstyle|shellcheck)(?![a-z])"
            r"|линт\w*|リント|린트",
    "test": r"(?<![a-z])(?:test(?! (?:an?|the|that|this) )(?:s|es|y|en|ów|ler\w*)?"
            r"|pytest|vitest|jest|tox|specs|pruebas?|e2e)"
            r"(?![a-z])|тест\w*|kiểm thử|测试|測試|テスト|테스트|اختبار|בדיק|टेस्ट",
    "build": r"(?<![a-z])(?:build(?! (?:an?|the|me) )s?|buildar|compil(?:e|es|er|ation|ación|ação"
             r"|azione)|kompilier\w+)(?![a-z])"
             r"|сборк\w+|билд|构建|建置|编译|編譯|ビルド|빌드",
    CI: r"(?<![a-z])(?:ci|pipelines?|workflows?|github actions?|gha|checks|pr (?:run|check))"
        r"(?![a-z])|пайплайн|流水线",
}  # fmt: skip
_NO_REPORT = (
    r"\b(?:if|unless|whether|should|would|might|make sure|ensure|in case|so that|never|add|write"
    r"|create|pre-?existing|unrelated|ignore"
    r"|no (?:\w+ )?(?:errors|failures|warnings|issues|problems)"
    r"|(?:n't|not|nothing|none|none of them) fail(?:s|ed)?"
    r"|errors? (?:handl|case|path|messag)\w*|wenn|falls|si|caso|если)\b|如果|假如|确保|確保|場合"
    r"|하면"
)
# At most so many words, in one clause.
_NEAR = r"[\s,:'\"`]*(?:(?!and |then )[^\s.!?,]{{1,14}} +){{0,{}}}?[^\s.!?a-z]{{0,6}}?"
_NO_LONGER = r"(?:does ?n[o']t|won't|no longer) $"  # Before a verb: "it won't compile".
_HAS_FINDINGS = r"\blint(?:er|ing)? (?:warning|issue|problem)s"
# After these, the word for failing may come anywhere in the sentence.
_WHO_RAN_IT = r"\b(?:you (?:forgot to|did ?n[o']t|never) run|i (?:just )?ran) (?:\S+ ){0,2}`?$"
_RUN_OF_CI = r"/actions/runs/\d|/-/(?:jobs|pipelines)/\d"
_LONGEST_REPORT = 400  # A report opens its prompt.

_WRITE = (
    r"\b(?:write|add|create|commit|need|want|start with|give me|schreib\w*|écri\w+|ajoute\w*"
    r"|escrib\w+|escrev\w+|cri[ea]|crea|añade|adicione|scrivi|напиши\w*|добавь\w*)\b"
)
_RED = (
    r"(?:failing|red|fehlschlagend\w*|rote\w*|падающ\w+) (?:[\w-]+ ){0,2}(?:test|spec|тест)"
    r"|(?:tests?|testes?|spec|pruebas?|тест)\b.{0,60}\b(?:that|which|qui|que|che|der|который),? "
    r"(?:\w+ ){0,2}?(?:fail|reproduc|échou|fall|falh|fehlschl|пада)"
)
_ASKS_FOR_RED = (
    rf"{_WRITE}(?: (?!fix|for the|the\b|to\b)\S+){{0,3}}? (?:{_RED})|{_WRITE} the (?:failing"
    r"|red) test"
    r"|red (?:phase|step|stage)|(?:should|must|expected to"
    r"|supposed to) (?:still )?fail (?:for now|until)"
    r"|reproduce .{0,60}\b(?:with|in) a .{0,20}test"
    r"|(?:写|寫|添加|加).{0,10}失[败敗]的.{0,4}(?:测试|測試)|失敗するテスト|실패하는 테스트"
)
_ASKS_FOR_GREEN = (
    r"\b(?:then|and) (?:\w+ )?(?:fix|implement|make (?:it|them|the \w+) pass)|\bgreen\b"
)
_ASKS_FOR_NO_FIX = (
    r"\b(?:do not|don'?t|without|no need to) (?:\w+ (?:or )?){0,2}?(?:implement|fix)(?:ing)?"
    r"(?: (?:it|them|that|anything|the (?:bug|code|feature|function|fix|failures?|tests?))\b| yet"
    r"|[.,;]|$)"
    r"|\bno implementation|leave (?:\w+ ){1,3}(?:failing|red|broken)|\btests? only(?:[.,;]|$)"
    r"|\b(?:only|just) (?:write|add) (?:the |a )?(?:\w+ )?tests?\b"
    r"|nicht implementier|implementiere? (?:\w+ ){0,2}nicht|n'impl[ée]mente"
    r"|sans (?:l')?impl[ée]ment"
    r"|(?:no|não|non|sin|sem) (?:l[oa] )?implement|не (?:реализ|исправл)"
    r"|(?:不要|先不|别|別|不用)(?:实现|實作|實現|修)|実装(?:は|を)?(?:まだ)?しない|구현하지"
)
# Without one of these, a hook need not spend a quarter of its time on compiling the above.
_MAY_ASK_FOR_RED = (
    "fail", "fal", "fehlschl", "rote", "red ", "reproduc", "impl", "n't", "dont", "not ", "without",
    "no need", "leave", "only", "just ",
)  # fmt: skip
_IS_EXPECTED = (
    r"(?:fail\w*|\bred\b).{0,80}\b(?:as (?:expected|intended|requested|you asked)|on purpose"
    r"|by design"
    r"|intentional|deliberate|for the right reason)|(?:expected|meant|supposed) to (?:fail|be red)"
    r"|\b(?:as expected|intentionally|deliberately|expected)\W{1,3}(?:\w+ ){0,4}(?:fail|red\b)"
    r"|failures? (?:is|are) (?:expected|intended|intentional)|\b(?:left"
    r"|leaving) (?:\w+ ){1,3}(?:failing|red)\b"
    r"|wie erwartet.{0,20}fehl|(?:échou|fall|falh)\w*.{0,40}com\w+ (?:prévu|se esperaba|esperado"
    r"|previsto)"
    r"|[预預]期.{0,6}失[败敗]|(?:想定|期待)(?:通り|どおり).{0,10}失敗|예상대로.{0,10}실패"
)
_STILL_FAILS = (
    r"\b(?:fails?|(?:is|are|still|stays?|remains?|keeps?) (?:\w+ )?(?:failing|red|broken)"
    r"|(?:does not|doesn't|do not|don't|cannot|can't|won't) (?:pass|compile|build)"
    r"|schl[äa]g\w+|échoue\w*|fallan?|falham?|fallisc\w+|пада[ею]т)\b|失败|失敗|실패"
)
_GIVES_A_REASON = (
    r"\b(?:because|since|due to|until|needs?|requires?|depends? on|the (?:reason|cause)|caused by"
    r"|weil|parce|car|porque|pois|perché|потому|так как)\b|因为|因為|由于|由於|ため|ので|때문"
)


@lru_cache(maxsize=256)  # Two kinds ask it of each prompt.
def reported_failure(prompt: str) -> str:
    """Return the purpose of the check that the prompt says is failing, or CI, or nothing."""
    text = _plain(prompt[:_LONGEST_REPORT])
    named = [purpose for purpose, names in _CHECKS.items() if re.search(names, text)]
    for sentence in re.split(r"[.!?] |[\n。！？]", text) if named else ():
        for purpose in named:
            if _reports(sentence, _CHECKS[purpose]) and not wants_failure(text):
                return purpose if purpose != CI else check_named_in(sentence) or CI
    return CI if re.search(_RUN_OF_CI, text) else ""


def _reports(sentence: str, names: str) -> bool:
    """Whether a word for failing or fixing stands beside one of the names."""
    if names == _CHECKS["lint"] and re.search(_HAS_FINDINGS, sentence):
        return not re.search(_NO_REPORT, sentence)
    for name in re.finditer(names, sentence):
        before, after = sentence[: name.start()], sentence[name.end() :]
        follows = re.match(rf"{_NEAR.format(3)}(?:{_FAILS})\w*(?: \w+)?|{_MEND}", after)
        precedes = re.search(rf"(?:{_FAILS}|{_FIX})\w*{_NEAR.format(3)}$|{_NO_LONGER}", before)
        if re.search(_WHO_RAN_IT, before) and re.search(_FAILS, after):
            return not re.search(_NO_REPORT, sentence.replace("never", ""))
        if follows or precedes:
            return not re.search(_NO_REPORT, before + name[0] + (follows[0] if follows else ""))
    return False


def check_named_in(text: str) -> str:
    """Return the purpose of a check that the text names, such as a job's title in CI."""
    text = _plain(text)
    named = (purpose for purpose, names in _CHECKS.items() if re.search(names, text))
    return next((purpose for purpose in named if purpose != CI), "")


def wants_failure(prompt: str) -> bool:
    """Whether the person asks for work that ends on a failing check."""
    text = _plain(prompt[:_LONGEST_PROMPT])
    if text.isascii() and not any(sign in text for sign in _MAY_ASK_FOR_RED):
        return False
    if re.search(_ASKS_FOR_NO_FIX, text):
        return True
    return bool(re.search(_ASKS_FOR_RED, text)) and not re.search(_ASKS_FOR_GREEN, text)


def expects_failure(reply: str) -> bool:
    """Whether Claude says that a check is meant to fail."""
    return bool(re.search(_IS_EXPECTED, _plain(reply[-_LONGEST_REPLY:])))


def explains_failure(reply: str) -> bool:
    """Whether a paragraph says that a check fails now, and why."""
    paragraphs = _plain(reply[-_LONGEST_REPLY:]).split("\n\n")
    return any(
        re.search(_STILL_FAILS, one) and re.search(_GIVES_A_REASON, one) for one in paragraphs
    )


def _plain(text: str) -> str:
    return text.lower().replace("’", "'").replace("*", "")
