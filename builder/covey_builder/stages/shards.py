"""Cut the documents that arrive into shards on disk, and deal with repeated ids."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from covey_builder.readers.batch import Batch
from covey_builder.runtime.memory import Budget, Load
from covey_builder.runtime.stored import Stored, whole
from covey_core.errors import CoveyError
from covey_core.index.id_table import make_id_table
from covey_core.kernels.arrays import (
    Flags,
    Floats,
    Hashes,
    Ints,
    Longs,
    Ragged,
    join_rows,
    offsets_of,
    take_rows,
)
from covey_core.kernels.hashing import hash_strings
from covey_core.kernels.strings import Strings
from covey_core.text.fields import NO_WEIGHTS, FieldWeights

MAX_DOCUMENTS = 1_000_000_000
_NO_LOAD = Load()
_COST_FOR_A_VOCABULARY_BYTE = 12
"""An estimate for the memory budget: the vocabulary takes a twelfth of the text's size."""
_ODD_FACTOR = 0x9E3779B97F4A7C15
"""Combines the hashes of several fields so that their order matters."""
_BYTES_FOR_A_DOCUMENT = 100
"""What a document costs besides its text, which bounds a shard of very short ones."""


class Records(NamedTuple):
    """Documents as they were read."""

    ids: Ragged
    titles: Ragged
    texts: Ragged
    languages: Ragged
    embeddings: Floats

    @staticmethod
    def of(batch: Batch) -> Records:
        size = len(batch.ids)
        texts = map(Ragged.of_texts, (batch.ids, batch.titles, batch.texts))
        unset = Ragged(np.zeros(size + 1, np.int64), np.empty(0, np.uint8))
        languages = Ragged.of_texts(batch.languages) if batch.languages else unset
        embeddings = (
            np.empty((size, 0), np.float32) if batch.embeddings is None else batch.embeddings
        )
        return Records._make((*texts, languages, embeddings))

    @property
    def size(self) -> int:
        return self.ids.row_count

    def costs(self) -> Longs:
        """The bytes that each document adds to the size of a shard."""
        text_bytes = self.ids.lengths() + self.titles.lengths() + self.texts.lengths()
        costs: Longs = text_bytes + self.embeddings.shape[1] + _BYTES_FOR_A_DOCUMENT
        return costs

    def between(self, start: int, end: int) -> Records:
        if (start, end) == (0, self.size):
            return self
        return take_rows(self, np.arange(start, end, dtype=np.int32))

    def digests(self) -> Hashes:
        """A hash of each document's wording, by which an update knows a duplicate."""
        digests = np.zeros(self.size, np.uint64)
        for column in (self.titles, self.texts, self.languages):
            digests = digests * np.uint64(_ODD_FACTOR) + hash_strings(Strings.of_rows(column))
        return digests


def decoded(column: Ragged) -> list[str]:
    return Strings.of_rows(column).decode()


@dataclass
class Shards:
    """A corpus that has been read, as files that tasks can take one at a time."""

    files: list[Stored[Records]] = field(default_factory=list)
    sizes: list[int] = field(default_factory=list)
    checksums: list[str] = field(default_factory=list)
    load: Load = _NO_LOAD
    embedding_width: int = 0
    field_weights: FieldWeights = NO_WEIGHTS
    repeated: int = 0
    """The documents that gave way to a later one with the same id."""

    @property
    def size(self) -> int:
        return sum(self.sizes)

    def ids(self) -> Strings:
        # Each shard's are copied out, as a process cannot map any number of files at once.
        columns = [Ragged(*map(np.copy, shard.load().ids)) for shard in self.files]
        return Strings.of_rows(Ragged.join(columns) if columns else Ragged.of_texts([]))

    def digests(self) -> Hashes:
        return np.concatenate([shard.load().digests() for shard in self.files])

    def append(self, shard: Stored[Records], records: Records) -> None:
        self.checksums.append(shard.save(whole(records)))
        self.files.append(shard)
        self.sizes.append(records.size)
        cost, (documents, table_bytes, largest, _) = int(records.costs().sum()), self.load
        table_bytes += records.ids.values.size + cost // _COST_FOR_A_VOCABULARY_BYTE
        self.load = Load(documents + records.size, table_bytes, max(largest, cost))
        self.embedding_width = records.embeddings.shape[1]


