"""One small problem for each protocol: what the model is handed, what it is asked, and what an answer is."""

import copy
from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from tnbench.arrays import Floats, Ints
from tnbench.checks.networks import GROUPS
from tnbench.interfaces import Dataset
from tnbench.network import Network
from tnbench.tasks.answers import checked
from tnbench.tasks.edge_weights import EdgeWeights
from tnbench.tasks.link_forecasting import ForecastFold
from tnbench.tasks.negatives import labelled_steps, mixed
from tnbench.tasks.node_classification import NodeClassification
from tnbench.tasks.shapes import overall_of, probabilities_of


class Trial(ABC):
    method: ClassVar[str]
    contract: ClassVar[str]
    inputs: tuple[Any, ...]
    """The arguments of `method`, but for the last. The model only ever gets copies."""
    questions: Ints

    def __init__(self, model: object, dataset: Dataset) -> None:
        self.model, self.network = model, dataset.network
        self.prepare(dataset)

    @abstractmethod
    def prepare(self, dataset: Dataset) -> None: ...

    @abstractmethod
    def answer(self, predictor: Any, questions: Ints) -> Floats: ...

    def fit(self, inputs: tuple[Any, ...]) -> Any:
        """On a copy, so that a model that keeps its fit in an attribute spoils no earlier predictor."""
        self.model = copy.copy(self.model)
        return getattr(self.model, self.method)(*inputs, np.random.default_rng(0))

    @cached_property
    def handed(self) -> tuple[Any, ...]:
        return copy.deepcopy(self.inputs)

    @cached_property
    def predictor(self) -> Any:
        return self.fit(self.handed)

    @cached_property
    def answers(self) -> Floats:
        return self.ask(self.questions)

    def ask(self, questions: Ints, predictor: Any = None) -> Floats:
        """Copies both ways, as a predictor may change its questions or reuse its buffer."""
        return self.answer(self.predictor if predictor is None else predictor, questions.copy()).copy()


class NodeTrial(Trial):
    method = "fit_nodes"
    contract = (
        "fit_nodes(network, train, valid, rng) returns predict(nodes), which gives probabilities of shape "
        "(len(nodes), train.classes) whose rows add up to 1, with a column for an absent class too."
    )

    def prepare(self, dataset: Dataset) -> None:
        fold = NodeClassification().fold(dataset, 0, 0)
        self.inputs = (fold.network, fold.train, fold.valid)
        self.questions, self.classes = np.arange(fold.network.nodes), fold.train.classes

    def answer(self, predictor: Any, questions: Ints) -> Floats:
        return probabilities_of(predictor, questions, self.classes)


class LinkTrial(Trial):
    """As in forecasting, the past has one step more than the model was fitted on."""

    method = "fit_links"
    contract = (
        "fit_links(network, examples, rng) returns predict(past, pairs), which gives probabilities of shape "
        "(len(pairs),). tnbench.calibrated(score, network, examples.valid) makes one from scores of any scale."
    )

    def prepare(self, dataset: Dataset) -> None:
        fold = ForecastFold(dataset.network, 0)
        self.inputs = (fold.network.until(fold.step - 1), fold.examples())
        self.past: Network = copy.deepcopy(fold.network.until(fold.step))
        self.questions = mixed(labelled_steps(fold.network, [fold.step - 1, fold.step], 0), 0).cells[:, 1:]

    def answer(self, predictor: Any, questions: Ints, past: Network | None = None) -> Floats:
        return checked(predictor(past or self.past, questions), (len(questions),), "link probabilities", 0, 1)


class WeightTrial(Trial):
    method = "fit_weights"
    contract = "fit_weights(network, unknown, rng) returns predict(cells), which gives weights of shape (len(cells),)."

    def prepare(self, dataset: Dataset) -> None:
        fold = EdgeWeights().fold(dataset, 0, 0)
        self.inputs, self.questions = (fold.network, fold.unknown), fold.cells

    def answer(self, predictor: Any, questions: Ints) -> Floats:
        return checked(predictor(questions), (len(questions),), "weights")


class ClusterTrial(Trial):
    """A question is a step, or -1 for the overall memberships."""

    method = "fit_clusters"
    contract = (
        "fit_clusters(network, k, rng) returns tnbench.Memberships(overall): non-negative, of shape "
        "(network.nodes, clusters), and of the same shape at every step."
    )

    def prepare(self, dataset: Dataset) -> None:
        self.inputs, self.questions = (dataset.network, GROUPS), np.arange(-1, dataset.network.steps)

    def answer(self, predictor: Any, questions: Ints) -> Floats:
        overall = overall_of(predictor, self.network, GROUPS)
        return np.stack(
            [
                checked(predictor.at(step), overall.shape, f"memberships at step {step}", 0).copy()
                if step >= 0
                else overall
                for step in questions.tolist()
            ]
        )


TRIALS: tuple[type[Trial], ...] = (NodeTrial, LinkTrial, WeightTrial, ClusterTrial)
