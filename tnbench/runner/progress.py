"""Progress on stderr, with the time left."""

import sys
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from datetime import timedelta
from statistics import fmean

from tnbench.records import Record
from tnbench.runner.work import Outcome

LINE_EVERY = 15.0
"""Seconds between lines where stderr is no terminal."""


def clock(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))


class Estimate:
    """A fold takes as long as the row's other folds did, or else the model's, or else any."""

    def __init__(self, known: Iterable[Record], pending: Iterable[Record], workers: int) -> None:
        self._seconds: dict[object, list[float]] = defaultdict(list)
        self._pending = Counter(map(self._groups, pending))
        self._workers = workers
        for record in known:
            self._learn(record)

    @staticmethod
    def _groups(record: Record) -> tuple[object, ...]:
        identity = record.identity
        return identity.key, (identity.task["name"], identity.model["name"], identity.tune), None

    def _learn(self, record: Record) -> None:
        if record.status == "ok":
            for group in self._groups(record):
                self._seconds[group].append(record.seconds)

    def fold_seconds(self, blank: Record) -> float | None:
        """None if this model has no record on this task."""
        known = [self._seconds[group] for group in self._groups(blank)[:-1] if group in self._seconds]
        return fmean(known[0]) if known else None

    def finish(self, record: Record) -> None:
        self._pending[self._groups(record)] -= 1
        self._learn(record)

    def __str__(self) -> str:
        if not self._seconds:
            return "unknown"
        means = {group: fmean(seconds) for group, seconds in self._seconds.items()}
        total = sum(n * next(means[g] for g in groups if g in means) for groups, n in self._pending.items())
        return clock(total / self._workers)


def track(outcomes: Iterable[Outcome], total: int, estimate: Estimate) -> Iterator[Outcome]:
    if sys.stderr.isatty():
        yield from _with_bar(outcomes, total, estimate)
        return
    last = time.monotonic()
    for done, outcome in enumerate(outcomes, 1):
        yield outcome
        estimate.finish(outcome.record)
        if time.monotonic() - last > LINE_EVERY:
            last = time.monotonic()
            print(f"{done}/{total} folds, time left {estimate}", file=sys.stderr)


def _with_bar(outcomes: Iterable[Outcome], total: int, estimate: Estimate) -> Iterator[Outcome]:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = (
        BarColumn(),
        MofNCompleteColumn(),
        "folds",
        TimeElapsedColumn(),
        "time left {task.description}",
    )
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        bar = progress.add_task(str(estimate), total=total)
        for outcome in outcomes:
            yield outcome
            estimate.finish(outcome.record)
            progress.update(bar, advance=1, description=str(estimate))
