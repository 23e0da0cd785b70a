"""What the tensor models share: their parameters, and the way from a task's question to a fit and back."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.random import Generator

from tnbench import (
    Count,
    Floats,
    Fraction,
    Ints,
    Network,
    NonNegative,
    Sparse,
    Unsuitable,
    current_job,
    learned,
    shared,
)
from tnbench_tensor import starts
from tnbench_tensor.blocks import selection
from tnbench_tensor.blocks.links import Links
from tnbench_tensor.cells import Factors
from tnbench_tensor.fitting import Fit, Solver, converge
from tnbench_tensor.memberships import FactorMemberships, Readout, positive_parts
from tnbench_tensor.tensor import Tensor
from tnbench_tensor.weights import FactorWeights, Scale

NO_LINKS = "there are no links to fit"
DEFAULT_RANK = 20
WORK = 5e9
MOST_CLUSTERS = 200
"""The largest k that is tried."""


@dataclass(frozen=True)
class Factorisation(ABC):
    rank: Count | None = None
    """By default k for clustering, and 20 for the other tasks."""
    restarts: Count = 1
    sweeps: Count = 500
    """Unless it is set, a very large network gets fewer: `WORK` over its cells times the rank, but at least 50."""
    tolerance: NonNegative = 1e-5
    weighting: Literal["raw", "log1p", "presence"] = "log1p"
    degrees: bool = True
    start: Literal["spectral", "random"] = "spectral"
    memory: Fraction = 0.5
    """The weight of a step's links one step away: in a step's memberships, and in forecasts."""

    savable: ClassVar[bool] = True
    clustering_only: ClassVar[tuple[str, ...]] = ("weighting", "degrees", "start")

    @abstractmethod
    def solver_for(
        self, tensor: Tensor, start: Factors, rng: Generator, *, plain: bool, counts: bool = False
    ) -> Solver:
        """A `plain` solver leaves out what serves only clustering. `counts` says that the values are counts."""

    @abstractmethod
    def scale_for(self, network: Network, weights: Floats) -> Scale:
        """How to bring link weights to the model's own scale."""

    def prepared(self, network: Network, tensor: Tensor) -> Tensor:
        """The tensor to cluster, in a unit that the priors suit."""
        values = tensor.seen.values
        return (
            tensor if network.counts and self.weighting == "raw" else tensor.holding(values / values.mean())
        )

    @property
    def background_share(self) -> float:
        """The part of the weight that a background component starts with, if there is one."""
        return 0.0

    @property
    def prunes(self) -> bool:
        return False

    def snapshots(self, network: Network) -> list[Sparse]:
        return network.strengths(self.weighting)

    def visible(self, network: Network) -> Tensor:
        """The links with their weights as they are, and nothing else observed."""
        return Tensor.of(network, network.snapshots, zeros=False)

    def links(self, network: Network) -> Links:
        links = Links.of(network, self.snapshots(network))
        if not len(links.cells):
            raise Unsuitable(NO_LINKS)
        return links

    def choose_k(self, network: Network, rng: Generator) -> tuple[int, dict[str, list[float]]]:
        """The number of clusters that best explains held-out pairs of nodes, and each number's score.

        It depends on the run's seed and not on `rng`, so that the folds of a run compute it once.
        """
        if self.rank and not self.prunes:
            return min(self.rank, network.nodes), {}
        most = self.rank or MOST_CLUSTERS
        return shared(selection.choose_k, self.links(network), most, current_job().seed)

    def rank_for(self, network: Network, k: int, rng: Generator) -> int:
        return self.choose_k(network, rng)[0] if self.prunes else self.rank or k

    def fit_clusters(self, network: Network, k: int, rng: Generator) -> FactorMemberships:
        rank = self.rank_for(network, k, rng)
        fit, readout = self.factorised(network, rank, rng)
        readout = readout.pruned() if self.prunes else readout
        signatures = self.in_time(network, readout.signatures())
        fields = {"used_k": self.used(k), "objective": fit.objective, "signatures": signatures}
        return self.read(network, readout, fields)

    def in_time(self, network: Network, signatures: Floats) -> Floats:
        """The signatures at the network's steps, from those at the model's."""
        return signatures

    def used(self, k: int) -> bool:
        """Whether the number of clusters follows from k, and so is at most k."""
        return not self.prunes and (self.rank or k) <= k

    def factorised(self, network: Network, rank: int, rng: Generator) -> tuple[Fit, Readout]:
        tensor = require_links(Tensor.of(network, self.snapshots(network), zeros=True))
        tensor = tensor.holding(tensor.seen.values.astype(np.float32))
        prepared = self.prepared(network, tensor)
        fit = self._best(
            rank * len(tensor.seen),
            lambda: self.solver_for(prepared, self._start(prepared, rank, rng), rng, plain=False),
        )
        fit.record()
        return fit, Readout(tensor, positive_parts(fit.factors), rank, memory=self.memory)

    def _best(self, size: int, solver: Callable[[], Solver]) -> Fit:
        sweeps = (
            self.sweeps if self.changed("sweeps") else min(self.sweeps, max(int(WORK / max(size, 1)), 50))
        )
        fits = (converge(solver(), sweeps, self.tolerance) for _ in range(self.restarts))
        return min(fits, key=lambda fit: fit.objective[-1])

    def _start(self, tensor: Tensor, rank: int, rng: Generator) -> Factors:
        draw = starts.spectral_shares if self.start == "spectral" else starts.random_shares
        return starts.from_shares(tensor, draw(tensor, rank, rng), self.background_share)

    def read(self, network: Network, readout: Readout, fields: dict[str, Any]) -> FactorMemberships:
        return FactorMemberships(readout.overall(), self.by_step(readout), **fields)

    def by_step(self, readout: Readout) -> Readout | None:
        return readout if readout.tensor.shape[2] > 1 else None

    def fit_weights(self, network: Network, unknown: Ints, rng: Generator) -> FactorWeights:
        """Only the visible links are observed, so the `unknown` cells need no correction."""
        self.refuse((*self.clustering_only, "memory"), "edge-weights")

        def learn() -> tuple[Factors, dict[str, Any], list[float]]:
            tensor = require_links(self.visible(network))
            scale = self.scale_for(network, tensor.seen.values)
            fit = self.fit_plain(tensor.holding(scale.inward(tensor.seen.values)), rng, scale.truncated)
            return fit.factors, vars(scale), fit.objective

        factors, scale, objective = learned("factors", learn, network.nodes)
        return FactorWeights(
            factors, Scale(**scale), objective, network.steps, network.directed, network.left
        )

    def fit_plain(self, tensor: Tensor, rng: Generator, counts: bool = False) -> Fit:
        rank = self.rank or DEFAULT_RANK
        fit = self._best(
            rank * len(tensor.seen),
            lambda: self.solver_for(tensor, starts.plain(tensor, rank, rng), rng, plain=True, counts=counts),
        )
        fit.record()
        return fit

    def changed(self, *names: str) -> list[str]:
        return [name for name in names if getattr(self, name) != getattr(type(self), name)]

    def refuse(self, names: tuple[str, ...], task: str) -> None:
        if changed := self.changed(*names):
            raise Unsuitable(f"{changed[0]} has no effect on {task}")

    def require(self, condition: bool, what: str, *names: str) -> None:
        if not condition and (changed := self.changed(*names)):
            raise ValueError(f"{changed[0]} has no effect without {what}")


def require_links(tensor: Tensor) -> Tensor:
    if not len(tensor.seen):
        raise Unsuitable(NO_LINKS)
    return tensor
