"""A spelling for each of the commonest terms, which a model can read."""

import numpy as np

from covey_core.kernels.arrays import Bytes, Ragged
from covey_core.kernels.entries import term_of
from covey_core.kernels.jit import kernel
from covey_core.kernels.text_lists import END_OF_LIST, END_OF_TEXT
from covey_core.labels.spelling import SPELLING_ROOM, write_commonest

_VOTERS = 9
"""A term gets the commonest spelling among this many of its documents."""
_STRIDE = 1009
"""Documents are visited in steps of this size, so that voters come from all over the corpus."""


@kernel
def spell_terms(vectors: Ragged, spellings: Ragged, count: int) -> Bytes:
    """The first `count` terms, as `split_lists` takes them. Empty for one that no vector holds."""
    voters, votes = np.empty((count, _VOTERS), np.int64), np.zeros(count, np.int32)
    for first in range(_STRIDE):
        for row in range(first, vectors.offsets.size - 1, _STRIDE):
            at = spellings.offsets[row]
            for entry in range(vectors.offsets[row], vectors.offsets[row + 1]):
                term = term_of(vectors.values[entry])
                if term < count and votes[term] < _VOTERS:
                    voters[term, votes[term]] = at
                    votes[term] += 1
                at += spellings.values[at] + 1
    written, at = np.empty(count * SPELLING_ROOM + 1, np.uint8), 0
    for i, found in enumerate(votes):
        if found:
            at = write_commonest(spellings.values, voters[i, :found], written, at)
        else:
            written[at], at = END_OF_TEXT, at + 1
    written[at] = END_OF_LIST
    return written[: at + 1]
