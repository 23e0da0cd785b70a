"""The likeliest links of the step after the last."""

import dataclasses
from functools import partial

import numpy as np
import pandas as pd
from numpy.random import Generator

from tnbench.arrays import Floats, Ints
from tnbench.errors import Unsuitable
from tnbench.graphs import decayed_sum
from tnbench.interfaces import Dataset, LinkModel, LinkPredictor
from tnbench.learned import figures
from tnbench.learned.fitted import Fitted, names_of
from tnbench.network import Network
from tnbench.tasks import ranking
from tnbench.tasks.link_forecasting import EARLIEST, ForecastFold

PARTNERS = 10


def fit(model: LinkModel, dataset: Dataset, seed: int, rng: Generator) -> Fitted:
    """The forecasting protocol, one step beyond the data: the last step validates, and then joins the past."""
    network = dataset.network
    if network.steps < EARLIEST:
        raise Unsuitable(f"forecasting needs {EARLIEST} snapshots, and it has {network.steps}")
    snapshots = [*network.snapshots, 0 * network.snapshots[0]]
    ahead = ForecastFold(dataclasses.replace(network, snapshots=snapshots, times=(), attributes=None), seed)
    predictor = model.fit_links(network.until(network.steps - 1), ahead.examples(), rng)
    sources, notes = _sources(network)
    table = _likeliest(predictor, network, sources)
    named = table.assign(**{end: names_of(network, table[end].to_numpy()) for end in ("source", "target")})
    drawing = partial(figures.next_links, table, network)
    return Fitted(predictor, {"next-links": named}, notes=notes, drawings={"next-links": drawing})


def _sources(network: Network) -> tuple[Ints, list[str]]:
    """Scoring all pairs would take time in the square of the nodes, so a large network has a budget."""
    count, affordable = network.left or network.nodes, max(ranking.BUDGET // network.nodes, 100)
    if count <= affordable:
        return np.arange(count), []
    activity = decayed_sum(network.strengths("presence"), 0.5).sum(axis=1)[:count]
    note = f"next-links covers the {affordable:,} sources of {count:,} that were most active lately"
    return np.sort(np.argsort(-activity, kind="stable")[:affordable]), [note]


def _likeliest(predictor: LinkPredictor, network: Network, sources: Ints) -> pd.DataFrame:
    """Each source's best partners of all, and its best among those that it has never been linked to."""
    history, parts = decayed_sum(network.strengths("presence")), []
    height = max(1, ranking.CHUNK // network.nodes)
    for chunk in np.split(sources, range(height, len(sources), height)):
        scores, before = ranking.ask_rows(predictor, network, chunk), history[chunk].toarray()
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
