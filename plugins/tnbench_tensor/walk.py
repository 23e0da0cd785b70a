"""The random-walk prior on W, which starts from 1, and the scale that it shares with U and V."""

import numpy as np

from tnbench import Floats
from tnbench_tensor.cells import Factors, column_sums

NEWTON_STEPS = 4


def increments(w: Floats) -> Floats:
    steps = w.astype(np.float64)
    steps[1:] -= w[:-1]
    steps[0] -= 1
    return steps


def roughness(w: Floats) -> float:
    """The prior's penalty at precision 1."""
    return float(np.square(increments(w)).sum() / 2)


def neighbours(w: Floats) -> tuple[Floats, Floats]:
    """How many neighbours each row has (steps, 1), and their sum. The first row's earlier one is the mean, 1."""
    count = np.full((len(w), 1), 2, w.dtype)
    count[-1] = 1
    sums = np.ones_like(w)
    sums[1:] = w[:-1]
    sums[:-1] += w[1:]
    return count, sums


def gradient(w: Floats) -> Floats:
    count, sums = neighbours(w)
    return count * w - sums


def rebalance(factors: Factors, precision: Floats | float, smoothing: float) -> Floats:
    """Moves scale between U, V and W, in place, to lower the priors' penalty. No prediction changes.

    Alternating updates make this move very slowly. Returns ``(|u|^2 + |v|^2) / 2`` of each component.
    """
    u, v, w = factors
    norm_u, norm_v = (np.sqrt(column_sums(factor, factor)) for factor in (u, v))
    alive = norm_u * norm_v > 1e-12
    # With equal norms and W times c, the penalty is pull / c + curve c^2 / 2 - first c + a constant.
    pull, first = precision * norm_u * norm_v / smoothing, w[0].astype(np.float64)
    curve = np.square(increments(w)[1:]).sum(axis=0) + first**2
    scale = np.ones_like(first)
    for _ in range(NEWTON_STEPS):
        # The slope is concave, so a step from the left never overshoots, and one from the right is cut short.
        step = (curve * scale - first - pull / scale**2) / (curve + 2 * pull / scale**3 + 1e-30)
        scale = np.maximum(scale - step, scale / 2)
    better = pull / scale + curve * scale**2 / 2 - first * scale < pull + curve / 2 - first
    scale = np.where(alive & better, scale, 1)
    ratio = np.sqrt(np.divide(norm_v, norm_u, out=np.ones_like(scale), where=alive))
    for factor, times in zip(
        factors, (ratio / np.sqrt(scale), 1 / ratio / np.sqrt(scale), scale), strict=True
    ):
        factor *= times.astype(factor.dtype)
    sizes: Floats = (np.square(norm_u * ratio) + np.square(norm_v / ratio)) / (2 * scale)
    return sizes
