"""The numbers of the trust-region search, each with its reason."""

from dataclasses import dataclass


@dataclass(frozen=True)
class RegionSettings:
    """They were chosen on the mean regret over many kinds of problem, and none is critical."""

    # The region.
    first_points: int = 8  # random ones; the process picks better points as soon as it has a slope
    widest: float = 0.25  # the first radius, as a share of the variables
    swap: int = 2  # the least radius under constraints, and the least jump; else it halves to 1
    failures: int = 6  # in a row, after which the radius halves
    patience: float = 1.1  # failures for each move of one variable, after which a region is left
    # The shares of the best point's variables that new regions change, in turn. A rugged f has
    # better optima close by, and another f may have them only far off.
    jumps: tuple[float, ...] = (0.12, 0.5)
    clearance: float = 0.5  # the share of the jump by which it keeps away from a region left
    closed: int = 8  # regions last left, which it keeps away from

    # The Gaussian process.
    window: tuple[int, int] = 128, 256  # the least and most points held, nearest to the centre
    points_per_move: int = 2  # between those; a larger window costs its square, and fits no better
    memory: int = 2048  # points from which those are chosen
    refit: int = 8  # it is fitted anew when the points have grown by one part in this many
    # The prior variances: constant, single variables, pairs, quadruples, rough, noise.
    mixture: tuple[float, ...] = (1.0, 1.0, 0.3, 0.05, 0.02, 0.001)
    mixture_spread: float = 3.0  # of their logarithms: the data soon overrule them
    relevance_spread: float = 0.2  # the same for each variable's relevance, of which data say less
    pairs_per_variable: int = 4  # of a given graph; more would drown the variables themselves

    # The search for the next point.
    optimism: float = 8  # times the variance: a process fitted near the best point is too sure
    later_optimism: float = 2  # after the first region, when there is less left to learn
    exploiting_share: float = 0.6  # the end of a known budget, over which the optimism fades
    least_optimism: float = 0.25  # what is learned from the last evaluation is of no use
    steps: int = 4  # of a climb on the expected improvement
    detours: int = 2  # further climbs under constraints, which leave it many local optima
    singles: int = 256  # moves of one variable that a step ranks by the mean, which is cheap
    shortlist: int = 20  # moves of one variable, and of two, whose variance is then computed
    checks: int = 256  # calls of the user's predicates in a step

    # Several goals, and limits on outcomes.
    near_misses: int = 4  # to start from, at least
    # How far behind the front volumes start, in spreads of a goal: the worth of the ends. It is
    # drawn for each proposal, as the best of one goal alone often lies in another basin.
    beyond_front: tuple[float, float] = 0.1, 30
    # While under half of the evaluations in a period advance the front, its gaps are not worth
    # filling yet. Most proposals then raise a weighted sum, whose weights last for a period.
    period: int = 20
    pushing_share: float = 0.8
    filling_share: float = 0.25  # the end of a known budget, which goes to the gaps alone
    boxes: int = 512  # in which the volume is summed
    weight_spread: float = 0.3  # of the logarithms of the outcomes' weights, from step to step
    # The power of the chance to meet a limit. A limit binds because it pulls against the goals,
    # so a large gain is likelier to miss it than separate processes can know.
    caution: float = 3
    farthest_limit: float = 1.0  # standard deviations beyond the values seen, as far as is aimed
    repeated_share: float = 0.2  # of the evaluations, under noise
    front_patience: int = 20  # evaluations for each move, so that an early front ends no run

    # Limits that f shows only by failing.
    penalty_ties: int = 3  # points that share the worst value, from which on it may be a penalty
    verdicts: int = 512  # the latest points, from which a limit is learned
    sharpness: float = 6.0  # a variable's typical effect on a limit, in units of the limit's blur


SETTINGS = RegionSettings()
