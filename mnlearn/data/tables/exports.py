"""The columns that survey tools add to an export, which are no answers."""

import re
from collections.abc import Collection, Hashable, Sequence

from mnlearn.data.cells.column import Column
from mnlearn.data.cells.keys import Key
from mnlearn.data.faults import ColumnError, argument

FINISHED = "Finished"  # in Qualtrics
_FORM_STATUS = re.compile(r"\w+_complete|Complete\?")
_CHECKBOX = re.compile(r".*(___\w+|\(choice=.*\))")
# A name by which each tool is known, and the names of all its own columns.
_TOOLS = {
    "Qualtrics": (
        r"RecordedDate|Duration \(in seconds\)",
        r"(Start|End|Recorded)Date|Status|IPAddress|Progress|Duration.*seconds.*|Finished"
        r"|Recipient\w+|ExternalReference|Location(Lat|Long)itude|DistributionChannel|UserLanguage"
        r"|Q_(URL|Recaptcha.*|RelevantID.*)|.*_((First|Last).Click|Page.Submit|Click.Count|DO(_\d+)?|TEXT)",
    ),
    "REDCap": (
        r"redcap_\w+|\w+___\w+|Complete\?",
        rf"redcap_\w+|\w+_timestamp|{_FORM_STATUS.pattern}|Event Name|Data Access Group"
        r"|Repeat Inst(rument|ance)|Survey (Identifier|Timestamp)",
    ),
    "KoBo": ("_uuid|_submission_time", r"_\D.*|meta/.*|start|end|today|deviceid|username"),
    "ODK": (
        "SubmitterID|meta-instanceID",
        r"Submi(ssionDate|tterID|tterName)|meta-.*|KEY|Attachments\w+|Status|ReviewState|DeviceID"
        r"|Edits|FormVersion|start|end|today|deviceid|.*-(Latitude|Longitude|Altitude|Accuracy)",
    ),
    "LimeSurvey": (
        r"submitdate(\. .*)?|Date submitted|Datum Abgeschickt",
        r"(submitdate|lastpage|startlanguage|seed)(\. .*)?|Date submitted|Last page|Start language"
        "|Seed|Datum Abgeschickt|Letzte Seite|Start-Sprache|Zufallsgeneratorstartwert",
    ),
}


def bookkeeping(names: Sequence[Hashable]) -> set[int]:
    """Return the positions of a tool's own columns, and of lists that it has split already."""
    texts = list(map(str, names))
    lines = "\n".join(texts)
    own = [
        re.compile(rest) for sign, rest in _TOOLS.values() if re.search(f"(?m)^({sign})$", lines)
    ]
    split = {text.rpartition("/")[0] for text in texts} - {""} if own else ()
    return {j for j, t in enumerate(texts) if t in split or any(p.fullmatch(t) for p in own)}


def statuses(names: Sequence[Hashable], picked: Collection[int]) -> list[int]:
    """Return the columns that tell whether the `picked` boxes were seen, in REDCap or Qualtrics."""
    found, boxes = [j for j in bookkeeping(names) if names[j] == FINISHED], False
    for j, name in enumerate(map(str, names)):
        if _FORM_STATUS.fullmatch(name):
            found, boxes = found + [j] * boxes, False
        boxes |= j in picked and bool(_CHECKBOX.fullmatch(name))
    return found


def check_status(column: Column, in_export: bool) -> None:
    """Refuse REDCap's unopened forms, whose boxes are exported as 0, and Qualtrics' previews."""
    name, keys = str(column.name), column.counts.keys()
    pairs: dict[Key, Key]
    if _FORM_STATUS.fullmatch(name):
        cause, pairs = "forms that may never have been opened", {0.0: 2, "incomplete": "complete"}
    elif name == "Status" and in_export:
        cause, pairs = "previews of the survey", {1.0: 0, "survey preview": "ip address"}
    else:
        return
    for odd, usual in pairs.items():
        if {odd, usual} <= keys:
            message = (
                f"column {name!r} marks {cause} ({column.first({odd})}). Leave them out with "
                f"--where {argument([name], [usual])}, or keep them with "
                f"--drop {argument([name])}"
            )
            raise ColumnError(message, cause, name)
