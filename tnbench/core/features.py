"""The attributes that every model gets on a network that has none."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from tnbench.core import hashing
from tnbench.core.arrays import Floats, Sparse
from tnbench.core.matrices import transitions, unit_rows
from tnbench.core.snapshots import Entries, added

PROJECTIONS = 62
WIDTH = 2 + PROJECTIONS
HOPS = 4


def derive(
    entries: Sequence[Entries], nodes: int, directed: bool, left: int | None, steps: Sequence[int]
) -> Floats:
    """For each of the rising `steps`, and each node: log degree now and so far, and where short walks from it lead.

    The walks run on the sum of the snapshots up to that step, and their ends are projected on fixed random
    signs. No step depends on a later one.
    """

    def links(parts: Sequence[Entries]) -> Sparse:
        matrix = added(parts, [np.ones(len(part.rows)) for part in parts], nodes)
        return matrix + matrix.T if directed else matrix

    keys = np.arange(nodes)
    if left is not None:  # a node that joins one side must not change the other side's signs
        keys[left:] += 2**31 - left
    bits = hashing.uniform("features", keys[:, None], np.arange(PROJECTIONS))
    signs = np.where(bits < 0.5, np.float32(-1), np.float32(1))
    features, total, start = (
        np.zeros((len(steps), nodes, WIDTH), np.float32),
        sparse.csr_array((nodes, nodes)),
        0,
    )
    for row, step in zip(features, steps, strict=True):
        total, start = total + links(entries[start : step + 1]), step + 1
        row[:, 0] = np.log1p(np.diff(links([entries[step]]).indptr))
        row[:, 1] = np.log1p(np.diff(total.indptr))
        linked = np.flatnonzero(row[:, 1])
        walk = transitions(total[linked][:, linked]).astype(np.float32)
        reached, ends = signs[linked], np.zeros((len(linked), PROJECTIONS), np.float32)
        for _ in range(HOPS):
            reached = walk @ reached
            ends += reached
        row[linked, 2:] = unit_rows(ends)
    return features
