"""The forecasters of the heuristics. They learn nothing from a fit but the stream's scale of time."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, ClassVar

import numpy as np
from annotated_types import Gt, Le
from numpy.random import Generator

from tnbench import EventPredictor, Events, Floats, Ints, Range, Space, Stream, learned
from tnbench_simple.events.pairs import Replaying
from tnbench_simple.events.tallies import POPULARITY, RECEIVED, RECENCY, STEP, TIME, Tallies

EVENTS_A_STEP = 20
"""`popularity` decays once in this many events."""
STEEPEST = 50.0


def _rate(decay: float) -> float:
    return -math.log(max(decay, math.exp(-STEEPEST)))


def _span(stream: Stream) -> float:
    return learned("span", lambda: float(np.ptp(stream.train.times)) or 1.0)


class Remembered(Replaying):
    """1 for a pair that had an event in one of the source's last `steps`."""

    def __init__(self, nodes: int, steps: float) -> None:
        self.tallies, self.steps = Tallies(nodes, STEP), steps

    def replay(self, events: Events, sources: Ints, times: Floats, targets: Ints) -> Floats:
        last, _, steps, _ = self.tallies.replay(events, sources, times, targets)
        return (last > steps - self.steps).astype(float)


class Windowed(Replaying):
    """1 for a pair that had an event at `start` or later, and at most `length` ago."""

    def __init__(self, nodes: int, length: float = np.inf) -> None:
        self.tallies, self.length, self.start = Tallies(nodes, TIME), length, np.finfo(float).min

    def replay(self, events: Events, sources: Ints, times: Floats, targets: Ints) -> Floats:
        last = self.tallies.replay(events, sources, times, targets)[0]
        return np.asarray(last >= np.maximum(times[:, None] - self.length, self.start), float)


class Published:
    """EdgeBank as the published runs have it: it learns of events in batches alone, so it has no `observe`.

    DyGLib's window holds the latest `share` of the events so far. TGB's has a `length`, and ends at the latest.
    """

    def __init__(
        self, start: Callable[[], Any], share: float | None = None, length: float | None = None
    ) -> None:
        self.bank, self.share, self.length, self.times = start(), share, length, np.zeros(0)

    def observe_batch(self, events: Events) -> None:
        self.bank.observe(events)
        if self.share is not None:
            self.times = np.append(self.times, events.times)
            self.bank.start = np.quantile(self.times, 1 - self.share)
        elif self.length is not None:
            self.bank.start = max(self.bank.start, events.times.max() - self.length)

    def replay(self, events: Events, sources: Ints, times: Floats, targets: Ints) -> Floats:
        return np.asarray(self.bank.replay(events, sources, times, targets))

    def __call__(self, source: int, time: float, targets: Ints) -> Floats:
        return np.asarray(self.bank(source, time, targets))


class Recent(Replaying):
    """Earlier partners score above 0, by their decayed steps. The rest go by when they were last anyone's target."""

    def __init__(self, nodes: int, rate: float, span: float) -> None:
        self.tallies, self.rate, self.span = Tallies(nodes, RECENCY, RECEIVED, (rate, 0.0)), rate, span

    def replay(self, events: Events, sources: Ints, times: Floats, targets: Ints) -> Floats:
        sums, scores, steps, _ = self.tallies.replay(events, sources, times, targets)
        np.subtract(times[:, None] + self.span, scores, out=scores)
        np.divide(self.span, scores, out=scores)
        scores -= 1
        known = np.nonzero(sums > -np.inf)
        # The sums themselves would underflow, and tie. Their logarithms stay below STEEPEST.
        scores[known] = STEEPEST / (STEEPEST - (sums[known] - self.rate * steps[known[0], 0]))
        return scores


class Popular(Replaying):
    """The logarithm of the target's decayed number of events."""

    def __init__(self, nodes: int, rate: float) -> None:
        self.tallies, self.rate = Tallies(nodes, targets=POPULARITY, rates=(0.0, rate)), rate

    def replay(self, events: Events, sources: Ints, times: Floats, targets: Ints) -> Floats:
        _, sums, _, clock = self.tallies.replay(events, sources, times, targets)
        return np.asarray(np.maximum(sums, -1, out=sums) - self.rate * clock)


def edgebank(stream: Stream, memory: int | None) -> EventPredictor:
    start = partial(Remembered, stream.nodes, memory or np.inf)
    return start if stream.protocol == "default" else partial(Published, start)  # type: ignore[return-value]


def recency(stream: Stream, decay: float) -> EventPredictor:
    return partial(Recent, stream.nodes, _rate(decay), _span(stream))


def popularity(stream: Stream, decay: float) -> EventPredictor:
    return partial(Popular, stream.nodes, _rate(decay) / EVENTS_A_STEP)


@dataclass(frozen=True)
class EdgeBankWindow:
    """1 if the pair has had an event lately, else 0 (Poursafaei et al., NeurIPS 2022)."""

    share: Annotated[float, Gt(0), Le(1)] = 0.15
    """The window's length, as a share of the training period. Under DyGLib's protocol, of the events so far."""

    savable: ClassVar[bool] = True
    space: ClassVar[Space] = {"share": Range(0.001, 1.0, log=True)}

    def fit_events(self, stream: Stream, rng: Generator) -> EventPredictor:
        length = self.share * _span(stream)
        if stream.protocol == "default":
            return partial(Windowed, stream.nodes, length)
        window = {"share": self.share} if stream.protocol == "dyglib" else {"length": length}
        return partial(Published, partial(Windowed, stream.nodes), **window)  # type: ignore[return-value]
