"""Which of a cluster's sampled documents hold each word and phrase, and how they use it.

A cluster's sample has at most 64 documents, so a set of them is the bits of one number. The
documents that hold all the words of a phrase, or that a label has yet to cover, are then one
operation away.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from covey_core.index.collection import Collection
from covey_core.kernels.arrays import Floats, Hashes, Ints, Keys
from covey_core.kernels.entries import COMPANIONS, MAX_VECTOR_TERMS, term_of, weight_of
from covey_core.kernels.jit import formula, inlined, kernel, wide
from covey_core.kernels.probing import find_hash
from covey_core.kernels.reading import best_entries
from covey_core.kernels.simd import (
    CACHE_LINE_BYTES,
    LANES,
    count_bits,
    load,
    prefetch,
    splat,
    store,
)
from covey_core.text import wording
from covey_core.text.wording import (
    BOILERPLATE,
    HEADLESS,
    MAX_PHRASES,
    NO_WORD,
    PHRASE_WORDS,
    STORED_KEY_BITS,
)

_LARGEST_SAMPLE, _SMALLEST_SAMPLE = 64, 16
_SAMPLE_IN_ALL = 1024
_PHRASE_ROOM = _LARGEST_SAMPLE * MAX_PHRASES
_AHEAD = 8
"""How many documents before its turn a document's words are prefetched."""

# The columns of `Candidates.sums`. A row has LANES of them, so that one addition serves all.
WEIGHT = 0
SALIENCE = 1  # the weight, raised where a reader would see the word first
FITNESS = 2  # how well the word reads as a label by itself
NOUNS = 3  # the documents in which it is a noun; for a phrase, those in which it has its head
IMPLIED = 4  # the weight that it has as a companion: "hockey" is implied by "goalie" and "puck"
MEANING = 5  # with word vectors, the share by which its meaning raises its worth, or lowers it

# A head noun names a kind of thing, where the nouns before it give a brand or a material.
_FITNESS_OF_KINDS = {
    wording.HEAD: 1.0,
    wording.NOUN: 0.7,
    wording.MODIFIER: 0.3,
    wording.ACTION: 0.3,
}
_UNFIT_FITNESS = 0.02
_NAME_FITNESS = 0.8
"""Where both would cover a cluster, its topic beats one of its names."""
_VAGUE_FITNESS = 0.1
_NUMBER_PROMINENCE = 3
"""It weighs little in a vector, but can be all that sets a phrase apart, as in "vitamin C"."""


def _describe_use(use: int) -> Floats:
    """What one document adds to a word's sums: a row that goes by its weight, and a fixed one."""
    kind = use & wording.KIND
    fitness = _FITNESS_OF_KINDS.get(kind, _UNFIT_FITNESS)
    fitness *= _NAME_FITNESS if use & wording.NAME else 1
    fitness *= _VAGUE_FITNESS if use & wording.VAGUE else 1
    prominence = 1 + bool(use & wording.IN_LEAD) + bool(use & wording.IN_HEADLINE)
    prominence *= _NUMBER_PROMINENCE if kind == wording.NUMBER else 1
    added = np.zeros((2, LANES), np.float32)
    added[0, [WEIGHT, SALIENCE]] = 1, prominence
    added[1, [FITNESS, NOUNS]] = fitness, kind >= wording.NOUN
    return added


_USES = np.array([_describe_use(use) for use in range(256)], np.float32)


