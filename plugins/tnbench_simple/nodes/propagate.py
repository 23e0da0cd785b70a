"""`propagate`: an ensemble of cheap predictions of each node's class, weighed by how well they did."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from tnbench import (
    Count,
    Floats,
    Fraction,
    Ints,
    Labelled,
    Network,
    NodePredictor,
    Range,
    Space,
    Sparse,
    shared,
)
from tnbench.graphs import normalised, smooth_vectors, standardised, transitions, unit_rows
from tnbench_simple.nodes.learner import affordable_steps
from tnbench_simple.nodes.stacking import ridge_member, weigh
from tnbench_simple.nodes.timing import Timeline

PARTS = 20
VECTORS = 64
MOST_COLUMNS = 1024
"""A wider table of attributes by steps is cut to this many random projections."""


@dataclass(frozen=True)
class Propagate:
    """Attributes and labels spread over the summed and the time-decayed snapshots, then a small stacked learner.

    An ensemble member is either labels that have spread over the links, or a ridge regression on spread attributes
    or on when a node was active. No member uses a node's own label to predict it: labels spread with the node's
    twentieth of them left out, and regressions give their leave-one-out values. So no validation set is needed,
    and its labels are trained on as well.
    """

    decay: Fraction = 0.7
    hops: Count = 10
    alpha: Fraction = 0.8
    """How much each further hop of the labels counts."""

    savable: ClassVar[bool] = True
    space: ClassVar[Space] = {"decay": Range(0.1, 0.95), "hops": Range(2, 20), "alpha": Range(0.3, 0.99)}

    def fit_nodes(self, network: Network, train: Labelled, valid: Labelled, rng: Generator) -> NodePredictor:
        known = Labelled(np.r_[train.nodes, valid.nodes], np.r_[train.labels, valid.labels], train.classes)
        probabilities = weigh(np.stack(self.members(network, known, rng), axis=-1, dtype=np.float32), known)
        return lambda nodes: probabilities[nodes]

    def members(self, network: Network, known: Labelled, rng: Generator) -> list[Floats]:
        """Each is (nodes, classes), and blind to a node's own label. The last is the neighbours' labels."""
        parts = rng.permutation(len(known.nodes)) % PARTS
        timeline, labels = Timeline(network), np.zeros((network.nodes, known.classes))
        labels[known.nodes, known.labels] = 1
        tables = chain(attribute_views(network, self.decay), [timeline.careers()])
        members = [ridge_member(table, known) for table in tables]
        members += [np.log1p(2 * sums) for sums in timeline.neighbours(labels)]
        for sums in timeline.contemporaries(network.summed("log1p"), labels):
            members += _as_shares(sums)
        for decay in (self.decay, 1.0):
            members += self._spread_labels(network.summed("log1p", decay), known, parts)
        return members

    def _spread_labels(self, links: Sparse, known: Labelled, parts: Ints) -> Iterator[Floats]:
        spread = normalised(links).astype(np.float32)
        # near, farther and all hops: (3, nodes, classes). Unlabelled nodes average over the parts left out.
        own, mean = (np.zeros((3, links.shape[0], known.classes), np.float32) for _ in range(2))
        for part in range(PARTS):
            reached = np.zeros_like(own[0])
            reached[known.nodes[parts != part], known.labels[parts != part]] = 1
            views = np.zeros_like(own)
            for hop in range(self.hops):
                reached = spread @ reached
                views[2] += self.alpha**hop * reached
                if hop < 2:
                    views[hop] = reached
            own[:, known.nodes[parts == part]] = views[:, known.nodes[parts == part]]
            mean += views / PARTS
        mean[:, known.nodes] = own[:, known.nodes]
        for view in mean[::-1]:
            yield from _as_shares(view)


def _as_shares(sums: Floats) -> list[Floats]:
    """Two members from the labels that reached each node: the logs of the classes' shares, and the shares."""
    mass = sums.sum(axis=1, keepdims=True)
    shares = sums / (mass + 0.05 * mass.mean() + 1e-12)  # a node that little reached says little
    return [np.log(shares + 0.05), shares]


def attribute_views(network: Network, decay: float) -> Iterator[Floats]:
    """Tables that need no labels: eigenvectors, attributes, their means over two hops, and those two added."""
    links = network.summed("log1p")
    values, vectors = shared(smooth_vectors, links, VECTORS)
    yield from (
        unit_rows(vectors[:, :count] * values[:count]).astype(np.float32) for count in (VECTORS // 4, VECTORS)
    )
    walk = transitions(links).astype(np.float32)
    if network.attributes is not None and network.attributes.ndim == 2:
        tables = [standardised(network.attributes)]
    else:
        steps = affordable_steps(network)
        features = standardised(network.features_at(steps))
        fading = decay ** (network.steps - 1 - steps).astype(np.float32)
        tables = [np.hstack([features.mean(axis=0), np.tensordot(fading / fading.sum(), features, 1)])]
        if network.attributes is not None:  # derived ones already sum up the past
            tables.append(np.concatenate(features, axis=1))
    for table in tables:
        if table.shape[1] > MOST_COLUMNS:
            table = table @ np.random.default_rng(0).standard_normal(
                (table.shape[1], MOST_COLUMNS), np.float32
            )
        near = walk @ table
        near += walk @ near
        yield from (table, near, table + 2 * near)
