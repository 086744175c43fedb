"""The three forms of a run's points.

The optimiser *asks* for bits. With the fixed bits put in they are the *points* that the loop and
a checkpoint keep. Users are *shown* those points, or the dicts that they code.
"""

from numbers import Number
from typing import Any

import numpy as np

from eda.space.coding import BitCoding
from eda.space.declare import as_variables, constraint_list
from eda.space.fixed import FixedBits
from eda.space.levels import Space
from eda.space.variables import Variables
from eda.types import Points
from mnlearn.common.types import Mask


class Domain:
    """Where the objective may be evaluated: `n`, `fixed` and `constraints` of `maximize`.

    Attributes
    ----------
    variables : the bits or the named variables, of which some may be fixed.
    coding : that of named variables, and else None.
    bits : the bits of a point. With names they are the code, in which nothing is fixed.
    space : the optimiser's space, once there is an optimiser.
    """

    space: Space

    def __init__(self, n: Any, fixed: Any, constraints: Any) -> None:
        self.variables = as_variables(n, fixed)
        self.constraints = constraint_list(constraints)
        self.coding: BitCoding | None = None
        if isinstance(self.variables, Variables):
            self.coding = BitCoding(self.variables)
            self.bits = FixedBits(self.coding.n, None)
        else:
            self.bits = self.variables
        self.n = self.bits.n

    def describe(self) -> dict[str, Any] | None:
        """Return the named variables as JSON values, if there are any."""
        return self.variables.describe() if isinstance(self.variables, Variables) else None

    def objects(self) -> list[Any]:
        """Return the choices, such as functions, that `describe` can only name."""
        choices = self.variables.choices.values() if isinstance(self.variables, Variables) else ()
        listed = (choice for of in choices if isinstance(of, list | tuple) for choice in of)
        return [choice for choice in listed if not isinstance(choice, str | Number | None)]

    def show(self, x: Points) -> Any:
        """Return a fresh copy of one point as users see it."""
        return self.coding.points(x[None])[0] if self.coding else x.astype(np.int64)

    def admits(self, points: Points) -> Mask:
        """Return which points agree with the fixed bits and break no constraint."""
        admitted = self.bits.admits(points)
        if self.space.constrained:
            rows = np.flatnonzero(admitted)
            admitted[rows] = self.space.feasible(self.levels(points[rows]))
        return admitted

    def levels(self, points: Points) -> Points:
        """Return points as rows of the optimiser's space."""
        return self.space.decode(points[:, self.bits.visible])
