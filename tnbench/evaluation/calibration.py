"""Turns scores of any scale into link probabilities, and keeps their order."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import isotonic_regression

from tnbench.core.arrays import Floats, Ints
from tnbench.core.interfaces import LinkPredictor, Links
from tnbench.core.network import Network
from tnbench.core.saving import learned
from tnbench.evaluation.answers import checked

ORDER_SHARE = 2.0**-10
"""The part of [0, 1] that is kept for telling scores apart where the fitted curve is flat."""
NOISE_BITS = 24
"""Of a float64's 52, these are rounded away: `ORDER_SHARE` has room for the rest, and a float32 has none."""


def _position(scores: Floats) -> Floats:
    """A strictly rising map from all floats, the tiniest too, into (-1, 1): nearly a signed logarithm."""
    bits = np.abs(scores, dtype=np.float64).view(np.int64)
    bits += 1 << (NOISE_BITS - 1)
    bits >>= NOISE_BITS
    position: Floats = np.copysign(bits * 2.0 ** (NOISE_BITS - 63), scores)
    return position


class Calibration:
    """Isotonic regression of the labels on the scores, tilted so that it rises everywhere."""

    def __init__(self, scores: Floats, labels: Ints) -> None:
        self.knots, self.levels = np.zeros(1), np.full(1, 0.5)
        if len(labels):
            knots, which, counts = np.unique(_position(scores), return_inverse=True, return_counts=True)
            fit = isotonic_regression(np.bincount(which, labels) / counts, weights=counts)
            ends = np.union1d(fit.blocks[:-1], fit.blocks[1:] - 1)
            self.knots, self.levels = knots[ends], fit.x[ends]
        self.knots, self.levels = learned("calibration", lambda: (self.knots, self.levels))

    def __call__(self, scores: Floats) -> Floats:
        from tnbench.evaluation.kernels import interpolate  # planning a run should not wait for numba

        position, levels = _position(scores), self.levels * (1 - ORDER_SHARE) + ORDER_SHARE / 2
        return interpolate(position.ravel(), self.knots, levels, ORDER_SHARE / 2).reshape(position.shape)


class Calibrated:
    """A scorer with its calibration. It has ``rows`` if the scorer does."""

    def __init__(self, scorer: Callable[[Network, Ints], Floats], calibration: Calibration) -> None:
        self.scorer, self.calibration = scorer, calibration
        if rows := getattr(scorer, "rows", None):
            self.rows = lambda past, sources: calibration(
                checked(rows(past, sources), (len(sources), past.nodes), "rows of link scores")
            )

    def __call__(self, past: Network, pairs: Ints) -> Floats:
        return self.calibration(checked(self.scorer(past, pairs), (len(pairs),), "link scores"))


def calibrated(scorer: Callable[[Network, Ints], Floats], network: Network, valid: Links) -> LinkPredictor:
    """The predictor that ranks as ``scorer(past, pairs)`` does, with probabilities fitted to the pairs `valid`.

    Scores may have any sign and size, and a higher one must mean a likelier link. Two that differ in their
    first eight digits never tie. The scorer is called once for each step in `valid`, with ``network.until(step)``.
    """
    steps, scores = valid.cells[:, 0], np.empty(len(valid.labels))
    for step in np.unique(steps).tolist():
        pairs = valid.cells[steps == step, 1:]
        scores[steps == step] = checked(scorer(network.until(step), pairs), (len(pairs),), "link scores")
    return Calibrated(scorer, Calibration(scores, valid.labels))
