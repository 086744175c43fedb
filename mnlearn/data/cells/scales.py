"""How the labels of a worded or numbered scale run."""

import math
import re
from collections.abc import Collection, Iterable
from functools import lru_cache

from mnlearn.data.cells.keys import _CODED, Key, bare, wording, words_of
from mnlearn.data.cells.opposites import (
    CONTRASTS,
    OPPOSITES,
    TICKS,
    is_yes_or_no,
    lower_of,
    opposites_of,
)
from mnlearn.data.thresholds import MOST_POINTS

_LEAD_IN = re.compile(r"^(yes, |no, (?=not|never|none|hardly))")  # as in "yes, often"
_PRICE = re.compile(r"[$€£¥₹] ?|(?<=\d)[., ](?=\d{3}\b)")  # its currency and thousands
_BEYOND = re.compile(
    r"^((?P<below><=?|≤|under|less than|below)|>=?|≥|over|more than|above) ?(?=\d)"
)
_UNIT = re.compile(
    r"(?<![a-z])(second|minute|hour|day|week|month|year|[ap]m|[mk]?[gl]|[ck]?m|k)s?\b"
)
# Worded scales, from low to high. Semicolons separate steps, and bars the wordings of one step.
_SIDE = (
    "(strongly|completely|totally|extremely|definitely) {0}|{0} (strongly|completely)",
    "(very|much) {0}",
    "(moderately |mostly |quite )?{0}|{0} moderately",
    "(somewhat|fairly|rather|tend to|partly) {0}|{0} somewhat",
    "(slightly|mildly|a little) {0}|{0} (a little|slightly)",
)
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


def by_meaning(keys: list[Key]) -> list[Key] | None:
    """Put values in order by what they say; None if they do not tell."""
    if len(keys) == 2 and (low := lower_of(*keys)) is not None:
        return sorted(keys, key=lambda key: key != low)
    return scale_order(keys) if str in map(type, keys) else sorted(keys)


def is_arbitrary(a: Key, b: Key) -> bool:
    """Tell whether nothing in two values says which of them is the higher."""
    return not opposites_of([a, b]) and not by_meaning([a, b])


def is_graded(key: Key) -> bool:
    """Tell whether a label is an answer of a known kind: "sometimes", "yes, daily" or a tick."""
    opening = set(words_of(key)[:1])
    return any(opening & high for _, high in CONTRASTS) or key in TICKS or bool(scale_order([key]))


def is_complete(labels: Collection[str]) -> bool:
    """Tell whether labels are yes and no, or a scale whose ends mirror each other."""
    if any(len(labels) == 2 and low & {*labels} and high & {*labels} for low, high in OPPOSITES):
        return True
    order = worded_order([*labels]) if len(labels) > 2 else None
    first, last = (words_of(str(order[end])) if order else [] for end in (0, -1))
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
    texts = [_LEAD_IN.sub("", bare(wording(key))).replace("_", " ").rstrip(".") for key in keys]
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
    return _ranked(keys, (_yearly(wording(key)) for key in keys))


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
    """Compile a scale. Its words may be run together, as in StronglyAgree or Very.Good."""
    return [re.compile(step) for step in scale.replace(" ", "[ .-]?").split(";")]
