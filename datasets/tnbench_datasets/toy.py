"""Sixteen nodes and five steps, small enough to check by eye."""

import itertools
from dataclasses import dataclass

import numpy as np

from tnbench import Dataset, Network

# A letter a node. Each group is a clique: A lasts, B grows, C dies, and E is born from parts of C and D.
_GROUPS = (
    "AAAABBBBCCCCDDDD",
    "AAAABBBBCCCCDDDD",
    "AAAABBBBBBCCDDDD",
    "AAAABBBBBBEEEDDD",
    "AAAABBBBBBEEEDDD",
)
_BRIDGES = ((3, 4), (7, 8), (11, 12), (0, 15))


@dataclass(frozen=True)
class Toy:
    def load(self) -> Dataset:
        cells = [
            (step, u, v)
            for step, groups in enumerate(_GROUPS)
            for u, v in itertools.combinations(range(len(groups)), 2)
            if groups[u] == groups[v] or (u, v) in _BRIDGES
        ]
        classes, labels = np.unique([list(groups) for groups in _GROUPS], return_inverse=True)
        return Dataset(
            Network.from_cells(cells, nodes=16, steps=len(_GROUPS), counts=True), labels, list(classes)
        )
