"""The compiled moves: Gibbs sweeps, of all spins or of some, and cluster flips.

All serve any number of levels but `gibbs_sweeps`, which is for two, and there two to five times as
fast as `ordered_sweeps`.

The moves of whole chains put `LANES` of them in the innermost loops, which the compiler turns into
whatever vector instructions the processor has. Every chain has its own xoshiro128++ generator
(Blackman and Vigna 2021), whose 32-bit arithmetic fits those lanes too.
"""

from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic
from numpy import float32, int8, int32, uint32
from numpy.typing import NDArray

from mnlearn.common.jit import kernel
from mnlearn.common.types import Indices, Indices32, Mask, Singles, Spins

LANES = 128  # two 512-bit vectors of int8 spins
_FUSED = {"contract", "nnan", "nsz"}  # not "reassoc", which would undo the rounding in `exp2`
_TO_ODDS = float32(-2 / np.log(2))  # exp(−2x) = 2^(_TO_ODDS · x)
_TO_BITS = float32(1 / np.log(2))
_BARRED = float32(-1e30)  # the log weight of a level that would leave too low a sum
_ROUNDER = float32(1.5 * 2**23 + 127)  # adding it leaves round(x) + 127 in the lowest bits

States = NDArray[uint32]
Graph = tuple[Indices32, Indices32, Singles]  # the couplings as CSR: indptr, indices, data


