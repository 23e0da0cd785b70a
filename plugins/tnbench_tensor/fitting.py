"""The stopping rule that all solvers share."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from tnbench import current_job
from tnbench_tensor.cells import Factors

PATIENCE = 3


class Solver(Protocol):
    @property
    def factors(self) -> Factors: ...

    def sweep(self) -> float:
        """Improves the factors, and returns their objective."""


@dataclass(frozen=True, eq=False)
class Fit:
    factors: Factors
    objective: list[float]
    """One value for each sweep."""
    converged: bool

    def record(self) -> None:
        current_job().facts.update(
            objective=self.objective[-1], sweeps=len(self.objective), converged=self.converged
        )


def converge(solver: Solver, sweeps: int, tolerance: float) -> Fit:
    """Sweeps until the objective has moved by less than `tolerance` of itself three times running."""
    objective: list[float] = []
    calm = 0
    while len(objective) < sweeps and calm < PATIENCE:
        value = solver.sweep()
        if not np.isfinite(value):
            raise FloatingPointError(f"the objective is {value} after sweep {len(objective) + 1}")
        calm = calm + 1 if objective and abs(objective[-1] - value) < tolerance * abs(value) else 0
        objective.append(value)
    return Fit(solver.factors, objective, calm == PATIENCE)
