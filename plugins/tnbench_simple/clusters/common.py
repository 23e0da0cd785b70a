"""What the classical methods share: graphs go in, and hard clusters come out."""

from typing import Literal

import numpy as np
from scipy import sparse

from tnbench import Floats, Ints, Memberships, Network, Sparse
from tnbench.evaluation.trajectories import Trajectories, appearances
from tnbench.graphs import stacked_links

Weighting = Literal["raw", "log1p", "presence"]
WEIGHTINGS = ("raw", "log1p", "presence")
MOST_ENTRIES = 2**25


def linked_graph(network: Network, weighting: Weighting) -> tuple[Ints, Sparse]:
    """The nodes that ever have a link, and the symmetric sum of the snapshots among them."""
    total = network.summed(weighting)
    linked = np.flatnonzero(np.diff(total.indptr))
    return linked, total[linked][:, linked]


def sliced_graph(network: Network, weighting: Weighting) -> tuple[Ints, Ints, Sparse]:
    """The snapshots as one symmetric graph on the nodes' `appearances`, with the node and the step of each."""
    cells, weights = stacked_links(network.symmetric(weighting))
    nodes, steps, ends = appearances(cells, network.steps)
    return nodes, steps, sparse.csr_array((weights, tuple(ends.T)), (len(nodes), len(nodes)))


def columns_of(clusters: Ints, nodes: int) -> Ints:
    """The clusters, numbered from the largest.

    A graph in thousands of pieces would need nodes x nodes memberships, so the smallest pieces share columns.
    """
    _, clusters, sizes = np.unique(clusters, return_inverse=True, return_counts=True)
    places, half = np.argsort(np.argsort(-sizes, kind="stable")), max(MOST_ENTRIES // nodes // 2, 32)
    return np.where(places < half, places, half + places % half)[clusters]


def one_hot(nodes: int, linked: Ints, clusters: Ints) -> Floats:
    """Memberships in which a node without links belongs to no cluster."""
    memberships = np.zeros((nodes, clusters.max() + 1), np.float32)
    memberships[linked, clusters] = 1
    return memberships


def fixed(network: Network, linked: Ints, clusters: Ints) -> Memberships:
    return Memberships(one_hot(network.nodes, linked, columns_of(clusters, network.nodes)), used_k=False)


def changing(network: Network, nodes: Ints, steps: Ints, clusters: Ints) -> Memberships:
    """From a cluster for each appearance. Overall, a node belongs to each by the share of its steps there."""
    columns, ones = columns_of(clusters, network.nodes), np.ones(len(nodes), np.float32)
    shares = sparse.csr_array((ones, columns, np.arange(len(nodes) + 1)))
    parts = ones / np.bincount(nodes).astype(np.float32)[nodes]
    overall = sparse.csr_array((parts, (nodes, columns)), (network.nodes, shares.shape[1])).toarray()
    by_step = Trajectories(network.nodes, nodes, steps, shares, np.arange(network.steps, dtype=float))
    return Memberships(overall, by_step, used_k=False)
