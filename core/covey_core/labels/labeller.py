"""Turn the chosen labels into text that the request allows, and that differs within an answer."""

import re
import unicodedata
from functools import lru_cache
from itertools import chain, compress, islice

import numpy as np

from covey_core.answer import Level
from covey_core.kernels.arrays import Floats, Hashes, Ints
from covey_core.kernels.scratch import term_columns
from covey_core.kernels.text_lists import TextLists, join_lists, split_lists
from covey_core.labels.choosing import ALTERNATIVES, PARTS, TERMS, Wanted, Written, write_labels
from covey_core.labels.ranking import LAST_RESORT, Demotions
from covey_core.labels.tallying import Sampled
from covey_core.options import Options
from covey_core.text.clean import clean
from covey_core.text.thesaurus import NO_RULES, Terms, Thesaurus, thesaurus_of
from covey_core.text.tokens import Analysis
from covey_core.topics import OTHER_LABEL

SHOWN_TERMS = 8
_ATTEMPTS = ((SHOWN_TERMS, 0), (3 * SHOWN_TERMS, 16), (256, 256), (256, 0))
"""Kernels know no text, so a request's query and exclusions are checked on what they write. If
that rules something out they choose again, each time writing more terms and alternatives.
"""
_NO_DEMOTIONS = Demotions(np.empty(0, np.uint64), np.empty(0, np.float32))
_REMEMBERED_LABELS = 1 << 14
_WORD = re.compile(r"""[^\s!-"$%'-*,-/:-@\[-^`{-~¡«»¿\u2010-\u2027\u3001\u3002\u3008-\u3011]+""")


