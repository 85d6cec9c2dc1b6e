"""What a person's words are doing: asking, correcting, waving on, or laying down a rule."""

from __future__ import annotations

import re
from functools import lru_cache

_OWN_WORDS = 300  # A longer prompt is mostly pasted.
_PLACEHOLDER = r"\[(?:Image|Pasted text|Audio|File)(?: #\d+[^\]\n]*|: [^\]\n]*)?\]"
# Agents and programs wrap what they send in an element such as <teammate-message>.
_FROM_A_PROGRAM = r"<[a-z]+(?:[-_][a-z]+)+[ >]|<channel |Another Claude session sent"

# fmt: off
_NOT = r"(?:does ?n[o']?t|did ?n[o']?t|is ?n[o']?t|wo ?n[o']?t|not)"
_IS_FINE = (
    r"(?:(?:that|it|this)(?:'?s| is| looks| was)|i'm|we're) (?:all\b|fine|ok|good|great|enough)"
)
# These correct Claude only if it had asked nothing.
_DISAGREES = "|".join((
    rf"(?:no|nope|nah)(?:,? no)*\s?[,.!-]+\s*(?!{_IS_FINE}"
    r"|i (?:was|am|think|can|will)|not (?:now|yet))"
    r"(?:th(?:at|is)|it|i |you|not|do ?n|use |wrong|never|always|we )",
    r"(?:wait|stop|hold on|oh no|wrong|ugh)\b(?: a sec\w*)?\s?[,.!:-](?![^.!]*\?)",
    r"(?:don't|do not|never|stop) (?!worry|forget|mind|know|hesitate)[^.,]{3,80}[,.;] ?use ",
    r"不是[，,]|(?:いや|いいえ)、|아니(?:야|요?,)",
    r"(?:no|não|non|nein|нет)[,.!] (?:así|eso|assim|isso|pas|ce n'|così|nicht|so |не )",
))
_CORRECTS = {
    "English": (
        r"(?:that|this|it)(?:'?s| is| was) (?:\w+ )?(?:wrong|incorrect|not (?:right|correct)"
        r"|broken)",
        r"not what i|i (?:already |just )?(?:told you|said|asked (?:you|for))",
        r"i (?:didn't|did not|never) (?:ask|want|say|tell)|i was talking about|^(?:no,? )?i meant",
        rf"{_NOT} (?:seem to )?(?:work(?:ing)?(?! (?:on|with|for|in) (?:the|a|an)\b)|fix it)",
        r"still (?:fail\w*|broken|wrong|not(?! sure)|doesn't|isn't|can't|get\w*|see\w*|the same|no"
        r"|happen\w*|crash\w*|hang\w*|an? (?:issue|problem|error))",
        r"^(?:it'?s )?still (?:\w+ly )?(?!wait|think|work|look|read|go|runn|test|try)\w+ing",
        r"(?:problem|issue|error|bug) (?:persists|is still there|is back)|^same (?:error|problem)",
        r"you (?:just )?(?:broke|forgot|missed|ignored|misunderstood|didn't|did not|shouldn't)",
        r"i(?:'ve| have)? reverted|same (?:error|problem|issue) again",
        r"(?:everything|it's|now) (?:is )?(?:bugged|broken|worse)|made (?:it|things) worse",
    ),
    "Spanish": (
        r"no (?:funcion[aó]|es lo que|es eso|te ped[ií]|era eso)|te (?:dije|he dicho)"
        r"|lo (?:has roto|rompiste)",
        r"sigue (?:sin|fallando|igual|roto|dando|pasando)|est[aá] mal|es incorrecto",
    ),
    "Portuguese": (
        r"n[aã]o (?:funcion(?:a|ou)|est[aá] funcionando|resolveu|deu certo|(?:é|foi|era) (?:isso"
        r"|o que))",
        r"(?:continua|ainda) (?:\w+ )?(?:falha\w*|dando|quebrado|com (?:o mesmo )?erro)",
        r"(?:est[aá]|t[aá]) errado|eu (?:j[aá] )?(?:te )?(?:disse|falei)"
        r"|voc[eê] (?:quebrou|esqueceu)",
    ),
    "French": (
        r"(?:marche|fonctionne) (?:toujours |encore )?(?:pas|plus(?! \w))|pas ce que (?:j'ai|je)",
        r"c'est (?:faux|incorrect)|c(?:'|e n')est pas (?:ça|correct)"
        r"|je t'(?:ai|avais) (?:déjà )?dit",
        r"tu as (?:tout )?(?:cassé|oublié)|toujours (?:la même erreur|le même problème|cassé)",
    ),
    "German": (
        r"(?:funktioniert|klappt) (?:\w+ ){0,3}nicht|geht (?:immer noch|noch immer) nicht",
        r"(?:das ist|ist immer noch) (?:falsch|kaputt)|(?:das )?stimmt (?:so )?nicht"
        r"|nicht,? was ich",
        r"ich hab(?:e|') (?:dir )?(?:doch|schon) gesagt"
        r"|immer noch (?:der ?selbe|der gleiche) fehler",
    ),
    "Italian": (
        r"non funziona|non è (?:quello|ciò) che|è sbagliato|ti (?:ho|avevo) (?:già )?detto"
        r"|hai rotto",
    ),
    "Russian": (
        r"не (?:работает|сработало|помогло|то,? что я)|это (?:не ?правильно|неверно|не то)"
        r"|^неправильно",
        r"(?:вс[её] ещ[её]|опять|снова|по-прежнему) (?:падает|та же|ошибка)",
        r"я (?:же|уже) (?:говорил|сказал|просил)а?|я (?:этого )?не просила?"
        r"|ты (?:вс[её] )?(?:сломал|забыл)",
    ),
}
# These scripts put no spaces between words, or join endings to them.
_CORRECTS_ANYWHERE = {
    "Chinese": (
        r"(?:[还還]是|仍然|依然|依[旧舊])(?:[没沒]有?(?:解[决決]|好|用|修|效|反[应應])"
        r"|不(?:行|[对對]|能)|一[样樣]"
        r"|存在|[会會][发發]生|[报報][错錯]|失[败敗]|有[问問][题題])",
        r"(?<![对對])不[对對](?![齐齊称稱外应應])|(?:^|[搞弄改写寫做])[错錯]了|不是[这這][样樣]"
        r"|不是我(?:想?要|[说說])的",
        r"[问問][题題](?:依[旧舊然]|[还還]在|仍然?存在)",
        r"我(?:不是|已[经經]|都)[说說][过過了]|[改弄搞][坏壞]了",
    ),
    "Japanese": (
        r"(?:^|それは|これは|全然)(?:違う|違います|ちがう)|そうじゃな|そうではな"
        r"|間違って(?:い?る|い?ます)",
        r"動かない|動きません|(?:直|治)って(?:い?ない|い?ません)|まだ(?:同じ)?(?:エラー|失敗)"
        r"|と言った(?:の|で|よ|はず)",
    ),
    "Korean": (
        r"틀렸|그게 아니|잘못(?:됐|되었|했)"
        r"|(?:아직|여전히)도? ?(?:안 ?[돼되됩]|같은|에러|오류|실패)",
        r"(?:작동|동작)(?:을|이)? ?(?:안 ?[해하합돼되됩]|하지 않)|안 고쳐|말했잖|했잖아",
    ),
}
# Put as questions, these still find fault.
_REPROACHES = (
    r"\b(?:why (?:won't|didn't) you|(?:undo|revert) (?:that|this|it|your)"
    r"|why (?:did|would) you (?:just )?(?:delete|remove|revert|touch|ignore|skip|break|overwrite"
    r"|do that)"
    r"|(?:why|how come)\b.{0,20} still (?:fail|broken|get|not|us))"
)
_CONDITION_BEFORE = (
    r"(?:\b(?:if|unless|when|whether|in case|would|might|should (?:i|we)"
    r"|si|se(?= não)|caso|wenn|falls|если)\b|如果|要是|假如|若|もし|만약)[^.!?。\n]{0,50}$"
)
_CONDITION_AFTER = r"[^\s,.，。、]{0,3}(?:的[话話]|場合|なら|とき|時|면\b)"
_ASKS = r"[^.!,:;(\"。，、！]*(?:[?？]|[吗嗎]|か[。\s]*$)"
_OBJECTION = (
    r"^(?:no|nope|stop|wait|whoa|hey|wtf|nein|non|não|нет)\b(?! (?:problem|worries|need))"
    r"|\b(?:never(?! mind)|don'?t(?! (?:worry|forget|know))|do not(?! forget)|should ?n[o']t"
    r"|must ?n[o']t|not (?:ok|okay|allowed|acceptable|safe)|dangerous|without asking|undo|revert"
    r"|why (?:did|would|are|have) you|who (?:told|asked) you|you (?:\w+ )?(?:deleted|wiped|dropped"
    r"|destroyed|lost|removed|erased|threw|discarded|overwrote|nuked)"
    r"|ask (?:me )?(?:before|first)|you (?:can'?t|cannot|may not)|restore|(?:put|bring) \w+ back"
    r"|i (?:still )?needed|(?:is|are)(?: all)? gone"
    r"|(?:lost|wiped|deleted) (?:all )?my|nunca|jamais|niemals|никогда)\b"
    r"|^(?:hold on|oh no|wrong|ugh)\b|不要|別|别|やめて|しないで|하지 ?마"
)
_GO_AHEAD = (
    r"(?:sorry|oops|my bad|continue|go on|go ahead|carry on|proceed|resume|retry|try again"
    r"|please (?:continue|proceed)|(?:yes|ok|okay)\W*(?:$|go|do it|continue)"
    r"|let'?s (?:go|do (?:it|this|that))\W*$|keep going"
    r"|contin[uú]a\b|adelante|weiter\b|vas-y|продолжай|[继繼][续續]|続けて|계속)"
)
_QUESTION = r"(?:do|does|did|is|are|why|what|how|where|which|should)\b[^.!?]*\?$"
_ROUTINE = (
    r"^/|\b(?:commit|push|continue|proceed|go on|next|again|pr description|review"
    r"|re-?(?:build|run|start|generate|deploy|load))\b"
)
_ASSENT = (
    "let's", "lets", "go", "do", "it", "this", "that", "yes", "yeah", "yep", "ok", "okay", "sure",
    "please", "thanks", "thank", "you", "looks", "sounds", "good", "great", "perfect", "lgtm", "to",
    "me", "for", "ahead", "with", "ship", "that's", "all", "fine", "works", "now", "option", "no",
    "agreed", "approved", "done", "keep", "going", "makes", "sense", "right", "nice", "and", "then",
)

