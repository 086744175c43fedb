"""What labels say: which denies the other, how a scale runs, and which stand for no answer.

Every function takes keys: text that is already folded to lower case and single spaces.
"""

import math
import re
from collections.abc import Collection, Iterable
from functools import lru_cache

Key = float | str  # a value without its spelling: " Yes" is "yes", and "1,0" and True are 1.0

MISSING = {"", "?", ".", "..", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "\\n", "missing"}
MISSING |= {"(blank)"}  # of a pivot table
# These stand for a gap too, except opposite a single label: none/some, -/+.
MISSING_OR_LOW = {"none", "-", "--", "–", "—"}
_UNTICKED = MISSING_OR_LOW - {"none"} | {"☐"}
TICKS = {"x", "×", "*", "✓", "✔", "✅", "☑", "☒", "√"}
# Values on one side of a pair are synonyms, if the pair covers the whole column.
OPPOSITES: list[tuple[set[Key], set[Key]]] = [
    ({0.0, "no", "n", "false", "nay"}, {1.0, "yes", "y", "true", "yea", "aye"}),
    ({-1.0}, {1.0}),
    ({"f", "false"}, {"t", "true"}),
    ({"absent"}, {"present"}),
    ({"off"}, {"on"}),
    ({"neg", "negative"}, {"pos", "positive"}),
    ({"low"}, {"high"}),
    ({"disagree"}, {"agree"}),
    ({"incorrect", "wrong"}, {"correct", "right"}),
    ({"unchecked"}, {"checked"}),
    ({"nein", "nee", "nej", "nei", "n", "falsch"}, {"ja", "j", "wahr"}),
    ({"non", "faux"}, {"oui", "vrai"}),
    ({"no", "não", "falso"}, {"si", "sí", "sì", "sim", "verdadero", "vero"}),
    ({"нет"}, {"да"}),
]
# These order two labels, but say nothing of a label that stands alone: an x is also a tick.
_CONTRASTS = OPPOSITES + [
    (set(low.split()), set(high.split()))
    for low, high in [
        ("✗ ✘ ✕ ✖ ❌ × x ☒", "✓ ✔ ✅ ☑ √"),
        ("-", "+"),
        ("absence abwesend ausente assente", "presence présent anwesend presente"),
        ("negativ négatif negativo 阴性 陰性", "positiv positif positivo 阳性 陽性"),
        ("fail failed failure", "pass passed success"),
        ("disabled", "enabled"),
        ("ложь fałsz hamis epätosi falskt yanlış không", "истина prawda igaz tosi sant doğru có"),
        ("refused declined skipped", "accepted approved agreed consented completed attended"),
        ("nie ne nu nem ei hayır tidak όχι ні не", "tak ano áno da igen kyllä evet ya ναι так да"),
        ("否 无 無 いいえ なし 아니오 아니요 لا לא नहीं", "是 有 はい あり 예 네 نعم כן हाँ"),
    ]
]
_DENIAL = re.compile(
    r"no|not|non|none|never|without|cannot|\w+n['’]t|nein|nicht|kein\w{0,2}|ohne|niemals"
    r"|pas|sans|jamais|aucune?|não|sin|nunca|senza|niet|geen|nooit|ikke|inte|не|нет|без"
)
_NEGATED = (
    "(un|in|im|il|ir|non|dis|des|an?|on|nicht|nie|ne|не|不|非|未|无|無|没){0}|{0}(less|free|frei)"
)
_NUMBERING = re.compile(
    r"^[(\[]?(-?\d+|[a-z](?=[.)] ))[\s.:=)\]_–-]+(?=\D)|\s*[(\[=] ?-?\d+[)\]]?$"
)
_LEAD_IN = re.compile(r"^(yes, |no, (?=not|never|none|hardly))")  # as in "yes, often"
_CODED = re.compile(r"[(\[]?(-?\d+) ?([.:=)\]]|[–-] )\D")
_CODE = re.compile(r"-[1-6]|-?([789]|9+[5-9]|9+\.9+|555+|66+|77+|88+)")  # of survey software
_PRICE = re.compile(r"[$€£¥₹] ?|(?<=\d)[., ](?=\d{3}\b)")  # its currency and thousands
_BEYOND = re.compile(
    r"^((?P<below><=?|≤|under|less than|below)|>=?|≥|over|more than|above) ?(?=\d)"
)
_UNIT = re.compile(
    r"(?<![a-z])(second|minute|hour|day|week|month|year|[ap]m|[mk]?[gl]|[ck]?m|k)s?\b"
)
_WORD = re.compile(r"[^\s,;:.!/()\[\]_+-]+|[+-](?=\W*$)|^[+-]")
SUMMARY = re.compile(
    r"\b(((grand|column|overall|sub)[ -]?)?(totals?|sum|means?|averages?|median|mode)|итого"
    r"|points possible|max(imum)? (points|score)|answer key"
    r"|[合小总][计計]|(zwischen|gesamt)?(summe|ergebnis)|(ins)?gesamt|mittelwert"
    r"|sous-total|moyenne)\b[: ]*"
)
ERROR_CELL = re.compile(r"#[\w/ ¡¿.]+[!?]|#(n/?[vdb]|н/д|#+)|err:\d+")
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
# Some of them are a step of the scale, beside the label of another.
_STEP_BESIDE = {
    "does(n't| not) apply|trifft nicht zu": r"\bappl(ies|y)\b|trifft.* zu",
    "declined": "improved|increased|the same",
}
# Worded scales, from low to high. Semicolons separate steps, and bars the wordings of one step.
_SIDE = (
    "(strongly|completely|totally|extremely|definitely) {0}|{0} (strongly|completely)",
    "(very|much) {0}",
    "(moderately |mostly |quite )?{0}|{0} moderately",
    "(somewhat|fairly|rather|tend to|partly) {0}|{0} somewhat",
    "(slightly|mildly|a little) {0}|{0} (a little|slightly)",
)
MOST_POINTS = 13  # of an ordered scale; a column with more numbers is cut into as many levels
_MIDDLE = "neither.*|neutral.*|undecided|(about )?the same|no change|unchanged"
# Besides these, any word and its denial are poles: comfortable and uncomfortable.
_POLES = [
    *[("disagree", "agree"), ("(false|untrue)", "true"), ("oppose", "(support|favou?r)")],
    *[("dissatisfied", "satisfied"), ("unlikely", "likely"), ("inaccurate", "accurate")],
    *[("worse", "better"), ("bad", "good"), ("difficult", "easy"), ("negative", "positive")],
]
# Of any one quality, as in "not at all difficult" to "extremely difficult".
_DEGREES = (
    "not( at all)? {0}|not {0} at all;not (very|too|so) {0}|(hardly|barely) {0};"
    "(slightly|a little|a bit|mildly) {0};(somewhat|partly|sometimes) {0};(moderately|fairly) {0};"
    "((quite|mostly|often) )?{0};(very|highly) {0};(extremely|completely|certainly|exactly) {0}"
)
_SCALES = [
    "never|none|not at all;almost never|hardly ever|very rarely;rarely|seldom;"
    "occasionally|once in a while;sometimes|some of the time;(about )?half (of )?the time;"
    "fairly often|quite often;often|frequently;very (often|frequently);"
    "usually|mostly|most of the time;(almost|nearly) always;always|constantly|all (of )?the time",
    "(rarely or )?none of the time|never|at no time;(some or )?a little of the time;"
    "some of the time;a good (bit|part) of the time|"
    "occasionally or a moderate amount of( the)? time;"
    "most (or all )?of the time;all (of )?the time",
    "never|none;once( or twice)?;twice;more than (once|twice)|(a few|several) times;many times",
    "never;once or twice;monthly;weekly;daily( or almost daily)?",
    "not at all;several days;more than half (of )?the days;(nearly|almost) every day",
    "definitely not?;probably not?|no;maybe|sometimes|partly|might or might not|possibly;"
    "probably( yes)?|yes;definitely( yes)?",
    "not at all|none( at all)?|no;very (little|slightly)( or not at all)?;"
    "(a |only a )?little( bit)?|slightly|mildly|(a )?few;somewhat|some;"
    "moderately|a moderate amount;quite a (bit|lot);a lot|lots|much|many|very|severely;"
    "very much( so)?;a great deal;extremely|completely",
    "none|no|absent|not at all|not present;minimal|very mild;mild|slight;moderate;"
    "moderately severe;severe;very severe;extreme",
    "none;very low;low;medium|mid|middle|moderate;high;very high",
    "terrible|very (poor|bad);poor|bad;fair|average|moderate;good;very good;excellent",
]
_RATE = re.compile(
    r"(?P<less>less than |almost |nearly )?(?P<times>\d+|twice|a few|several)?"
    r"(once|every|((-|–| to | or )(\d+|more))? (times|days))?( a| per)? ?"
    r"(?P<unit>day|dai|week|month|year)(ly)?(?P<more> or more)?( or (less|almost daily))?"
)
_IN_A_YEAR = {"day": 365, "dai": 365, "week": 52, "month": 12, "year": 1}
_TIMES = {None: 1, "twice": 2, "a few": 3, "several": 3.5}


