"""The forecaster of `boosted-links`: it describes each pair by its features, and scores those with a ranker."""

from collections.abc import Callable

import numpy as np

from tnbench import Events, Floats, Ints, jit
from tnbench_simple.events.features import COLUMNS, PRIOR, Scratch, clear, describe, new_scratch, survey
from tnbench_simple.events.pairs import Merged, Replaying, Table, merged
from tnbench_simple.events.state import State, new_state, tell

BATCH = 2**12
"""Pairs described at once, few enough for their features to stay in the processor's cache."""


@jit()
def _replay(
    table: Table,
    state: State,
    scratch: Scratch,
    stream: Merged,
    features: Floats,
    told: int,
    start: int,
    out: Floats,
) -> int:
    """Describes the next pairs, from place `start` in all the questions' targets, until `out` is full."""
    senders, receivers, sources, targets, before, when, times = stream
    width, place, stop = targets.shape[1], start, start + out.shape[1]
    while True:
        question = place // width
        if place < stop or question == len(sources):
            for event in range(told, before[question] if question < len(sources) else len(when)):
                tell(table, state, senders[event], receivers[event], when[event], features[event])
                told = event + 1
        if place == stop:
            return told
        source, asked = sources[question], targets[question, place % width : stop - question * width]
        if place % width == 0:
            survey(table, state, scratch, source, times[question])
        describe(table, state, scratch, source, times[question], asked, out, place - start)
        place += len(asked)
        if place % width == 0:
            clear(table, scratch, source)


class Described(Replaying):
    """It reads this many of the edge `features`. `gap` is the unit of ages."""

    def __init__(
        self,
        nodes: int,
        gap: float,
        features: int,
        ranker: Callable[[Floats], Floats] = lambda rows: rows[PRIOR],
    ) -> None:
        self.table, self.state = new_state(nodes, gap, features)
        self.scratch, self.columns, self.ranker = new_scratch(nodes), COLUMNS + features, ranker

    def arrays(self, coming: Events) -> tuple[Table, State, Scratch]:
        return self.table.arrays(2 * len(coming)), self.state, self.scratch

    def edge_features(self, events: Events) -> Floats:
        if events.features is None:
            return np.zeros((len(events), self.columns - COLUMNS))
        return np.array(events.features[:, : self.columns - COLUMNS], np.float64, order="C")

    def replay(self, events: Events, sources: Ints, times: Floats, targets: Ints) -> Floats:
        given = *self.arrays(events), merged(events, sources, times, targets), self.edge_features(events)
        scores, told = np.empty(targets.size), 0
        for start in range(0, max(1, len(scores)), BATCH):
            features = np.empty((self.columns, min(BATCH, len(scores) - start)), np.float32)
            told = _replay(*given, told, start, features)
            scores[start : start + BATCH] = self.ranker(features)
        return scores.reshape(targets.shape)
