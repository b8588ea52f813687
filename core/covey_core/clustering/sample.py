"""A bounded sample of vectors, rewritten over the few terms that they share."""

import threading
from typing import NamedTuple

import numpy as np

from covey_core.arrays import Floats, Ints, Keys, Ragged
from covey_core.entries import MAX_TERMS, term_of, weight_of
from covey_core.jit import inlined, kernel
from covey_core.simd import prefetch

_AHEAD = 6


class _Scratch(threading.local):
    def __init__(self) -> None:
        self.columns = np.zeros(MAX_TERMS, np.uint32)


_scratch = _Scratch()


def term_columns() -> Keys:
    """This thread's table from term to column. Kernels leave it as they find it: all zero.

    Only the pages that are used take memory, and the commonest terms lie together.
    """
    return _scratch.columns


class Sample(NamedTuple):
    """Sparse rows over columns 1 and up. Column 0 stands for every term that was dropped."""

    offsets: Keys
    columns: Keys
    values: Floats
    squares: Floats
    """Each row's squared length."""
    terms: Keys
    """Each column's term."""
    damping: Floats
    """The factor by which each column's weights were multiplied."""


@inlined
def spread(i: int, count: int, total: int) -> int:
    """The `i`th of `count` evenly spaced positions in `range(total)`."""
    return (2 * i + 1) * total // (2 * count)


@inlined
def best_entries(vectors: Ragged, rows: Ints, i: int, limit: int) -> tuple[np.uint64, np.uint64]:
    """Where the best entries of `rows[i]` start and end. Also fetches the rows that come next."""
    offsets, entries = vectors
    last = rows.size - 1
    prefetch(offsets, rows[min(i + 2 * _AHEAD, last)])
    coming = offsets[np.uint32(rows[min(i + _AHEAD, last)])]
    prefetch(entries, coming)
    prefetch(entries, coming + 16)
    prefetch(entries, coming + min(limit - 1, 32))
    row = np.uint32(rows[i])
    return np.uint64(offsets[row]), np.uint64(min(offsets[row + 1], offsets[row] + limit))


@kernel
def take_sample(
    vectors: Ragged,
    rows: Ints,
    masses: Floats,
    limit: int,
    damped: bool,
    column_of: Keys,
    P: Floats,
) -> Sample:
    """Take each row's best `limit` entries, times its mass. The caller must `release` it.

    Terms that one row alone holds are dropped. If `damped`, those that most rows hold, such as
    the query's own words, lose weight.
    """
    entries = vectors.values
    seen = np.empty(rows.size * limit + 1, np.uint32)
    seen_count = entry_count = 0
    for i in range(rows.size):
        start, end = best_entries(vectors, rows, i, limit)
        entry_count += np.int64(end - start)
        for at in range(start, end):
            term = seen[seen_count] = term_of(entries[at])
            seen_count += column_of[term] == 0
            column_of[term] += 1

    terms, damping = np.zeros(seen_count + 2, np.uint32), np.zeros(seen_count + 2, np.float32)
    column_count, share = 1, np.float32(damped / (rows.size + 1))
    for term in seen[:seen_count]:
        holders = column_of[term]
        rarity = np.float32(1) - np.float32(holders) * share
        terms[column_count], damping[column_count] = (
            term,
            rarity * rarity * (np.float32(holders) / (np.float32(holders) + P[0])),
        )
        column_of[term] = column_count * (holders > 1)
        column_count += holders > 1

    offsets, squares = np.zeros(rows.size + 1, np.uint32), np.empty(rows.size, np.float32)
    columns, values = np.empty(entry_count + 1, np.uint32), np.empty(entry_count + 1, np.float32)
    used = np.uint64(0)
    for i in range(rows.size):
        start, end = best_entries(vectors, rows, i, limit)
        square = np.float32(0)
        for at in range(start, end):
            column = columns[used] = column_of[term_of(entries[at])]
            value = values[used] = weight_of(entries[at]) * masses[i] * damping[column]
            square += value * value
            used += np.uint64(column != 0)
        if P[1] > 0 and square > 0:
            f = np.float32(square ** (-0.5 * P[1]))
            for at in range(np.uint64(offsets[i]), used):
                values[at] *= f
            square *= f * f
        offsets[i + 1], squares[i] = used, square
    return Sample(offsets, columns, values, squares, terms[:column_count], damping[:column_count])


@inlined
def release(sample: Sample, column_of: Keys) -> None:
    for term in sample.terms:
        column_of[term] = 0
