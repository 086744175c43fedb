"""Which of two keys denies the other."""

import re
from collections.abc import Collection
from functools import lru_cache

from mnlearn.data.cells.keys import MISSING_OR_LOW, Key, words_of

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
_COVERED = [(pair, pair[0] | pair[1]) for pair in OPPOSITES]
# These order two labels, but say nothing of a label that stands alone: an x is also a tick.
CONTRASTS = OPPOSITES + [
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


def opposites_of(keys: Collection[Key | None]) -> tuple[set[Key], set[Key]] | None:
    """Return the first pair of `OPPOSITES` that covers `keys`."""
    for pair, both in _COVERED:
        if both.issuperset(keys):
            return pair
    return None


def is_yes_or_no(key: Key | None) -> bool:
    """Tell whether a value is one of the known opposites."""
    return opposites_of([key]) is not None


@lru_cache(maxsize=1024)
def lower_of(a: Key, b: Key) -> Key | None:
    """Return the one of two values that means "no", or is less; None if they do not tell."""
    if isinstance(a, float) and isinstance(b, float):
        return min(a, b)
    if empty := [key for key in (a, b) if key in _UNTICKED]:
        return empty[0]
    one, other = (words_of(key) for key in (a, b))
    ways = [(a, one, other), (b, other, one)]
    for says_no in (contrasts, negates, _is_no, _denies):
        found = [key for key, own, rest in ways if says_no(own, rest)]
        if len(found) == 1:
            return found[0]
    return next((key for key in (a, b) if key in (0, "none")), None)


def is_low(key: Key) -> bool:
    """Tell whether a value that stands alone means "no"."""
    return key < 0 if isinstance(key, float) else lower_of(key, "") == key


def rank(key: Key) -> tuple[int, Key]:
    """Sort numbers first, then denials ("no pain", "never", "none"), then other labels."""
    return (0, key) if isinstance(key, float) else (1 if is_low(key) else 2, key)


def contrasts(own: list[str], other: list[str]) -> bool:
    """As in "HIV negative" and "HIV positive", unless a denial turns one of them round."""
    mine, theirs = set(own) - set(other), set(other) - set(own)
    if len(mine) != 1 or len(theirs) != 1:  # then only an opening word counts: "Yes, but not now"
        mine, theirs = ({word for word in words[:1] if len(word) > 1} for words in (own, other))
    return any(mine & low and theirs & high for low, high in CONTRASTS)


def negates(own: list[str], other: list[str]) -> bool:
    """As in "inactive" and "active"."""
    pattern = _NEGATED.format(re.escape("".join(other)))
    return bool(other and re.fullmatch(pattern, "".join(own)))


def _is_no(own: list[str], other: list[str]) -> bool:
    return own == ["no"]


def _denies(own: list[str], other: list[str]) -> bool:
    """As in "does not smoke" and "smokes"."""
    return any(_DENIAL.fullmatch(word) for word in own if word not in other)
