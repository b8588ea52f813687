"""The stages that turn shards of records into vectors and phrases."""

from typing import NamedTuple

import numpy as np

from covey_builder.options import BuildOptions
from covey_builder.records import Corpus, Records, decoded
from covey_builder.workspace import Stored, Workspace
from covey_core.arrays import Ragged
from covey_core.collection import Collection, stored_titles
from covey_core.strings import Strings
from covey_core.text.languages import AUTO, checked_language
from covey_core.text.lexicon import MAX_INDEXED_TERMS, Census, Lexicon, Repeats
from covey_core.text.tokens import Analysis, ScannedText, Tokens
from covey_core.text.vectors import vectorise

_LANGUAGE_SAMPLE = 1000
_LANGUAGE_SAMPLE_CHARACTERS = 2000


class Analysed(NamedTuple):
    tokens: Tokens
    census: Census


def choose_analysis(corpus: Corpus, options: BuildOptions) -> Analysis:
    """Settle the main language, if it is not given, on documents from all over the corpus."""
    language = checked_language(options.language)
    stop_words = tuple(sorted(set(options.stop_words)))
    if language != AUTO:
        return Analysis(language, detect=False, stop_words=stop_words)
    step, passed = corpus.size // _LANGUAGE_SAMPLE + 1, 0
    titles, texts = list[str](), list[str]()
    for shard in corpus.shards:
        records, rows = shard.load(), slice(-passed % step, None, step)
        for sample, column in ((titles, records.titles), (texts, records.texts)):
            sample += (
                t[:_LANGUAGE_SAMPLE_CHARACTERS] for t in Strings.of_rows(column).decode(rows)
            )
        passed += records.ids.row_count
    return Analysis(ScannedText(titles, texts).main_language(), detect=True, stop_words=stop_words)


def analyse_text(corpus: Corpus, analysis: Analysis, work: Workspace) -> list[Stored[Analysed]]:
    return work.map("Finding words", Analysed, analyse, [(s, analysis) for s in corpus.shards])


def analyse(shard: Stored[Records], analysis: Analysis) -> Analysed:
    records = shard.load()
    languages = decoded(records.languages) if records.languages.values.size else None
    tokens = ScannedText(decoded(records.titles), decoded(records.texts)).tokens(
        analysis, languages
    )
    return Analysed(tokens, Census.of(tokens, Repeats.of(tokens)))


def learn_lexicon(shards: list[Stored[Analysed]], document_count: int) -> Lexicon:
    return Lexicon.of([shard.load().census for shard in shards], document_count, MAX_INDEXED_TERMS)


def describe(
    shard: Stored[Records], analysed: Stored[Analysed], lexicon: Stored[Lexicon],
    document_count: int, has_titles: bool,
) -> Collection:  # fmt: skip
    records, tokens = shard.load(), analysed.load().tokens
    wording = vectorise(tokens, Repeats.of(tokens), [lexicon.load()], document_count)
    size = records.ids.row_count
    titles = stored_titles(decoded(records.titles)) if has_titles else Ragged.of_texts([""] * size)
    return Collection(records.ids, titles, *wording, np.empty((size, 0), np.int8))
