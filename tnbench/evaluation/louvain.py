"""The Louvain method, on one graph or on coupled slices, compiled with numba."""

import numpy as np
from numpy.random import Generator
from scipy import sparse

from tnbench.core.arrays import Floats, Ints, Sparse
from tnbench.core.compiling import jit
from tnbench.graphs import indicator

LEAST_GAIN = 1e-5
"""A move must gain this share of the node's weight, so that rounding error moves nothing."""
SETTLED = 1e-3
"""A level ends with a pass that moves at most this share of its nodes."""


def louvain(
    graph: Sparse,
    rng: Generator,
    resolution: float = 1.0,
    strengths: Sparse | None = None,
    start: Ints | None = None,
) -> Ints:
    """Each node's community in a symmetric graph, numbered from 0 (Blondel et al. 2008).

    `strengths` is (nodes, slices): each node's degree in each slice's null model. By default there is one slice,
    with the graph's own degrees. The search begins at the communities `start`, or with every node alone.
    """
    strengths = sparse.csr_array(graph.sum(axis=1)[:, None] if strengths is None else strengths)
    scales = resolution / strengths.sum(axis=0).clip(min=1e-300)
    communities = np.arange(graph.shape[0])
    while True:
        size = graph.shape[0]
        level = np.arange(size) if start is None else np.unique(start, return_inverse=True)[1]
        arrays = _arrays(graph), _arrays(strengths)
        while _move_nodes(*arrays, scales, rng.permutation(size), level) > SETTLED * size:
            pass
        level, start = np.unique(level, return_inverse=True)[1], None
        if level.max(initial=-1) + 1 == size:
            return communities
        communities, members = level[communities], indicator(level)
        gather = members.T.tocsr()
        graph, strengths = gather @ graph @ members, gather @ strengths


def _arrays(matrix: Sparse) -> tuple[Ints, Ints, Floats]:
    """Of one type throughout, so that the kernel is compiled once."""
    return matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32), matrix.data.astype(np.float64)


@jit()
def _move_nodes(
    graph: tuple[Ints, Ints, Floats],
    strengths: tuple[Ints, Ints, Floats],
    scales: Floats,
    queue: Ints,
    communities: Ints,
) -> int:
    """Moves each node to its best community, and again if a neighbour moves. Returns the number of moves."""
    (starts, neighbours, weights), (bounds, slices, degrees) = graph, strengths
    nodes, width = len(queue), len(scales)
    # The communities' total degrees. With several slices most are 0, so a dictionary holds them.
    single, several = np.zeros(nodes), {-1: 0.0}

    def add(node: int, community: int, sign: float) -> None:
        for entry in range(bounds[node], bounds[node + 1]):
            if width == 1:
                single[community] += sign * degrees[entry]
            else:
                key = community * width + slices[entry]
                several[key] = several.get(key, 0.0) + sign * degrees[entry]

    for node in range(nodes):
        add(node, communities[node], 1.0)
    links, touched, waiting = np.zeros(nodes), np.empty(nodes + 1, np.int64), np.ones(nodes, np.bool_)
    head, tail, moves = 0, nodes, 0
    while head < tail:
        node = queue[head % nodes]
        head, waiting[node], own = head + 1, False, communities[node]
        touched[0], count, total = own, 1, 0.0
        for entry in range(starts[node], starts[node + 1]):
            community = communities[neighbours[entry]]
            total += weights[entry]
            if neighbours[entry] != node:
                if links[community] == 0 and community != own and count <= nodes:
                    touched[count], count = community, count + 1
                links[community] += weights[entry]
        add(node, own, -1.0)
        best, most = own, -np.inf
        for community in touched[:count]:
            gain, links[community] = links[community], 0.0
            if gain > most:  # or else it cannot win
                for entry in range(bounds[node], bounds[node + 1]):
                    part = slices[entry]
                    volume = single[community] if width == 1 else several.get(community * width + part, 0.0)
                    gain -= scales[part] * degrees[entry] * volume
            if gain > most + LEAST_GAIN * total:
                best, most = community, gain
        add(node, best, 1.0)
        if best != own:
            communities[node], moves = best, moves + 1
            for other in neighbours[starts[node] : starts[node + 1]]:
                if not waiting[other] and communities[other] != best:
                    queue[tail % nodes], tail, waiting[other] = other, tail + 1, True
    return moves
