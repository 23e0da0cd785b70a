"""The answers whose check takes more than a shape and a range."""

from typing import Any

import numpy as np

from tnbench.arrays import Floats, Ints
from tnbench.errors import InvalidPrediction
from tnbench.interfaces import Memberships
from tnbench.network import Network
from tnbench.tasks.answers import checked


def probabilities_of(predictor: Any, nodes: Ints, classes: int) -> Floats:
    probabilities = checked(predictor(nodes), (len(nodes), classes), "class probabilities", 0, 1)
    if not np.allclose(probabilities.sum(axis=1), 1, atol=1e-3):
        raise InvalidPrediction("a node's class probabilities do not add up to 1")
    return probabilities


def overall_of(found: object, network: Network, k: int) -> Floats:
    if not isinstance(found, Memberships):
        raise InvalidPrediction(f"fit_clusters must return Memberships, not {type(found).__name__}")
    columns = np.shape(found.overall)[1:2] or (k,)
    return checked(found.overall, (network.nodes, max(*columns, 1)), "memberships", 0)
