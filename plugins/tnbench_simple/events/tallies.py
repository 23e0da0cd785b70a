"""What the heuristics keep of a stream. A *step* of a source is one of the distinct times at which it was active."""

import numpy as np

from tnbench import Events, Floats, Ints, jit
from tnbench_simple.events.pairs import NONE, OLDER, PARTNER, Merged, Pairs, Table, merged, touch

TIME, STEP, RECENCY = range(3)
"""Of a pair: the time of its last event; that event's step; the logarithm of the decayed sum of its steps."""
SENT, STEPS, RECEIVED, POPULARITY = range(4)
"""Of a node: its last time as a source; its steps; its last time as a target; its decayed events as one, as a log."""
UNUSED = -1


@jit()
def _replay(
    table: Table,
    nodes: Floats,
    clock: Floats,
    rates: tuple[float, float],
    stream: Merged,
    pair_column: int,
    node_column: int,
) -> tuple[Floats, Floats, Floats]:
    """A decayed sum is kept as ``log(sum(exp(rate * then)))``, which needs no update until the next event."""
    slots, links, latest, pairs = table
    senders, receivers, sources, targets, before, when, _ = stream
    of_pairs = np.empty(targets.shape if pair_column != UNUSED else (0, 0))
    of_targets = np.empty(targets.shape if node_column != UNUSED else (0, 0))
    now, told = np.empty((2, len(sources))), 0
    rows = np.zeros(nodes.shape[1] if len(of_pairs) else 0, np.int32)
    for question in range(len(sources) + 1):
        for event in range(told, before[question] if question < len(sources) else len(when)):
            source, target, time, told = senders[event], receivers[event], when[event], event + 1
            if time != clock[2]:
                clock[1], clock[2] = clock[0], time  # events of one time are equally old
            clock[0] += 1
            nodes[STEPS, source] += time != nodes[SENT, source]
            nodes[SENT, source] = nodes[RECEIVED, target] = time
            if node_column == POPULARITY:
                nodes[POPULARITY, target] = np.logaddexp(nodes[POPULARITY, target], rates[1] * clock[1])
            if pair_column != UNUSED:
                row, step = touch(slots, links, latest, source, target), nodes[STEPS, source]
                if pair_column == RECENCY and pairs[row, STEP] != step:
                    pairs[row, RECENCY] = np.logaddexp(pairs[row, RECENCY], rates[0] * step)
                pairs[row, TIME], pairs[row, STEP] = max(time, pairs[row, TIME]), step
        if question == len(sources):
            break
        source, asked = sources[question], targets[question]
        now[0, question], now[1, question] = nodes[STEPS, source], clock[0]
        if node_column != UNUSED:
            for place in range(len(asked)):
                of_targets[question, place] = nodes[node_column, asked[place]]
        if pair_column != UNUSED:
            _mark(links, latest[source], rows, 1)
            for place in range(len(asked)):
                of_pairs[question, place] = pairs[rows[asked[place]], pair_column]
            _mark(links, latest[source], rows, NONE)
    return of_pairs, of_targets, now


@jit()
def _mark(links: Ints, row: int, rows: Ints, keep: int) -> None:
    while row != NONE:
        rows[links[row, PARTNER]], row = row * keep, links[row, OLDER]


class Tallies:
    """Keeps one column for pairs and one for targets. The `rates` of decay are by step and by event."""

    def __init__(
        self, nodes: int, pairs: int = UNUSED, targets: int = UNUSED, rates: tuple[float, float] = (0.0, 0.0)
    ) -> None:
        self.table, self.columns, self.rates = Pairs(nodes, np.full(3, -np.inf)), (pairs, targets), rates
        self.nodes, self.clock = np.full((4, nodes), -np.inf), np.array([0, 0, -np.inf])
        self.nodes[STEPS] = 0

    def replay(self, events: Events, sources: Ints, times: Floats, targets: Ints) -> tuple[Floats, ...]:
        """The two columns (questions, k), and for each question (questions, 1) its source's steps and all events."""
        table = self.table.arrays(len(events) * (self.columns[0] != UNUSED))
        stream = merged(events, sources, times, targets)
        pairs, nodes, now = _replay(table, self.nodes, self.clock, self.rates, stream, *self.columns)
        return pairs, nodes, *now[:, :, None]
