"""What one cell says, once its spelling is set aside: a number, a label or nothing."""

import numbers
import re
import unicodedata
from functools import lru_cache

import numpy as np
import pandas as pd

Key = float | str  # a value without its spelling: " Yes" is "yes", and "1,0" and True are 1.0

MISSING = {"", "?", ".", "..", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "\\n", "missing"}
MISSING |= {"(blank)"}  # of a pivot table
# These stand for a gap too, except opposite a single label: none/some, -/+.
MISSING_OR_LOW = {"none", "-", "--", "–", "—"}
ERROR_CELL = re.compile(r"#[\w/ ¡¿.]+[!?]|#(n/?[vdb]|н/д|#+)|err:\d+")

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?")
_TIDY = re.compile(r"(-?\d+(?:\.\d+)?)|[A-Za-z][\w.-]*( [\w.-]+)*", re.ASCII)  # as most cells are
_ACCOUNTING = re.compile(r"^(?:\((\d[\d.,]*)\)|(\d[\d.,]*)-)$")  # (1) and 1- are −1
_NUMBERING = re.compile(
    r"^[(\[]?(-?\d+|[a-z](?=[.)] ))[\s.:=)\]_–-]+(?=\D)|\s*[(\[=] ?-?\d+[)\]]?$"
)
_CODED = re.compile(r"[(\[]?(-?\d+) ?([.:=)\]]|[–-] )\D")
_CODE = re.compile(r"-[1-6]|-?([789]|9+[5-9]|9+\.9+|555+|66+|77+|88+)")  # of survey software
_WORD = re.compile(r"[^\s,;:.!/()\[\]_+-]+|[+-](?=\W*$)|^[+-]")


def key_of(value: object) -> Key | None:
    """Return what `value` says once case, spaces and type are set aside; None if missing."""
    if type(value) is float:
        return value if value == value else None
    if type(value) is str and (tidy := _TIDY.fullmatch(value)):
        return float(value) if tidy[1] else None if (text := value.lower()) in MISSING else text
    if isinstance(value, str | bytes):
        return _key_of_text(stripped(value))
    if pd.isna(value) is True:
        return None
    return float(value) if isinstance(value, numbers.Real | np.bool_) else key_of(str(value))


@lru_cache(maxsize=1024)
def _key_of_text(value: str) -> Key | None:
    text = " ".join(unicodedata.normalize("NFKC", value).casefold().split())
    text = _ACCOUNTING.sub(r"-\1\2", text.strip("'\" \u200b\ufeff\ufe0f").replace("−", "-"))
    if _NUMBER.fullmatch(text):
        return float(text.replace(",", "."))
    return None if text in MISSING or ERROR_CELL.fullmatch(text) else text


def stripped(value: object) -> str:
    """Return a cell as text, with no spaces around it."""
    return (value.decode(errors="replace") if isinstance(value, bytes) else str(value)).strip()


def plain(number: float) -> float:
    """Return a whole number as an int."""
    return int(number) if number.is_integer() else number


def unquoted(name: str) -> str:
    """Write a name's accents in one way, less the quote that keeps it from being a formula."""
    return re.sub(r"^'(?= ?[=+@-])", "", unicodedata.normalize("NFC", name))


def tidy_name(name: object) -> str:
    """Return a name as it reads after a round trip through a CSV file."""
    return " ".join(unquoted(" ".join(str(name).split())).split())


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


def bare(label: str) -> str:
    """Return a label less its numbering, as in "2. Often"."""
    return _NUMBERING.sub("", label)


def wording(key: Key) -> str:
    """Return a label, "no" for 0, and nothing for any other number."""
    return key if isinstance(key, str) else "no" if key == 0 else ""


def words_of(key: Key) -> list[str]:
    """Return the words of a label; a sign at either end is one."""
    return _WORD.findall(bare(wording(key)))
