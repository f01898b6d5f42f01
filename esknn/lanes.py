"""Two machine instructions that numba does not find by itself in loops this short."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from esknn.compute import Floats

# The float32 values in one cache line, and in the widest vector register.
LANES = 16


def padded(count: int) -> int:
    return count + -count % LANES


def aligned_zeros(rows: int, width: int) -> Floats:
    """A float32 matrix whose rows start on cache lines, given a padded width."""
    memory = np.zeros(rows * width + LANES, np.float32)
    skipped = -memory.ctypes.data // memory.itemsize % LANES
    return memory[skipped : skipped + rows * width].reshape(rows, width)


@intrinsic  # type: ignore[untyped-decorator]
def add_scaled(_: Any, target: Any, to: Any, source: Any, start: Any, factor: Any) -> Any:
    """`target.flat[to:to + LANES] += factor * source.flat[start:start + LANES]`, with no bounds check."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(ir.FloatType(), LANES)
        into, added = (
            builder.bitcast(_address(context, builder, signature, arguments, position), vector.as_pointer())
            for position in (0, 2)
        )
        factors = vector(None)
        for lane in range(LANES):
            factors = builder.insert_element(factors, arguments[4], ir.IntType(32)(lane))
        product = builder.fmul(factors, builder.load(added, align=4), flags=["contract"])
        builder.store(builder.fadd(builder.load(into, align=4), product, flags=["contract"]), into, align=4)

    return types.void(target, types.intp, source, types.intp, types.float32), generate


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_: Any, array: Any, at: Any) -> Any:
    """Start loading the cache line of `array.flat[at]`. Any position is harmless."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, arguments, 0), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], kind)
        for_reading, keep_close, as_data = map(cgutils.int32_t, (0, 3, 1))
        builder.call(function, [address, for_reading, keep_close, as_data])

    return types.void(array, types.intp), generate


def _address(context: Any, builder: Any, signature: Any, arguments: Any, position: int) -> Any:
    """Of an element, given an array argument and the flat index that follows it."""
    array = context.make_array(signature.args[position])(context, builder, arguments[position])
    return builder.gep(array.data, [arguments[position + 1]])
