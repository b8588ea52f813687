"""Documents that come with a request: rank them among the indexed hits."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from covey_core.answer import UNKNOWN
from covey_core.errors import RequestError
from covey_core.hits.documents import Documents
from covey_core.hits.inline_text import InlineText, analyse
from covey_core.index.collection import Collection, fingerprints, stored_titles
from covey_core.index.id_table import find_rows, make_id_table
from covey_core.index.opening import Index
from covey_core.index.word_vectors import embed_by_words
from covey_core.kernels.arrays import Hashes, Ints, Longs, Ragged, frozen, join_rows, take_rows
from covey_core.kernels.hashing import hash_strings
from covey_core.kernels.jit import kernel
from covey_core.kernels.probing import find_hash
from covey_core.kernels.strings import Strings
from covey_core.options import Checkpoint

# Documents are sorted by a place: an indexed one's row, or one of these, which lie beyond any row.
_NEW, _EMPTY = 1 << 31, 1 << 40
_QUOTED_CHARACTERS = 100
"""How much of a faulty id an error repeats."""


@dataclass(slots=True)
class Mixture:
    """The inline documents and the indexed hits of one request, ranked together.

    `vectors` and `embeddings` hold the inline documents first, and then the `indexed_rows`.
    """

    inline: Collection
    text: InlineText
    indexed: Collection
    indexed_rows: Ints
    vectors: Ragged
    embeddings: NDArray[np.int8]
    rows: Ints
    """The row of `vectors` at each rank."""
    ranks: Ints
    """Each requested id's rank, or UNKNOWN."""
    leaders: Ints
    """For each rank that has a usable word, the first rank with the same vector."""
    leaf_ranks: Ints
    """The place in the hierarchy of each rank that has one. Those ranks come first."""

    def fetch(self, ranks: Ints) -> tuple[Collection, Ints]:
        """A collection that has the documents at these ranks, and their rows in it."""
        rows = self.rows[ranks]
        is_indexed = rows >= self.inline.size
        if not is_indexed.any():
            return self.inline, rows
        taken = take_rows(self.indexed, self.indexed_rows[rows[is_indexed] - self.inline.size])
        rows[is_indexed] = np.arange(self.inline.size, self.inline.size + taken.size)
        return join_rows([self.inline, taken]), rows


def mix_in(
    index: Index | None,
    ids: Strings,
    rows: Ints,
    documents: Documents,
    checkpoint: Checkpoint,
    each_alone: bool,
) -> Mixture:
    """Rank `documents` among the indexed hits. `rows` has each id's indexed row, or UNKNOWN."""
    inline_ids = Ragged.of_texts(documents.ids)
    sources = _match(Strings.of_rows(inline_ids), ids)
    is_indexed = (sources == UNKNOWN) & (rows != UNKNOWN)
    indexed_rows = rows[is_indexed]
    if indexed_rows.size:
        indexed_rows, positions = np.unique(indexed_rows, return_inverse=True)
        sources[is_indexed] = len(documents) + positions
    text = analyse(index, None if each_alone else indexed_rows, documents, checkpoint)
    wording = text.wording
    vectors, embeddings = wording.vectors, frozen(_embeddings(index, wording.vectors))
    inline = Collection(inline_ids, stored_titles(documents.titles), *wording, embeddings)
    indexed = index.documents if index else inline
    if indexed_rows.size:
        vectors = Ragged.join([vectors, indexed.vectors.take(indexed_rows)])
        embeddings = frozen(np.concatenate([embeddings, indexed.embeddings[indexed_rows]]))
    hashes = fingerprints(vectors, embeddings)
    places = _places(vectors, hashes, indexed_rows)
    # Ties go to indexed hits, which are in order already, and then by content and id.
    by_content = np.lexsort((hash_strings(Strings.of_rows(inline_ids)), hashes[: inline.size]))
    order = np.concatenate([np.arange(inline.size, hashes.size), by_content], dtype=np.int32)
    order = order[np.argsort(places[order], kind="stable")]
    ranks, leaders, leaf_ranks = _rank(order, hashes, places)
    return Mixture(
        inline,
        text,
        indexed,
        indexed_rows,
        vectors,
        embeddings,
        order,
        ranks.take(sources),
        frozen(leaders),
        leaf_ranks,
    )


def _embeddings(index: Index | None, vectors: Ragged) -> NDArray[np.int8]:
    """Zeros, unless the index has word vectors to make them of."""
    if index and index.contents.word_vectors.size:
        return embed_by_words(vectors, index.contents.word_vectors)
    width = index.documents.embeddings.shape[1] if index else 0
    return np.zeros((vectors.row_count, width), np.int8)


def _match(inline_ids: Strings, ids: Strings) -> Ints:
    """Each requested id's position among the documents, or UNKNOWN."""
    table, firsts = make_id_table(inline_ids)
    sources = find_rows(table, inline_ids, ids)
    is_used = np.zeros(inline_ids.size + 1, np.bool_)
    is_used[sources] = True
    is_faulty = ~is_used[:-1] | (inline_ids.starts == inline_ids.ends)
    if is_faulty.any():
        at = int(is_faulty.argmax())
        (value,) = inline_ids.decode(slice(at, at + 1))
        if not value:
            problem, reason = "is empty. Give each document an id", "MISSING"
        elif firsts[at] != at:
            problem, reason = f"repeats that of documents[{firsts[at]}]. Send each once", "REPEATED"
        else:
            problem, reason = "is not among doc_ids. Add it there", "NOT_REQUESTED"
        field, value = f"documents[{at}].id", value[:_QUOTED_CHARACTERS]
        message = f"{field} ({value!r}) {problem}."
        raise RequestError(message, f"DOCUMENT_ID_{reason}", field=field, value=value)
    return sources


@kernel
def _places(vectors: Ragged, hashes: Hashes, indexed_rows: Ints) -> Longs:
    """What documents are sorted by first, which depends on their content alone.

    Indexed vectors keep their leaf order. New ones follow, by their best term, so that
    neighbours tend to share a subject. Empty ones come last.
    """
    inline, places = hashes.size - indexed_rows.size, np.empty(hashes.size, np.int64)
    table = np.zeros(2 * hashes.size + 1, np.uint64)
    earliest = np.full(table.size, _EMPTY, np.int64)  # Duplicates all move to this place.
    for row, key in enumerate(hashes):
        if key:
            slot, best = find_hash(table, key), vectors.values[vectors.offsets[row]]
            place = _NEW + best if row < inline else indexed_rows[row - inline]
            table[slot], earliest[slot] = key, min(earliest[slot], place)
    for row, key in enumerate(hashes):
        places[row] = earliest[find_hash(table, key)]
    return places


@kernel
def _rank(order: Ints, hashes: Hashes, places: Longs) -> tuple[Ints, Ints, Ints]:
    """Each row's rank, and `Mixture`'s leaders and leaf ranks."""
    ranks = np.full(order.size + 1, UNKNOWN, np.int32)  # The spare last cell is ranks[UNKNOWN].
    leaders, leaf_ranks = np.empty(order.size, np.int32), np.empty(order.size, np.int32)
    with_words = in_hierarchy = 0
    for rank, row in enumerate(order):
        is_duplicate = rank > 0 and hashes[row] == hashes[order[rank - 1]]
        ranks[row], leaders[rank] = rank, leaders[rank - 1] if is_duplicate else rank
        leaf_ranks[rank] = places[row]
        with_words += places[row] < _EMPTY
        in_hierarchy += places[row] < _NEW
    return ranks, leaders[:with_words], leaf_ranks[:in_hierarchy]
