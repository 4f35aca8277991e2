"""The arithmetic of a small network, in vector instructions."""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from rtgaze.compiled import kernel

Vector = NDArray[np.float32]

LANES = 64  # sums in flight: enough to keep the processor busy, few enough to stay in its registers
_FLOAT = ir.FloatType()


def _load(builder: Any, data: Any, offset: Any, width: int) -> Any:
    return builder.load(_vector_at(builder, data, offset, width), align=4)


def _vector_at(builder: Any, data: Any, offset: Any, width: int) -> Any:
    offset = cgutils.intp_t(offset) if isinstance(offset, int) else offset
    return builder.bitcast(builder.gep(data, [offset]), ir.VectorType(_FLOAT, width).as_pointer())


def _multiply_add(builder: Any, a: Any, b: Any, c: Any) -> Any:
    return builder.fadd(builder.fmul(a, b, flags=["contract"]), c, flags=["contract"])


def _data(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    """Pointers to the arguments that are arrays."""
    pairs = zip(signature.args, arguments, strict=True)
    return [context.make_array(kind)(context, builder, value).data for kind, value in pairs if hasattr(kind, "ndim")]


@intrinsic
def dense(typing_context: Any, out: Any, start: Any, inputs: Any, weights: Any) -> Any:
    """In a kernel: `out[:] = start + inputs @ weights`, where `weights` is a field of a `Struct`.

    Numba's own loops would keep the sums in memory. LLVM splits these vectors to suit any processor.
    """
    rows, columns = weights.shape
    width = min(columns & -columns, LANES)
    chains = min(LANES // width, rows & -rows)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        out, start, inputs, weights = _data(context, builder, signature, arguments)
        vector, size = ir.VectorType(_FLOAT, width), cgutils.intp_t
        first_lane = ir.Constant(ir.VectorType(ir.IntType(32), width), None)
        sums = [cgutils.alloca_once(builder, vector) for _ in range(chains)]
        for column in range(0, columns, width):
            for chain, total in enumerate(sums):
                builder.store(vector(None) if chain else _load(builder, start, column, width), total)
            with cgutils.for_range(builder, size(rows // chains)) as loop:
                for chain, total in enumerate(sums):
                    row = builder.add(builder.mul(loop.index, size(chains)), size(chain))
                    value = _load(builder, inputs, row, 1)
                    line = _load(builder, weights, builder.add(builder.mul(row, size(columns)), size(column)), width)
                    spread = builder.shuffle_vector(value, value, first_lane)
                    builder.store(_multiply_add(builder, spread, line, builder.load(total)), total)
            result = builder.load(sums[0])
            for total in sums[1:]:
                result = builder.fadd(result, builder.load(total))
            builder.store(result, _vector_at(builder, out, column, width), align=4)

    return numba.void(out, start, inputs, weights), generate


@intrinsic
def carry_back(typing_context: Any, out: Any, ring: Any, last: Any, count: Any) -> Any:
    """In a kernel: from zero, `out = gate * out + value` for `count` rows of `ring`, going back from row `last`.

    A row starts with its gates, then its values, each as many as `out` holds.
    """
    (width,), (rows, columns) = out.shape, ring.shape

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        out, ring = _data(context, builder, signature, arguments)
        size = cgutils.intp_t
        total = cgutils.alloca_once_value(builder, ir.VectorType(_FLOAT, width)(None))
        with cgutils.for_range(builder, arguments[3]) as loop:
            row = builder.mul(builder.and_(builder.sub(arguments[2], loop.index), size(rows - 1)), size(columns))
            gates, values = _load(builder, ring, row, width), _load(builder, ring, builder.add(row, size(width)), width)
            builder.store(_multiply_add(builder, gates, builder.load(total), values), total)
        builder.store(builder.load(total), _vector_at(builder, out, 0, width), align=4)

    return numba.void(out, ring, numba.intp, numba.intp), generate


@intrinsic
def record_at(typing_context: Any, address: Any, record_class: Any) -> Any:
    """In a kernel: the memory at `address`, seen as a record."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(signature.return_type))

    return record_class.dtype(address, record_class), generate


@kernel
def tanh(value: np.float32) -> np.float32:
    """Within 1e-4, by a continued fraction; unlike the library's, loops over it vectorise."""
    f = np.float32
    x = f(4.97) if value > f(4.97) else f(-4.97) if value < f(-4.97) else value
    s = x * x
    return (
        x * (f(135135) + s * (f(17325) + s * (f(378) + s))) / (f(135135) + s * (f(62370) + s * (f(3150) + s * f(28))))
    )


@kernel
def sigmoid(value: np.float32) -> np.float32:
    half = np.float32(0.5)
    return half + half * tanh(half * value)


@kernel
def rectify(values: Vector) -> None:
    for index in range(len(values)):
        values[index] = values[index] if values[index] > 0 else np.float32(0)
