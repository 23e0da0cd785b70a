"""`boosted-links`: a linear ranker over causal pair features, corrected by gradient-boosted trees."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, TypeAlias

import numpy as np
from numpy.random import Generator
from scipy.optimize import minimize

from tnbench import (
    Count,
    Examples,
    Floats,
    Ints,
    LinkPredictor,
    Network,
    Positive,
    Range,
    Space,
    Whole,
    calibrated,
)
from tnbench_simple.links.features import KATZ, PairFeatures
from tnbench_simple.links.loss import RankingLoss
from tnbench_simple.links.samples import draw_sample
from tnbench_simple.links.tables import Scorer
from tnbench_simple.links.trees import DEEPEST, boost

BATCH = 2**13
"""Pairs described at once, few enough for their features to stay in the processor's cache."""

Ranker: TypeAlias = Callable[[Floats], Floats]
"""features (columns, pairs) -> scores (pairs,)"""


@dataclass(frozen=True)
class BoostedLinks:
    """It starts from the Katz score, and leaves it as far as the training steps give reason to."""

    trees: Whole = 60
    depth: Count = 4
    learning_rate: Positive = 0.1
    penalty: Positive = 30.0
    """How firmly the linear ranker is held to the Katz score."""

    space: ClassVar[Space] = {
        "trees": Range(20, 300, log=True),
        "depth": Range(2, 6),
        "penalty": Range(3.0, 300.0, log=True),
    }

    def __post_init__(self) -> None:
        if self.depth > DEEPEST:
            raise ValueError(f"depth must be at most {DEEPEST}")
        if not self.trees and (self.depth, self.learning_rate) != (
            BoostedLinks.depth,
            BoostedLinks.learning_rate,
        ):
            raise ValueError("depth and learning_rate have no effect without trees")

    def fit_links(self, network: Network, examples: Examples, rng: Generator) -> LinkPredictor:
        sample = draw_sample(network, examples, rng)
        ranker = self._fit(*sample, rng) if sample else lambda features: features[KATZ]
        return calibrated(Scorer(lambda past: Ranked(PairFeatures(past), ranker)), network, examples.valid)

    def _fit(self, features: Floats, loss: RankingLoss, rng: Generator) -> Ranker:
        linear = _fit_linear(features, loss, self.penalty)

        def extended(features: Floats) -> tuple[Floats, Floats]:
            scores = linear(features)
            return np.vstack([features, scores], dtype=np.float32), scores

        shape = (self.trees, self.depth)
        forest = boost(*extended(features), lambda scores: loss(scores)[1:], shape, self.learning_rate, rng)

        def ranker(features: Floats) -> Floats:
            features, scores = extended(features)
            return scores + forest(features)

        return ranker


@dataclass(frozen=True)
class Ranked:
    describe: PairFeatures
    ranker: Ranker

    def pairs(self, pairs: Ints) -> Floats:
        order, scores = np.argsort(pairs[:, 0], kind="stable"), np.empty(len(pairs))
        for start in range(0, len(pairs), BATCH):  # in order, since pairs of one source share their walks
            batch = order[start : start + BATCH]
            scores[batch] = self.ranker(self.describe(pairs.take(batch, axis=0)))
        return scores

    def rows(self, sources: Ints) -> Floats:
        past = self.describe.past
        scores = np.zeros((len(sources), past.nodes))
        left = np.arange(past.nodes) < (past.left or 0)
        wanted = left[sources, None] != left if past.bipartite else np.ones(scores.shape, bool)
        rows, targets = np.nonzero(wanted)
        scores[wanted] = self.pairs(np.column_stack([sources[rows], targets]))
        return scores


def _fit_linear(features: Floats, loss: RankingLoss, penalty: float) -> Ranker:
    """Minimises the loss plus `penalty` times half the squared distance from the Katz score, in standard units."""
    means, spreads = features.mean(axis=1), features.std(axis=1)
    prior = np.zeros(len(means))
    prior[KATZ] = 0.7 * spreads[KATZ]
    spreads[spreads < 1e-3] = np.inf  # a constant column gets no weight
    scaled = (features - means[:, None]) / spreads[:, None]
    # The columns are far from independent. Whitened by a guess at the curvature, the search takes few steps.
    links = loss.link_weights.sum()
    values, axes = np.linalg.eigh((scaled @ scaled.T).astype(np.float64) * (0.3 * links / scaled.shape[1]))
    whiten, unit = axes / np.sqrt(np.maximum(values, 0) + penalty), 1 / np.sqrt(0.1 * links)

    def objective(point: Floats) -> tuple[float, Floats]:
        bias, shift = unit * point[0], whiten @ point[1:]
        value, gradients, _ = loss(((prior + shift).astype(np.float32) @ scaled).astype(np.float64) + bias)
        slope = scaled @ gradients.astype(np.float32) + penalty * shift
        return value + penalty * shift @ shift / 2, np.append(unit * gradients.sum(), slope @ whiten)

    limits = {"maxiter": 40, "ftol": 1e-6}
    point = minimize(objective, np.zeros(len(means) + 1), jac=True, method="L-BFGS-B", options=limits).x
    weights = (prior + whiten @ point[1:]) / spreads
    bias = unit * point[0] - weights @ means
    # Not BLAS, whose rounding depends on a pair's place in the batch and would break ties by it.
    return lambda features: np.einsum("i,ij->j", weights, features) + bias
