"""Averages of the visible weights. A pair that has none gets the mean of all."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from tnbench import Floats, Ints, Network, learned


@dataclass(frozen=True, eq=False)
class Timelines:
    """Each pair's weight in time: linear between its known moments, and level before the first and after the last."""

    moments: Ints
    """Sorted: ``pair * steps + step``, so that each pair's steps follow those of the pair before."""
    weights: Floats
    mean: float
    nodes: int
    steps: int
    directed: bool

    def __call__(self, cells: Ints) -> Floats:
        moments, weights = self.moments, self.weights
        start = _pairs(cells, self.nodes, self.directed) * self.steps
        first, end = np.searchsorted(moments, start), np.searchsorted(moments, start + self.steps)
        asked = start + cells[:, 0].clip(max=self.steps - 1)
        place = np.searchsorted(moments, asked)
        before, after = (np.clip(side, first, end - 1) for side in (place - 1, place))
        share = (asked - moments[before]) / np.maximum(moments[after] - moments[before], 1)
        line = weights[before] + share * (weights[after] - weights[before])
        return np.where(first < end, line, self.mean)


@dataclass(frozen=True)
class Constant:
    mean: float

    def __call__(self, cells: Ints) -> Floats:
        return np.full(len(cells), self.mean)


@dataclass(frozen=True)
class GlobalMean:
    savable: ClassVar[bool] = True

    def fit_weights(self, network: Network, unknown: Ints, rng: Generator) -> Constant:
        return Constant(learned("mean", lambda: float(network.links()[1].mean())))


@dataclass(frozen=True)
class PairMean:
    savable: ClassVar[bool] = True

    def fit_weights(self, network: Network, unknown: Ints, rng: Generator) -> Timelines:
        cells, weights = network.links()
        pairs, which = np.unique(_pairs(cells, network.nodes, network.directed), return_inverse=True)
        means = np.bincount(which, weights) / np.bincount(which)
        return _timelines(network, pairs * network.steps, means, weights.mean())


@dataclass(frozen=True)
class Interpolate:
    savable: ClassVar[bool] = True

    def fit_weights(self, network: Network, unknown: Ints, rng: Generator) -> Timelines:
        cells, weights = network.links()
        moments = _pairs(cells, network.nodes, network.directed) * network.steps + cells[:, 0]
        order = np.argsort(moments)
        return _timelines(network, moments[order], weights[order], weights.mean())


def _timelines(network: Network, moments: Ints, weights: Floats, mean: float) -> Timelines:
    fields = moments, weights, float(mean), network.nodes, network.steps, network.directed
    return Timelines(*learned("averages", lambda: fields, network.nodes))


def _pairs(cells: Ints, nodes: int, directed: bool) -> Ints:
    """One number for each cell's pair."""
    ends = cells[:, 1:] if directed else np.sort(cells[:, 1:], axis=1)
    return ends[:, 0].astype(np.int64) * nodes + ends[:, 1]
