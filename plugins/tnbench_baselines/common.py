"""The settings that the baselines share."""

from dataclasses import dataclass
from typing import ClassVar

from tnbench import Count, Fraction, NonNegative, Positive, Range, Space
from tnbench.neural import NeuralModel


@dataclass(frozen=True, kw_only=True)
class Supervised(NeuralModel):
    """An encoder that is trained with its head. A batch costs it the nodes' neighbourhoods, so batches are large."""

    size: Count = 32
    dropout: Fraction = 0.5
    learning_rate: Positive = 0.02
    weight_decay: NonNegative = 3e-3
    batch_size: Count | None = 8192
    recent_steps: Count | None = 4

    space: ClassVar[Space] = {**NeuralModel.space, "size": (16, 32, 64), "dropout": Range(0.0, 0.7)}


@dataclass(frozen=True, kw_only=True)
class WholeGraph(Supervised):
    """An encoder whose states depend on the whole graph, whichever nodes it is asked for. One batch holds them all."""

    dropout: Fraction = 0.2
    learning_rate: Positive = 0.005
    weight_decay: NonNegative = 1e-3
    batch_size: Count | None = 1_000_000


@dataclass(frozen=True, kw_only=True)
class LabelFree(NeuralModel):
    """Embeddings that are learned without labels and then frozen. The training settings are the head's."""

    size: Count = 32
    dropout: Fraction = 0.25
    batch_size: Count | None = 2048

    readout = "concatenated"
    space: ClassVar[Space] = Supervised.space
