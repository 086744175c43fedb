"""Fields and couplings by maximum likelihood, one connected part at a time.

The gradient of the mean log-likelihood is the table's mean of each feature less the model's.
`enumerated` sums both over all states, `thin` clique by clique, and `sampled` estimates them from
Markov chains.
"""

import numpy as np
from scipy import sparse

from mnlearn.common.types import Floats
from mnlearn.data import BinaryData
from mnlearn.model import exact, incomplete, levels
from mnlearn.model.junction import Junction
from mnlearn.model.refit import enumerated, sampled, thin
from mnlearn.model.refit.family import Family

MAX_PAIRS = 50_000  # couplings to fit; with more, too few chains are affordable to tell them apart


def maximise_likelihood(
    edges: sparse.csr_array | None,
    guess: sparse.csr_array,
    data: BinaryData,
    min_sum: int,
    rng: np.random.Generator,
) -> tuple[sparse.csr_array, Floats]:
    """Return the likeliest couplings on `edges`, or on all pairs for None, and their fields.

    A sampled fit starts from the `guess` at them. A column that does not vary gets no couplings.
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
    return _by_parts(graph, data, min_sum, rng, guess)


def likeliest_fields(
    couplings: sparse.csr_array, data: BinaryData, min_sum: int, rng: np.random.Generator
) -> Floats:
    """Return the fields of greatest likelihood under these couplings."""
    return _by_parts(couplings, data, min_sum, rng, None)[1]


def _by_parts(
    graph: sparse.csr_array,
    data: BinaryData,
    min_sum: int,
    rng: np.random.Generator,
    guess: sparse.csr_array | None,
) -> tuple[sparse.csr_array, Floats]:
    """Fit the couplings of `graph` too, if there is a `guess` at them."""
    # A selection on the sum score ties all the parts together.
    parts = [(np.arange(data.n), graph)] if min_sum else list(exact.components(graph))
    table, blocks = np.full((data.n, data.sizes.max()), -np.inf), []
    table[levels.present(data.sizes)] = np.log(levels.shares(data))  # for those that stand alone
    for nodes, part in parts:
        if len(nodes) > 1:
            role = "fixed" if guess is None else "free"
            family = Family.of(incomplete.columns_of(data, nodes), min_sum, **{role: part})
            if enumerated.affordable(family.data):
                theta = enumerated.maximise(family)
            elif thin.affordable(family) and (junction := Junction.of(part, family.sizes)):
                theta = thin.maximise(family, junction)
            else:
                share = (part.nnz + len(nodes)) / (graph.nnz + data.n)
                start = part if guess is None else guess[nodes][:, nodes]
                theta = sampled.maximise(family, start, share, rng)
            part, fields = family.parameters(theta)
            table[nodes, : family.sizes.max()] = levels.as_table(fields)
        blocks.append(part)
    order = np.argsort(np.concatenate([nodes for nodes, _ in parts]))
    couplings = sparse.csr_array(sparse.block_diag(blocks))[order][:, order]
    return couplings, levels.as_fields(table)