_LEAD_IN = (
    r"(?:(?:no|nope|please|remember|and|also|but|ok|okay|actually|again|wait|hey|stop(?=[,.:!])"
    r"|(?:make sure|be sure|remember) (?:to|(?:that )?you)(?= always| never)"
    r"|(?:as|like) i said|i (?:already )?told you(?: before| already)?(?: to)?)[,.:!]? )*"
)
# After "always" or "never", these tell what happened: "Never seen it before."
_NO_COMMAND = (
    r"(?:mind|seen|saw|see|been|had|heard|thought|knew|known|got|gets?|did|done|said|was|were|went"
    r"|gone|made|ran|felt|meant|understood|came|found|took|gave|told|would|will|gonna|too|so|the"
    r"|an?|good|nice|great|happy|glad|fun|on|at|in|before|\d\w*|\w*[^\We]ed|\w{3,}ing"
    r"|\w+[^\Wsu](?<!alia)s)\b"
)
_ALWAYS = rf"(?:always|never)\b(?! {_NO_COMMAND}) "
_FROM_NOW = r"(?:from now on|going forward|in (?:the )?future)\b"
_PRACTICE = r"(?:use|run|add|keep|import|commit|push|put|write|edit|mock|merge|squash|rebase)"
_PRACTISING = (
    r"(?:adding|importing|committing|pushing|putting|writing|editing|mocking|merging|squashing"
    r"|rebasing|amending|creating|leaving|skipping|hard-?coding)"
)
# These make a prohibition one about the work at hand.
_AT_HAND = (
    r"\b(?:it|this|that|these|those|them|there|anything|else|now|just|until|changes?|more|other"
    r"|my|i)\b"
)
_RULE = "|".join((
    rf"{_ALWAYS}.{{5,}}",
    rf"{_FROM_NOW}(?!,? (?:\w+ )?(?:might|may|could|would|will)\b"
    r"|,? (?:i|it|maybe|we'll)\b).{6,}",
    r"(?:don't|do not|stop) (?:ever )?(?:us(?:e|ing)|run(?:ning)?) .{2,}",
    rf"(?:(?:don't|do not) {_PRACTICE}|stop {_PRACTISING}) (?![^,;]*{_AT_HAND})[^\s,;]+ .{{3,}}",
    r"(?:don't|do not) (?:ever .{4,}|.{4,} (?:ever again|any ?more)\W*)",
    r"(?:we|this (?:project|repo)) (?:always |never |only )?uses? .{2,}",
    rf"we (?:always|never|don't|do not) {_PRACTICE} .{{2,}}",
    r"(?:you|we) (?:should|must) (?:always|never) .{4,}",
    r"use \S+(?: \S+){0,3},? (?:not|instead of|rather than|never) .{2,}",
    rf"(?:{_PRACTICE}|don't|do not|stop|prefer|switch) .{{2,}} {_FROM_NOW}.*",
))
# The words before it say when it holds, so they belong to it.
_RULE_IN_A_CLAUSE = (
    rf"[^\n]{{3,80}}?(?:[,:;]| [-–—]) (?:so |please )?"
    rf"(?:{_ALWAYS}|{_FROM_NOW},? ){_PRACTICE}\b.{{2,}}"
)
_SAID_BEFORE = r"(?i),? (?:as |like )?i(?:'ve| have)? (?:told you|said)(?: that| this)? before\W*$"
_SAYS_FOR_GOOD = rf"\b(?:always|never|ever|{_FROM_NOW})"
_ONLY_NOW = r"\b(?:for now|this time|yet|right now|today|this one|this pr)\b"
_NAMES_NOTHING = r"(?:\S+ ){1,3}(?:it|that|this|those|these|them)(?: again| any ?more| please)?\W*"
# A sentence that leads into the words of a program or a page, or is a line of them.
_QUOTES = (
    r"(?i)(?:(?<!\bi )\b(?:says|said|prints|printed|shows|reads|reports|gives|output|logs?|message)"
    r"|\bi (?:get|got|see)\b)(?: (?:is|was|me|this|that|the|following|back|error|warning))*"
    r"(?::|$| [\"“'`])"
    r"|^(?:[>$⎿\[]|(?:\S+ )?\S*(?:error|warning|fatal|hint):|Traceback)|(?-i:\b(?:WARN|ERR|FAIL))"
)
# fmt: on