def _wide_vector_hint(typing_context: Any) -> Any:
    """Let the calling kernel use 512-bit vectors, where the processor has them.

    LLVM avoids them when it compiles for Intel processors, which costs the sweeps a tenth to a half
    of their speed. This is the one use of llvmlite's internals: its `add` refuses the attribute.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if isinstance(attributes := builder.function.attributes, set):
            set.add(attributes, '"prefer-vector-width"="512"')
        return context.get_dummy_value()

    return numba.void(), emit


_prefer_wide_vectors: Any = intrinsic(_wide_vector_hint)


@kernel(inline="always")
def uniform(states: States, lane: int) -> float32:
    """Advance one generator of `states`, (4, lanes), and return a number in (0, 1]."""
    a, b, c, d = states[0, lane], states[1, lane], states[2, lane], states[3, lane]
    total = uint32(a + d)
    bits = uint32((uint32(total << 7) | uint32(total >> 25)) + a)
    c, d = uint32(c ^ a), uint32(d ^ b)
    states[0, lane] = a ^ d
    states[1, lane] = b ^ c
    states[2, lane] = c ^ uint32(b << 9)
    states[3, lane] = uint32(d << 11) | uint32(d >> 21)
    return (float32(int32(bits >> 1)) + float32(0.5)) * float32(2.0**-31)


@kernel(inline="always")
def exp2(x: float32) -> float32:
    """Return 2**x for |x| <= 60, with a relative error under 4e-7, in a form that vectorises."""
    x = max(min(x, float32(60)), float32(-60))
    shifted = float32(x + _ROUNDER)
    r = x - (shifted - _ROUNDER)
    square = r * r
    low = float32(6.9314697e-1) * r + float32(1.0000001)
    middle = float32(5.5507133e-2) * r + float32(2.4022120e-1)
    high = float32(1.3276472e-3) * r + float32(9.6755413e-3)
    series = (high * square + middle) * square + low
    return series * int32(shifted.view(int32) << 23).view(float32)


@kernel(inline="always")
def _spin(odds_against: float32, u: float32) -> int8:
    """Return +1 for a share 1 / (1 + odds_against) of the uniform numbers u, and else −1."""
    return int8(1) if u * odds_against + u <= float32(1) else int8(-1)


@kernel(fastmath=_FUSED)
def _orient_block(
    graph: Graph,
    fields: Singles,
    members: Indices,
    beta: float32,
    states: States,
    spins: Spins,
) -> None:
    """Keep or turn over some spins, by their conditional distribution as one."""
    _prefer_wide_vectors()
    indptr, indices, couplings = graph
    inside = np.zeros(len(fields), np.bool_)
    net_field, local = np.zeros(LANES, float32), np.empty(LANES, float32)
    signs = np.empty(LANES, int8)
    for i in members:
        inside[i] = True
    for i in members:
        for lane in range(LANES):
            local[lane] = fields[i]
        for k in range(indptr[i], indptr[i + 1]):
            j, coupling = uint32(indices[k]), couplings[k]
            if not inside[j]:
                for lane in range(LANES):
                    local[lane] += coupling * float32(spins[j, lane])
        for lane in range(LANES):
            net_field[lane] += local[lane] * float32(spins[i, lane])
    for lane in range(LANES):
        signs[lane] = _spin(exp2(_TO_ODDS * beta * net_field[lane]), uniform(states, lane))
    for i in members:
        for lane in range(LANES):
            spins[i, lane] *= signs[lane]


@kernel(fastmath=_FUSED)
def gibbs_sweeps(
    graph: Graph,
    fields: Singles,
    blocks: Mask,
    ties: Graph,
    betas: Singles,
    seeds: States,
    chains: Spins,
) -> None:
    """Sweep at most `LANES` chains, (chains, n), in place, once at each inverse temperature.

    A sweep draws each spin given the others, and then the orientation of each row of `blocks`, and
    of each spin together with a random neighbour in `ties`.
    The loops stand in one function because passing arrays to helpers costs a third of the speed.
    """
    _prefer_wide_vectors()
    indptr, indices, couplings = graph
    starts, tied, _ = ties
    count, n = chains.shape
    spins = np.ones((n, LANES), int8)
    states = np.empty((4, LANES), uint32)  # a shape known to the compiler lets it vectorise
    local, pair = np.empty(LANES, float32), np.empty(2, np.intp)
    for lane in range(LANES):
        for word in range(4):
            states[word, lane] = seeds[word, lane]
    for lane in range(count):
        for i in range(n):
            spins[i, lane] = chains[lane, i]
    for beta in betas:
        scale = _TO_ODDS * beta
        for i in range(n):
            start, stop = indptr[i], indptr[i + 1]
            for lane in range(LANES):
                local[lane] = fields[i]
            for k in range(start, stop - 1, 2):  # two neighbours a pass halve the stores
                a, b = uint32(indices[k]), uint32(indices[k + 1])
                J_a, J_b = couplings[k], couplings[k + 1]
                for lane in range(LANES):
                    partial = local[lane] + J_a * float32(spins[a, lane])
                    local[lane] = partial + J_b * float32(spins[b, lane])
            if (stop - start) % 2:
                a, J_a = uint32(indices[stop - 1]), couplings[stop - 1]
                for lane in range(LANES):
                    local[lane] += J_a * float32(spins[a, lane])
            for lane in range(LANES):
                local[lane] = exp2(scale * local[lane])
            for lane in range(LANES):
                spins[i, lane] = _spin(local[lane], uniform(states, lane))
        for inside in blocks:
            _orient_block(graph, fields, np.flatnonzero(inside), beta, states, spins)
        for i in range(n):
            choices = starts[i + 1] - starts[i]
            if choices:
                pair[0], pair[1] = i, tied[starts[i] + int(uniform(states, 0) * choices) % choices]
                _orient_block(graph, fields, pair, beta, states, spins)
    for lane in range(count):
        for i in range(n):
            chains[lane, i] = spins[i, lane]


@kernel(inline="always")
def _root(parents: Indices32, lane: uint32, i: uint32) -> uint32:
    while uint32(parents[lane, i]) != i:
        parents[lane, i] = parents[lane, uint32(parents[lane, i])]
        i = uint32(parents[lane, i])
    return i


@kernel(fastmath=_FUSED)
def cluster_flips(
    ends: Indices32,
    couplings: Singles,
    fields: Singles,
    sizes: Indices,
    seeds: States,
    chains: Spins,
) -> None:
    """Make a Swendsen-Wang move, in place, on the signs of the scores, which are an Ising model.

    A satisfied edge may tie its `ends`. Each tied cluster then takes one of its two orientations.
    """
    n = len(sizes)
    scores, parents = np.zeros((n, LANES), float32), np.empty((LANES, n), int32)
    ties, tied = np.empty(LANES, int32), np.empty(LANES + 1, int32)
    loss, turned = np.empty(n, float32), np.empty(n, np.bool_)
    states = np.empty((4, LANES), uint32)
    for lane in range(LANES):
        for word in range(4):
            states[word, lane] = seeds[word, lane]
    for first in range(0, len(chains), LANES):
        count = min(LANES, len(chains) - first)
        for i in range(n):
            step = float32(1 / (sizes[i] - 1))
            for c in range(count):
                parents[c, i], scores[i, c] = i, step * float32(chains[first + c, i] + 1) - 1
        for k in range(len(couplings)):
            u, v, stake, found = uint32(ends[k, 0]), uint32(ends[k, 1]), _TO_ODDS * couplings[k], 0
            for c in range(LANES):
                ties[c] = uniform(states, c) > exp2(stake * scores[u, c] * scores[v, c])
            for c in range(count):
                tied[uint32(found)] = c
                found += ties[c]
            for t in range(found):
                own = uint32(tied[t])
                a, b = _root(parents, own, u), _root(parents, own, v)
                parents[own, max(a, b)] = min(a, b)
        for c in range(count):
            for i in range(n):  # a parent comes before its children, so one pass finds every root
                root = uint32(parents[c, uint32(parents[c, i])])
                code = (chains[first + c, i] + 1) >> 1
                parents[c, i], loss[i] = root, 0
                loss[root] += fields[i, uint32(code)] - fields[i, uint32(sizes[i] - 1 - code)]
            for i in range(n):
                if parents[c, i] == i:
                    turned[i] = uniform(states, c) * (1 + exp2(_TO_BITS * loss[i])) < 1
                spin = chains[first + c, i]
                chains[first + c, i] += turned[uint32(parents[c, i])] * 2 * (sizes[i] - 2 - spin)


@kernel(fastmath=_FUSED)
def gap_sweeps(
    graph: Graph,
    fields: Singles,
    sizes: Indices,
    free: Mask,
    min_sum: int,
    betas: Singles,
    states: States,
    chains: Spins,
) -> None:
    """Sweep each chain's own `free` cells, in place, keeping its sum of codes from `min_sum` up.

    The chains differ in which cells move, so they cannot share vector lanes.
    """
    indptr, indices, couplings = graph
    n = len(sizes)
    moving, pull, steps = np.empty(n, int32), np.zeros(n, float32), np.empty(n, float32)
    weights = np.empty(fields.shape[1], float32)
    for i in range(n):
        steps[i] = 1 / (sizes[i] - 1)  # in the score, for 1 in the spin
    for c, spins in enumerate(chains):
        count, spare = 0, -min_sum
        for i in range(n):
            spare += (spins[i] + 1) >> 1
            if free[c, i]:
                moving[count], pull[i] = i, 0
                count += 1
                for k in range(indptr[i], indptr[i + 1]):
                    pull[i] += couplings[k] * (steps[indices[k]] * (spins[indices[k]] + 1) - 1)
        for beta in betas:
            for i in moving[:count]:
                old, peak, total = (spins[i] + 1) >> 1, _BARRED, float32(0)
                new = max(old - spare, 0)
                for level in range(new, sizes[i]):
                    weights[level] = fields[i, level] + 2 * steps[i] * level * pull[i]
                    peak = max(peak, weights[level])
                for level in range(new, sizes[i]):
                    total += exp2(_TO_BITS * beta * (weights[level] - peak))
                    weights[level] = total
                total *= uniform(states, 0)
                while weights[new] < total:
                    new += 1
                if new != old:
                    spins[i], change = 2 * new - 1, float32(2 * (new - old)) * steps[i]
                    spare += new - old
                    for k in range(indptr[i], indptr[i + 1]):
                        pull[indices[k]] += change * couplings[k]


@kernel(fastmath=_FUSED)
def ordered_sweeps(
    graph: Graph,
    fields: Singles,
    sizes: Indices,
    min_sum: int,
    betas: Singles,
    states: States,
    chains: Spins,
) -> None:
    """Sweep at most `LANES` chains at each β, keeping each sum of codes from `min_sum` up."""
    count, n = chains.shape
    scores, codes = np.zeros((n, LANES), float32), np.zeros((n, LANES), int32)
    weights = np.empty((fields.shape[1], LANES), float32)
    pull, peak, total = np.empty(LANES, float32), np.empty(LANES, float32), np.empty(LANES, float32)
    drawn, spare = np.empty(LANES, int32), np.zeros(LANES, int32)
    for c in range(count):
        spare[c] = -min_sum
        for i in range(n):
            codes[i, c] = (chains[c, i] + 1) >> 1
            scores[i, c] = 2 * codes[i, c] / (sizes[i] - 1) - 1
            spare[c] += codes[i, c]
    for beta in betas:
        for i in range(n):
            step, scale = float32(2 / (sizes[i] - 1)), beta * _TO_BITS
            own, score = codes[i], scores[i]
            for c in range(LANES):
                pull[c], peak[c], total[c], drawn[c] = 0, _BARRED, 0, 0
            for k in range(graph[0][i], graph[0][i + 1]):
                coupling, other = graph[2][k], scores[graph[1][k]]
                for c in range(LANES):
                    pull[c] += coupling * other[c]
            for level in range(sizes[i]):
                base, slope = scale * fields[i, level], scale * float32(step * level - 1)
                row, code = weights[level], int32(level)
                for c in range(LANES):
                    row[c] = _BARRED if own[c] - code > spare[c] else base + slope * pull[c]
                    peak[c] = max(peak[c], row[c])
            for level in range(sizes[i]):
                row = weights[level]
                for c in range(LANES):
                    total[c] += exp2(row[c] - peak[c])
                    row[c] = total[c]
            for c in range(LANES):
                total[c] *= uniform(states, c)
            for level in range(sizes[i] - 1):
                row = weights[level]
                for c in range(LANES):
                    drawn[c] += row[c] < total[c]
            for c in range(LANES):
                spare[c] += drawn[c] - own[c]
                own[c], score[c] = drawn[c], step * float32(drawn[c]) - float32(1)
    for c in range(count):
        for i in range(n):
            chains[c, i] = 2 * codes[i, c] - 1
