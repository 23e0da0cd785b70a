"""Tensors drawn from the Gaussian and the Poisson factor model, at any size."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from tnbench import Count, Dataset, Floats, Fraction, InputError, Ints, Network, NonNegative, Whole

_MOST_EVENTS_A_CELL = 50


@dataclass(frozen=True)
class _Factorised:
    sources: Count = 100
    targets: Count | None = None
    """The size of a second side. Without one, the network is directed."""
    steps: Count = 10
    rank: Count = 4
    nonzeros: Count = 10_000
    overlap: Fraction = 0.05
    """The size of a node's other loadings beside that on its own factor, which is its label. At 1 the factors
    follow the model's prior, and there are no labels."""
    drift: NonNegative = 0.2
    """The standard deviation of a step of W's random walk."""
    seed: Whole = 0

    def __post_init__(self) -> None:
        if 2 * self.nonzeros > self.steps * self.sources * (self.targets or self.sources - 1):
            raise ValueError("nonzeros must be at most half of the cells")

    def _factors(self, rng: Generator) -> tuple[Ints, Floats, Floats, Floats]:
        """Each node's own factor, and U (rank, sources), V (rank, targets) and W (rank, steps)."""
        own = rng.integers(self.rank, size=self.sources + (self.targets or 0))
        u, v = (
            rng.standard_normal((self.rank, len(side)))
            * np.where(np.arange(self.rank)[:, None] == side, 1, self.overlap)
            for side in (own[: self.sources], own[-(self.targets or self.sources) :])
        )
        return own, u, v, 1 + rng.normal(0, self.drift, (self.rank, self.steps)).cumsum(axis=1)

    def _take(self, drawn: Ints) -> Ints | None:
        """The draws up to the one that fills the last cell wanted, or None if they do not fill enough."""
        if self.targets is None:
            drawn = drawn[drawn[:, 1] != drawn[:, 2]]
        shape = (self.steps, self.sources, self.targets or self.sources)
        first = np.sort(np.unique(np.ravel_multi_index(tuple(drawn.T), shape), return_index=True)[1])
        return drawn[: first[self.nonzeros - 1] + 1] if len(first) >= self.nonzeros else None

    def _dataset(self, cells: Ints, weights: Floats | None, own: Ints) -> Dataset:
        cells = cells + np.array([0, 0, self.sources if self.targets else 0])
        network = Network.from_cells(
            cells,
            1.0 if weights is None else weights,
            nodes=len(own),
            steps=self.steps,
            directed=self.targets is None,
            left=self.sources if self.targets else None,
            counts=weights is None,
        )
        linked = np.bincount(cells[:, 1:].ravel(), minlength=len(own)) > 0
        return Dataset(network, np.where(linked, own, -1) if self.overlap < 1 else None)


@dataclass(frozen=True)
class RandomGaussian(_Factorised):
    """Cells drawn uniformly, each with its Gaussian mean plus noise."""

    noise: NonNegative = 0.1

    def load(self) -> Dataset:
        rng = np.random.default_rng(self.seed)
        own, u, v, w = self._factors(rng)
        count, cells = self.nonzeros, None
        while cells is None:
            count *= 2
            cells = self._take(rng.integers([self.steps, self.sources, v.shape[1]], size=(count, 3)))
        cells = np.unique(cells, axis=0)
        means = sum(w[k, cells[:, 0]] * u[k, cells[:, 1]] * v[k, cells[:, 2]] for k in range(self.rank))
        return self._dataset(cells, rng.normal(means, self.noise, len(cells)).astype(np.float32), own)


@dataclass(frozen=True)
class RandomPoisson(_Factorised):
    """Events at rates from half-normal factors, drawn until `nonzeros` cells have one."""

    def load(self) -> Dataset:
        rng = np.random.default_rng(self.seed)
        own, u, v, w = self._factors(rng)
        modes = [np.abs(factor) for factor in (w, u, v)]
        mass = np.prod([mode.sum(axis=1) for mode in modes], axis=0)
        count, cells = self.nonzeros // 2 + self.nonzeros // 8 + 1, None
        while cells is None:
            count *= 2
            if count > 2 * _MOST_EVENTS_A_CELL * self.nonzeros:
                raise InputError("random-poisson: too few cells have a rate; lower nonzeros or raise overlap")
            parts = [
                np.column_stack(
                    [rng.choice(mode.shape[1], size, p=mode[k] / mode[k].sum()) for mode in modes]
                )
                for k, size in enumerate(rng.multinomial(count, mass / mass.sum()))
                if size
            ]
            cells = self._take(np.concatenate(parts)[rng.permutation(count)])
        return self._dataset(cells, None, own)
