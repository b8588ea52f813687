"""Each term's companions: the commoner terms that its documents tend to hold.

They stand in for a word that only one hit has, as "hockey" does for "goalie".
"""

import numpy as np

from covey_builder.neighbours import InvertedIndex
from covey_builder.sums import sum_vectors
from covey_core.arrays import Ints, Keys, Longs, Ragged, frozen
from covey_core.entries import COMPANIONS, term_of
from covey_core.jit import kernel

_READ_TERMS = 32
_CONSIDERED = 32


def find_companions(vectors: Ragged, inverted: InvertedIndex, terms: Ints) -> Keys:
    """A row of entries for each of these terms, padded with zeros."""
    holders = inverted.rows.take(terms)
    scales = np.ones(holders.values.size, np.float32)
    centroids = sum_vectors(vectors, holders, scales, _READ_TERMS, _CONSIDERED)
    return frozen(_keep_commoner(centroids, frozen(terms), holders.lengths()))


@kernel
def _keep_commoner(centroids: Ragged, terms: Ints, holders: Longs) -> Keys:
    companions = np.zeros((terms.size, COMPANIONS), np.uint32)
    for i, term in enumerate(terms):
        found = 0
        for entry in centroids.values[centroids.offsets[i] : centroids.offsets[i + 1]]:
            if holders[i] > 1 and term_of(entry) < term and found < COMPANIONS:
                companions[i, found] = entry
                found += 1
    return companions
