"""Clustering: the model sees the network and a number of clusters, never the reference groups."""

import dataclasses
import numbers
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from numpy.random import Generator

from tnbench.core import hashing
from tnbench.core.arrays import Floats, Ints
from tnbench.core.dataset import Dataset
from tnbench.core.errors import InvalidPrediction, Unsuitable
from tnbench.core.interfaces import Clusterer, Fit, Memberships
from tnbench.core.network import Network
from tnbench.core.parameters import Count, Whole
from tnbench.core.scores import Design, Metric, Scores
from tnbench.evaluation.answers import checked
from tnbench.evaluation.modularity import hardened, modularity
from tnbench.tasks.clustering import items, partitions

if TYPE_CHECKING:
    from tnbench.core.outputs import Outputs

SEEDS = 10
DEFAULT_K = 10
"""What a model is told if there are no reference groups, the user gives no k, and it cannot choose one."""
Evidence = Mapping[str, Sequence[float]]
"""A table by its columns. The first holds the numbers of clusters that were tried, and the last their scores."""
AGREEMENT = (Metric("ami"), Metric("nmi"), Metric("ari"), Metric("fuzzy_ari"))
POOLED = Metric("ami_pooled")
STRUCTURE = (
    Metric("modularity", percent=False),
    Metric("k_eff", better=None, percent=False),
    Metric("stability", better=None),
)


@dataclass(frozen=True)
class Clustering:
    """Ten seeds on the whole network, or on the snapshot `step` alone."""

    k: Count | None = None
    step: Whole | None = None

    method: ClassVar[str] = "fit_clusters"
    contract: ClassVar[str] = (
        "fit_clusters(network, k, rng) returns tnbench.Memberships(overall): non-negative, of shape "
        "(network.nodes, clusters), and of the same shape at every step. An optional choose_k(network, rng) "
        "returns a number of clusters and its evidence, a dictionary of equally long columns."
    )

    def design(self, dataset: Dataset) -> Design:
        return Design(SEEDS, self.fold(dataset, 0, 0).metrics, "seeds")

    def fold(self, dataset: Dataset, index: int, seed: int) -> "ClusterFold":
        network, groups = dataset.network, dataset.labels
        if self.step is not None:
            network, groups = _one_step(network, groups, self.step)
        if not network.edges:
            raise Unsuitable("it has no links")
        if groups is not None and not any(map(_scorable, np.atleast_2d(groups))):
            groups = None
        usual = min(DEFAULT_K, network.nodes) if groups is None else len(np.unique(groups[groups >= 0]))
        if self.k is not None and self.k > network.nodes:
            raise Unsuitable(f"it has {network.nodes} nodes, fewer than k={self.k}")
        k, known = self.k or min(usual, network.nodes), self.k is not None or groups is not None
        return ClusterFold(network, groups, k, dataset.classes, known)

    def adapted(self, model: Clusterer, dataset: Dataset, seed: int) -> "Clustering":
        k, evidence = self.fold(dataset, 0, seed).k_for(model, np.random.default_rng(seed))
        return self if evidence is None else _Chosen(k, self.step, evidence)

    def arguments(self, dataset: Dataset, seed: int) -> tuple[Network, int]:
        fold = self.fold(dataset, 0, seed)
        return fold.network, fold.k

    def savable(self, model: Clusterer) -> Clusterer:
        from tnbench.tasks.clustering.saving import Savable

        return Savable(model)

    def outputs(self, fit: Fit) -> "Outputs":
        from tnbench.tasks.clustering.outputs import outputs  # a comparison needs no matplotlib

        return outputs(fit, *self.arguments(fit.dataset, fit.seed), getattr(self, "evidence", None))


@dataclass(frozen=True)
class _Chosen(Clustering):
    """The task with the k that a model chose."""

    evidence: Evidence | None = None


def _one_step(network: Network, groups: Ints | None, step: int) -> tuple[Network, Ints | None]:
    if step >= network.steps:
        raise Unsuitable(f"it has no step {step}: its steps are 0 to {network.steps - 1}")
    keep, attributes = slice(step, step + 1), network.attributes
    snapshot = dataclasses.replace(
        network,
        snapshots=network.snapshots[keep],
        times=network.times[keep],
        attributes=attributes[keep] if attributes is not None and attributes.ndim == 3 else attributes,
    )
    return snapshot, groups[step] if groups is not None and groups.ndim == 2 else groups


def overall_of(found: object, network: Network, k: int) -> Floats:
    if not isinstance(found, Memberships):
        raise InvalidPrediction(f"fit_clusters must return Memberships, not {type(found).__name__}")
    columns = np.shape(found.overall)[1:2] or (k,)
    return checked(found.overall, (network.nodes, max(*columns, 1)), "memberships", 0)


def at_step(found: Memberships, step: int, overall: Floats) -> Floats:
    return checked(found.at(step), overall.shape, f"memberships at step {step}", 0)


def _scorable(groups: Ints) -> bool:
    return len(np.unique(groups[groups >= 0])) > 1


