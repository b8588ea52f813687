"""Protobuf's numbers of variable length, for kernels that read and write its wire format."""

import numpy as np

from covey_core.kernels.arrays import Bytes
from covey_core.kernels.jit import inlined

VARINT, FIXED64, DELIMITED, GROUP_START, GROUP_END, FIXED32 = range(6)
"""The wire types."""


def tag_of(field: int, wire_type: int = DELIMITED) -> int:
    return field << 3 | wire_type


@inlined
def read_varint(data: Bytes, at: int) -> tuple[int, int]:
    """The number at `at` and where it ends, which is past the data if it is cut or too long."""
    value = 0
    for shift in range(0, 70, 7):
        if at >= data.size:
            break
        byte = int(data[np.uint64(at)])
        at += 1
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            return value, at
    return 0, data.size + 1


@inlined
def write_varint(value: int, out: Bytes, at: int) -> int:
    while value > 0x7F:
        out[np.uint64(at)] = value & 0x7F | 0x80
        value >>= 7
        at += 1
    out[np.uint64(at)] = value
    return at + 1


@inlined
def write_header(tag: int, size: int, out: Bytes, at: int) -> int:
    """What comes before the `size` bytes of a string or a message."""
    out[np.uint64(at)] = tag
    return write_varint(size, out, at + 1)


@inlined
def delimited_size(size: int) -> int:
    """The bytes that a string or a message takes with its header."""
    total = size + 2
    while size > 0x7F:
        total, size = total + 1, size >> 7
    return total
