"""The ensemble members of `propagate` that read the order of time. None uses a node's own label."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from tnbench import Floats, Network, Sparse
from tnbench.graphs import transitions, unit_rows

PERIODS = 32
"""A longer network's steps are grouped into this many periods."""
FADING = 0.4
"""A link counts this much less for each active step between it and a node's first or last one."""
CLOSENESS = (0.3, 0.7)
"""A node counts this much less for each period between its arrival and another's."""


class Timeline:
    """When each node was active, and where each link falls in the lives of its two ends."""

    def __init__(self, network: Network) -> None:
        cells, weights = network.links()
        weights = (
            np.ones(len(weights))
            if network.signed
            else np.log1p(weights)
            if network.scale == "linear"
            else weights
        )
        self.nodes, self.periods = network.nodes, min(network.steps, PERIODS)
        self.ends = (
            np.r_[cells[:, 1], cells[:, 2]],
            np.r_[cells[:, 2], cells[:, 1]],
        )  # each link from both sides
        self.weights, steps = np.tile(weights, 2), np.tile(cells[:, 0], 2)
        active, self.places = np.unique(self.ends[0] * network.steps + steps, return_inverse=True)
        self.owners, self.when = (
            active // network.steps,
            active % network.steps * self.periods // network.steps,
        )
        """The node and the period of each step at which a node is active, by node and then by time."""
        self.lives = np.bincount(self.owners, minlength=self.nodes)
        self.before = np.arange(len(active)) - (np.cumsum(self.lives) - self.lives)[self.owners]
        self.after = self.lives[self.owners] - 1 - self.before
        self.strengths = np.asarray(np.bincount(self.places, self.weights, len(active)), float)

    def _by_period(self, values: Floats) -> Floats:
        table: Floats = sparse.coo_array(
            (values, (self.owners, self.when)), (self.nodes, self.periods)
        ).toarray()
        return table

    def careers(self) -> Floats:
        """For each node: the period of its first link, that of its last, and how its links spread over them."""
        first, last = (self._by_period((steps == 0) * 1.0) for steps in (self.before, self.after))
        return np.hstack([first, last, unit_rows(np.log1p(self._by_period(self.strengths)))]).astype(
            np.float32
        )

    def neighbours(self, labels: Floats) -> Iterator[Floats]:
        """The neighbours' one-hot `labels`, added up by nine weightings: all links, late ones or early ones, for
        either end. A node's class often shows most in how it began or in what it did last."""
        mine, theirs = self.places, np.roll(self.places, len(self.places) // 2)
        weights = self.weights / np.sqrt(self.strengths[mine])
        for own in (1.0, FADING ** self.after[mine], FADING ** self.before[mine]):
            for other in (
                1 / self.lives[self.ends[1]],
                FADING ** self.after[theirs],
                FADING ** self.before[theirs],
            ):
                yield sparse.coo_array((weights * own * other, self.ends), (self.nodes,) * 2) @ labels

    def contemporaries(self, links: Sparse, labels: Floats) -> Floats:
        """For each `CLOSENESS`, the `labels` two hops away, of nodes that arrived at about the same time."""
        arrivals, walk = self._by_period((self.before == 0) * 1.0).argmax(axis=1), transitions(links)
        returns = (links * walk.T).sum(axis=1)[
            :, None
        ] * labels  # the walks that lead back to the node itself
        sums = np.stack([-returns] * len(CLOSENESS))
        for period in np.unique(arrivals):
            reached = links @ (walk @ (labels * (arrivals == period)[:, None]))
            sums += np.power.outer(CLOSENESS, np.abs(arrivals - period))[..., None] * reached
        return sums.clip(0)
