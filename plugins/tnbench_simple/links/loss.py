"""The loss that `boosted-links` minimises."""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import expit

from tnbench import Floats, Ints

FOCUS = 0.3
"""Near 0 a link costs the logarithm of its rank; at 1, one less its reciprocal rank."""


@dataclass(frozen=True)
class RankingLoss:
    """A loss on three runs of scores: links, negatives that share a link's source, and random non-links.

    A link's smooth rank is ``1 + sum(exp(negative - link))``, and it costs ``(1 - rank ** -FOCUS) / FOCUS``. That
    leaves each source's level free, so a logistic loss against the random non-links ties the sources together.
    """

    link_groups: Ints
    """Which source and step each link is ranked for."""
    negative_groups: Ints
    link_weights: Floats
    negative_weights: Floats
    """How many of its source's non-links each negative stands for."""
    random_weights: Floats
    logistic_share: float = field(default=0.1, kw_only=True)

    def __call__(self, scores: Floats) -> tuple[float, Floats, Floats]:
        """The loss, its derivative by each score, and a positive stand-in for the second derivative."""
        count, weights, groups = len(self.link_groups), self.link_weights, self.link_groups.max() + 1
        links, negatives, randoms = np.split(scores, [count, count + len(self.negative_groups)])
        masses = self.negative_weights * np.exp(np.minimum(negatives, 200))
        totals = np.bincount(self.negative_groups, masses, groups) + 1e-100
        excess = np.log(totals)[self.link_groups] - links
        beaten, missed, mistaken = expit(excess), expit(-links), expit(randoms)
        focus = np.exp(-FOCUS * np.logaddexp(0, excess))
        logistic = weights @ np.logaddexp(0, -links) + self.random_weights @ np.logaddexp(0, randoms)
        value = weights @ (1 - focus) / FOCUS + self.logistic_share * logistic
        rank_slope, logistic_slope = weights * focus * beaten, self.logistic_share * weights * missed
        negative_slope = (
            masses * (np.bincount(self.link_groups, rank_slope, groups) / totals)[self.negative_groups]
        )
        random_slope = self.logistic_share * self.random_weights * mistaken
        link_curvature = rank_slope * (1 - beaten) + logistic_slope * (1 - missed)
        return (
            float(value),
            np.concatenate([-rank_slope - logistic_slope, negative_slope, random_slope]),
            np.concatenate([link_curvature, negative_slope, random_slope * (1 - mistaken)]),
        )
