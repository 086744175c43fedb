"""ioh's problems state their own size, domain and goal, which a search must agree with."""

from typing import Any


def check_ioh(f: Any, n: int, goal: str) -> None:
    """Refuse to `goal` a function of `n` bits if it is an ioh problem that says otherwise."""
    if not any(str(kind.__module__).startswith("ioh.") for kind in type(f).__mro__):
        return
    about, lower, upper = f.meta_data, f.bounds.lb, f.bounds.ub
    name = f"the ioh problem {about.name}"
    if lower.dtype.kind != "i" or lower.any() or (upper != 1).any():
        kind = "integers" if lower.dtype.kind == "i" else "real numbers"
        raise ValueError(
            f"{name} is not binary: it takes {kind} from {lower.min():g} to {upper.max():g}"
        )
    if about.n_variables != n:
        raise ValueError(f"{name} has {about.n_variables} bits, but n is {n}")
    own = "minimize" if about.optimization_type.name == "MIN" else "maximize"
    if own != goal:
        raise ValueError(
            f"{name} is one to {own}, so call eda.{own} or pass lambda x: -problem(x); to {goal} "
            "it all the same, pass lambda x: problem(x)"
        )
