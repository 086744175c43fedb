"""Fields and couplings by maximum likelihood, one connected part at a time.

The gradient of the mean log-likelihood is the table's mean of each feature less the model's.
`enumerated` sums both over all states, and `sampled` estimates them from Markov chains.
"""

from typing import Literal

import numpy as np
from scipy import sparse

from mnlearn.common.types import Floats
from mnlearn.data import BinaryData
from mnlearn.model import exact, incomplete, levels
from mnlearn.model.refit import enumerated, sampled
from mnlearn.model.refit.family import Family

MAX_PAIRS = 50_000  # couplings to fit; with more, too few chains are affordable to tell them apart


def maximise_likelihood(
    edges: sparse.csr_array | None, data: BinaryData, min_sum: int, rng: np.random.Generator
) -> tuple[sparse.csr_array, Floats]:
    """Return the likeliest couplings on `edges`, or on all pairs for None, and their fields.

    A column that does not vary is left without couplings.
    """
    varied = levels.varied(data)
    count = int(varied.sum())
    pairs = count * (count - 1) // 2 if edges is None else edges.nnz // 2
    if pairs > MAX_PAIRS:
        raise ValueError(
            f"{pairs:,} couplings are more than the {MAX_PAIRS:,} that can be refitted; "
            "refit a sparser network, or use fewer columns"
        )
    keep = sparse.diags_array(varied.astype(float))
    if edges is None:
        column = sparse.csr_array(varied[:, None].astype(float))
        edges = column @ column.T - keep
    graph = sparse.csr_array(keep @ abs(edges) @ keep)
    graph.eliminate_zeros()
    return _by_parts(graph, data, min_sum, rng, "free")


def likeliest_fields(
    couplings: sparse.csr_array, data: BinaryData, min_sum: int, rng: np.random.Generator
) -> Floats:
    """Return the fields of greatest likelihood under these couplings."""
    return _by_parts(couplings, data, min_sum, rng, "fixed")[1]


def _by_parts(
    graph: sparse.csr_array,
    data: BinaryData,
    min_sum: int,
    rng: np.random.Generator,
    role: Literal["free", "fixed"],
) -> tuple[sparse.csr_array, Floats]:
    # A selection on the sum score ties all the parts together.
    parts = [(np.arange(data.n), graph)] if min_sum else list(exact.components(graph))
    table, blocks = np.full((data.n, data.sizes.max()), -np.inf), []
    for nodes, part in parts:
        family = Family.of(incomplete.columns_of(data, nodes), min_sum, **{role: part})
        share = (part.nnz + len(nodes)) / (graph.nnz + data.n)
        couplings, fields = family.parameters(_maximise(family, share, rng))
        table[nodes, : family.sizes.max()] = levels.as_table(fields)
        blocks.append(couplings)
    order = np.argsort(np.concatenate([nodes for nodes, _ in parts]))
    couplings = sparse.csr_array(sparse.block_diag(blocks))[order][:, order]
    return couplings, table[:, 1] if data.is_binary else table


def _maximise(family: Family, share: float, rng: np.random.Generator) -> Floats:
    if enumerated.affordable(family.data):
        return enumerated.maximise(family)
    if family.min_sum and not family.data.is_binary:  # the sampled steps can stop far short there
        raise ValueError("with min_sum, an ordered table can be refitted only up to 2²⁰ states")
    return sampled.maximise(family, share, rng)
