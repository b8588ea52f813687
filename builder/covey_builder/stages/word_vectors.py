"""The stages that run a model over the commonest words, and embed documents by their words."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from covey_builder.embedding.encoder import load_encoder
from covey_builder.embedding.model_files import Model
from covey_builder.embedding.projection import fit_projection, whitened
from covey_builder.embedding.spelling import spell_terms
from covey_builder.runtime.stored import Stored
from covey_builder.runtime.tasks import slices
from covey_builder.runtime.workspace import Workspace, discard
from covey_builder.stages.embeddings import (
    Projection,
    RawEmbeddings,
    ReducedEmbeddings,
    reduce,
    sample_of,
)
from covey_builder.stages.text import Described
from covey_core.index.word_vectors import MODEL_WORDS, NO_WORD_VECTORS, embed_by_words
from covey_core.kernels.arrays import Bytes, Keys, Ragged, frozen
from covey_core.kernels.entries import COMPANIONS
from covey_core.kernels.text_lists import split_lists

_MOST_WORDS = 500_000
_GUESSED_LENGTH = 0.6
"""A vector that is guessed from companions counts for less than the model's."""
_WORDS_IN_A_TASK = 1000


class _Spelled(NamedTuple):
    words: Bytes


def learn_word_vectors(
    described: Stored[Described], companions: Keys, model: Model, work: Workspace
) -> NDArray[np.int8]:
    """A reduced vector for each of the commonest terms, if there is a model."""
    if not model.name:
        return NO_WORD_VECTORS
    count = min(len(companions), MODEL_WORDS)
    spelled = work.run("Embedding words", _Spelled, _spell, described, count)
    tasks = [(spelled, part, model) for part in slices(count, _WORDS_IN_A_TASK)]
    encoded = work.map("Embedding words", RawEmbeddings, _encode, tasks)
    projection = work.run("Reducing embeddings", Projection, _fit, encoded)
    reduced = work.run("Reducing embeddings", ReducedEmbeddings, reduce, encoded, projection)
    discard(encoded)
    return work.run_here(ReducedEmbeddings, _with_guesses, reduced, companions).load().embeddings


def with_embeddings(
    described: Stored[Described], word_vectors: NDArray[np.int8], work: Workspace
) -> Described:
    """The documents, embedded by their words if there are word vectors."""
    loaded, title = described.load(), "Embedding"
    if not word_vectors.shape[1]:
        return loaded
    words = work.put(ReducedEmbeddings(word_vectors))
    tasks = [(described, part, words) for part in slices(loaded.documents.size)]
    embedded = work.pool(title, work.map(title, ReducedEmbeddings, _embed, tasks))
    return loaded._replace(
        documents=loaded.documents._replace(embeddings=embedded.load().embeddings)
    )


def _spell(described: Stored[Described], count: int) -> _Spelled:
    documents = described.load().documents
    return _Spelled(spell_terms(documents.vectors, documents.spellings, count))


def _encode(spelled: Stored[_Spelled], part: slice, model: Model) -> RawEmbeddings:
    words = split_lists(spelled.load().words)[0][part]
    embeddings = load_encoder(model).encode(words)
    embeddings[[not word for word in words]] = 0
    return RawEmbeddings(embeddings)


def _fit(encoded: list[Stored[RawEmbeddings]]) -> Projection:
    sample = sample_of(encoded)
    return Projection(whitened(fit_projection(sample), sample))


def _with_guesses(reduced: Stored[ReducedEmbeddings], companions: Keys) -> ReducedEmbeddings:
    """Give the rarer words, up to the last that has companions, their companions' sum."""
    known = reduced.load().embeddings
    rare = companions[len(known) : _MOST_WORDS]
    rare = rare[: np.flatnonzero(rare[:, 0]).max(initial=-1) + 1]
    as_vectors = Ragged.of(np.arange(len(rare) + 1) * COMPANIONS, rare.ravel())
    guessed = embed_by_words(as_vectors, known)
    np.multiply(guessed, _GUESSED_LENGTH, out=guessed, casting="unsafe")
    return ReducedEmbeddings(np.concatenate([known, guessed]))


def _embed(
    described: Stored[Described], part: slice, words: Stored[ReducedEmbeddings]
) -> ReducedEmbeddings:
    offsets, entries = described.load().documents.vectors
    vectors = Ragged(frozen(offsets[part.start : part.stop + 1]), entries)
    return ReducedEmbeddings(embed_by_words(vectors, words.load().embeddings))
