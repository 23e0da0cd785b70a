"""Embeddings from random walks, learned on each snapshot by itself."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from torch import nn

from tnbench import Count, Positive, Space, Sparse
from tnbench.graphs import unit_rows
from tnbench.neural import Graph
from tnbench_baselines import skipgram
from tnbench_baselines.common import LabelFree
from tnbench_baselines.frozen import Frozen, State, Stepwise, aligned


def advance(state: State, snapshot: Sparse, seed: int, **settings: Any) -> State:
    embedding = skipgram.embed(snapshot, seed, **settings)
    linked = np.diff(snapshot.indptr)[:, None] > 0
    if linked.any():
        # Negative sampling gives all vectors a common direction, which says nothing and would steer the rotation.
        embedding = unit_rows(embedding - linked * embedding[linked[:, 0]].mean(axis=0))
    before = state.get("embedding", np.zeros_like(embedding))
    return {"embedding": np.where(linked, aligned(embedding, before), before)}


@dataclass(frozen=True, kw_only=True)
class DeepWalk(LabelFree):
    """Perozzi, Al-Rfou and Skiena, KDD 2014: skip-gram on truncated random walks.

    Departures: negative sampling in place of the hierarchical softmax; steps in proportion to log(1 + w);
    vectors centred, scaled to unit length and rotated onto the step before, so that one link head fits all
    steps; and a node without links keeps its last vector.
    """

    walks: Count = 10
    length: Count = 20
    window: Count = 5
    negatives: Count = 5

    space: ClassVar[Space] = {**LabelFree.space, "window": (3, 5, 10)}

    def biases(self) -> dict[str, float]:
        return {"p": 1.0, "q": 1.0}

    def encoder(self, graph: Graph) -> nn.Module:
        settings: dict[str, Any] = {
            n: getattr(self, n) for n in ("size", "walks", "length", "window", "negatives")
        }
        return Frozen(Stepwise(advance, settings | self.biases()), self.dropout)


@dataclass(frozen=True, kw_only=True)
class Node2Vec(DeepWalk):
    """Grover and Leskovec, KDD 2016: `DeepWalk` whose walks return with weight 1/p and move away with 1/q."""

    p: Positive = 1.0
    q: Positive = 0.5

    space: ClassVar[Space] = {
        **DeepWalk.space,
        "p": (0.25, 0.5, 1.0, 2.0, 4.0),
        "q": (0.25, 0.5, 1.0, 2.0, 4.0),
    }

    def biases(self) -> dict[str, float]:
        return {"p": self.p, "q": self.q}
