"""How surely a row sums up a block of others.

A cell that equals a statistic of the block speaks for that by how seldom a case holds its number;
one that does not speaks against it. So a summary may be rounded, leave columns out, or give an
age's mean among sums. Evidence is in natural logarithms of odds.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from mnlearn.common.types import Floats, Indices, Mask
from mnlearn.data.cells.column import Column
from mnlearn.data.cells.keys import is_code
from mnlearn.data.thresholds import HINT, MANY, MOST, MOST_POINTS, SAMPLE

_SHARED = 0.5  # of each cell's evidence, since columns are not independent
_MOST_CELLS, _FEWEST_COLUMNS = 1 << 16, 5  # that are weighed
_SHIFTS = np.c_[10.0 ** np.arange(6)]  # of the decimal point
_SUM, VARIANCE, _COUNT, MEAN = 0, 1, 3, 4  # their places among the statistics


class Grid(NamedTuple):
    """(m, n) numbers with NaN for gaps, and how far each may be rounded.

    A cell's evidence is its `rarity` as a sum or a count, and else its `novelty`, since cases are
    often middling. A row is `unlike` the others if most of its numbers tower over their columns, or
    are fractions among whole ones.
    """

    numbers: Floats
    slack: Floats
    rarity: Floats
    novelty: Floats
    unlike: Mask

    @classmethod
    def of(cls, amounts: Mapping[Column, Floats]) -> "Grid":
        """Take the columns that tell most, given the number that each of their values is."""
        most = np.clip(_MOST_CELLS // len(next(iter(amounts)).codes), _FEWEST_COLUMNS, MANY)
        columns = sorted(amounts, key=lambda column: -min(len(column.counts), MANY))[:most]
        parts = np.empty((3, len(columns), len(columns[0].codes)))
        for j, column in enumerate(columns):
            own = np.array(_rarities(amounts[column], column.frequencies))
            parts[:, j] = own.take(column.codes, axis=1)
        numbers, slack, rarity = parts.transpose(0, 2, 1)  # stored by column, which is faster
        filled = np.where(np.isnan(numbers), 0, numbers)
        towering = filled > 2 * np.sort(filled.T)[:, 3 * (len(filled) - 1) // 4].clip(1)
        broken = filled != np.floor(filled)
        broken &= broken.mean(axis=0) < 0.25
        # Cases do repeat one answer or one code, and stay near their neighbours or copy them.
        repeats = sum((numbers == own[:, None] for own in numbers.T), np.uint8(0)).clip(1)
        for code in filter(is_code, np.unique(numbers[(repeats > 1) & (numbers > MOST_POINTS)])):
            rarity[numbers == code] = 0
        up, down = _steps(numbers, rows := np.asarray(filled.any(axis=1)))
        rarity[rows & ~((up > 0).any(axis=1) & (down > 0).any(axis=1))] = 0
        novelty = np.fmin(rarity, np.log((np.minimum(up, down) / slack / 2).clip(1)))
        novelty /= np.sqrt(repeats, dtype=float)
        np.copyto(novelty, rarity, where=broken)
        unlike = 2 * (towering | broken).sum(axis=1) > (~np.isnan(numbers)).sum(axis=1).clip(4)
        return cls(numbers, slack, rarity, novelty, unlike)

    def take(self, rows: Indices | slice) -> "Grid":
        """Return these rows."""
        return Grid._make(part[rows] for part in self)

    def evidence(self, statistics: Floats, worth: Floats | float = np.inf) -> Floats:
        """Return the evidence that each row gives one of the (s, m, n) `statistics` in its cells.

        Those open with the `moments`. A fit shows no more than it is `worth`, and gaps count once.
        """
        gaps, fits = np.isnan(self.numbers), abs(self.numbers - statistics) <= self.slack
        gains = np.minimum(self.novelty, worth) * fits
        np.copyto(gains[_SUM], self.rarity, where=fits[_SUM] & (statistics[VARIANCE] > 0))
        far = self.numbers > np.maximum(2 * statistics[MEAN], MOST_POINTS)
        np.copyto(gains[_COUNT], self.rarity, where=fits[_COUNT] & far)
        others = (gains.max(axis=0) - HINT) * ~gaps
        best = np.where(fits, gains, others).sum(axis=2).max(axis=0)
        return best + (self.rarity * gaps).max(axis=1).clip(0, best.clip(0))

    def of_blocks(self, blocks: Floats, labelled: bool = False) -> Floats:
        """Return the evidence that each row gives a moment or quantile in its block's profile.

        Quartiles and extremes show nothing, as cases have them. A cell that towers over ratings, or
        is `labelled`, may be a little off the sum. If both hold, it may count any of the answers.
        """
        counts, sums, squares, _, median, *others, top = blocks
        signs = (self.numbers > 2 * np.fmax(top, 1)) * (1.0 * labelled + (top <= MOST_POINTS))
        rough = self.numbers.clip((MOST * sums - 1) * (signs < 2), sums / MOST + 1)
        telling, plain = [*moments(counts, sums, squares), median], [*others, top]
        statistics = np.broadcast_arrays(*telling, *plain, np.where(signs, rough, np.nan))
        worth = np.broadcast_arrays(*[np.inf] * len(telling), *[0] * len(plain), HINT * signs / 2)
        rows = self._replace(novelty=np.where(signs, self.rarity, self.novelty))
        return rows.evidence(np.array(statistics), np.array(worth))

    def plainly_of_blocks(self, blocks: Floats, least: float) -> Floats:
        """Return the evidence, from `least` to a hint, that each plain statistic fills each row."""
        counts, sums, _, present, *quantiles = blocks
        shares = [sums / counts.clip(1), 100 * present / counts.clip(1)]
        misses = abs(self.numbers - [*quantiles, present, *shares, *np.round(shares)]) > self.slack
        evidence = self.rarity.sum(axis=1, where=~np.isnan(self.numbers)).clip(least, HINT)
        return np.where(misses.any(axis=2), -np.inf, evidence)


def profiles(blocks: Sequence[Floats]) -> Floats:
    """Return (9, blocks, n): the arguments of `moments`, cells above 0, median and quartiles."""
    ranked = np.concatenate([block.T for block in blocks], axis=1).T  # reused, as memory is slow
    starts = np.cumsum([0, *map(len, blocks[:-1])])
    for block in np.split(ranked, starts[1:]):
        block.sort(axis=0)
    seen, columns = ranked == ranked, np.arange(ranked.shape[1])
    counts, present = (np.add.reduceat(each, starts, dtype=np.int32) for each in (seen, ranked > 0))
    places = starts[:, None] + np.multiply.outer([0.5, 0, 0.25, 0.75, 1], (counts - 1).clip(0))
    low, high = (ranked[end(places).astype(int), columns] for end in (np.floor, np.ceil))
    np.copyto(ranked, 0, where=~seen)
    sums = np.add.reduceat(ranked, starts)
    squares = np.add.reduceat(np.square(ranked, out=ranked), starts)
    return np.array([counts, sums, squares, present, *low + places % 1 * (high - low)])


def running(numbers: Floats) -> Floats:
    """Return (3, m + 1, n): the arguments of `moments` for the first 0, 1, … rows."""
    parts = np.zeros((3, numbers.shape[1], len(numbers) + 1))
    parts[0, :, 1:] = seen = numbers.T == numbers.T
    np.copyto(parts[1, :, 1:], numbers.T, where=seen)
    np.square(parts[1], out=parts[2])
    return np.cumsum(parts, axis=2, out=parts).transpose(0, 2, 1)


def moments(counts: Floats, sums: Floats, squares: Floats) -> Floats:
    """Return a block's sum, variance, standard deviation, count, mean and percentage."""
    mean = sums / counts.clip(1)
    variance = (counts > 1) * (squares - sums * mean).clip(0) / (counts - 1).clip(1)
    return np.array([sums, variance, np.sqrt(variance), counts, mean, 100 * mean])


