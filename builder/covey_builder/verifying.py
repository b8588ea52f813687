"""Check all that the kernels assume about an index, as they check no bounds themselves."""

import os
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from covey_builder.embedding.projection import MAX_DIMENSIONS
from covey_builder.output.writing import DIGESTS
from covey_builder.progress import Progress, silent
from covey_builder.runtime.tasks import slices
from covey_builder.tree.duplicates import WORDLESS, find_duplicates
from covey_builder.tree.nodes import joins_of, make_hierarchy, make_postings
from covey_core.answer import UNKNOWN
from covey_core.errors import IndexFileError
from covey_core.index.collection import Collection, fingerprints
from covey_core.index.container import checksum
from covey_core.index.hierarchy import FAN_OUT, MAX_CENTROID_TERMS
from covey_core.index.id_table import find_rows, make_id_table
from covey_core.index.opening import Index
from covey_core.index.word_vectors import LENGTH, embed_by_words
from covey_core.kernels.arrays import Keys, Ragged, take_rows
from covey_core.kernels.entries import COMPANIONS, MAX_VECTOR_TERMS, MAX_WEIGHT, WEIGHT_BITS
from covey_core.kernels.strings import Strings
from covey_core.text.tally import Tally
from covey_core.text.wording import HEADLESS, MAX_PHRASES, NO_WORD

Claims = Iterator[tuple[Any, str]]
"""Pairs of a condition and the fault to report if it is false anywhere.

Checking stops at the first fault, so each condition may assume those before it.
"""

_LENGTH_TOLERANCE = 6
"""Rounding each of 128 values by up to a half changes a length by less than this."""


def verify(path: str | os.PathLike[str], progress: Progress = silent) -> Index:
    """Open an index and check all of it. Raises IndexFileError at the first fault."""
    checks = [
        _checksums, _shapes, _ids, _vocabulary, _boilerplate, _documents, _hierarchy, _summaries,
    ]  # fmt: skip
    progress("Verifying", 0, len(checks))
    index = Index.open(path)
    for done, check in enumerate(checks, 1):
        for holds, fault in check(index):
            if not np.all(holds):
                raise IndexFileError(f"{path} is unsound: {fault}. Rebuild it with `covey build`.")
        progress("Verifying", done, len(checks))
    index.warn_of_mismatch()
    return index


def _checksums(index: Index) -> Claims:
    for name, array in index.container.arrays.items():
        yield checksum(array) == index.container.infos[name].checksum, f"{name} has a wrong sum"


def _shapes(index: Index) -> Claims:
    contents, arrays, size = index.contents, index.container.arrays, index.document_count
    counts = {"centroids": index.node_count, "postings": index.hierarchy.leaders.size}
    counts["boilerplate/sets/passages"] = contents.boilerplate.sets.signatures.size
    for name in (name.removesuffix("/offsets") for name in arrays if name.endswith("/offsets")):
        offsets, values = arrays[f"{name}/offsets"], arrays[f"{name}/values"]
        yield offsets.size == counts.get(name, size) + 1, f"{name} has too many or too few rows"
        is_whole = offsets[0] == 0 and offsets[-1] == values.size
        yield is_whole and np.diff(offsets) >= 0, f"the offsets of {name} are out of order"
    yield len(arrays.get(DIGESTS, ())) == size, "not every document has a digest"
    width = min(contents.projection.shape[1], MAX_DIMENSIONS)
    yield len(contents.projection) == width + bool(width), "the projection has a wrong shape"
    yield np.isfinite(contents.projection), "the projection is not finite"
    words, word_width = contents.word_vectors.shape
    yield words <= index.term_count and not (width and word_width), "word vectors are amiss"
    width = width or word_width
    yield contents.documents.embeddings.shape == (size, width), "embeddings have a wrong shape"
    yield contents.companions.shape == (index.term_count, COMPANIONS), "companions are missing"


def _ids(index: Index) -> Claims:
    table, firsts = make_id_table(index.ids)
    yield firsts == np.arange(firsts.size), "an id is repeated"
    yield np.array_equal(table, index.contents.id_table), "the id table does not match the ids"
    probed = find_rows(table, index.ids, Strings.of(list(index.info.probes)))
    yield probed != UNKNOWN, "a probe names no document"


def _vocabulary(index: Index) -> Claims:
    lexicon = index.contents.vocabulary
    aliases = index.contents.aliases
    yield aliases.keys.size == aliases.sources.keys.size, "not every alias leads to a word"
    tallies = {name: getattr(lexicon, name) for name in ("words", "phrases", "passages")}
    for name, (keys, counts, directory) in (tallies | {"aliases": aliases.sources}).items():
        yield keys[1:] > keys[:-1], f"the vocabulary's {name} are out of order"
        yield counts.size == keys.size and counts > 0, f"the vocabulary's {name} have wrong counts"
        yield np.array_equal(Tally.of(keys, counts).directory, directory), f"{name} cannot be found"
    numbers = np.arange(lexicon.words.keys.size)
    yield np.array_equal(np.sort(lexicon.terms), numbers), "terms are misnumbered"


def _boilerplate(index: Index) -> Claims:
    signatures, (known, _) = boilerplate = index.contents.boilerplate
    yield signatures.size == index.document_count, "not every document has a set of passages"
    yield np.array_equal(np.unique(signatures[signatures > 0]), known), "a set of passages is lost"
    held = boilerplate.tally()
    counts = index.contents.vocabulary.passages.look_up(held.keys)
    yield held.counts <= counts, "a passage has more documents than its count"


