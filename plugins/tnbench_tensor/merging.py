"""Finds the components that divide one community between them.

A prior on each component's size cannot remove these: both halves are large, and each explains links. So two
clusters are joined when the split between them is no better than the best that noise would allow.
"""

import numpy as np
from scipy import sparse
from scipy.special import entr

from tnbench import Floats, Ints, Sparse
from tnbench_tensor.cells import Factors, column_sums
from tnbench_tensor.memberships import Readout
from tnbench_tensor.tensor import Tensor

LEAST_SHARE = 0.02
"""A component that explains less than this share of an average one's weight is dropped."""
NOISE_LEVEL = 2.0
"""The best bisection of a random graph gains about 1.5 standard deviations a node."""
LEAST_CROSSING = 0.2
"""With one or two links a node, noise allows any split. Clusters with less than this share of the cross-links
that chance gives stay apart all the same."""


def _members(clusters: Ints, count: int) -> Sparse:
    return sparse.csr_array(
        (np.ones(len(clusters)), (np.arange(len(clusters)), clusters)), (len(clusters), count)
    )


def _noise(matrix: Sparse, rows: Ints, columns: Ints, count: int) -> Floats:
    """For clusters a and b, the sum over a's nodes of the norm of their residuals towards a and b.

    Residuals are those of the summed weights from a degree-corrected block model, so bursts, recurring pairs and
    the weights' unit all count as noise.
    """
    left, right = _members(rows, count), _members(columns, count)
    out, into = matrix.sum(axis=1), matrix.sum(axis=0)
    affinity = (left.T @ matrix @ right).toarray() / np.maximum(np.outer(out @ left, into @ right), 1e-300)
    links = matrix.tocoo(copy=True)
    expected = out[links.row] * into[links.col] * affinity[rows[links.row], columns[links.col]]
    links.data *= links.data - 2 * expected
    squares = (links @ right).toarray()
    squares += np.square(out[:, None] * affinity[rows]) * (np.square(into) @ right)
    squares += squares[np.arange(len(rows)), rows][:, None]
    noise: Floats = left.T @ np.sqrt(squares.clip(min=0))
    return noise


def redundant_pairs(tensor: Tensor, clusters: Ints, count: int) -> list[tuple[int, int]]:
    """Disjoint pairs of clusters to join, given each node's cluster."""
    rows, columns = clusters[: tensor.shape[0]], clusters[len(clusters) - tensor.shape[1] :]
    blocks = (_members(rows, count).T @ tensor.total @ _members(columns, count)).toarray()
    blocks += blocks.T.copy()
    noise = _noise(tensor.total, rows, columns, count) + _noise(tensor.total.T.tocsr(), columns, rows, count)
    volume = np.diag(blocks)[:, None] + blocks  # of a, within a and b
    both = volume + volume.T
    sizes = np.bincount(clusters, minlength=count)
    with np.errstate(divide="ignore", invalid="ignore"):  # an empty cluster compares as false
        crossing = blocks * both / (volume * volume.T)
        share = sizes[:, None] / (sizes[:, None] + sizes)
        freedom = np.sqrt((entr(share) + entr(1 - share)) / np.log(2))
        gain = (1 - crossing) * both / (freedom * (noise + noise.T))
    first, second = np.nonzero(np.triu((gain < NOISE_LEVEL) & (crossing > LEAST_CROSSING), 1))
    # A cluster joins only its closest partner, and only if that is mutual; the others wait for the refit.
    closeness = np.full((count, count), -np.inf)
    closeness[first, second] = closeness[second, first] = crossing[first, second]
    partner = closeness.argmax(axis=1)
    return [(a, b) for a, b in zip(first, second, strict=True) if partner[a] == b and partner[b] == a]


def pruned(readout: Readout, merge: bool) -> Factors | None:
    """Factors with fewer components to start again from, or None if all are needed."""
    explained = readout.explained(readout.tensor)
    masses = column_sums(explained)
    keep = np.ones(readout.factors[0].shape[1], bool)
    keep[: readout.clusters] = masses >= LEAST_SHARE * masses.mean()
    u, v, w = (factor.copy() for factor in readout.factors)
    if merge and keep.all():
        for a, b in redundant_pairs(readout.tensor, explained.argmax(axis=1), readout.clusters):
            # The component with the margins of the pair's sum.
            sums = [factor[:, [a, b]].sum(axis=0) for factor in (u, v, w)]
            mass = np.prod(sums, axis=0)
            for factor, own in zip((u, v, w), sums, strict=True):
                factor[:, a] = factor[:, [a, b]] @ (mass / own) / mass.sum()
            u[:, a] *= np.sqrt(mass.sum() / len(w))
            v[:, a] *= np.sqrt(mass.sum() / len(w))
            w[:, a] *= len(w)
            keep[b] = False
    return None if keep.all() else [factor[:, keep] for factor in (u, v, w)]
