"""The ranker of `boosted-links`, on snapshots and on events: a linear model, corrected by boosted trees."""

from collections.abc import Callable
from dataclasses import astuple, dataclass
from typing import Any, TypeVar, cast

import numpy as np
from numpy.random import Generator
from scipy.optimize import minimize

from tnbench import Floats, jit, learned
from tnbench.graphs import eigenvectors
from tnbench_simple.links.loss import RankingLoss
from tnbench_simple.links.trees import Boosting, Forest, boost


@jit()
def _weighted(features: Floats, weights: Floats) -> Floats:
    """Not BLAS, whose rounding depends on a pair's place in the batch and would break ties by it."""
    scores = np.zeros(features.shape[1])
    for column in range(len(weights)):
        for item in range(len(scores)):
            scores[item] += weights[column] * features[column, item]
    return scores


def _extended(features: Floats, weights: Floats, bias: float) -> tuple[Floats, Floats]:
    """The features with the linear score as one more, and that score."""
    scores = _weighted(np.ascontiguousarray(features), weights) + bias
    return np.vstack([features, scores], dtype=np.float32), scores


@dataclass(frozen=True)
class BoostedRanker:
    weights: Floats
    bias: float
    forest: Forest

    def __call__(self, features: Floats) -> Floats:
        """(columns, pairs) -> (pairs,)"""
        features, scores = _extended(features, self.weights, self.bias)
        return scores + self.forest(features)


R = TypeVar("R", bound=BoostedRanker | None)


def saved(fit: Callable[[], R]) -> R:
    """``fit()``, or in `tnbench predict` the ranker that it gave then."""

    def learn() -> Any:
        ranker: BoostedRanker | None = fit()
        return ranker and astuple(ranker)

    parts = learned("ranker", learn)
    return cast(R, parts and BoostedRanker(parts[0], parts[1], Forest(*parts[2])))


def fit_ranker(
    features: Floats,
    loss: RankingLoss,
    start: int,
    penalty: float,
    boosting: Boosting,
    rng: Generator,
) -> BoostedRanker:
    """`start` is the column to start from, and `penalty` how firmly the linear model is held to it."""
    linear = _fit_linear(features, loss, start, penalty)
    forest = boost(*_extended(features, *linear), lambda scores: loss(scores)[1:], boosting, rng)
    return BoostedRanker(*linear, forest)


def _fit_linear(features: Floats, loss: RankingLoss, start: int, penalty: float) -> tuple[Floats, float]:
    """Minimises the loss plus `penalty` times half the squared distance from the column `start`, in standard units."""
    means, spreads = features.mean(axis=1), features.std(axis=1)
    prior = np.zeros(len(means))
    prior[start] = 0.7 * spreads[start]
    spreads[spreads < 1e-3] = np.inf  # a constant column gets no weight
    scaled = (features - means[:, None]) / spreads[:, None]
    # The columns are far from independent. Whitened by a guess at the curvature, the search takes few steps.
    links = loss.link_weights.sum()
    values, axes = eigenvectors((scaled @ scaled.T).astype(np.float64) * (0.3 * links / scaled.shape[1]))
    whiten, unit = axes / np.sqrt(np.maximum(values, 0) + penalty), 1 / np.sqrt(0.1 * links)

    def objective(point: Floats) -> tuple[float, Floats]:
        bias, shift = unit * point[0], whiten @ point[1:]
        value, gradients, _ = loss(((prior + shift).astype(np.float32) @ scaled).astype(np.float64) + bias)
        slope = scaled @ gradients.astype(np.float32) + penalty * shift
        return float(value + penalty * shift @ shift / 2), np.append(unit * gradients.sum(), slope @ whiten)

    limits = {"maxiter": 40, "ftol": 1e-6}
    point = minimize(objective, np.zeros(len(means) + 1), jac=True, method="L-BFGS-B", options=limits).x
    weights = (prior + whiten @ point[1:]) / spreads
    return weights, unit * point[0] - weights @ means
