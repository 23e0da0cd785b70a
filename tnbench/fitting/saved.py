"""A saved fit: the data that it saw and what it learned, as arrays and JSON. Nothing is pickled."""

import json
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from scipy import sparse

from tnbench.core.dataset import Dataset
from tnbench.core.errors import InputError
from tnbench.core.events import Events
from tnbench.core.network import Network

FORMAT = 1
FILE = "model.npz"


@dataclass(frozen=True, eq=False)
class Saved:
    dataset: Dataset
    learned: dict[str, Any] | None
    """None for a model that does not say what it learns."""

    def write(self, file: BinaryIO) -> None:
        data, network = self.dataset, self.dataset.network
        cells, weights = network.links()
        tree = {
            "format": FORMAT,
            "network": network.__getstate__() | {"snapshots": None, "cells": cells, "weights": weights},
            "events": data.events
            and [getattr(data.events, name) for name in data.events.__dataclass_fields__],
            "dataset": {
                "labels": data.labels,
                "classes": data.classes,
                "partial": data.partial,
                "in_seconds": data.in_seconds,
                "notes": data.notes,
            },
            "learned": self.learned,
        }
        arrays: dict[str, Any] = {}
        arrays["tree"] = np.frombuffer(json.dumps(packed(tree, arrays)).encode(), np.uint8)
        np.savez(file, allow_pickle=False, **arrays)

    @classmethod
    def read(cls, path: Path) -> "Saved":
        try:
            with np.load(path, allow_pickle=False) as arrays:
                packed_tree = json.loads(arrays["tree"].tobytes())
                if (version := packed_tree["dict"]["format"]) > FORMAT:
                    raise InputError(
                        f"{path} has format {version}, and this tnbench reads up to {FORMAT}; upgrade it"
                    )
                tree = _unpacked(packed_tree, arrays)
            fields = {name: value for name, value in tree["network"].items() if name != "snapshots"}
            network = Network.from_cells(nodes=len(fields["names"]), steps=len(fields["times"]), **fields)
            events = Events(*tree["events"]) if tree["events"] else None
            return cls(Dataset(network, events=events, **tree["dataset"]), tree["learned"])
        except (AttributeError, EOFError, LookupError, TypeError, ValueError, zipfile.BadZipFile) as error:
            raise InputError(f"{path} is damaged: {error}") from None


def packed(value: Any, arrays: dict[str, Any]) -> object:
    """`value` as JSON, with its arrays moved to `arrays`. Raises TypeError for what cannot be kept without pickling."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, np.ndarray) and value.dtype.kind in "biufU":
        arrays[name := str(len(arrays))] = value
        return {"array": name}
    if sparse.issparse(value):
        matrix = sparse.csr_array(value)
        return {"sparse": packed([matrix.data, matrix.indices, matrix.indptr, matrix.shape], arrays)}
    if isinstance(value, list | tuple):
        return [packed(item, arrays) for item in value]
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        return {"dict": {key: packed(item, arrays) for key, item in value.items()}}
    raise TypeError(f"a {type(value).__name__} cannot be saved without pickling it")


def _unpacked(value: Any, arrays: Any) -> Any:
    match value:
        case list():
            return [_unpacked(item, arrays) for item in value]
        case {"array": name}:
            return arrays[name]
        case {"sparse": parts}:
            *content, shape = _unpacked(parts, arrays)
            matrix = sparse.csr_array(tuple(content), shape=tuple(shape))
            matrix.check_format()
            return matrix
        case {"dict": items}:
            return {key: _unpacked(item, arrays) for key, item in items.items()}
    return value
