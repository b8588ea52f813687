"""Rank each cluster's words, phrases and documents by how well they cover it and set it apart."""

from typing import NamedTuple

import numpy as np

from covey_core.arrays import Bytes, Floats, Ints, Keys, Longs
from covey_core.collection import Collection
from covey_core.jit import inlined, kernel
from covey_core.labels.mentions import Mentions, find_mentions
from covey_core.labels.spelling import (
    END_OF_LIST,
    VOTERS,
    find_spelling,
    write_commonest,
    write_text,
)
from covey_core.sorting import keep_best
from covey_core.text.repeats import MAX_PHRASE_BYTES

EXEMPLARS = 3
_PHRASE_BONUS = 1.5
_COMMON_ELSEWHERE = 0.45
"""A word that this share of the other hits holds is taken for the query's, or as good as."""


class _Tallies(NamedTuple):
    """By subject: over all hits, estimated from the sample, and in the current cluster's sample."""

    all_holders: Floats
    all_weights: Floats
    holders: Ints
    weights: Floats
    scores: Floats
    last_mentions: Ints


class _Ranking(NamedTuple):
    scores: Floats
    items: Ints


@kernel
def _tally_all(mentions: Mentions, offsets: Ints, sizes: Ints) -> _Tallies:
    count = mentions.word_count + len(mentions.parts)
    tallies = _Tallies(
        np.zeros(count, np.float32), np.zeros(count, np.float32), np.zeros(count, np.int32),
        np.zeros(count, np.float32), np.zeros(count, np.float32), np.empty(count, np.int32),
    )  # fmt: skip
    for cluster in range(sizes.size):
        first, last = offsets[cluster], offsets[cluster + 1]
        stands_for = np.float32(sizes[cluster] / (last - first))
        for at in range(np.uint32(mentions.starts[first]), np.uint32(mentions.starts[last])):
            tallies.all_holders[mentions.subjects[at]] += stands_for
            tallies.all_weights[mentions.subjects[at]] += stands_for * mentions.weights[at]
    return tallies


@inlined
def _tally_cluster(
    mentions: Mentions, first: int, last: int, tallies: _Tallies, subjects: Keys, earlier: Ints
) -> int:
    """List the subjects of these documents, and chain each one's mentions. Returns their count."""
    count = 0
    for at in range(np.uint32(mentions.starts[first]), np.uint32(mentions.starts[last])):
        subject = subjects[count] = mentions.subjects[at]
        count += (tallies.holders[subject] == 0) & (subject != 0)
        tallies.holders[subject] += 1
        tallies.weights[subject] += mentions.weights[at]
        earlier[at], tallies.last_mentions[subject] = tallies.last_mentions[subject], at
    return count


@inlined
def _score(tallies: _Tallies, subject: int, sampled: int, size: int, total: int) -> np.float32:
    """The subject's mean weight in the cluster, as far as the other hits lack it."""
    holders, one = np.float32(tallies.holders[subject]), np.float32(1)
    inside, rest = holders / np.float32(sampled), np.float32(total - size)
    outside = (
        (tallies.all_holders[subject] - inside * np.float32(size)) / rest
        if rest
        else inside * inside * np.float32(0.7)
    )
    contrast = max(one - outside / inside, np.float32(0.01))
    if outside > np.float32(_COMMON_ELSEWHERE):
        contrast = np.float32(0.01)
    # One document's word says little about the cluster, however much it weighs there.
    support = (holders - np.float32(0.8)) / holders
    return tallies.weights[subject] / np.float32(sampled) * contrast * contrast * support


@inlined
def _phrase_score(tallies: _Tallies, phrase: int, words: Keys) -> np.float32:
    """A phrase inherits its words' scores, as far as it covers their documents."""
    score, holders = np.float32(0), np.float32(tallies.holders[phrase])
    for word in words:
        if word and tallies.holders[word]:
            share = min(holders / np.float32(tallies.holders[word]), np.float32(1))
            score += tallies.scores[word] * np.sqrt(share)
    own_contrast = tallies.scores[phrase]
    return score * own_contrast * np.float32(_PHRASE_BONUS)


@inlined
def _typicality(mentions: Mentions, document: int, tallies: _Tallies) -> np.float32:
    score = np.float32(0)
    for at in range(
        np.uint32(mentions.starts[document]), np.uint32(mentions.phrase_starts[document])
    ):
        score += np.sqrt(tallies.scores[mentions.subjects[at]]) * mentions.weights[at]
    return score


@inlined
def _write_subjects(
    documents: Collection, rows: Ints, mentions: Mentions, last: int, tallies: _Tallies, earlier: Ints,
    subjects: Ints, voters: Longs, written: Bytes, at: int,
) -> int:  # fmt: skip
    """Write a list of subjects, each as the cluster's documents before `last` spell it."""
    for subject in subjects:
        mention, document = tallies.last_mentions[subject], last - 1
        count = min(tallies.holders[subject], voters.size)
        for voter in range(count):
            while mentions.starts[document] > mention:
                document -= 1
            row, place = rows[document], mention - mentions.starts[document]
            if mention >= mentions.phrase_starts[document]:
                words = documents.vectors.offsets[row + 1] - documents.vectors.offsets[row]
                place = words + mention - mentions.phrase_starts[document]
            voters[voter], mention = (
                find_spelling(documents.spellings, row, place),
                earlier[mention],
            )
        at = write_commonest(documents.spellings.values, voters[:count], written, at)
    written[at] = END_OF_LIST
    return at + 1


