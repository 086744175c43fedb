"""Where a benchmark's rows come from: the model itself, or selection in a random population."""

from typing import Any, NamedTuple, Self

import numpy as np

from mnlearn.common import selection
from mnlearn.common.types import Counts
from mnlearn.model import IsingModel, exact

SELECTIONS: dict[str, Any] = {
    "truncation": selection.truncation_selection,
    "boltzmann": selection.boltzmann_selection,
    "tournament": selection.tournament_selection,
}
PAPER_TEMPERATURE = 1 / 0.225
_BLOCK = 2**20  # cells of a population scored at once


class Scheme(NamedTuple):
    """A way to get rows, and the share of its population that a selection keeps."""

    kind: str
    share: float

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read "gibbs", or a selection's name with an optional share, as in "truncation:0.05"."""
        if text == "gibbs":
            return cls(text, 1.0)
        kind, colon, share = str(text).partition(":")
        if kind not in SELECTIONS:
            choices = ", ".join(f"{name}[:SHARE]" for name in SELECTIONS)
            raise ValueError(f"unknown sampling {text!r}; choose from gibbs, {choices}")
        try:
            value = float(share) if colon else 0.1
        except ValueError:
            value = np.nan
        if not 0 < value <= 1:
            raise ValueError(f"the share in {text!r} must be a number above 0 and at most 1")
        return cls(kind, value)

    def population(self, rows: int) -> int:
        """Return the number of points that are generated to give `rows`."""
        return round(rows / self.share)

    def check(self, model: IsingModel) -> None:
        """Refuse a model whose rows cannot be made in this way."""
        if self.kind != "gibbs" and not model.is_binary:
            raise ValueError(
                f"{self.kind} selects among bit strings, but the model has variables of more than "
                'two levels; use the sampling "gibbs"'
            )

    def draw(
        self, model: IsingModel, rows: int, temperature: float, rng: np.random.Generator
    ) -> Counts:
        """Return rows of codes. A selection's fitness is the model's log weight."""
        if self.kind == "gibbs":
            return model.approximate().sample(rows, seed=rng)
        bits = rng.integers(2, size=(self.population(rows), model.n), dtype=np.int8)
        fitness = [
            exact.log_weights(model.sparse_couplings, model.fields, 2.0 * block - 1)
            for block in np.array_split(bits, 1 + bits.size // _BLOCK)
        ]
        options = {"temperature": temperature} if self.kind == "boltzmann" else {}
        chosen = SELECTIONS[self.kind](np.concatenate(fitness), rows, rng, **options)
        return bits[rng.permutation(chosen)].astype(np.int64)
