"""The settings that the baselines share."""

from dataclasses import dataclass
from typing import ClassVar

from tnbench import Count, Fraction, Range, Space
from tnbench.neural import NeuralModel


@dataclass(frozen=True, kw_only=True)
class Supervised(NeuralModel):
    """An encoder that is trained with its head. It works on the whole graph, so a batch holds every node."""

    size: Count = 32
    dropout: Fraction = 0.5
    batch_size: Count | None = 1_000_000

    space: ClassVar[Space] = {**NeuralModel.space, "size": (16, 32, 64), "dropout": Range(0.0, 0.7)}


@dataclass(frozen=True, kw_only=True)
class LabelFree(NeuralModel):
    """Embeddings that are learned without labels and then frozen. The training settings are the head's."""

    size: Count = 32
    dropout: Fraction = 0.25
    batch_size: Count | None = 2048

    readout = "concatenated"
    space: ClassVar[Space] = Supervised.space
