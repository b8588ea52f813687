"""Apply the user's keep words, synonyms and stop words to the words of many documents at once.

A kept phrase or a synonym becomes one word. It has the key of its rule's term, but keeps its place
in the text, so a label still shows the document's own spelling.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from covey_core.kernels.arrays import Bytes, Flags, Hashes, Longs, Ragged, offsets_of
from covey_core.kernels.hashing import hash_strings
from covey_core.kernels.strings import Strings
from covey_core.text.characters import CAPITAL
from covey_core.text.clean import clean
from covey_core.text.forms import ALL_CAPITALS, ARTICLE, PLAIN, STOP, Descriptions, join_forms
from covey_core.text.languages import CODES
from covey_core.text.names import Reading
from covey_core.text.scanner import ADJACENT, DIVIDER, Words, scan
from covey_core.text.tally import RUN_FACTOR, Tally
from covey_core.text.thesaurus import Table, Thesaurus, WordRules
from covey_core.text.word_classes import KEPT, PLAIN_NOUN

_BEGUN, _FIRST_RULE = 1, 2
_LEAST_SHAPES = (0, CAPITAL, CAPITAL | ALL_CAPITALS)
"""For each of the thesaurus's cases."""
_LONGEST_WORD = 230
"""In bytes. With the widest margins, a spelling's length then still fits one byte."""


class _Runs(NamedTuple):
    """A thesaurus's table, by hashes. The arrays have a place for each state."""

    states: Tally
    """For a run of words: 0, _BEGUN if it only begins an entry, or else that entry's number."""
    keys: Hashes
    """Of the entry's term."""
    widest_gaps: Longs
    """Only an entry with punctuation, such as "St. Louis", is found across any."""
    least_shapes: Longs


class _Tables(NamedTuple):
    kept: _Runs
    synonyms: _Runs
    stopped: _Runs


class _Matches(NamedTuple):
    firsts: Longs
    lasts: Longs
    keys: Hashes

    def only(self, chosen: Flags | Longs) -> _Matches:
        return _Matches(self.firsts[chosen], self.lasts[chosen], self.keys[chosen])


def apply_rules(
    rules: WordRules,
    reading: Reading,
    forms: Descriptions,
    spoken: Longs,
    unstemmed_keys: Callable[[], Hashes],
) -> tuple[Reading, Descriptions]:
    """`spoken` is by document. `unstemmed_keys` works out a key for each form."""
    tables = {code: _tables(rules, CODES[code]) for code in np.unique(spoken).tolist()}

    def find(kind: Callable[[_Tables], _Runs], keys: Hashes) -> _Matches:
        found = [(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0, np.uint64))]
        for code, own in tables.items():
            found += _find(kind(own), reading, keys, spoken == code)
        return _Matches._make(map(np.concatenate, zip(*found, strict=True)))

    if any(own.kept.states.keys.size for own in tables.values()):
        kept = find(lambda own: own.kept, unstemmed_keys())
        reading, forms = _joined(reading, forms, _choose(kept, reading.words), are_kept=True)
    if rules.synonyms:
        found = find(lambda own: own.synonyms, forms.keys)
        # "US" can be a synonym where it is a name, but not where it is a stop word.
        roles = reading.roles[found.firsts]
        found = found.only((found.lasts > found.firsts) | (roles < STOP) | (roles > ARTICLE))
        reading, forms = _joined(reading, forms, _choose(found, reading.words), are_kept=False)
    if rules.stop_words:
        firsts, lasts, _ = find(lambda own: own.stopped, forms.keys)
        stopped = _words_between(firsts, lasts + 1)
        reading.roles[stopped[forms.classes[reading.words.forms[stopped]] != KEPT]] = STOP
    return reading, forms


def _find(runs: _Runs, reading: Reading, keys: Hashes, is_own: Flags) -> Iterator[_Matches]:
    """Every entry in the documents that `is_own` marks, one length after another."""
    words = reading.words
    firsts = np.flatnonzero((runs.states.look_up(keys) > 0)[words.forms])
    fields = np.searchsorted(words.offsets, firsts, "right") - 1
    firsts, ends = firsts[is_own[fields >> 1]], words.offsets[fields[is_own[fields >> 1]] + 1]
    lasts, hashes, gaps = firsts, keys[words.forms[firsts]], np.zeros(firsts.size, np.uint8)
    # All runs of words that begin an entry grow together, a word at a time.
    while lasts.size:
        states = runs.states.look_up(hashes)
        is_whole = (states >= _FIRST_RULE) & (gaps <= runs.widest_gaps[states])
        is_whole &= reading.shapes[words.forms[lasts]] >= runs.least_shapes[states]
        yield _Matches(firsts, lasts, runs.keys[states]).only(is_whole)
        goes_on = (states > 0) & (lasts + 1 < ends)
        firsts, lasts, ends = firsts[goes_on], lasts[goes_on] + 1, ends[goes_on]
        hashes = hashes[goes_on] * np.uint64(RUN_FACTOR) + keys[words.forms[lasts]]
        gaps = np.maximum(gaps[goes_on], words.gaps[lasts])


