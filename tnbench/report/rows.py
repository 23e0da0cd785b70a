"""Records, gathered into rows, and rows into the tables that may rank them together."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Any

from tnbench import hashing
from tnbench.records import Names, Record, Status


@dataclass(frozen=True)
class Row:
    """One model on one data set and task."""

    names: Names
    tune: int
    records: tuple[Record, ...] = ()
    """In the order of their folds. Empty if the row could not be planned."""
    skipped: str = ""

    @property
    def finished(self) -> list[Record]:
        return [record for record in self.records if record.status == "ok"]

    @property
    def status(self) -> Status:
        states = {record.status for record in self.records}
        return "failed" if "failed" in states else "ok" if states == {"ok"} else "skipped"

    @property
    def complete(self) -> bool:
        return self.status == "ok" and len(self.records) == self.records[0].design.folds

    @property
    def reason(self) -> str:
        return self.skipped or next((r.reason for r in self.records if r.status == self.status), "")

    @property
    def seconds(self) -> float | None:
        """The mean time of a fold."""
        return fmean(record.seconds for record in self.finished) if self.finished else None

    def summary(self, metric: str) -> dict[str, Any]:
        values = [record.scores.values.get(metric) for record in self.finished]
        known = [value for value in values if value is not None]
        std = stdev(known) if len(known) > 1 else None
        return {"mean": fmean(known) if known else None, "std": std, "values": values}


def rows_of(records: Iterable[Record]) -> list[Row]:
    groups: dict[str, list[Record]] = defaultdict(list)
    for record in records:
        groups[record.identity.key].append(record)
    return [
        Row(group[0].names, group[0].identity.tune, tuple(sorted(group, key=lambda record: record.fold)))
        for group in groups.values()
    ]


def tables_of(rows: Iterable[Row]) -> list[list[Row]]:
    """Rows of one protocol, data, seed and tuning budget, best first."""
    groups: dict[object, list[Row]] = defaultdict(list)
    for row in rows:
        if row.records:
            identity = row.records[0].identity
            groups[hashing.digest(identity.task, identity.data, identity.seed, identity.tune)].append(row)
        else:
            groups[row.names.task, row.names.dataset].append(row)
    return [sorted(group, key=_place) for group in groups.values()]


def _place(row: Row) -> tuple[bool, float]:
    if not row.complete:
        return True, 0
    metric = row.records[0].design.metrics[0]
    mean = row.summary(metric.name)["mean"]
    return (True, 0) if mean is None else (False, mean if metric.better == "lower" else -mean)
