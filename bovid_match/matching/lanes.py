"""The vector code under `nearest`: many queries, one in each byte lane, meet one gallery row.

A descriptor is cut into planes. For each plane, the gallery row's value is broadcast and the
differing bits are added to every lane. That is generic LLVM code, which compiles for any
processor, but for one step: AVX2 has no vector popcount, so there a plane is four bits and a byte
shuffle looks their distance up, in half the instructions that an emulated popcount takes.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic

_FEATURES = cpu_target.target_context.codegen().magic_tuple()[2].split(",")
_SHUFFLE = "+avx2" in _FEATURES and "+avx512bitalg" not in _FEATURES

LANES = 192  # six AVX2 or three AVX-512 registers of running sums; divides a dense grid evenly
PLANE_BITS = 4 if _SHUFFLE else 8
PLANES = 256 // PLANE_BITS
# A gallery value times this is an offset into NIBBLE_DISTANCES, or four copies of itself; either
# way the broadcast is then a plain load.
SPREAD = 16 if _SHUFFLE else 0x01010101
NIBBLE_DISTANCES = np.array([(a ^ b).bit_count() for a in range(16) for b in range(16)], np.uint8)

_BYTE, _WORD = ir.IntType(8), ir.IntType(32)
_VECTOR_BYTES = 32 if _SHUFFLE else 64
_VECTOR = ir.VectorType(_BYTE, _VECTOR_BYTES)


def _call(builder: Any, name: str, *arguments: Any) -> Any:
    kind = ir.FunctionType(arguments[0].type, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _pointer(builder: Any, start: Any, offset: Any, kind: Any) -> Any:
    return builder.bitcast(builder.gep(start, [offset]), kind.as_pointer())


def _repeat(builder: Any, pattern: Any) -> Any:
    """Fill a vector with copies of a shorter one."""
    count = pattern.type.count
    order = [i % count for i in range(8 * _VECTOR_BYTES // pattern.type.element.width)]
    mask = ir.Constant(ir.VectorType(_WORD, len(order)), order)
    return builder.bitcast(builder.shuffle_vector(pattern, pattern, mask), _VECTOR)


def _broadcast(builder: Any, value: Any) -> Any:
    single = ir.Constant(ir.VectorType(value.type, 1), None)
    return _repeat(builder, builder.insert_element(single, value, _WORD(0)))


def _differing_bits(builder: Any, queries: Any, value: Any, tables: Any) -> Any:
    if _SHUFFLE:
        offset = builder.zext(value, ir.IntType(64))
        table = builder.load(_pointer(builder, tables, offset, ir.VectorType(_BYTE, 16)), align=1)
        return _call(builder, "llvm.x86.avx2.pshuf.b", _repeat(builder, table), queries)
    return _call(builder, "llvm.ctpop.v64i8", builder.xor(queries, _broadcast(builder, value)))


def _emit_scan(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    block, rows, tables, distances, winners = (
        context.make_array(kind)(context, builder, value)
        for kind, value in zip(signature.args, arguments, strict=True)
    )
    size = context.get_value_type(types.intp)
    offsets = [size(offset) for offset in range(0, LANES, _VECTOR_BYTES)]
    sums = [cgutils.alloca_once(builder, _VECTOR) for _ in offsets]
    together = 8  # planes per turn of the loop; unrolling them all makes LLVM spill registers

    with cgutils.for_range(builder, builder.extract_value(rows.shape, 0)) as row:
        values = builder.gep(rows.data, [builder.mul(row.index, size(PLANES))])

        def add_plane(plane: Any, add: Any) -> None:
            value = builder.load(builder.gep(values, [plane]))
            lanes = builder.gep(block.data, [builder.mul(plane, size(LANES))])
            for total, offset in zip(sums, offsets, strict=True):
                queries = builder.load(_pointer(builder, lanes, offset, _VECTOR), align=1)
                bits = _differing_bits(builder, queries, value, tables.data)
                builder.store(add(builder.load(total), bits), total)

        def add_saturating(a: Any, b: Any) -> Any:
            return _call(builder, f"llvm.uadd.sat.v{_VECTOR_BYTES}i8", a, b)

        for total in sums:
            builder.store(ir.Constant(_VECTOR, None), total)
        with cgutils.for_range(builder, size(PLANES // together)) as turn:
            for plane in range(together):
                index = builder.add(builder.mul(turn.index, size(together)), size(plane))
                # Only the very last plane can carry a sum to 256, and a plain add is cheaper.
                add_plane(index, add_saturating if plane == together - 1 else builder.add)

        number = _broadcast(builder, builder.trunc(row.index, _BYTE))
        for total, offset in zip(sums, offsets, strict=True):
            best, winner = (
                _pointer(builder, a.data, offset, _VECTOR) for a in (distances, winners)
            )
            nearer = builder.icmp_unsigned("<", builder.load(total), builder.load(best, align=1))
            for slot, new in ((best, builder.load(total)), (winner, number)):
                builder.store(
                    builder.select(nearer, new, builder.load(slot, align=1)), slot, align=1
                )
    return context.get_dummy_value()


@intrinsic
def scan(typing: Any, block: Any, rows: Any, tables: Any, distances: Any, winners: Any) -> Any:
    """Lower each lane of `distances` to its nearest of up to 256 `rows`, noted in `winners`.

    `block` is uint8 (PLANES, LANES) and `rows` is uint32 (n, PLANES), times SPREAD. Distances
    saturate at 255, and only a strictly nearer row replaces a winner.
    """
    return types.void(block, rows, tables, distances, winners), _emit_scan


@intrinsic
def popcount(typing: Any, word: Any) -> Any:
    """The number of set bits in a uint64."""
    return types.int64(types.uint64), lambda context, builder, signature, words: builder.ctpop(
        *words
    )
