"""Copy words and phrases out of the documents that hold them."""

import numpy as np

from covey_core.index.collection import Collection
from covey_core.kernels.arrays import Bytes, Ints, Longs, Ragged
from covey_core.kernels.entries import term_of
from covey_core.kernels.hashing import same_bytes
from covey_core.kernels.jit import inlined, wide
from covey_core.kernels.simd import CACHE_LINE_BYTES, lowest_bit, prefetch
from covey_core.kernels.text_lists import write_text
from covey_core.labels.tallying import NOUNS, Candidates, phrase_key
from covey_core.text.wording import KIND, NOUN

VOTERS = 5
"""A word or phrase is shown in the commonest spelling among this many documents."""
SPELLING_ROOM = 256
"""For the longest spelling, whose length is stored in one byte, and a separator."""
_PLACE_BITS = 8


@inlined
def mention(row: int, place: int) -> int:
    """One number that stands for a document's spelling number `place`."""
    return wide(row) << _PLACE_BITS | wide(place)


@inlined
def find_spellings(spellings: Ragged, voters: Longs) -> None:
    """Replace each mention with the position of its spelling's length byte."""
    offsets, data = spellings
    for voter in voters:  # So that the documents are waited for together.
        prefetch(data, offsets[voter >> _PLACE_BITS])
        prefetch(data, offsets[voter >> _PLACE_BITS] + CACHE_LINE_BYTES)
    for i, voter in enumerate(voters):
        at = np.uint64(offsets[voter >> _PLACE_BITS])
        for _ in range(voter & (1 << _PLACE_BITS) - 1):
            at += np.uint64(data[at]) + np.uint64(1)
        voters[i] = at


@inlined
def poll(
    documents: Collection, rows: Ints, candidates: Candidates, candidate: int, voters: Longs
) -> int:
    """Find how some of a cluster's sampled `rows` spell a candidate, and return how many.

    One stem can be "electric" and "electricity", so if any has it as a noun, only those are asked.
    """
    wants_noun = candidate < candidates.first_phrase and candidates.sums[candidate, NOUNS] > 0
    uses, spellers, count = documents.uses.values, candidates.spellers[candidate], 0
    while spellers and count < voters.size:
        row, spellers = rows[lowest_bit(spellers)], spellers & spellers - np.uint64(1)
        place = _place(documents, row, candidates, candidate)
        if not wants_noun or uses[documents.vectors.offsets[row] + place] & KIND >= NOUN:
            voters[count], count = mention(row, place), count + 1
    find_spellings(documents.spellings, voters[:count])
    return count


@inlined
def _place(documents: Collection, row: int, candidates: Candidates, candidate: int) -> int:
    """Which of a document's spellings is the candidate's."""
    vectors, phrases, key = documents.vectors, documents.phrases, candidates.keys[candidate]
    first, place = vectors.offsets[row], 0
    if candidate < candidates.first_phrase:
        while np.uint64(term_of(vectors.values[np.uint64(first + place)]) + 1) != key:
            place += 1
        return place
    while phrase_key(phrases.values[phrases.offsets[row] + place]) != key:
        place += 1
    return wide(vectors.offsets[row + 1] - first + place)


@inlined
def write_commonest(data: Bytes, spellings: Longs, written: Bytes, at: int) -> int:
    """Write the commonest of some spellings. One that ends in a capital has half a vote."""
    best, most = spellings[0], 0
    for start in spellings:
        end, votes = start + 1 + data[start], 0
        for other in spellings:
            votes += same_bytes(data, start + 1, end, data, other + 1, other + 1 + data[other])
        votes = votes + 1 if ord("A") <= data[end - 1] <= ord("Z") else 3 * votes
        if votes > most:
            best, most = start, votes
        if 2 * most >= 3 * spellings.size:  # No other can have more.
            break
    return write_text(data, best + 1, best + 1 + data[best], written, at)