@lru_cache(maxsize=1024)
def lower_of(a: Key, b: Key) -> Key | None:
    """Return the one of two values that means "no", or is less; None if they do not tell."""
    if isinstance(a, float) and isinstance(b, float):
        return min(a, b)
    if empty := [key for key in (a, b) if key in _UNTICKED]:
        return empty[0]
    one, other = (_WORD.findall(_bare(_text(key))) for key in (a, b))
    ways = [(a, one, other), (b, other, one)]
    for says_no in (_contrasts, _negates, _is_no, _denies):
        found = [key for key, own, rest in ways if says_no(own, rest)]
        if len(found) == 1:
            return found[0]
    return next((key for key in (a, b) if key in (0, "none")), None)


def is_low(key: Key) -> bool:
    """Tell whether a value that stands alone means "no"."""
    return key < 0 if isinstance(key, float) else lower_of(key, "") == key


@lru_cache(maxsize=1024)
def is_no_answer(key: Key | None) -> bool:
    """Tell whether a label, or a part of one, reads like "don't know" or "refused"."""
    if not isinstance(key, str):
        return False
    if key.startswith("n/a "):
        return True
    parts = re.split(r" ?[/,;()] ?| or | - ", _bare(key).replace("’", "'").replace("_", " "))
    found = any(_NO_ANSWER.match(part) or _UNANSWERED.fullmatch(part) for part in parts)
    return found and not any(is_yes_or_no(part) for part in parts if len(part) > 1)


