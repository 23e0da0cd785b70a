"""The base class of neural models."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Literal

from numpy.random import Generator
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from tnbench.core.features import WIDTH
from tnbench.core.interfaces import Examples, Labelled
from tnbench.core.network import Network
from tnbench.core.parameters import Count, Range, Space
from tnbench.core.specs import LOOP_REVISION
from tnbench.neural.decoders import DECODERS, Decoder
from tnbench.neural.devices import seeded
from tnbench.neural.encoding import embedding_size
from tnbench.neural.graph import Graph
from tnbench.neural.links import TrainedLinks
from tnbench.neural.losses import LinkScores, binary_loss, softmax_loss
from tnbench.neural.nodes import NodeClassifier, Readout, TrainedNodes
from tnbench.neural.scoring import SIZE, LinkScorer
from tnbench.neural.training import Training


@dataclass(frozen=True, kw_only=True)
class NeuralModel(Training, ABC):
    """Subclass it as a frozen dataclass and write `encoder`: that gives node classification and both link tasks."""

    decoder: Literal["dot", "mlp", "history"] = "dot"
    """What scores a pair from its two embeddings, in the link tasks."""
    loss: Literal["auto", "softmax", "binary"] = "auto"
    """Of the link tasks. By default "softmax" where MRR ranks the models, and "binary" where AUC does."""
    recent_steps: Count | None = None
    """How many of the latest steps the encoder reads for a forecast; all by default."""

    readout: ClassVar[Readout] = "last"
    """Which steps' embeddings the node head reads."""
    savable: ClassVar[bool] = True
    uses_gpu: ClassVar[bool] = True
    """A run gives such models fewer workers on a GPU, since each worker takes some of its memory."""
    amplifies_rounding: ClassVar[bool] = True
    """Training turns another processor's rounding into another fit, so a rerun gets a wider tolerance."""
    loop_revision: ClassVar[int] = LOOP_REVISION
    space: ClassVar[Space] = {
        "learning_rate": Range(2e-3, 5e-2, log=True),
        "weight_decay": Range(1e-6, 1e-2, log=True),
    }

    def bytes_needed(self, network: Network) -> float:
        """At least the attributes and one layer's values with their gradients, for every node at every step read."""
        return 4e8 + 4 * 3 * WIDTH * network.nodes * min(self.recent_steps or network.steps, network.steps)

    @abstractmethod
    def encoder(self, graph: Graph) -> nn.Module:
        """A module whose ``forward(graph, nodes)`` gives embeddings (steps, len(nodes), size), or an `Encoding`.

        It must be causal: a step's embeddings depend on no later step.
        """

    def link_decoder(self, graph: Graph, size: int) -> Decoder:
        """Override it to bring a decoder of your own, for embeddings of this `size`."""
        return DECODERS[self.decoder](graph, size)

    def link_loss(self, scores: LinkScores) -> Tensor:
        """Override it to bring a loss of your own. The parameter `loss` still decides which negatives it gets."""
        return softmax_loss(scores) if scores.per_source else binary_loss(scores)

    def node_loss(self, logits: Tensor, labels: Tensor) -> Tensor:
        """Override it to bring a loss of your own. Validation is by cross-entropy in any case."""
        return cross_entropy(logits, labels)

    def extra_loss(self, graph: Graph, nodes: Tensor, embeddings: Tensor) -> Tensor | float:
        """Override it to add a term to the loss of every task. `embeddings` is (steps, len(nodes), size)."""
        return 0.0

    @property
    def has_extra_loss(self) -> bool:
        """If so, every step is encoded, even where the head reads only the last."""
        return type(self).extra_loss is not NeuralModel.extra_loss

    def fit_nodes(self, network: Network, train: Labelled, valid: Labelled, rng: Generator) -> TrainedNodes:
        with seeded(rng) as device:
            graph = Graph(network, device)
            classifier = NodeClassifier(self.encoder(graph), graph, train.classes, self.readout)
            return TrainedNodes(classifier, self, train, valid)

    def fit_links(self, network: Network, examples: Examples, rng: Generator) -> TrainedLinks:
        with seeded(rng) as device:
            graph = Graph(network, device, self.recent_steps if examples.metric == "mrr" else None)
            encoder = self.encoder(graph).to(device)
            size = embedding_size(encoder, graph.window(graph.steps - graph.span, graph.steps))
            scorer = LinkScorer(encoder, self.link_decoder(graph, SIZE), size, network).to(device)
            return TrainedLinks(scorer, graph, self, examples, rng)
