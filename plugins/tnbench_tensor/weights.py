"""From factors to the weights of links."""

from dataclasses import dataclass, field

import numpy as np

from tnbench import Floats, Ints
from tnbench_tensor.cells import Factors, predicted
from tnbench_tensor.tensor import index_of


@dataclass(frozen=True)
class Scale:
    """The model fits ``(weight - offset) / unit``."""

    lowest: float
    highest: float
    offset: float = 0.0
    unit: float = 1.0
    truncated: bool = False
    """Whether the weights are counts that are known to be positive."""

    def inward(self, weights: Floats) -> Floats:
        return (weights - self.offset) / self.unit

    def outward(self, values: Floats) -> Floats:
        """A product of factors is unbounded where few links pin it down, so it is kept to the range seen."""
        if self.truncated:
            values = values / -np.expm1(-values)
        return np.clip(values * self.unit + self.offset, self.lowest, self.highest)


@dataclass(frozen=True, eq=False)
class FactorWeights:
    factors: Factors = field(repr=False)
    scale: Scale
    objective: list[float]
    steps: int
    directed: bool
    left: int | None

    @property
    def signatures(self) -> Floats:
        """(steps, components): W, with the scale of U and V."""
        u, v, w = self.factors
        scaled = w * np.linalg.norm(u, axis=0) * np.linalg.norm(v, axis=0) * self.scale.unit
        return np.asarray(scaled[np.arange(self.steps).clip(max=len(w) - 1)])

    def __call__(self, cells: Ints) -> Floats:
        index = index_of(cells, self.left)
        index[2] = index[2].clip(
            max=len(self.factors[2]) - 1
        )  # a static model has one step, and newer data has more
        values = predicted(self.factors, index).astype(np.float64)
        if not self.directed and self.left is None:
            values = (values + predicted(self.factors, index[[1, 0, 2]])) / 2
        return self.scale.outward(values)
