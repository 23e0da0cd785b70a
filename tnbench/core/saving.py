"""Keeping what a fit learned, so that `tnbench predict` can apply it to newer data.

A saved model is restored by calling its fit method on the newer data. Each call of `learned` then returns what it
returned in the first fit, and learns nothing.
"""

import copy
from collections.abc import Callable
from typing import TypeVar

import numpy as np

from tnbench.core.arrays import Ints
from tnbench.core.context import current_job
from tnbench.core.errors import Unsuitable

T = TypeVar("T")


def learned(name: str, learn: Callable[[], T], nodes: int | None = None) -> T:
    """``learn()``; or, in `tnbench predict`, what that gave when the model was fitted.

    The value may nest dictionaries with text keys, lists, numbers, text, arrays and CSR matrices. If it has a part
    for each node, give the number of `nodes`: nodes that the fit never saw are then left out, and listed.
    """
    if (state := current_job().learned) is None:
        return learn()
    state.calls[name] += 1
    key = f"{name} {state.calls[name]}"
    if key not in state.values:
        value = learn()
        state.values[key] = [nodes, copy.deepcopy(value)]
        return value
    if state.values[key][0] != nodes:
        raise Unsuitable(f"it keeps its {name} for each node")
    restored: T = copy.deepcopy(state.values[key][1])
    return restored


def is_restoring() -> bool:
    """Whether the model is being restored from a saved fit."""
    state = current_job().learned
    return state is not None and state.restoring


def arrivals(nodes: int) -> Ints:
    """The step at which each node came into the data. It is 0, but for a node that a restored fit never saw.

    A model with weights for each step should read such a node's latest step in place of those before it came.
    """
    state = current_job().learned
    return np.zeros(nodes, np.int64) if state is None or state.arrivals is None else state.arrivals
