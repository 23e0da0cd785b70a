"""Moves of whole clusters, which a sampler that moves one node at a time would not find."""

import numpy as np
from numpy.random import Generator
from scipy.special import xlogy

from tnbench import Floats, Ints, Sparse
from tnbench.evaluation import spectral
from tnbench.evaluation.modularity import modularity
from tnbench.graphs import indicator
from tnbench_tensor.blocks.links import pairs_of, symmetric
from tnbench_tensor.blocks.rates import Rates, table
from tnbench_tensor.blocks.sampler import Sampler

MOST_MERGED, MOST_SPLIT = 200, 12


def merged_to(k: int, graph: Sparse, clusters: Ints) -> Ints:
    """At most k clusters, by merging the pair that costs the least modularity, again and again.

    Beyond the `MOST_MERGED` largest, clusters are handed out in turn, and left to the sampler.
    """
    members = indicator(clusters)
    between = members.T @ graph @ members
    volumes = between.sum(axis=1)
    largest = np.argsort(-volumes, kind="stable")[: max(MOST_MERGED, 2 * k)]
    gains = between[largest][:, largest].toarray() - np.outer(
        volumes[largest], volumes[largest] / volumes.sum()
    )
    gains = np.round(gains / volumes.sum() * 2**40)  # whole numbers, so that rounding error settles no tie
    np.fill_diagonal(gains, -np.inf)
    into = np.arange(len(largest))
    for _ in range(len(largest) - k):
        kept, gone = np.unravel_index(gains.argmax(), gains.shape)
        gains[kept] = gains[:, kept] = gains[kept] + gains[gone]
        gains[gone] = gains[:, gone] = -np.inf
        into[into == gone] = kept
    numbers = np.arange(len(volumes)) % k
    numbers[largest] = np.unique(into, return_inverse=True)[1]
    return numbers[clusters]


def merge_in_time(sampler: Sampler) -> None:
    """Joins two clusters over a run of steps where they are one, as they are after a merge or before a split."""
    for _ in range(3):
        if not _merge_pairs(sampler):
            break
        sampler.rates = Rates.estimate(sampler.layout, sampler.clusters, sampler.k)


def _merge_pairs(sampler: Sampler) -> bool:
    """Each cluster takes part in at most one merge. Returns whether there was any."""
    layout, clusters, periods = sampler.layout, sampler.clusters, sampler.layout.sites.periods
    pairs, gains = _gains(sampler)
    counts = table(periods, clusters, None, (layout.periods, sampler.k))
    # A change in the middle of time costs half a nat for each node that it moves.
    costs = np.pad(counts[1:, pairs].min(axis=2) / 2 + 3, [(1, 1), (0, 0)])
    running = np.pad(gains.cumsum(axis=0), [(1, 0), (0, 0)])
    best = running - costs - np.minimum.accumulate(running + costs)
    free = np.ones(sampler.k, bool)
    for pair in np.argsort(-best.max(axis=0), kind="stable"):
        end = best[:, pair].argmax()
        if best[end, pair] > 1 and free[pairs[pair]].all():
            start, free[pairs[pair]] = (running + costs)[:end, pair].argmin(), False
            gone, kept = pairs[pair][np.argsort(counts[start:end, pairs[pair]].sum(axis=0), kind="stable")]
            clusters[(clusters == gone) & (periods >= start) & (periods < end)] = kept
            for edge in {start, end} - {0, layout.periods}:
                sampler.hazards[edge] += counts[edge, gone] / max(counts[edge].sum(), 1)
    return not free.all()


def split_off(sampler: Sampler, spare: int, tried: set[int], rng: Generator) -> Ints | None:
    """The sites' clusters after the one that divides best, of those not `tried`, has given a part to `spare`."""
    layout, clusters = sampler.layout, sampler.clusters
    ends, nodes = clusters[layout.pairs], layout.nodes[layout.pairs]
    inside, most, best = np.where(ends[:, 0] == ends[:, 1], ends[:, 0], -1), 0.0, None
    for cluster in sorted(
        set(np.argsort(-np.bincount(clusters), kind="stable")[:MOST_SPLIT].tolist()) - tried
    ):
        members, places = np.unique(nodes[inside == cluster], return_inverse=True)
        if len(members) > 3 and cluster != spare:
            weights = layout.pair_totals[inside == cluster]
            halves = spectral.assign(spectral.embedding(symmetric(places, weights, len(members)), 2), rng)
            # Noise alone gives a sparse cluster a modularity that falls with the root of its degree.
            clarity = round(modularity(places, weights, halves) * np.sqrt(weights.sum() / len(members)), 9)
            if clarity > most:
                most, best = clarity, (cluster, members[halves == np.bincount(halves).argmin()])
    if best is None:
        return None
    tried.add(best[0])
    return np.where((clusters == best[0]) & np.isin(layout.nodes, best[1]), spare, clusters)


def _gains(sampler: Sampler) -> tuple[Ints, Floats]:
    """The pairs of clusters with the most weight between them, and what joining each gains (steps, pairs)."""
    layout, rates = sampler.layout, sampler.rates
    ends, steps = sampler.clusters[layout.pairs].astype(np.int64), layout.sites.periods[layout.pairs[:, 0]]
    apart = ends[:, 0] != ends[:, 1]
    held = table(steps, ends[:, 0], layout.pair_totals * ~apart, rates.chance.shape)
    pairs, places = pairs_of(ends[apart])
    weights = table(places, steps[apart], layout.pair_totals[apart], (len(pairs), layout.periods))
    heaviest = np.argsort(-weights.sum(axis=1), kind="stable")[: 4 * sampler.k]
    (first, second), weights = pairs[heaviest].T, weights[heaviest].T
    out, into = rates.volumes
    chance = out[:, first] * into[:, second] + out[:, second] * into[:, first]

    def fitted(seen: Floats, expected: Floats) -> Floats:
        return np.asarray(xlogy(seen, seen / expected) - seen)

    alone = fitted(held, rates.chance)
    separate = alone[:, first] + alone[:, second] + xlogy(weights, rates.between[:, None])
    joined = fitted(
        held[:, first] + held[:, second] + weights, rates.chance[:, first] + rates.chance[:, second] + chance
    )
    return pairs[heaviest], joined - separate + rates.between[:, None] * chance
