"""Array types, and ragged arrays: many rows of different lengths in two flat arrays."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from covey_core.kernels.jit import inlined, kernel
from covey_core.kernels.simd import CACHE_LINE_BYTES, prefetch, read_word, write_word

Bytes = NDArray[np.uint8]
Flags = NDArray[np.bool_]
Floats = NDArray[np.float32]
Ints = NDArray[np.int32]
Longs = NDArray[np.int64]
Keys = NDArray[np.uint32]
Hashes = NDArray[np.uint64]

_AHEAD = 8
"""How many rows before its turn a row is prefetched."""
_WORD_BYTES = 8


def frozen[Array: NDArray[Any]](array: Array) -> Array:
    """Make `array` read-only, like a mapped one, so that kernels compile once for both."""
    array.setflags(write=False)
    return array


def offsets_of(lengths: NDArray[np.integer[Any]] | Sequence[int]) -> Longs:
    """Where rows of these lengths start when laid end to end, and where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


class Ragged(NamedTuple):
    """Row `i` is `values[offsets[i]:offsets[i + 1]]`."""

    offsets: Longs
    values: NDArray[Any]

    @staticmethod
    def of(offsets: Longs, values: NDArray[Any]) -> Ragged:
        return Ragged(frozen(offsets), frozen(values))

    @staticmethod
    def of_texts(texts: Sequence[str]) -> Ragged:
        """One row of UTF-8 for each text."""
        joined = "".join(texts)
        rows = texts if joined.isascii() else list(map(str.encode, texts))
        lengths = np.fromiter(map(len, rows), np.int64, len(rows))
        return Ragged.of(offsets_of(lengths), np.frombuffer(joined.encode(), np.uint8))

    @staticmethod
    def join(parts: Sequence[Ragged]) -> Ragged:
        offsets = offsets_of(np.concatenate([part.lengths() for part in parts]))
        return Ragged.of(offsets, np.concatenate([part.values for part in parts]))

    @property
    def row_count(self) -> int:
        return self.offsets.size - 1

    def lengths(self) -> Longs:
        return np.diff(self.offsets)

    def row(self, i: int) -> NDArray[Any]:
        return self.values[self.offsets[i] : self.offsets[i + 1]]

    def take(self, rows: Ints) -> Ragged:
        """A copy of these rows, in this order."""
        offsets = offsets_of(self.offsets[1:].take(rows) - self.offsets.take(rows))
        return Ragged.of(offsets, gather_values([self], rows, offsets))


def take_rows[Table: tuple[Any, ...]](table: Table, rows: Ints) -> Table:
    """These rows of a named tuple of columns, ragged or not."""
    columns = (c.take(rows) if isinstance(c, Ragged) else frozen(c[rows]) for c in table)
    return type(table)(*columns)


def join_rows[Table: tuple[Any, ...]](tables: Sequence[Table]) -> Table:
    """The rows of several such tuples, one after another."""
    columns = (
        Ragged.join(parts) if isinstance(parts[0], Ragged) else frozen(np.concatenate(parts))
        for parts in zip(*tables, strict=True)
    )
    return type(tables[0])(*columns)


@inlined
def copy_bytes(source: Bytes, start: int, length: int, target: Bytes, at: int) -> int:
    """Copy to `target[at:]`, which must not overlap, and return where the copy ends."""
    if _WORD_BYTES <= length <= 3 * _WORD_BYTES:  # As most ids are. Three words need no loop.
        for i in range(3):
            shift = min(i * _WORD_BYTES, length - _WORD_BYTES)
            write_word(target, at + shift, read_word(source, start + shift))
    else:
        for i in range(np.uint64(length)):
            target[np.uint64(at) + i] = source[np.uint64(start) + i]
    return at + length


def gather_values(sources: Sequence[Ragged], rows: Ints, offsets: Longs) -> NDArray[Any]:
    """The values of these rows, laid out by `offsets`. Row numbers run on from source to source."""
    values, first = np.empty(offsets[-1] - offsets[0], sources[0].values.dtype), 0
    for source in sources:
        # As bytes, so that one compiled kernel serves every type of value.
        as_bytes = Ragged.of(source.offsets.view(), source.values.view(np.uint8))
        own_rows = np.subtract(rows, first, dtype=np.int32)
        copy_rows(as_bytes, own_rows, values.itemsize, offsets, values.view(np.uint8))
        first += source.row_count
    return values


@kernel
def copy_rows(source: Ragged, rows: Ints, width: int, offsets: Longs, target: Bytes) -> None:
    """Copy `rows` to their `offsets` in `target`, skipping any row that `source` lacks.

    The source's values are given as bytes, but all offsets count values of `width` bytes.
    """
    starts, data = source
    last, i = starts.size - 2, 0
    while i < rows.size:
        first, i = i, i + 1
        if not 0 <= rows[first] <= last:
            continue
        while i < rows.size and rows[i - 1] + 1 == rows[i] <= last:  # Copy a run of rows at once.
            i += 1
        prefetch(starts, rows[min(i + 2 * _AHEAD, rows.size - 1)])
        coming = starts[min(max(rows[min(i + _AHEAD, rows.size - 1)], 0), last)] * width
        prefetch(data, coming)
        prefetch(data, coming + CACHE_LINE_BYTES)
        size, at = offsets[i] - offsets[first], offsets[first] - offsets[0]
        copy_bytes(data, starts[rows[first]] * width, size * width, target, at * width)
