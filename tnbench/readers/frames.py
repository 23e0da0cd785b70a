"""Data frames, series and dictionaries in place of files."""

import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from tnbench.errors import InputError
from tnbench.interfaces import Dataset
from tnbench.readers import names, stored
from tnbench.readers.assemble import assemble
from tnbench.readers.formats import frame_table, table_of
from tnbench.readers.layout import Expected
from tnbench.readers.options import Options
from tnbench.readers.table import Table, key_of

NodeValues: TypeAlias = "pd.DataFrame | pd.Series[Any] | Mapping[Any, Any] | str | os.PathLike[str]"


def from_pandas(
    frame: pd.DataFrame,
    *,
    labels: "NodeValues | None" = None,
    features: "NodeValues | None" = None,
    source: str | int | None = None,
    target: str | int | None = None,
    time: str | int | None = None,
    weight: str | int | None = None,
    every: str | float | None = None,
    snapshots: int | None = None,
    directed: bool = False,
    bipartite: bool = False,
    date_order: str | None = None,
) -> Dataset:
    """The data set that `read` would make of the same rows in a file.

    `labels` and `features` are a series or a dictionary by id, a frame with the ids in a column or in its
    index, or a path. A column given as a number is a position from 1.
    """
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"from_pandas takes a DataFrame, not a {type(frame).__name__}")
    options = Options(source, target, time, weight, every, snapshots, directed, bipartite, None, date_order)
    given = {"labels": labels, "features": features}
    nodes = {role: partial(_table, role, values) for role, values in given.items() if values is not None}
    return assemble(frame_table("the frame", frame), dict(nodes), options)


def _table(role: str, values: NodeValues, expected: Expected) -> Table:
    if isinstance(values, str | os.PathLike):
        return table_of(str(values), stored.unpacked(stored.load(Path(values))), expected, None)
    if isinstance(values, Mapping):
        values = pd.Series(list(values.values()), pd.Index(list(values), tupleize_cols=False), object)
    if isinstance(values, pd.Series):
        vectors = role == "features" and len(values) and pd.api.types.is_list_like(values.iloc[0])
        name = values.name if isinstance(values.name, str) else role
        values = pd.DataFrame(values.tolist(), values.index) if vectors else values.to_frame(name)
        return frame_table(role, _with_ids(values))
    if not isinstance(values, pd.DataFrame):
        raise InputError(
            f"{role} must be a Series, a dict, a DataFrame or a path, not a {type(values).__name__}"
        )
    return frame_table(role, _with_ids(values) if _ids_are_the_index(values, expected) else values)


def _with_ids(frame: pd.DataFrame) -> pd.DataFrame:
    levels = ["id"] if frame.index.nlevels == 1 else frame.index.names
    return frame.rename_axis(levels).reset_index(allow_duplicates=True)


def _ids_are_the_index(frame: pd.DataFrame, expected: Expected) -> bool:
    """Whether the index names more nodes than the first column does, and no column is called id."""
    if frame.empty or any(key_of(str(name)) in names.ID[0] for name in frame.columns):
        return False
    index, first = ({str(value) for value in ids} for ids in (frame.index, frame.iloc[:, 0]))
    matches = [sum(text in (expected.ids or ()) for text in texts) for texts in (index, first)]
    # The default index matches numbered nodes by chance, so it needs a clear lead.
    return matches[0] > matches[1] * (1 if frame.index.name else 2) or frame.shape[1] == 1
