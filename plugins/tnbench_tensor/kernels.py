"""The loops over cells. Each reads `Fibres`, and factors that `lanes.padded` has made."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np

from tnbench import Floats, Ints, jit
from tnbench_tensor.lanes import Width, add_products, load, store, total, zeros_like

F = TypeVar("F", bound=Callable[..., object])
TILE = 128


def compiled(function: F) -> F:
    return jit(error_model="numpy", fastmath={"contract", "nsz"})(function)


class Fibres(NamedTuple):
    """Runs of cells that share a source and a step. Run f has ``targets[bounds[f]:bounds[f + 1]]``."""

    sources: Ints
    steps: Ints
    bounds: Ints
    targets: Ints


@compiled
def contract(
    fibres: Fibres, values: Floats, u: Floats, v: Floats, w: Floats, mode: int, out: Floats, width: Width
) -> None:
    """Adds to each row of `out` the sum, over its cells, of the value times the other two factors' rows."""
    sources, steps, bounds, targets = fibres
    for fibre in range(len(sources)):
        i, t = sources[fibre], steps[fibre]
        source, step = load(u, i, width), load(w, t, width)
        if mode == 1:
            both = source * step
            for cell in range(bounds[fibre], bounds[fibre + 1]):
                store(out, targets[cell], load(out, targets[cell], width) + values[cell] * both)
            continue
        along = zeros_like(source)
        for cell in range(bounds[fibre], bounds[fibre + 1]):
            along = along + values[cell] * load(v, targets[cell], width)
        if mode == 0:
            store(out, i, load(out, i, width) + along * step)
        else:
            store(out, t, load(out, t, width) + along * source)


@compiled
def allocate(
    fibres: Fibres,
    values: Floats,
    factors: tuple[Floats, ...],
    counts: tuple[Floats, ...],
    rates: Floats,
    width: Width,
) -> None:
    """Shares out each value among the components, by their part of its rate, and sums the shares in every mode."""
    sources, steps, bounds, targets = fibres
    u, v, w = factors
    by_source, by_target, by_step = counts
    for fibre in range(len(sources)):
        i, t = sources[fibre], steps[fibre]
        both = load(u, i, width) * load(w, t, width)
        along = zeros_like(both)
        for cell in range(bounds[fibre], bounds[fibre + 1]):
            j = targets[cell]
            parts = both * load(v, j, width)
            rate = total(parts)
            rates[cell] = rate
            shares = values[cell] / rate * parts
            along = along + shares
            store(by_target, j, load(by_target, j, width) + shares)
        store(by_source, i, load(by_source, i, width) + along)
        store(by_step, t, load(by_step, t, width) + along)


@compiled
def add_grams(
    bounds: Ints, first: Ints, second: Ints, a: Floats, b: Floats, out: Floats, width: Width
) -> None:
    """Adds ``z z'`` to the symmetric ``out[row]`` for each of the row's cells, with ``z = a[first] * b[second]``."""
    tile = np.empty((TILE, a.shape[1]))
    for row in range(len(bounds) - 1):
        for start in range(bounds[row], bounds[row + 1], TILE):
            size = min(TILE, bounds[row + 1] - start)
            for n in range(size):
                store(tile, n, load(a, first[start + n], width) * load(b, second[start + n], width))
            add_products(tile, size, out[row], width)
        mirror(out[row])


@compiled
def mirror(matrix: Floats) -> None:
    for line in range(len(matrix)):
        for column in range(line):
            matrix[column, line] = matrix[line, column]


@compiled
def add_scaled(matrix: Floats, factor: Floats, row: int, out: Floats, width: Width) -> None:
    """Adds `matrix` times the outer product of ``factor[row]`` with itself."""
    scales = load(factor, row, width)
    for k in range(len(matrix)):
        store(out, k, load(out, k, width) + factor[row, k] * scales * load(matrix, k, width))


@compiled
def solve_sources(
    fibres: Fibres, values: Floats, u: Floats, v: Floats, w: Floats, ridge: float, width: Width
) -> tuple[Floats, Floats]:
    """Solves for U where only the cells are observed, and returns W's Gram matrices and right-hand sides.

    Both modes need each fibre's sum of ``v v'``, so one visit to the cells serves both.
    """
    sources, steps, bounds, targets = fibres
    rank, tile = u.shape[1], np.empty((TILE, u.shape[1]))
    products, sums = np.empty((len(w), rank, rank)), np.empty_like(w)
    step_grams, step_right = np.zeros_like(products), np.zeros_like(w)
    gram, right, end = np.empty((1, rank, rank)), np.empty((1, rank)), 0
    for i in range(len(u)):
        first, gram[:], right[:] = end, 0, 0
        while end < len(sources) and sources[end] == i:
            t, along = steps[end], zeros_like(load(v, 0, width))
            products[t] = 0
            for start in range(bounds[end], bounds[end + 1], TILE):
                size = min(TILE, bounds[end + 1] - start)
                for n in range(size):
                    target = load(v, targets[start + n], width)
                    store(tile, n, target)
                    along = along + values[start + n] * target
                add_products(tile, size, products[t], width)
            store(sums, t, along)
            store(right, 0, load(right, 0, width) + along * load(w, t, width))
            add_scaled(products[t], w, t, gram[0], width)
            end += 1
        mirror(gram[0])
        solve_rows(gram, right, ridge, u[i : i + 1], width)
        for t in steps[first:end]:
            add_scaled(products[t], u, i, step_grams[t], width)
            store(step_right, t, load(step_right, t, width) + load(sums, t, width) * load(u, i, width))
    for t in range(len(w)):
        mirror(step_grams[t])
    return step_grams, step_right


