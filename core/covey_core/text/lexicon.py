"""What a corpus's text has taught: its terms, its phrases and its boilerplate."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from covey_core.kernels.arrays import Hashes, Ints, frozen
from covey_core.kernels.entries import MAX_TERMS
from covey_core.kernels.jit import kernel
from covey_core.text.boilerplate import passage_keys, site_keys, widespread
from covey_core.text.phrases import phrase_keys
from covey_core.text.repeats import once_per_document
from covey_core.text.tally import ABSENT, Tally
from covey_core.text.tokens import Tokens

MAX_INDEXED_TERMS = MAX_TERMS - (1 << 20)
"""The numbers above are left for the new words of inline documents."""


class Repeats(NamedTuple):
    """The keys of what may recur in other documents, or 0 where there is nothing."""

    phrases: Hashes
    """Two for each token: of the pair and of the triple that start there."""
    passages: Hashes
    """One for each token."""

    @staticmethod
    def of(tokens: Tokens) -> Repeats:
        return Repeats(frozen(phrase_keys(tokens)), frozen(passage_keys(tokens)))


class Census(NamedTuple):
    """In how many of some documents each word, phrase and passage occurs."""

    words: Tally
    phrases: Tally
    passages: Tally
    sites: Tally
    """Those of the passages that end a title."""

    @staticmethod
    def of(tokens: Tokens, repeats: Repeats) -> Census:
        def count(keys: Hashes) -> Tally:
            return Tally.of_repeats(once_per_document(tokens.offsets, keys))

        # The largest comes first, as this is the peak of a request's memory.
        phrases, passages = count(repeats.phrases), count(repeats.passages)
        words = count(frozen(tokens.stem_keys.take(tokens.stems)))
        sites = Tally.of_repeats(site_keys(tokens, repeats.passages))
        return Census(words, phrases, passages, sites)


class Lexicon(NamedTuple):
    words: Tally
    terms: Ints
    """The term number of each of `words`. A build numbers them commonest first."""
    phrases: Tally
    passages: Tally
    """Only those that are widespread enough to be boilerplate."""

    @staticmethod
    def of(censuses: Sequence[Census], document_count: int, room: int) -> Lexicon:
        """Learn from `document_count` documents, keeping the `room` commonest words."""
        words = Tally.merge([census.words for census in censuses])
        terms = _commonest_first(words.counts)
        if terms.size > room:
            is_kept = terms < room
            words, terms = Tally.of(words.keys[is_kept], words.counts[is_kept]), terms[is_kept]
        phrases = Tally.merge([census.phrases for census in censuses], at_least=2)
        passages = widespread(
            [c.passages for c in censuses], [c.sites for c in censuses], document_count
        )
        return Lexicon(words, frozen(terms), phrases, passages)

    def number(self, keys: Hashes) -> tuple[Ints, Ints]:
        """Each word's term number, or ABSENT, and the number of documents that hold it."""
        return number_words(keys, [self])


def number_words(keys: Hashes, lexicons: Sequence[Lexicon]) -> tuple[Ints, Ints]:
    """A word takes its number and frequency from the first lexicon that has it.

    Each lexicon's term numbers follow on those of the one before.
    """
    terms, frequencies = np.full(keys.size, ABSENT, np.int32), np.zeros(keys.size, np.int32)
    first_term = 0
    for lexicon in lexicons:
        _number_absent(terms, frequencies, *lexicon.words.search(keys), lexicon.terms, first_term)
        first_term += lexicon.terms.size
    return terms, frequencies


@kernel
def _number_absent(
    terms: Ints, frequencies: Ints, positions: Ints, counts: Ints, own_terms: Ints, first_term: int
) -> None:
    for i, position in enumerate(positions):
        if terms[i] == ABSENT and position != ABSENT:
            terms[i], frequencies[i] = first_term + own_terms[position], counts[i]


@kernel
def _commonest_first(counts: Ints) -> Ints:
    """Each word's rank by its count, in a counting sort. Equally common words keep their order."""
    highest = 0
    for count in counts:
        highest = max(highest, count)
    next_ranks, ranks = np.zeros(highest + 1, np.int32), np.empty(counts.size, np.int32)
    for count in counts:
        next_ranks[count - 1] += 1
    for count in range(highest - 1, 0, -1):
        next_ranks[count - 1] += next_ranks[count]
    for i, count in enumerate(counts):
        ranks[i] = next_ranks[count]
        next_ranks[count] += 1
    return ranks
