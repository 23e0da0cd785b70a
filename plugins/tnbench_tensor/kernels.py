"""The loops over cells. Each reads `Fibres`, and factors that `lanes.padded` has made."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar, cast

import numba
import numpy as np

from tnbench import Floats, Ints
from tnbench_tensor.lanes import BLOCK, Width, load, store, total, zeros_like

F = TypeVar("F", bound=Callable[..., object])
TILE = 64


def compiled(function: F) -> F:
    return cast(F, numba.njit(cache=True, error_model="numpy", fastmath={"contract", "nsz"})(function))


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
    bounds: Ints, first: Ints, second: Ints, a: Floats, b: Floats, sign: float, out: Floats, width: Width
) -> None:
    """Adds ``sign z z'`` to ``out[row]`` for each of the row's cells, with ``z = a[first] * b[second]``."""
    rank = a.shape[1]
    tile = np.empty((TILE, rank))
    for row in range(len(bounds) - 1):
        for start in range(bounds[row], bounds[row + 1], TILE):
            size = min(TILE, bounds[row + 1] - start)
            for n in range(size):
                store(tile, n, load(a, first[start + n], width) * load(b, second[start + n], width))
            # Four lines of the matrix at a time stay in registers.
            for k in range(0, rank, BLOCK):
                s0 = s1 = s2 = s3 = zeros_like(load(tile, 0, width))
                for n in range(size):
                    z = load(tile, n, width)
                    s0, s1 = s0 + tile[n, k] * z, s1 + tile[n, k + 1] * z
                    s2, s3 = s2 + tile[n, k + 2] * z, s3 + tile[n, k + 3] * z
                line = row * rank + k
                store(out, line, load(out, line, width) + sign * s0)
                store(out, line + 1, load(out, line + 1, width) + sign * s1)
                store(out, line + 2, load(out, line + 2, width) + sign * s2)
                store(out, line + 3, load(out, line + 3, width) + sign * s3)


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
