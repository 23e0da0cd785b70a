"""The questions that `boosted-links` learns from, each described by its own strictly earlier events.

A question has the true target, one random target, and a sample of the others in which those that could outrank the
true one are likely to be. Each of these stands for as many targets as one over its chance to be drawn.
"""

import numpy as np
from numpy.random import Generator

from tnbench import Events, Floats, Ints, jit
from tnbench_simple.events.described import Described
from tnbench_simple.events.features import Scratch, clear, describe, survey
from tnbench_simple.events.pairs import NONE, OLDER, PARTNER, Table
from tnbench_simple.events.state import TRAIL, State, tell
from tnbench_simple.links.loss import RankingLoss

QUESTIONS, LATEST = 20_000, 300_000
"""So many are drawn from so many of the latest events, the later the likelier."""
PARTNERS, WALKED, ACTIVE, UNIFORM = 4.0, 3.0, 0.7, 6
"""How much is drawn from the source's partners, the ends of its walks, the latest events, and all nodes."""
MOST = 64
"""The most targets of one question."""
LOGISTIC_SHARE = 2.0


@jit()
def _likely(table: Table, state: State, scratch: Scratch, source: int, chances: Floats) -> list[int]:
    """Lists the targets that could outrank the true one, some more than once, and fills in their `chances`."""
    _, links, latest, _ = table
    _, walks, reached = scratch
    listed, two, three = list(reached[1 : reached[0] + 1]), 1e-30, 1e-30
    for node in listed:
        two, three = two + walks[node, 0], three + walks[node, 2]
    for node in listed:
        chances[node] += WALKED * (walks[node, 0] / two + walks[node, 2] / three)
    row, place = latest[source], 1
    while row != NONE:
        listed.append(links[row, PARTNER])
        chances[listed[-1]] += PARTNERS / place
        row, place = links[row, OLDER], place + 1
    for back in range(1, min(int(state.clock[0]), TRAIL) + 1):
        for node in state.trail[(int(state.clock[0]) - back) % TRAIL]:
            listed.append(node)
            chances[node] += ACTIVE / back
    return listed


@jit()
def _draw(
    listed: list[int], chances: Floats, true: Ints, first: int, rng: Generator, picked: Ints, weights: Floats
) -> int:
    """Fills `picked` from its second place on with targets from `first` up, and leaves the `chances` at 0."""
    count, size = len(chances) - first, 2
    picked[1] = first + rng.integers(0, count)
    for _ in range(UNIFORM):
        node = first + int(rng.integers(0, count))
        if not chances[node] and not (true == node).any():
            picked[size], weights[size], size = node, count / UNIFORM, size + 1
    for node in true:
        chances[node] = 0
    for node in listed:
        chance = min(chances[node] + UNIFORM / count, 1.0) if chances[node] and node >= first else 0.0
        if size < MOST and chance and rng.random() < chance:
            picked[size], weights[size], size = node, 1 / chance, size + 1
        chances[node] = 0
    return size


@jit()
def _sample(
    table: Table,
    state: State,
    scratch: Scratch,
    events: tuple[Ints, Ints, Floats, Floats],
    chosen: Ints,
    first: int,
    rng: Generator,
    out: Floats,
) -> tuple[Floats, Ints]:
    sources, targets, times, features = events
    weights, sizes, picked = np.empty(out.shape[1]), np.empty(len(chosen), np.int64), np.empty(MOST, np.int64)
    chances, used, told = np.zeros(state.nodes.shape[1]), 0, 0
    for question, event in enumerate(chosen):
        source, time = sources[event], times[event]
        while times[told] < time:
            tell(table, state, sources[told], targets[told], times[told], features[told])
            told += 1
        together = sources[told : np.searchsorted(times, time, "right")]
        true = targets[
            told + np.searchsorted(together, source) : told + np.searchsorted(together, source, "right")
        ]
        survey(table, state, scratch, source, time)
        listed, picked[0] = _likely(table, state, scratch, source, chances), targets[event]
        sizes[question] = size = _draw(listed, chances, true, first, rng, picked, weights[used:])
        describe(table, state, scratch, source, time, picked[:size], out, used)
        clear(table, scratch, source)
        used += size
    return weights[:used], sizes


def draw_sample(
    described: Described, events: Events, first: int, rng: Generator
) -> tuple[Floats, RankingLoss]:
    """Features (columns, pairs) and their loss. `described` is told of the events, and targets start at `first`."""
    start = int(np.searchsorted(events.times, events.times[-LATEST:][0]))
    described.observe(events[:start])
    events = events[start:]
    events = events[np.lexsort((events.targets, events.sources, events.times))]
    columns = (
        events.sources.astype(np.int64),
        events.targets.astype(np.int64),
        events.times.astype(np.float64),
    )
    distinct = np.flatnonzero(np.append(True, np.any([np.diff(column) != 0 for column in columns], axis=0)))
    keys = rng.exponential(size=len(distinct)) / np.arange(1.0, len(distinct) + 1) ** 2
    chosen = np.sort(distinct[np.argsort(keys)[:QUESTIONS]])
    features = np.empty((described.columns, MOST * len(chosen)), np.float32)
    stream = (*columns, described.edge_features(events))
    weights, sizes = _sample(*described.arrays(events), stream, chosen, first, rng, features)

    questions, starts, ones = np.arange(len(sizes)), np.cumsum(sizes) - sizes, np.ones(len(sizes))
    groups = np.repeat(questions, sizes)
    others = np.flatnonzero(np.arange(len(groups)) - starts[groups] >= 2)
    loss = RankingLoss(questions, groups[others], ones, weights[others], ones, logistic_share=LOGISTIC_SHARE)
    return features.take(np.concatenate([starts, others, starts + 1]), axis=1), loss