@formula
def sample_size(clusters: int) -> int:
    """How many of each cluster's documents are read."""
    return max(_SMALLEST_SAMPLE, min(_LARGEST_SAMPLE, _SAMPLE_IN_ALL // max(clusters, 1)))


class Sampled(NamedTuple):
    """Cluster `i` has `sizes[i]` documents, and its sample is `rows[offsets[i]:offsets[i + 1]]`."""

    documents: Collection
    rows: Ints
    offsets: Ints
    sizes: Ints
    companions: Keys
    word_vectors: NDArray[np.int8]


class Candidates(NamedTuple):
    """The words of the whole sample, from number 1 on, and then the current cluster's phrases."""

    number_of: Keys
    """The scratch table, which gives each term's number until `forget_words`."""
    document_count: int
    first_phrase: int
    keys: Hashes
    """A word's term plus one, or a phrase's stored key. It is the same throughout a request."""
    frequencies: Floats
    """How many documents of all the clusters hold each word, as the sample suggests."""
    spellers: Hashes
    """The current cluster's documents that have this very word or phrase."""
    sums: Floats
    """Over those documents."""
    phrase_words: Keys
    """Each phrase's words. The last is 0 if there are two."""
    present: Keys
    """The current cluster's candidates, its words first."""
    phrase_slots: Hashes
    slot_numbers: Keys


@kernel
def number_words(sampled: Sampled, number_of: Keys) -> Candidates:
    """Read the whole sample once. The caller must `forget_words`."""
    documents, rows, offsets, sizes = sampled[:4]
    entries, room = documents.vectors.values, rows.size * MAX_VECTOR_TERMS + _PHRASE_ROOM + 2
    keys, frequencies, count = np.empty(room, np.uint64), np.empty(room, np.float32), np.uint64(1)
    for cluster, size in enumerate(sizes):
        stands_for = np.float32(size / (offsets[cluster + 1] - offsets[cluster]))
        for i in range(offsets[cluster], offsets[cluster + 1]):
            _fetch_ahead(documents, rows, i)
            start, end = best_entries(documents.vectors, rows, i, MAX_VECTOR_TERMS)
            for at in range(start, end):
                # Always writing, and advancing only for a new word, avoids an unpredictable branch.
                term = term_of(entries[at])
                keys[count], frequencies[count] = term + 1, 0
                is_new = np.uint64(number_of[term] == 0)
                word = number_of[term] = number_of[term] + count * is_new
                frequencies[word] += stands_for
                count += is_new
    room = wide(count) + _PHRASE_ROOM + 1
    return Candidates(
        number_of,
        wide(sizes.sum()),
        wide(count),
        keys,
        frequencies,
        np.zeros(room, np.uint64),
        np.zeros((room, LANES), np.float32),
        np.empty((_PHRASE_ROOM, PHRASE_WORDS), np.uint32),
        np.empty(2 * room, np.uint32),
        np.empty(2 * _PHRASE_ROOM, np.uint64),
        np.empty(2 * _PHRASE_ROOM, np.uint32),
    )


@inlined
def _fetch_ahead(documents: Collection, rows: Ints, i: int) -> None:
    later, sooner = rows[min(i + 2 * _AHEAD, rows.size - 1)], rows[min(i + _AHEAD, rows.size - 1)]
    prefetch(documents.phrases.offsets, later)
    prefetch(documents.spellings.offsets, later)
    prefetch(documents.titles.offsets, later)
    prefetch(documents.uses.values, documents.vectors.offsets[sooner])
    prefetch(documents.uses.values, documents.vectors.offsets[sooner] + CACHE_LINE_BYTES)
    prefetch(documents.phrases.values, documents.phrases.offsets[sooner])


@inlined
def forget_words(candidates: Candidates) -> None:
    for word in range(1, candidates.first_phrase):
        candidates.number_of[candidates.keys[word] - np.uint64(1)] = 0


@inlined
def tally_words(documents: Collection, rows: Ints, candidates: Candidates) -> tuple[int, float]:
    """Tally one cluster's sample. Returns how many words are present, and its cohesion."""
    offsets, entries = documents.vectors
    uses, sums, spellers = documents.uses.values, candidates.sums, candidates.spellers
    count, products, squares = np.uint64(0), np.float32(0), np.float32(1e-30)
    for i, row in enumerate(rows):
        for at in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            use = uses[at]
            if use == BOILERPLATE:
                continue
            word = candidates.present[count] = candidates.number_of[term_of(entries[at])]
            count += np.uint64(spellers[word] == 0)
            spellers[word] |= np.uint64(1) << np.uint64(i)
            weight = weight_of(entries[at])
            products, squares = products + sums[word, WEIGHT] * weight, squares + weight * weight
            added = load(_USES, 2 * LANES * use) * weight + load(_USES, 2 * LANES * use + LANES)
            store(sums, word * LANES, load(sums, word * LANES) + added)
    others = rows.size - 1
    return wide(count), min(2 * float(products) / (float(squares) * others), 1.0) if others else 1.0


@inlined
def tally_implied(companions: Keys, candidates: Candidates, words: int) -> None:
    """Let each word that two documents share vouch for those of its companions that are here."""
    shared = candidates.present[words:]  # The phrases will overwrite this list.
    count = 0
    for word in candidates.present[:words]:
        shared[count] = word
        is_shared = count_bits(candidates.spellers[word]) > 1
        count += is_shared & (wide(candidates.keys[word]) <= len(companions))
    for i in range(count):
        prefetch(
            companions, (wide(candidates.keys[shared[min(i + _AHEAD, count - 1)]]) - 1) * COMPANIONS
        )
        term, weight = wide(candidates.keys[shared[i]]) - 1, candidates.sums[shared[i], WEIGHT]
        for j in range(COMPANIONS):
            companion = candidates.number_of[term_of(companions[term, j])]
            is_here = np.float32(candidates.spellers[companion] != 0)
            candidates.sums[companion, IMPLIED] += weight * weight_of(companions[term, j]) * is_here


@inlined
def tally_phrases(documents: Collection, rows: Ints, candidates: Candidates, words: int) -> int:
    """Add the sample's phrases to the `words` that are present. Returns the new count."""
    offsets, phrases = documents.phrases
    slots, count = candidates.phrase_slots[: 2 * MAX_PHRASES * rows.size], 0
    for slot in range(slots.size):
        slots[slot] = 0
    for i, row in enumerate(rows):
        for at in range(offsets[row], offsets[row + 1]):
            key = phrase_key(phrases[at])
            slot = find_hash(slots, key)
            if not slots[slot]:
                phrase = candidates.present[words + count] = candidates.first_phrase + count
                slots[slot] = candidates.keys[phrase] = key
                candidates.slot_numbers[slot] = phrase
                _note_words(documents, row, phrases[at], candidates, count)
                count += 1
            phrase = candidates.slot_numbers[slot]
            candidates.spellers[phrase] |= np.uint64(1) << np.uint64(i)
            candidates.sums[phrase, NOUNS] += np.float32(not phrases[at] & np.uint64(HEADLESS))
    return words + count


@inlined
def phrase_key(phrase: np.uint64) -> np.uint64:
    """Its low bits are set, so it is above every word's key."""
    return np.uint64(phrase | ~STORED_KEY_BITS)


@inlined
def _note_words(
    documents: Collection, row: int, phrase: np.uint64, candidates: Candidates, number: int
) -> None:
    offsets, entries = documents.vectors
    places = phrase & ~np.uint64(HEADLESS)
    for i in range(PHRASE_WORDS):
        place = wide(places >> np.uint64(8 * (PHRASE_WORDS - 1 - i))) & 0xFF
        word = candidates.number_of[term_of(entries[offsets[row] + place * (place != NO_WORD)])]
        candidates.phrase_words[number, i] = word * (place != NO_WORD)


@inlined
def word_of(candidates: Candidates, candidate: int, i: int) -> int:
    """A phrase's `i`th word, or a word itself. 0 if it has fewer words."""
    if candidate < candidates.first_phrase:
        return wide(candidate) * (i == 0)
    return wide(candidates.phrase_words[wide(candidate) - candidates.first_phrase, i])


@inlined
def forget_cluster(candidates: Candidates, count: int) -> None:
    for candidate in candidates.present[:count]:
        candidates.spellers[candidate] = 0
        store(candidates.sums, candidate * LANES, splat(0))
