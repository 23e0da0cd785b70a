"""What a model could find by searching all that it is handed."""

import gc
import types

import numpy as np


def reachable(*roots):
    """Every object behind `roots`, through attributes, containers, closures and arrays' bases."""
    seen, stack = {}, list(roots)
    while stack:
        value = stack.pop()
        if id(value) in seen or isinstance(value, type | types.ModuleType):
            continue
        seen[id(value)] = value
        if isinstance(value, np.ndarray):
            stack.append(value.base)
        elif isinstance(value, types.FunctionType):
            stack.extend(cell.cell_contents for cell in value.__closure__ or ())
        else:
            stack.extend(gc.get_referents(value))
    return list(seen.values())


def contents(*roots):
    """The arrays, numbers and text behind `roots`, in a form that can be compared."""
    found = [value for value in reachable(*roots) if isinstance(value, np.ndarray | str | int | float)]
    return sorted(repr(v.tolist() if isinstance(v, np.ndarray) else v) for v in found)
