"""Lead words to the terms that an earlier format's analysis gave them."""

from typing import NamedTuple

import numpy as np

from covey_core.kernels.arrays import Hashes, Ints, frozen
from covey_core.text.tally import ABSENT, Tally

_AS_SPELLING = np.uint64(0xC2B2AE3D27D4EB4F)
"""Tells the hash of a spelling from that of a stem with the same letters."""


class Aliases(NamedTuple):
    """Only an index that was built in format 1 has any."""

    sources: Tally
    """The hashes of spellings and of today's stems."""
    keys: Hashes
    """For each source, the key under which the vocabulary holds its term."""

    @staticmethod
    def of(spelling_hashes: Hashes, stem_keys: Hashes, keys: Hashes) -> Aliases:
        """`keys` are for the spellings, then for the stems. Of equal sources, the first counts."""
        sources = np.concatenate([spelling_hashes ^ _AS_SPELLING, stem_keys])
        sources, firsts = np.unique(sources, return_index=True)
        return Aliases(Tally.of(sources, np.ones(sources.size, np.int32)), frozen(keys[firsts]))

    @staticmethod
    def none() -> Aliases:
        empty = np.empty(0, np.uint64)
        return Aliases.of(empty, empty, empty)

    def resolve(self, spelling_hashes: Hashes, stem_keys: Hashes) -> Hashes:
        """Each word's key: that for its very spelling, or else for its stem, or else its own."""
        if not self.keys.size:
            return stem_keys
        by_spelling = self.sources.find(spelling_hashes ^ _AS_SPELLING)
        positions = np.where(by_spelling == ABSENT, self.sources.find(stem_keys), by_spelling)
        return np.where(positions == ABSENT, stem_keys, self.keys[positions])

    def within(self, words: Tally) -> Aliases:
        """Without those whose term has gone."""
        is_kept = words.find(self.keys) != ABSENT
        counts: Ints = self.sources.counts[is_kept]
        return Aliases(Tally.of(self.sources.keys[is_kept], counts), frozen(self.keys[is_kept]))
