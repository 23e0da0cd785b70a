"""Encoders for embeddings that are learned without labels, once for all the folds that see the same data."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import numpy as np
from torch import Tensor, nn

from tnbench import Floats, current_job, digest, is_restoring, learned, shared
from tnbench.graphs import eigenvectors
from tnbench.neural import Dropout, Graph

State: TypeAlias = Mapping[str, Any]
"""What a method carries from one step to the next; empty before the first. "embedding" is (nodes, size)."""


class Frozen(nn.Module):
    def __init__(self, embed: Callable[[Graph], Floats], dropout: float) -> None:
        super().__init__()
        self.embed, self.dropout = embed, Dropout(dropout)

    def table(self, graph: Graph) -> Tensor:
        """Each step centred and scaled as a whole, which keeps its geometry and suits one learning rate."""
        embeddings = graph.tensor(self.embed(graph))
        embeddings -= embeddings.mean(dim=1, keepdim=True)
        return embeddings / embeddings.square().mean(dim=(1, 2), keepdim=True).sqrt().clamp(min=1e-6)

    def forward(self, graph: Graph, nodes: Tensor) -> Tensor:
        embeddings: Tensor = self.dropout(graph.prepared(self.table).index_select(1, nodes))
        return embeddings


class Stepwise:
    """Embeds by ``advance(state, snapshot, seed, **settings) -> state``, which makes it causal.

    With `attributes`, `advance` also gets the step's, under that name.
    """

    def __init__(
        self, advance: Callable[..., State], settings: Mapping[str, Any], attributes: bool = False
    ) -> None:
        self.advance, self.attributes, self.settings = advance, attributes, settings
        self.seed = current_job().seed
        self.states: dict[str, State] = {}
        self.start: State = {}

    def __call__(self, graph: Graph) -> Floats:
        if not self.states:
            self.states = learned("embeddings", lambda: self._states(graph), graph.nodes)
            if is_restoring():  # newer data that starts elsewhere goes on from where the fit ended
                *_, self.start = self.states.values()
        return np.stack([state["embedding"] for state in self._states(graph).values()])

    def _states(self, graph: Graph) -> dict[str, State]:
        """Each step's state, by a digest of all that went into it."""
        state, history, states = self.start, "", {}
        for step, snapshot in enumerate(graph.network.symmetric("log1p")):
            extra = {"attributes": graph.features[step].cpu().numpy()} if self.attributes else {}
            history = digest(history, snapshot, extra)
            if history not in self.states:  # the pasts of a link task are prefixes of each other
                seed = int(np.random.default_rng([self.seed, step]).integers(2**63))
                self.states[history] = shared(self.advance, state, snapshot, seed, **self.settings, **extra)
            state = states[history] = self.states[history]
        return states


def aligned(embedding: Floats, before: Floats) -> Floats:
    """`embedding` turned to lie as near to `before` as a rotation can (the orthogonal Procrustes problem).

    Where the two share too few directions to fix the rotation, the rest of it joins the two null spaces'
    canonical bases. A library's SVD would choose it by rounding error.
    """
    overlap = embedding.T.astype(np.float64) @ before
    (squares, left), (_, right) = eigenvectors(overlap @ overlap.T), eigenvectors(overlap.T @ overlap)
    fixed = squares > 1e-10 * squares[0]
    right[:, fixed] = overlap.T @ left[:, fixed] / np.sqrt(squares[fixed])
    turned: Floats = embedding @ (left @ right.T).astype(embedding.dtype)
    return turned
