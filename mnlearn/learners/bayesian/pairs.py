"""The pairs whose couplings are fitted, and their places in the nodes' regressions."""

import numpy as np

from mnlearn.common.types import Floats, Indices


class Pairs:
    """A set of pairs among n nodes, each of which has `terms` coefficients for its field.

    A vector of *coefficients* holds node 0's field terms and couplings, then node 1's, and so on.
    Every pair stands in it twice, once for each end.

    Attributes
    ----------
    first, second : each pair's nodes, with first < second.
    ends : (2, pairs) the places of each pair's coupling at its first and at its second node.
    fields : (n, terms) the places of the field terms.
    starts : node i's coefficients are ``starts[i]:starts[i + 1]``.
    owner, partner : for each place, its node and the other end; a field's partner is its node.
    """

    def __init__(self, first: Indices, second: Indices, n: int, terms: int) -> None:
        self.first, self.second, self.n = first, second, n
        own = np.arange(n).repeat(terms)
        owners = np.concatenate([own, second, first])
        order = np.argsort(owners, kind="stable")
        places = np.argsort(order)
        self.owner, self.partner = owners[order], np.concatenate([own, first, second])[order]
        self.starts = np.searchsorted(self.owner, np.arange(n + 1))
        self.fields = places[: len(own)].reshape(n, terms)
        self.ends = places[len(own) :].reshape(2, -1)[::-1].copy()
        self._opposite = np.arange(len(places))
        self._opposite[self.ends] = self.ends[::-1]

    def __len__(self) -> int:
        return len(self.first)

    def coefficients(self, fields: Floats | float, couplings: Floats | float) -> Floats:
        """Lay out values for the field terms, and for the pairs or for their ends."""
        values = np.empty(len(self.owner))
        values[self.fields], values[self.ends] = fields, couplings
        return values

    def shared(self, values: Floats) -> Floats:
        """Return these coefficients with both ends of each pair at their mean."""
        return (values + values[self._opposite]) / 2