def _documents(index: Index) -> Claims:
    for part in slices(index.document_count):
        documents = take_rows(index.documents, np.arange(part.start, part.stop, dtype=np.int32))
        yield _is_text(documents.ids) and _is_text(documents.titles), "an id or title is not UTF-8"
        yield from _vectors(documents.vectors, MAX_VECTOR_TERMS, index.term_count, "a vector")
        yield documents.uses.offsets == documents.vectors.offsets, "uses do not match vectors"
        yield from _phrases(documents)
        yield from _spellings(documents)
        lengths = np.linalg.norm(documents.embeddings, axis=1)
        yield (
            (lengths == 0) | (abs(lengths - LENGTH) < _LENGTH_TOLERANCE),
            "an embedding has a wrong length",
        )
        if index.contents.word_vectors.size:
            expected = embed_by_words(documents.vectors, index.contents.word_vectors)
            yield documents.embeddings == expected, "an embedding does not match its words"


def _is_text(column: Ragged) -> bool:
    """Whether the whole is UTF-8, and no row starts within a character."""
    try:
        str(column.values.data, "utf-8")
    except UnicodeDecodeError:
        return False
    first_bytes = column.values[column.offsets[:-1][column.lengths() > 0]]
    return not np.any(first_bytes >> 6 == 0b10)  # Such a byte continues a character.


def _vectors(vectors: Ragged, longest: int, term_count: int, what: str) -> Claims:
    lengths, weights = vectors.lengths(), (vectors.values & MAX_WEIGHT).astype(np.int32)
    owners = np.repeat(np.arange(lengths.size), lengths)
    yield lengths <= longest, f"{what} is too long"
    yield _terms(vectors.values) < term_count, f"{what} holds an unknown term"
    yield np.diff(np.sort(owners << 32 | _terms(vectors.values))) > 0, f"{what} repeats a term"
    yield weights > 0, f"{what} holds a weight of zero"
    yield (np.diff(weights) <= 0) | (np.diff(owners) > 0), f"{what} is not sorted by weight"
    norms = np.sqrt(np.bincount(owners, weights * weights, lengths.size))
    yield (lengths == 0) | (abs(norms - MAX_WEIGHT) <= np.sqrt(lengths)), f"{what} is not unit"


def _terms(entries: Keys) -> NDArray[Any]:
    return entries >> WEIGHT_BITS


def _phrases(documents: Collection) -> Claims:
    yield documents.phrases.lengths() <= MAX_PHRASES, "a document has too many phrases"
    lengths = np.repeat(documents.vectors.lengths(), documents.phrases.lengths())
    packed = documents.phrases.values & ~np.uint64(HEADLESS)
    for byte in range(3):  # Each holds a word's place in the vector, the last word's lowest.
        places = packed >> np.uint64(8 * byte) & np.uint64(0xFF)
        is_absent = (places == NO_WORD) & (byte == 0)
        yield is_absent | (places < lengths), "a phrase holds a word that its vector lacks"


def _spellings(documents: Collection) -> Claims:
    """Each spelling follows its length byte. Walk over them, in all rows at once."""
    offsets, data = documents.spellings
    left = documents.vectors.lengths() + documents.phrases.lengths()
    at, ends, text = offsets[:-1], offsets[1:], data.copy()
    while at.size:
        is_right = np.where(left > 0, at < ends, at == ends)
        yield is_right, "a document's spellings do not match its words and phrases"
        at, ends, left = at[left > 0], ends[left > 0], left[left > 0] - 1
        text[at] = 0
        at = at + 1 + data[at]
    yield _is_text(Ragged(offsets, text)), "a spelling is not UTF-8"


def _hierarchy(index: Index) -> Claims:
    starts, ends, children, leaders = hierarchy = index.hierarchy
    yield 0 < starts.size == ends.size == children.size - 1, "the hierarchy's arrays disagree"
    yield (starts >= 0) & (starts < ends) & (ends <= leaders.size), "a node's range is impossible"
    fan_outs, is_tree = np.diff(children), children[0] == 1 and children[-1] == starts.size
    yield is_tree and children[:-1] > np.arange(starts.size), "the nodes do not form a tree"
    yield (fan_outs >= 0) & (fan_outs <= FAN_OUT), "a node has too many children"
    yield _same(make_hierarchy(joins_of(hierarchy)), hierarchy), "children do not tile their parent"
    hashes = fingerprints(index.documents.vectors, index.documents.embeddings)
    expected = find_duplicates(hashes, removed=np.empty(0, np.int32)).original_of
    yield np.array_equal(expected[: leaders.size], leaders), "a leaf holds unequal vectors"
    yield expected[leaders.size :] == WORDLESS, "a document with words is outside the hierarchy"
    yield _same(make_postings(hierarchy), index.contents.postings), "postings do not match nodes"


def _summaries(index: Index) -> Claims:
    centroids, is_leaf = index.contents.centroids, np.diff(index.hierarchy.children) == 0
    yield (centroids.lengths() == 0) == is_leaf, "a node lacks a centroid, or a leaf has one"
    for part in slices(index.node_count):
        some = centroids.take(np.arange(part.start, part.stop, dtype=np.int32))
        yield from _vectors(some, MAX_CENTROID_TERMS, index.term_count, "a centroid")
    yield _terms(index.contents.companions) < index.term_count, "a companion is an unknown term"


def _same(left: Any, right: Any) -> bool:
    return all(map(np.array_equal, left, right, strict=True))
