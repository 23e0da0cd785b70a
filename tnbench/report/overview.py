"""Who leads each task: what the site's first page and a leaderboard's README open with."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from tnbench.report.summaries import Family, Summary, families_of, summaries_of
from tnbench.report.tables import Table


@dataclass(frozen=True, eq=False)
class TaskResults:
    name: str
    tables: Sequence[Table]

    @cached_property
    def families(self) -> list[Family]:
        """Current before older, untuned before tuned, the default protocol before its variants, and then by size."""
        return sorted(
            families_of(self.tables),
            key=lambda f: (_kind(f), f.tables[0].task != self.name, -sum(len(t.lines) for t in f.tables)),
        )

    @property
    def main(self) -> list[Family]:
        return [family for family in self.families if _kind(family) == _kind(self.families[0])]

    @cached_property
    def summaries(self) -> dict[Family, list[Summary]]:
        return {family: summaries_of(family) for family in self.families}

    @property
    def summary(self) -> Summary | None:
        """Of the first family, the block with the most models."""
        return next(reversed(self.summaries[self.families[0]]), None)


def _kind(family: Family) -> tuple[bool, bool]:
    return bool(family.tables[0].older), bool(family.tables[0].members[0].tune)


def by_task(tables: Sequence[Table]) -> list[TaskResults]:
    """Under each task's name, whatever its parameters. The task with the most rows comes first."""
    found = defaultdict(list)
    for table in tables:
        found[str(table.members[0].identity.task["name"])].append(table)
    tasks = [TaskResults(name, own) for name, own in found.items()]
    return sorted(tasks, key=lambda task: -sum(len(table.lines) for table in task.tables))
