"""The loops that the fused recurrence is made of.

Every array is float32 and (rows, columns). A column is one memory of one node, so each loop runs along the
columns and the compiler vectorises it. The rows of a product come in multiples of `TILE`.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np

from tnbench import Floats, jit

F = TypeVar("F", bound=Callable[..., Any])
TILE = 4
ZERO, ONE, TWO = np.float32(0), np.float32(1), np.float32(2)


# Without reference counts, which take longer to compile than the loops do. So no kernel can allocate an array.
_FLAGS = {"fastmath": {"contract", "reassoc", "nsz", "arcp"}, "error_model": "numpy", "_nrt": False}
kernel = jit(no_cfunc_wrapper=True, **_FLAGS)


def loop(function: F) -> F:
    """A function that only kernels call. numba's cache does not see an edit to one until `kernels` changes too."""
    return cast(F, numba.njit(function, no_cfunc_wrapper=True, no_cpython_wrapper=True, **_FLAGS))


@loop
def exp(x: np.float32) -> np.float32:
    """To float32's precision, as 2^k e^r with a small r. A call to the library's would not vectorise."""
    x = min(max(x, np.float32(-60)), np.float32(60))
    k = np.floor(x * np.float32(1.442695041) + np.float32(0.5))
    r = x - k * np.float32(0.693147181)
    series = np.float32(1 / 24) + r * (np.float32(1 / 120) + r * np.float32(1 / 720))
    series = ONE + r * (ONE + r * (np.float32(1 / 2) + r * (np.float32(1 / 6) + r * series)))
    result: np.float32 = series * np.int32((np.int32(k) + 127) << 23).view(np.float32)
    return result


@loop
def sigmoid(x: np.float32) -> np.float32:
    return ONE / (ONE + exp(-x))


@loop
def clear(out: Floats) -> None:
    for i in range(len(out)):
        for n in range(out.shape[1]):
            out[i, n] = 0


@loop
def fill(out: Floats, bias: Floats) -> None:
    """``out[:] = bias``, for a bias of one column."""
    for i in range(len(out)):
        value = bias[i, 0]
        for n in range(out.shape[1]):
            out[i, n] = value


@loop
def add_sums(x: Floats, out: Floats) -> None:
    """The gradient of `fill`."""
    for i in range(len(x)):
        total = ZERO
        for n in range(x.shape[1]):
            total += x[i, n]
        out[i, 0] += total


@loop
def repeat(x: Floats, start: int, nodes: int, out: Floats) -> None:
    """Gives every memory of `out` the `nodes` columns of `x` from `start` on."""
    for i in range(len(out)):
        source = x[i, start:]
        for first in range(0, out.shape[1], nodes):
            target = out[i, first:]
            for n in range(nodes):
                target[n] = source[n]


@loop
def add_repeats(x: Floats, start: int, nodes: int, out: Floats) -> None:
    """The gradient of `repeat`."""
    for i in range(len(x)):
        target = out[i, start:]
        for first in range(0, x.shape[1], nodes):
            source = x[i, first:]
            for n in range(nodes):
                target[n] += source[n]


@loop
def relu(out: Floats) -> None:
    for i in range(len(out)):
        for n in range(out.shape[1]):
            out[i, n] = max(out[i, n], ZERO)


@loop
def mask(signs: Floats, out: Floats) -> None:
    """The gradient of `relu`."""
    for i in range(len(out)):
        for n in range(out.shape[1]):
            out[i, n] = out[i, n] if signs[i, n] > 0 else ZERO


@loop
def add_dots(x: Floats, y: Floats, out: Floats) -> None:
    """``out += (x * y).sum(axis=0)``, for one row `out`."""
    for i in range(0, len(x), TILE):
        for n in range(len(out)):
            first = x[i, n] * y[i, n] + x[i + 1, n] * y[i + 1, n]
            out[n] += first + x[i + 2, n] * y[i + 2, n] + x[i + 3, n] * y[i + 3, n]


@loop
def add_scaled(scale: Floats, x: Floats, out: Floats) -> None:
    """``out += scale * x``, for one row `scale`."""
    for i in range(len(x)):
        for n in range(len(scale)):
            out[i, n] += scale[n] * x[i, n]


@loop
def add_product(w: Floats, x: Floats, out: Floats) -> None:
    """``out += w @ x``, with sixteen weights at a time in registers."""
    for i in range(0, len(w), TILE):
        for k in range(0, w.shape[1], TILE):
            a0, a1, a2, a3 = w[i, k], w[i, k + 1], w[i, k + 2], w[i, k + 3]
            b0, b1, b2, b3 = w[i + 1, k], w[i + 1, k + 1], w[i + 1, k + 2], w[i + 1, k + 3]
            c0, c1, c2, c3 = w[i + 2, k], w[i + 2, k + 1], w[i + 2, k + 2], w[i + 2, k + 3]
            d0, d1, d2, d3 = w[i + 3, k], w[i + 3, k + 1], w[i + 3, k + 2], w[i + 3, k + 3]
            for n in range(x.shape[1]):
                p, q, r, s = x[k, n], x[k + 1, n], x[k + 2, n], x[k + 3, n]
                out[i, n] += a0 * p + a1 * q + a2 * r + a3 * s
                out[i + 1, n] += b0 * p + b1 * q + b2 * r + b3 * s
                out[i + 2, n] += c0 * p + c1 * q + c2 * r + c3 * s
                out[i + 3, n] += d0 * p + d1 * q + d2 * r + d3 * s


@loop
def add_outer(g: Floats, x: Floats, out: Floats) -> None:
    """``out += g @ x.T``, with sixteen sums at a time in registers."""
    for i in range(0, len(g), TILE):
        for k in range(0, len(x), TILE):
            a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = c0 = c1 = c2 = c3 = d0 = d1 = d2 = d3 = ZERO
            for n in range(x.shape[1]):
                a, b, c, d = g[i, n], g[i + 1, n], g[i + 2, n], g[i + 3, n]
                p, q, r, s = x[k, n], x[k + 1, n], x[k + 2, n], x[k + 3, n]
                a0, a1, a2, a3 = a0 + a * p, a1 + a * q, a2 + a * r, a3 + a * s
                b0, b1, b2, b3 = b0 + b * p, b1 + b * q, b2 + b * r, b3 + b * s
                c0, c1, c2, c3 = c0 + c * p, c1 + c * q, c2 + c * r, c3 + c * s
                d0, d1, d2, d3 = d0 + d * p, d1 + d * q, d2 + d * r, d3 + d * s
            sums = a0, a1, a2, a3, b0, b1, b2, b3, c0, c1, c2, c3, d0, d1, d2, d3
            for place in range(TILE * TILE):
                out[i + place // TILE, k + place % TILE] += sums[place]
