"""The neighbour sampler of the event models: each node's latest events before any time."""

from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from tnbench.core.arrays import Floats, Ints
from tnbench.core.compiling import jit
from tnbench.core.events import Events

_START, _SIZE, _ROOM = range(3)


class Neighbours(NamedTuple):
    """Each row holds one node's events, the latest first. It is padded with zeros where there are too few."""

    nodes: Tensor  # (n, count): the event's other end
    ages: Tensor  # (n, count)
    features: Tensor  # (n, count, edge features), of which there may be none
    real: Tensor  # (n, count): False for padding


@jit()
def _append(lists: Ints, pool: Ints, used: int, ends: Ints, start: int, stop: int) -> tuple[int, int]:
    """A node's list moves to the free end of the pool when it is full. Stops early if the pool is."""
    for end in range(start, stop):
        own = lists[ends[end]]
        if own[_SIZE] == own[_ROOM]:
            if used + 2 * own[_ROOM] + 2 > len(pool):
                return end, used
            pool[used : used + own[_SIZE]] = pool[own[_START] : own[_START] + own[_SIZE]]
            own[_START], own[_ROOM] = used, 2 * own[_ROOM] + 2
            used += own[_ROOM]
        pool[own[_START] + own[_SIZE]] = end
        own[_SIZE] += 1
    return stop, used


@jit()
def _latest(
    lists: Ints, pool: Ints, ends: Ints, when: Floats, nodes: Ints, times: Floats, count: int, unit: float
) -> tuple[Ints, Ints, Floats]:
    others, rows = np.zeros((len(nodes), count), np.int64), np.full((len(nodes), count), -1)
    ages = np.zeros((len(nodes), count), np.float32)
    for place in range(len(nodes)):
        start = lists[nodes[place], _START]
        low, high = start, start + lists[nodes[place], _SIZE]
        if high > low and when[pool[high - 1] >> 1] < times[place]:
            low = high
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if when[pool[middle] >> 1] < times[place] else (low, middle)
        for back in range(min(count, low - start)):
            end = pool[low - 1 - back]
            others[place, back], rows[place, back] = ends[end ^ 1], end >> 1
            ages[place, back] = (times[place] - when[end >> 1]) / unit
    return others, rows, ages


def _with_room(array: Any, size: int) -> Any:
    if size <= len(array):
        return array
    return np.concatenate(
        [array, np.zeros((max(size - len(array), len(array)), *array.shape[1:]), array.dtype)]
    )


class History:
    """The events so far, under both of their ends. Appending takes time in proportion to the new events."""

    memory: Any = None
    """What the encoder's method ``memory`` returned, if it has one."""

    def __init__(self, nodes: int, attributes: Tensor, scale: Floats, unit: float) -> None:
        """`scale` holds the edge features' means and spreads, and ages are counted in this `unit` of time."""
        self.nodes, self.scale, self.unit, self.device = nodes, scale, unit, attributes.device
        self.attributes = attributes
        """(nodes, D), standardised. D is 0 if the nodes have none."""
        self.edge_features = scale.shape[1]
        """How many each event has."""
        self._lists, self._pool, self._used = np.zeros((nodes, 3), np.int64), np.zeros(0, np.int64), 0
        # The ends of event i stand at 2i and 2i + 1. The features have a row of zeros in front.
        self._ends, self._times, self._count = np.zeros(0, np.int64), np.zeros(0), 0
        self._features = np.zeros((1, self.edge_features), np.float32)

    def tensor(self, values: ArrayLike) -> Tensor:
        return torch.as_tensor(values, device=self.device)

    def features_of(self, events: Events) -> Floats:
        """(events, edge features), standardised by the training events."""
        values = np.zeros((len(events), 0)) if events.features is None else events.features
        return np.asarray((values - self.scale[0]) / self.scale[1], np.float32)

    def append(self, events: Events) -> None:
        """They must be in time order, and follow the earlier ones."""
        start, stop = self._count, self._count + len(events)
        self._ends, self._times = _with_room(self._ends, 2 * stop), _with_room(self._times, stop)
        self._ends[2 * start : 2 * stop : 2], self._ends[2 * start + 1 : 2 * stop : 2] = (
            events.sources,
            events.targets,
        )
        self._times[start:stop], self._count, done = events.times, stop, 2 * start
        if self.edge_features:
            self._features = _with_room(self._features, stop + 1)
            self._features[start + 1 : stop + 1] = self.features_of(events)
        while True:
            done, self._used = _append(self._lists, self._pool, self._used, self._ends, done, 2 * stop)
            if done == 2 * stop:
                return
            self._pool = _with_room(self._pool, len(self._pool) + 2 * stop - done)

    def latest(self, nodes: Tensor, times: Tensor, count: int) -> Neighbours:
        """The last `count` events that each node sent or received strictly before its time."""
        asked = np.ascontiguousarray(nodes.cpu(), np.int64), np.ascontiguousarray(times.cpu(), np.float64)
        others, rows, ages = _latest(
            self._lists, self._pool, self._ends, self._times, *asked, count, self.unit
        )
        features = self._features[rows + 1] if self.edge_features else np.zeros((*rows.shape, 0), np.float32)
        return Neighbours(*map(self.tensor, (others, ages, features, rows >= 0)))
