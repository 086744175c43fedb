"""The numbers of the default optimiser, each with its reason."""

from dataclasses import dataclass


@dataclass(frozen=True)
class AutoSettings:
    """A record is a value better than all before it. A promise is in records per evaluation."""

    # A part's promise is (prior records + its records) / (prior evaluations + its evaluations).
    # Once nothing sets records, the parts' shares are as their prior records.
    region_prior: tuple[float, float] = (4, 1)  # it pays from the first evaluation on
    mixing_prior: tuple[float, float] = (16, 1000)  # it pays once it has many local optima
    model_prior: tuple[float, float] = (2.5, 1000)  # besides its forecast, below
    forgetting: float = 2  # evaluation s of t counts (s / t) to this power
    region_reach: int = (
        100  # variables, beyond which the process is too small and mixing pays early
    )

    # The Walsh model's forecast is the worth of a finished model over the evaluations it lacks.
    points_per_bit: float = 9  # that a model with a few terms for each bit takes
    worth: float = 0.0055  # times n² records: local search falls further short as n grows
    most_worth: float = 0.9  # records for each bit
    stall_discount: float = 1 / 4  # of the forecast, for each stage without progress
    reserve: int = 500  # evaluations to spare, without which no model is begun

    # Its stages.
    first_stage: int = 56  # points besides one for each bit, so that a linear f is fitted exactly
    least_stage: int = 16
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
    progress: float = 0.5  # the factor by which the unexplained share must fall
    rough: float = 0.1  # while more is unexplained, a sparse f may show no progress at all
    patience: int = 100  # points for each bit, up to which that is believed
    plateau: float = 0.3  # if this share has one value, f is no sum of many terms

    # Probes for terms of high order.
    first_probe: tuple[int, int] = (64, 6)  # the sample's size: so many, and so many for each bit
    slow: tuple[float, float] = (0.85, 0.95)  # a lesser fall calls for a first probe; for a later
    probe_gain: float = 0.015  # of the unexplained share, at which a probe is repeated, doubled
    probe_pause: tuple[float, float] = (1.7, 3)  # else the sample grows so: if f is dense; sparse

    # Batches, unless `parallel` is given.
    lag: int = 250  # the region proposes two points at once, and two more for each so many spent
    widest_batch: int = 8
    width: int = 4  # moves that mixing tries at once

    # `terms`, `graph` and `r2` are due after so many evaluations, and so many for each bit.
    model_due: tuple[int, float] = (56, 3.5)


SETTINGS = AutoSettings()
