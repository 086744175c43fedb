"""The numbers of the default optimiser, each with its reason."""

from dataclasses import dataclass


@dataclass(frozen=True)
class AutoSettings:
    """A record is a value better than all before it. A promise is in records per evaluation."""

    # A part's promise is (prior records + its records) / (prior evaluations + its evaluations).
    # Once nothing sets records, the parts' shares are as their prior records.
    opening_prior: tuple[float, float] = (4, 1)  # the region or climber pays from the start
    model_prior: tuple[float, float] = (1, 7)  # it starts once the opening slows to this
    mixing_prior: tuple[float, float] = (16, 1000)  # it pays once it has many local optima
    forgetting: float = 2  # evaluation s of t counts (s / t) to this power
    random_part: int = 7  # on bits, the region opens at random for at most one part in so many

    # The climber.
    region_reach: int = 100  # bits, beyond which the region's process is too small, and it opens
    relief: tuple[float, float] = (400, 16)  # the region's prior beside it, with records times n
    floored: float = 0.2  # the share of failures and flat penalties, from which the region leads
    longest_opening: int = 256  # by the region all the same, where the budget is short of a sweep
    waits: tuple[float, float] = (0.3, 3)  # a bit waits the first, and its loss up to the second
    heat: float = 0.35  # of a flip's typical loss: the first temperature, once a climb is stuck
    cooling: float = 4  # sweeps, over which that falls to 0; twice as many each further time
    near: float = 0.1  # the share of the bits that another part may change, and their losses hold

    # The sample that the Walsh model is expected to need.
    usual_sample: tuple[float, float] = (3, 7)  # times n ln n: for a sparse quadratic; for others
    hard_sample: int = 1000  # at least, for those others: few are finished sooner
    margin: float = 0.5  # of its present size, by which that may be off

    # Its stages.
    first_stage: int = 56  # points besides one for each bit, so that a linear f is fitted exactly
    growth: float = 0.12  # of the sample in a stage, which is also the most that is overshot
    largest_sample: tuple[int, int] = (20_000, 20)  # and so many for each bit; a fit takes seconds
    blind: float = 0.9  # unexplained share of the variance, above which a model is not searched
    optima: int = 4  # of the model, evaluated in a stage
    sweeps: int = 50  # of annealing on the model, over its unexplained share
    sweeps_per_bit: int = 64  # and no more than these
    exact_sweeps: float = 8192  # on an exact model, where a missed optimum costs a whole stage
    most_flips: int = 2**23  # tried in one run of annealing, which bounds the pause
    confirmations: tuple[int, int] = (2, 5)  # exact stages that prove it: without noise; with it

    # Its progress, measured over the sample's last fifth.
    look_back: float = 0.8
    collapse: float = 0.5  # the factor on the unexplained share that heralds an exact model
    rough: float = 0.1  # while more is unexplained, a sparse f may show no progress at all
    patience: int = 100  # points for each bit, up to which that is believed
    plateau: float = 0.3  # if this share has one value, f is no sum of many terms

    # Probes for terms of high order.
    first_probe: float = 4.5  # times the first stage; till then, sampling finds more
    gain: float = 0.97  # the factor on the unexplained share, by which sampling or a probe pays

    # Batches, unless `parallel` is given.
    lag: int = 250  # the region proposes two points at once, and two more for each so many spent
    widest_batch: int = 8
    width: int = 4  # moves that mixing tries at once

    # `terms`, `graph` and `r2` are due after so many evaluations, and so many for each bit.
    model_due: tuple[int, float] = (56, 3.5)


SETTINGS = AutoSettings()