@lru_cache(maxsize=1024)  # Several kinds read each prompt.
def own_words(text: str) -> str:
    """Return what the person wrote of a prompt: nothing, if an agent or a program sent it."""
    text = text.strip()
    return "" if re.match(_FROM_A_PROGRAM, text) else re.sub(_PLACEHOLDER, "", text).strip()


def _plain(text: str) -> str:
    return own_words(text).lower().replace("’", "'")


def _any_of(by_language: dict[str, tuple[str, ...]]) -> str:
    return "|".join(phrase for phrases in by_language.values() for phrase in phrases)


_FINDS_FAULT = rf"\b(?:{_any_of(_CORRECTS)})\b|{_any_of(_CORRECTS_ANYWHERE)}"


@lru_cache(maxsize=256)  # Several detectors ask this of each prompt.
def is_correction(text: str, was_asked: bool = False) -> bool:
    """Return whether the person finds fault with Claude's work. `was_asked` if it put a question.

    Only the opening line and a short closing one count: pasted logs lie between.
    """
    first, *others = _plain(text).split("\n")
    if not was_asked and re.match(_DISAGREES, first):
        return True
    if was_asked and re.match(r"(?:yes|yep|sure)\b", first):  # What follows it is more work.
        first = re.split(r"(?<=\.) (?!but)", first)[0]
    closing = [line.strip() for line in others[-1:] if len(line) < 60]
    return any(map(_finds_fault, (first[:_OWN_WORDS], *closing)))