class Labeller:
    """Serves one answer, whose labels all differ."""

    def __init__(self, analysis: Analysis | None, options: Options) -> None:
        rules, language = (analysis.rules, analysis.language) if analysis else (NO_RULES, "en")
        self._thesaurus = thesaurus = thesaurus_of(rules, language, _words)
        self._has_levels = options.depth > 1
        query = _readings(options.query, thesaurus) if options.query else ()
        self._query = frozenset(chain.from_iterable(query))
        readings = (_readings(text, thesaurus) for text in options.excluded_labels)
        excluded = list(filter(None, chain.from_iterable(readings)))
        self._excluded = set(excluded)
        self._excluded_words = frozenset(chain.from_iterable(excluded))
        self._excluded_text = "\n".join(map(_spaced, excluded))
        self._factors: dict[int, float] = {}
        """For the keys of the candidates that are ruled out, or are only a last resort."""
        self._uses: dict[str, int] = {}

    def describe(
        self, sampled: Sampled, member_counts: Ints, members: Ints, has_other: bool = False
    ) -> Level:
        """If `has_other`, the last cluster holds the hits that fit nowhere."""
        written, terms = self._write(sampled, sampled.sizes.size - has_other)
        labels = split_lists(written.parts)
        if self._excluded:
            labels = [list(filter(self.allows, parts)) for parts in labels]
        if self._has_levels:
            for i, own_terms in enumerate(split_lists(terms)):
                if len(labels[i]) == 1 and own_terms:  # No subcluster should repeat it.
                    self._factors.setdefault(int(written.keys[PARTS, i, 0]), LAST_RESORT)
        if has_other:
            labels[-1] = [OTHER_LABEL]
        return Level(
            join_lists([[self._numbered(parts)] for parts in labels]),
            terms,
            written.exemplars,
            written.cohesions,
            written.coverages,
            written.label_terms,
            sampled.sizes,
            member_counts,
            members,
        )

    def allowed(self, terms: TextLists, weights: Floats) -> tuple[TextLists, Floats]:
        """The features that the request does not rule out."""
        if not self._excluded:
            return terms, weights
        lists = split_lists(terms)
        verdicts = [list(map(self.allows, own)) for own in lists]
        is_allowed = np.fromiter(chain.from_iterable(verdicts), np.bool_)
        return join_lists(map(compress, lists, verdicts, strict=True)), weights[is_allowed]

    def allows(self, text: str) -> bool:
        """False if the text holds an excluded label, or is a piece of one."""
        for stems in _label_readings(text, self._thesaurus) if self._excluded else ():
            if self._excluded_words.isdisjoint(stems):  # Most are, and this is quick.
                continue
            is_piece = self._excluded_words.issuperset(stems) and (
                len(stems) == 1 or _spaced(stems) in self._excluded_text
            )
            if is_piece or not self._excluded.isdisjoint(_pieces(stems)):
                return False
        return True

    def _write(self, sampled: Sampled, named: int) -> tuple[Written, TextLists]:
        """Also returns the terms that are shown."""
        for attempt in _ATTEMPTS:
            wanted = Wanted(named, *attempt)
            written = write_labels(sampled, wanted, self._demotions(), term_columns())
            if not (self._query or self._excluded) or self._check(written):
                break
        if wanted.terms == SHOWN_TERMS and not self._excluded:
            return written, written.terms
        allowed = (filter(self.allows, terms) for terms in split_lists(written.terms))
        return written, join_lists(islice(terms, SHOWN_TERMS) for terms in allowed)

    def _demotions(self) -> Demotions:
        if not (factors := self._factors):
            return _NO_DEMOTIONS
        return Demotions(np.array([*factors], np.uint64), np.array([*factors.values()], np.float32))

    def _check(self, written: Written) -> bool:
        """Demote what the request rules out. Returns whether the labels and terms can stand."""
        is_sound, keys = True, written.keys
        for cluster, parts in enumerate(split_lists(written.parts)):
            is_sound &= not self._demote(parts, keys[PARTS, cluster])
        for cluster, terms in enumerate(split_lists(written.terms) if self._excluded else ()):
            ruled_out = [i for i, term in enumerate(terms) if not self.allows(term)]
            self._factors |= dict.fromkeys(keys[TERMS, cluster, ruled_out].tolist(), 0)
            is_sound &= len(terms) - len(ruled_out) >= min(len(terms), SHOWN_TERMS)
        for cluster, texts in enumerate(split_lists(written.alternatives)):
            self._demote(texts, keys[ALTERNATIVES, cluster])
        return is_sound

    def _demote(self, texts: list[str], keys: Hashes) -> bool:
        """Returns whether any of these would-be parts fell."""
        has_fallen = False
        for text, key in zip(texts, keys.tolist(), strict=False):
            if self._excluded and not self.allows(text):
                self._factors[key], has_fallen = 0, True
            elif key not in self._factors and self._repeats_query(text):
                self._factors[key], has_fallen = LAST_RESORT, True
        return has_fallen

    def _repeats_query(self, text: str) -> bool:
        return any(map(self._query.issuperset, _label_readings(text, self._thesaurus)))

    def _numbered(self, parts: list[str]) -> str:
        """A cluster that offers nothing but another's label gets a number: "jaguar (2)"."""
        label = ", ".join(parts)
        uses = self._uses[label.casefold()] = self._uses.get(label.casefold(), 0) + 1
        return f"{label} ({uses})" if label and uses > 1 else label


def _words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", clean(text)))


def _readings(text: str, thesaurus: Thesaurus) -> tuple[Terms, ...]:
    """Word by word, and with synonyms and kept phrases as one term each.

    So "New York" is ruled out by excluding "York", and by excluding its synonym "NYC".
    """
    words = _words(text)
    stems = tuple(thesaurus.stems(words))
    return (stems, thesaurus.terms(words)) if thesaurus.joins_words else (stems,)


_label_readings = lru_cache(_REMEMBERED_LABELS)(_readings)


def _spaced(stems: Terms) -> str:
    return f" {' '.join(stems)} "


def _pieces(stems: Terms) -> list[Terms]:
    """The runs of words that a label could be."""
    return [stems[at : at + size] for size in range(1, 7) for at in range(len(stems) - size + 1)]
