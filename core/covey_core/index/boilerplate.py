"""Which documents hold which passages of boilerplate, so that removing some keeps counts exact.

Most documents that have any boilerplate have the same as many others. So each different set of
passages is stored once, and a document has only its set's signature.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from covey_core.kernels.arrays import (
    Hashes,
    Ints,
    Ragged,
    frozen,
    join_rows,
    offsets_of,
    take_rows,
)
from covey_core.kernels.hashing import hash_strings
from covey_core.kernels.strings import Strings
from covey_core.text.tally import ABSENT, Tally

_NO_SET = 0


class PassageSets(NamedTuple):
    signatures: Hashes
    """A hash of each set, ascending."""
    passages: Ragged
    """The keys of each set's passages, ascending."""

    @staticmethod
    def select(parts: Sequence[PassageSets], wanted: Hashes) -> PassageSets:
        """One of each set of `parts` whose signature is wanted. The parts may be in any order."""
        joined = join_rows(parts)
        signatures, firsts = np.unique(joined.signatures, return_index=True)
        is_wanted = np.isin(signatures, wanted[wanted != _NO_SET])
        return take_rows(joined, firsts[is_wanted].astype(np.int32))


class Boilerplate(NamedTuple):
    signatures: Hashes
    """For each document, that of its set, or 0 if it is not known to hold any passage."""
    sets: PassageSets

    @staticmethod
    def of(offsets: Ints, keys: Hashes, passages: Tally) -> Boilerplate:
        """Find `passages` in documents. Document `i` has `keys[offsets[i]:offsets[i + 1]]`."""
        positions = passages.find(keys)
        found = np.flatnonzero(positions != ABSENT)
        pairs = np.unique((np.searchsorted(offsets, found, "right") - 1) << 32 | positions[found])
        rows, lengths = np.unique(pairs >> 32, return_counts=True)
        held = Ragged.of(offsets_of(lengths), passages.keys[pairs & 0xFFFFFFFF])
        as_bytes = Ragged.of(held.offsets * held.values.itemsize, held.values.view(np.uint8))
        own = hash_strings(Strings.of_rows(as_bytes))
        signatures = np.full(offsets.size - 1, _NO_SET, np.uint64)
        signatures[rows] = own
        return Boilerplate(signatures, PassageSets.select([PassageSets(own, held)], own))

    @staticmethod
    def unknown(document_count: int) -> Boilerplate:
        """For an index of format 1, which did not record this."""
        none = frozen(np.empty(0, np.uint64))
        sets = PassageSets(none, Ragged.of(offsets_of([]), none))
        return Boilerplate(frozen(np.zeros(document_count, np.uint64)), sets)

    def tally(self, rows: Ints | slice = slice(None)) -> Tally:
        """How many of these rows hold each passage."""
        signatures = self.signatures[rows]
        signatures, documents = np.unique(signatures[signatures != _NO_SET], return_counts=True)
        positions = np.searchsorted(self.sets.signatures, signatures).astype(np.int32)
        held = self.sets.passages.take(positions)
        keys, key_of = np.unique(held.values, return_inverse=True)
        counts = np.bincount(key_of, np.repeat(documents, held.lengths()))
        return Tally.of(keys, counts.astype(np.int32))
