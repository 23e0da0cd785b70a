"""Louvain, from NetworkX."""

from dataclasses import dataclass
from typing import ClassVar

import networkx as nx
import numpy as np
from numpy.random import Generator
from scipy import sparse

from tnbench import Memberships, Network, Positive, Range, Space
from tnbench_simple.clusters.static import WEIGHTINGS, Weighting, linked_graph, one_hot

MOST_ENTRIES = 2**26


@dataclass(frozen=True)
class Louvain:
    weighting: Weighting = "log1p"
    resolution: Positive = 1.0

    space: ClassVar[Space] = {"weighting": WEIGHTINGS, "resolution": Range(0.5, 2.0, log=True)}

    def fit_clusters(self, network: Network, k: int, rng: Generator) -> Memberships:
        linked, total = linked_graph(network, self.weighting)
        graph = nx.from_scipy_sparse_array(sparse.triu(total))
        found = nx.community.louvain_communities(
            graph, resolution=self.resolution, seed=int(rng.integers(2**32))
        )
        # A graph in thousands of pieces would need nodes x nodes entries, so the smallest pieces share columns.
        half = max(MOST_ENTRIES // network.nodes // 2, 32)
        clusters = np.empty(len(linked), np.int64)
        for place, members in enumerate(sorted(found, key=len, reverse=True)):
            clusters[list(members)] = place if place < half else half + place % half
        return Memberships(one_hot(network.nodes, linked, clusters), used_k=False)
