"""Where a fit begins."""

import warnings

import numpy as np
from numpy.random import Generator
from scipy import sparse
from scipy.sparse.linalg import aslinearoperator, eigsh

from tnbench import Floats
from tnbench_tensor.cells import Factors, column_sums
from tnbench_tensor.tensor import Tensor

REGULARISATION = 0.1
"""The share of the mean degree that joins every degree, so that stray pieces do not take the eigenvectors."""
SPILL = 0.1
"""What a node starts with in all other clusters together. A multiplicative update cannot leave 0."""
MOST_POINTS = 20_000
TRIES = 10


def random_shares(tensor: Tensor, rank: int, rng: Generator) -> Floats:
    nodes = tensor.shape[0] + tensor.bipartite * tensor.shape[1]
    return rng.exponential(size=(nodes, rank)).astype(np.float32)


def spectral_shares(tensor: Tensor, rank: int, rng: Generator) -> Floats:
    """(nodes, rank): k-means on the leading eigenvectors of the summed network, softened."""
    from sklearn.cluster import KMeans  # slow to import, and only clustering needs it

    points = _embedding(tensor, rank, rng)
    degrees = tensor.by_node(tensor.degrees(0), tensor.degrees(1))
    sample = rng.permutation(np.flatnonzero(degrees))[:MOST_POINTS]
    means = KMeans(min(rank, len(sample)), n_init=TRIES, random_state=int(rng.integers(2**32)))
    with warnings.catch_warnings(
        action="ignore"
    ):  # nodes with the same neighbours coincide, which is harmless
        means.fit(points[sample], sample_weight=np.sqrt(degrees[sample]))
    shares = np.empty((len(points), rank), np.float32)
    for start in range(0, len(points), MOST_POINTS):  # in parts, to keep the peak of memory low
        part = shares[start : start + MOST_POINTS]
        part[:] = rng.uniform(0.5, 1.5, part.shape) * (SPILL / rank)
        part[np.arange(len(part)), means.predict(points[start : start + MOST_POINTS])] = 1
    return shares


def _embedding(tensor: Tensor, rank: int, rng: Generator) -> Floats:
    rows, columns = (
        sparse.diags_array((degrees + REGULARISATION * degrees.mean()) ** -0.5)
        for degrees in (tensor.total.sum(axis=1), tensor.total.sum(axis=0))
    )
    matrix = rows @ tensor.total @ columns
    if tensor.bipartite:
        # The smaller side's eigenvectors give those of the larger.
        flipped = matrix.shape[0] < matrix.shape[1]
        tall = matrix.T if flipped else matrix
        small = _leading(aslinearoperator(tall.T) @ aslinearoperator(tall), rank, rng)
        large = tall.astype(np.float32) @ small
        large /= np.sqrt(column_sums(large, large)).clip(min=1e-6)
        points = np.concatenate([small, large] if flipped else [large, small])
    else:
        points = _leading(matrix, rank, rng)
    points /= np.sqrt(np.einsum("nk,nk->n", points, points)).clip(min=1e-20)[:, None]
    return points


def _leading(matrix: sparse.sparray, count: int, rng: Generator) -> Floats:
    size = matrix.shape[0]
    if size <= 2 * count + 1:
        vectors = np.linalg.eigh(matrix @ np.eye(size))[1][:, -count:]
    else:
        vectors = eigsh(matrix, count, which="LA", tol=1e-3, v0=rng.standard_normal(size))[1]
    return np.ascontiguousarray(vectors, np.float32)


def from_shares(tensor: Tensor, shares: Floats, background: float = 0.0) -> Factors:
    """Factors that deal each node's degree to the components in proportion to `shares`, evenly in time.

    A `background` share adds a last component.
    """
    shares = shares / shares.sum(axis=1, keepdims=True)
    if background:
        shares = np.pad((1 - background) * shares, [(0, 0), (0, 1)], constant_values=background)
    steps = tensor.shape[2]
    u, v = (
        side * (tensor.degrees(mode)[:, None] / steps).astype(np.float32)
        for mode, side in enumerate(tensor.by_side(shares))
    )
    root = np.maximum(u.sum(axis=0) * v.sum(axis=0), 1e-30) ** 0.25
    return [u / root, v / root, np.ones((steps, shares.shape[1]), np.float32)]


def plain(tensor: Tensor, rank: int, rng: Generator) -> Factors:
    """Random positive factors of the right size for what is observed."""
    if tensor.unknown is not None:
        return from_shares(tensor, random_shares(tensor, rank, rng))
    size = np.sqrt(np.abs(tensor.seen.values).mean() / rank)
    u, v = (size * rng.uniform(0.5, 1.5, (nodes, rank)) for nodes in tensor.shape[:2])
    return [u, v, np.ones((tensor.shape[2], rank))]
