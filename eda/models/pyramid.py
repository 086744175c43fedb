"""The population pyramid of P3 (Goldman and Punch 2014), as a state machine.

Each new solution climbs to a local optimum and joins the bottom population. It is then mixed
with each population in turn, and joins the next one whenever that made it better.
"""

from dataclasses import dataclass, field

import numpy as np

from eda.models.archive import Archive, random_points
from eda.models.linkage import Population

CLIMBING = -1  # the level of a solution that has yet to join a population
_REPAIR_SHARE = 1 / 3  # of the bits, copied from the best point; the rest keep a solution distinct


@dataclass
class Solution:
    """A point on its way up the pyramid. A move is a mask of the bits to flip."""

    point: int
    level: int = CLIMBING
    start_value: float = -np.inf  # its value when the current pass began
    groups: list[int] = field(default_factory=list)  # left to try in this pass, from the end
    donors: list[int] = field(default_factory=list)
    moves: list[int] = field(default_factory=list)  # being evaluated
    runners_up: int = 0  # good moves that lost to a better one, to be tried together


class Pyramid:
    """Say which points optimal mixing needs next; their values are read from `archive`.

    `parallel` solutions advance at once, and each tries `width` moves at once.
    """

    def __init__(
        self, archive: Archive, rng: np.random.Generator, *, parallel: int = 1, width: int = 1
    ) -> None:
        self.archive = archive
        self.rng = rng
        self.parallel = parallel
        self.width = width
        self.levels = [Population(archive.n)]
        self._members: set[int] = set()
        self._solutions: list[Solution] = []  # the first `parallel` advance, the others wait

    def offer(self, point: int) -> None:
        """Start a solution from an evaluated point: at once if it is the best known, else next."""
        place = 0 if point == self.archive.best else self.parallel
        self._solutions.insert(place, Solution(point))

    def propose(self) -> list[int]:
        """Return unknown points to evaluate before the next call; none if all are known."""
        wanted: list[int] = []
        slot = 0
        while slot < self.parallel and not self.archive.full:
            if slot == len(self._solutions):
                self._solutions.append(Solution(self.archive.fresh(self.rng)))
                points = [self._solutions[slot].point]
            else:
                points = self._advance(self._solutions[slot])
            if points:
                wanted += points
                slot += 1
            else:
                del self._solutions[slot]
        return self.archive.unknown(wanted)

    def _advance(self, solution: Solution) -> list[int]:
        """Carry a solution on until it needs unknown points, or none once it has finished."""
        while self.archive[solution.point] == -np.inf:
            solution.point = self._repaired(solution.point)
            if solution.point not in self.archive.values:
                return [solution.point]
        while True:
            self._accept(solution)
            solution.moves = self._next_moves(solution)
            if points := self.archive.unknown([solution.point ^ move for move in solution.moves]):
                return points
            if not solution.moves and not self._next_pass(solution):
                return []

    def _repaired(self, point: int) -> int:
        """Return what to try in place of an infeasible point: a step towards the best one.

        Until any is feasible, try every share of ones: their number is what is most often limited.
        """
        if self.archive.best_value == -np.inf:
            (point,) = random_points(1, self.archive.n, self.rng, self.rng.random())
            return point if point not in self.archive.values else self.archive.fresh(self.rng)
        (mask,) = random_points(1, self.archive.n, self.rng, _REPAIR_SHARE)
        return point ^ (point ^ self.archive.best) & mask

    def _accept(self, solution: Solution) -> None:
        """Make the best of the evaluated moves, if it gains or, in mixing, loses nothing."""
        point, value = solution.point, self.archive[solution.point]
        mixing = solution.level != CLIMBING
        good = [
            (trial, move)
            for move in solution.moves
            if (trial := self.archive[point ^ move]) > value or (mixing and trial == value)
        ]
        if good:
            good.sort(key=lambda pair: -pair[0])
            taken = good[0][1]
            solution.point ^= taken
            for _, move in good[1:]:
                if not move & taken:
                    solution.runners_up |= move
                    taken |= move

    def _next_moves(self, solution: Solution) -> list[int]:
        moves = [solution.runners_up] if solution.runners_up else []
        solution.runners_up = 0
        while solution.groups and len(moves) < self.width:
            group = solution.groups.pop()
            if move := group if solution.level == CLIMBING else self._donation(solution, group):
                moves.append(move)
        return moves

    def _donation(self, solution: Solution, group: int) -> int:
        """Return the move that copies `group` from a random donor that differs there, or 0."""
        donors = solution.donors
        first = int(self.rng.random() * len(donors))
        for k in range(first - len(donors), first):
            if move := (solution.point ^ donors[k]) & group:
                return move
        return 0

    def _next_pass(self, solution: Solution) -> bool:
        """Begin another climb or the next level's mixing; say whether there is one."""
        value = self.archive[solution.point]
        improved, solution.start_value = value > solution.start_value, value
        if solution.level == CLIMBING and improved:
            solution.groups = [1 << i for i in self.rng.permutation(self.archive.n).tolist()]
            return True
        if improved or solution.level == CLIMBING:
            self._add(solution.point, solution.level + 1)
        solution.level += 1
        if solution.level == len(self.levels):
            return False
        level = self.levels[solution.level]
        solution.groups = level.groups(self.rng)[::-1]
        solution.donors = [level.points[k] for k in self.rng.permutation(len(level.points))]
        return True

    def _add(self, point: int, level: int) -> None:
        if point not in self._members:
            self._members.add(point)
            if level == len(self.levels):
                self.levels.append(Population(self.archive.n))
            self.levels[level].add(point)
