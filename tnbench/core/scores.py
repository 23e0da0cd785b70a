"""How a task describes its protocol and its results. Records store these, so tables need no plugin."""

from dataclasses import dataclass, field
from typing import Any, Literal

from tnbench.core.items import Items

CAPPED = "training reached its limit of epochs before validation stopped improving"
"""A footnote of the training loop."""


@dataclass(frozen=True)
class Metric:
    name: str
    better: Literal["higher", "lower"] | None = "higher"
    """None for a figure that only describes, such as a number of clusters."""
    percent: bool = True
    """Whether tables show it multiplied by 100."""


@dataclass(frozen=True)
class Design:
    """A task's protocol on one data set."""

    folds: int
    metrics: tuple[Metric, ...]
    """The first one ranks."""
    resampling: str
    """What differs between folds, which decides the statistical test: ``"cross-validation"``, ``"holdout"``,
    ``"rolling-origin"`` or ``"seeds"``. Folds of any other kind are taken to be correlated in all those ways."""
    test_share: float = 0.0
    """The share of the items that a fold tests on, for cross-validation and holdout."""


@dataclass(frozen=True)
class Scores:
    """One model's result on one fold."""

    values: dict[str, float] = field(default_factory=dict)
    missing: dict[str, str] = field(default_factory=dict)
    """The reason for each metric that is undefined on this fold."""
    steps: dict[str, list[float | None]] = field(default_factory=dict)
    """A metric's value at each step of the network, None where it has none."""
    marks: list[str] = field(default_factory=list)
    """Footnotes for the row, such as "inferred the number of clusters"."""
    details: dict[str, Any] = field(default_factory=dict)
    """Other JSON values worth keeping, such as a sample's size."""
    items: Items | None = field(default=None, compare=False, repr=False)
    """Each test item's outcome. Without them, models are compared over the folds alone, with less power."""
