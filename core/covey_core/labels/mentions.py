"""Which sampled documents mention which words and phrases."""

from typing import NamedTuple

import numpy as np

from covey_core.arrays import Floats, Ints, Keys
from covey_core.clustering.sample import best_entries
from covey_core.collection import (
    MAX_COUNT,
    MAX_PHRASES,
    NO_WORD,
    PHRASE_KEY_SHIFT,
    WEAK_TERM,
    Collection,
)
from covey_core.entries import term_of, weight_of
from covey_core.hashing import bucket_of, next_slot
from covey_core.jit import inlined, kernel
from covey_core.simd import prefetch

BEST_TERMS = 24
_WEAK_WEIGHT = 1e-3


class Mentions(NamedTuple):
    """Each document's best words in vector order, then its phrases.

    A subject is a word or a phrase. They are numbered from 1, words first; 0 is boilerplate.
    """

    starts: Ints
    phrase_starts: Ints
    """Document `i` has words from `starts[i]` to here, and phrases from here to `starts[i + 1]`."""
    subjects: Keys
    weights: Floats
    word_count: int
    parts: Keys
    """For each phrase, from subject `word_count` on, its three words; 0 for none."""


@inlined
def _fetch_ahead(documents: Collection, rows: Ints, i: int) -> None:
    later, sooner = rows[min(i + 12, rows.size - 1)], rows[min(i + 6, rows.size - 1)]
    prefetch(documents.phrases.offsets, later)
    prefetch(documents.spellings.offsets, later)
    prefetch(documents.titles.offsets, later)
    prefetch(documents.counts.values, documents.vectors.offsets[sooner])
    prefetch(documents.phrases.values, documents.phrases.offsets[sooner])
    prefetch(documents.spellings.values, documents.spellings.offsets[sooner])


@kernel
def find_mentions(documents: Collection, rows: Ints, column_of: Keys) -> Mentions:
    vectors, counts, phrases = documents.vectors, documents.counts.values, documents.phrases
    room = rows.size * (BEST_TERMS + MAX_PHRASES)
    starts, phrase_starts = np.zeros(rows.size + 1, np.int32), np.empty(rows.size, np.int32)
    subjects, weights = np.empty(room, np.uint32), np.empty(room, np.float32)
    terms, word_count = np.empty(room + 2, np.uint32), 1
    for i, row in enumerate(rows):
        _fetch_ahead(documents, rows, i)
        start, end = best_entries(vectors, rows, i, BEST_TERMS)
        mention = np.uint64(starts[i])
        for at in range(start, end):
            term = terms[word_count] = term_of(vectors.values[at])
            is_new = column_of[term] == 0
            column_of[term] += word_count * is_new
            word_count += is_new
            subjects[mention] = column_of[term] * (counts[at] & MAX_COUNT != 0)
            strength = np.float32(_WEAK_WEIGHT if counts[at] & WEAK_TERM else 1)
            weights[mention] = weight_of(vectors.values[at]) * strength
            mention += np.uint64(1)
        phrase_starts[i] = mention
        starts[i + 1] = phrase_starts[i] + phrases.offsets[row + 1] - phrases.offsets[row]

    phrase_room = 1
    for i in range(rows.size):
        phrase_room += starts[i + 1] - phrase_starts[i]
    keys, numbers = np.zeros(2 * phrase_room, np.uint64), np.empty(2 * phrase_room, np.uint32)
    parts, phrase_count = np.zeros((phrase_room, 3), np.uint32), 0
    for i, row in enumerate(rows):
        for mention in range(phrase_starts[i], starts[i + 1]):
            record = phrases.values[phrases.offsets[row] + mention - phrase_starts[i]]
            key = record | np.uint64((1 << PHRASE_KEY_SHIFT) - 1)
            slot = bucket_of(key, keys.size)
            while (keys[slot] != 0) & (keys[slot] != key):
                slot = next_slot(slot, keys.size)
            if keys[slot] == 0:
                keys[slot], numbers[slot] = key, word_count + phrase_count
                for word in range(3):
                    place = np.int64(record >> np.uint64(8 * word)) & 0xFF
                    if place != NO_WORD:
                        entry = vectors.values[vectors.offsets[row] + place]
                        parts[phrase_count, word] = column_of[term_of(entry)]
                phrase_count += 1
            subjects[mention], weights[mention] = numbers[slot], 1
    for term in terms[1:word_count]:
        column_of[term] = 0
    return Mentions(starts, phrase_starts, subjects, weights, word_count, parts[:phrase_count])
