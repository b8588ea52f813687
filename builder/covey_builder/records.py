"""Cut the documents that arrive into shards on disk, and deal with repeated ids."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from covey_builder.batch import Batch
from covey_builder.workspace import Stored, Workspace
from covey_core.arrays import Flags, Floats, Ints, Ragged, join_rows, offsets_of, take_rows
from covey_core.errors import CoveyError
from covey_core.id_table import make_id_table
from covey_core.strings import Strings

MAX_DOCUMENTS = 1_000_000_000
_BYTES_FOR_A_DOCUMENT = 200
"""What a document costs besides its text, which bounds a shard of very short ones."""


class Records(NamedTuple):
    """Documents as they were read."""

    ids: Ragged
    titles: Ragged
    texts: Ragged
    languages: Ragged
    embeddings: Floats

    @staticmethod
    def of(batch: Batch) -> "Records":
        size = len(batch.ids)
        texts = map(Ragged.of_texts, (batch.ids, batch.titles, batch.texts))
        unset = Ragged(np.zeros(size + 1, np.int64), np.empty(0, np.uint8))
        languages = Ragged.of_texts(batch.languages) if batch.languages else unset
        embeddings = (
            np.empty((size, 0), np.float32) if batch.embeddings is None else batch.embeddings
        )
        return Records._make((*texts, languages, embeddings))

    @property
    def weight(self) -> int:
        text_bytes = self.titles.values.size + self.texts.values.size + self.embeddings.nbytes // 4
        return text_bytes + _BYTES_FOR_A_DOCUMENT * self.ids.row_count


def decoded(column: Ragged) -> list[str]:
    return Strings.of_rows(column).decode()


@dataclass
class Corpus:
    shards: list[Stored[Records]]
    size: int
    replaced: int
    """The documents that gave way to a later one with the same id."""


def gather(batches: Iterable[Batch], work: Workspace, shard_bytes: int, keep_last: bool) -> Corpus:
    """Store all documents. A repeated id is an error, unless only its last document is kept."""
    origins = _Origins()
    shards = [work.put(records) for records in _cut(origins.note(batches), shard_bytes)]
    if not shards:
        return Corpus([], 0, 0)
    id_columns = [shard.load().ids for shard in shards]
    ids = Strings.of_rows(Ragged.join(id_columns))
    firsts = make_id_table(ids)[1]
    repeats = np.flatnonzero(firsts != np.arange(firsts.size))
    if repeats.size and not keep_last:
        (repeated,) = ids.decode(repeats[:1].astype(np.int32))
        raise origins.repeated_id(repeated, firsts[repeats[0]], repeats[0])
    if repeats.size:
        edges = offsets_of([column.row_count for column in id_columns])[1:-1]
        kept = np.split(_is_last(firsts), edges)
        shards = [_keep(s, k, work) for s, k in zip(shards, kept, strict=True) if k.any()]
    return Corpus(shards, firsts.size - repeats.size, repeats.size)


def _cut(batches: Iterable[Batch], shard_bytes: int) -> Iterator[Records]:
    pending, weight = [], 0
    for records in map(Records.of, batches):
        pending.append(records)
        weight += records.weight
        if weight >= shard_bytes:
            yield join_rows(pending)
            pending, weight = [], 0
    if pending:
        yield join_rows(pending)


def _is_last(firsts: Ints) -> Flags:
    lasts = np.zeros(firsts.size, np.int64)
    np.maximum.at(lasts, firsts, np.arange(firsts.size))
    is_last: Flags = lasts[firsts] == np.arange(firsts.size)
    return is_last


def _keep(shard: Stored[Records], is_kept: Flags, work: Workspace) -> Stored[Records]:
    if is_kept.all():
        return shard
    return work.put(take_rows(shard.load(), np.flatnonzero(is_kept).astype(np.int32)))


class _Origins:
    """Where each document came from, for messages."""

    def __init__(self) -> None:
        self._starts = [0]
        self._places: list[tuple[str, str, Ints]] = []

    def note(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        for batch in batches:
            if batch.ids:
                self._starts.append(self._starts[-1] + len(batch.ids))
                self._places.append((batch.source, batch.id_field, np.array(batch.lines, np.int32)))
                if self._starts[-1] > MAX_DOCUMENTS:
                    raise CoveyError(f"An index holds at most {MAX_DOCUMENTS:,} documents.")
                yield batch

    def repeated_id(self, value: str, first: int, again: int) -> CoveyError:
        (first_place, _), (place, field) = self._find(first), self._find(again)
        return CoveyError(
            f"{place}: the field {field!r} repeats the id {value[:100]!r} of {first_place}. "
            "Give each document its own id, or pass --keep-last."
        )

    def _find(self, document: int) -> tuple[str, str]:
        batch = bisect_right(self._starts, document) - 1
        source, field, lines = self._places[batch]
        return f"{source}, line {lines[document - self._starts[batch]]}", field
