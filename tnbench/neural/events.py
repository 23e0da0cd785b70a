"""The base class of neural event models, and how they are trained. A model supplies only an encoder."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn.functional import softplus

from tnbench.core.arrays import Ints
from tnbench.core.context import current_job
from tnbench.core.events import Events, Stream
from tnbench.core.parameters import Count, NonNegative, Positive, Range, Space
from tnbench.core.scores import Metric
from tnbench.core.specs import LOOP_REVISION
from tnbench.evaluation.metrics import average_precision
from tnbench.neural.devices import seeded
from tnbench.neural.event_head import EventClassifier, Feed, TrainedEvents
from tnbench.neural.history import History
from tnbench.neural.training import Training, train

VALIDATED = 4000
"""The most events that an epoch is validated on."""


@dataclass(frozen=True, kw_only=True)
class NeuralEventModel(Training, ABC):
    """Subclass it as a frozen dataclass and write `encoder`: that gives event forecasting."""

    epochs: Count = 60
    patience: Count = 300
    min_delta: NonNegative = 5e-4
    learning_rate: Positive = 0.003
    weight_decay: NonNegative = 0.0
    batch_size: Count = 200
    """The events in a batch. An encoder's memory, if it has one, moves by as many at a time."""
    epoch_events: Count = 20_000
    """The most events in an epoch: a new sample each time or, for an encoder with a memory, the latest."""
    negatives: Count = 1
    """The random targets that each training event is set against."""

    savable: ClassVar[bool] = True
    uses_gpu: ClassVar[bool] = True
    amplifies_rounding: ClassVar[bool] = True
    loop_revision: ClassVar[int] = LOOP_REVISION
    space: ClassVar[Space] = {"learning_rate": Range(3e-4, 1e-2, log=True), "negatives": (1, 2, 4)}

    @abstractmethod
    def encoder(self, history: History) -> torch.nn.Module:
        """A module whose ``forward(history, nodes, times)`` gives embeddings (len(nodes), size).

        `history` is still empty, and tells the sizes of the inputs. An encoder that embeds two ends together has
        ``pairs(history, sources, targets, times)`` instead, which takes targets (n, k) and returns both ends'
        embeddings (n, k, size). One with a memory has ``memory(history)``, which returns a fresh one with a
        method ``update(events)``; it finds that again as ``history.memory``.
        """

    def fit_events(self, stream: Stream, rng: Generator) -> TrainedEvents:
        with seeded(rng) as device:
            classifier = EventClassifier(stream, self.encoder, device)
            epochs = Epochs(classifier, self, stream, rng)
            curve = train(classifier, self, epochs.batches, epochs.loss, epochs.validation, Metric("ap"))
        if classifier.has_memory and stream.protocol == "default":
            current_job().footnotes.append(f"its memory moves once in {self.batch_size} events")
        return TrainedEvents(classifier, self.batch_size, stream.protocol != "default", curve)


class Epochs:
    """Binary cross-entropy of each event against random targets for the same source and time."""

    def __init__(
        self, classifier: EventClassifier, settings: NeuralEventModel, stream: Stream, rng: Generator
    ):
        self.classifier, self.settings, self.stream, self.rng = classifier, settings, stream, rng
        self.history = classifier.new_history()
        self.history.append(stream.train + stream.valid)
        # The published runs draw from the training targets. The default protocol ranks every node.
        self.pool: Ints = np.arange(stream.left or 0, stream.nodes)
        if stream.protocol != "default":
            self.pool = np.unique(stream.train.targets)
        valid = stream.valid[np.sort(rng.permutation(len(stream.valid))[:VALIDATED])]
        self.valid = [self._questions(part, 1) for part in self._parts(valid)]

    def _parts(self, events: Events) -> Iterator[Events]:
        size = self.settings.batch_size
        return (events[start : start + size] for start in range(0, len(events), size))

    def _questions(self, events: Events, negatives: int) -> tuple[Tensor, ...]:
        targets = np.column_stack([events.targets, self.rng.choice(self.pool, (len(events), negatives))])
        return tuple(map(self.history.tensor, (events.sources.astype(np.int64), targets, events.times)))

    def _logits(self, sources: Tensor, targets: Tensor, times: Tensor) -> Tensor:
        if self.classifier.has_memory:
            self.feed.until(float(times[0]))
        logits: Tensor = self.classifier(self.history, sources, targets, times)
        return logits

    def _forget(self) -> None:
        events = self.stream.train[-self.settings.epoch_events :] + self.stream.valid
        self.feed = Feed(self.classifier.new_memory(self.history), self.settings.batch_size, events)

    def batches(self) -> Iterator[tuple[Any, ...]]:
        events, count = self.stream.train, self.settings.epoch_events
        if self.classifier.has_memory:
            events = events[-count:]
            self._forget()
        else:
            events = events[self.rng.choice(len(events), min(count, len(events)), replace=False)]
        return (self._questions(part, self.settings.negatives) for part in self._parts(events))

    def loss(self, *questions: Tensor) -> Tensor:
        logits = self._logits(*questions)
        return (softplus(-logits[:, 0]).mean() + softplus(logits[:, 1:]).mean()) / 2

    def validation(self) -> float:
        if self.classifier.has_memory:  # a forecaster builds its memory with the weights that are kept
            self._forget()
        logits = torch.cat([self._logits(*questions) for questions in self.valid]).T.cpu().numpy()
        positive = np.arange(logits.size) < logits.shape[1]
        return average_precision(positive, logits.ravel()) if np.isfinite(logits).all() else math.nan
