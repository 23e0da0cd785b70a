"""The floors that a node classifier should beat."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from tnbench import (
    Count,
    Fraction,
    Labelled,
    Network,
    NodePredictor,
    Positive,
    Range,
    Space,
    Unsuitable,
    arrivals,
    learned,
)
from tnbench.graphs import normalised, standardised
from tnbench_simple.nodes.learner import affordable_steps, class_shares, fit_logistic


@dataclass(frozen=True)
class Majority:
    """Every node gets the classes' shares among the training nodes."""

    savable: ClassVar[bool] = True

    def fit_nodes(self, network: Network, train: Labelled, valid: Labelled, rng: Generator) -> NodePredictor:
        return lambda nodes: np.tile(class_shares(train), (len(nodes), 1))


@dataclass(frozen=True)
class Logistic:
    """Logistic regression on the standardised attributes of all steps, side by side."""

    l2: Positive | None = None
    """The penalty on squared weights. By default each fit picks among `PENALTIES` by validation loss."""

    PENALTIES: ClassVar[tuple[float, ...]] = (1e4, 1e3, 100.0, 10.0, 1.0, 0.1)
    savable: ClassVar[bool] = True
    space: ClassVar[Space] = {"l2": Range(0.01, 1e4, log=True)}

    def fit_nodes(self, network: Network, train: Labelled, valid: Labelled, rng: Generator) -> NodePredictor:
        fixed = network.attributes is not None and network.attributes.ndim == 2
        ages = learned("steps", lambda: network.steps - 1 - affordable_steps(network)[-1 if fixed else 0 :])
        if ages.max() >= network.steps:
            raise Unsuitable(f"it reads {ages.max() + 1} snapshots, and there are {network.steps}")
        steps, came = network.steps - 1 - ages, arrivals(network.nodes)[:, None]
        parts = list(map(standardised, network.features_at(steps)))
        table = np.hstack(
            [np.where(step < came, parts[-1], part) for step, part in zip(steps, parts, strict=True)]
        )
        predict = fit_logistic(
            table[train.nodes], train, table[valid.nodes], valid, (self.l2,) if self.l2 else self.PENALTIES
        )
        return lambda nodes: predict(table[nodes])


@dataclass(frozen=True)
class LabelPropagation:
    """Training labels spread over the sum of the snapshots: F = a D^-1/2 A D^-1/2 F + (1 - a) Y.

    Zhou, Bousquet, Lal, Weston and Schölkopf, NIPS 2003. A node that no label reaches gets the classes' shares.
    """

    alpha: Fraction = 0.2
    hops: Count = 20

    savable: ClassVar[bool] = True
    space: ClassVar[Space] = {"alpha": Range(0.05, 0.99), "hops": Range(1, 50, log=True)}

    def fit_nodes(self, network: Network, train: Labelled, valid: Labelled, rng: Generator) -> NodePredictor:
        spread = normalised(network.summed())
        seeds = np.zeros((network.nodes, train.classes))
        seeds[train.nodes, train.labels] = 1
        scores = seeds
        for _ in range(self.hops):
            scores = self.alpha * (spread @ scores) + (1 - self.alpha) * seeds
        scores[~scores.any(axis=1)] = class_shares(train)
        scores /= scores.sum(axis=1, keepdims=True)
        return lambda nodes: scores[nodes]
