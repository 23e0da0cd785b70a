"""The contracts between data sets, tasks and models.

Loaders, tasks and models are frozen dataclasses whose fields are their parameters.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Protocol, TypeAlias

import numpy as np
from numpy.random import Generator

from tnbench import hashing
from tnbench.arrays import Floats, Ints
from tnbench.network import Network
from tnbench.scores import Design, Metric, Scores


@dataclass(frozen=True, eq=False)
class Dataset:
    """A network and its reference labels. Only tasks see it; models never do."""

    network: Network
    labels: Ints | None = None
    """Indices into `classes`, -1 where unknown: (nodes,) if fixed, (steps, nodes) if they change."""
    classes: Sequence[str] = ()
    unsuitable: Mapping[str, str] = field(default_factory=dict)
    """The tasks that must not run on it, each with the reason."""
    notes: Mapping[str, Any] = field(default_factory=dict)
    """JSON values that `tnbench info` shows, such as what a reader understood."""
    warnings: Sequence[str] = ()
    """What the user must be told whenever it is used, such as ids that matched no node."""

    def __post_init__(self) -> None:
        if self.labels is None:
            return
        labels = np.array(self.labels)
        if labels.dtype.kind not in "iu" or labels.min() < -1:
            raise ValueError("labels must be class indices, or -1 where unknown")
        if labels.shape not in [(self.network.nodes,), (self.network.steps, self.network.nodes)]:
            raise ValueError(f"labels of shape {labels.shape} fit neither nodes nor steps x nodes")
        classes = tuple(map(str, self.classes if len(self.classes) else range(labels.max() + 1)))
        if labels.max() >= len(classes):
            raise ValueError(f"label {labels.max()} has no name among {len(classes)} classes")
        vars(self).update(labels=labels.astype(np.int64), classes=classes)

    @cached_property
    def digest(self) -> str:
        return hashing.digest(self.network, self.labels)


class DatasetLoader(Protocol):
    """A loader that downloads lists its `Remote`s in a class attribute ``files``."""

    def load(self) -> Dataset: ...


class Fold(Protocol):
    """One split. It alone decides what a model is handed, and it alone scores the answers."""

    @property
    def digest(self) -> str:
        """Identifies the split, so that a submitted record can be checked against it."""

    @property
    def metric(self) -> Metric:
        """What ranks models on this fold."""

    def evaluate(self, model: Any, rng: Generator) -> Scores: ...

    def inner(self) -> "Fold":
        """The fold to tune on. It is scored on validation data and holds nothing of this fold's test data."""


class Task(Protocol):
    method: ClassVar[str]
    """The method that a model needs, such as ``"fit_nodes"``."""

    def design(self, dataset: Dataset) -> Design:
        """Raises `Unsuitable` if the task does not fit the data."""

    def fold(self, dataset: Dataset, index: int, seed: int) -> Fold: ...


@dataclass(frozen=True, eq=False)
class Labelled:
    """Nodes with their labels, which run from 0 to ``classes - 1``. A rare class may be absent."""

    nodes: Ints
    labels: Ints
    classes: int


NodePredictor: TypeAlias = Callable[[Ints], Floats]
"""nodes (n,) -> class probabilities (n, classes)"""


class NodeModel(Protocol):
    def fit_nodes(
        self, network: Network, train: Labelled, valid: Labelled, rng: Generator
    ) -> NodePredictor: ...


@dataclass(frozen=True, eq=False)
class Links:
    """Cells (n, 3) with their state: 1 for a link, 0 for a non-link."""

    cells: Ints
    labels: Ints


@dataclass(frozen=True, eq=False)
class Examples:
    train: Links
    valid: Links
    unknown: Ints
    """Cells (n, 3) whose state the network does not show: held-out links and non-links, mixed."""


LinkPredictor: TypeAlias = Callable[[Network, Ints], Floats]
"""(past, pairs (n, 2)) -> the probability (n,) of each link at the step that follows `past`.

A predictor that can score whole rows at once may also have ``rows(past, sources) -> (len(sources), nodes)``.
"""


class LinkModel(Protocol):
    def fit_links(self, network: Network, examples: Examples, rng: Generator) -> LinkPredictor: ...


WeightPredictor: TypeAlias = Callable[[Ints], Floats]
"""cells (n, 3) -> weights (n,)"""


class WeightModel(Protocol):
    def fit_weights(self, network: Network, unknown: Ints, rng: Generator) -> WeightPredictor: ...


@dataclass(frozen=True, eq=False)
class Memberships:
    """Soft clusters: non-negative (nodes, clusters), over both sides of a bipartite network."""

    overall: Floats
    by_step: Callable[[int], Floats] | None = None
    """Computes one step's memberships on demand, if they change in time."""
    used_k: bool = True
    """False if the model found the number of clusters itself."""

    def at(self, step: int) -> Floats:
        return self.overall if self.by_step is None else self.by_step(step)


class Clusterer(Protocol):
    def fit_clusters(self, network: Network, k: int, rng: Generator) -> Memberships: ...
