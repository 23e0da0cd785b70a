"""The node head: a linear layer and a softmax over an encoder's embeddings."""

from typing import TYPE_CHECKING, Literal

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from tnbench.core.arrays import Floats, Ints
from tnbench.core.errors import Unsuitable
from tnbench.core.interfaces import Labelled
from tnbench.core.saving import arrivals, learned
from tnbench.neural.devices import repeatable
from tnbench.neural.encoding import embedding_size, encode
from tnbench.neural.graph import Graph
from tnbench.neural.layers import Linear
from tnbench.neural.training import shuffled, train

if TYPE_CHECKING:
    from tnbench.neural.model import NeuralModel

Readout = Literal["last", "concatenated"]


class NodeClassifier(nn.Module):
    def __init__(self, encoder: nn.Module, graph: Graph, classes: int, readout: Readout) -> None:
        super().__init__()
        self.encoder, self.graph = encoder.to(graph.device), graph
        self.steps = learned("steps", lambda: graph.steps if readout == "concatenated" else 1)
        if self.steps > graph.steps:
            raise Unsuitable(f"it reads {self.steps} snapshots, and there are {graph.steps}")
        self.arrivals = graph.tensor(arrivals(graph.nodes))
        self.head = Linear(self.steps * embedding_size(encoder, graph), classes).to(graph.device)

    def forward(self, nodes: Tensor) -> Tensor:
        embeddings = encode(self.encoder, self.graph, nodes, last=self.steps == 1).embeddings
        if self.steps > 1 and self.arrivals.any():
            absent = torch.arange(self.graph.steps, device=nodes.device)[:, None] < self.arrivals[nodes]
            embeddings = torch.where(absent[..., None], embeddings[-1], embeddings)
        return self._classify(embeddings)

    def _classify(self, embeddings: Tensor) -> Tensor:
        read = embeddings[-1] if self.steps == 1 else embeddings[-self.steps :].transpose(0, 1).flatten(1)
        logits: Tensor = self.head(read)
        return logits

    def loss(self, model: "NeuralModel", nodes: Tensor, labels: Tensor) -> Tensor:
        last = self.steps == 1 and not model.has_extra_loss
        embeddings, penalty = encode(self.encoder, self.graph, nodes, last)
        extra = model.extra_loss(self.graph, nodes, embeddings)
        return model.node_loss(self._classify(embeddings), labels) + penalty + extra


class TrainedNodes:
    """Trains a classifier, and is its predictor."""

    def __init__(
        self, classifier: NodeClassifier, settings: "NeuralModel", known: Labelled, valid: Labelled
    ) -> None:
        self.classifier, self.encoder, self.graph = classifier, classifier.encoder, classifier.graph
        self._batch_size = settings.batch_of(len(known.nodes))
        nodes, labels = self.graph.tensor(known.nodes), self.graph.tensor(known.labels)
        if not any(weight.requires_grad for weight in self.encoder.parameters()):
            # The bias alone must then carry the classes' shares, and the weights would overfit before it did.
            counts = np.bincount(known.labels, minlength=known.classes) + 1
            classifier.head.bias.data = self.graph.tensor(np.log(counts / counts.mean()))
        valid_nodes, valid_labels = self.graph.tensor(valid.nodes), self.graph.tensor(valid.labels)
        self.history = train(
            classifier,
            settings,
            shuffled(len(nodes), settings, self.graph.device),
            lambda batch: classifier.loss(settings, nodes[batch], labels[batch]),
            lambda: cross_entropy(self._logits(valid_nodes), valid_labels).item(),
        )

    @torch.no_grad()
    def _logits(self, nodes: Tensor) -> Tensor:
        return torch.cat([self.classifier(part) for part in torch.split(nodes, self._batch_size)])

    def __call__(self, nodes: Ints) -> Floats:
        with repeatable(self.graph.device):
            return self._logits(self.graph.tensor(nodes)).double().softmax(dim=1).cpu().numpy()
