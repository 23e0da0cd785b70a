"""The contracts between data sets, tasks and models.

Loaders, tasks and models are frozen dataclasses whose fields are their parameters.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Protocol, TypeAlias

from numpy.random import Generator

from tnbench.core.arrays import Floats, Ints
from tnbench.core.dataset import Dataset
from tnbench.core.events import Events, Stream
from tnbench.core.network import Network
from tnbench.core.scores import Design, Metric, Scores


class DatasetLoader(Protocol):
    """A loader that downloads lists its `Remote`s in a class attribute ``files``."""

    def load(self) -> Dataset: ...


class Fold(Protocol):
    """One split. It alone decides what a model is handed, and it alone scores the answers.

    With `questions`, an array with a row for each, and ``answer(predictor, questions)``, which returns the
    validated answers, `tnbench check` also tests that an answer depends on its own question alone.
    """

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
    """A protocol. These optional members give it more commands:

    ``contract``
        A sentence on what the method must return, which `tnbench check` prints with a failure.
    ``checks``
        Further functions for `tnbench check`. Each takes a `tnbench.evaluation.trials.Trial`.
    ``arguments(dataset, seed)`` and ``outputs(fit)``
        For `tnbench fit`: the method's arguments for a fit on all the data, but for the last, which is the
        random generator; and the `Outputs` of a `Fit`.
    ``adapted(model, dataset, seed)``
        For `tnbench fit`: the task to use instead, if the model has a say in the arguments.
    ``savable(model)``
        For `tnbench predict`, where a predictor holds only for the data that it was fitted on: a stand-in for the
        model, which carries the fit over to newer data.
    ``digest(dataset)``
        Identifies the data, if the task reads more of it than `Dataset.digest` covers.
    ``adapts`` and ``adapted_digest(dataset)``
        Other tasks' methods that its folds can also use, through an adapter of their own, and what identifies the
        further data that the adapter reads. A model with only such a method runs where the task is named.
    ``secondary``
        If true, `tnbench fit` picks it unasked only for a model that does no other task.
    """

    method: ClassVar[str]
    """The method that a model needs, such as ``"fit_nodes"``."""

    def design(self, dataset: Dataset) -> Design:
        """Raises `Unsuitable` if the task does not fit the data."""

    def fold(self, dataset: Dataset, index: int, seed: int) -> Fold: ...


@dataclass(frozen=True, eq=False)
class Fit:
    """A model that was fitted on all of a data set."""

    model: Any
    predictor: Any
    """What its fit method returned."""
    dataset: Dataset
    seed: int
    restored: bool = False
    """Whether it is a saved fit that `tnbench predict` applies to newer data."""


def has_encoder(predictor: object) -> bool:
    """Whether it has an `encoder` and the `graph` that it trained on. Asking does not import torch."""
    neural = sys.modules.get("tnbench.neural")
    trained = neural and isinstance(getattr(predictor, "graph", None), neural.Graph)
    return bool(trained) and hasattr(predictor, "encoder")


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
    """Cells (n, 3) whose state the network does not show. It is empty in the built-in tasks, where a list of
    the held-out cells would tell which nodes are active."""
    metric: Literal["mrr", "auc"] = "mrr"
    """What ranks the models in this task, and so what a model should train for."""


LinkPredictor: TypeAlias = Callable[[Network, Ints], Floats]
"""(past, pairs (n, 2)) -> the probability (n,) of each link at the step that follows `past`.

A predictor that can score whole rows at once may also have ``rows(past, sources) -> (len(sources), nodes)``.
"""


class LinkModel(Protocol):
    def fit_links(self, network: Network, examples: Examples, rng: Generator) -> LinkPredictor: ...


class EventForecaster(Protocol):
    """Follows one stream. It is told of an event only after every question up to that time has been answered.

    Two methods are optional. ``replay(events, sources, times, targets)`` takes many events and questions in one
    call, and returns the scores (questions, k) that the two methods below would give if they took turns.
    ``observe_batch(events)`` is called by the published protocols alone, after each batch of 200 is scored.
    """

    def observe(self, events: Events) -> None:
        """Takes the next events, in time order. The first call has all that happened before the test."""

    def __call__(self, source: int, time: float, targets: Ints) -> Floats:
        """A score of any scale for each of the `targets`. It is higher if `source` is likelier to turn to it."""


EventPredictor: TypeAlias = Callable[[], EventForecaster]
"""What a fit has learned. Each call starts a new forecaster, which has been told of no event."""


class EventModel(Protocol):
    def fit_events(self, stream: Stream, rng: Generator) -> EventPredictor: ...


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
    """False if the number of clusters does not come from k."""

    def at(self, step: int) -> Floats:
        return self.overall if self.by_step is None else self.by_step(step)


class Clusterer(Protocol):
    """It may also have ``choose_k(network, rng) -> (k, evidence)``, which is called where k is not known."""

    def fit_clusters(self, network: Network, k: int, rng: Generator) -> Memberships: ...
