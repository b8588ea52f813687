"""A cluster's weighted features, taken from the mean of its own documents."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from covey_core.answer import Level
from covey_core.hits.resolving import Hits
from covey_core.kernels.arrays import Bytes, Floats, Ints, Keys, Longs, Ragged
from covey_core.kernels.entries import MAX_VECTOR_TERMS, damping_factor, term_of, weight_of
from covey_core.kernels.jit import inlined, kernel, wide
from covey_core.kernels.reading import best_entries
from covey_core.kernels.sampling import sample_groups
from covey_core.kernels.scratch import term_columns
from covey_core.kernels.sorting import radix_sort
from covey_core.kernels.text_lists import TextLists, end_list
from covey_core.labels.labeller import Labeller
from covey_core.labels.spelling import find_spellings, mention, write_commonest
from covey_core.text.wording import BOILERPLATE

# The documents from which the means are taken: for each cluster, and for all of them together.
_SAMPLE_EACH = 500
_SAMPLE_IN_ALL = 50_000
_VOTERS = 3
"""A feature takes the commonest spelling among this many of its documents."""
_LABEL_WEIGHT = 6
"""A label's words count so many times, as a searcher looks for a hit under a label it holds."""
_LARGEST_BITS = (1 << 31) - 1
"""Of a float32 that is not negative. Such floats sort as their bits do."""
NO_FEATURE = -1.0
"""In place of a weight."""


class Means(NamedTuple):
    """The clusters' mean vectors, laid end to end from slot 1 on."""

    offsets: Longs
    terms: Keys
    means: Floats
    mean_squares: Floats
    mentions: Longs
    """Up to _VOTERS occurrences of each term."""
    frequencies: Ints
    """Each term's document frequency in its cluster's sample."""
    holders: Floats
    """The same, as a share of that sample."""


Weigher = Callable[[Means], Floats]
"""Gives each slot its weight as a feature, or NO_FEATURE."""


