"""Link heuristics. They learn nothing but their calibration, and read everything else from the past they are given."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from tnbench import (
    Count,
    EventPredictor,
    Examples,
    Fraction,
    LinkPredictor,
    Network,
    Range,
    Space,
    Stream,
    calibrated,
    current_job,
    learned,
)
from tnbench_simple.events import heuristics as events
from tnbench_simple.links.tables import PairScores, Product, Scorer, Stored, Walked

MEMORIES = (None, 1, 2, 4, 8, 16)


class Heuristic(ABC):
    savable: ClassVar[bool] = True

    @abstractmethod
    def table(self, past: Network) -> PairScores: ...

    def fit_links(self, network: Network, examples: Examples, rng: Generator) -> LinkPredictor:
        return calibrated(Scorer(self.table), network, examples.valid)


@dataclass(frozen=True)
class EdgeBank(Heuristic):
    """1 if the pair has been linked, else 0 (Poursafaei et al., NeurIPS 2022)."""

    memory: Count | None = None
    """How many of the latest steps count; all by default."""

    space: ClassVar[Space] = {"memory": MEMORIES}

    def table(self, past: Network) -> PairScores:
        return Stored(past.summed("presence", symmetric=False, last=self.memory).sign())

    def fit_events(self, stream: Stream, rng: Generator) -> EventPredictor:
        """On events, a step is one of the times at which the source was active."""
        return events.edgebank(stream, self.memory)


@dataclass(frozen=True)
class Recency(Heuristic):
    """The pair's links so far, each weighed by ``decay ** age``. Up to 0.5, the latest link always decides."""

    decay: Fraction = 0.5

    space: ClassVar[Space] = {"decay": Range(0.1, 1.0)}

    def table(self, past: Network) -> PairScores:
        return Stored(past.summed("presence", self.decay, symmetric=False))

    def fit_events(self, stream: Stream, rng: Generator) -> EventPredictor:
        """On events, an age counts the times at which the source has been active since."""
        return events.recency(stream, self.decay)


@dataclass(frozen=True)
class Popularity(Heuristic):
    """(1 + the source's decayed out-degree) times (1 + the target's decayed in-degree)."""

    decay: Fraction = 0.5

    space: ClassVar[Space] = {"decay": Range(0.1, 1.0)}

    def table(self, past: Network) -> PairScores:
        total = past.summed("presence", self.decay, symmetric=False)
        return Product(1 + total.sum(axis=1), 1 + total.sum(axis=0))

    def fit_events(self, stream: Stream, rng: Generator) -> EventPredictor:
        """On events, only the target's part counts, and it decays once in twenty events."""
        return events.popularity(stream, self.decay)


@dataclass(frozen=True)
class AdamicAdar(Heuristic):
    """The common neighbours, each weighed by ``1 / log(degree)`` (Adamic and Adar, 2003).

    Across a bipartite network there are none, so it sums the walks of three links in the same way.
    """

    memory: Count | None = None
    """How many of the latest steps count; all by default."""

    space: ClassVar[Space] = {"memory": MEMORIES}

    def table(self, past: Network) -> PairScores:
        seen = past.summed("presence", last=self.memory).sign()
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
        large = network.nodes * network.summed("presence").nnz // 2 > self.LARGE
        hops = current_job().facts["hops"] = self.hops or learned("hops", lambda: 3 if large else 10)
        return calibrated(Scorer(replace(self, hops=hops).table), network, examples.valid)

    def table(self, past: Network) -> PairScores:
        total = past.summed("presence", self.decay)
        return Walked(total, total.sum(axis=1), [self.beta**hop for hop in range(1, (self.hops or 10) + 1)])
