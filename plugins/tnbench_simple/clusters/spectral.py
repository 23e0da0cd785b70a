"""Spectral clustering, from scikit-learn. On a bipartite network it clusters both sides together."""

from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np
from numpy.random import Generator
from scipy import sparse
from sklearn.cluster import spectral_clustering

from tnbench import Memberships, Network, NonNegative, Range, Space
from tnbench_simple.clusters.static import WEIGHTINGS, Weighting, linked_graph, one_hot

FACTORISED_NODES = 1000


@dataclass(frozen=True)
class Spectral:
    weighting: Weighting = "log1p"
    regularisation: NonNegative = 0.1
    """The weight, in mean degrees, that ties every node to one extra hub. Without it, stray pieces and dangling
    trees use up the eigenvectors."""
    assign: Literal["kmeans", "discretize", "cluster_qr"] = "discretize"

    space: ClassVar[Space] = {
        "weighting": WEIGHTINGS,
        "regularisation": Range(0.001, 1.0, log=True),
        "assign": ("kmeans", "discretize", "cluster_qr"),
    }

    def fit_clusters(self, network: Network, k: int, rng: Generator) -> Memberships:
        linked, graph = linked_graph(network, self.weighting)
        nodes = len(linked)
        if not 1 < k < nodes:
            return Memberships(one_hot(network.nodes, linked, np.arange(nodes) % k))
        if self.regularisation:
            spokes = sparse.csr_array(np.full((1, nodes), self.regularisation * graph.sum() / nodes))
            graph = sparse.block_array([[graph, spokes.T], [spokes, None]], format="csr")
        graph.indices, graph.indptr = sparse.safely_cast_index_arrays(graph)
        clusters = spectral_clustering(
            graph,
            n_clusters=k,
            # ARPACK factorises the Laplacian, which fills in on a large graph.
            eigen_solver="arpack" if nodes <= FACTORISED_NODES else "lobpcg",
            assign_labels=self.assign,
            random_state=int(rng.integers(2**32)),
        )
        return Memberships(one_hot(network.nodes, linked, clusters[:nodes]))
