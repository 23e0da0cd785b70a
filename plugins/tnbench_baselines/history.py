from dataclasses import asdict, dataclass
from typing import ClassVar

from numpy.random import Generator
from torch import Tensor, nn

from tnbench import Examples, LinkPredictor, Network, Positive, Space
from tnbench.neural import Graph, NeuralModel, Training


@dataclass(frozen=True, kw_only=True)
class History(Training):
    """The decoder "history" with no encoder. What a neural model with that decoder gains over it is its encoder's."""

    learning_rate: Positive = 0.02

    savable: ClassVar[bool] = True
    uses_gpu: ClassVar[bool] = True
    amplifies_rounding: ClassVar[bool] = True
    loop_revision: ClassVar[int] = NeuralModel.loop_revision
    space: ClassVar[Space] = NeuralModel.space

    def fit_links(self, network: Network, examples: Examples, rng: Generator) -> LinkPredictor:
        predictor = _Blind(**asdict(self), decoder="history").fit_links(network, examples, rng)
        del predictor.encoder  # there are no embeddings for a fit to show
        return predictor


class _Zeros(nn.Module):
    def forward(self, graph: Graph, nodes: Tensor) -> Tensor:
        return nodes.new_zeros(graph.steps, len(nodes), 1).float()


class _Blind(NeuralModel):
    def encoder(self, graph: Graph) -> nn.Module:
        return _Zeros()
