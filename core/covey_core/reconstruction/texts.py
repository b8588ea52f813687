"""The texts that the map learns from: a bounded sample, over a bounded vocabulary of its own."""

from typing import NamedTuple

import numpy as np

from covey_core.clustering.embeddings import joined_vectors
from covey_core.clustering.items import Items
from covey_core.clustering.starting import duplicate_weight
from covey_core.kernels.arrays import Floats, Ints, Keys, Ragged
from covey_core.kernels.entries import MAX_VECTOR_TERMS, damping_factor, term_of, weight_of
from covey_core.kernels.jit import kernel, wide
from covey_core.kernels.reading import best_entries, count_frequencies
from covey_core.kernels.sampling import spread
from covey_core.kernels.scratch import term_columns
from covey_core.kernels.sorting import radix_sort
from covey_core.options import Checkpoint

_MAX_ENTRIES = 1 << 23
"""Bounds the sample's memory. If there are many texts, each keeps only its heaviest entries."""


class Sparse(NamedTuple):
    """Vector `i` has `values` in `columns`, from `offsets[i]` to `offsets[i + 1]`."""

    offsets: Keys
    columns: Keys
    values: Floats

    @property
    def size(self) -> int:
        return self.offsets.size - 1


class Texts(NamedTuple):
    """Unit vectors over columns 1 and up, commonest first. Column 0 is every term left out."""

    vectors: Sparse
    terms: Keys
    """The term of each column from 1 on."""
    damping: Floats
    """The factor by which each column's weights were multiplied."""


class _Columns(NamedTuple):
    """The terms that were chosen for the texts, as in `Texts`."""

    terms: Keys
    damping: Floats
    entry_count: int
    """An upper bound on how often they occur in all."""


def take_texts(
    items: Items, most: int, most_columns: int, damped: bool, checkpoint: Checkpoint
) -> Texts:
    """Sample up to `most` items, over their commonest terms.

    If `damped`, terms that occur in most of the texts, such as the query's own, lose weight.
    """
    source, rows = joined_vectors(items, _sample(items.rows, items.bounds, most, damped))
    column_of = term_columns()
    limit = min(_MAX_ENTRIES // rows.size, MAX_VECTOR_TERMS)
    terms, frequencies = _count_terms(source, rows, limit, column_of)
    checkpoint()
    terms, frequencies = terms[: most_columns - 1], frequencies[: most_columns - 1]
    damping = np.zeros(terms.size + 1, np.float32)
    damping[1:] = damping_factor(damped * frequencies / (rows.size + 2))
    columns = _Columns(terms, damping, int(frequencies.sum()))
    return Texts(_rewrite(source, rows, limit, columns, column_of), terms, damping)


@kernel
def _sample(rows: Ints, bounds: Ints, most: int, repeats: bool) -> Ints:
    """Evenly spaced rows. If it `repeats`, an item with duplicates can come several times."""
    ends, total = np.empty(rows.size, np.int64), 0
    for item in range(rows.size):
        total += round(duplicate_weight(float(bounds[item + 1] - bounds[item]))) if repeats else 1
        ends[item] = total
    sample, item = np.empty(min(most, total), np.int32), 0
    for i in range(sample.size):
        while ends[item] <= spread(i, sample.size, total):
            item += 1
        sample[i] = rows[item]
    return sample


@kernel
def _count_terms(vectors: Ragged, rows: Ints, limit: int, frequency_of: Keys) -> tuple[Keys, Ints]:
    """The terms that occur in two rows or more, commonest first, and their document frequencies.

    A row that shares no term would be left empty, so its terms are counted as occurring twice.
    """
    entries, terms = vectors.values, count_frequencies(vectors, rows, limit, frequency_of)[0]
    for i in range(rows.size):
        start, end = best_entries(vectors, rows, i, limit)
        for at in range(start, end):
            if frequency_of[term_of(entries[at])] > 1:
                break
        else:
            for at in range(start, end):
                frequency_of[term_of(entries[at])] = 2
    pairs, kept = np.empty(terms.size, np.int64), 0
    for term in terms:
        pairs[kept] = (rows.size + 1 - wide(frequency_of[term])) << 32 | term
        kept += frequency_of[term] > 1
        frequency_of[term] = 0
    frequencies = np.empty(kept, np.int32)
    for i, pair in enumerate(radix_sort(pairs[:kept], rows.size)):
        terms[i], frequencies[i] = pair & 0xFFFFFFFF, rows.size + 1 - (pair >> 32)
    return terms[:kept], frequencies


@kernel
def _rewrite(vectors: Ragged, rows: Ints, limit: int, chosen: _Columns, column_of: Keys) -> Sparse:
    """The rows as damped unit vectors over the chosen columns."""
    terms, damping, room = chosen
    for column, term in enumerate(terms):
        column_of[term] = column + 1
    entries, offsets, used = vectors.values, np.zeros(rows.size + 1, np.uint32), np.uint64(0)
    columns, values = np.empty(room + 1, np.uint32), np.empty(room + 1, np.float32)
    for i in range(rows.size):
        start, end = best_entries(vectors, rows, i, limit)
        square = np.float32(0)
        for at in range(start, end):
            columns[used] = column_of[term_of(entries[at])]
            value = values[used] = weight_of(entries[at]) * damping[columns[used]]
            square += value * value
            used += np.uint64(value > 0)
        offsets[i + 1], scale = used, np.float32(1) / np.sqrt(square)
        for at in range(offsets[i], offsets[i + 1]):
            values[at] *= scale
    for term in terms:
        column_of[term] = 0
    return Sparse(offsets, columns[:used], values[:used])
