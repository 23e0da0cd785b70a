"""Eq. 1 without the nodes x nodes walk matrices."""

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from tnbench.graphs import transitions
from tnbench.neural import Graph


class Walks:
    """Every step's transitions in one block-diagonal matrix, over the nodes that have a link in that step."""

    def __init__(self, graph: Graph) -> None:
        blocks = sparse.block_diag(graph.network.strengths(), format="csr")
        linked = np.union1d(*blocks.nonzero())
        blocks = blocks[linked][:, linked]
        stuck = sparse.diags_array((np.diff(blocks.indptr) == 0) * 1.0)  # with no way out, a walker stays
        self.matrix = graph.sparse(transitions(blocks + stuck))
        self.owners = graph.tensor(linked % graph.nodes)
        # Where each step and node finds its result: among the linked, or else in a row for its node after them.
        rows = len(linked) + np.tile(np.arange(graph.nodes), graph.steps)
        rows[linked] = np.arange(len(linked))
        self.rows = graph.tensor(rows.reshape(graph.steps, graph.nodes))

    def times(self, weight: Tensor, nodes: Tensor, hops: int, continuation: float) -> Tensor:
        """``a_t @ weight`` at each step for `nodes`, (steps, nodes, size); a_t is the sum of p^(1) to p^(R).

        Unrolled, a_t is a polynomial in the transition matrix, which Horner's rule applies with R sparse
        products. An isolated node's walker never leaves, so its a_t is R at the node itself.
        """
        c = continuation
        coefficients = [hops * (1 - c), *(c**j * (1 + (hops - j) * (1 - c)) for j in range(1, hops + 1))]
        start = weight.index_select(0, self.owners)
        total = coefficients[-1] * start
        for coefficient in coefficients[-2::-1]:
            total = (self.matrix @ total).add(start, alpha=coefficient)
        results = torch.cat([total, hops * weight])
        return results.index_select(0, self.rows[:, nodes].flatten()).view(len(self.rows), len(nodes), -1)
