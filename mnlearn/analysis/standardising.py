"""Couplings on one scale, whatever the levels of the variables that they join.

A coupling is per unit of two scores from −1 to 1. The answers to an item of many levels spread over
less of that range than those to a binary one, so the same dependence takes a larger coupling.
"""

import numpy as np
from scipy import sparse

from mnlearn.common.types import Floats
from mnlearn.data import BinaryData
from mnlearn.model import IsingModel
from mnlearn.model.levels import scales_of


def table_scales(data: BinaryData) -> Floats | None:
    """Return the scales of a table's variables, or None if it is binary and needs none.

    Resamples and groups use those of the whole table, so that they differ in couplings alone.
    """
    return None if data.is_binary else scales_of(data)


def standardise(couplings: Floats, scales: Floats | None) -> Floats:
    """Return each coupling times the scales of its two variables."""
    return couplings if scales is None else couplings * np.outer(scales, scales)


def standardised(network: IsingModel) -> IsingModel:
    """Return a network with standardised couplings, to be drawn and measured, but not sampled."""
    if network.is_binary:
        return network
    each = sparse.diags_array(network.scales)
    couplings = each @ network.sparse_couplings @ each
    symmetric = (couplings + couplings.T) / 2  # also to the last digit
    return IsingModel(symmetric, names=network.names, undecided=sorted(network.undecided))
