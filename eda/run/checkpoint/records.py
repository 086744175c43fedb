"""The checkpoint format: JSON Lines, each line sealed with a CRC-32.

{"format":"eda-checkpoint","version":3,"n":4,"goal":"maximize",...,"crc":"..."}
{"earlier":0,"x":"0001","f":1.0,"crc":"..."}
{"i":0,"x":"0110","f":2.0,"crc":"..."}
{"i":1,"x":"1110","f":null,"error":"it returned nan","crc":"..."}

A run with goals has them in its header. Its records have the outcomes as "y", and the first goal's
value as "f".

- "format" marks the header, and a later line with it amends the header.
- "objective", "code" and "files" are digests: of code and values (or the `objective_id`), of code
  alone, and of each file. A file of over 64 MiB is known by its size and time.
- With "variables", "n" and "x" refer to the bits that encode them.
- "release" wrote the lines that follow, and "taken_over" lists where a run went on after a
  takeover.
- "i" numbers the points as they were proposed; lines stand as they finished.
- "earlier" numbers the points that the run started from; 0 begins that list anew.
- "f" is the objective's own value, or null for an infeasible point.
- "crc" covers the line up to the comma before it. A torn last line is dropped.

Version 2 has no outcomes or "code". Version 1 also lacks "files", "variables", "release",
"taken_over" and "earlier".
"""

import json
import math
import os
import textwrap
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from eda.models.goals import Goals, Reading
from eda.run.evaluation.objective import Failure, Outcome
from eda.space.coding import BitCoding
from eda.space.file import parse_variables
from eda.space.variables import Variables
from eda.types import Points, Values
from mnlearn.common.journal import Entry, Format, warn_torn

FORMAT = Format("eda-checkpoint", 3, "a checkpoint", sealed=True)
LONGEST_CAUSE = 500  # characters kept of an error, which may recur on every line

Record = tuple[str, float]  # a point's bits, and its value or NaN


@dataclass
class Contents:
    """A checkpoint as read.

    `records` has the run's evaluations by number, and `earlier` the values that it started from.
    """

    path: Path
    header: dict[str, Any] = field(default_factory=dict)
    records: dict[int, Record] = field(default_factory=dict)
    earlier: list[Record] = field(default_factory=list)

    @classmethod
    def of(cls, path: str | os.PathLike[str]) -> "Contents":
        """Read a file that this run does not write to."""
        contents = cls(Path(path))
        _, torn = FORMAT.read(contents.path, contents.take)
        if torn:
            warn_torn(contents.path)
        return contents

    def take(self, entry: Entry) -> None:
        """Add a line of the file. A later header amends the first."""
        if "format" in entry:
            self.header.update(entry)
            return
        record = entry["x"], math.nan if entry["f"] is None else entry["f"]
        if "y" in entry:
            record = record[0], Reading(record[1], entry["y"])
        if "i" in entry:
            self.records[entry["i"]] = record
        else:
            self.earlier[entry["earlier"] :] = [record]  # 0 starts the list anew

    def in_order(self) -> list[Record]:
        return [*self.earlier, *map(self.records.__getitem__, sorted(self.records))]

    def require(self, fields: dict[str, Any]) -> None:
        """Refuse the file if its header says otherwise than `fields`."""
        for key, value in fields.items():
            if self.header and self.header.get(key) != value:
                raise self.mismatch(f"its {key} is {self.header.get(key)}, not {value}")

    def require_variables(self, ours: dict[str, Any] | None) -> None:
        """Refuse the file unless its bits code the same named variables, or none."""
        theirs = self.header.get("variables")
        if not self.header or json.dumps(theirs) == json.dumps(ours):
            return
        if theirs is None or ours is None:
            raise self.mismatch(f"it has {'named variables' if theirs else 'bits without names'}")
        if list(theirs) != list(ours):
            raise self.mismatch(f"its variables are {list(theirs)}, not {list(ours)}")
        name = next(name for name in ours if json.dumps(theirs[name]) != json.dumps(ours[name]))
        old, new = (textwrap.shorten(str(of[name]), LONGEST_CAUSE) for of in (theirs, ours))
        raise self.mismatch(
            f"its variable {name!r} takes {old}, not {new} (as `start` or --start, "
            "it can give its evaluations to a new run)"
        )

    def require_outcomes(self, goals: Goals) -> None:
        """Refuse the file unless it has these goals, and a number for each limited outcome."""
        if self.header and json.dumps(self.header["goals"]) != json.dumps(goals.goals):
            raise self.mismatch(
                f"its goals are {self.header['goals']}, not {goals.goals} (as `start` or --start, "
                "it can give its evaluations to a new run)"
            )
        try:
            for _, value in self.in_order():
                if isinstance(value, Reading) and math.isnan(goals.read(value.outcomes)):
                    raise ValueError(f"a limited outcome has no value in {value.outcomes}")
        except ValueError as error:
            raise self.mismatch(str(error)) from None

    def shown(self) -> tuple[Any, Values]:
        """Return all points as users see them, and their values."""
        points, values = as_arrays(self.in_order(), self.header.get("n", 0))
        if variables := self.header.get("variables"):
            return BitCoding(Variables(parse_variables(variables))).points(points), values
        return points, values

    def mismatch(self, detail: str) -> ValueError:
        return ValueError(
            f"the checkpoint {self.path} belongs to another problem or run: {detail}. "
            "It was left as it is; choose another path"
        )


def read_checkpoint(path: str | os.PathLike[str]) -> tuple[Any, Any]:
    """Return the points and values in a checkpoint; a failed evaluation has the value NaN.

    Those that the run started from come first. The file is only read, so its run may still be
    going. Both can start another run, as its `x0` and `y0`. With named variables the points are a
    list of dicts, in which a choice that is no JSON value stands by its name. With goals the
    values are a list of dicts, with None for a failure.
    """
    contents = Contents.of(path)
    points, values = contents.shown()
    if "goals" in contents.header:
        return points, [getattr(value, "outcomes", None) for _, value in contents.in_order()]
    return points, values


def as_arrays(records: list[Record], n: int) -> tuple[Points, Values]:
    """Return the points as rows of `n` bits, and their values."""
    digits = np.frombuffer("".join(bits for bits, _ in records).encode(), dtype=np.uint8)
    points = (digits - ord("0")).astype(np.int64).reshape(len(records), n)
    return points, np.array([value for _, value in records], dtype=np.float64)


def record_line(index: int, bits: str, outcome: Outcome, key: str = "i") -> bytes:
    """Return the record of one evaluation, or with the `key` "earlier" of a value given."""
    if isinstance(outcome, Failure):
        value = f'null,"error":{json.dumps(outcome.cause[:LONGEST_CAUSE])}'
    else:
        value = repr(float(outcome)) if math.isfinite(outcome) else "null"
        if isinstance(outcome, Reading) and math.isfinite(outcome):
            value += f',"y":{json.dumps(outcome.outcomes, separators=(",", ":"))}'
    return FORMAT.line(f'{{"{key}":{index},"x":"{bits}","f":{value}}}')


def parse_bits(bits: str) -> Points:
    return np.frombuffer(bits.encode(), dtype=np.uint8).astype(np.int64) - ord("0")
