"""The algorithms' names, which `maximize`, the commands and the contract tests read."""

from collections.abc import Callable, Mapping
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from mnlearn.common.checks import known_keywords

if TYPE_CHECKING:
    from eda.algorithms.base import Optimizer
    from eda.models.goals import Limits
    from eda.space.declare import Searched

# Each entry is called as factory(n, seed=seed, **options).
ALGORITHMS = {
    "auto": "auto:Auto",
    "trust-region": "trust_region:TrustRegion",
    "gomea": "gomea:GOMEA",
    "deum-l1": "deum:DEUM",
    "deum-ce": "deum.family:deum_ce",
    "deum-chi2": "deum.family:deum_chi2",
    "deum-jemp": "deum.family:deum_jemp",
    "deum-lda": "deum.family:deum_lda",
    "deum-d": "deum.family:deum_d",
    "deum-chain": "deum.family:deum_chain",
    "is-deum": "deum.family:is_deum",
    "umda": "umda:UMDA",
    "pbil": "pbil:PBIL",
    "sga": "sga:SGA",
    "mimic": "mimic:MIMIC",
    "comit": "comit:COMIT",
    "bmda": "bmda:BMDA",
    "ecga": "ecga:ECGA",
    "fda": "fda:FDA",
    "boa": "boa:BOA",
    "hboa": "hboa:HBOA",
    "l1boa": "l1boa:L1BOA",
    "mn-eda": "mn_eda:MNEDA",
    "hill-climbing": "local_search:HillClimbing",
    "annealing": "local_search:Annealing",
    "one-plus-one": "local_search:OnePlusOne",
}


def make_optimizer(
    name: str,
    n: "Searched",
    options: Mapping[str, Any] | None = None,
    seed: Any = None,
    *,
    constraints: Any = None,
    goals: Mapping[str, str] | None = None,
    limits: "Limits | None" = None,
) -> "Optimizer":
    """Return a new ask/tell optimiser by its name; `options` are its constructor's arguments.

    `n`, a number of bits or a dict of variables, and `constraints` are as for `maximize`, and
    `goals` and `limits` as for `optimize`.
    """
    from eda.models.goals import Goals
    from eda.space.declare import as_space

    if not isinstance(options, Mapping | None):
        raise ValueError(f"options must be a dict, not {options!r}")
    factory, options = factory_of(name), dict(options or {})
    for rules in constraints, options.pop("constraints", None):
        n = n if rules is None else as_space(n, rules)
    goals, limits = options.pop("goals", goals), options.pop("limits", limits)
    known_keywords(name, factory, options)
    optimizer = factory(n, **{"seed": seed, **options})
    if goals is not None or limits is not None:
        optimizer._set_goals(Goals(goals, limits))
    return optimizer


def factory_of(name: str) -> Callable[..., "Optimizer"]:
    """Return the class or function behind an algorithm's name."""
    if name not in ALGORITHMS:
        raise ValueError(f"unknown algorithm {name!r}; choose from {', '.join(ALGORITHMS)}")
    return resolve_name(f"eda.algorithms.{ALGORITHMS[name]}")


def names_positions(name: str, options: Mapping[str, Any]) -> bool:
    """Whether an algorithm with these options refers to bits by their place among all n."""
    listed = any(options.get(key) is not None for key in ("prior_edges", "factors", "graph"))
    return name == "is-deum" or listed or hasattr(options.get("structure"), "edges")