def _choose(matches: _Matches, words: Words) -> _Matches:
    """Of matches that overlap, the leftmost wins, and then the longest."""
    matches = matches.only(_lengths(matches, words) <= _LONGEST_WORD)
    matches = matches.only(np.lexsort((-matches.lasts, matches.firsts)))
    chosen, reached = [], -1
    spans = zip(matches.firsts.tolist(), matches.lasts.tolist(), strict=True)
    for i, (first, last) in enumerate(spans):
        if first > reached:
            chosen.append(i)
            reached = last
    return matches.only(np.array(chosen, np.int64))


def _lengths(matches: _Matches, words: Words) -> Longs:
    ends = words.starts[matches.lasts] + words.lengths[matches.lasts]
    return (ends - words.starts[matches.firsts]).astype(np.int64)


def _words_between(starts: Longs, ends: Longs) -> Longs:
    sizes = ends - starts
    return np.arange(sizes.sum()) + np.repeat(starts - offsets_of(sizes)[:-1], sizes)


def _joined(
    reading: Reading, forms: Descriptions, matches: _Matches, are_kept: bool
) -> tuple[Reading, Descriptions]:
    """Make each match one word, with a form of its own."""
    words, (firsts, lasts, keys) = reading.words, matches
    if not firsts.size:
        return reading, forms
    added = Descriptions._make(column[words.forms[firsts]] for column in forms)._replace(keys=keys)
    # A synonym of one word plays the part that the word did. Any other match is a noun.
    is_noun = (lasts > firsts) | are_kept
    added.classes[is_noun], added.hints[is_noun] = KEPT if are_kept else PLAIN_NOUN, 0
    last_shapes: Bytes = forms.shapes[words.forms[lasts]]
    np.copyto(added.shapes, last_shapes, where=last_shapes & CAPITAL != 0)  # as a German noun needs

    form_of_word, lengths, roles = words.forms.copy(), words.lengths.copy(), reading.roles.copy()
    form_of_word[firsts] = forms.keys.size + np.arange(firsts.size)
    lengths[firsts], roles[firsts[is_noun]] = _lengths(matches, words), PLAIN
    inner = _words_between(firsts + 1, lasts + 1)
    is_left = np.ones(roles.size, np.bool_)
    is_left[inner] = False
    offsets = (words.offsets - np.searchsorted(inner, words.offsets)).astype(np.int32)
    columns = form_of_word, words.starts, lengths, words.gaps
    words = Words._make((offsets, *(column[is_left] for column in columns)))
    forms = join_forms([forms, added])
    return Reading(reading.text, words, roles[is_left], forms.shapes, forms.hints), forms


class _Entry(NamedTuple):
    words: list[str]
    widest_gap: int


@lru_cache(maxsize=256)
def _tables(rules: WordRules, code: str) -> _Tables:
    entries = _scanned(rules)
    thesaurus = Thesaurus(rules, code, lambda entry: entries[entry].words)
    return _Tables(
        _hashed(thesaurus.kept, entries, ADJACENT),
        _hashed(thesaurus.synonyms, entries, ADJACENT),
        # A stop phrase goes whatever stands between its words, short of a sentence's end.
        _hashed(thesaurus.stopped(rules.stop_words), entries, DIVIDER),
    )


def _scanned(rules: WordRules) -> dict[str, _Entry]:
    entries = rules.entries()
    words, spellings = scan(Ragged.of_texts([clean(entry) for entry in entries]))
    forms, gaps = spellings.decode(), words.gaps.tolist()
    spelled = [forms[form] for form in words.forms.tolist()]
    return {
        entry: _Entry(spelled[start:end], max(gaps[start + 1 : end], default=ADJACENT))
        for entry, (start, end) in zip(entries, pairwise(words.offsets.tolist()), strict=True)
    }


def _hashed(table: Table, entries: dict[str, _Entry], least_gap: int) -> _Runs:
    keys = iter(_hash(list(chain.from_iterable(table.rules))).tolist())
    states: dict[int, int] = {}
    terms, gaps, shapes = [""] * _FIRST_RULE, [0] * _FIRST_RULE, [0] * _FIRST_RULE
    for run, rules in table.rules.items():
        key = 0
        for _ in run:
            key = (key * RUN_FACTOR + next(keys)) % (1 << 64)
            states.setdefault(key, _BEGUN)
        states[key] = len(terms)
        terms.append(rules[0].term)
        gaps.append(max(least_gap, *(entries[rule.entry].widest_gap for rule in rules)))
        shapes.append(_LEAST_SHAPES[min(rule.least_case for rule in rules)])
    runs = sorted(states)
    numbers = Tally.of(np.array(runs, np.uint64), np.array([states[r] for r in runs], np.int32))
    return _Runs(numbers, _hash(terms), np.array(gaps), np.array(shapes))


def _hash(terms: list[str]) -> Hashes:
    return hash_strings(Strings.of(terms))
