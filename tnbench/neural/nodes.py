"""The node head: a linear layer and a softmax over an encoder's embeddings."""

from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from tnbench.arrays import Floats, Ints
from tnbench.interfaces import Labelled
from tnbench.neural.graph import Graph
from tnbench.neural.training import Training, embedding_size, encode, train

Readout = Literal["last", "concatenated"]


class NodeClassifier(nn.Module):
    def __init__(self, encoder: nn.Module, graph: Graph, classes: int, readout: Readout) -> None:
        super().__init__()
        self.encoder, self.graph = encoder.to(graph.device), graph
        self.steps = graph.steps if readout == "concatenated" else 1
        self.head = nn.Linear(self.steps * embedding_size(encoder, graph), classes).to(graph.device)

    def forward(self, nodes: Tensor) -> tuple[Tensor, Tensor | float]:
        embeddings, penalty = encode(self.encoder, self.graph, nodes, last=self.steps == 1)
        return self.head(embeddings[-self.steps :].transpose(0, 1).flatten(1)), penalty

    def loss(self, nodes: Tensor, labels: Tensor) -> Tensor:
        logits, penalty = self.forward(nodes)
        return cross_entropy(logits, labels) + penalty


class TrainedNodes:
    """Trains a classifier, and is its predictor."""

    def __init__(
        self, classifier: NodeClassifier, settings: Training, known: Labelled, valid: Labelled
    ) -> None:
        self.classifier, self.encoder, self.graph = classifier, classifier.encoder, classifier.graph
        self._batch_size = settings.batch_of(len(known.nodes))
        nodes, labels = self.graph.tensor(known.nodes), self.graph.tensor(known.labels)
        valid_labels = self.graph.tensor(valid.labels)
        self.history = train(
            classifier,
            settings,
            len(nodes),
            lambda batch: classifier.loss(nodes[batch], labels[batch]),
            lambda: cross_entropy(self._logits(valid.nodes), valid_labels).item(),
        )

    @torch.no_grad()
    def _logits(self, nodes: Ints) -> Tensor:
        return torch.cat(
            [self.classifier(part)[0] for part in torch.split(self.graph.tensor(nodes), self._batch_size)]
        )

    def __call__(self, nodes: Ints) -> Floats:
        return self._logits(nodes).double().softmax(dim=1).cpu().numpy()
