"""What a task makes of a model that was fitted on all the data, and helpers for its tables."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from tnbench.core.arrays import Ints
from tnbench.core.dataset import Dataset
from tnbench.core.network import Network

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(eq=False)
class Outputs:
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    """Each is written as ``NAME.csv``."""
    drawings: dict[str, Callable[[], "Figure"]] = field(default_factory=dict)
    """Each makes a figure, which is written as ``NAME.png``, ``NAME.pdf`` and ``NAME.svg``."""
    notes: list[str] = field(default_factory=list)
    """What to know when reading them."""
    predictor: Any = None
    """What the user gets as the predictor, if not the model's own."""


def names_of(network: Network, nodes: Ints) -> np.typing.NDArray[np.object_]:
    return np.array(network.names, object)[nodes]


def times_of(network: Network, steps: Ints) -> np.typing.NDArray[np.object_]:
    return np.array(network.times, object)[steps]


def node_table(dataset: Dataset, nodes: Ints | None = None) -> pd.DataFrame:
    """Names, with the side of a bipartite network, on which a name may recur, and the label if it is fixed."""
    network, labels = dataset.network, dataset.labels
    nodes = np.arange(network.nodes) if nodes is None else nodes
    table = pd.DataFrame({"node": names_of(network, nodes)})
    if network.left is not None:
        table["side"] = np.where(nodes < network.left, "source", "target")
    if labels is not None and labels.ndim == 1:
        table["label"] = np.array([*dataset.classes, None], object)[labels[nodes]]
    return table


def beside(table: pd.DataFrame, values: np.typing.ArrayLike, columns: list[str]) -> pd.DataFrame:
    return pd.concat([table, pd.DataFrame(np.asarray(values), columns=columns)], axis=1)


def numbered(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{number}" for number in range(1, count + 1)]
