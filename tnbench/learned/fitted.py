"""The result of one fit."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from tnbench.arrays import Ints
from tnbench.interfaces import Dataset
from tnbench.network import Network

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(eq=False, repr=False)
class Fitted:
    predictor: Any
    """What the model's fit method returned."""
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    """Each is written as ``NAME.csv``."""
    about: dict[str, Any] = field(default_factory=dict)
    """The model, task, data and seed, as JSON values."""
    notes: list[str] = field(default_factory=list)
    drawings: dict[str, Callable[[], "Figure"]] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"Fitted(tables={list(self.tables)}, figures={list(self.drawings)})"

    @cached_property
    def figures(self) -> dict[str, "Figure"]:
        """Each is written as ``NAME.png``."""
        from tnbench.learned.canvas import styled

        with styled():
            return {name: draw() for name, draw in self.drawings.items()}

    def write(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Writes everything or nothing. It replaces an earlier fit's files, and never anyone else's."""
        from tnbench.learned.folder import write

        return write(self, Path(folder).expanduser())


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
