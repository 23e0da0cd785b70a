"""A growing table of the pairs that have had an event, with each node's pairs listed from the latest back."""

from abc import ABC, abstractmethod
from typing import Any, TypeAlias

import numpy as np

from tnbench import Events, Floats, Ints, jit

OWNER, PARTNER, NEWER, OLDER = range(4)
"""The columns of `Pairs.links`. The last two are rows of the table, or `NONE`."""
NONE = 0
"""Row 0 is never used, so its values stand for a pair that has had no event."""
PORTION = 2**18
Table: TypeAlias = tuple[Ints, Ints, Ints, Floats]
"""The slots, links, latest rows and values of `Pairs`."""
Merged: TypeAlias = tuple[Any, ...]
NO_EVENTS = Events(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0))


@jit(inline="always")
def _slot(slots: Ints, links: Ints, owner: int, partner: int) -> int:
    """Open addressing: the slot that holds the pair's row, or the free one that will."""
    mixed = (np.uint64(owner) << np.uint64(32) | np.uint64(partner)) * np.uint64(0x9E3779B97F4A7C15)
    slot = np.int64(mixed >> np.uint64(32)) & (len(slots) - 1)
    while slots[slot] != NONE and (
        links[slots[slot], OWNER] != owner or links[slots[slot], PARTNER] != partner
    ):
        slot = (slot + 1) & (len(slots) - 1)
    return slot  # type: ignore[return-value]


@jit()
def _rehash(slots: Ints, links: Ints, used: int) -> None:
    for row in range(1, used):
        slots[_slot(slots, links, links[row, OWNER], links[row, PARTNER])] = row


@jit(inline="always")
def touch(slots: Ints, links: Ints, latest: Ints, owner: int, partner: int) -> int:
    """The pair's row, which is added if it is new, and goes to the front of its owner's list."""
    slot = _slot(slots, links, owner, partner)
    row: int = slots[slot]
    if row == NONE:
        row = slots[slot] = latest[-1]
        latest[-1] += 1
        links[row, OWNER], links[row, PARTNER] = owner, partner
    elif latest[owner] == row:
        return row
    else:
        links[links[row, NEWER], OLDER], links[links[row, OLDER], NEWER] = (
            links[row, OLDER],
            links[row, NEWER],
        )
    links[row, OLDER], links[latest[owner], NEWER] = latest[owner], row
    latest[owner] = row
    return row


class Pairs:
    """`blank` holds the values of a new row."""

    def __init__(self, nodes: int, blank: Floats) -> None:
        self.slots, self.links, self.values = (
            np.zeros(2, np.int32),
            np.zeros((1, 4), np.int32),
            blank[None].copy(),
        )
        self.latest = np.append(np.full(nodes, NONE), 1)
        """Each node's latest row, and at the end the number of rows in use."""

    def arrays(self, room: int) -> Table:
        """What a compiled loop needs, with `room` for this many more rows."""
        used = int(self.latest[-1])
        if used + room > len(self.links):
            size = max(used + room, len(self.links) * 3 // 2)
            self.links = np.concatenate([self.links, np.zeros((size - len(self.links), 4), np.int32)])
            blank = np.broadcast_to(self.values[NONE], (size - len(self.values), self.values.shape[1]))
            self.values = np.concatenate([self.values, blank])
            if 2 * size > len(self.slots):
                self.slots = np.zeros(1 << (2 * size).bit_length(), np.int32)
                _rehash(self.slots, self.links, used)
        return self.slots, self.links, self.latest, self.values


class Replaying(ABC):
    """A forecaster whose one compiled loop takes events and questions in turn."""

    @abstractmethod
    def replay(self, events: Events, sources: Ints, times: Floats, targets: Ints) -> Floats: ...

    def observe(self, events: Events) -> None:
        for start in range(0, len(events), PORTION):  # so that the table follows the pairs, not the events
            self.replay(
                events[start : start + PORTION], NO_EVENTS.sources, NO_EVENTS.times, np.zeros((0, 1), int)
            )

    def __call__(self, source: int, time: float, targets: Ints) -> Floats:
        return np.asarray(self.replay(NO_EVENTS, np.array([source]), np.array([time]), targets[None])[0])


def merged(events: Events, sources: Ints, times: Floats, targets: Ints) -> Merged:
    """The events, the questions and how many events precede each, in the types that the loops are compiled for."""
    whole = (events.sources, events.targets, sources, targets, np.searchsorted(events.times, times))
    return (
        *(np.require(column, np.int64, ["C", "W"]) for column in whole),
        *(np.require(column, np.float64, ["C", "W"]) for column in (events.times, times)),
    )
