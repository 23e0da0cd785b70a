"""The fit: fixed memberships from several starts, and then changing ones from those."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.optimize import linear_sum_assignment

from tnbench import Floats, Ints, Sparse
from tnbench.evaluation import spectral
from tnbench.evaluation.louvain import louvain
from tnbench.evaluation.trajectories import Trajectories
from tnbench_tensor.blocks.layout import Layout
from tnbench_tensor.blocks.links import Links
from tnbench_tensor.blocks.merging import merge_in_time, merged_to, split_off
from tnbench_tensor.blocks.rates import Rates
from tnbench_tensor.blocks.sampler import SWEEPS, Sampler

BUDGET = 4.5e9
"""The most `Layout.work` that each stage takes, unless its least number of rounds needs more."""
TRIAL_ROUNDS, FIXED_ROUNDS, CHANGING_ROUNDS = 6, 15, 42
START_BUDGET, MOST_STARTS = 4e7, 12
MOST_SPLITS, SPARE = 6, 0.05
"""A cluster is spare if it has less than this share of the mean size."""
CROWDED, LEAD = 1.6, 1.25
"""With this many communities for each cluster, a start from Louvain needs this many times the merit of the others."""
SUM_SHARE, STILL = 0.1, 0.01
CLOSE, MOST_POOLED = 0.01, 3
"""The starts whose merit is within this share of the best are pooled."""


@dataclass(frozen=True, eq=False)
class Posterior:
    overall: Floats
    """(nodes, k): the posterior if no node ever moves."""
    by_step: Trajectories | None
    link_clusters: Ints
    """(links, 2): the likeliest cluster of each link's ends, at its step."""