@dataclass(frozen=True, eq=False)
class ClusterFold:
    network: Network
    groups: Ints | None
    k: int
    classes: Sequence[str] = ()
    k_is_known: bool = True
    """Whether k came from the user or from the reference groups."""

    @property
    def changing(self) -> bool:
        return self.groups is not None and self.groups.ndim == 2

    @property
    def metrics(self) -> tuple[Metric, ...]:
        if self.groups is None:
            return STRUCTURE
        return (*AGREEMENT, POOLED, *STRUCTURE) if self.changing else (*AGREEMENT, *STRUCTURE)

    @property
    def metric(self) -> Metric:
        return self.metrics[0]

    @property
    def digest(self) -> str:
        return hashing.digest(self.k, self.groups)

    def inner(self) -> "ClusterFold":
        return dataclasses.replace(self, groups=None, classes=())

    @property
    def questions(self) -> Ints:
        """The steps, after -1 for the overall memberships."""
        return np.arange(-1, self.network.steps)

    def answer(self, found: Memberships, steps: Ints) -> Floats:
        overall = overall_of(found, self.network, self.k)
        return np.stack(
            [overall if step < 0 else at_step(found, step, overall).copy() for step in steps.tolist()]
        )

    def k_for(self, model: Clusterer, rng: Generator) -> tuple[int, Evidence | None]:
        """What `fit_clusters` is told, and the model's evidence if it chose that itself."""
        if self.k_is_known or not hasattr(model, "choose_k"):
            return self.k, None
        match model.choose_k(self.network, rng):
            case (numbers.Integral() as k, Mapping() as evidence) if 1 <= int(k) <= self.network.nodes:
                return int(k), evidence
        raise InvalidPrediction(
            "choose_k must return a whole number from 1 to network.nodes, and a dictionary"
        )

    def evaluate(self, model: Clusterer, rng: Generator) -> Scores:
        k, evidence = self.k_for(model, rng)
        found = model.fit_clusters(self.network, k, rng)
        overall = overall_of(found, self.network, k)
        clusters = hardened(overall)
        cells, weights = self.network.links()
        weights = np.ones_like(weights) if self.network.signed else weights

        mark = "was given k" if overall.shape[1] <= k else "was given k, and returned more clusters"
        scores = Scores(marks=[mark if found.used_k and evidence is None else "inferred k"], details={"k": k})
        parts = self._score_steps(scores, found, overall, cells, weights)
        if not self.changing:
            scores.values["modularity"] = self._modularity(cells, weights, clusters)
            if self.groups is not None:
                known = self.groups >= 0
                scores.values.update(partitions.agreement(self.groups[known], overall[known]))
            parts = [items.part_of(self.network, scores.values, self.groups, overall, (cells, weights))]
        used = np.unique(clusters[cells[:, 1:]])
        scores.values["k_eff"] = float(np.count_nonzero(used < overall.shape[1]))
        found_items = items.items_of(self.network, parts, scores.values, self.classes)
        return dataclasses.replace(scores, items=found_items)

    def _modularity(self, cells: Ints, weights: Floats, clusters: Ints) -> float:
        oriented = self.network.directed or self.network.bipartite
        return modularity(cells[:, 1:], weights, clusters, oriented)

    def _score_steps(
        self, scores: Scores, found: Memberships, overall: Floats, cells: Ints, weights: Floats
    ) -> list[items.Part]:
        """Holds one step's memberships at a time, as all of them together may not fit in memory."""
        bounds = np.searchsorted(cells[:, 0], np.arange(self.network.steps + 1))
        by_step: list[dict[str, float]] = []
        pooled, parts = [], []
        memberships, clusters = overall, hardened(overall)
        last_seen = np.full(self.network.nodes, -1)
        stays = returns = 0
        for step in range(self.network.steps):
            if (answer := found.at(step)) is not found.overall or memberships is not overall:
                memberships = checked(answer, overall.shape, f"memberships at step {step}", 0)
                clusters = hardened(memberships)
            here = slice(bounds[step], bounds[step + 1])
            linked = np.unique(cells[here, 1:])
            stays += int(np.sum(last_seen[linked] == clusters[linked]))
            returns += int(np.sum(last_seen[linked] >= 0))
            last_seen[linked] = clusters[linked]
            values = (
                {"modularity": self._modularity(cells[here], weights[here], clusters)} if len(linked) else {}
            )
            if self.groups is not None and self.changing:
                known = self.groups[step] >= 0
                pooled.append((self.groups[step, known], clusters[known]))
                if _scorable(self.groups[step]):
                    values |= partitions.agreement(self.groups[step, known], memberships[known])
                links = cells[here], weights[here]
                parts.append(items.part_of(self.network, values, self.groups[step], memberships, links, step))
            by_step.append(values)

        for name in dict.fromkeys(name for values in by_step for name in values):
            scores.steps[name] = [values.get(name) for values in by_step]
            scores.values[name] = float(np.mean([values[name] for values in by_step if name in values]))
        if pooled:
            scores.values[POOLED.name] = partitions.ami(*np.concatenate(pooled, axis=1))
        if returns:
            scores.values["stability"] = float(stays / returns)
        else:
            scores.missing["stability"] = "no node has links at two steps"
        return parts
