"""Label every cluster of a sample: as terms for steering the groups, or as text for an answer."""

from typing import NamedTuple

import numpy as np

from covey_core.kernels.arrays import Floats, Hashes, Ints, Keys, Longs
from covey_core.kernels.jit import inlined, kernel, wide
from covey_core.kernels.simd import count_bits
from covey_core.kernels.text_lists import TextLists, end_list
from covey_core.labels.covering import MAX_PARTS, MIXED, cover
from covey_core.labels.exemplars import (
    EXEMPLARS,
    NO_EXEMPLAR,
    choose_exemplars,
    typicality,
    write_exemplars,
)
from covey_core.labels.nearness import weigh_by_meaning
from covey_core.labels.ranking import LAST_RESORT, Demotions, Rankings, demote, make_rankings, rank
from covey_core.labels.scoring import Share, holders
from covey_core.labels.spelling import SPELLING_ROOM, VOTERS, poll, write_commonest
from covey_core.labels.tallying import (
    Candidates,
    Sampled,
    forget_cluster,
    forget_words,
    number_words,
    tally_implied,
    tally_phrases,
    tally_words,
    word_of,
)
from covey_core.text.wording import PHRASE_WORDS

NO_TERM = -1
_LISTS = 3
PARTS, TERMS, ALTERNATIVES = range(_LISTS)
"""The lists of texts that are written for each cluster."""
_SHORTLIST = 24
"""Parts are chosen among this many of the best candidates."""
_TELLING = 1e-3
"""A candidate that scores less is only a last resort."""
_FEWEST_HOLDERS = 3
"""A first part that fewer documents hold may be chance, unless they are half of their cluster."""
_NEGLIGIBLE = np.float32(0.01)
"""A term with less than this share of the best one's score is not listed."""


class Wanted(NamedTuple):
    """How much text to write."""

    named: int
    """The clusters after so many, such as "Other", get none."""
    terms: int
    alternatives: int
    """The best candidates for its label, in case the request rules out the chosen ones."""


class Written(NamedTuple):
    parts: TextLists
    terms: TextLists
    alternatives: TextLists
    keys: Hashes
    """The candidate behind each of those texts, by list, cluster and position."""
    exemplars: TextLists
    cohesions: Floats
    coverages: Floats
    label_terms: Ints
    """As from `label_terms`."""


class _Pages(NamedTuple):
    """The three kinds of list while they are being written, one row of `texts` for each."""

    texts: TextLists
    ends: Longs
    keys: Hashes


class _Outcome(NamedTuple):
    """The lengths of what was found for one cluster, and its figures."""

    present: int
    shortlisted: int
    terms: int
    parts: int
    cohesion: float
    coverage: float


@inlined
def _span(sampled: Sampled, cluster: int) -> slice:
    return slice(sampled.offsets[cluster], sampled.offsets[cluster + 1])


@kernel
def _choose(
    sampled: Sampled, cluster: int, candidates: Candidates, rankings: Rankings, parts: Ints
) -> _Outcome:
    """Tally one cluster and fill in its label's `parts`. The caller must `forget_cluster`."""
    documents, rows = sampled.documents, sampled.rows[_span(sampled, cluster)]
    words, cohesion = tally_words(documents, rows, candidates)
    tally_implied(sampled.companions, candidates, words)
    present = tally_phrases(documents, rows, candidates, words)
    if sampled.word_vectors.size:
        weigh_by_meaning(sampled, rows, candidates, present)
    offsets, entries = documents.vectors.offsets, 0
    for row in rows:
        entries += offsets[row + 1] - offsets[row]
    size = wide(sampled.sizes[cluster])
    share = Share(rows.size, size, candidates.document_count, entries / rows.size)
    (shortlist, terms), shortlisted, listed, count, coverage = rankings[:2], 0, 0, 0, 0.0
    # Most words are in one document only. They are tried if little else is found, and never steer.
    for least in range(2, 0 if terms.scores.size else 1, -1):
        shortlisted, listed = rank(candidates, present, least, share, rankings)
        count, coverage = cover(candidates, shortlist, shortlisted, share, parts)
        is_rich = 2 * listed >= terms.scores.size and (count > 1 or coverage >= MIXED)
        if is_rich and shortlist.scores[0] > _TELLING:
            break
    while listed > 1 and terms.scores[listed - 1] < _NEGLIGIBLE * terms.scores[0]:
        listed -= 1
    for part in parts[:count]:
        demote(rankings.demotions, candidates.keys[part], LAST_RESORT)
    return _Outcome(present, shortlisted, listed, count, cohesion, coverage)


@inlined
def _note_terms(candidates: Candidates, parts: Ints, terms: Ints) -> None:
    for part, candidate in enumerate(parts):
        for i in range(PHRASE_WORDS):
            word = word_of(candidates, candidate, i)
            terms[part, i] = wide(candidates.keys[word]) - 1 if word else NO_TERM


