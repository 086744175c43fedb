"""Before the first evaluation: the optimiser, its seed, and what it is told of earlier work."""

import inspect
import secrets
import warnings
from collections.abc import Mapping
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from eda.algorithms.base import Optimizer
from eda.algorithms.names import factory_of, make_optimizer, names_positions
from eda.models.goals import Goals
from eda.run.checkpoint.records import Contents, Record, as_arrays
from eda.run.domain import Domain
from eda.run.evaluation.objective import bit_string, plain_reading
from eda.space.coding import BitCoding, as_bits
from eda.space.declare import constraint_list, space_of
from eda.space.fixed import FixedBits
from eda.space.variables import Variables
from eda.types import Points
from mnlearn.common.types import Mask


def choose_seed(algorithm: Any, options: Any, seed: Any, header: Mapping[str, Any]) -> Any:
    """Return the first there is of the algorithm's own seed, `seed`, a checkpoint's, a new one."""
    own = options.get("seed") if isinstance(options, Mapping) else getattr(algorithm, "seed", None)
    candidates = own, seed, header.get("seed"), secrets.randbits(48)
    return next(candidate for candidate in candidates if candidate is not None)


def build_optimizer(
    algorithm: str | Optimizer,
    options: Any,
    domain: Domain,
    seed: Any,
    noisy: bool | None,
    graph: Any,
    goals: Goals | None,
) -> Optimizer:
    """Return the optimiser for a name or an instance, and settle which bits it sees."""
    if isinstance(algorithm, str):
        optimizer = _from_name(algorithm, options, domain, seed, noisy)
    elif isinstance(algorithm, Optimizer):
        optimizer = _from_instance(algorithm, options, domain, seed)
    else:
        raise ValueError(f"algorithm must be a name or an Optimizer instance, not {algorithm!r}")
    if goals and (goals.compound or optimizer._tally):
        optimizer._set_goals(goals)
    elif optimizer._tally:
        raise ValueError("an optimiser with goals is run by eda.optimize, with the same goals")
    if graph is not None:
        if not optimizer._takes_graph:
            raise ValueError(
                "graph is for algorithm='auto'; DEUM takes one as its option structure"
            )
        optimizer._set_space(
            space_of(domain.variables, optimizer.space.constraints).believing(graph)
        )
    domain.space = optimizer.space
    if noisy and optimizer._may_be_noisy:
        optimizer._expect_noise()
    if noisy and not optimizer.noisy:
        warnings.warn(
            "this optimiser does not average repeated evaluations, so under noise its best value "
            "is a single lucky draw; algorithm='auto' does",
            stacklevel=5,
        )
    return optimizer


def _from_name(name: str, options: Any, domain: Domain, seed: Any, noisy: bool | None) -> Optimizer:
    if not isinstance(options, Mapping | None):
        raise ValueError(f"options must be a dict, not {options!r}")
    options = {key: value for key, value in (options or {}).items() if key != "seed"}
    if noisy and "noisy" in inspect.signature(factory_of(name)).parameters:
        options["noisy"] = True
    if names_positions(name, options):
        domain.bits.show_all()
    rules = domain.constraints + constraint_list(options.pop("constraints", None))
    searched = space_of(domain.variables, rules) if rules or domain.coding else domain.bits.seen
    return make_optimizer(name, searched, options, seed)


def _from_instance(optimizer: Optimizer, options: Any, domain: Domain, seed: Any) -> Optimizer:
    if options:
        raise ValueError("options go with an algorithm's name; an instance already has its own")
    own, variables = optimizer.space, optimizer.space.variables
    if isinstance(variables, Variables) and repr(variables.describe()) != repr(domain.describe()):
        raise ValueError("the optimiser was made for other variables, or with others fixed")
    if optimizer.n == domain.n:
        domain.bits.show_all()
    elif optimizer.n != domain.bits.seen:
        raise ValueError(f"the optimiser was made for {optimizer.n} bits, but n is {domain.n}")
    other_bits = isinstance(variables, FixedBits) and (domain.coding or variables.n != domain.n)
    if own.constrained and other_bits:
        raise ValueError("the optimiser's constraints are for other points; give them to the run")
    if domain.coding or domain.constraints or own.constrained:
        rules = {id(rule): rule for rule in own.constraints + domain.constraints}
        optimizer._set_space(space_of(domain.variables, list(rules.values())).inherit(own))
    if optimizer.seed is None:
        optimizer.seed = seed
        optimizer.rng.bit_generator.state = np.random.default_rng(seed).bit_generator.state
    return optimizer