def is_answer_beside(label: str, other: Key) -> bool | None:
    """Tell whether a label such as "refused" is a value beside one `other`; None if it may be."""
    if isinstance(other, float) or is_yes_or_no(_bare(other)):
        return False
    own, rest = _WORD.findall(_bare(label)), _WORD.findall(_bare(other))
    if _NO_ANSWER.match(_bare(label)):
        return own[-1:] == rest[-1:]  # as "can't remember" is beside "can remember"
    related = _contrasts(own, rest) or _negates(own, rest) or set(own) & set(rest)
    return True if related else None


def is_step_among(label: str, others: Iterable[Key]) -> bool:
    """Tell whether a label such as "does not apply" is the low end of the `others`' scale."""
    steps = (other for own, other in _STEP_BESIDE.items() if re.fullmatch(own, _bare(label)))
    return any(re.search(step, "\n".join(map(str, others))) for step in steps)


def is_yes_or_no(key: Key | None) -> bool:
    """Tell whether a value is one of the known opposites."""
    return any(key in low or key in high for low, high in OPPOSITES)


def is_graded(key: Key) -> bool:
    """Tell whether a label is an answer of a known kind: "sometimes", "yes, daily" or a tick."""
    opening = set(_WORD.findall(_bare(_text(key)))[:1])
    return any(opening & high for _, high in _CONTRASTS) or key in TICKS or bool(scale_order([key]))


def is_complete(labels: Collection[str]) -> bool:
    """Tell whether labels are yes and no, or a scale whose ends mirror each other."""
    if any(len(labels) == 2 and low & {*labels} and high & {*labels} for low, high in OPPOSITES):
        return True
    order = worded_order([*labels]) if len(labels) > 2 else None
    first, last = (_WORD.findall(_bare(str(order[end]))) if order else [] for end in (0, -1))
    return bool(order) and (first[0] == last[0] or last == ["always"])


def scale_order(keys: Collection[Key]) -> list[Key] | None:
    """Put the labels of a worded or numbered scale in order; None if they are of no such scale."""
    if worded := worded_order(keys):
        return worded
    texts = ["0" if key in ("none", "never") else str(key) for key in keys]
    texts = [text if ", " in text and text[0] in "([" else _PRICE.sub("", text) for text in texts]
    if len({unit for text in texts if not _CODED.match(text) for unit in _UNIT.findall(text)}) > 1:
        return None  # 6 months are less than 1 year
    return _ranked(keys, map(_opening_number, texts)) if texts[2:] else None


def _opening_number(text: str) -> float | None:
    """Return the number that a label starts at; "under 5" lies above all that start lower."""
    side, text = _BEYOND.match(text), _BEYOND.sub("", text)
    if not (number := re.match(r"[(\[]?(-?\d+(\.\d+)?)(?![\d/]|-\d+-|[,:]\d)", text)):
        return None
    start = float(number[1])
    return math.nextafter(start, -math.inf if side["below"] else math.inf) if side else start


def shape_of(label: str) -> str:
    """Return what numbered labels such as s1 and s20 share."""
    return re.sub(r"\d+", "0", label)


def code_of(key: Key) -> float | None:
    """Return a number, or the one that opens a label such as "99 - other"."""
    if isinstance(key, float):
        return key
    return float(found[1]) if (found := _CODED.match(key)) else None