def gather(batches: Iterable[Batch], folder: Path, budget: Budget, keep_last: bool) -> Shards:
    """Store all documents. A repeated id is an error, unless only its last document is kept."""
    origins, corpus = _Origins(), Shards()

    def noted() -> Iterator[Batch]:
        for batch in origins.note(batches):
            corpus.field_weights = batch.weights  # The last batch's are final: see WeightedFields.
            yield batch

    for number, records in enumerate(_cut(noted(), budget.shard_bytes)):
        corpus.append(Stored(Records, folder / f"{number:06}-records"), records)
    budget.admit(corpus.load)
    ids = corpus.ids()
    firsts = make_id_table(ids)[1]
    repeats = np.flatnonzero(firsts != np.arange(firsts.size)).astype(np.int32)
    if repeats.size and not keep_last:
        raise origins.repeated_id(ids.decode(repeats[:1])[0], firsts[repeats[0]], repeats[0])
    return _keep(corpus, _is_last(firsts)) if repeats.size else corpus


def _cut(batches: Iterable[Batch], shard_bytes: int) -> Iterator[Records]:
    """End a shard where the running cost passes a multiple of `shard_bytes`."""
    pending, total = list[Records](), 0
    for records in map(Records.of, batches):
        running = total + offsets_of(records.costs())
        start, total = 0, int(running[-1])
        for end in (np.flatnonzero(np.diff(running // shard_bytes)) + 1).tolist():
            yield join_rows([*pending, records.between(start, end)])
            pending, start = [], end
        if start < records.size:
            pending.append(records.between(start, records.size))
    if pending:
        yield join_rows(pending)


def _is_last(firsts: Ints) -> Flags:
    lasts = np.zeros(firsts.size, np.int64)
    np.maximum.at(lasts, firsts, np.arange(firsts.size))
    is_last: Flags = lasts[firsts] == np.arange(firsts.size)
    return is_last


def _keep(corpus: Shards, is_kept: Flags) -> Shards:
    kept = Shards(field_weights=corpus.field_weights, repeated=int((~is_kept).sum()))
    parts = np.split(is_kept, offsets_of(corpus.sizes)[1:-1])
    for shard, part in zip(corpus.files, parts, strict=True):
        if part.any():
            kept.append(shard, take_rows(shard.load(), np.flatnonzero(part).astype(np.int32)))
    return kept


class _Origins:
    """Where each document came from, for messages."""

    def __init__(self) -> None:
        self._starts = [0]
        self._places: list[tuple[str, str, Ints]] = []

    def note(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        for batch in batches:
            if batch.ids:
                self._starts.append(self._starts[-1] + len(batch.ids))
                place, lines = f"{batch.source}, {batch.unit}", np.array(batch.lines, np.int32)
                self._places.append((place, batch.id_field, lines))
                if self._starts[-1] > MAX_DOCUMENTS:
                    raise CoveyError(f"An index holds at most {MAX_DOCUMENTS:,} documents.")
                yield batch

    def repeated_id(self, value: str, first: int, again: int) -> CoveyError:
        (first_place, _), (place, name) = self._find(first), self._find(again)
        return CoveyError(
            f"{place}: the field {name!r} repeats the id {value[:100]!r} of {first_place}. "
            "Give each document its own id, join such records with --merge-repeats, or keep "
            "only the last with --keep-last."
        )

    def _find(self, document: int) -> tuple[str, str]:
        batch = bisect_right(self._starts, document) - 1
        place, name, lines = self._places[batch]
        return f"{place} {lines[document - self._starts[batch]]}", name