def given_points(
    x0: Any, y0: Any, domain: Domain, noisy: bool | None, goals: Goals | None
) -> tuple[list[Record], Points]:
    """Return the points of `x0` as records if `y0` has their values, or else to be evaluated."""
    if x0 is None and y0 is not None:
        raise ValueError("y0 needs x0, the points to which its values belong")
    if x0 is None or not np.size(x0):
        return [], np.empty((0, domain.bits.seen), dtype=np.int64)
    if domain.coding:
        points, admitted = _encoded(x0, domain.coding, strict=True)
    else:
        points = as_bits(x0, domain.n).astype(np.int64)
        admitted = np.ones(len(points), dtype=bool)
    admitted = _admitted(points, admitted, domain, "x0")
    visible = points[admitted][:, domain.bits.visible]
    if y0 is None:
        if noisy is False or not (domain.space.free or noisy):  # where no design is paid for twice
            visible = visible[np.sort(np.unique(visible, axis=0, return_index=True)[1])]
        return [], visible
    if goals:
        values = [_reading(goals, outcomes) for outcomes in goals.split(y0)]
    else:
        numbers = np.ma.masked_invalid(np.ma.asarray(y0, dtype=np.float64).reshape(-1))
        values = numbers.filled(np.nan).tolist()
    if len(values) != len(points):
        raise ValueError(f"x0 has {len(points)} points, but y0 has {len(values)} values")
    records = zip(map(bit_string, points[admitted]), compress(values, admitted), strict=True)
    return list(records), visible[:0]


def _reading(goals: Goals, outcomes: object) -> float:
    reading = goals.read(outcomes)
    return np.nan if np.isnan(reading) else plain_reading(reading)


def _for_goals(start: Contents, goals: Goals) -> Contents:
    """Read a checkpoint's outcomes anew, since its run may have had other goals."""
    if start.header and "goals" not in start.header:
        raise start.mismatch("it has no named outcomes")
    try:
        records = [(x, _reading(goals, getattr(f, "outcomes", None))) for x, f in start.in_order()]
    except ValueError as error:
        raise start.mismatch(str(error)) from None
    return replace(start, records=dict(enumerate(records)), earlier=[])


def start_contents(path: Any, domain: Domain, goals: Goals | None) -> Contents:
    """Return another run's checkpoint. Its designs are coded anew, so their choices may differ."""
    start = _for_goals(Contents.of(path), goals) if goals else Contents.of(path)
    theirs, ours = start.header.get("variables") or {}, domain.describe() or {}
    if start.header and theirs.keys() != ours.keys():
        start.require_variables(ours or None)
    if not (domain.coding and theirs):
        start.require({"n": domain.n})
        points = as_arrays(start.in_order(), domain.n)[0]
        _admitted(points, np.ones(len(points), dtype=bool), domain, str(start.path))
        return start
    designs, values = start.shown()[0], [value for _, value in start.in_order()]
    points, coded = _encoded(designs, domain.coding, strict=False)
    _admitted(points, coded, domain, str(start.path))
    records = zip(map(bit_string, points[coded]), compress(values, coded), strict=True)
    return replace(start, records=dict(enumerate(records)), earlier=[])


def _encoded(designs: Any, coding: BitCoding, strict: bool) -> tuple[Points, Mask]:
    """Return the designs' points, and which designs have one."""
    assert isinstance(coding.variables, Variables)
    levels = coding.variables.levels(designs, strict=strict)
    return coding.encode(levels.clip(min=0)).astype(np.int64), levels.min(axis=1) >= 0


def _admitted(points: Points, coded: Mask, domain: Domain, source: str) -> Mask:
    """Return which points may be used, and warn of the others."""
    agreeing = coded & domain.bits.admits(points)
    admitted = agreeing.copy()
    admitted[agreeing] = domain.admits(points[agreeing])
    held = "the fixed values or the choices" if domain.coding else "the fixed bits"
    faults = {f"contradict {held}": ~agreeing, "break a constraint": agreeing & ~admitted}
    for fault, rows in faults.items():
        if rows.any():
            warnings.warn(f"{rows.sum()} points of {source} {fault}: left out", stacklevel=6)
    if domain.space.constrained:
        domain.space.offer(domain.levels(points[admitted]))
    return admitted
