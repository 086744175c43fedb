"""The next batch of experiments, from a table of those done so far and nothing else."""

import math
from collections.abc import Mapping
from itertools import cycle, islice
from typing import Any

import numpy as np
import pandas as pd

from eda.algorithms.auto.controller import Auto
from eda.campaign.choices import CandidateFile
from eda.campaign.experiments import Experiment, read_experiments
from eda.campaign.sheet import Sheet
from eda.models.front import unbeaten
from eda.models.goals import Goals
from eda.space.declare import as_space
from eda.space.real import Real
from eda.space.variables import Design, Variables
from mnlearn.common.types import Mask

DIGITS = (3, 4, 6, 8)  # of a real range: a person can set few, and a spreadsheet keeps about ten


class Campaign:
    """A table of experiments, on named variables or, if there are any, on `candidates`.

    Attributes
    ----------
    done : the experiments that have results, each with its mean outcomes.
    pending : those that await one.
    """

    def __init__(
        self,
        sheet: Sheet,
        variables: Mapping[str, Any],
        candidates: CandidateFile | None,
        goals: Goals,
        constraints: Any = None,
    ) -> None:
        self.sheet, self.candidates, self.goals = sheet, candidates, goals
        searched: Any = variables
        if candidates:
            keys = candidates.keys_in(sheet)
            variables = {k: variables.get(k) or candidates.table[k].unique().tolist() for k in keys}
            self._listed = candidates.rows_by(candidates.variables)
            self._rows = self._listed if keys == candidates.variables else candidates.rows_by(keys)
        for name in set(goals.names).intersection(variables):
            raise ValueError(f"{name!r} is a variable, so it cannot be a goal or have a limit")
        self._variables = variables
        self.experiments = read_experiments(sheet, variables, goals.names, self._point)
        points, self._unlisted = [e.point for e in self.experiments], []
        if candidates:  # an experiment outside the list teaches too, but is never suggested
            self._unlisted = [x for x in points if tuple(x.values()) not in self._listed]
            searched = candidates.table[candidates.variables]
            if self._unlisted:
                searched = pd.concat([searched, pd.DataFrame(self._unlisted)])
        self.space = as_space(searched, constraints)
        allowed = self._feasible(points)
        means = [
            (e, e.means(goals.names)) for e, ok in zip(self.experiments, allowed, strict=True) if ok
        ]
        self.done = [(e, mean) for e, mean in means if mean is not None]
        self.pending = [e for e, mean in means if mean is None]
        if broken := [self.experiments[k].lines[0] for k in np.flatnonzero(~allowed)]:
            sheet.notices.append(f"left out for breaking a constraint: {sheet.places(broken)}")

    def _point(self, values: Design) -> Design:
        if self.candidates is None or list(values) == self.candidates.variables:
            return values
        if (row := self._rows.get(tuple(values.values()))) is None:
            raise ValueError(f"this experiment is no row of {self.candidates.path}; add it there")
        return {name: row[name] for name in self.candidates.variables}

    def _feasible(self, points: list[Design]) -> Mask:
        variables = self.space.variables
        assert isinstance(variables, Variables)
        return self.space.feasible(variables.levels(points))

    def suggest(
        self,
        count: int,
        *,
        seed: int = 0,
        budget: int | None = None,
        noisy: bool = False,
        graph: Any = None,
    ) -> list[Design]:
        """Return `count` new points, or all that are left; if `noisy`, some may be repeats."""
        optimizer = Auto(
            self.space,
            goals=self.goals.goals,
            limits=self.goals.limits,
            noisy=noisy,
            parallel=count,
            graph=graph,
            seed=[seed, len(self.experiments)],  # or each round would draw the same numbers
        )
        optimizer.budget = budget
        points, outcomes = [], []
        for experiment, mean in self.done:
            draws = (noisy and experiment.complete(self.goals.names)) or [mean]
            points += [experiment.point] * len(draws)  # their spread shows how large the noise is
            outcomes += draws
        if points:
            optimizer.tell(points, outcomes)
        repeating = [e for e, _ in self.done if not all(e.results)]
        optimizer._expect([e.point for e in self.pending + repeating] + self._unlisted)
        batch: list[Design] = optimizer.ask(count, ahead=True)
        if noisy:  # where no point is new, more repeats still tell the best apart
            best = [e.point for e, _ in self.front() if e.point not in self._unlisted]
            batch += islice(cycle(best), count - len(batch))
        taken = [e.point for e in self.experiments]
        for k, point in enumerate(batch):
            if point not in taken:
                batch[k] = self._rounded(point, taken + batch)
        return batch

    def _rounded(self, point: Design, taken: list[Design]) -> Design:
        """Return the point with as few digits as leave it feasible and new."""
        reals = {name: of for name, of in self._variables.items() if isinstance(of, Real)}
        for digits in DIGITS if reals and not self.candidates else ():
            near = point | {name: _round(point[name], of, digits) for name, of in reals.items()}
            if near == point or (near not in taken and self._feasible([near])[0]):
                return near
        return point

    def batch(self, points: list[Design]) -> list[list[Any]]:
        """Return a header and the points in the table's columns, with the outcomes empty."""
        names = list(self._variables)
        if listed := self.candidates:
            points = [self._listed[tuple(x[name] for name in listed.variables)] for x in points]
            names = [name for name in listed.table if name in self.sheet or not self.sheet.names]
        header = self.sheet.names or names + self.goals.names
        at = {self.sheet.column(k) if self.sheet.names else header.index(k): k for k in names}
        places = range(len(header))
        return [header, *([point[at[j]] if j in at else "" for j in places] for point in points)]

    def front(self) -> list[tuple[Experiment, dict[str, float]]]:
        """Return the experiments within the limits that no other beats, by the first goal."""
        goals = self.goals
        vectors = np.array([goals.vector(goals.read(mean)) for _, mean in self.done])
        vectors = vectors.reshape(-1, len(goals.names))
        within = np.flatnonzero(~goals.excess(vectors).any(axis=1))
        return [self.done[k] for k in within[unbeaten(vectors[within, : goals.count])]]


def _round(number: float, real: Real, digits: int) -> float:
    scale = min(real.high - real.low, number if real.log else math.inf)
    return min(max(round(number, digits - math.ceil(math.log10(scale))), real.low), real.high) + 0.0
