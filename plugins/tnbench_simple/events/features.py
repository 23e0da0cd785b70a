"""What the earlier events say about a source and a target. Most columns are logarithms."""

from typing import TypeAlias

import numpy as np

from tnbench import Floats, Ints, jit
from tnbench_simple.events import state as s
from tnbench_simple.events.pairs import NONE, OLDER, PARTNER, Table
from tnbench_simple.events.state import State

Scratch: TypeAlias = tuple[Ints, Floats, Ints]

FANS = (96, 48, 32)
"""How many of a node's latest partners the three steps of a walk go on to."""
WALKS = 4
"""Walks of two and of three steps, each weighed by the partners' order and by their ages."""
OF_SOURCE, OF_TARGET, OF_PAIR = 10, 19, 15
COLUMNS = OF_SOURCE + OF_TARGET + OF_PAIR + WALKS
PRIOR = OF_SOURCE + OF_TARGET
"""The column that holds the pair's share of the source's latest steps."""
NEVER, FLOOR = 1e7, -12.0
"""The age, in mean gaps, of what has not happened, and the least logarithm of a decayed sum."""


@jit(inline="always")
def _log(value: float) -> float:
    """Within 0.06 of the logarithm, rising with it, and several times as quick."""
    return np.float32(value).view(np.int32) * np.float32(0.6931472 / 2**23) - np.float32(88.02969)  # type: ignore[return-value]


@jit(inline="always")
def _age(time: float, then: float, gap: float) -> float:
    return _log(min((time - then) / gap, NEVER) + 1e-3)


def new_scratch(nodes: int) -> Scratch:
    """For each node: its pair's row and place among the source's; the walks to it; and a list of those reached."""
    return np.zeros((nodes, 2), np.int32), np.zeros((nodes, WALKS), np.float32), np.zeros(nodes + 1, np.int64)


@jit()
def _spread(
    table: Table,
    scratch: Scratch,
    node: int,
    depth: int,
    masses: tuple[float, float],
    time: float,
    gap: float,
) -> None:
    _, links, latest, pairs = table
    _, walks, reached = scratch
    row, column = latest[node], 2 * (depth - 1)
    for place in range(FANS[depth]):
        if row == NONE:
            break
        end = links[row, PARTNER]
        if walks[end, 0] == 0 and walks[end, 2] == 0:
            reached[0] += 1
            reached[reached[0]] = end
        age = (time - max(pairs[row, s.LAST], pairs[row, s.BACK])) / gap
        walks[end, column] += masses[0] / (place + 4)
        walks[end, column + 1] += masses[1] / (1 + age / 500)
        row = links[row, OLDER]


@jit()
def survey(table: Table, state: State, scratch: Scratch, source: int, time: float) -> None:
    """Fills the scratch for one question."""
    _, links, latest, pairs = table
    rows, walks, reached = scratch
    row, place = latest[source], 0
    while row != NONE:
        rows[links[row, PARTNER]] = row, place
        if place < FANS[0]:
            age = (time - max(pairs[row, s.LAST], pairs[row, s.BACK])) / state.gap
            _spread(
                table,
                scratch,
                links[row, PARTNER],
                1,
                (1 / (place + 4), 1 / (1 + age / 500)),
                time,
                state.gap,
            )
        row, place = links[row, OLDER], place + 1
    for node in reached[1 : reached[0] + 1]:
        if node != source:
            _spread(table, scratch, node, 2, (float(walks[node, 0]), float(walks[node, 1])), time, state.gap)


@jit()
def clear(table: Table, scratch: Scratch, source: int) -> None:
    _, links, latest, _ = table
    rows, walks, reached = scratch
    row = latest[source]
    while row != NONE:
        rows[links[row, PARTNER], 0], row = NONE, links[row, OLDER]
    for node in reached[1 : reached[0] + 1]:
        walks[node] = 0
    reached[0] = 0


