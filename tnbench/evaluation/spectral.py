"""Spectral clustering of one graph, with the same result on any processor."""

from typing import Literal

import numpy as np
from numpy.random import Generator
from scipy import linalg, sparse

from tnbench.core.arrays import Floats, Ints, Sparse
from tnbench.graphs import indicator, leading_vectors, normalised

Assignment = Literal["kmeans", "discretize", "cluster_qr"]
TOLERANCE, BUDGET = 1e-3, 1e9
"""The eigensolver stops at this residual, or after 8 to 40 rounds: the budget over links times vectors."""
MOST_POINTS = 20_000
"""k-means is fitted to a sample of this size."""
JITTER = 1e-6
"""Noise well above rounding error, so that the seed settles exact ties and the processor does not."""


def with_hub(graph: Sparse, regularisation: float) -> Sparse:
    """The graph with one more node, to which every node is tied by `regularisation` times the mean degree."""
    spokes = sparse.csr_array(np.full((1, graph.shape[0]), regularisation * graph.sum() / graph.shape[0]))
    return sparse.block_array([[graph, spokes.T], [spokes, None]], format="csr")


def embedding(graph: Sparse, k: int, regularisation: float = 0.1) -> Floats:
    """(nodes, at most k): the leading eigenvectors of the random walk on a symmetric graph `with_hub`.

    Without the hub, small components and dangling trees would use up the eigenvectors.
    """
    nodes, graph = graph.shape[0], with_hub(graph, regularisation) if regularisation else graph
    degrees = graph.sum(axis=1)
    rounds = int(np.clip(BUDGET / (graph.nnz * (k + 10)), 8, 40))
    graph = normalised(graph)
    vectors = leading_vectors(graph, min(k, nodes), rounds, TOLERANCE)[1]
    points: Floats = (vectors * np.sqrt(degrees.sum() / degrees.clip(min=1e-300))[:, None])[:nodes]
    return points


def assign(points: Floats, rng: Generator, method: Assignment = "discretize") -> Ints:
    """Each point's cluster. There are at most as many clusters as the `embedding` has columns."""
    if method == "kmeans":
        return kmeans(points, rng)
    points = points + JITTER * rng.standard_normal(points.shape)
    if method == "cluster_qr":  # Damle, Minden and Ying 2019
        pivots = linalg.qr(points.T, mode="r", pivoting=True)[1][: points.shape[1]]
        return np.asarray(np.abs(points @ linalg.polar(points[pivots].T)[0]).argmax(axis=1))
    return _discretize(points, rng)


def kmeans(points: Floats, rng: Generator, weights: Floats | None = None, tries: int = 10) -> Ints:
    from sklearn.cluster import KMeans  # slow to import

    points = points + JITTER * rng.standard_normal(points.shape)
    sample = rng.permutation(len(points))[:MOST_POINTS]
    means = KMeans(points.shape[1], n_init=tries, random_state=int(rng.integers(2**32)))
    means.fit(points[sample], sample_weight=None if weights is None else weights[sample])
    return np.asarray(means.predict(points))


def _discretize(points: Floats, rng: Generator) -> Ints:
    """Yu and Shi 2003: turns the axes until the points, as directions, lie closest to them."""
    points = points / np.linalg.norm(points, axis=0)
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    nodes, k = points.shape
    axes, overlap = [points[rng.integers(nodes)]], np.zeros(nodes)
    for _ in range(k - 1):
        overlap += np.abs(points @ axes[-1])
        axes.append(points[overlap.argmin()])
    rotation, clusters = np.transpose(axes), np.full(nodes, -1)
    for _ in range(30):
        before, clusters = clusters, (points @ rotation).argmax(axis=1)
        if np.array_equal(before, clusters):
            break
        sums = indicator(clusters, k).T @ points
        # An empty cluster would leave its axis undetermined, so the last rotation has a small say.
        rotation = linalg.polar(sums.T + 1e-3 * rotation)[0]
    return clusters
