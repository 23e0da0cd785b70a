"""Predicted labels."""

from functools import partial

import numpy as np
from numpy.random import Generator

from tnbench.errors import Unsuitable
from tnbench.interfaces import Dataset, NodeModel
from tnbench.learned import figures
from tnbench.learned.fitted import Fitted, beside, node_table
from tnbench.tasks.node_classification import labelled_nodes, set_aside
from tnbench.tasks.shapes import probabilities_of


def fit(model: NodeModel, dataset: Dataset, seed: int, rng: Generator) -> Fitted:
    known, everyone = labelled_nodes(dataset), np.arange(dataset.network.nodes)
    train, valid = set_aside(known, seed)
    if not len(valid.nodes):
        raise Unsuitable(f"its {len(known.nodes)} labelled nodes leave none to validate on")
    roles = np.full(len(everyone), "unlabelled", object)
    roles[train.nodes], roles[valid.nodes] = "training", "validation"
    predictor = model.fit_nodes(dataset.network, train, valid, rng)
    probabilities = probabilities_of(predictor, everyone.copy(), known.classes)
    predicted = probabilities.argmax(axis=1)
    table = node_table(dataset).assign(
        role=roles,
        predicted=np.array(dataset.classes, object)[predicted],
        confidence=probabilities.max(axis=1),
    )
    table = beside(table, probabilities, [f"p({name})" for name in dataset.classes])
    drawing = partial(figures.confusion, table[roles == "validation"])
    return Fitted(predictor, {"predicted-labels": table}, drawings={"confusion": drawing})