@jit()
def _of_pair(
    out: Floats, pair: Floats, place: float, sender: Floats, receiver: Floats, time: float, gap: float
) -> None:
    for memory in range(2):
        out[memory] = max(pair[s.SHARES + memory] - sender[s.STEPS] / s.MEMORIES[memory], FLOOR)
    for column in range(4):  # LAST, the time before it, BACK and BORN
        out[2 + column] = _age(time, pair[column], gap)
    out[6], out[7] = _log(pair[s.COUNT] + 0.1), _log(pair[s.BACKS] + 0.1)
    out[8], out[9] = _log(min(sender[s.STEPS] - pair[s.STEP], NEVER) + 0.5), _log(place + 0.5)
    out[10] = _log(receiver[s.INS] - pair[s.THEIR_INS] + 0.5 if pair[s.COUNT] else NEVER)
    out[11] = _log(receiver[s.OUTS] - pair[s.THEIR_OUTS] + 0.5 if pair[s.BACKS] else NEVER)
    out[12], out[13] = pair[s.BACK] > pair[s.LAST], pair[s.TOGETHER]
    out[14] = _log(pair[s.COUNT] / (sender[s.OUTS] + 1) + 1e-4)
    out[OF_PAIR + WALKS :] = pair[s.FEATURES :]


@jit()
def describe(
    table: Table,
    state: State,
    scratch: Scratch,
    source: int,
    time: float,
    targets: Ints,
    out: Floats,
    start: int,
) -> None:
    """Writes the columns of a surveyed question into ``out[:, start : start + len(targets)]``."""
    pairs, nodes, gap, now, stop = table[3], state.nodes, state.gap, state.clock[0], start + len(targets)
    rows, walks, _ = scratch
    sender = nodes[:, source]
    for place, column in enumerate((s.SENT, s.SENT + 1, s.RECEIVED, s.FIRST)):
        out[place, start:stop] = _age(time, sender[column], gap)
    for place, column in enumerate((s.OUTS, s.INS, s.TARGETS)):
        out[4 + place, start:stop] = _log(sender[column] + 0.5)
    for place, column in enumerate((s.NOVELTY, s.LOYALTY, s.REPLIES)):
        out[7 + place, start:stop] = sender[column]

    # A target's ages, counts, habits and decayed sums: every column of a node but STEPS and NOVELTY.
    for column in range(s.NODE_COLUMNS - 2):
        values, line = nodes[column + 2 * (column >= s.STEPS)], out[OF_SOURCE + column, start:stop]
        if column <= s.FIRST:
            for place in range(len(targets)):
                line[place] = _age(time, values[targets[place]], gap)
        elif column < s.STEPS:
            for place in range(len(targets)):
                line[place] = _log(values[targets[place]] + 0.5)
        elif column + 2 < s.RECEIVING:
            for place in range(len(targets)):
                line[place] = values[targets[place]]
        else:
            past = now / s.SCALES[(0, 1, 2, 3, 1, 2, 1, 3)[column + 2 - s.RECEIVING]]
            for place in range(len(targets)):
                line[place] = max(values[targets[place]] - past, FLOOR)

    blank = np.empty(len(out) - PRIOR, np.float32)
    _of_pair(blank, pairs[NONE], NEVER, sender, sender, time, gap)
    blank[OF_PAIR : OF_PAIR + WALKS] = _log(1e-5)
    for column in range(len(blank)):
        out[PRIOR + column, start:stop] = blank[column]
    for place, target in enumerate(targets):
        if rows[target, 0] != NONE:
            pair = pairs[rows[target, 0]]
            _of_pair(
                out[PRIOR:, start + place], pair, float(rows[target, 1]), sender, nodes[:, target], time, gap
            )
        if walks[target, 0] or walks[target, 2]:
            for walk in range(WALKS):
                out[PRIOR + OF_PAIR + walk, start + place] = _log(walks[target, walk] + 1e-5)
