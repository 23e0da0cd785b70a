"""What a model may know about the job that it runs in."""

import inspect
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from tnbench.core import hashing
from tnbench.core.arrays import Ints
from tnbench.core.cache import cached

P = ParamSpec("P")
T = TypeVar("T")


@dataclass
class Learned:
    """The values of a fit's calls of `tnbench.learned`."""

    values: dict[str, Any] = field(default_factory=dict)
    restoring: bool = False
    arrivals: Ints | None = None
    """When restoring: the step of each new node's first link, and 0 for the nodes of the fit."""
    calls: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True)
class JobContext:
    seed: int = 0
    """The run's seed, the same in every fold. Seed label-free work with it, so that folds can share it."""
    device: str = "auto"
    scratch: Path | None = None
    worker: int = 0
    facts: dict[str, Any] = field(default_factory=dict)
    """JSON values that the record keeps, such as the number of epochs trained."""
    footnotes: list[str] = field(default_factory=list)
    """What a reader of the table should know about this fit. Each becomes a footnote on the model's row."""
    learned: Learned | None = None
    """What `tnbench fit` will save. None where nothing is saved, as in a comparison."""
    inputs: dict[str, str] = field(default_factory=dict)
    """The local files that the job has read, with their digests. The runner keeps it."""


_current: ContextVar[JobContext | None] = ContextVar("tnbench_job", default=None)


def current_job() -> JobContext:
    return _current.get() or JobContext()


@contextmanager
def entered(context: JobContext) -> Iterator[JobContext]:
    token = _current.set(context)
    try:
        yield context
    finally:
        _current.reset(token)


def shared(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """``function(*args, **kwargs)``, computed once in a run for arguments of equal content.

    Folds therefore share a result exactly when they see the same data. `function` stands at the top level of
    its module; the arguments are JSON values, arrays, CSR matrices or networks. Nothing outlives the run.
    """
    if "<" in function.__qualname__ or hasattr(function, "__self__"):
        raise TypeError(
            f"{function.__qualname__} may depend on more than its arguments; move it to the top level"
        )
    scratch = current_job().scratch
    if scratch is None:
        return function(*args, **kwargs)
    # Two models' folders may each have a module of one name.
    source = function.__module__, inspect.getfile(inspect.unwrap(function))
    key = hashing.digest(source, function.__qualname__, args, kwargs)
    inputs = current_job().inputs

    def compute() -> tuple[T, dict[str, str]]:
        before, value = set(inputs), function(*args, **kwargs)
        return value, {name: digest for name, digest in inputs.items() if name not in before}

    value, read = cached(scratch / key, compute)
    inputs |= read  # a fold that is spared the work still depends on the files that it read
    return value
