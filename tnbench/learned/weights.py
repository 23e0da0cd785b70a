"""Fitted weights and their errors."""

from functools import partial

import numpy as np
import pandas as pd
from numpy.random import Generator

from tnbench.interfaces import Dataset, WeightModel
from tnbench.learned import figures
from tnbench.learned.fitted import Fitted, beside, names_of, numbered, times_of
from tnbench.tasks.answers import checked
from tnbench.tasks.edge_weights import EdgeWeights


def fit(model: WeightModel, dataset: Dataset, seed: int, rng: Generator) -> Fitted:
    EdgeWeights().design(dataset)  # refuses weights that leave nothing to learn
    network = dataset.network
    cells, weights = network.links()
    predictor = model.fit_weights(network, np.empty((0, 3), np.int64), rng)
    values = checked(predictor(cells.copy()), (len(cells),), "weights")
    table = pd.DataFrame(
        {
            "time": times_of(network, cells[:, 0]),
            "source": names_of(network, cells[:, 1]),
            "target": names_of(network, cells[:, 2]),
            "weight": weights,
            "fitted": values,
            "error": values - weights,
        }
    )
    notes = ["the errors are those on the links that it was fitted to; `tnbench run` scores held-out ones"]
    fitted = Fitted(predictor, {"fitted-weights": table}, notes=notes)
    fitted.drawings["errors"] = partial(figures.errors, weights, values, network.scale)
    if (signatures := getattr(predictor, "signatures", None)) is not None:
        names = numbered("component_", signatures.shape[1])
        fitted.tables["signatures"] = beside(pd.DataFrame({"time": network.times}), signatures, names)
        fitted.drawings["signatures"] = partial(figures.signatures, signatures, network.times)
    return fitted