@compiled
def remove_diagonal(other: Floats, in_time: Floats, out: Floats, width: Width) -> None:
    """Takes from each node's Gram matrix the cells that would link it to itself."""
    rank = other.shape[1]
    for row in range(len(other)):
        own = load(other, row, width)
        for k in range(rank):
            line = row * rank + k
            store(out, line, load(out, line, width) + -other[row, k] * own * load(in_time, k, width))


@compiled
def solve_rows(grams: Floats, right: Floats, ridge: float, out: Floats, width: Width) -> None:
    """Solves ``(grams[row] + ridge I) out[row] = right[row]``, destroying both. The matrices need no pivoting."""
    rank = right.shape[1]
    for row in range(len(right)):
        for k in range(rank):
            grams[row, k, k] += ridge
            out[row, k] = 0
        for k in range(rank):
            pivot, scale = load(grams, row * rank + k, width), -1 / grams[row, k, k]
            for below in range(k + 1, rank):
                times, line = grams[row, k, below] * scale, row * rank + below
                store(grams, line, load(grams, line, width) + times * pivot)
                right[row, below] += times * right[row, k]
        for k in range(rank - 1, -1, -1):
            known = 0.0
            for later in range(rank - 1, k, -1):
                known += grams[row, k, later] * out[row, later]
            out[row, k] = (right[row, k] - known) / grams[row, k, k]


@compiled
def descend_rows(
    grams: Floats, right: Floats, ridge: float, lasso: float, lowest: float, passes: int, out: Floats
) -> None:
    """Coordinate descent from `out` on ``x'(gram + ridge I)x / 2 - right'x + lasso |x|``, with ``x >= lowest``."""
    rank = right.shape[1]
    for row in range(len(right)):
        for _ in range(passes):
            for k in range(rank):
                out[row, k] = 0
                pull = right[row, k]
                for other in range(rank):
                    pull -= grams[row, k, other] * out[row, other]
                shrunk = max(pull - lasso, 0.0) + min(pull + lasso, 0.0)
                out[row, k] = max(shrunk / (grams[row, k, k] + ridge), lowest)


@compiled
def positive_roots(square: Floats, linear: Floats, counts: Floats, floor: float, out: Floats) -> None:
    """The x >= floor that minimises ``square x^2 / 2 + linear x - counts log x``. One row of a term may serve all."""
    two, least = np.float32(2), np.float32(floor)
    for row in range(len(out)):
        curves, slopes = square[min(row, len(square) - 1)], linear[min(row, len(linear) - 1)]
        for k in range(out.shape[1]):
            twice, slope = two * counts[row, k], slopes[k]
            both = abs(slope) + np.sqrt(slope * slope + two * curves[k] * twice)
            # Of the root's two forms, the one that subtracts nothing.
            above, below = (twice, both) if slope > 0 else (both, two * curves[k])
            out[row, k] = max(above / below, least)


@compiled
def overlap_slopes(factor: Floats, exposure: Floats, clusters: int, strength: float, out: Floats) -> float:
    """The sum over rows of ``strength (sum m - sum m^2 / sum m)``, for the masses ``m = factor * exposure`` of the
    first `clusters` columns. `out` gets one plus its derivative in each mass."""
    penalty = 0.0
    for row in range(len(out)):
        line = min(row, len(exposure) - 1)
        mass, squares = 1e-100, 0.0
        for k in range(clusters):
            part = np.float64(factor[row, k] * exposure[line, k])
            mass, squares = mass + part, squares + part * part
        penalty += strength * (mass - squares / mass)
        level, tilt = 1 + strength * (1 + squares / (mass * mass)), 2 * strength / mass
        for k in range(clusters):
            out[row, k] = level - tilt * factor[row, k] * exposure[line, k]
    return penalty


@compiled
def column_sums(left: Floats, right: Floats, out: Floats) -> None:
    """Adds up ``left * right`` by column in double precision. One row of `right` may serve all."""
    for row in range(len(left)):
        line = right[min(row, len(right) - 1)]
        for k in range(len(out)):
            out[k] += left[row, k] * line[k]
