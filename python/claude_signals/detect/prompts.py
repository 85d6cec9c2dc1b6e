"""What a person's words are doing: asking, correcting, waving on, or laying down a rule."""

from __future__ import annotations

import re

_OWN_WORDS = 300  # A longer prompt is mostly pasted.
_NOT = r"(?:does ?n[o']?t|did ?n[o']?t|is ?n[o']?t|wo ?n[o']?t|not)"
_OPENING = "|".join((
    r"(?:no|nope|nah)\s?[,.!-]+\s*(?:th(?:at|is)|it|i |you|not|do ?n|use |wrong|never|always|we )",
    r"(?:wait|stop|hold on|oh no|wrong|ugh)\b(?: a sec\w*)?\s?[,.!:-]",
    r"(?:don't|do not|never|stop) (?!worry|forget|mind|know|hesitate)[^.,]{3,80}[,.;] ?use ",
    r"不对|不是这样|错了|違う|違います|そうじゃな|아니야|틀렸|.{0,40}(?:还是不行|動かない|動きません)",
))  # fmt: skip
_CORRECTION = r"\b(?:" + "|".join((
    r"(?:that|this|it)(?:'s| is| was) (?:\w+ )?(?:wrong|incorrect|not (?:right|correct)|broken)",
    r"not what i|i (?:already |just )?(?:told you|said|asked (?:you|for)|meant)",
    r"i (?:didn't|did not|never) (?:ask|want|say|tell)|i was talking about",
    rf"{_NOT} (?:seem to )?work(?:ing)?(?! (?:on|with|for|in) (?:the|a|an)\b)",
    r"still (?:fail\w*|broken|wrong|not|doesn't|isn't|can't|get\w*|see\w*|the same|no)",
    r"you (?:just )?(?:broke|forgot|missed|ignored|misunderstood|didn't|did not|shouldn't)",
    r"why (?:did|would|won't|didn't) you|i(?:'ve| have)? reverted",
    r"(?:undo|revert) (?:that|this|it|your)|same (?:error|problem|issue) again",
    r"(?:everything|it's|now) (?:is )?(?:bugged|broken|worse)|made (?:it|things) worse",
    r"no funciona|não funciona|ne (?:marche|fonctionne) (?:toujours )?pas|no es lo que",
    r"funktioniert (?:immer noch )?nicht|das ist falsch|не работает",
)) + r")\b"  # fmt: skip
_CONDITIONAL = r"\b(?:if|unless|when|whether|in case|would|might)\b[^.!?\n]{0,50}$"
_OBJECTION = (
    r"^(?:no|nope|stop|wait|whoa|hey|wtf|nein|non|não|нет)\b(?! (?:problem|worries|need))"
    r"|\b(?:never(?! mind)|don'?t(?! (?:worry|forget|know))|do not(?! forget)|should ?n[o']t"
    r"|must ?n[o']t|not (?:ok|okay|allowed|acceptable|safe)|dangerous|without asking|undo|revert"
    r"|why (?:did|would|are|have) you|who (?:told|asked) you|you (?:\w+ )?(?:deleted|wiped|dropped"
    r"|destroyed|lost|removed|erased|threw|discarded|overwrote|nuked)"
    r"|(?:lost|wiped|deleted) (?:all )?my)\b"
    r"|不要|別|别|やめて|しないで|하지 ?마"
)
_GO_AHEAD = (
    r"(?:sorry|oops|my bad|continue|go on|go ahead|carry on|proceed|resume|retry|try again"
    r"|please (?:continue|proceed)|(?:yes|ok|okay)\W*(?:$|go|do it|continue))"
)
_QUESTION = r"(?:do|does|did|is|are|why|what|how|where|which|should)\b[^.!?]*\?$"
_ROUTINE = r"\b(?:commit|push|continue|proceed|go on|next|again|pr description|review)\b"
_RULE = (
    r"(?:(?:no|nope|please|remember|and|also)[,.:!]? )*"
    r"((?:always|never(?! mind)|from now on|going forward|in (?:the )?future)\b.{6,}"
    r"|(?:don't|do not|stop) (?:ever )?(?:us(?:e|ing)|run(?:ning)?) .{2,}"
    r"|(?:we|this (?:project|repo)) (?:always |never |only )?uses? .{2,}"
    r"|(?:you|we) (?:should|must) (?:always|never) .{4,}"
    r"|use \S+(?: \S+)?,? (?:not|instead of|rather than|never) .{2,})"
)
_ONLY_NOW = r"\b(?:for now|this time|yet|right now|today|this one)\b"


def _plain(text: str) -> str:
    return text.strip().lower().replace("’", "'")


def is_correction(text: str) -> bool:
    """Only the opening line and a short closing one count: pasted logs lie between."""
    lines = _plain(text).split("\n")
    own = [lines[0][:_OWN_WORDS], *(line.strip() for line in lines[1:][-1:] if len(line) < 60)]
    for line in own:
        match = re.match(_OPENING, line) or re.search(_CORRECTION, line)
        if match and not re.search(_CONDITIONAL, line[: match.start()]):
            return True
    return False


def is_objection(text: str) -> bool:
    """Whether the person is against something that Claude did. It errs towards yes."""
    return is_correction(text) or bool(re.search(_OBJECTION, _plain(text)[:_OWN_WORDS]))


def is_go_ahead(text: str) -> bool:
    """After a refusal: the person only paused, or had a question."""
    return bool(re.match(f"{_GO_AHEAD}|{_QUESTION}", _plain(text)[:_OWN_WORDS]))


def is_request(text: str) -> bool:
    """Worth rephrasing: the person's own words, and not a step that is asked for all day."""
    is_own = 8 <= len(text) <= _OWN_WORDS and text.count("\n") < 3
    return is_own and not re.search(_ROUTINE, _plain(text))


def lasting_rule(text: str) -> str:
    """The sentence that says how things are always to be done, if there is one."""
    if len(text) > 2 * _OWN_WORDS or "```" in text or text.count("\n") > 3:
        return ""
    sentences = re.split(r"(?<=[.!?])\s+|\n", text.replace("’", "'"))
    for sentence, following in zip(sentences, [*sentences[1:], ""]):
        match = re.fullmatch(_RULE, sentence.strip(), re.IGNORECASE)
        if match and not sentence.endswith("?") and not re.search(_ONLY_NOW, sentence.lower()):
            rule = match[1] + (f" {following}" if following.lower().startswith("use ") else "")
            return rule[0].upper() + rule[1:_OWN_WORDS]
    return ""
