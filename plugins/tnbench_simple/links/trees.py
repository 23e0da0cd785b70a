"""Gradient-boosted oblivious trees, which ask one question a level.

scikit-learn's boosting takes no ranking loss, and ranking against all nodes needs millions of quick predictions.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from tnbench import Floats, Ints, jit

BINS = 32
DEEPEST = 8
"""A leaf's number is one byte."""
BLOCK = 1024
ITEM_SHARE = 0.25


@dataclass(frozen=True)
class Boosting:
    trees: int = 60
    depth: int = 4
    rate: float = 0.1
    leaf_prior: float = 80.0
    """Added to a leaf's curvature, so that a leaf with few links stays near 0."""
    column_share: float = 0.2
    """Of the columns, how many a tree may choose from."""


@jit(fastmath=True)
def _grow(bins: Ints, gradients: Floats, curvatures: Floats, depth: int, prior: float) -> Ints:
    """(depth, 2): for each level the row of `bins` and the bin above which an item goes right."""
    splits, leaves = np.zeros((depth, 2), np.int64), np.zeros(len(gradients), np.uint8)
    for level in range(depth):
        best = -1.0
        for column in range(len(bins)):
            sums = np.zeros((2**level, BINS, 2))
            for item in range(len(leaves)):
                sums[leaves[item], bins[column, item], 0] += gradients[item]
                sums[leaves[item], bins[column, item], 1] += curvatures[item]
            gains = np.zeros(BINS)
            for leaf in range(2**level):
                for cut in range(1, BINS):
                    sums[leaf, cut, 0] += sums[leaf, cut - 1, 0]
                    sums[leaf, cut, 1] += sums[leaf, cut - 1, 1]
                for cut in range(BINS):
                    gradient, curvature = sums[leaf, cut, 0], sums[leaf, cut, 1]
                    gains[cut] += gradient**2 / (curvature + prior)
                    gains[cut] += (sums[leaf, -1, 0] - gradient) ** 2 / (
                        sums[leaf, -1, 1] - curvature + prior
                    )
            for cut in range(BINS - 1):
                if gains[cut] > best:
                    best, splits[level, 0], splits[level, 1] = gains[cut], column, cut
        for item in range(len(leaves)):
            leaves[item] = 2 * leaves[item] + (bins[splits[level, 0], item] > splits[level, 1])
    return splits


@jit()
def _find_leaves(features: Floats, columns: Ints, cuts: Floats, start: int, leaves: Ints) -> None:
    for item in range(len(leaves)):
        leaves[item] = 0
    for level in range(len(columns)):
        values, cut = features[columns[level], start:], cuts[level]
        for item in range(len(leaves)):
            leaves[item] = 2 * leaves[item] + (values[item] > cut)


@jit()
def _predict(features: Floats, columns: Ints, cuts: Floats, values: Floats) -> Floats:
    scores = np.zeros(features.shape[1])
    for start in range(0, len(scores), BLOCK):
        block = scores[start : start + BLOCK]
        leaves = np.empty(len(block), np.uint8)
        for tree in range(len(columns)):
            _find_leaves(features, columns[tree], cuts[tree], start, leaves)
            for item in range(len(block)):
                block[item] += values[tree, leaves[item]]
    return scores


@dataclass(frozen=True)
class Forest:
    columns: Ints  # (trees, depth)
    cuts: Floats  # (trees, depth)
    values: Floats  # (trees, 2 ** depth)

    def __call__(self, features: Floats) -> Floats:
        """`features` is float32, (columns, items)."""
        return np.asarray(_predict(features, self.columns, self.cuts, self.values))


def boost(
    features: Floats,
    scores: Floats,
    derivatives: Callable[[Floats], tuple[Floats, Floats]],
    settings: Boosting,
    rng: Generator,
) -> Forest:
    """Newton steps from the starting `scores`."""
    shape = trees, depth = settings.trees, settings.depth
    forest = Forest(np.zeros(shape, np.int64), np.zeros(shape, np.float32), np.zeros((trees, 2**depth)))
    leaves, scores = np.empty(len(scores), np.uint8), scores.copy()
    # Cuts go where the loss is decided, not among the many pairs that are plainly no link.
    sizes = np.abs(derivatives(scores)[0]) + 1e-12
    telling = features[:, rng.choice(len(scores), 4096, p=sizes / sizes.sum())]
    cuts = np.quantile(telling, np.arange(1, BINS) / BINS, axis=1, method="lower").T
    bins = np.array([np.searchsorted(*pair) for pair in zip(cuts, features, strict=True)], np.uint8)
    for tree in range(trees):
        gradients, curvatures = derivatives(scores)
        # A tree's questions are chosen on a sample that favours large gradients; its values come from all items.
        pulls = np.abs(gradients) + curvatures + 1e-12
        chances = np.minimum(pulls * (ITEM_SHARE / pulls.mean()), 1)
        items = np.flatnonzero(rng.random(len(scores)) < chances)
        offered = rng.permutation(len(features))[: max(1, round(settings.column_share * len(features)))]
        slopes, bends = (values[items] / chances[items] for values in (gradients, curvatures))
        column, cut = _grow(bins[offered].take(items, axis=1), slopes, bends, depth, settings.leaf_prior).T
        forest.columns[tree], forest.cuts[tree] = offered[column], cuts[offered[column], cut]
        _find_leaves(features, forest.columns[tree], forest.cuts[tree], 0, leaves)
        gradient, curvature = (np.bincount(leaves, values, 2**depth) for values in (gradients, curvatures))
        forest.values[tree] = -settings.rate * gradient / (curvature + settings.leaf_prior)
        scores += forest.values[tree][leaves]
    return forest
