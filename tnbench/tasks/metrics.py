"""Metrics of binary scores, pooled over all the items given."""

import numpy as np
from numpy.typing import ArrayLike

from tnbench.arrays import Floats


def auc(positive: ArrayLike, scores: Floats) -> float:
    """The chance that a positive outscores a negative, a tie counting half. Both kinds must occur."""
    is_positive = np.asarray(positive, bool)
    negatives, positives = np.sort(scores[~is_positive]), scores[is_positive]
    beaten = np.searchsorted(negatives, positives, "left") + np.searchsorted(negatives, positives, "right")
    return float(beaten.mean() / (2 * len(negatives)))
