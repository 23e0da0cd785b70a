"""Link prediction as in Xu et al. (AAAI 2021): a tenth of every step is held out, and one fit serves all."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from tnbench.core import hashing
from tnbench.core.arrays import Floats, Ints
from tnbench.core.dataset import Dataset
from tnbench.core.errors import Unsuitable
from tnbench.core.interfaces import Examples, LinkModel, Links
from tnbench.core.items import Categories, Column, Items, Outcomes
from tnbench.core.network import Network, rows_by_step
from tnbench.core.scores import Design, Metric, Scores
from tnbench.evaluation import metrics
from tnbench.evaluation.items import degree_groups, degrees_of, novelty_groups, seen_before
from tnbench.evaluation.negatives import labelled_steps, link_keys, mixed, subset
from tnbench.evaluation.questions import link_scores
from tnbench.evaluation.splits import FOLDS, assign_folds
from tnbench.tasks.link_forecasting.task import LinkTask
from tnbench.tasks.link_prediction.checks import causal_predictor

MEASURES = {"auc": metrics.auc, "accuracy": metrics.accuracy, "ap": metrics.average_precision}
METRICS = tuple(map(Metric, MEASURES))


@dataclass(frozen=True)
class LinkPrediction(LinkTask):
    """10-fold cross-validation (81/9/10) within each step but the first, with one non-link for each link."""

    checks: ClassVar = (causal_predictor,)

    def design(self, dataset: Dataset) -> Design:
        network = dataset.network
        if network.steps < 2:
            raise Unsuitable("it has one snapshot, and a step's links are scored from the steps before it")
        links = sum(len(link_keys(network, step)) for step in _scored(dataset))
        if links < FOLDS:
            raise Unsuitable(f"it has {links} links after the first snapshot, fewer than the {FOLDS} folds")
        return Design(FOLDS, METRICS, "cross-validation", 1 / FOLDS)

    def fold(self, dataset: Dataset, index: int, seed: int) -> "PredictionFold":
        network = dataset.network
        known = labelled_steps(network, _scored(dataset), seed)
        # From the seed alone, the gaps between the visible links would give away the held-out ones.
        salt = hashing.digest(seed, known.cells)
        test = _parts(known, ("test", salt)) == index
        return _hold_out(network, subset(known, test), (seed, index))


def _scored(dataset: Dataset) -> list[int]:
    """The first step has no past, and a period that the data barely covers is not scored."""
    return [step for step in range(1, dataset.network.steps) if step not in dataset.partial]


def _parts(known: Links, salt: object) -> Ints:
    """Links and non-links are split separately, so a part gets as many of each in every step that has enough."""
    parts = np.empty(len(known.labels), np.int64)
    for label in (0, 1):
        cells = known.cells[known.labels == label]
        parts[known.labels == label] = assign_folds(salt, cells[:, 0], *cells.T)
    return parts


def _hold_out(network: Network, test: Links, salt: object) -> "PredictionFold":
    """The examples are drawn from what is left, so nothing that a model is handed depends on the test pairs."""
    rest = network.without(test.cells)
    known = labelled_steps(rest, range(1, rest.steps), salt)
    aside = _parts(known, ("valid", hashing.digest(salt, known.cells))) == FOLDS // 2
    train, valid = mixed(subset(known, ~aside), salt), mixed(subset(known, aside), salt)
    return PredictionFold(rest.without(valid.cells), train, valid, test, salt)


@dataclass(frozen=True, eq=False)
class PredictionFold:
    network: Network
    """Without the validation links and the test links."""
    train: Links
    valid: Links
    test: Links
    salt: object

    metric: ClassVar[Metric] = METRICS[0]

    @property
    def digest(self) -> str:
        return hashing.digest(self.train.cells, self.valid.cells, self.test.cells)

    def inner(self) -> "PredictionFold":
        return _hold_out(self.network, self.valid, ("inner", self.salt))

    def examples(self) -> Examples:
        """Copies, so that a model that changes what it is handed cannot reach a later evaluation."""
        train, valid = (Links(part.cells.copy(), part.labels.copy()) for part in (self.train, self.valid))
        return Examples(train, valid, np.empty((0, 3), np.int64), "auc")

    def evaluate(self, model: LinkModel, rng: Generator) -> Scores:
        predict = model.fit_links(self.network, self.examples(), rng)
        cells, labels, steps = self.test.cells, self.test.labels, self.network.steps
        rows, answers = rows_by_step(cells, steps), np.empty(len(labels))
        for step in np.unique(cells[:, 0]).tolist():
            answers[rows[step]] = link_scores(
                predict, self.network.until(step), cells[rows[step], 1:], steps=steps - 1
            )
        values = _measure(labels, answers)
        by_step = [_measure(labels[part], answers[part]) for part in rows]
        links = int(labels.sum())
        return Scores(
            values,
            missing={} if values else dict.fromkeys(MEASURES, "the test pairs hold no non-link"),
            steps={name: [step.get(name) for step in by_step] for name in MEASURES},
            marks=["nearly complete snapshots left fewer non-links than links"] * (len(labels) < 2 * links),
            details={"links": links, "non_links": len(labels) - links},
            items=self._items(answers) if values else None,
        )

    def _items(self, answers: Floats) -> Items:
        cells, labels = self.test.cells, self.test.labels
        outcomes = {
            "auc": metrics.auc_outcomes(labels, answers),
            "accuracy": Outcomes(1.0 * ((answers > 0.5) == labels)),
            "ap": metrics.average_precision_outcomes(labels, answers),
        }
        columns: dict[str, Column] = {
            "time": Categories(cells[:, 0], self.network.times),
            "link": labels,
            "probability": answers,
        }
        groups: dict[str, Column] = {
            "novelty": novelty_groups(seen_before(self.network, cells)),
            "degree": degree_groups(degrees_of(self.network)[cells[:, 1:]].min(axis=1)),
            "step": cells[:, 0],
        }
        return Items(cells[:, 1:], outcomes, columns, groups)


def _measure(labels: Ints, answers: Floats) -> dict[str, float]:
    """Nothing unless both kinds occur: with links alone, answering 1 to everything would be perfect."""
    if not 0 < labels.sum() < len(labels):
        return {}
    return {name: measure(labels, answers) for name, measure in MEASURES.items()}
