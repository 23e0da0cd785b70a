"""Sums over short walks, at a cost that goes by a source's neighbourhood and not by the network's size."""

import numba
import numpy as np

from tnbench import Floats, Ints, Sparse


@numba.njit(cache=True)  # type: ignore[untyped-decorator]
def _sum_walks(
    indptr: Ints, indices: Ints, weights: Floats, onward: Floats, back: Floats, pairs: Ints, hops: int
) -> Floats:
    sums = np.zeros((hops, len(pairs)))
    one, two = np.zeros(len(indptr) - 1), np.zeros(len(indptr) - 1)
    end = 0
    while end < len(pairs):
        source = pairs[end, 0]
        for first in range(indptr[source], indptr[source + 1]):
            middle = indices[first]
            one[middle] = weights[first]
            for second in range(indptr[middle], indptr[middle + 1]):
                two[indices[second]] += weights[first] * onward[second]
        while end < len(pairs) and pairs[end, 0] == source:
            target = pairs[end, 1]
            sums[0, end], sums[1, end] = one[target], two[target]
            if hops == 3:
                total = 0.0
                for last in range(indptr[target], indptr[target + 1]):
                    total += two[indices[last]] * back[last]
                sums[2, end] = total
            end += 1
        for middle in indices[indptr[source] : indptr[source + 1]]:
            one[middle] = 0
            for far in indices[indptr[middle] : indptr[middle + 1]]:
                two[far] = 0
    return sums


class Walks:
    """A walk on a symmetric matrix weighs the product of its links, over the `tolls` of the nodes on its way."""

    def __init__(self, matrix: Sparse, tolls: Floats) -> None:
        self.matrix, self.onward = matrix, matrix.copy()
        # Dividing, since the inverse of a degree that has decayed for long enough is infinite.
        self.onward.data = matrix.data / np.repeat(tolls, np.diff(matrix.indptr))
        self._back = matrix.data / tolls[matrix.indices]
        # Unsigned indices spare the compiled loop its checks for negative ones.
        self._pattern = matrix.indptr.astype(np.uint64), matrix.indices.astype(np.uint32)

    def __call__(self, pairs: Ints, hops: int = 3) -> Floats:
        """(hops, pairs): the total weight of the walks of one, two and perhaps three links."""
        order = np.argsort(pairs[:, 0], kind="stable")
        grouped = pairs.take(order, axis=0).astype(np.int64, copy=False)
        sums = np.empty((hops, len(pairs)))
        sums[:, order] = _sum_walks(
            *self._pattern, self.matrix.data, self.onward.data, self._back, grouped, hops
        )
        return sums

    def rows(self, sources: Ints, factors: list[float]) -> Floats:
        """(sources, nodes): the walks of 1, 2, ... links, each length weighed by its factor."""
        near = self.matrix[sources]
        total = factors[0] * near
        for factor in factors[1:2]:
            near = near @ self.onward
            total = total + factor * near
        sums: Floats = total.toarray()
        if len(factors) > 2:  # by now most rows are full
            reached = near.T.toarray(order="C")
            far = np.zeros_like(reached)
            for factor in factors[2:]:
                reached = self.onward.T @ reached
                far += factor * reached
            sums += far.T
        return sums