@kernel
def _write_exemplars(documents: Collection, exemplars: Ints) -> Bytes:
    """For each row of `exemplars`, a list of ids and titles in turn. Negative ones are left out."""
    size = len(exemplars)
    for row in exemplars.ravel():
        for column in (documents.ids, documents.titles):
            size += column.offsets[row + 1] - column.offsets[row] + 1 if row >= 0 else 0
    written, at = np.empty(size, np.uint8), 0
    for rows in exemplars:
        for row in rows:
            for offsets, data in (documents.ids, documents.titles):
                if row >= 0:
                    at = write_text(data, offsets[row], offsets[row + 1], written, at)
        written[at], at = END_OF_LIST, at + 1
    return written


@kernel
def rank_candidates(
    documents: Collection, rows: Ints, offsets: Ints, sizes: Ints, label_count: int,
    term_count: int, column_of: Keys,
) -> tuple[Bytes, Bytes, Floats]:  # fmt: skip
    """Cluster `i` has `sizes[i]` documents, and its sample is `rows[offsets[i]:offsets[i + 1]]`.

    Returns two lists for each cluster, of labels and of terms; a list of exemplars; and its cohesion.
    """
    mentions = find_mentions(documents, rows, column_of)
    tallies, total = _tally_all(mentions, offsets, sizes), sizes.sum()
    subjects = np.empty(tallies.scores.size + 1, np.uint32)
    earlier, voters = np.empty(mentions.starts[-1], np.int32), np.empty(VOTERS, np.int64)
    labels = _Ranking(np.empty(label_count, np.float32), np.empty(label_count, np.int32))
    terms = _Ranking(np.empty(term_count, np.float32), np.empty(term_count, np.int32))
    typical, exemplars = (
        np.empty(EXEMPLARS, np.float32),
        np.full((sizes.size, EXEMPLARS), -1, np.int32),
    )
    cohesions = np.ones(sizes.size, np.float32)
    room = min((label_count + term_count) * sizes.size, 2 * earlier.size)
    written, at = np.empty(room * (MAX_PHRASE_BYTES + 1) + 2 * sizes.size, np.uint8), 0
    for cluster in range(sizes.size):
        first, last = np.int64(offsets[cluster]), np.int64(offsets[cluster + 1])
        count = _tally_cluster(mentions, first, last, tallies, subjects, earlier)
        sampled, label_found, term_found, square = last - first, 0, 0, 0.0
        for subject in subjects[:count]:
            score = tallies.scores[subject] = _score(
                tallies, subject, sampled, sizes[cluster], total
            )
            if subject < mentions.word_count:
                term_found = keep_best(terms.scores, terms.items, term_found, score, subject)
                square += tallies.weights[subject] ** 2
        for i in range(term_found):
            label_found = keep_best(
                labels.scores, labels.items, label_found, terms.scores[i], terms.items[i]
            )
        for subject in subjects[:count]:
            if subject >= mentions.word_count:
                tallies.scores[subject] *= np.float32(sampled) / np.float32(
                    tallies.holders[subject]
                )
                score = _phrase_score(
                    tallies, subject, mentions.parts[subject - mentions.word_count]
                )
                label_found = keep_best(labels.scores, labels.items, label_found, score, subject)
        while term_found > 1 and terms.scores[term_found - 1] < np.float32(0.01) * terms.scores[0]:
            term_found -= 1
        for best in (labels.items[:label_found], terms.items[:term_found]):
            at = _write_subjects(
                documents, rows, mentions, last, tallies, earlier, best, voters, written, at
            )

        found, own_squares = 0, 0.0
        for document in range(first, last):
            row, score = rows[document], _typicality(mentions, document, tallies)
            if documents.titles.offsets[row] == documents.titles.offsets[row + 1]:
                score *= np.float32(0.5)
            is_copy = False
            for i in range(found):
                is_copy |= typical[i] == score
            if not is_copy:
                found = keep_best(typical, exemplars[cluster], found, score, row)
            for mention in range(
                np.uint32(mentions.starts[document]), np.uint32(mentions.phrase_starts[document])
            ):
                own_squares += mentions.weights[mention] ** 2 * (mentions.subjects[mention] != 0)
        if sampled > 1:
            cohesions[cluster] = min(
                max((square / (own_squares + 1e-30) - 1) / (sampled - 1), 0), 1
            )
        for subject in subjects[:count]:
            tallies.holders[subject] = tallies.weights[subject] = tallies.scores[subject] = 0
    return written[:at], _write_exemplars(documents, exemplars), cohesions
