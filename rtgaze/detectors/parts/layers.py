"""The arithmetic of a small network, in vector instructions."""

import math
from functools import reduce
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from rtgaze.compiled import kernel

Vector = NDArray[np.float32]

LANES = 16  # numbers in the widest vector; LLVM splits it to suit any processor
SUMS = 7  # vectors of sums in flight: enough to keep the processor busy, few enough to stay in its registers
_FLOAT = ir.FloatType()


def _load(builder: Any, data: Any, offset: Any, width: int) -> Any:
    return builder.load(_vector_at(builder, data, offset, width), align=2)


def _vector_at(builder: Any, data: Any, offset: Any, width: int) -> Any:
    offset = cgutils.intp_t(offset) if isinstance(offset, int) else offset
    return builder.bitcast(builder.gep(data, [offset]), ir.VectorType(data.type.pointee, width).as_pointer())


def _spread(builder: Any, number: Any, width: int) -> Any:
    vector = builder.insert_element(ir.VectorType(_FLOAT, width)(None), number, cgutils.int32_t(0))
    return builder.shuffle_vector(vector, vector, ir.VectorType(cgutils.int32_t, width)(None))


def _multiply_add(builder: Any, a: Any, b: Any, c: Any) -> Any:
    return builder.fadd(builder.fmul(a, b, flags=["contract"]), c, flags=["contract"])


def _data(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    """Pointers to the arguments that are arrays."""
    pairs = zip(signature.args, arguments, strict=True)
    return [context.make_array(kind)(context, builder, value).data for kind, value in pairs if hasattr(kind, "ndim")]


@intrinsic
def dense(typing_context: Any, out: Any, start: Any, inputs: Any, weights: Any, unit: Any) -> Any:
    """In a kernel: `out[:] = start + unit * inputs @ weights`, where `weights` is a field of a `Struct`.

    The weights may be integers. Numba's own loops would keep the sums in memory.
    """
    rows, columns = weights.shape
    width = math.gcd(columns, LANES)
    abreast = max(count for count in range(1, SUMS + 1) if columns // width % count == 0)
    chains = min(SUMS // abreast, rows)  # a narrow matrix is summed several rows at a time
    whole = isinstance(weights.dtype, numba.types.Integer)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        out, start, inputs, weights = _data(context, builder, signature, arguments)
        vector, size, unit = ir.VectorType(_FLOAT, width), cgutils.intp_t, _spread(builder, arguments[4], width)

        def add_row(row: Any, places: list[Any], totals: list[Any]) -> None:
            value = _spread(builder, builder.load(builder.gep(inputs, [row])), width)
            for place, total in zip(places, totals, strict=True):
                line = _load(builder, weights, builder.add(builder.mul(row, size(columns)), place), width)
                line = builder.sitofp(line, vector) if whole else line
                builder.store(_multiply_add(builder, value, line, builder.load(total)), total)

        with cgutils.for_range(builder, size(columns // (abreast * width))) as band:
            left = builder.mul(band.index, size(abreast * width))
            places = [builder.add(left, size(index * width)) for index in range(abreast)]
            sums = [[cgutils.alloca_once_value(builder, vector(None)) for _ in places] for _ in range(chains)]
            with cgutils.for_range(builder, size(rows // chains)) as loop:
                for chain, totals in enumerate(sums):
                    add_row(builder.add(builder.mul(loop.index, size(chains)), size(chain)), places, totals)
            for chain in range(rows % chains):
                add_row(size(rows - 1 - chain), places, sums[chain])
            for place, *totals in zip(places, *sums, strict=True):
                total = reduce(builder.fadd, map(builder.load, totals))
                result = _multiply_add(builder, unit, total, _load(builder, start, place, width))
                builder.store(result, _vector_at(builder, out, place, width), align=4)

    return numba.void(out, start, inputs, weights, numba.float32), generate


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
