"""The terms that carry a request's meaning, in any script.

Filler is listed for the commonest languages. Other languages are matched on all their words.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache

from claude_signals.base.redaction import MASK

_HAN = "\u3005\u3400-\u4dbf\u4e00-\u9fff"
_HIRAGANA = "\u3040-\u309f"
_KATAKANA = "\u30a1-\u30fa\u30fc"
_HANGUL = "\uac00-\ud7af"
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Burmese and Khmer.
_SCRIPTS = (_HAN, _KATAKANA, _HANGUL, _UNSPACED)
# `\w` lacks the vowel signs of the Indic scripts. Hiragana is grammar, so it only separates.
_LETTER = rf"(?:[^\W\d_{_HIRAGANA}{''.join(_SCRIPTS)}]|[\u0900-\u0963\u0971-\u0dff])"
_WORD = "|".join([*(f"[{script}]+" for script in _SCRIPTS), f"{_LETTER}+"])
_VOWEL_POINTS = "[\u05b0-\u05bd\u064b-\u0652]"  # Of Hebrew and Arabic, which mostly leave them out.

_PULL_REQUEST = r"https?://\S+/(?:pull|merge_requests)/\S*|\b(?:pull|merge)[ -]requests?\b"
BRANCH = r"(?<![\w/])(?:feat|feature|fix|bugfix|hotfix|chore|refactor|release)/[\w./-]*\w"
# An address, a file's folders or its extension, a hash, what follows an apostrophe, a branch,
# a ticket's key, and what was masked.
_PARTICULARS = (
    r"https?://\S+|(?<!\S)[@~.]*/?(?:[\w.-]+/){2,}|(?<=\w)\.[a-z]{1,4}\b|\b[0-9a-f]{7,}\b"
    rf"|['’](?:s|t|d|m|re|ll|ve)\b|{BRANCH}|\b[a-z]{{3,}}-\d+\b|{re.escape(MASK.casefold())}"
)

_FILLER = frozenset("""
    a about actually after again ahead all also am an and any anything are as at be been before both
    but by can changes check continue cool could current did do does doesn don done everything for
    from give go going good got great had has have help here hey how i if in into is it its just
    keep latest let lets like look looks make may maybe me more my need needed next no not now of
    off ok okay on once one only or our out please pls proceed really recent right see should show
    so some sounds still sure take than thank thanks that the their them then there these they this
    those to too try up us use using very want was we well were what when where which while why will
    with would yeah yep yes you your
    ahora al cambios como con continua continuar de del el en es esta este esto favor gracias haz
    hacer la las lo los me mi para podrias por puedes que se si sigue tambien todo un una vale y
    agora alteracoes ao as com da das dos e em essa esse faca fazer isso mudancas na nao no o
    obrigado os pode poderia sim tudo um uma voce
    au aussi aux avec ce ces d dans des du est et fais faire il je l le les maintenant merci moi non
    oui peux plait pour pourrais pouvez s stp sur te tout tu une vous
    alle alles anderungen auch auf bitte danke das dem den der die dir du ein eine einen fur ich im
    ist ja jetzt kannst konntest mach machen mal mir mit nein nicht noch und von weiter zu zum
    alsjeblieft bedankt door een ga graag het maar verder
    adesso anche che dei della di fai favore gli grazie modifiche ora per puoi
    а в все да давай дальше для и из изменения к мне можешь на не нет по пожалуйста продолжаи с
    сделаи спасибо теперь ты что это
    من فضلك رجاء شكرا نعم
    그리고 네 좀 주세요 줘 계속 이제
""".split())  # fmt: skip  # noqa: SIM905
_FILLER_IN_A_RUN = (
    "[请請](?!求)|[帮幫][我忙]|麻[烦煩]|可以|能不能|一下|一[个個]|[这這那][个個些]|然[后後]|[并並]且?|[谢謝]{2}"
    "|[继繼][续續]|好的|[现現]在|看看|[的了吧吗嗎呢把和我你也再先]|お願い|下さい|続け"
    "|해\\s?(?:줘|주세요)|ช่วย|หน่อย|ครับ|ค่ะ|คะ|กรุณา|ด้วย|และ|แล้ว|ให้|ทําต่อ"
)
_SAME = {"open": "create", "creating": "create", "prs": "pr", "mr": "pr"}
# Steps that are asked for all day, and that Claude needs no help with.
_ROUTINE = (
    "add code commit git pull push stage закоммить коммит запушь コミット プッシュ 커밋 푸시",
    "run rerun test",
    "approved carry execute finish implement left phase plan remaining resume start step task work",
    "perfect awesome nice much job works worked lgtm fine",
    "ci lint linter test build pipeline fail red broke broken",
)
_ROUTINE_IN_A_RUN = "代[码碼]|提交|推送|変更|修改|변경\\s?사항"

_ENDING = r"(?<=...)(?:ing|ed|[aeio][nr]?)?s?$"
_STEM = 5  # Letters. Endings differ in most languages, and typing slips come late in a word.


def words_of(text: str) -> list[str]:
    """The words that are no filler, in order. A run of a script without spaces is one word."""
    text = unicodedata.normalize("NFKC", text).casefold()
    text = re.sub(_PARTICULARS, " ", re.sub(_PULL_REQUEST, " pr ", text))
    if text.isascii():  # Most are, and need none of the large character classes.
        return [word for word in re.findall("[a-z]+", text) if word not in _FILLER]
    words = re.findall(_WORD, re.sub(_FILLER_IN_A_RUN, " ", re.sub(_VOWEL_POINTS, "", text)))
    return [word for word in words if _unaccented(word) not in _FILLER]


@lru_cache(maxsize=256)
def terms_of(text: str) -> frozenset[str]:
    """What two texts have in common when they say the same: stems, or overlapping pieces."""
    return frozenset(term for word in words_of(text) for term in _terms(word))


@lru_cache(maxsize=4096)
def _terms(word: str) -> list[str]:
    if word.isascii() or not re.match(f"[{''.join(_SCRIPTS)}]", word):
        return [re.sub(_ENDING, "", _unaccented(_SAME.get(word, word)))[:_STEM]]
    if re.match(f"[{_HANGUL}]", word):
        return [word[:2]]
    if re.match(f"[{_KATAKANA}]", word):
        return [word]
    size = 2 if re.match(f"[{_HAN}]", word) else 3
    return [word[at : at + size] for at in range(max(1, len(word) - size + 1))]


def _unaccented(word: str) -> str:
    if word.isascii():
        return word
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", word))
    return unicodedata.normalize("NFC", bare)


def size_in_words(terms: Iterable[str]) -> float:
    """About how many words the terms stand for."""
    return sum(
        1 if term.isascii() or not re.match(f"[{_UNSPACED}]", term) else 0.25 for term in terms
    )


def is_routine(text: str) -> bool:
    """Whether it only says to commit or push, to run the tests, to go on, or how things stand."""
    said = terms_of(text if text.isascii() else re.sub(_ROUTINE_IN_A_RUN, " ", text))
    return any(said <= routine for routine in _routine_terms(text.isascii()))


@cache
def _routine_terms(only_ascii: bool) -> list[frozenset[str]]:
    """Most prompts are ASCII, and should not pay for compiling the classes of other scripts."""
    lists = (
        words.encode("ascii", "ignore").decode() if only_ascii else words for words in _ROUTINE
    )
    return list(map(terms_of, lists))
