"""Stochastic gradient descent, for either MAP objective."""

from typing import Protocol

import numpy as np
from numpy.random import Generator

from tnbench import Floats
from tnbench_tensor.cells import Cells, Factors

BATCHES = 8
MOMENTUM, MEMORY = 0.9, 0.99
SLOWDOWN = 0.7


class Loss(Protocol):
    seen: Cells

    @property
    def factors(self) -> Factors: ...

    def objective(self) -> float: ...

    def gradient(self, batch: Cells) -> Factors:
        """An unbiased estimate from some of the links."""

    def move(self, mode: int, direction: Floats, rates: Floats) -> None: ...


class Descent:
    """Adam. A sweep visits each link once, and the learning rate falls after a sweep that did harm."""

    def __init__(self, loss: Loss, learning_rate: float, rng: Generator) -> None:
        self.loss, self.learning_rate, self.rng = loss, learning_rate, rng
        self.moments: dict[int, tuple[Floats, Floats]] = {}
        self.moves, self.last = 0, np.inf

    @property
    def factors(self) -> Factors:
        return self.loss.factors

    def sweep(self) -> float:
        seen = self.loss.seen
        batches = min(BATCHES, len(seen))
        parts = self.rng.permutation(len(seen)) % batches
        for part in range(batches):
            self.moves += 1
            for mode, gradient in enumerate(self.loss.gradient(seen.subset(parts == part))):
                mean, square = self.moments.get(mode, (0, 0))
                mean = MOMENTUM * mean + (1 - MOMENTUM) * gradient
                square = MEMORY * square + (1 - MEMORY) * gradient**2
                self.moments[mode] = mean, square
                rates = self.learning_rate / (np.sqrt(square / (1 - MEMORY**self.moves)) + 1e-8)
                self.loss.move(mode, mean / (1 - MOMENTUM**self.moves), rates)
        objective = self.loss.objective()
        if objective > self.last:
            self.learning_rate *= SLOWDOWN
        self.last = objective
        return objective