def fit(links: Links, k: int, start: Ints, rng: Generator) -> Posterior:
    """`start` has a cluster for each node, and is one of several that are tried."""
    links = links.as_counts(start)
    overall = _fixed(links, k, start, rng)
    if links.steps == 1 or k == 1:
        return Posterior(overall, None, overall.argmax(axis=1)[links.cells[:, 1:]])
    layout = Layout.of(links, changing=True)
    by_step = follow(layout, overall.argmax(axis=1), k, _rounds(layout, k, 6, CHANGING_ROUNDS) // 6, rng)
    return Posterior(overall, by_step, _likeliest(by_step.shares)[layout.ends])


def follow(layout: Layout, fixed: Ints, k: int, rounds: int, rng: Generator) -> Trajectories:
    """Changing memberships, in six times `rounds`, of which the first half is burn-in.

    A cluster that lives for only some steps may be missing from the nodes' `fixed` clusters, and no move of one
    node brings it back. So while a cluster is spare, splits are proposed, unless the network is very large.
    """

    def settled(clusters: Ints) -> Sampler:
        sampler = Sampler(layout, clusters, k)
        merge_in_time(sampler)
        sampler.run(rounds, rng)
        merge_in_time(sampler)
        return sampler

    sampler, tried = settled(fixed[layout.nodes]), set[int]()
    if SWEEPS * layout.work(k) < BUDGET / CHANGING_ROUNDS:
        for _ in range(MOST_SPLITS):
            sizes = np.bincount(sampler.clusters, minlength=k)
            spare = sizes.min() < SPARE * sizes.mean()
            if not spare or (split := split_off(sampler, int(sizes.argmin()), tried, rng)) is None:
                break
            if _joint(other := settled(split)) > _joint(sampler) + 10:
                tried.discard(int(sampler.clusters[split != sampler.clusters][0]))  # it may divide again
                sampler = other
    sampler.run(rounds, rng)
    merge_in_time(sampler)
    # Where hardly any node moves, there is little left to learn.
    moving = np.diff(sampler.clusters)[np.diff(layout.nodes) == 0].astype(bool)
    rounds = -(-rounds // 3) if moving.sum() < STILL * len(moving) else rounds
    sampler.run(rounds, rng)
    shares = sampler.posterior(3 * rounds, rng)
    return Trajectories(len(fixed), layout.nodes, layout.sites.periods, shares, sampler.hazards.cumsum())


def _joint(sampler: Sampler) -> float:
    """The log-probability of links and paths, where each step has a matrix of moves of its own.

    The sampler's own prior treats moves as independent, and so charges too much for a split or a merge.
    """
    layout, clusters, k = sampler.layout, sampler.clusters, sampler.k
    before = np.roll(clusters, 1)
    before[layout.sites.node_bounds[:-1]] = k
    rows = layout.sites.periods * (k + 1) + before
    moves, leaving = (np.unique(keys, return_counts=True)[1] for keys in (rows * k + clusters, rows))
    return round(sampler.rates.log_likelihood + float(moves @ np.log(moves) - leaving @ np.log(leaving)), 6)


def _likeliest(shares: Sparse) -> Ints:
    """The largest entry's column in each row. scipy's own `argmax` loops in Python."""
    largest = np.repeat(np.maximum.reduceat(shares.data, shares.indptr[:-1]), np.diff(shares.indptr))
    return np.maximum.reduceat(np.where(shares.data == largest, shares.indices, 0), shares.indptr[:-1])


def _rounds(layout: Layout, k: int, least: int, most: int) -> int:
    return int(np.clip(BUDGET / (SWEEPS * layout.work(k)), least, most))


def louvain_start(
    graph: Sparse, k: int, rng: Generator, resolution: float = 1.0, communities: Ints | None = None
) -> Ints:
    """Louvain's `communities`, merged into k. While there are too few, the resolution is raised."""
    communities = louvain(graph, rng, resolution) if communities is None else communities
    while communities.max() + 1 < k and resolution < 20:
        resolution *= 1.5
        communities = louvain(graph, rng, resolution)
    return merged_to(k, graph, communities)


def fixed_layout(links: Links) -> Layout:
    """Rates that follow each step's degrees cannot tell apart two groups that are never active together.

    So the sum of the steps has a small say too.
    """
    return Layout.of(links.with_sum(SUM_SHARE) if links.steps > 1 else links, changing=False)


def _trials(layout: Layout, k: int, start: Ints, rng: Generator) -> list[tuple[float, Sampler]]:
    """Short fits from several starts, each with its merit, the best first.

    The merit is the likelihood with one density for all clusters. With densities of their own, a fit would gain by
    joining two groups and giving their spare cluster to some tight circle of friends.
    """
    rounds = _rounds(layout, 4 * k, 2, TRIAL_ROUNDS)

    def trial(clusters: Ints) -> tuple[float, Sampler]:
        sampler = Sampler(layout, clusters, k)
        sampler.run(rounds, rng)
        return round(Rates.estimate(layout, sampler.clusters, k, uniform=True).log_likelihood, 6), sampler

    tried = [trial(start[layout.nodes])]
    more = int(np.clip(START_BUDGET / (SWEEPS * rounds * layout.work(k)), 2, MOST_STARTS)) - 1
    graph = layout.graph(tried[0][1].rates.step_weights)  # the first fit knows which steps matter
    if more > 1:
        points = spectral.embedding(graph, k)
        tried += [trial(spectral.assign(points, rng)) for _ in range(1 + more // 5)]
    communities = louvain(graph, rng)
    merged = [trial(louvain_start(graph, k, rng, communities=communities))]
    shares = np.bincount(communities, graph.sum(axis=1)) / graph.sum()
    if 1 / (shares @ shares) < CROWDED * k:
        merged += [trial(louvain_start(graph, k, rng, 2 - each % 2)) for each in range(more - len(tried))]
    elif merged[0][0] < LEAD * max(merit for merit, _ in tried):
        # Each cluster must hold several communities. Then the likelihood favours unions of equal size, related or
        # not, while eigenvectors follow how the communities are linked. So those win unless they have failed.
        merged = []
    return sorted(tried + merged, key=lambda each: -each[0])


def _fixed(links: Links, k: int, start: Ints, rng: Generator) -> Floats:
    layout = fixed_layout(links)
    tried = _trials(layout, k, start, rng)
    # Fits that are about as good as the best are pooled, so that the result shows where they disagree.
    pooled = [sampler for merit, sampler in tried[:MOST_POOLED] if tried[0][0] - merit <= CLOSE * abs(merit)]
    rounds = max(_rounds(layout, 2 * k, 3, FIXED_ROUNDS) // len(pooled) // 3, 1)
    total = np.zeros((len(layout.nodes), k), np.float32)
    for sampler in pooled:
        sampler.run(rounds, rng)
        shares = sampler.posterior(2 * rounds, rng).toarray()
        overlaps = np.round(total.T.astype(np.float64) @ shares, 4)
        total += shares[:, linear_sum_assignment(overlaps, maximize=True)[1]]
    memberships = np.zeros((links.nodes, k), np.float32)
    memberships[layout.nodes] = total / len(pooled)
    return memberships
