"""What the block model chooses by held-out links: the number of clusters, and the discount on repeats."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.special import expit

from tnbench import Floats, Ints
from tnbench.evaluation import spectral
from tnbench.evaluation.held_out import chances, thirds
from tnbench.evaluation.louvain import louvain
from tnbench.evaluation.modularity import hardened
from tnbench_tensor.blocks.layout import Layout
from tnbench_tensor.blocks.links import Links, symmetric
from tnbench_tensor.blocks.sampler import Sampler
from tnbench_tensor.blocks.search import fixed_layout, follow, louvain_start

ENOUGH_PAIRS = 20_000
DISCOUNTS, NEUTRAL = (0.0, 0.25, 0.5, 0.75, 1.0), 0.5
PERIODS = 4
"""While k is chosen, nodes may move only between this many equal parts of the time."""
PARSIMONY = 0.1
"""One more cluster must add this share of what the average cluster adds."""
LUCK = 5.0
"""The log-likelihood by which any clusters must beat none, as the best of several tries gains a little by luck."""
INSIDE_SHARES = expit(np.linspace(-6, 6, 61))
PATIENCE = 4
MOST_ENTRIES = 2.5e7
"""No k is tried, beyond 12, at which links times k is more than this."""


def _folds(links: Links, rng: Generator) -> list[NDArray[np.bool_]]:
    """The first of the `thirds` of two passes that hold out enough pairs."""
    return list(thirds(links.cells, 2, rng))[: math.ceil(9 * ENOUGH_PAIRS / len(links.totals))]


def choose_discount(links: Links, k: int, seed: int) -> float:
    """The discount at which the test links stand out most clearly inside the clusters of the training links."""
    if len(links.totals) > 0.99 * len(links.cells) and not np.ptp(links.weights):
        return 0.0  # there is next to nothing to discount
    rng, excess = np.random.default_rng(seed), np.zeros(len(DISCOUNTS))
    versions = [links.discounted(discount) for discount in DISCOUNTS]
    for chosen in _folds(links, rng):
        held_out: NDArray[np.bool_] = np.all(chosen, axis=1)
        train, clusters = links.subset(~held_out).discounted(NEUTRAL), np.full(links.nodes, k)
        linked = np.unique(train.pairs[0])
        graph = symmetric(train.pairs[0], train.totals, links.nodes)[linked][:, linked]
        clusters[linked] = spectral.assign(spectral.embedding(graph, k), rng)
        ends = clusters[links.cells[:, 1:]]
        chance = chances(
            links.cells, versions[DISCOUNTS.index(NEUTRAL)].weights, chosen, ends, links.oriented
        ).mean(axis=1)
        gains = (np.equal(*ends[held_out].T) - chance) * (ends[held_out] < k).all(axis=1)
        excess += [each.weights[held_out] @ gains for each in versions]
    # Each sum's variance is in proportion to the dispersion times the total weight.
    scores = excess / [np.sqrt(each.weights.sum() * each.dispersion()) for each in versions]
    # A full discount keeps only which pairs are linked, and that says little where most pairs are.
    linked = np.unique(links.pairs[0])
    unlinked = 1 - len(links.totals) / math.comb(len(linked), 2)
    scores = scores[np.array(DISCOUNTS) <= unlinked + 0.05]
    return DISCOUNTS[np.flatnonzero(scores >= scores.max() - 0.02 * abs(scores.max()))[-1]]


class _Fold:
    def __init__(self, links: Links, chosen: NDArray[np.bool_], rng: Generator) -> None:
        self.links, self.chosen, self.rng = links.coarsened(PERIODS), chosen, rng
        train = links.subset(~np.all(chosen, axis=1))
        self.fixed = fixed_layout(train)
        self.changing = Layout.of(train.coarsened(PERIODS), changing=True)
        self.graph, self.solved = self.fixed.graph(), 0
        self.communities = louvain(self.graph, rng)

    def _starts(self, k: int) -> Iterator[Ints]:
        if self.solved < k:
            self.solved = max(2 * k, 12)
            self.points = spectral.embedding(self.graph, self.solved)
        yield spectral.assign(self.points[:, :k], self.rng)
        yield louvain_start(self.graph, k, self.rng, communities=self.communities)

    def test(self, k: int) -> tuple[Floats, Floats, int]:
        """The test links' weights; how much likelier than chance each is, if all links stay inside clusters; and the
        number of clusters that are not empty."""
        tried = [Sampler(self.fixed, start, k) for start in self._starts(k)]
        for sampler in tried:
            sampler.run(3, self.rng)
        links, fixed = self.links, np.zeros(self.links.nodes, np.int64)
        fixed[self.fixed.nodes] = max(tried, key=lambda sampler: sampler.evidence).clusters
        by_step = follow(self.changing, fixed, k, 1, self.rng)
        by_period = np.array([hardened(by_step(period)) for period in range(links.steps)])
        ends, test = by_period[links.cells[:, :1], links.cells[:, 1:]], np.all(self.chosen, axis=1)
        chance = chances(links.cells, links.weights, self.chosen, ends, links.oriented).mean(axis=1)
        lifts = np.equal(*ends[test].T) / chance.clip(min=1e-12)
        lifts[(ends[test] == k).any(axis=1)] = 1  # a node with no training link has no cluster
        return links.weights[test], lifts, int(np.count_nonzero(np.bincount(ends.ravel())[:k]))


def _log_likelihood(folds: list[_Fold], k: int) -> tuple[float, int]:
    """Of the test links, over that of chance, and the most clusters that a fold used.

    A link stays inside a cluster, or else follows the degrees alone.
    """
    weights, lifts, used = zip(*(fold.test(k) for fold in folds), strict=True)
    weight, lift = np.concatenate(weights), np.concatenate(lifts)
    return max(float(weight @ np.log1p(inside * (lift - 1))) for inside in INSIDE_SHARES), max(used)


def choose_k(links: Links, most: int, seed: int) -> tuple[int, dict[str, list[float]]]:
    """Tries larger and larger k until the held-out likelihood stops rising, and then those near the best."""
    rng, links = np.random.default_rng(seed), links.discounted(NEUTRAL)
    links = links.as_counts(louvain(symmetric(links.pairs[0], links.totals, links.nodes), rng))
    dispersion = links.dispersion()
    folds = [_Fold(links, chosen, rng) for chosen in _folds(links, rng)]
    most = min(
        most, max(12, int(MOST_ENTRIES / len(links.cells))), *(len(fold.fixed.nodes) for fold in folds)
    )
    scores, k = {1: 0.0}, 2

    def criteria() -> dict[int, float]:
        return {k: round((scores[k] - LUCK * (k > 1)) * k**-PARSIMONY, 6) for k in sorted(scores)}

    def best() -> int:
        return max(criteria(), key=criteria().__getitem__)

    def score(k: int) -> None:
        value, used = _log_likelihood(folds, k)
        for count in {k, max(used, 2)}:  # a fit that leaves clusters empty is also one with fewer
            scores[count] = max(scores.get(count, -np.inf), value / dispersion)

    while folds and k <= most and sum(tried > best() for tried in scores) < PATIENCE:
        score(k)
        k = max(k + 1, min(round(k * (1.2 if len(folds) > 1 else 1.3)), most))
    # The gaps beside the best are halved until they close.
    while gaps := [
        (best() + k) // 2 for k in _beside(best(), sorted(scores)) if abs(k - best()) > 1 + best() // 40
    ]:
        score(gaps[0])
    likelihoods = [scores[k] for k in sorted(scores)]
    return best(), {
        "k": [*criteria()],
        "held_out_log_likelihood": likelihoods,
        "score": [*criteria().values()],
    }


def _beside(k: int, tried: list[int]) -> list[int]:
    return tried[max(tried.index(k) - 1, 0) : tried.index(k) + 2]
