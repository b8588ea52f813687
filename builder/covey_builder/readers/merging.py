"""Joins the records that share an id, wherever they are in the corpus, into one document."""

import sqlite3
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import chain, groupby, repeat, zip_longest
from operator import attrgetter
from typing import NamedTuple

from covey_builder.readers.batch import Batch
from covey_builder.readers.documents import check_size
from covey_builder.readers.records import BadRecordError
from covey_core.errors import CoveyError
from covey_core.text.fields import TEXT_BREAK, TITLE_BREAK, is_marked, mark_fields, split_fields

_CREATE = "CREATE TABLE records (batch, line, id, title, text, language, embedding)"
_INSERT = "INSERT INTO records VALUES (?, ?, ?, ?, ?, ?, ?)"
# One sort of the ids at the end costs far less than an index that grows with every record.
_PUT_IN_ORDER = """
    CREATE TABLE places AS SELECT rowid AS record FROM records
    ORDER BY min(rowid) OVER (PARTITION BY id), rowid
"""
_READ_IN_ORDER = """
    SELECT records.* FROM places CROSS JOIN records ON records.rowid = record ORDER BY places.rowid
"""


class _Row(NamedTuple):
    batch: int
    line: int
    id: str
    title: str
    text: str
    language: str
    embedding: bytes


class Merger:
    """Holds the corpus in a temporary database, so that memory does not grow with it."""

    def __init__(self) -> None:
        self.merged = 0
        """The records that were joined to an earlier one."""

    def merge(self, batches: Iterable[Batch]) -> Generator[Batch]:
        """A document takes the place and the embedding of its first record."""
        try:
            # An empty name makes a private file, which is gone once it is closed.
            with closing(sqlite3.connect("", check_same_thread=False)) as database:
                database.execute(_CREATE)
                emptied = [_store(batch, number, database) for number, batch in enumerate(batches)]
                database.execute(_PUT_IN_ORDER)
                rows = map(_Row._make, database.execute(_READ_IN_ORDER))
                joined = (self._joined(own, emptied) for _, own in groupby(rows, attrgetter("id")))
                for number, some in groupby(joined, attrgetter("batch")):
                    yield _refilled(emptied[number], list(some))
        except sqlite3.OperationalError as error:
            raise CoveyError(f"Cannot merge repeats in the temporary folder: {error}.") from error

    def _joined(self, rows: Iterator[_Row], batches: Sequence[Batch]) -> _Row:
        first, second = next(rows), next(rows, None)
        if second is None:
            return first
        title, text = _Growing(first.title, TITLE_BREAK), _Growing(first.text, TEXT_BREAK)
        language = first.language
        for row in chain([second], rows):
            self.merged += 1
            title.add(row.title)
            text.add(row.text)
            language = language or row.language
        joined = first._replace(title=title.joined(), text=text.joined(), language=language)
        try:
            check_size(joined.title, joined.text)
        except BadRecordError as error:
            batch = batches[first.batch]
            place = f"{batch.source}, {batch.unit} {first.line}"
            raise CoveyError(f"{place}: with its repeats merged, {error}.") from None
        return joined


class _Growing:
    """A title or a text. Later records add only the fields, items and paragraphs that are new."""

    def __init__(self, first: str, separator: str) -> None:
        self._first, self._separator = first, separator
        self._later: list[dict[str, None]] = []
        """For each field that has a weight of its own, or else for the whole."""

    def add(self, text: str) -> None:
        fields = split_fields(text)
        self._later += ({} for _ in fields[len(self._later) :])
        for later, field in zip(self._later, fields, strict=False):
            later.update(dict.fromkeys(field.split(self._separator)))

    def joined(self) -> str:
        pairs = zip_longest(split_fields(self._first), self._later, fillvalue="")
        fields = [self._extended(first, later) for first, later in pairs]
        if is_marked(self._first):
            return mark_fields(fields)
        return self._separator.join(filter(None, fields))

    def _extended(self, first: str, later: Iterable[str]) -> str:
        known = set(first.split(self._separator))
        parts = [first, *(part for part in later if part not in known)]
        return self._separator.join(filter(None, parts))


def _store(batch: Batch, number: int, database: sqlite3.Connection) -> Batch:
    """Returns the batch without its documents."""
    languages = batch.languages or repeat("")
    matrix = batch.embeddings
    embeddings = repeat(b"") if matrix is None else (row.tobytes() for row in matrix)
    columns = batch.lines, batch.ids, batch.titles, batch.texts, languages, embeddings
    database.executemany(_INSERT, zip(repeat(number), *columns))
    return replace(
        batch,
        lines=(),
        ids=[],
        titles=[],
        texts=[],
        languages=batch.languages and [],
        embeddings=None,
    )


def _refilled(emptied: Batch, rows: list[_Row]) -> Batch:
    _, lines, ids, titles, texts, languages, embeddings = map(list, zip(*rows, strict=True))
    batch = replace(emptied, lines=lines, ids=ids, titles=titles, texts=texts)
    if emptied.languages is not None:
        batch.languages = languages
    if embeddings[0]:
        import numpy as np  # Only embeddings need it.

        batch.embeddings = np.stack([np.frombuffer(row, np.float32) for row in embeddings])
    return batch
