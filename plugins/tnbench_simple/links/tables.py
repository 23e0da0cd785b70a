"""The scores of all pairs after one past, in forms that never hold them all."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Protocol

import numpy as np

from tnbench import Floats, Ints, Network, Sparse

ROW_SCORES = 2**19


class PairScores(Protocol):
    def pairs(self, pairs: Ints) -> Floats: ...

    def rows(self, sources: Ints) -> Floats: ...


class Scorer:
    """Builds one table for each past, however many questions follow."""

    def __init__(self, table: Callable[[Network], PairScores]) -> None:
        self.table = lru_cache(maxsize=1)(table)

    def __call__(self, past: Network, pairs: Ints) -> Floats:
        return self.table(past).pairs(pairs)

    def rows(self, past: Network, sources: Ints) -> Floats:
        return self.table(past).rows(sources)


@dataclass(frozen=True)
class Stored:
    matrix: Sparse

    def pairs(self, pairs: Ints) -> Floats:
        return np.asarray(self.matrix[pairs[:, 0], pairs[:, 1]])

    def rows(self, sources: Ints) -> Floats:
        return np.asarray(self.matrix[sources].toarray())


@dataclass(frozen=True)
class Product:
    outward: Floats
    inward: Floats

    def pairs(self, pairs: Ints) -> Floats:
        return self.outward[pairs[:, 0]] * self.inward[pairs[:, 1]]

    def rows(self, sources: Ints) -> Floats:
        return np.outer(self.outward[sources], self.inward)


class Walked:
    """Walks of 1, 2, ... links, each length weighed by its factor."""

    def __init__(self, matrix: Sparse, tolls: Floats, factors: list[float]) -> None:
        from tnbench_simple.links.walks import Walks  # the other heuristics need not wait for numba

        self.walks, self.factors = Walks(matrix, tolls), factors

    def pairs(self, pairs: Ints) -> Floats:
        if (hops := len(self.factors)) <= 3:
            return np.asarray(self.factors @ self.walks(pairs, max(hops, 2))[:hops])
        sources, place = np.unique(pairs[:, 0], return_inverse=True)
        scores, height = np.empty(len(pairs)), max(1, ROW_SCORES // self.walks.matrix.shape[0])
        for start in range(0, len(sources), height):
            here = np.flatnonzero(place // height == start // height)
            scores[here] = self.rows(sources[start : start + height])[place[here] - start, pairs[here, 1]]
        return scores

    def rows(self, sources: Ints) -> Floats:
        return self.walks.rows(sources, self.factors)
