"""The Poisson model's MAP objective, with its multiplicative sweep and its gradient."""

from dataclasses import dataclass

import numpy as np

from tnbench import Floats
from tnbench_tensor import kernels, walk
from tnbench_tensor.cells import Cells, Factors, column_sums
from tnbench_tensor.exposure import FLOOR, Exposure


@dataclass(frozen=True)
class PoissonPrior:
    precision: float
    """Of the half-normal prior on U and V, unless `relevance` has it learnt."""
    smoothing: float
    """The precision of W's random walk."""
    relevance: tuple[float, float] | None = None
    """The shape and the rate of the Gamma prior on each component's own precision."""
    exclusivity: float = 0.0
    background: bool = False
    """Whether the last component keeps the shape that it starts with in U and V."""


def _roots(square: Floats, linear: Floats, counts: Floats) -> Floats:
    """The minimum of the bound that a multiplicative update makes. It is written over `counts`."""
    square, linear = (np.atleast_2d(term).astype(counts.dtype, copy=False) for term in (square, linear))
    kernels.positive_roots(square, linear, counts, FLOOR, counts)
    return counts


class Poisson:
    """Each sweep shares out the links once, and then minimises the resulting bound in U, V and W in turn."""

    def __init__(self, exposure: Exposure, prior: PoissonPrior, start: Factors) -> None:
        self.exposure, self.prior = exposure, prior
        self.seen = exposure.tensor.seen
        self.factors = [np.maximum(factor, FLOOR, dtype=np.float32, order="C") for factor in start]
        self.slopes = [np.ones_like(factor) for factor in self.factors[:2]] if prior.exclusivity else []
        values = self.seen.values.astype(np.float64)
        self.constant = float(values @ np.log(values) - values.sum())
        self.objective()

    def sweep(self) -> float:
        for mode in (0, 1):
            self._update_nodes(mode)
        self._update_steps()
        return self.objective(walk.rebalance(self.factors, self.precision, self.prior.smoothing))

    def _update_nodes(self, mode: int) -> None:
        linear, counts, old = self._linear(mode), self.counts[mode], self.factors[mode]
        if not self.prior.background:
            self.factors[mode] = _roots(self.precision, linear, counts)
            return
        terms = self.precision * column_sums(old, old), column_sums(old, linear), column_sums(counts)
        scale = _roots(terms[0], terms[1], terms[2][None].astype(old.dtype))[0, -1]
        self.factors[mode] = _roots(self.precision, linear, counts)
        self.factors[mode][:, -1] = np.maximum(scale * old[:, -1], FLOOR)

    def _update_steps(self) -> None:
        """Even rows, then odd ones: given its neighbours, a row has a closed form."""
        linear, w, smoothing = self._linear(2), self.factors[2], self.prior.smoothing
        for parity in (0, 1):
            count, sums = walk.neighbours(w)
            best = _roots(
                smoothing * count * np.ones_like(w), linear - smoothing * sums, self.counts[2].copy()
            )
            w[parity::2] = best[parity::2]

    def _linear(self, mode: int) -> Floats:
        """The slope of the summed rates, and of the tangent to the concave overlap penalty."""
        if not self.slopes:
            return self.exposure.of(self.factors, mode)
        halves = []
        for side, slopes in enumerate(self.slopes):
            if side == mode:
                halves.append(slopes * self.exposure.of(self.factors, mode))
            else:
                tilted = [slopes * factor if m == side else factor for m, factor in enumerate(self.factors)]
                halves.append(self.exposure.of(tilted, mode))
        mean: Floats = 0.5 * (halves[0] + halves[1])
        return mean

    def objective(self, sizes: Floats | None = None) -> float:
        """The generalised KL divergence plus the penalties. It also sets up the bound for the next sweep."""
        self.counts, rates = self.seen.allocate(self.factors)
        value = self.constant + (self.exposure.truncate(rates) if self.exposure.truncated else 0.0)
        value -= float(np.sum(self.seen.values * np.log(rates, out=rates), dtype=np.float64))
        u, v, w = self.factors
        value += column_sums(w, self.exposure.of(self.factors, 2)).sum() + self._overlap()
        sizes = (column_sums(u, u) + column_sums(v, v)) / 2 if sizes is None else sizes
        return float(value + self._shrinkage(sizes) + self.prior.smoothing * walk.roughness(w))

    def _overlap(self) -> float:
        clusters, strength = self.factors[0].shape[1] - self.prior.background, self.prior.exclusivity
        return (
            sum(
                kernels.overlap_slopes(
                    self.factors[side], self.exposure.of(self.factors, side), clusters, strength, out
                )
                for side, out in enumerate(self.slopes)
            )
            / 2
        )

    def _shrinkage(self, sizes: Floats) -> float:
        if self.prior.relevance is None:
            self.precision: Floats = np.full(len(sizes), self.prior.precision)
            return float(self.precision @ sizes)
        shape, rate = self.prior.relevance
        weight = (len(self.factors[0]) + len(self.factors[1])) / 2 + shape - 1
        self.precision = weight / (sizes + rate)
        return float(weight * np.log1p(sizes / rate).sum())

    def gradient(self, batch: Cells) -> Factors:
        """In the logarithms of the factors, so that no step can put a component at 0, where it would stay."""
        counts, _ = batch.allocate(self.factors)
        u, v, w = self.factors
        priors = self.precision * u, self.precision * v, self.prior.smoothing * walk.gradient(w)
        gradients = [
            factor * (self._linear(mode) + priors[mode]) - len(self.seen) / len(batch) * counts[mode]
            for mode, factor in enumerate(self.factors)
        ]
        if self.prior.background:
            for gradient in gradients[:2]:
                gradient[:, -1] = gradient[:, -1].sum()
        return gradients

    def move(self, mode: int, direction: Floats, rates: Floats) -> None:
        moved = self.factors[mode] * np.exp(-rates * direction)
        self.factors[mode] = np.maximum(moved, FLOOR, dtype=np.float32)
