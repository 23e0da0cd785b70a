"""`boosted-links`: a linear ranker over causal pair features, corrected by gradient-boosted trees."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar, TypeAlias

import numpy as np
from numpy.random import Generator

from tnbench import (
    Count,
    EventPredictor,
    Examples,
    Floats,
    Ints,
    LinkPredictor,
    Network,
    Positive,
    Range,
    Space,
    Stream,
    Whole,
    calibrated,
)
from tnbench_simple.events import boosted as events
from tnbench_simple.links.features import KATZ, PairFeatures
from tnbench_simple.links.ranker import BoostedRanker, fit_ranker, saved
from tnbench_simple.links.samples import draw_sample
from tnbench_simple.links.tables import Scorer
from tnbench_simple.links.trees import DEEPEST, Boosting

BATCH = 2**13
"""Pairs described at once, few enough for their features to stay in the processor's cache."""

Ranker: TypeAlias = Callable[[Floats], Floats]
"""features (columns, pairs) -> scores (pairs,)"""


@dataclass(frozen=True)
class BoostedLinks:
    """It starts from the Katz score, or on events from recency, and leaves that as far as training gives reason to."""

    trees: Whole | None = None
    """By default 60 on snapshots and 250 on events, which give more to learn from."""
    depth: Count | None = None
    """By default 4 on snapshots and 6 on events."""
    learning_rate: Positive = 0.1
    penalty: Positive = 30.0
    """How firmly the linear ranker is held to that start."""

    savable: ClassVar[bool] = True
    space: ClassVar[Space] = {
        "trees": Range(20, 300, log=True),
        "depth": Range(2, 6),
        "penalty": Range(3.0, 300.0, log=True),
    }

    def __post_init__(self) -> None:
        if self.depth and self.depth > DEEPEST:
            raise ValueError(f"depth must be at most {DEEPEST}")
        if self.trees == 0 and (self.depth or self.learning_rate != BoostedLinks.learning_rate):
            raise ValueError("depth and learning_rate have no effect without trees")

    def fit_links(self, network: Network, examples: Examples, rng: Generator) -> LinkPredictor:
        ranker = saved(lambda: self._fit(network, examples, rng)) or (lambda features: features[KATZ])
        return calibrated(Scorer(lambda past: Ranked(PairFeatures(past), ranker)), network, examples.valid)

    def _fit(self, network: Network, examples: Examples, rng: Generator) -> BoostedRanker | None:
        sample = draw_sample(network, examples, rng)
        return fit_ranker(*sample, KATZ, self.penalty, self._boosting(Boosting()), rng) if sample else None

    def fit_events(self, stream: Stream, rng: Generator) -> EventPredictor:
        return events.fit_boosted(stream, self.penalty, self._boosting(events.DEFAULTS), rng)

    def _boosting(self, defaults: Boosting) -> Boosting:
        trees = defaults.trees if self.trees is None else self.trees
        return replace(defaults, trees=trees, depth=self.depth or defaults.depth, rate=self.learning_rate)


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
