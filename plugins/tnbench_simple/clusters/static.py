"""What the static methods share: one graph in, hard clusters out."""

from typing import Literal

import numpy as np

from tnbench import Floats, Ints, Network, Sparse
from tnbench.graphs import decayed_sum

Weighting = Literal["raw", "log1p", "presence"]
WEIGHTINGS = ("raw", "log1p", "presence")


def linked_graph(network: Network, weighting: Weighting) -> tuple[Ints, Sparse]:
    """The nodes that ever have a link, and the symmetric sum of the snapshots among them."""
    total = decayed_sum(network.symmetric(weighting))
    linked = np.flatnonzero(np.diff(total.indptr))
    return linked, total[linked][:, linked]


def one_hot(nodes: int, linked: Ints, clusters: Ints) -> Floats:
    """Memberships in which a node without links belongs to no cluster."""
    memberships = np.zeros((nodes, clusters.max() + 1), np.float32)
    memberships[linked, clusters] = 1
    return memberships
