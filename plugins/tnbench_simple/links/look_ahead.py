"""The control row of link prediction."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from tnbench import Examples, Floats, Ints, LinkPredictor, Network, Sparse, calibrated
from tnbench_simple.links.tables import Scorer

DECAY = 0.5
AHEAD = 20
"""A step that is further off would weigh less than a millionth."""


@dataclass(frozen=True)
class LookAhead:
    """Ignores the past, and reads what the one fit of link prediction shows of the scored step and the later ones.

    It weighs the pair's later links, its common neighbours and its ends' degrees by a logistic regression on the
    validation pairs. It is no forecaster: under `link-forecasting` it gives every pair the same score.
    """

    def fit_links(self, network: Network, examples: Examples, rng: Generator) -> LinkPredictor:
        snapshots = network.symmetric("presence")

        def future(step: int) -> "Future":
            now = snapshots[step] if step < len(snapshots) else 0 * snapshots[0]
            later = snapshots[step + 1 : step + 1 + AHEAD]
            return Future(now, sum((DECAY**age * links for age, links in enumerate(later)), 0 * now), weights)

        cells, labels = examples.valid.cells, examples.valid.labels
        weights = np.ones(7)
        if 0 < labels.sum() < len(labels):
            features = np.empty((len(labels), len(weights)))
            for step in np.unique(cells[:, 0]).tolist():
                features[cells[:, 0] == step] = future(step).features(*cells[cells[:, 0] == step, 1:].T).T
            scale = StandardScaler(with_mean=False).fit(features).scale_
            weights = LogisticRegression().fit(features / scale, labels).coef_[0] / scale
        return calibrated(Scorer(lambda past: future(past.steps)), network, examples.valid)


@dataclass(frozen=True)
class Future:
    now: Sparse
    later: Sparse
    weights: Floats

    def features(self, sources: Ints, targets: Ints) -> Floats:
        """(features, ...) for `sources` and `targets` that broadcast."""
        sources, targets = map(np.array, np.broadcast_arrays(sources, targets))
        (rows, place), ends = np.unique(sources.ravel(), return_inverse=True), targets.ravel()
        columns = [self.later[rows][place, ends]]
        for links in (self.now, self.later):
            degrees = links.sum(axis=1)[[rows[place], ends]]
            columns += [
                (links[rows] @ links).sorted_indices()[place, ends],
                degrees.min(axis=0),
                degrees.max(axis=0),
            ]
        return np.asarray(np.log(np.array(columns) + 0.1)).reshape(-1, *sources.shape)

    def pairs(self, pairs: Ints) -> Floats:
        return np.asarray(np.einsum("i,i...", self.weights, self.features(*pairs.T)))

    def rows(self, sources: Ints) -> Floats:
        return np.asarray(
            np.einsum("i,i...", self.weights, self.features(sources[:, None], np.arange(self.now.shape[0])))
        )
