"""Link forecasting with a rolling origin: the model sees nothing of the step that it is scored on, or after."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.random import Generator

from tnbench.core import hashing
from tnbench.core.arrays import Floats, Ints
from tnbench.core.dataset import Dataset
from tnbench.core.errors import Unsuitable
from tnbench.core.interfaces import Examples, Fit, LinkModel, LinkPredictor, Links
from tnbench.core.network import Network
from tnbench.core.scores import Design, Metric, Scores
from tnbench.evaluation import questions
from tnbench.evaluation.answers import checked
from tnbench.evaluation.negatives import (
    as_pairs,
    choose,
    labelled_steps,
    link_keys,
    mixed,
    non_links,
    salted,
    union,
)
from tnbench.evaluation.ranking import Ranking, affordable
from tnbench.evaluation.splits import FOLDS
from tnbench.tasks.link_forecasting import checks

if TYPE_CHECKING:
    from tnbench.core.outputs import Outputs

METRICS = tuple(map(Metric, ["mrr", "hits@10", "auc", "ap", "auc_historical", "auc_new"]))
EARLIEST = 2
"""The first step that has one before it to validate on, and one before that to fit on."""
NO_NON_LINK = "the test step has no non-link to compare with"


class LinkTask:
    """What the two link tasks share: the method, and a fit on all the data, which is always a forecast."""

    method: ClassVar[str] = "fit_links"
    contract: ClassVar[str] = (
        "fit_links(network, examples, rng) returns predict(past, pairs), which gives probabilities of shape "
        "(len(pairs),). tnbench.calibrated(score, network, examples.valid) makes one from scores of any scale."
    )

    def digest(self, dataset: Dataset) -> str:
        return hashing.digest(dataset, sorted(dataset.partial)) if dataset.partial else dataset.digest

    def arguments(self, dataset: Dataset, seed: int) -> tuple[Network, Examples]:
        """The protocol one step beyond the data: the last step validates, and then joins the past."""
        past = _covered(dataset)
        if past.steps < EARLIEST:
            raise Unsuitable(f"forecasting needs {EARLIEST} snapshots, and it has {past.steps}")
        return training_data(past, seed)

    def outputs(self, fit: Fit) -> "Outputs":
        from tnbench.tasks.link_forecasting.outputs import outputs  # a comparison needs no matplotlib

        return outputs(fit, _covered(fit.dataset))


@dataclass(frozen=True)
class LinkForecasting(LinkTask):
    """Each of the last ``min(10, steps // 3)`` steps is a fold, fitted anew."""

    checks: ClassVar = (checks.latest_step, checks.rows)

    def design(self, dataset: Dataset) -> Design:
        network = dataset.network
        steps = _test_steps(dataset)
        if not steps:
            raise Unsuitable(
                f"forecasting needs {EARLIEST + 1} snapshots, and it has {_covered(dataset).steps}"
            )
        if not any(network.snapshots[step].nnz for step in steps):
            raise Unsuitable(f"its last {len(steps)} snapshots, the ones to forecast, have no links")
        return Design(len(steps), METRICS, "rolling-origin")

    def fold(self, dataset: Dataset, index: int, seed: int) -> "ForecastFold":
        return ForecastFold(dataset.network.until(_test_steps(dataset)[index] + 1), seed)


def training_data(past: Network, seed: int) -> tuple[Network, Examples]:
    """What a model is fitted on to forecast the step after `past`, whose last step validates."""
    network = past.until(past.steps - 1)
    valid = mixed(labelled_steps(past, [network.steps], seed), seed)
    return network, Examples(_TrainingLinks(network, seed), valid, np.empty((0, 3), np.int64))


class _TrainingLinks(Links):
    """Every step's links but the first's, with their negatives. They are drawn only if the model reads them."""

    def __init__(self, network: Network, seed: int) -> None:
        vars(self).update(_network=network, _seed=seed)

    def __getattr__(self, name: str) -> Any:
        if name not in ("cells", "labels"):
            raise AttributeError(name)
        drawn = labelled_steps(self._network, range(1, self._network.steps), self._seed)
        vars(self).update(vars(mixed(drawn, self._seed)))
        return vars(self)[name]


def _covered(dataset: Dataset) -> Network:
    """The network, less the steps at its end that the data barely covers."""
    return dataset.network.until(max(set(range(dataset.network.steps)) - set(dataset.partial), default=0) + 1)


def _test_steps(dataset: Dataset) -> list[int]:
    steps = _covered(dataset).steps
    return [step for step in range(steps - min(FOLDS, steps // 3), steps) if step not in dataset.partial]


@dataclass(frozen=True, eq=False)
class ForecastFold:
    network: Network
    """It ends with the test step."""
    seed: int

    metric: ClassVar[Metric] = METRICS[0]

    @property
    def step(self) -> int:
        return self.network.steps - 1

    @cached_property
    def past(self) -> Network:
        return self.network.until(self.step)

    @cached_property
    def links(self) -> Ints:
        return link_keys(self.network, self.step)

    @cached_property
    def salt(self) -> str:
        return salted(self.seed, self.step, self.links)

    @cached_property
    def ranked(self) -> Ints:
        return affordable(self.network, self.links, questions.BUDGET, self.salt)

    @cached_property
    def comparisons(self) -> dict[str, tuple[Ints, Ints]]:
        """For each kind of AUC, the keys of its links and of its non-links."""
        network, links = self.network, self.links
        seen = union(link_keys(network, step) for step in range(self.step))
        lapsed, new = (np.setdiff1d(a, b, assume_unique=True) for a, b in [(seen, links), (links, seen)])
        ever = np.concatenate([seen, new])
        return {
            "auc": (links, non_links(network, links, len(links), self.salt)),
            "auc_historical": (links, choose(lapsed, len(links), ("historical", self.salt))),
            "auc_new": (new, non_links(network, ever, len(new), ("new", self.salt))),
        }

    @property
    def digest(self) -> str:
        return hashing.digest(self.step, self.ranked, self.comparisons)

    def inner(self) -> "ForecastFold":
        """The origin one step earlier, or further back if that step has no links to score."""
        steps = [step for step in range(EARLIEST, self.step) if self.network.snapshots[step].nnz]
        if not steps:
            raise Unsuitable("no earlier step has both links and the history to tune on")
        return ForecastFold(self.network.until(steps[-1] + 1), self.seed)

    @property
    def questions(self) -> Ints:
        """Links and non-links of the last two steps, for `tnbench check`."""
        return mixed(labelled_steps(self.network, [self.step - 1, self.step], self.seed), self.seed).cells[
            :, 1:
        ]

    def answer(self, predictor: LinkPredictor, pairs: Ints) -> Floats:
        return checked(predictor(self.past, pairs), (len(pairs),), "link probabilities", 0, 1)

    def evaluate(self, model: LinkModel, rng: Generator) -> Scores:
        from tnbench.tasks.link_forecasting.items import items_of  # planning a run should not wait for numba

        details = {"step": self.step, "links": len(self.links), "ranked_links": len(self.ranked)}
        if not len(self.links):
            return Scores(missing={m.name: "the test step has no links" for m in METRICS}, details=details)
        network, past = self.network, self.past
        predict = model.fit_links(*training_data(past, self.seed), rng)
        # Each pair is asked once: a link would stand out by coming back in every comparison.
        keys = union(side for sides in self.comparisons.values() for side in sides)
        ranks = Ranking(as_pairs(network, self.ranked), network.snapshots[-1], network.directed)
        answers = questions.link_scores(predict, past, as_pairs(network, keys), ranks)

        items = items_of(network, self.comparisons, keys, answers, ranks)
        values = items.means()
        details |= {f"{name}_negatives": len(others) for name, (_, others) in self.comparisons.items()}
        marks = []
        if len(self.ranked) < len(self.links):
            marks.append("ranked a fixed sample of the test links")
        missing = {m.name: self._why_missing(m.name) for m in METRICS if m.name not in values}
        return Scores(values, missing, marks=marks, details=details, items=items)

    def _why_missing(self, name: str) -> str:
        if name == "auc_historical":
            return "no earlier link is absent from the test step"
        if name == "auc_new":
            has_new = len(self.comparisons[name][0])
            return "every pair has been linked" if has_new else "the test step has no new link"
        return NO_NON_LINK
