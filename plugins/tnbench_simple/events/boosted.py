"""How `boosted-links` is fitted on events."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from tnbench import Stream, current_job, learned
from tnbench_simple.events.described import Described
from tnbench_simple.events.features import PRIOR
from tnbench_simple.events.samples import draw_sample
from tnbench_simple.links.ranker import BoostedRanker, fit_ranker, saved
from tnbench_simple.links.trees import Boosting

DEFAULTS = Boosting(trees=250, depth=6, leaf_prior=20.0, column_share=0.35)
EDGE_FEATURES = 16
"""The most that a pair keeps of its last event."""


@dataclass(frozen=True)
class TrainedRanker:
    nodes: int
    gap: float
    features: int
    ranker: BoostedRanker

    def __call__(self) -> Described:
        return Described(self.nodes, self.gap, self.features, self.ranker)


def fit_boosted(stream: Stream, penalty: float, boosting: Boosting, rng: Generator) -> TrainedRanker:
    """It needs no validation, so it learns from those events too where the protocol allows."""
    events = stream.train + stream.valid if stream.protocol == "default" else stream.train
    width = 0 if events.features is None else events.features.shape[1]
    if width > EDGE_FEATURES:
        current_job().footnotes.append(f"used the first {EDGE_FEATURES} edge features")
    gap = learned("gap", lambda: float(np.ptp(events.times) or 1) / len(events))
    sizes = stream.nodes, gap, min(width, EDGE_FEATURES)

    def fit() -> BoostedRanker:
        sample = draw_sample(Described(*sizes), events, stream.left or 0, rng)
        return fit_ranker(*sample, PRIOR, penalty, boosting, rng)

    return TrainedRanker(*sizes, saved(fit))