@kernel
def label_terms(sampled: Sampled, number_of: Keys) -> Ints:
    """The terms of each part of each cluster's label, padded with NO_TERM.

    A cluster whose documents share nothing that sets them apart has no part.
    """
    count, candidates = sampled.sizes.size, number_words(sampled, number_of)
    rankings = make_rankings(candidates.spellers.size, wide(_SHORTLIST), wide(0), MAX_PARTS * count)
    terms = np.full((count, MAX_PARTS, PHRASE_WORDS), NO_TERM, np.int32)
    parts = np.empty(MAX_PARTS, np.int32)
    for cluster in range(count):
        outcome = _choose(sampled, cluster, candidates, rankings, parts)
        is_telling = outcome.parts > 0 and rankings.shortlist.scores[0] > _TELLING
        fewest = min(_FEWEST_HOLDERS, sampled.sizes[cluster] / 2)
        if is_telling and count_bits(holders(candidates, parts[0])) >= fewest:
            _note_terms(candidates, parts[: outcome.parts], terms[cluster])
        forget_cluster(candidates, outcome.present)
    forget_words(candidates)
    return terms


@kernel
def write_labels(sampled: Sampled, wanted: Wanted, demoted: Demotions, number_of: Keys) -> Written:
    """Earlier clusters have the first choice. An empty one gets empty lists."""
    documents = sampled.documents
    count = sampled.sizes.size
    candidates = number_words(sampled, number_of)
    shortlist = max(_SHORTLIST, wanted.alternatives)
    demotions = MAX_PARTS * count + demoted.keys.size
    rankings = make_rankings(candidates.spellers.size, shortlist, wanted.terms, demotions)
    for i, key in enumerate(demoted.keys):
        demote(rankings.demotions, key, demoted.factors[i])
    longest = max(MAX_PARTS, wanted.terms, wanted.alternatives)
    keys = np.empty((_LISTS, count, longest), np.uint64)
    texts = np.empty((_LISTS, count * (longest * SPELLING_ROOM + 1)), np.uint8)
    pages, parts = _Pages(texts, np.zeros(_LISTS, np.int64), keys), np.empty(MAX_PARTS, np.int32)
    exemplars = np.full((count, EXEMPLARS), NO_EXEMPLAR, np.int32)
    cohesions, coverages = np.zeros(count, np.float32), np.zeros(count, np.float32)
    label_words = np.full((count, MAX_PARTS, PHRASE_WORDS), NO_TERM, np.int32)
    for cluster in range(count):
        rows = sampled.rows[_span(sampled, cluster)]
        if rows.size:
            outcome = _choose(sampled, cluster, candidates, rankings, parts)
            cohesions[cluster] = outcome.cohesion
            if cluster < wanted.named:
                coverages[cluster] = outcome.coverage
                _note_terms(candidates, parts[: outcome.parts], label_words[cluster])
                _spell(
                    sampled, cluster, candidates, _lists(outcome, parts, rankings, wanted), pages
                )
            labelled = holders(candidates, parts[0]) if outcome.parts else np.uint64(0)
            scores = typicality(documents, rows, number_of, rankings.term_scores, labelled)
            choose_exemplars(documents, rows, scores, exemplars[cluster])
            forget_cluster(candidates, outcome.present)
        for kind in range(_LISTS):
            pages.ends[kind] = end_list(texts[kind], pages.ends[kind])
    forget_words(candidates)
    return Written(
        texts[PARTS][: pages.ends[PARTS]],
        texts[TERMS][: pages.ends[TERMS]],
        texts[ALTERNATIVES][: pages.ends[ALTERNATIVES]],
        keys,
        write_exemplars(documents, exemplars),
        cohesions,
        coverages,
        label_words,
    )


@kernel
def _lists(
    outcome: _Outcome, parts: Ints, rankings: Rankings, wanted: Wanted
) -> tuple[Ints, Ints, Ints]:
    """The candidates for PARTS, TERMS and ALTERNATIVES."""
    return (
        parts[: outcome.parts],
        rankings.terms.candidates[: outcome.terms],
        rankings.shortlist.candidates[: min(outcome.shortlisted, wanted.alternatives)],
    )


@kernel
def _spell(
    sampled: Sampled,
    cluster: int,
    candidates: Candidates,
    lists: tuple[Ints, Ints, Ints],
    pages: _Pages,
) -> None:
    """Write each listed candidate as the cluster's documents spell it."""
    documents, rows = sampled.documents, sampled.rows[_span(sampled, cluster)]
    (texts, ends, keys), voters = pages, np.empty(VOTERS, np.int64)
    for kind, chosen in enumerate(lists):
        for i, candidate in enumerate(chosen):
            votes = voters[: poll(documents, rows, candidates, candidate, voters)]
            ends[kind] = write_commonest(documents.spellings.values, votes, texts[kind], ends[kind])
            keys[kind, cluster, i] = candidates.keys[candidate]
