"""A network's links, weighted by how much evidence each one is."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from tnbench import Floats, Ints, Network, Sparse, digest
from tnbench.graphs import stacked_links


def pairs_of(ends: Ints) -> tuple[Ints, Ints]:
    """The distinct unordered pairs (m, 2) among `ends` (n, 2), and each row's place among them."""
    size = ends.max(initial=0) + 1
    keys, places = np.unique(np.minimum(*ends.T) * size + np.maximum(*ends.T), return_inverse=True)
    return np.column_stack([keys // size, keys % size]), places


def symmetric(pairs: Ints, weights: Floats, size: int) -> Sparse:
    graph = sparse.csr_array((weights, tuple(pairs.T)), (size, size))
    return graph + graph.T


@dataclass(frozen=True, eq=False)
class Links:
    cells: Ints
    """(n, 3): step, source and target. An undirected link is listed once."""
    weights: Floats
    nodes: int
    steps: int
    oriented: bool
    """Whether a node's degrees as a source and as a target differ, as on a directed or a bipartite network."""

    @classmethod
    def of(cls, network: Network, snapshots: Sequence[Sparse]) -> Self:
        parts = [snapshot if network.directed else sparse.triu(snapshot) for snapshot in snapshots]
        cells, weights = stacked_links(parts)
        return cls(cells, weights, network.nodes, len(parts), network.directed or network.bipartite)

    @property
    def digest(self) -> str:
        return digest(self.cells, self.weights, self.nodes, self.steps, self.oriented)

    @cached_property
    def pairs(self) -> tuple[Ints, Ints]:
        return pairs_of(self.cells[:, 1:])

    @property
    def totals(self) -> Floats:
        """Each pair's weight, over all steps and both directions."""
        return np.asarray(np.bincount(self.pairs[1], self.weights), np.float64)

    def subset(self, keep: np.typing.NDArray[np.bool_]) -> Self:
        return dataclasses.replace(self, cells=self.cells[keep], weights=self.weights[keep])

    def coarsened(self, most: int) -> Self:
        """With runs of steps joined, so that there are at most `most`."""
        cells, steps = self.cells.copy(), min(most, self.steps)
        cells[:, 0] = cells[:, 0] * steps // self.steps
        return dataclasses.replace(self, cells=cells, steps=steps)

    def with_sum(self, share: float) -> Self:
        """With one more step, which holds this share of the sum of all."""
        keys, places = np.unique(self.cells[:, 1:] @ [self.nodes, 1], return_inverse=True)
        cells = np.column_stack([np.full(len(keys), self.steps), keys // self.nodes, keys % self.nodes])
        weights = np.concatenate([self.weights, share * np.bincount(places, self.weights)])
        return dataclasses.replace(
            self, cells=np.vstack([self.cells, cells]), weights=weights, steps=self.steps + 1
        )

    def holding(self, weights: Floats) -> Self:
        other = dataclasses.replace(self, weights=weights)
        vars(other)["pairs"] = self.pairs
        return other

    def degrees(self, ends: Ints, size: int) -> Floats:
        """(2, size): the weight that leaves and that enters each of the things that `ends` (n, 2) numbers."""
        degrees: Floats = np.array([np.bincount(side, self.weights, size) for side in ends.T], np.float64)
        return degrees if self.oriented else (degrees + degrees[::-1]) / 2

    def dispersion(self, clusters: Ints | None = None) -> float:
        """The variance of the pairs' totals over their mean. It is about 1 for Poisson counts.

        The means follow the degrees, with a rate inside each of the nodes' `clusters` and one between them.
        """
        (first, second), totals = self.pairs[0].T, self.totals
        clusters = np.zeros(self.nodes, np.int64) if clusters is None else clusters
        between = int(clusters.max()) + 1
        blocks = np.where(clusters[first] == clusters[second], clusters[first], between)

        def over_pairs(left: Floats, right: Floats) -> Floats:
            """The sum of ``left[i] * right[j]`` over the ordered pairs in each block."""
            both = np.bincount(clusters, left) * np.bincount(clusters, right)
            return np.append(
                both - np.bincount(clusters, left * right), left.sum() * right.sum() - both.sum()
            )

        out, into = self.degrees(self.cells[:, 1:], self.nodes) / np.sqrt(totals.sum())
        rates = np.bincount(blocks, totals, between + 1) / over_pairs(out, into).clip(min=1e-9 * totals.sum())
        means = rates[blocks] * (out[first] * into[second] + out[second] * into[first])
        squares = rates**2 @ (over_pairs(out**2, into**2) + over_pairs(out * into, out * into))
        return float(max((totals @ (totals - 2 * means) + squares) / totals.sum(), 0.05 * totals.mean()))

    def discounted(self, discount: float) -> Self:
        """Each pair's total is raised to the power ``1 - discount``, as its links are not independent draws."""
        return self.holding(self.weights * self.totals[self.pairs[1]] ** -discount)

    def as_counts(self, clusters: Ints | None = None) -> Self:
        """In the unit of a weak pair's total, kept near the dispersion. So the weights' own unit does not matter."""
        dispersion = self.dispersion(clusters)
        return self.holding(
            self.weights / np.clip(np.quantile(self.totals, 0.25), dispersion / 8, dispersion)
        )
