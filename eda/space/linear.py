"""Linear constraints on levels: checking them, repairing points, and solving for a first one."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from eda.types import Levels
from mnlearn.common.jit import kernel
from mnlearn.common.types import Floats, Mask

Column = tuple[str, int | None, Sequence[Any]]  # a name, a place among the levels, and values

ROUNDING = np.finfo(float).eps  # of a sum, for each of its terms: 0.1 + 0.2 <= 0.3 must hold
STEPS_PER_VARIABLE = 200  # of a repair, before it gives up
PATIENCE = 2  # tries for each bit of a broken constraint, before a change may do harm
TEMPERATURE = 0.5  # of such a change, in typical steps of a constraint's sum
EXACT = 2.0**53  # sums of whole numbers are exact below this
MOST_SLACK = 0.25  # for rounding, in sums of fractions; more would let half a unit pass
SOLVER_BITS = 24  # HiGHS misjudges rows with much larger coefficients, and rejects 1e15
SOLVER_SECONDS = 60  # after which the integer program counts as undecided


class Linear:
    """``lower <= matrix @ numbers <= upper``, where a variable's number is its level.

    The exception is a list of numbers, which has a table. Variables that are
    held, and the starts of ranges, are taken into the bounds.
    """

    def __init__(
        self, constraints: Sequence[Any], columns: Sequence[Column], sizes: Levels, ordered: Mask
    ) -> None:
        given, lower, upper = stack(constraints, len(columns))
        self._sizes, self._ordered = sizes, ordered
        self._tables: dict[int, Floats] = {}
        starts, largest, spans, inexact, steps = np.zeros((5, len(columns)))
        for column in np.unique(given.indices).tolist():
            name, place, values = columns[column]
            if isinstance(values, range):
                starts[column], largest[column] = values.start, max(abs(values[0]), abs(values[-1]))
                steps[column], spans[column] = values.step, abs(values[-1] - values[0])
                continue
            numbers = _numbers(name, values)
            largest[column], inexact[column] = np.abs(numbers).max(), (numbers % 1).any()
            spans[column] = np.ptp(numbers)
            if place is None:
                starts[column] = numbers[0]
            else:
                steps[column], self._tables[place] = 1, numbers
        free = np.flatnonzero(steps)
        places = np.array([columns[column][1] for column in free.tolist()], dtype=np.int64)
        to_levels = sparse.csr_array((steps[free], (free, places)), (len(columns), len(sizes)))
        self.matrix = sparse.csr_array(given @ to_levels)
        held, magnitudes = given @ starts, abs(given)
        rounded = (magnitudes - magnitudes.floor()).sum(axis=1) + magnitudes @ inexact > 0
        slack = rounded * ROUNDING * np.diff(given.indptr) * (magnitudes @ largest)
        reach = magnitudes @ np.maximum(largest, spans)
        if (vague := (reach >= EXACT) | (slack > MOST_SLACK)).any():
            raise ValueError(
                f"a LinearConstraint's terms add up to {reach[vague][0]:.3g}, too much to check it "
                "exactly; divide it by a common factor, or write it as a function"
            )
        self._bounds = lower - held, upper - held
        self.lower, self.upper = self._bounds[0] - slack, self._bounds[1] + slack
        self._layout = self._lay_out()

    def totals(self, levels: Levels) -> Floats:
        """Return, for each row of levels, the sums that `lower` and `upper` bound."""
        numbers = levels.astype(np.float64)
        for place, table in self._tables.items():
            numbers[:, place] = table[levels[:, place]]
        return np.ascontiguousarray((self.matrix @ numbers.T).T)

    def holds(self, levels: Levels) -> Mask:
        """Return which rows satisfy every constraint."""
        totals = self.totals(levels)
        return ((totals >= self.lower) & (totals <= self.upper)).all(axis=1)

    def repair(self, levels: Levels, rng: np.random.Generator) -> Levels:
        """Return the rows after random changes that lessen their violation; some may still fail."""
        repaired = np.array(levels, dtype=np.int64, order="C")
        steps = STEPS_PER_VARIABLE * (len(self._sizes) + 5)
        _descend(repaired, self.totals(levels), self.lower, self.upper, steps, rng, *self._layout)
        return repaired

    def solve(self, rng: np.random.Generator) -> Levels:
        """Return a feasible row from the integer program; none if the solver cannot decide."""
        from scipy.optimize import Bounds, LinearConstraint, milp

        # A variable with a table becomes one indicator for each of its values.
        plain = [place for place in range(len(self._sizes)) if place not in self._tables]
        by_column = self.matrix.tocsc()
        tables = [(by_column[:, [place]], table) for place, table in self._tables.items()]
        blocks = [by_column[:, plain], *(a @ sparse.csr_array(table[None]) for a, table in tables)]
        whole = sparse.hstack(blocks, format="csr")
        excess = np.frexp(abs(whole).max(axis=1).toarray().ravel())[1] - SOLVER_BITS
        scale = 0.5 ** np.maximum(excess, 0)
        lower, upper = (scale * bound for bound in self._bounds)
        rules = [LinearConstraint(sparse.diags_array(scale) @ whole, lower, upper)]
        if tables:
            sums = [np.zeros((0, len(plain))), *(np.ones((1, len(table))) for _, table in tables)]
            rules.append(LinearConstraint(sparse.block_diag(sums), 1, 1))
        top = np.r_[self._sizes[plain] - 1, np.ones(sum(len(table) for _, table in tables))]
        found = milp(
            rng.normal(size=len(top)) / top,  # so that each call may give another point
            integrality=np.ones(len(top)),
            bounds=Bounds(0, top),
            constraints=rules,
            options={"time_limit": SOLVER_SECONDS, "mip_rel_gap": math.inf},
        )
        if found.status == 2 and (scale == 1).all():  # with large coefficients, it is no proof
            raise ValueError("no point satisfies all the linear constraints: they are infeasible")
        if found.x is None:
            return np.empty((0, len(self._sizes)), dtype=np.int64)
        row = np.empty((1, len(self._sizes)), dtype=np.int64)
        row[0, plain], start = found.x[: len(plain)].round(), len(plain)
        for place, table in self._tables.items():
            row[0, place] = found.x[start : start + len(table)].argmax()
            start += len(table)
        return self.repair(row, rng)  # the solver's tolerance is wider than ours

    def _lay_out(self) -> tuple[Any, ...]:
        """Return the arrays that `_descend` reads."""
        rows, columns = self.matrix, self.matrix.tocsc()
        table_starts, step = np.full(len(self._sizes), -1), np.ones(len(self._sizes))
        start = 0
        for place, table in self._tables.items():
            table_starts[place], step[place] = start, np.ptp(table) / (len(table) - 1)
            start += len(table)
        # Violations are counted in typical steps, so that no constraint's units outweigh another's.
        units = abs(rows) @ step / np.maximum(np.diff(rows.indptr), 1)
        indices = rows.indptr, rows.indices, columns.indptr, columns.indices, table_starts
        return (
            *(array.astype(np.int64) for array in indices),
            columns.data,
            np.concatenate([np.empty(0), *self._tables.values()]),
            np.where(units > 0, units, 1.0),
            self._sizes,
            self._ordered,
        )


def stack(constraints: Sequence[Any], width: int) -> tuple[sparse.csr_array, Floats, Floats]:
    """Return the matrix and the bounds of all the constraints together."""
    for constraint in constraints:
        if constraint.A.shape[1] != width:
            raise ValueError(
                f"a LinearConstraint has {constraint.A.shape[1]} columns, but it needs one for "
                f"each of the {width} variables, fixed or not"
            )
    matrix = sparse.vstack([sparse.csr_array(c.A, dtype=float) for c in constraints], format="csr")
    matrix.eliminate_zeros()
    lower, upper = np.concatenate([[c.lb, c.ub] for c in constraints], axis=1, dtype=float)
    if not np.isfinite(matrix.data).all() or np.isnan([lower, upper]).any():
        raise ValueError("a LinearConstraint has a bound that is NaN or a coefficient not finite")
    if (wrong := (lower > upper) | (lower == np.inf) | (upper == -np.inf)).any():
        raise ValueError(
            f"no point satisfies a LinearConstraint whose bounds are {lower[wrong][0]:g} and "
            f"{upper[wrong][0]:g}: it is infeasible"
        )
    return matrix, lower, upper


def _numbers(name: str, values: Sequence[Any]) -> Floats:
    for value in values:
        if not (isinstance(value, int | float) and math.isfinite(value)):
            raise ValueError(
                f"a LinearConstraint has a coefficient for {name!r}, whose choice {value!r} is no "
                "finite number; make the coefficient 0, or write the constraint as a function"
            )
    return np.array(values, dtype=np.float64)


@kernel()
def _descend(
    levels: Levels,
    totals: Floats,
    lower: Floats,
    upper: Floats,
    steps: int,
    rng: np.random.Generator,
    row_starts: Levels,
    row_variables: Levels,
    column_starts: Levels,
    column_rows: Levels,
    table_starts: Levels,
    coefficients: Floats,
    tables: Floats,
    units: Floats,
    sizes: Levels,
    ordered: Mask,
) -> None:
    """Change variables of broken constraints in place, as WalkSAT does for clauses.

    A change is kept if it lessens the violation. Where none has for a while, one that does not
    is kept with the Metropolis probability.
    """
    broken, places = np.empty(len(lower), np.int64), np.empty(len(lower), np.int64)
    for point in range(len(levels)):
        x, total, count, refusals, chosen = levels[point], totals[point], 0, 0, 0
        places[:] = -1
        for row in range(len(lower)):
            count = _file(row, not lower[row] <= total[row] <= upper[row], broken, places, count)
        for _ in range(steps):
            # Every step draws as many numbers, so that like rows get like repairs from one seed.
            where, which, how, luck = rng.random(), rng.random(), rng.random(), rng.random()
            if count and not refusals:
                chosen = broken[int(where * count)]
            if not count or row_starts[chosen] == row_starts[chosen + 1]:
                break
            width = row_starts[chosen + 1] - row_starts[chosen]
            i = row_variables[row_starts[chosen] + int(which * width)]
            level = _other_level(x[i], sizes[i], ordered[i], how)
            table, change, harm = table_starts[i], float(level - x[i]), 0.0
            if table >= 0:
                change = tables[table + level] - tables[table + x[i]]
            for entry in range(column_starts[i], column_starts[i + 1]):
                row = column_rows[entry]
                after = total[row] + coefficients[entry] * change
                harm += max(lower[row] - after, after - upper[row], 0.0) / units[row]
                harm -= max(lower[row] - total[row], total[row] - upper[row], 0.0) / units[row]
            refusals += 1
            stuck = refusals > PATIENCE * width * math.log2(sizes[i])
            if harm < 0 or (stuck and luck < math.exp(-harm / TEMPERATURE)):
                x[i], refusals = level, 0
                for entry in range(column_starts[i], column_starts[i + 1]):
                    row = column_rows[entry]
                    total[row] += coefficients[entry] * change
                    fails = not lower[row] <= total[row] <= upper[row]
                    count = _file(row, fails, broken, places, count)


@kernel()
def _file(row: int, fails: bool, broken: Levels, places: Levels, count: int) -> int:
    """Keep ``broken[:count]`` the rows that fail, and `places` their index; return the count."""
    if fails and places[row] < 0:
        broken[count], places[row] = row, count
        return count + 1
    if not fails and places[row] >= 0:
        last = broken[count - 1]
        broken[places[row]], places[last] = last, places[row]
        places[row] = -1
        return count - 1
    return count


@kernel()
def _other_level(level: int, size: int, ordered: bool, uniform: float) -> int:
    """Return any other choice, or an integer at a distance that is uniform on a log scale."""
    if not ordered or size == 2:
        return (level + 1 + int(uniform * (size - 1))) % size
    jump = int(math.exp(abs(2 * uniform - 1) * math.log(size)))
    return min(level + jump, size - 1) if uniform < 0.5 else max(level - jump, 0)
