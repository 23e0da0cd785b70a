"""Two methods that give every snapshot communities of its own, by modularity."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.random import Generator
from scipy import sparse

from tnbench import Count, Fraction, Ints, Memberships, Network, Positive, Range, Space, Sparse
from tnbench.evaluation.louvain import louvain
from tnbench.graphs import indicator
from tnbench_simple.clusters.common import changing, sliced_graph
from tnbench_simple.clusters.louvain import Louvain


@dataclass(frozen=True)
class Multislice(Louvain):
    """Mucha et al. 2010: the snapshots' modularities, plus a reward whenever a node keeps its community.

    A node's copies at the steps where it has no link are left out, and the copies on both sides of such a gap
    are coupled directly. The best partition is the same.
    """

    coupling: Positive = 1.5
    """The reward, in units of the mean weight of a link."""
    iterations: Count = 5
    """The most times that Louvain is run from each start, each time from the result of the last."""

    space: ClassVar[Space] = {**Louvain.space, "coupling": Range(0.25, 8.0, log=True)}

    def fit_clusters(self, network: Network, k: int, rng: Generator) -> Memberships:
        nodes, steps, graph = sliced_graph(network, self.weighting)
        strengths = sparse.csr_array((graph.sum(axis=1), steps, np.arange(len(steps) + 1)))
        rewards = self.coupling * graph.data.mean() * (np.diff(nodes) == 0)
        graph = (graph + sparse.diags_array([rewards, rewards], offsets=[1, -1])).tocsr()
        copies = indicator(nodes)
        # Moving one copy at a time is slow to join a node's copies, so one start has them joined already.
        static = louvain(copies.T @ graph @ copies, rng, self.resolution, copies.T @ strengths)[nodes]
        found = [self._search(graph, strengths, start, rng) for start in (None, static)]
        return changing(network, nodes, steps, max(found, key=lambda each: each[0])[1])

    def _search(
        self, graph: Sparse, strengths: Sparse, start: Ints | None, rng: Generator
    ) -> tuple[float, Ints]:
        reached, scales = -np.inf, self.resolution / strengths.sum(axis=0).clip(min=1e-300)
        for _ in range(self.iterations):
            start = louvain(graph, rng, self.resolution, strengths, start)
            members, before = indicator(start), reached
            volumes = members.T @ strengths
            reached = ((graph @ members) * members).sum() - (volumes * volumes).sum(axis=0) @ scales
            if reached - before < 1e-4 * abs(reached):
                break
        assert start is not None
        return reached, start


@dataclass(frozen=True)
class SnapshotLouvain(Louvain):
    """Louvain on each snapshot alone. A community keeps the number of the earlier one that it overlaps most."""

    overlap: Fraction = 0.1
    """The least Jaccard overlap, among the nodes that have links at a step, that continues a community."""

    def fit_clusters(self, network: Network, k: int, rng: Generator) -> Memberships:
        nodes, steps, graph = sliced_graph(network, self.weighting)
        clusters, latest, unused = np.empty(len(nodes), np.int64), np.full(network.nodes, -1), 0
        for here in np.split(np.argsort(steps, kind="stable"), np.bincount(steps).cumsum()[:-1]):
            if len(here):
                found = louvain(graph[here][:, here], rng, self.resolution)
                numbers = self._numbers(found, latest[nodes[here]], unused)
                clusters[here] = latest[nodes[here]] = numbers[found]
                unused += len(numbers)
        return changing(network, nodes, steps, clusters)

    def _numbers(self, found: Ints, before: Ints, unused: int) -> Ints:
        """Matches greedily, from the largest overlap down. `before` is -1 for a node that is new."""
        (new, old), common = np.unique([found[before >= 0], before[before >= 0]], axis=1, return_counts=True)
        jaccard = common / (np.bincount(new, common)[new] + np.bincount(old, common)[old] - common)
        numbers, taken = np.arange(unused, unused + found.max() + 1), set()
        for pair in np.lexsort((-common, -jaccard))[: np.count_nonzero(jaccard >= self.overlap)]:
            if numbers[new[pair]] >= unused and old[pair] not in taken:
                numbers[new[pair]] = old[pair]
                taken.add(old[pair])
        return numbers
