"""What `boosted-links` keeps of a stream, and how an event changes it.

A pair has a row under each of its ends. A decayed sum is kept as ``log(sum(exp(then / scale)))``, where `then`
counts the strictly earlier events, so that it needs no update until its next event.
"""

from typing import NamedTuple

import numpy as np

from tnbench import Floats, Ints, jit
from tnbench_simple.events.pairs import Pairs, Table, touch

SCALES = (30.0, 300.0, 3000.0, 30000.0)
"""The numbers of events over which a node's sums fall to 1/e."""
MEMORIES = (2.0, 20.0)
"""The same for a pair's sums, in steps: the distinct times at which its source was active."""

# The columns of a node. Each of SENT and RECEIVED is followed by the time before the last.
SENT, RECEIVED, FIRST, OUTS, INS, TARGETS, SOURCES, STEPS, NOVELTY, LOYALTY, REPLIES = 0, 2, *range(4, 13)
"""OUTS and INS count events, and TARGETS and SOURCES distinct partners. The last three are running shares of a
source's events: those with a new target, with the same as in its step before, and in reply."""
RECEIVING, SENDING, GAINING = 13, 17, 19
"""Decayed sums: of the events received at four scales, those sent at two, and the new sources at two."""
NODE_COLUMNS = 21
# The columns of a pair, as its owner sees it. LAST is followed by the time before the last.
LAST, BACK, BORN, COUNT, BACKS, STEP, THEIR_INS, THEIR_OUTS, TOGETHER, SHARES, FEATURES = 0, *range(2, 11), 12
"""BACK is the partner's last event to the owner, and BACKS counts those. THEIR_INS and THEIR_OUTS are the partner's
counts as of LAST and BACK. TOGETHER is a decayed count of consecutive steps, and SHARES are two decayed sums."""
TRAIL = 256
"""How many of the latest events are kept whole."""


class State(NamedTuple):
    nodes: Floats  # (columns, nodes)
    clock: Floats  # the events so far; those before the last time; that time
    trail: Ints  # (TRAIL, 2): the ends of the latest events, in a ring
    gap: float  # the mean time between two training events


def new_state(nodes: int, gap: float, features: int) -> tuple[Pairs, State]:
    columns, blank = np.full((NODE_COLUMNS, nodes), -np.inf), np.zeros(FEATURES + features)
    columns[OUTS:RECEIVING] = 0
    blank[:COUNT] = blank[STEP] = blank[SHARES:FEATURES] = -np.inf
    return Pairs(nodes, blank), State(columns, np.array([0, 0, -np.inf]), np.zeros((TRAIL, 2), np.int64), gap)


@jit()
def tell(table: Table, state: State, source: int, target: int, time: float, features: Floats) -> None:
    slots, links, latest, pairs = table
    clock, sender, receiver = state.clock, state.nodes[:, source], state.nodes[:, target]
    if time != clock[2]:
        clock[1], clock[2] = clock[0], time
    state.trail[int(clock[0]) % TRAIL] = source, target
    clock[0] += 1
    pair = pairs[touch(slots, links, latest, source, target)]
    mirror = pairs[touch(slots, links, latest, target, source)]
    if pair[LAST] == time:  # a repeated row
        return
    new, loyal, reply = pair[COUNT] == 0, pair[STEP] == sender[STEPS], pair[BACK] > pair[LAST]
    if time != sender[SENT]:
        sender[SENT + 1], sender[SENT] = sender[SENT], time
        sender[STEPS] += 1
    if time != receiver[RECEIVED]:
        receiver[RECEIVED + 1], receiver[RECEIVED] = receiver[RECEIVED], time
    for record, column in ((sender, FIRST), (receiver, FIRST)):
        if record[column] == -np.inf:
            record[column] = time
    sender[OUTS] += 1
    receiver[INS] += 1
    sender[TARGETS] += new
    receiver[SOURCES] += new
    for column, happened in ((NOVELTY, new), (LOYALTY, loyal), (REPLIES, reply)):
        sender[column] += (happened - sender[column]) / min(sender[OUTS], 10)
    for place in range(4):
        receiver[RECEIVING + place] = np.logaddexp(receiver[RECEIVING + place], clock[1] / SCALES[place])
    for place in range(2):
        now = clock[1] / SCALES[1 + place]
        sender[SENDING + place] = np.logaddexp(sender[SENDING + place], now)
        if new:
            receiver[GAINING + place] = np.logaddexp(
                receiver[GAINING + place], clock[1] / SCALES[1 + 2 * place]
            )
        pair[SHARES + place] = np.logaddexp(pair[SHARES + place], sender[STEPS] / MEMORIES[place])
    if new:
        pair[BORN] = time
    pair[LAST + 1], pair[LAST], mirror[BACK] = pair[LAST], time, time
    pair[COUNT] += 1
    mirror[BACKS] += 1
    pair[STEP], pair[THEIR_INS], mirror[THEIR_OUTS] = sender[STEPS], receiver[INS], sender[OUTS]
    pair[TOGETHER] = 0.8 * pair[TOGETHER] + loyal
    pair[FEATURES:] = features