def is_code(number: float) -> bool:
    """Tell a number that survey software gives to no answer."""
    return bool(_CODE.fullmatch(f"{number:.10g}"))


def starts_at_none(others: Collection[Key]) -> bool:
    """Tell whether "none" is an answer beside these, and no mark for a missing value."""
    if not any(isinstance(key, str) for key in others):
        return False
    if not all(isinstance(key, str) for key in others):  # as in 1, 2, "3 or more"
        return scale_order([*others, "none"]) is not None
    if worded_order(others):
        return worded_order([*others, "none"]) is not None
    return not any(map(is_yes_or_no, others)) and (
        len(others) > 2 or scale_order([*others, "none"]) is not None
    )


def may_start_at_none(others: Collection[Key]) -> bool:
    """Tell two unrelated labels: beside two drugs "none" is an answer, and beside F/M a gap."""
    plain = len(others) == 2 and all(isinstance(key, str) for key in others)
    return plain and not (lower_of(*others) or worded_order(others) or starts_at_none(others))


def worded_order(keys: Collection[Key]) -> list[Key] | None:
    """Put labels in order by what they say; None if they are of no known scale."""
    if len(keys) > MOST_POINTS:
        return None
    texts = [_LEAD_IN.sub("", _bare(_text(key))).replace("_", " ").rstrip(".") for key in keys]
    words = {word for text in texts for word in re.findall(r"\w+", text)}
    poles = [(no + yes, yes) for yes in words for no in ("un", "in", "dis") if no + yes in words]
    wordings = [(scale, texts) for scale in [*map(_bipolar, _POLES + poles), *_SCALES]]
    quality, *others = {text.removesuffix(" at all").rpartition(" ")[2] for text in texts} or {""}
    if not others and len(keys) > 2:  # as in "no problems" and "severe problems"
        wordings.append((_DEGREES.format(re.escape(quality)), texts))
        wordings += [(scale, [t.removesuffix(f" {quality}") for t in texts]) for scale in _SCALES]
    for scale, labels in wordings:
        steps = ([k for k, step in enumerate(_steps(scale)) if step.fullmatch(t)] for t in labels)
        if order := _ranked(keys, (min(each, default=None) for each in steps)):
            return order
    return _ranked(keys, (_yearly(_text(key)) for key in keys))


def _ranked(keys: Collection[Key], ranks: Iterable[float | None]) -> list[Key] | None:
    """Sort keys by their ranks, if each has one of its own."""
    found: dict[float, Key] = {}
    for key, rank in zip(keys, ranks, strict=True):
        if rank is None or found.setdefault(rank, key) != key:
            return None
    return [found[rank] for rank in sorted(found)]


def _yearly(text: str) -> float | None:
    """Return about how often in a year "2-3 times a week" and the like are."""
    if not (rate := _RATE.fullmatch(text)) or re.fullmatch(r"\d* ?(day|week|month|year)", text):
        return 0 if text == "never" else None
    times = _TIMES.get(rate["times"]) or int(rate["times"])
    return times * _IN_A_YEAR[rate["unit"]] * (0.9 if rate["less"] else 1.1 if rate["more"] else 1)


def _bipolar(poles: tuple[str, str]) -> str:
    low, high = ([step.format(pole) for step in _SIDE] for pole in poles)
    return ";".join([*low, _MIDDLE, *high[::-1]])


@lru_cache(maxsize=64)
def _steps(scale: str) -> list[re.Pattern[str]]:
    return [re.compile(step) for step in scale.split(";")]


def _bare(label: str) -> str:
    return _NUMBERING.sub("", label)


def _text(key: Key) -> str:
    return key if isinstance(key, str) else "no" if key == 0 else ""


def _contrasts(own: list[str], other: list[str]) -> bool:
    """As in "HIV negative" and "HIV positive", unless a denial turns one of them round."""
    mine, theirs = set(own) - set(other), set(other) - set(own)
    if len(mine) != 1 or len(theirs) != 1:  # then only an opening word counts: "Yes, but not now"
        mine, theirs = ({word for word in words[:1] if len(word) > 1} for words in (own, other))
    return any(mine & low and theirs & high for low, high in _CONTRASTS)


def _negates(own: list[str], other: list[str]) -> bool:
    """As in "inactive" and "active"."""
    pattern = _NEGATED.format(re.escape("".join(other)))
    return bool(other and re.fullmatch(pattern, "".join(own)))


def _is_no(own: list[str], other: list[str]) -> bool:
    return own == ["no"]


def _denies(own: list[str], other: list[str]) -> bool:
    """As in "does not smoke" and "smokes"."""
    return any(_DENIAL.fullmatch(word) for word in own if word not in other)
