"""Averages of the visible weights. A pair that has none gets the mean of all."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from tnbench import Floats, Ints, Network, WeightPredictor


@dataclass(frozen=True)
class GlobalMean:
    def fit_weights(self, network: Network, unknown: Ints, rng: Generator) -> WeightPredictor:
        mean = network.links()[1].mean()
        return lambda cells: np.full(len(cells), mean)


@dataclass(frozen=True)
class PairMean:
    def fit_weights(self, network: Network, unknown: Ints, rng: Generator) -> WeightPredictor:
        links, weights = network.links()
        pairs, which = np.unique(_pairs(network, links), return_inverse=True)
        means = np.bincount(which, weights) / np.bincount(which)

        def predict(cells: Ints) -> Floats:
            asked = _pairs(network, cells)
            place = np.searchsorted(pairs, asked).clip(max=len(pairs) - 1)
            return np.asarray(np.where(pairs[place] == asked, means[place], weights.mean()))

        return predict


@dataclass(frozen=True)
class Interpolate:
    """Linear between the pair's visible weights; level before the first and after the last."""

    def fit_weights(self, network: Network, unknown: Ints, rng: Generator) -> WeightPredictor:
        links, weights = network.links()
        # One time line for all pairs, each pair's steps after those of the pair before.
        moments = _pairs(network, links) * network.steps + links[:, 0]
        order = np.argsort(moments)
        moments, weights = moments[order], weights[order]

        def predict(cells: Ints) -> Floats:
            start = _pairs(network, cells) * network.steps
            first, end = np.searchsorted(moments, start), np.searchsorted(moments, start + network.steps)
            asked = start + cells[:, 0]
            place = np.searchsorted(moments, asked)
            before, after = (np.clip(side, first, end - 1) for side in (place - 1, place))
            share = (asked - moments[before]) / np.maximum(moments[after] - moments[before], 1)
            line = weights[before] + share * (weights[after] - weights[before])
            return np.where(first < end, line, weights.mean())

        return predict


def _pairs(network: Network, cells: Ints) -> Ints:
    """One number for each cell's pair."""
    ends = cells[:, 1:] if network.directed else np.sort(cells[:, 1:], axis=1)
    return ends[:, 0].astype(np.int64) * network.nodes + ends[:, 1]
