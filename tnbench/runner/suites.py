"""Choosing among a suite's comparisons by their tasks."""

from collections.abc import Iterator, Sequence
from functools import cache

from tnbench.core import parameters
from tnbench.core.errors import InputError
from tnbench.core.specs import Comparison, Suite
from tnbench.registry.components import Component, choose


def selected(suite: Suite, tasks: Sequence[Component]) -> Iterator[tuple[Component, Comparison]]:
    """The comparisons that `tasks` name, or all without any, each with the task to run.

    A task's parameters choose the comparisons that have the most of them. The rest replace the suite's values,
    and the suite's other parameters stay.
    """
    chosen = cache(choose)
    own = [(chosen("tasks", comparison.task), comparison) for comparison in suite.comparisons]
    if not tasks:
        yield from own
    for asked in tasks:
        named = [(task, comparison) for task, comparison in own if task.spec.name == asked.spec.name]
        if not named:
            raise InputError(
                f"the suite has no {asked.spec.name}; name a data set with -d and leave out --suite"
            )
        fewest = min(_differences(task, asked) for task, _ in named)
        for task, comparison in named:
            if _differences(task, asked) == fewest:
                yield _overridden(task, asked) if fewest else task, comparison


def _differences(task: Component, asked: Component) -> int:
    return sum(getattr(task.instance, name) != getattr(asked.instance, name) for name in asked.given)


def _overridden(task: Component, asked: Component) -> Component:
    if set(task.given) <= set(asked.given):
        return asked
    name, settings = parameters.split(task.label)
    settings |= parameters.split(asked.label)[1]
    return choose("tasks", f"{name}:{','.join(f'{key}={value}' for key, value in settings.items())}")
