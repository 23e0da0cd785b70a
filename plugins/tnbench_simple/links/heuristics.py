"""Link heuristics. They learn nothing but their calibration, and read everything else from the past they are given."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import ClassVar, Protocol

import numpy as np
from numpy.random import Generator

from tnbench import (
    Count, Examples, Floats, Fraction, Ints, LinkPredictor, Network, Range, Space, Sparse, calibrated, current_job,
)
from tnbench.graphs import decayed_sum

MEMORIES = (None, 1, 2, 4, 8, 16)
ROW_SCORES = 2**19


class Table(Protocol):
    """The scores of all pairs after one past, computed on demand."""

    def pairs(self, pairs: Ints) -> Floats: ...

    def rows(self, sources: Ints) -> Floats: ...


class Scorer:
    """Builds one table for each past, however many questions follow."""

    def __init__(self, table: Callable[[Network], Table]) -> None:
        self.table = lru_cache(maxsize=1)(table)

    def __call__(self, past: Network, pairs: Ints) -> Floats:
        return self.table(past).pairs(pairs)

    def rows(self, past: Network, sources: Ints) -> Floats:
        return self.table(past).rows(sources)


class Heuristic(ABC):
    @abstractmethod
    def table(self, past: Network) -> Table: ...

    def fit_links(self, network: Network, examples: Examples, rng: Generator) -> LinkPredictor:
        return calibrated(Scorer(self.table), network, examples.valid)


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


def _remembered(snapshots: list[Sparse], memory: int | None) -> Sparse:
    return decayed_sum(snapshots[-memory:] if memory else snapshots).sign()


@dataclass(frozen=True)
class EdgeBank(Heuristic):
    """1 if the pair has been linked, else 0 (Poursafaei et al., NeurIPS 2022)."""

    memory: Count | None = None
    """How many of the latest steps count; all by default."""

    space: ClassVar[Space] = {"memory": MEMORIES}

    def table(self, past: Network) -> Table:
        return Stored(_remembered(past.strengths("presence"), self.memory))


@dataclass(frozen=True)
class Recency(Heuristic):
    """The pair's links so far, each weighed by ``decay ** age``. Up to 0.5, the latest link always decides."""

    decay: Fraction = 0.5

    space: ClassVar[Space] = {"decay": Range(0.1, 1.0)}

    def table(self, past: Network) -> Table:
        return Stored(decayed_sum(past.strengths("presence"), self.decay))


@dataclass(frozen=True)
class Popularity(Heuristic):
    """(1 + the source's decayed out-degree) times (1 + the target's decayed in-degree)."""

    decay: Fraction = 0.5

    space: ClassVar[Space] = {"decay": Range(0.1, 1.0)}

    def table(self, past: Network) -> Table:
        total = decayed_sum(past.strengths("presence"), self.decay)
        return Product(1 + total.sum(axis=1), 1 + total.sum(axis=0))


@dataclass(frozen=True)
class AdamicAdar(Heuristic):
    """The common neighbours, each weighed by ``1 / log(degree)`` (Adamic and Adar, 2003).

    Across a bipartite network there are none, so it sums the walks of three links in the same way.
    """

    memory: Count | None = None
    """How many of the latest steps count; all by default."""

    space: ClassVar[Space] = {"memory": MEMORIES}

    def table(self, past: Network) -> Table:
        seen = _remembered(past.symmetric("presence"), self.memory)
        tolls = np.log(np.maximum(seen.sum(axis=1), 2))
        return Walked(seen, tolls, [0.0, 0.0, 1.0] if past.bipartite else [0.0, 1.0])


@dataclass(frozen=True)
class Katz(Heuristic):
    """``D^1/2 (I - beta D^-1/2 S D^-1/2)^-1 D^1/2``, summed as a series. S is the decayed sum of the snapshots."""

    decay: Fraction = 0.7
    beta: Fraction = 0.5
    hops: Count | None = None
    """The longest walk. By default 10, or 3 where nodes times linked pairs pass `LARGE`: longer walks cost every
    source a pass over the whole network."""

    space: ClassVar[Space] = {"decay": Range(0.1, 1.0), "beta": Range(0.05, 0.95)}
    LARGE: ClassVar[int] = 10**9

    def __post_init__(self) -> None:
        if self.beta == 0:
            raise ValueError("beta must be above 0")

    def fit_links(self, network: Network, examples: Examples, rng: Generator) -> LinkPredictor:
        large = network.nodes * decayed_sum(network.symmetric("presence")).nnz // 2 > self.LARGE
        hops = current_job().facts["hops"] = self.hops or (3 if large else 10)
        return calibrated(Scorer(replace(self, hops=hops).table), network, examples.valid)

    def table(self, past: Network) -> Table:
        total = decayed_sum(past.symmetric("presence"), self.decay)
        return Walked(total, total.sum(axis=1), [self.beta**hop for hop in range(1, (self.hops or 10) + 1)])
