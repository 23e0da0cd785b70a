"""How the clusters change: which nodes move, and which clusters are born, die, merge or split."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from tnbench.core.arrays import Floats, Ints
from tnbench.core.network import Network

CLEAR = 2.0
"""A node takes a cluster once its share there is this many times its share in any other."""
MOST = 2 / 3
"""The share of a cluster's members that must come from one cluster for a split, or go to one for a merge."""


class Change(NamedTuple):
    step: int
    change: str
    cluster: int
    other: int
    """The cluster that it splits from or merges into, or -1."""
    nodes: int


def paths(network: Network, shares_by_step: Iterable[Floats]) -> Ints:
    """(steps, nodes): each node's cluster from its first link to its last, and -1 elsewhere.

    While its shares are close, a node stays where it was, so that doubt does not look like movement.
    """
    cells = network.links()[0]
    first, last = np.full(network.nodes, network.steps), np.full(network.nodes, -1)
    for ends in cells[:, 1:].T:
        np.minimum.at(first, ends, cells[:, 0])
        np.maximum.at(last, ends, cells[:, 0])
    clusters, now = np.empty((network.steps, network.nodes), np.int32), np.full(network.nodes, -1)
    for step, shares in enumerate(shares_by_step):
        top = shares.max(axis=1, keepdims=True)
        clear = (CLEAR * shares > top).sum(axis=1) == 1
        now = np.where((first <= step) & (step <= last), np.where(clear, shares.argmax(axis=1), now), -1)
        clusters[step] = now
    return clusters


def sizes_of(clusters: Ints) -> Ints:
    """(steps, clusters), from the `paths`."""
    count = max(int(clusters.max()), 0) + 2
    return np.array([np.bincount(row + 1, minlength=count)[1:] for row in clusters])


def changes(clusters: Ints) -> list[Change]:
    """From the `paths`, in the order of time."""
    return sorted(
        change
        for cluster, sizes in enumerate(sizes_of(clusters).T)
        for change in _changes_of(cluster, sizes, clusters)
    )


def _changes_of(cluster: int, sizes: Ints, clusters: Ints) -> Iterator[Change]:
    """A cluster is alive while it has over a tenth of its greatest size, in a run of steps that reaches half,
    and three nodes.

    A model may give a dead cluster's number to a new one, so a dip to a quarter also ends a life.
    """
    around = np.minimum(np.maximum.accumulate(sizes), np.maximum.accumulate(sizes[::-1])[::-1])
    alive = sizes > np.maximum(around / 4, max(1, sizes.max() / 10))
    for (life,) in ndimage.find_objects(ndimage.label(alive)[0]):
        grown = life.start + np.flatnonzero(sizes[life] >= max(3, sizes.max() / 2))
        if not len(grown):
            continue
        # A change is dated to the step at which the size changes most, on its way to or from a quarter.
        visible = life.start + np.flatnonzero(sizes[life] >= sizes.max() / 4)
        jumps, ending = np.diff(sizes, prepend=0, append=0), visible[-1] + 1
        first = life.start + jumps[life.start : visible[0] + 1].argmax()
        last = ending + jumps[ending : life.stop + 1].argmin()
        for step, outside, inside, names in (
            (int(first), life.start - 1, grown[0], ("birth", "split")),
            (int(last), life.stop, grown[-1], ("death", "merge")),
        ):
            if 0 <= outside < len(sizes):
                elsewhere = clusters[outside, clusters[inside] == cluster]
                others = np.bincount(elsewhere[(elsewhere >= 0) & (elsewhere != cluster)], minlength=1)
                one = bool(others.max() >= MOST * np.count_nonzero(elsewhere != cluster))
                yield Change(step, names[one], cluster, int(others.argmax()) if one else -1, len(elsewhere))
