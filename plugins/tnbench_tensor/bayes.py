"""The fully Bayesian Poisson model, by mean-field variational inference."""

from dataclasses import dataclass

import numpy as np
from scipy.special import digamma, gammaln

from tnbench import Floats
from tnbench_tensor.cells import Factors, column_sums, predicted
from tnbench_tensor.exposure import FLOOR, Exposure

VAGUE = 0.01
"""The shape and the rate of the prior on each component's relevance."""


@dataclass(frozen=True, eq=False)
class Gamma:
    """Independent Gamma variables, by the two expectations that the updates need and their summed entropy."""

    mean: Floats
    log: Floats
    entropy: float = 0.0

    @classmethod
    def of(cls, shape: Floats, rate: Floats) -> "Gamma":
        psi, log_rate = digamma(shape), np.log(rate)
        entropy = np.sum(shape * (1 - psi) + psi + gammaln(shape) - log_rate, dtype=np.float64)
        return cls(shape / rate, psi - log_rate, float(entropy))

    @classmethod
    def at(cls, value: Floats) -> "Gamma":
        return cls(value, np.log(value))

    def log_prior(self, shape: float, parent: "Gamma") -> float:
        """The expected log density under ``Gamma(shape, rate = shape * parent)``."""
        terms = shape * (parent.log - parent.mean * self.mean) + (shape - 1) * self.log
        return float(np.sum(terms, dtype=np.float64) + terms.size * (shape * np.log(shape) - gammaln(shape)))

    def delayed(self) -> "Gamma":
        """Each row's predecessor. That of the first is 1."""
        return Gamma(np.insert(self.mean[:-1], 0, 1, axis=0), np.insert(self.log[:-1], 0, 0, axis=0))


class Bayes:
    """Each sweep updates every posterior once, and none lowers the evidence bound."""

    def __init__(
        self, exposure: Exposure, shape: float, smoothing: float, relevance: bool, start: Factors
    ) -> None:
        """With `relevance` each component has a prior rate of its own; without, all share one."""
        self.shared = not relevance
        self.exposure, self.shape, self.smoothing = exposure, shape, smoothing
        self.seen = exposure.tensor.seen
        self.posteriors = [
            Gamma.at(np.maximum(factor, FLOOR, dtype=np.float32, order="C")) for factor in start
        ]
        self.constant = float(gammaln(self.seen.values.astype(np.float64) + 1).sum())
        self._update_parents()
        self._likelihood()

    @property
    def factors(self) -> Factors:
        return [posterior.mean for posterior in self.posteriors]

    def sweep(self) -> float:
        """Returns the negative evidence bound."""
        for mode in (0, 1):
            rate = self.shape * self.relevance.mean + self.exposure.of(self.factors, mode)
            self.posteriors[mode] = Gamma.of(self.shape + self.counts[mode], rate)
        ties, sums = np.full_like(self.links.mean, 2), self.links.mean.copy()
        ties[-1] = 1
        sums[:-1] += self.links.mean[1:]
        rate = self.smoothing * sums + self.exposure.of(self.factors, 2)
        self.posteriors[2] = Gamma.of(self.smoothing * ties + self.counts[2], rate)
        self._update_parents()
        return -self._likelihood() - self._priors()

    def _update_parents(self) -> None:
        """The relevance of each component, and the variables that link each step of W to the one before."""
        u, v, w = self.posteriors
        sizes = column_sums(u.mean) + column_sums(v.mean)
        entries = np.full_like(sizes, len(u.mean) + len(v.mean))
        shape, rate = (
            (VAGUE + self.shape * (part.sum(keepdims=True) if self.shared else part)).astype(np.float32)
            for part in (entries, sizes)
        )
        self.relevance = Gamma.of(shape, rate)
        self.links = Gamma.of(
            np.full_like(w.mean, 2 * self.smoothing), self.smoothing * (w.mean + w.delayed().mean)
        )

    def _likelihood(self) -> float:
        geometric = [np.maximum(np.exp(posterior.log), FLOOR) for posterior in self.posteriors]
        self.counts, rates = self.seen.allocate(geometric)
        value = float(np.sum(self.seen.values * np.log(rates), dtype=np.float64)) - self.constant
        if self.exposure.truncated:
            value -= self.exposure.truncate(predicted(self.factors, self.seen.index))
        return value - float(np.sum(self.factors[2] * self.exposure.of(self.factors, 2), dtype=np.float64))

    def _priors(self) -> float:
        u, v, w = self.posteriors
        return (
            sum(side.log_prior(self.shape, self.relevance) for side in (u, v))
            + self.relevance.log_prior(VAGUE, Gamma.at(np.ones(1)))
            + w.log_prior(self.smoothing, self.links)
            + self.links.log_prior(self.smoothing, w.delayed())
            + sum(part.entropy for part in (u, v, w, self.relevance, self.links))
        )
