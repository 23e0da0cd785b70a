"""A network as a tensor, with what is known about the cells that hold no link."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from tnbench import Floats, Ints, Network, Sparse
from tnbench_tensor.cells import Cells


@dataclass(frozen=True, eq=False)
class Tensor:
    seen: Cells
    """The links. An undirected one stands in both directions, unless the network is bipartite."""
    unknown: Cells | None
    """The cells that are neither links nor zeros, each holding 1. None if only the links are observed."""
    bipartite: bool = False
    """If not, sources and targets are the same nodes, and the diagonal is unknown too."""

    @classmethod
    def of(cls, network: Network, snapshots: Sequence[Sparse], unknown: Ints | None) -> Self:
        """`snapshots` are the network's, with any weights; `unknown` has rows (step, source, target)."""
        sources, offset = network.left or network.nodes, network.left or 0
        shape = (sources, network.nodes - offset, len(snapshots))
        parts = [(snapshot[:sources] if offset else snapshot).tocoo() for snapshot in snapshots]
        index = np.hstack([[p.row, p.col - offset, np.full(p.nnz, t, np.int32)] for t, p in enumerate(parts)])
        seen = Cells.sorted(index, np.concatenate([part.data for part in parts]), shape)
        if unknown is None:
            return cls(seen, None, network.bipartite)
        index = index_of(network, unknown)
        if not network.directed and not network.bipartite:
            index = np.hstack([index, index[[1, 0, 2]]])
        index = np.array(np.unravel_index(np.unique(np.ravel_multi_index(tuple(index), shape)), shape))
        return cls(seen, Cells.sorted(index, np.ones(index.shape[1]), shape), network.bipartite)

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.seen.shape

    def holding(self, values: Floats) -> Self:
        return dataclasses.replace(self, seen=self.seen.holding(values))

    def margin(self, first: int, second: int) -> Sparse:
        """The sum over the third mode."""
        index, shape = self.seen.index, (self.shape[first], self.shape[second])
        return sparse.csr_array((self.seen.values, (index[first], index[second])), shape)

    def degrees(self, mode: int) -> Floats:
        return np.asarray(np.bincount(self.seen.index[mode], self.seen.values, self.shape[mode]), np.float64)

    @cached_property
    def total(self) -> Sparse:
        """Sources x targets, summed over the steps; and over both directions, if those are the same nodes."""
        total = self.margin(0, 1).astype(np.float64)
        return total if self.bipartite else total + total.T

    def modularity(self, shares: Floats) -> float:
        """Of the summed network, with each node in the cluster of its largest share."""
        links = self.total.tocoo()
        sources, targets = (
            side.argmax(axis=1)[ends] for side, ends in zip(self.by_side(shares), links.coords, strict=True)
        )
        weights = links.data / links.data.sum()
        by_chance = np.bincount(sources, weights, shares.shape[1]) @ np.bincount(
            targets, weights, shares.shape[1]
        )
        return float(weights @ (sources == targets) - by_chance)

    def by_node(self, sources: Floats, targets: Floats) -> Floats:
        """One row for each of the network's nodes."""
        return np.concatenate([sources, targets]) if self.bipartite else sources + targets

    def by_side(self, nodes: Floats) -> list[Floats]:
        return [nodes[: self.shape[0]], nodes[len(nodes) - self.shape[1] :]]


def index_of(network: Network, cells: Ints) -> Ints:
    """The place (3, n) in the tensor of each of the network's cells (n, 3)."""
    index = np.array(cells, np.int64).T[[1, 2, 0]]
    if network.left is not None:
        index[:2].sort(axis=0)
        index[1] -= network.left
    return index
