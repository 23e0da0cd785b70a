"""Why TRRN trails logistic regression on sp500: its weights are the same at every step. Validation folds only."""

from dataclasses import dataclass, replace

import numpy as np
import torch

from tnbench.data.loading import load_data
from tnbench.graphs import standardised
from tnbench.neural import NeuralModel
from tnbench.tasks.node_classification.task import NodeClassification
from tnbench_baselines.frozen import aligned
from tnbench_simple.nodes.classical import Logistic
from tnbench_trrn.models import TRRN


class Identity(torch.nn.Module):
    def forward(self, graph, nodes):
        return graph.features[:, nodes]


class HeadAlone(NeuralModel):
    readout = "concatenated"

    def encoder(self, graph):
        return Identity()


@dataclass
class WithAttributes:
    model: object
    attributes: np.ndarray

    def fit_nodes(self, network, *rest):
        return self.model.fit_nodes(replace(network, attributes=self.attributes), *rest)


def test_shared_weights_are_what_trrn_loses_by(mirror):
    torch.set_num_threads(1)
    dataset = load_data("sp500").dataset.anonymous()
    given, turned = standardised(dataset.network.attributes), []
    for month in given:
        turned.append(aligned(month, sum(turned)) if turned else month)
    models = {
        "logistic": Logistic(),
        "our head alone": HeadAlone(),
        "logistic, shared weights": WithAttributes(Logistic(), given.mean(axis=0)),
        "logistic, shared weights, months aligned": WithAttributes(Logistic(), np.mean(turned, axis=0)),
        "trrn": TRRN(),
        "trrn, no attributes": WithAttributes(TRRN(), 0 * given),
        "trrn, months aligned": WithAttributes(TRRN(), np.stack(turned)),
    }
    folds, found = [NodeClassification().fold(dataset, index, 0).inner() for index in range(10)], {}
    for name, model in models.items():
        scores = [fold.evaluate(model, np.random.default_rng(0)).values["accuracy"] for fold in folds]
        found[name] = 100 * np.mean(scores)
        print(f"\nsp500, {name}: {found[name]:.1f}%", end="")
    assert found["logistic, shared weights"] < found["trrn"] < found["our head alone"]
    assert found["trrn"] < found["trrn, months aligned"]
