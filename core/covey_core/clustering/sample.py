"""A bounded sample of vectors, rewritten over the few terms that they share."""

import threading
from typing import NamedTuple

import numpy as np

from covey_core.arrays import Floats, Ints, Keys, Ragged, frozen
from covey_core.entries import COMPANIONS, MAX_TERMS, MAX_VECTOR_TERMS, term_of, weight_of
from covey_core.jit import inlined, kernel
from covey_core.simd import prefetch

_AHEAD = 6
_STAND_INS = 8
"""How many of a row's lone terms give way to companions."""
_COMPANION_WEIGHT = 1.5


NO_COMPANIONS = frozen(np.zeros((0, COMPANIONS), np.uint32))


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
    vectors: Ragged, rows: Ints, masses: Floats, damped: bool, companions: Keys, column_of: Keys
) -> Sample:
    """Take each row's vector, times its mass. The caller must `release` the sample.

    A term that one row alone holds gives way to those of its `companions` that rows share. If
    `damped`, terms that most rows hold, such as the query's own words, lose weight.
    """
    seen, entry_count = _count_holders(vectors, rows, column_of)
    terms, damping = _choose_columns(seen, rows.size, damped, column_of)
    room = entry_count + rows.size * _STAND_INS * companions.shape[1] + 1
    sample = Sample(
        np.zeros(rows.size + 1, np.uint32), np.empty(room, np.uint32), np.empty(room, np.float32),
        np.empty(rows.size, np.float32), terms, damping,
    )  # fmt: skip
    lone, places = np.empty(MAX_VECTOR_TERMS + 1, np.uint32), np.zeros(terms.size, np.uint32)
    for i in range(rows.size):
        start, end = best_entries(vectors, rows, i, MAX_VECTOR_TERMS)
        first = used = np.uint64(sample.offsets[i])
        lone_count = np.uint64(0)
        for at in range(start, end):
            entry = lone[lone_count] = vectors.values[at]
            column = sample.columns[used] = column_of[term_of(entry)]
            sample.values[used] = weight_of(entry)
            used += np.uint64(column != 0)
            lone_count += np.uint64(column == 0)
        if companions.size:
            stand_ins = lone[: min(lone_count, np.uint64(_STAND_INS))]
            used = _add_companions(sample, first, used, stand_ins, companions, column_of, places)
        square = np.float32(0)
        for at in range(first, used):
            sample.values[at] *= masses[i] * damping[sample.columns[at]]
            square += sample.values[at] * sample.values[at]
        sample.offsets[i + 1], sample.squares[i] = used, square
    return sample


@kernel
def _count_holders(vectors: Ragged, rows: Ints, holders: Keys) -> tuple[Keys, int]:
    """Count the rows that hold each term. Returns those terms, and the number of entries."""
    seen = np.empty(rows.size * MAX_VECTOR_TERMS + 1, np.uint32)
    seen_count = entry_count = np.uint64(0)
    for i in range(rows.size):
        start, end = best_entries(vectors, rows, i, MAX_VECTOR_TERMS)
        entry_count += end - start
        for at in range(start, end):
            term = seen[seen_count] = term_of(vectors.values[at])
            seen_count += np.uint64(holders[term] == 0)
            holders[term] += 1
    return seen[:seen_count], int(np.int64(entry_count))


@kernel
def _choose_columns(seen: Keys, size: int, damped: bool, column_of: Keys) -> tuple[Keys, Floats]:
    """Replace each count in `column_of` by a column. Returns each column's term and damping."""
    terms, damping = np.zeros(seen.size + 2, np.uint32), np.zeros(seen.size + 2, np.float32)
    count, share = np.uint64(1), np.float32(damped / (size + 1))
    for term in seen:
        holders = column_of[term]
        rarity = np.float32(1) - np.float32(holders) * share
        terms[count], damping[count] = term, rarity * rarity
        column_of[term] = count * np.uint64(holders > 1)
        count += np.uint64(holders > 1)
    return terms[:count], damping[:count]


@inlined
def _add_companions(
    sample: Sample, first: np.uint64, end: np.uint64, lone: Keys, companions: Keys,
    column_of: Keys, places: Keys,
) -> np.uint64:  # fmt: skip
    """Extend the row that runs from `first` to `end`, and return its new end."""
    columns, values = sample.columns, sample.values
    for entry in lone:
        prefetch(companions, term_of(entry) * COMPANIONS)
    for entry in lone:
        if term_of(entry) < len(companions):
            scale = np.float32(_COMPANION_WEIGHT) * weight_of(entry)
            for i in range(COMPANIONS):
                companion = companions[term_of(entry), i]
                column = columns[end] = column_of[term_of(companion)]
                values[end] = scale * weight_of(companion)
                end += np.uint64((column != 0) & (companion != 0))
    kept = first
    for at in range(first, end):  # `places` is one past each column's latest entry.
        column, value = columns[at], values[at]
        is_new = places[column] <= first
        place = kept if is_new else np.uint64(places[column] - 1)
        columns[kept], values[kept] = column, 0
        values[place] += value
        places[column] = place + np.uint64(1)
        kept += np.uint64(is_new)
    return kept


@inlined
def release(sample: Sample, column_of: Keys) -> None:
    for term in sample.terms:
        column_of[term] = 0