def _finds_fault(line: str) -> bool:
    statements = [
        match
        for match in re.finditer(_FINDS_FAULT, line)
        if not re.match(f"{_ASKS}|{_CONDITION_AFTER}", line[match.end() :])
    ]
    matches = (*statements, *re.finditer(_REPROACHES, line))
    return any(not re.search(_CONDITION_BEFORE, line[: match.start()]) for match in matches)


def is_objection(text: str) -> bool:
    """Return whether the person is against something that Claude did. It errs towards yes."""
    return is_correction(text) or bool(re.search(_OBJECTION, _plain(text)[:_OWN_WORDS]))


def is_go_ahead(text: str) -> bool:
    """Return whether, after a refusal, the person only paused or had a question."""
    return bool(re.match(f"{_GO_AHEAD}|{_QUESTION}", _plain(text)[:_OWN_WORDS]))


def is_request(text: str) -> bool:
    """Return whether it could be rephrased: no assent, and no step that is asked for all day."""
    words = _plain(text)
    is_own = 8 <= len(words) <= _OWN_WORDS and words.count("\n") < 3
    if not is_own or re.search(_ROUTINE, words) or re.fullmatch(rf"{_GO_AHEAD}\W*", words):
        return False
    return any(len(word) > 1 and word not in _ASSENT for word in re.findall(r"[\w']+", words))