def _steps(numbers: Floats, rows: Mask) -> Floats:
    """Return how far each cell of these `rows` lies from the next number above them, and below."""
    steps = np.zeros((2, *numbers.T.shape))
    for own, up, down in zip(numbers.T, *steps, strict=True):
        up[rows] = down[rows] = np.nan
        seen = rows & ~np.isnan(own)
        gaps = abs(np.diff(np.concatenate([[np.inf], own[seen], [np.inf]])))
        up[seen], down[seen] = gaps[:-1], gaps[1:]
    return steps.transpose(0, 2, 1)


def _rarities(numbers: Floats, frequencies: Indices) -> tuple[Floats, Floats, Floats]:
    """Return a column's numbers, how far each may be rounded, and its evidence if it fits."""
    decimals = ((numbers * _SHIFTS).round() / _SHIFTS != numbers).sum(axis=0)
    unit = np.fmax(10.0**-decimals, 1e-7 * abs(numbers))  # of the last digit, or of a float32
    seen = ~np.isnan(numbers) & (frequencies > 0)
    line, first, which = np.unique(numbers[seen], return_index=True, return_inverse=True)
    step, room = (np.diff(line).min(), np.gradient(line)) if len(line) > 1 else (1, 1)
    hit = (np.maximum(unit[seen][first], step) / room).clip(1 / SAMPLE)  # of the stretch around it
    shares = (np.bincount(which, frequencies[seen]) - 1 + hit) / frequencies[seen].sum()
    chance = np.full(len(numbers), max(frequencies[~seen].sum(), 1) / frequencies.sum())
    chance[seen] = np.where(line != 0, shares, 1)[which]  # zeros add up anywhere
    unit[(unit == 1) & (abs(numbers) <= MOST_POINTS)] = 0.1  # a rating of 3 is no mean of 3.4
    return numbers, 0.501 * unit, (-np.log(chance) - _SHARED).clip(0)