def add_features(
    hits: Hits, level: Level, group_of: Ints, weigh: Weigher, most: int, labeller: Labeller
) -> Level:
    """Give each cluster its `most` heaviest features. `group_of` holds each item's cluster."""
    if not (count := level.sizes.size):
        return level
    sampled = max(min(_SAMPLE_EACH, _SAMPLE_IN_ALL // count), 1)
    bounds = np.arange(group_of.size + 1, dtype=np.int32)
    picks = sample_groups(bounds[:-1], bounds[1:], group_of, count, sampled)
    documents, rows = hits.fetch(hits.ranked.firsts[picks.ranges])
    means = _average(documents.vectors, documents.uses.values, rows, picks.offsets, term_columns())
    terms, weights = labeller.allowed(*_write(documents.spellings, means, weigh(means), most))
    return level._replace(feature_terms=terms, feature_weights=weights)


def weigh_telling(means: Means, level: Level, has_other: bool) -> Floats:
    """By how well a word tells its cluster's hits from the others. "Other" gets no features.

    Every weight is under 1.
    """
    weights = _weigh_telling(means, level.sizes, level.label_terms, term_columns())
    if has_other:
        weights[means.offsets[-2] :] = NO_FEATURE
    return weights


@kernel
def _weigh_telling(means: Means, sizes: Ints, label_terms: Ints, scratch: Keys) -> Floats:
    sums, holders = np.zeros(means.terms.size, np.float32), np.zeros(means.terms.size, np.float32)
    hits = 0
    for cluster, size in enumerate(sizes):
        hits += size
        for slot in range(means.offsets[cluster], means.offsets[cluster + 1]):
            sums[slot] = means.means[slot] * np.float32(size)
            holders[slot] = means.holders[slot] * np.float32(size)
    all_sums = sum_by_term(means.terms, sums, scratch)
    all_holders, weights = sum_by_term(means.terms, holders, scratch), np.empty_like(sums)
    # A word counts by its weight here, by the share of its weight that is here, and by its rarity.
    for cluster in range(sizes.size):
        label = label_terms[cluster].ravel()
        for slot in range(means.offsets[cluster], means.offsets[cluster + 1]):
            rarity = damping_factor(all_holders[slot] / np.float32(hits + 1))
            weights[slot] = means.means[slot] * (sums[slot] / all_sums[slot]) * rarity
            if not _holds(label, means.terms[slot]):
                weights[slot] /= np.float32(_LABEL_WEIGHT)
    return weights


@inlined
def _holds(terms: Ints, wanted: int) -> bool:
    found = False
    for term in terms:
        found |= term == wanted
    return found


@kernel
def _average(vectors: Ragged, uses: Bytes, rows: Ints, edges: Ints, slot_of: Keys) -> Means:
    """Cluster `i` is `rows[edges[i]:edges[i + 1]]`. Boilerplate is skipped."""
    room = 1
    for row in rows:
        room += vectors.offsets[row + 1] - vectors.offsets[row]
    offsets, terms = np.ones(edges.size, np.int64), np.empty(room, np.uint32)
    means, holders = np.empty(room, np.float32), np.empty(room, np.float32)
    mean_squares = np.empty(room, np.float32)
    means[0] = holders[0] = 0
    mentions, frequencies, used = np.empty((room, _VOTERS), np.int64), np.empty(room, np.int32), 1
    for cluster in range(edges.size - 1):
        share = np.float32(1 / (edges[cluster + 1] - edges[cluster]))
        for i in range(edges[cluster], edges[cluster + 1]):
            start, end = best_entries(vectors, rows, i, MAX_VECTOR_TERMS)
            for at in range(start, end):
                if uses[at] == BOILERPLATE:
                    continue
                term, weight = term_of(vectors.values[at]), weight_of(vectors.values[at])
                if not slot_of[term]:
                    slot_of[term], terms[used] = used, term
                    means[used] = mean_squares[used] = frequencies[used] = 0
                    used += 1
                slot = slot_of[term]
                means[slot] += weight * share
                mean_squares[slot] += weight * weight * share
                mentions[slot, min(frequencies[slot], _VOTERS - 1)] = mention(
                    rows[i], wide(at - start)
                )
                frequencies[slot] += 1
        offsets[cluster + 1] = used
        for slot in range(offsets[cluster], used):
            slot_of[terms[slot]], holders[slot] = 0, frequencies[slot] * share
    return Means(
        offsets, terms[:used], means[:used], mean_squares, mentions, frequencies, holders[:used]
    )


@kernel
def sum_by_term(terms: Keys, values: Floats, scratch: Keys) -> Floats:
    """For each slot, the sum of all clusters' values for its term."""
    total_of, totals = scratch.view(np.float32), np.ones(terms.size, np.float32)
    for slot in range(1, totals.size):
        total_of[terms[slot]] += values[slot]
    for slot in range(1, totals.size):
        totals[slot] = total_of[terms[slot]]
    for term in terms[1:]:
        total_of[term] = 0
    return totals


@kernel
def _heaviest(means: Means, weights: Floats, most: int) -> Ragged:
    """For each cluster, the slots of its `most` heaviest features. Earlier ones win ties."""
    bits, pairs = weights.view(np.int32), np.empty(weights.size, np.int64)
    offsets, slots = np.zeros(means.offsets.size, np.int64), np.empty(weights.size, np.int32)
    for cluster in range(offsets.size - 1):
        count = 0
        for slot in range(means.offsets[cluster], means.offsets[cluster + 1]):
            pairs[count] = (_LARGEST_BITS - bits[slot]) << 32 | slot
            count += weights[slot] != NO_FEATURE
        for i, pair in enumerate(radix_sort(pairs[:count], _LARGEST_BITS + 1)[:most]):
            slots[offsets[cluster] + i] = pair & 0xFFFFFFFF
        offsets[cluster + 1] = offsets[cluster] + min(count, most)
    return Ragged(offsets, slots[: offsets[-1]])


@kernel
def _write(spellings: Ragged, means: Means, weights: Floats, most: int) -> tuple[TextLists, Floats]:
    """The terms and weights of each cluster's heaviest features."""
    offsets, slots = _heaviest(means, weights, most)
    voters, edges = np.empty(slots.size * _VOTERS, np.int64), np.zeros(slots.size + 1, np.int64)
    for i, slot in enumerate(slots):
        for voter in range(_VOTERS):
            voters[edges[i] + voter] = means.mentions[slot, voter]
        edges[i + 1] = edges[i] + min(means.frequencies[slot], _VOTERS)
    find_spellings(spellings, voters[: edges[-1]])
    room = offsets.size
    for start in voters[: edges[-1]]:
        room += spellings.values[start] + 1
    written, chosen, at = np.empty(room, np.uint8), np.empty(slots.size, np.float32), 0
    for cluster in range(offsets.size - 1):
        for i in range(offsets[cluster], offsets[cluster + 1]):
            at = write_commonest(spellings.values, voters[edges[i] : edges[i + 1]], written, at)
            chosen[i] = weights[slots[i]]
        at = end_list(written, at)
    return written[:at], chosen
