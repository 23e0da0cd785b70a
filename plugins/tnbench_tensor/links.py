"""Link prediction from a factorisation of which pairs are linked."""

from dataclasses import dataclass, field

import numpy as np
from numpy.random import Generator

from tnbench import Examples, Floats, Ints, LinkPredictor, Network, calibrated, learned
from tnbench_tensor import starts
from tnbench_tensor.cells import Factors
from tnbench_tensor.factorisation import Factorisation
from tnbench_tensor.tensor import Tensor

FOLD_IN_SWEEPS = 10
FRESH_SHARE = 0.05


@dataclass(eq=False)
class Forecast:
    """Scores the step after `past`.

    A random walk's forecast is its last value, but the fit may not have seen the last step, nor the nodes that are
    new in it. So the factors first take a few sweeps on one slice: `past`, summed with the older steps fading.
    """

    model: Factorisation
    factors: Factors
    seed: int
    latest: tuple[Network, tuple[Floats, Floats]] | None = field(default=None, init=False, repr=False)
    """The last past that was asked about, with its `_sides`."""

    def __call__(self, past: Network, pairs: Ints) -> Floats:
        sources, targets = self._sides(past)
        return np.asarray(np.einsum("nk,nk->n", sources[pairs[:, 0]], targets[pairs[:, 1]]))

    def rows(self, past: Network, sources: Ints) -> Floats:
        left, right = self._sides(past)
        return left[sources] @ right.T

    def _sides(self, past: Network) -> tuple[Floats, Floats]:
        """Two rows for each node, whose inner product is a pair's score."""
        if self.latest is None or self.latest[0] is not past:
            u, v, w = (factor.astype(np.float64) for factor in self._folded_in(past))
            u = u * w
            if past.bipartite:
                u, v = np.pad(u, [(0, len(v)), (0, 0)]), np.pad(v, [(len(u), 0), (0, 0)])
            self.latest = past, (u, v) if past.directed else (np.hstack([u, v]), np.hstack([v, u]))
        return self.latest[1]

    def _folded_in(self, past: Network) -> Factors:
        u, v, w = self.factors
        start = [u, v, w[[min(past.steps, len(w)) - 1]]]
        recent = past.summed("presence", self.model.memory, symmetric=False).copy()
        recent.data[recent.data < 1e-12] = 0
        recent.eliminate_zeros()
        if not recent.nnz:
            return start
        # The slice gets the weight of all the fitted steps, so that the priors count as much as they did.
        tensor = Tensor.of(past, [recent * len(w)], zeros=True)
        # No update leaves 0, which is where the fit has put unseen nodes and unused components.
        fresh = starts.plain(tensor, w.shape[1], np.random.default_rng(0))
        start = [old + FRESH_SHARE * new for old, new in zip(start, fresh, strict=True)]
        solver = self.model.solver_for(tensor, start, np.random.default_rng(self.seed), plain=True)
        for _ in range(FOLD_IN_SWEEPS):
            solver.sweep()
        return solver.factors


@dataclass(frozen=True)
class LinkFactorisation(Factorisation):
    def fit_links(self, network: Network, examples: Examples, rng: Generator) -> LinkPredictor:
        self.refuse(self.clustering_only, "links")

        def learn() -> tuple[Factors, int]:
            fit = self.fit_plain(Tensor.of(network, network.strengths("presence"), zeros=True), rng)
            return fit.factors, int(rng.integers(2**32))

        return calibrated(Forecast(self, *learned("factors", learn, network.nodes)), network, examples.valid)
