"""The labels that stand for no answer."""

import re
from collections.abc import Iterable
from functools import lru_cache

from mnlearn.data.cells.keys import Key, bare, words_of
from mnlearn.data.cells.opposites import OPPOSITES, contrasts, is_yes_or_no, negates

# A label that opens with one of these is no answer to any question.
_NO_ANSWER = re.compile(
    r"((i|i'd|i would|would|ich|je|ik|patient|participant|respondent|client) )?"
    r"(do(es)?(n'?t| not) (know|remember|recall|(wish|want) to (say|answer|disclose))"
    r"|(can'?t|cannot|rather not) (say|tell|answer|choose|remember|recall)|prefers? not"
    r"|kann (ich )?(das |es )?nicht (sagen|beurteilen|einschätzen)"
    r"|(did(n'?t| not)|not willing to) (answer|respond)|(s(in|em)|pas de) r[eé]s?p(uesta|osta|onse)"
    r"|choose not to|(refus|declin)\w* to (answer|say|state)|no (answer|opinion|idea)"
    r"|keine (angabe|antwort|ahnung)|weiss (ich |es )?nicht|ne sai[st] pas|sans (réponse|opinion)"
    r"|ne se prononce pas|préfère ne pas|no (lo )?s[eé]$|no (sabe|contesta|responde)|prefiero no"
    r"|não (sei|sabe|respondeu)|prefiro não|non (lo )?s[oa]$|non risponde|weet (ik |het )?niet"
    r"|geen (antwoord|mening)|ve[td] (ej|inte|ikke)|en osaa sanoa|en tiedä|nie wiem|brak danych"
    r"|trudno powiedzieć|nevím|neviem|nem tudom|nu știu|bilmiyorum|δεν (ξέρω|γνωρίζω)|не знаю"
    r"|затрудняюсь|нет (ответа|данных)|tidak tahu"
    r"|不知道|不清楚|拒绝回答|わからない|分からない|無回答|모름|무응답|لا أعرف)\b"
)
# These are no answer if they are the whole label, and do not stand opposite "tested" or the like.
_UNANSWERED = re.compile(
    r"not (sure|known|applicable|available|asked|answered|stated|recorded|reported|assessed"
    r"|measured|examined|evaluated"
    r"|tested|done|specified|ascertained|collected|provided|given|disclosed)|withheld|left blank"
    r"|no (response|reply|comment|data|info\w*)|non-?response|i('m| am) not sure|undisclosed"
    r"|does(n't| not) apply|un(sure|known|k|decided|answered|specified)|refus(al|é)?"
    r"|((patient|participant|respondent|client) )?(refused|declined)"
    r"|iap|inap|niu|(valid|legitimate|logical) skip|not (in universe|presented|shown|rated)"
    r"|(can'?t|cannot|(unable|hard|no basis) to) (say|tell|answer|rate|judge|assess|obtain"
    r"|determine)"
    r"|(item|question|schedule) not applicable|not interviewed|missing by design"
    r"|skipped|missing( data| value)?|inapplicable|dk|dkna|ns|nsp|k\. ?a\.?|\.[a-z]|unbekannt"
    r"|verweigert|trifft nicht zu|entfällt|inconnue?|non (renseigné|concerné|applicable)|no aplica"
    r"|desconocido|não se aplica|ignorado|onbekend|n\.?v\.?t\.?|okänd|неизвестно|отказ|不明|未知"
)
_UNREPORTED = {"not reported", "not recorded", "not stated"}  # beside yes alone, these may be no
# Some of them are a step of the scale, beside the label of another.
_STEP_BESIDE = {
    "does(n't| not) apply|trifft nicht zu": r"\bappl(ies|y)\b|trifft.* zu",
    "declined": "improved|increased|the same",
}


@lru_cache(maxsize=1024)
def is_no_answer(key: Key | None) -> bool:
    """Tell whether a label, or a part of one, reads like "don't know" or "refused"."""
    if not isinstance(key, str):
        return False
    if key.startswith("n/a "):
        return True
    parts = re.split(r" ?[/,;()] ?| or | - ", bare(key).replace("’", "'").replace("_", " "))
    found = any(_NO_ANSWER.match(part) or _UNANSWERED.fullmatch(part) for part in parts)
    return found and not any(is_yes_or_no(part) for part in parts if len(part) > 1)


def is_answer_beside(label: str, other: Key) -> bool | None:
    """Tell whether a label such as "refused" is a value beside one `other`; None if it may be."""
    if isinstance(other, float) or is_yes_or_no(other := bare(other)):
        affirms = any(other in high for _, high in OPPOSITES)
        return None if affirms and bare(label) in _UNREPORTED else False
    own, rest = words_of(label), words_of(other)
    if _NO_ANSWER.match(bare(label)):
        return own[-1:] == rest[-1:]  # as "can't remember" is beside "can remember"
    related = contrasts(own, rest) or negates(own, rest) or set(own) & set(rest)
    return True if related else None


def is_step_among(label: str, others: Iterable[Key]) -> bool:
    """Tell whether a label such as "does not apply" is the low end of the `others`' scale."""
    steps = (other for own, other in _STEP_BESIDE.items() if re.fullmatch(own, bare(label)))
    return any(re.search(step, "\n".join(map(str, others))) for step in steps)
