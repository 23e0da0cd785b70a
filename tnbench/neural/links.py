"""Training an encoder to score links, for the metric that ranks the task."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from tnbench.core.arrays import Floats, Ints
from tnbench.core.errors import Unsuitable
from tnbench.core.interfaces import Examples, Links
from tnbench.core.network import Network
from tnbench.core.saving import learned
from tnbench.core.scores import Metric
from tnbench.evaluation.calibration import Calibrated, Calibration
from tnbench.evaluation.metrics import auc
from tnbench.evaluation.negatives import subset
from tnbench.neural.candidates import ALL_CANDIDATES, Paired, Queries, RandomPairs, Ranked, recent_first
from tnbench.neural.devices import seeded
from tnbench.neural.encoding import encode
from tnbench.neural.graph import Graph
from tnbench.neural.scoring import Ends, LinkScorer
from tnbench.neural.training import train

if TYPE_CHECKING:
    from tnbench.neural.model import NeuralModel

BATCHES = 10
"""In an epoch. A large network gets more, since validating encodes all of its nodes."""
VALIDATION_ROWS = 1024
"""The most sources whose validation links are ranked."""


class Forecaster:
    """A trained scorer's scores for the step after any past. The latest past's embeddings are kept."""

    def __init__(self, scorer: LinkScorer, recent_steps: int | None, batch_size: int, seed: int) -> None:
        self.scorer, self.recent_steps, self.batch_size, self.seed = scorer, recent_steps, batch_size, seed
        self._latest: Ends | None = None

    def ends(self, graph: Graph, steps: Ints, nodes: Ints) -> Ends:
        start = max(0, int(steps[0]) - self.recent_steps) if self.recent_steps else 0
        return self.scorer.ends(graph, steps, nodes, start, self.batch_size)

    def _ends_of(self, past: Network) -> Ends:
        if self._latest is None or self._latest.graph.network is not past:
            # A graph of the past alone: even an encoder that is not causal finds no later step in it.
            graph = Graph(past, self.scorer.bias.device)
            with seeded(np.random.default_rng(self.seed)):  # an encoder may draw numbers for a new step
                self._latest = self.ends(graph, np.array([past.steps]), np.arange(past.nodes))
        return self._latest

    @torch.no_grad()
    def __call__(self, past: Network, pairs: Ints) -> Floats:
        cells = np.column_stack([np.full(len(pairs), past.steps), pairs])
        return self.scorer.cells(self._ends_of(past), cells).cpu().numpy()

    @torch.no_grad()
    def rows(self, past: Network, sources: Ints) -> Floats:
        height = max(1, self.scorer.decoder.most_pairs // past.nodes)
        blocks = [(past.steps, part) for part in np.split(sources, range(height, len(sources), height))]
        return self.scorer.rows(self._ends_of(past), blocks).cpu().numpy()


class Validation:
    """The validation links' AUC against their non-links, or their MRR against all nodes."""

    def __init__(
        self, forecaster: Forecaster, graph: Graph, valid: Links, taken: Ints, rng: Generator
    ) -> None:
        self.forecaster, self.scorer, self.graph, self.valid = forecaster, forecaster.scorer, graph, valid
        self.steps, self.taken, self.rng = np.unique(valid.cells[:, 0]), taken, rng
        self.batches: list[Ranked] = []

    @torch.no_grad()
    def scores(self) -> Floats:
        ends = self.forecaster.ends(self.graph, self.steps, np.unique(self.valid.cells[:, 1:]))
        return self.scorer.cells(ends, self.valid.cells).cpu().numpy()

    def auc(self) -> float:
        scores = self.scores()
        return auc(self.valid.labels, scores) if np.isfinite(scores).all() else math.nan

    def mrr(self) -> float:
        from tnbench.evaluation.ranks import count_above, rank_metrics  # node models need no numba

        self.batches = self.batches or list(self._batches())
        ends, counts = self.forecaster.ends(self.graph, self.steps, np.arange(self.graph.nodes)), []
        for batch in self.batches:
            links, negatives, rows = (part.cpu().numpy() for part in self.scorer.batch(ends, batch)[:3])
            if not np.isfinite(links).all():
                return math.nan
            counts.append(count_above(negatives, rows, links))
        return rank_metrics(np.concatenate(counts))["mrr"]

    def _batches(self) -> Iterator[Ranked]:
        queries = Queries(self.graph, self.valid.cells[self.valid.labels == 1], self.taken)
        nodes, height = (
            np.arange(self.graph.nodes),
            max(1, self.scorer.decoder.most_pairs // self.graph.nodes),
        )
        rows = min(VALIDATION_ROWS, max(VALIDATION_ROWS // 4, 8 * height))
        for step, links in queries.sample(list(queries.links), rows, self.rng).items():
            parts = np.unique(links[:, 0], return_inverse=True)[1] // height
            for part in range(parts.max() + 1):
                yield queries.table({step: links[parts == part]}, nodes, np.ones(len(nodes), np.float32))


class TrainedLinks(Calibrated):
    """Trains a scorer, and is its predictor."""

    def __init__(
        self, scorer: LinkScorer, graph: Graph, model: "NeuralModel", examples: Examples, rng: Generator
    ) -> None:
        self.encoder, self.graph = scorer.encoder, graph
        known, valid = examples.train, examples.valid
        if not _has_both_kinds(known):
            raise Unsuitable("there are no links and non-links to train on after the first snapshot")
        if not _has_both_kinds(valid):  # an empty or a complete step: stop by the latest one that can tell
            valid = subset(known, known.cells[:, 0] == known.cells[known.labels == 0, 0].max())
        ranks = examples.metric == "mrr"
        links = known.cells[known.labels == 1]
        taken = np.concatenate([graph.network.links()[0], valid.cells[valid.labels == 1], examples.unknown])
        softmax = model.loss == "softmax" or (model.loss == "auto" and ranks)
        sampler = (Queries if softmax else RandomPairs)(graph, links, taken)
        recent_steps = graph.recent_steps
        windows = _windows(np.unique(links[:, 0]), recent_steps)

        def batches() -> Iterator[tuple[int, int, Ranked | Paired]]:
            for _ in range(max(BATCHES, graph.nodes // (2 * ALL_CANDIDATES))):
                start, steps = windows[recent_first([steps[-1] for _, steps in windows], rng)[0]]
                yield start, steps[-1], sampler.draw(steps, scorer.decoder.most_pairs, rng)

        def loss(start: int, stop: int, batch: Ranked | Paired) -> Tensor:
            if isinstance(batch, Ranked):
                nodes, steps = batch.nodes, np.array([step for step, _ in batch.sources])
            else:
                nodes, steps = np.arange(graph.nodes), np.unique(batch.links[:, 0])
            window, asked = graph.window(start, stop), graph.tensor(nodes)
            embeddings, penalty = encode(scorer.encoder, window, asked)
            before = (
                embeddings if len(steps) == len(embeddings) else embeddings[graph.tensor(steps - 1 - start)]
            )
            scores = scorer.batch(scorer.project(graph, steps, nodes, before), batch)
            return model.link_loss(scores) + penalty + model.extra_loss(window, asked, embeddings)

        seed = learned("seed", lambda: int(rng.integers(2**63)))
        forecaster = Forecaster(scorer, recent_steps, model.batch_of(graph.nodes), seed)
        validation = Validation(forecaster, graph, valid, taken, rng)
        measure = validation.mrr if ranks else validation.auc
        self.history = train(scorer, model, batches, loss, measure, Metric("mrr" if ranks else "auc"))
        super().__init__(forecaster, Calibration(validation.scores(), valid.labels))


def _windows(steps: Ints, length: int | None) -> list[tuple[int, list[int]]]:
    """The sorted `steps` in runs of at most `length`, latest first, each with the first step that its encoder reads."""
    if length is None:
        return [(0, steps.tolist())]
    ages = (steps[-1] - steps) // length
    runs = [steps[ages == age].tolist() for age in np.unique(ages)]
    return [(max(0, run[-1] - length), run) for run in runs]


def _has_both_kinds(pairs: Links) -> bool:
    return bool(0 < pairs.labels.sum() < len(pairs.labels))
