"""What kernels need of the processor and cannot say in Python. Most have a plain twin, for use
without the compiler.
"""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

GROUP = 8  # keys that are ranked in one step


@intrinsic
def call_impurity(_typing: Any, address: Any, sums: Any, total: Any, centre: Any) -> Any:
    """Within a kernel, call a compiled impurity on a contiguous array of sums."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(signature.args[1])(context, builder, arguments[1])
        passed = [array.data, array.nitems, *arguments[2:]]
        shape = ir.FunctionType(ir.DoubleType(), [value.type for value in passed])
        return builder.call(builder.inttoptr(arguments[0], shape.as_pointer()), passed)

    return numba.float64(address, sums, total, centre), generate


@intrinsic
def _prefetch(_typing: Any, array: Any, position: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        pointer, flag = ir.IntType(8).as_pointer(), ir.IntType(32)
        shape = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
        address = builder.bitcast(builder.gep(data, [arguments[1]]), pointer)
        for_reading, keep_close, is_data = flag(0), flag(3), flag(1)
        call = builder.module.declare_intrinsic("llvm.prefetch", [pointer], shape)
        builder.call(call, [address, for_reading, keep_close, is_data])
        return context.get_dummy_value()

    return numba.void(array, numba.int64), generate


# Within a kernel, asks for a contiguous array's element at a flat position ahead of its use.
prefetch: Any = (lambda array, position: None) if numba.config.DISABLE_JIT else _prefetch


@intrinsic
def _either(typing: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        chosen = builder.select(*arguments)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    kind = typing.unify_types(if_true, if_false)
    return kind(numba.boolean, kind, kind), generate


# Within a kernel, `a if condition else b` with no jump, for conditions that follow no pattern.
either: Any = (
    (lambda condition, a, b: a if condition else b) if numba.config.DISABLE_JIT else _either
)


@intrinsic
def _lowest_bit(_typing: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(0))

    return numba.uint64(numba.uint64), generate


# Within a kernel, the place of the lowest bit that is set.
lowest_bit: Any = (
    (lambda word: np.uint64((int(word) & -int(word)).bit_length() - 1))
    if numba.config.DISABLE_JIT
    else _lowest_bit
)


@intrinsic
def _rank_group(_typing: Any, keys: Any, start: Any, count: Any, ranks: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        source, target = (
            context.make_array(signature.args[at])(context, builder, arguments[at]).data
            for at in (0, 3)
        )
        vector = ir.VectorType(ir.IntType(64), GROUP)
        first = builder.bitcast(builder.gep(source, [arguments[1]]), vector.as_pointer())
        group, counts = builder.load(first, align=8), cgutils.alloca_once(builder, vector)
        builder.store(vector(None), counts)
        with cgutils.for_range(builder, arguments[2]) as loop:
            key, copies = builder.load(builder.gep(source, [loop.index])), vector(None)
            for lane in range(GROUP):
                copies = builder.insert_element(copies, key, ir.IntType(32)(lane))
            is_smaller = builder.zext(builder.icmp_signed("<", copies, group), vector)
            builder.store(builder.add(builder.load(counts), is_smaller), counts)
        builder.store(builder.load(counts), builder.bitcast(target, vector.as_pointer()), align=8)
        return context.get_dummy_value()

    return numba.void(keys, numba.int64, numba.int64, ranks), generate


def _rank_group_plainly(keys: Any, start: int, count: int, ranks: Any) -> None:
    ranks[:GROUP] = (keys[:count, None] < keys[start : start + GROUP]).sum(axis=0)


# Within a kernel, for GROUP int64 keys from `start` on, how many of the first `count` are smaller.
rank_group: Any = _rank_group_plainly if numba.config.DISABLE_JIT else _rank_group
