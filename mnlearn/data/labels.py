"""The columns that say something about the rows, and are no variables: names, dates and remarks."""

import re
from collections.abc import Hashable

from mnlearn.data.cells.column import Column
from mnlearn.data.cells.opposites import opposites_of
from mnlearn.data.cells.scales import scale_order
from mnlearn.data.cells.unanswered import is_no_answer
from mnlearn.data.levels import is_binary
from mnlearn.data.thresholds import FEW, MANY, MOST_POINTS, is_most

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"(\d{{4}}([-/.])\d\d?\2\d\d?|\d{{4}}-[01]\d|\d\d?([-/.])\d\d?\3\d\d(\d\d)?"
    rf"|(\d\d?[-/. ]?{_MONTH}|{_MONTH} \d\d?,)[-/. ]?\d\d(\d\d)?)([ t,:].*)?"
    r"|(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])(\d{4}|\d{6})?\.0"
)
_DATE_NAME = re.compile(r"(?i:(^|[\W_])(date|datetime|timestamp|dob)($|[\W_]))|[a-z]Date$")
# These names mark an identifier even if it has few values, as in a diary study of six people.
_PERSON_NAME = re.compile(
    r"(?i)(person|u?subj(ect)?|participant|pat(ient)?|resp(ondent)?|user|child|student|record)?"
    r"[\W_]?id|participant|idn[or]|ppn|(participant|subject|patient|respondent)[\W_]?(number|code)"
)
_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|nr|no|row|case|subject|participant|respondent)\W*$|^id[\W_])"
    r"|(?i:^(subj|patient|person|seqn|([ps]|hh|household|fam|family|case|school|class)id)$)"
    r"|(?i:^(row[\W_]?)?index$|^(zip|post|postal)[\W_]?code$|^zip$)|[a-z]I[Dd]$|^Unnamed: 0$|^#$"
)
_SITE_NAME = re.compile(
    r"(?i)(study[\W_]?)?(site|school|clinic|hospital|cent(er|re)|village|cluster|class(room)?"
    r"|facility|region|district|county|province|country|interviewer)"
    r"([\W_]?(id|n[or]|num(ber)?|code))?"
)
_REMARK_NAME = re.compile(
    r"(?i)(^|[\W_])(remar(k|que)s?|comments?|notes?|specify|(an|be|op)merk[iu]ng(en)?"
    r"|[ck]omm?enta(ire|r|rio)[es]?|observaciones)\b|_TEXT$"
)


def is_id_name(name: Hashable) -> bool:
    """Tell whether a column is called something like "id" or "subject"."""
    return bool(_ID_NAME.search(str(name)) or _PERSON_NAME.fullmatch(str(name)))


def is_site_name(name: Hashable) -> bool:
    """Tell whether a column is called something like "school", and so may number places."""
    return bool(_SITE_NAME.fullmatch(str(name)))


def label_kind(column: Column, header: Hashable, first: bool = False) -> str | None:
    """Return "remark", "date" or "identifier" for such a column. The `first` is likelier one."""
    different, rows = len(column.counts), len(column.codes)
    if _are_remarks(column, str(header)):
        return "remark"
    if different <= 2 or is_binary(column):
        return None
    dated = different > MOST_POINTS and _DATE_NAME.search(str(header))
    written = all(_DATE.fullmatch(str(key)) or is_no_answer(key) for key in column.counts)
    if dated or (written and not all(map(is_no_answer, column.counts))):
        return "date"
    numbers = [key for key in column.counts if isinstance(key, float)]
    if _PERSON_NAME.fullmatch(str(header)):
        return "identifier"
    if not all(map(float.is_integer, numbers)):
        return None
    many = different > min(FEW, rows - 1)
    if many and is_id_name(header):
        return "identifier"
    if not many or not is_most(different, rows):
        return None
    if len(numbers) < different / 2:
        return "identifier" if first or rows > FEW else None
    low, high = min(numbers), max(numbers)
    rising = numbers == sorted(numbers) and (high - low < FEW * rows or (first and high <= 2 * low))
    serial = high - low < rows or rising or low >= high / 10 >= 1e8  # as telephone numbers are
    return "identifier" if serial and (rows > FEW or (first and header == "")) else None


def are_distinct(column: Column) -> bool:
    """Tell whether nearly all rows differ in whole numbers, as in identifiers, but also incomes."""
    whole = all(isinstance(key, float) and key.is_integer() for key in column.counts)
    return whole and len(column.counts) > FEW and is_most(len(column.counts), len(column.codes))


def are_codes(column: Column) -> bool:
    """Tell whether whole numbers have one width and never repeat, as measurements would not."""
    (width, *others), rows = {len(f"{key:.0f}") for key in column.counts}, column.counts.total()
    by_chance = rows < MANY and width <= 3  # as the ages or heights of a few people
    return not others and len(column.counts) == rows and not by_chance


def _are_remarks(column: Column, header: str) -> bool:
    """Tell text that is no known answer, by its name, or as it is sparse and does not recur."""
    counts = column.counts
    gappy = FEW < len(column.codes) < 5 * column.empty and not is_id_name(header)
    sparse = gappy and len(counts) > 0.7 * counts.total()
    named = _REMARK_NAME.search(header)
    if not (named or sparse) or column.ordered or column.labels:
        return False
    if (len(counts) > 1 or not named) and (opposites_of(counts) or scale_order(counts)):
        return False
    texts = [key for key in column.words if key not in header.casefold()]
    mark = len(counts) == 1 and not named and " " not in "".join(texts)
    return not counts or (2 * len(texts) > len(counts) and not mark)
