"""Sparse operations that many models share."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from tnbench.core import hashing
from tnbench.core.arrays import Floats, Ints, Sparse
from tnbench.core.matrices import inverse_degrees, transitions, unit_rows

__all__ = [
    "decayed_sum",
    "eigenvectors",
    "indicator",
    "inverse_degrees",
    "leading_vectors",
    "normalised",
    "singular_vectors",
    "smooth_vectors",
    "stacked_links",
    "standardised",
    "transitions",
    "unit_rows",
]


def decayed_sum(snapshots: Sequence[Sparse], decay: float = 1.0) -> Sparse:
    """The sum of the snapshots, with the last at full weight and each earlier one `decay` times the next."""
    parts = [snapshot.tocoo() for snapshot in snapshots]
    weights = np.concatenate([part.data * decay**age for age, part in enumerate(parts[::-1])][::-1])
    ends = np.concatenate([part.coords for part in parts], axis=1)
    total = sparse.csr_array((weights, tuple(ends)), shape=snapshots[0].shape)
    total.eliminate_zeros()
    return total


def indicator(clusters: Ints, count: int | None = None) -> Sparse:
    """(nodes, clusters), with a 1 at each node's cluster."""
    nodes = len(clusters)
    shape = nodes, count or clusters.max(initial=-1) + 1
    return sparse.csr_array((np.ones(nodes), clusters, np.arange(nodes + 1)), shape)


def stacked_links(snapshots: Sequence[Sparse]) -> tuple[Ints, Floats]:
    """Each stored entry's step, row and column, (n, 3), and its weight."""
    parts = [snapshot.tocoo() for snapshot in snapshots]
    cells = np.hstack([[np.full(part.nnz, step), *part.coords] for step, part in enumerate(parts)]).T
    return cells, np.concatenate([part.data for part in parts])


def normalised(matrix: Sparse) -> Sparse:
    """``D^-1/2 A D^-1/2`` of a symmetric matrix."""
    scale = sparse.diags_array(inverse_degrees(matrix, 0.5))
    return scale @ matrix @ scale


def standardised(features: Floats) -> Floats:
    """Features of shape (..., nodes, D) with zero mean and unit variance across nodes.

    Each step is scaled by itself, so no step learns of a later one.
    """
    centred = features - features.mean(axis=-2, keepdims=True, dtype=np.float64)
    spread = np.sqrt(np.square(centred).mean(axis=-2, keepdims=True))
    # The floor is relative, so that a constant column's rounding error is not blown up to unit variance.
    floor = 1e-7 * np.abs(features).max(axis=-2, keepdims=True)
    scaled: Floats = np.divide(centred, spread, out=np.zeros_like(centred), where=spread > floor)
    return scaled.astype(np.float32)


def eigenvectors(matrix: Floats, basis: Floats | None = None) -> tuple[Floats, Floats]:
    """A dense symmetric matrix's eigenvalues, largest first, and eigenvectors that are the same on any processor.

    A library's vectors have arbitrary signs, and an arbitrary basis where a value repeats. Here each eigenspace gets
    the basis that Gram-Schmidt makes of fixed vectors projected on it. If `matrix` is ``basis.T @ A @ basis`` for an
    orthonormal `basis`, the vectors are those of A.
    """
    values, vectors = np.linalg.eigh(np.asarray(matrix, np.float64))
    values, vectors = values[::-1], vectors[:, ::-1] if basis is None else basis @ vectors[:, ::-1]
    apart = -np.diff(values) > 1e-6 * np.abs(values[1:]) + 1e-12 * np.abs(values).max(initial=0)
    vectors = np.ascontiguousarray(vectors)
    spaces = np.split(vectors, np.flatnonzero(apart) + 1, axis=1)
    widest = max(space.shape[1] for space in spaces)
    fixed = hashing.uniform("eigenvectors", np.arange(len(vectors))[:, None], np.arange(widest)) - 0.5
    for space in spaces:
        turn, triangle = np.linalg.qr(space.T @ fixed[:, : space.shape[1]])
        space[:] = space @ (turn * np.copysign(1, triangle.diagonal()))
    return values, vectors


def singular_vectors(matrix: Floats, count: int) -> tuple[Floats, Floats]:
    """At most `count` singular values of a tall matrix, none beyond its rank, and their left vectors."""
    matrix = np.asarray(matrix, np.float64)
    squares, right = eigenvectors(matrix.T @ matrix)
    values = np.sqrt(squares[squares > 1e-10 * squares.max(initial=0)])
    # The right vectors are fixed only as far as the columns are, so the left ones get a basis of their own.
    left = eigenvectors(np.diag(values), matrix @ (right[:, : len(values)] / values))[1]
    return values[:count], left[:, :count]


def smooth_vectors(matrix: Sparse, count: int) -> tuple[Floats, Floats]:
    """About the `count` largest eigenvalues of a symmetric matrix's normalised form, and eigenvectors (nodes, count).

    The mean degree is added to every degree, or each small component would claim a vector. It takes a fixed time.
    Where there are fewer than `count` positive eigenvalues, the rest are 0, with vectors of 0.
    """
    degrees = matrix.sum(axis=1)
    values, vectors = np.zeros(count), np.zeros((len(degrees), count))
    linked = np.flatnonzero(degrees)
    if not len(linked):
        return values, vectors
    scale = sparse.diags_array((degrees[linked] + degrees[linked].mean()) ** -0.5)
    found, basis = leading_vectors(scale @ matrix[linked][:, linked] @ scale, count)
    values[: len(found)], vectors[linked, : len(found)] = found, basis
    return values, vectors


def leading_vectors(
    matrix: Sparse, count: int, rounds: int = 5, tolerance: float = 0
) -> tuple[Floats, Floats]:
    """The positive ones among a symmetric matrix's `count` largest eigenvalues, and their eigenvectors.

    No eigenvalue may be below -1. The method is subspace iteration with a Chebyshev filter, which works whether or
    not eigenvalues repeat. It stops after `rounds` rounds, or when every residual is below `tolerance`.
    """
    size = matrix.shape[0]
    basis: Floats = np.random.default_rng(0).standard_normal((size, min(count + 10, size)))
    found: Floats = np.zeros(1)
    image = matrix @ basis
    for _ in range(rounds):
        centre, radius = (found[-1] - 1) / 2, (found[-1] + 1) / 2  # damp from -1 to the least value found
        doubled = (matrix - centre * sparse.eye_array(size)) * (2 / radius)
        before, basis = basis, (image - centre * basis) / radius
        for _ in range(7):
            before, basis = basis, np.subtract(doubled @ basis, before, out=before)
        del before, image, doubled  # on a large graph these set the peak of memory
        basis = np.linalg.qr(basis)[0]
        found, basis = eigenvectors(basis.T @ (matrix @ basis), basis)
        image = matrix @ basis
        if np.linalg.norm(image[:, :count] - (found[:count] * basis[:, :count]), axis=0).max() < tolerance:
            break
    keep = np.flatnonzero(found > 1e-9)[:count]
    return found[keep], basis[:, keep]