@lru_cache(maxsize=256)
def lasting_rule(text: str, was_asked: bool = False) -> str:
    """Return the sentence that says how things are always to be done, if there is one.

    An answer to Claude's question settles only that question, unless it says otherwise.
    """
    text = own_words(text).replace("’", "'")
    if len(text) > 2 * _OWN_WORDS or "```" in text or text.count("\n") > 3:
        return ""
    sentences = _own_sentences(text)
    for sentence, following in zip(sentences, [*sentences[1:], ""]):
        rule = _rule_in(sentence)
        if rule and following.lower().startswith("use "):
            rule += f" {following}"
        is_answer = was_asked and not re.search(_SAYS_FOR_GOOD, rule.lower())
        if rule and not is_answer and not re.fullmatch(_NAMES_NOTHING, rule.lower()):
            return rule[0].upper() + rule[1:_OWN_WORDS]
    return ""


def _own_sentences(text: str) -> list[str]:
    """Return the sentences before anything that is quoted or pasted, which is never a rule."""
    sentences = []
    for sentence in filter(None, map(str.strip, re.split(r"(?<=[.!?])\s+|\n", text))):
        opens_with_a_rule = re.match(f"{_LEAD_IN}(?:{_RULE})", sentence, re.IGNORECASE)
        if re.search(_QUOTES, sentence) and not opens_with_a_rule:
            break
        sentences.append(sentence)
    return sentences


def _rule_in(sentence: str) -> str:
    if sentence.endswith("?") or re.search(_ONLY_NOW, sentence.lower()):
        return ""
    sentence = re.sub(r"(?i)^(i (?:already )?told you) (?:not to|to not) ", r"\1 don't ", sentence)
    sentence, repeated = re.subn(_SAID_BEFORE, "", sentence)
    if repeated and re.match(rf"(?i)(?:no|don't|do not|{_PRACTICE}) \S+ \S", sentence):
        return sentence
    if match := re.fullmatch(f"{_LEAD_IN}({_RULE})", sentence, re.IGNORECASE):
        return match[1]
    return sentence if re.fullmatch(_RULE_IN_A_CLAUSE, sentence, re.IGNORECASE) else ""
