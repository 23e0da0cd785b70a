"""The likeliest links of the step after the last."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tnbench.core.arrays import Floats, Ints
from tnbench.core.errors import InputError
from tnbench.core.interfaces import Fit, LinkPredictor
from tnbench.core.network import Network
from tnbench.core.outputs import Outputs, names_of
from tnbench.evaluation import questions
from tnbench.tasks.link_forecasting import figures

PARTNERS = 10


def outputs(fit: Fit, network: Network) -> Outputs:
    """`network` is the past to forecast from."""
    sources, notes = _sources(network)
    if network.steps < fit.dataset.network.steps:
        notes.append(
            f"the forecast is for {fit.dataset.network.times[network.steps]}, which the data barely covers"
        )
    table = _likeliest(fit.predictor, network, sources)
    named = table.assign(**{end: names_of(network, table[end].to_numpy()) for end in ("source", "target")})
    drawing = partial(figures.next_links, table, network)
    return Outputs({"next-links": named}, {"next-links": drawing}, notes, _SameNodes(fit.predictor, network))


class _SameNodes:
    """A predictor that refuses a past with other nodes: it goes by index, and would answer for the wrong ones."""

    def __init__(self, predictor: Any, network: Network) -> None:
        self._predictor, self._names = predictor, network.names
        if hasattr(predictor, "rows"):
            self.rows = lambda past, sources: predictor.rows(self._checked(past), sources)

    def __call__(self, past: Network, pairs: Ints) -> Floats:
        return np.asarray(self._predictor(self._checked(past), pairs))

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_predictor"), name)

    def _checked(self, past: Network) -> Network:
        if past.names != self._names:
            raise InputError(
                "this network's nodes are not those of the fit, in their order; tnbench.predict matches nodes by name"
            )
        return past


def _sources(network: Network) -> tuple[Ints, list[str]]:
    """Scoring all pairs would take time in the square of the nodes, so a large network has a budget."""
    count, affordable = network.left or network.nodes, max(questions.BUDGET // network.nodes, 100)
    if count <= affordable:
        return np.arange(count), []
    activity = network.summed("presence", 0.5, symmetric=False).sum(axis=1)[:count]
    note = f"next-links covers the {affordable:,} sources of {count:,} that were most active lately"
    return np.sort(np.argsort(-activity, kind="stable")[:affordable]), [note]


def _likeliest(predictor: LinkPredictor, network: Network, sources: Ints) -> pd.DataFrame:
    """Each source's best partners of all, and its best among those that it has never been linked to."""
    history, parts = network.summed("presence", symmetric=False), []
    for chunk, scores in questions.blocks(predictor, network, sources):
        before = history[chunk].toarray()
        rows, targets = np.nonzero(_best(scores) | _best(np.where(before > 0, -np.inf, scores)))
        ends = chunk[rows], targets
        if not network.directed:
            ends = np.minimum(*ends), np.maximum(*ends)
        # Not called a probability: it is one only where links and non-links are equally many.
        columns = {"score": scores[rows, targets], "steps_linked": before[rows, targets].astype(int)}
        parts.append(pd.DataFrame({"source": ends[0], "target": ends[1], **columns}))
    table = pd.concat(parts).drop_duplicates(["source", "target"])
    return table.sort_values(["score", "source", "target"], ascending=[False, True, True], ignore_index=True)


def _best(scores: Floats) -> np.typing.NDArray[np.bool_]:
    """Each row's best, less those that tie with its worst: the model has no preference among them."""
    best = np.zeros(scores.shape, bool)
    count = min(PARTNERS, scores.shape[1])
    np.put_along_axis(best, np.argpartition(-scores, count - 1, axis=1)[:, :count], True, axis=1)
    worst = np.where(np.isfinite(scores), scores, np.inf).min(axis=1, keepdims=True)
    preferred: np.typing.NDArray[np.bool_] = best & (scores > worst)
    return preferred
