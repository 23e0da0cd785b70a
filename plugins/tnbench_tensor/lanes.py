"""A factor's row as one SIMD value, for numba.

numba vectorises only long loops, and a loop over twenty components is short. Here a row is a few LLVM vectors, which
stay in registers on any processor. Its width is part of its type, so a kernel is compiled once for each width.
Nothing checks bounds.
"""

import operator
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from tnbench import Floats

BLOCK = 4
"""Widths are multiples of this, so that nearby ranks share their compiled code."""
Width = tuple[int, ...]
"""One item for each block: a tuple's length is known at compile time."""

LANES, REGISTERS = 8, 20
_FAST = ("reassoc", "contract", "nsz")


def padded(factor: Floats) -> Floats:
    """The factor with contiguous rows, and columns of zeros up to a whole number of blocks."""
    missing = -factor.shape[1] % BLOCK
    if not missing:
        return np.ascontiguousarray(factor)
    wider = np.zeros((len(factor), factor.shape[1] + missing), factor.dtype)
    wider[:, :-missing] = factor
    return wider


def width_of(factor: Floats) -> Width:
    return (0,) * int(factor.shape[-1] // BLOCK)


class VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        # LLVM breaks a vector into single numbers unless its length is a power of two, so 20 is 16 + 4.
        self.sizes = [1 << bit for bit in reversed(range(count.bit_length())) if count >> bit & 1]
        super().__init__(f"VectorType({dtype}, {count})")


def _model(manager: Any, row: VectorType) -> Any:
    number = manager.lookup(row.dtype).get_value_type()
    layout = ir.LiteralStructType([ir.VectorType(number, size) for size in row.sizes])
    return models.PrimitiveModel(manager, row, layout)


def _pieces(builder: Any, row: Any) -> list[Any]:
    return [builder.extract_value(row, place) for place in range(len(row.type.elements))]


def _addresses(context: Any, builder: Any, signature: Any, arguments: Any, row: VectorType) -> Iterator[Any]:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    index = context.cast(builder, arguments[1], signature.args[1], types.intp)
    start = builder.gep(data, [builder.mul(index, index.type(row.count))])
    for vector in context.get_value_type(row).elements:
        yield builder.bitcast(start, vector.as_pointer())
        start = builder.gep(start, [index.type(vector.count)])


def _load(_: Any, matrix: Any, index: Any, width: Any) -> Any:
    row = VectorType(matrix.dtype, BLOCK * width.count)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        addresses = _addresses(context, builder, signature, arguments, row)
        return cgutils.pack_struct(builder, [builder.load(address, align=1) for address in addresses])

    return (row(matrix, index, width), emit) if matrix.layout == "C" else None


def _store(_: Any, matrix: Any, index: Any, row: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        addresses = _addresses(context, builder, signature, arguments, row)
        for piece, address in zip(_pieces(builder, arguments[2]), addresses, strict=True):
            builder.store(piece, address, align=1)

    fits = matrix.layout == "C" and matrix.dtype == row.dtype
    return (types.void(matrix, index, row), emit) if fits else None


def _zeros_like(_: Any, row: Any) -> Any:
    return row(row), lambda context, *_: context.get_value_type(row)(None)


def _total(_: Any, row: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        number = context.get_value_type(row.dtype)
        running = number(0)
        for piece in _pieces(builder, arguments[0]):
            name = f"llvm.vector.reduce.fadd.v{piece.type.count}f{row.dtype.bitwidth}"
            add = cgutils.get_or_insert_function(
                builder.module, ir.FunctionType(number, [number, piece.type]), name
            )
            running = builder.call(add, [running, piece], fastmath=_FAST)
        return running

    return row.dtype(row), emit


def _add_products(_: Any, tile: Any, count: Any, out: Any, width: Any) -> Any:
    rank = BLOCK * width.count
    # A line of the lower triangle is whole vectors up to its diagonal. As many lines as fit stay in registers.
    pieces = [
        (line, start, min(LANES, BLOCK * (line // BLOCK + 1) - start))
        for line in range(rank)
        for start in range(0, line + 1, LANES)
    ]
    groups = np.array_split(np.array(pieces), -(-len(pieces) // REGISTERS))

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        source, target = (
            context.make_array(signature.args[n])(context, builder, arguments[n]).data for n in (0, 2)
        )
        number, rows = (
            context.get_value_type(tile.dtype),
            context.cast(builder, arguments[1], count, types.intp),
        )

        def vector_at(data: Any, offset: int, size: int) -> Any:
            return builder.bitcast(
                builder.gep(data, [rows.type(offset)]), ir.VectorType(number, size).as_pointer()
            )

        for group in (group.tolist() for group in groups):
            places = [vector_at(target, line * rank + start, size) for line, start, size in group]
            sums = [cgutils.alloca_once_value(builder, builder.load(place, align=1)) for place in places]
            with cgutils.for_range(builder, rows) as loop:
                row = builder.gep(source, [builder.mul(loop.index, rows.type(rank))])
                for (line, start, size), running in zip(group, sums, strict=True):
                    piece = builder.load(vector_at(row, start, size), align=1)
                    scale = _repeated(builder, builder.load(builder.gep(row, [rows.type(line)])), piece.type)
                    product = builder.fmul(scale, piece, flags=_FAST)
                    builder.store(builder.fadd(builder.load(running), product, flags=_FAST), running)
            for place, running in zip(places, sums, strict=True):
                builder.store(builder.load(running), place, align=1)

    fits = tile.layout == out.layout == "C" and tile.dtype == out.dtype
    return (types.void(tile, count, out, width), emit) if fits else None


def _repeated(builder: Any, number: Any, vector: Any) -> Any:
    first = builder.insert_element(vector(None), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), vector.count)(None))


def _define(symbol: Callable[[Any, Any], Any], instruction: str) -> None:
    """``row <symbol> row`` and ``number <symbol> row``."""

    def typed(_: Any, left: Any, row: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            seconds = _pieces(builder, arguments[1])
            if left == row:
                firsts = _pieces(builder, arguments[0])
            else:
                number = context.cast(builder, arguments[0], left, row.dtype)
                firsts = [_repeated(builder, number, piece.type) for piece in seconds]
            combine = partial(getattr(builder, instruction), flags=_FAST)
            return cgutils.pack_struct(builder, list(map(combine, firsts, seconds)))

        return row(left, row), emit

    apply = intrinsic(typed)
    overload(symbol)(
        lambda left, row: (lambda left, row: apply(left, row)) if isinstance(row, VectorType) else None
    )


register_model(VectorType)(_model)
_define(operator.add, "fadd")
_define(operator.mul, "fmul")
load = intrinsic(_load)
"""``load(matrix, index, width)`` is ``matrix[index]``."""
store = intrinsic(_store)
"""``store(matrix, index, row)`` is ``matrix[index] = row``."""
add_products = intrinsic(_add_products)
"""``add_products(tile, count, out, width)`` adds ``tile[:count].T @ tile[:count]`` to the lower triangle of `out`."""
zeros_like = intrinsic(_zeros_like)
total = intrinsic(_total)
