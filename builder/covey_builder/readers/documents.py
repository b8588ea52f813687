"""From parsed records to batches of documents, the same for every format."""

from collections.abc import Set
from itertools import chain, filterfalse, repeat
from typing import TYPE_CHECKING, NamedTuple

from covey_builder.readers import fields
from covey_builder.readers.batch import Batch
from covey_builder.readers.decoding import MAX_UTF8_BYTES, has_surrogate
from covey_builder.readers.options import ID, ReadOptions
from covey_builder.readers.records import BadRecordError, Chunk, Record
from covey_builder.readers.rejects import Rejects
from covey_builder.readers.weights import WeightedFields
from covey_core.errors import CoveyError
from covey_core.limits import LIMITS
from covey_core.text.fields import TEXT_BREAK, TITLE_BREAK, FieldWeights, mark_fields

if TYPE_CHECKING:
    from covey_builder.readers.embeddings import Embeddings, Matrix


class _Checked(NamedTuple):
    """The chosen fields of one sound record."""

    id: str
    title: str
    text: str
    language: str
    embedding: Matrix | None


class _Given(NamedTuple):
    """What a chunk's documents get from outside its records."""

    source: str
    id_field: str
    numbers: list[str] | None
    """Their ids, if the records are numbered."""
    rows: Matrix | None
    """Their embeddings, if those come from a file."""


class DocumentMaker:
    """Chooses and checks the fields of one corpus's records."""

    def __init__(self, options: ReadOptions, rejects: Rejects | None) -> None:
        self._options = options
        self._rejects = rejects
        self._titles = WeightedFields(options.titles, "--title-field")
        self._texts = WeightedFields(options.texts, "--text-field")
        self._embeddings: Embeddings | None = None
        if options.embeddings or options.embedding_field:
            from covey_builder.readers import embeddings  # Only they need numpy.

            self._embeddings = embeddings.Embeddings(options)
        self._next_number = options.first_number
        self._is_numbered: dict[str, bool] = {}
        self.last_number = options.first_number - 1
        """The highest number that has been made an id."""

    def batch(self, source: str, chunk: Chunk) -> Batch:
        """The chunk's sound records. The others go to the rejects, or raise."""
        self._titles.settle(chunk)
        self._texts.settle(chunk)
        id_field = self._id_field(chunk.keys)
        first = self._next_number
        self._next_number += len(chunk.records)
        numbers = None
        if self._numbers_records(source, chunk, id_field):
            numbers = list(map(str, range(first, self._next_number)))
            self.last_number = self._next_number - 1
        rows = self._embeddings.take(len(chunk.records)) if self._embeddings else None
        given = _Given(source, id_field, numbers, rows)
        batch = self._by_column(chunk, given) or self._by_record(chunk, given)
        batch.weights = FieldWeights(self._titles.weights, self._texts.weights)
        batch.unit = chunk.unit
        return batch

    def finish(self) -> None:
        """Raise if embeddings are left over."""
        if self._embeddings:
            self._embeddings.finish()

    def texts(self, record: Record) -> tuple[str, str, str]:
        """One record's id, title and text, of any length. Raises `BadRecordError`."""
        return fields.as_id(record, self._id_field(record.keys())), *self._title_and_text(record)

    def _title_and_text(self, record: Record) -> tuple[str, str]:
        title = _joined(record, self._titles.names, TITLE_BREAK, self._titles.are_marked)
        return title, _joined(record, self._texts.names, TEXT_BREAK, self._texts.are_marked)

    def _id_field(self, keys: Set[str]) -> str:
        # An engine answers queries with `_id`, so that wins over an `id` inside `_source`.
        return self._options.id_field or ("_id" if keys >= {"_id", "_source"} else ID)

    def _numbers_records(self, source: str, chunk: Chunk, id_field: str) -> bool:
        """The first sound records of a source settle whether it has ids."""
        options = self._options
        if options.number_records or options.needs_ids or not chunk.keys:
            return options.number_records
        return self._is_numbered.setdefault(source, not fields.may_have(chunk, [id_field]))

    def _checked(self, record: Record, given: _Given, position: int) -> _Checked:
        """Raises `BadRecordError`."""
        doc_id = given.numbers[position] if given.numbers else fields.as_id(record, given.id_field)
        title, text = self._title_and_text(record)
        check_size(title, text)
        language = _joined(record, _optional(self._options.language_field), "\n").partition("\n")[0]
        row = self._embeddings.row(record, given.rows, position) if self._embeddings else None
        return _Checked(doc_id, title, text, language, row)

    def _by_record(self, chunk: Chunk, given: _Given) -> Batch:
        source, lines, documents = given.source, [], []
        for n, (line, record) in enumerate(zip(chunk.lines, chunk.records, strict=True)):
            try:
                if isinstance(record, BadRecordError):
                    raise record
                documents.append(self._checked(record, given, n))
                lines.append(line)
            except BadRecordError as error:
                if self._rejects is None:
                    raise CoveyError(
                        f"{source}, {chunk.unit} {line}: {error}. "
                        "To pass over bad records, use --skip-bad N."
                    ) from None
                kept = error.raw if error is record else record
                self._rejects.add(source, line, str(error), kept, chunk.unit)
        rows = [doc.embedding for doc in documents]
        return Batch(
            source,
            lines,
            [doc.id for doc in documents],
            [doc.title for doc in documents],
            [doc.text for doc in documents],
            [doc.language for doc in documents] if self._options.language_field else None,
            self._embeddings.stack(rows) if self._embeddings and rows else None,
            given.id_field,
        )

    def _by_column(self, chunk: Chunk, given: _Given) -> Batch | None:
        """What `_by_record` gives, several times faster, if all fields are plain and sound."""
        options, (source, id_field, numbers, rows) = self._options, given
        if not chunk.is_sound or options.embedding_field:
            return None
        ids = numbers or _column(chunk, (id_field,), "")
        titles = _column(chunk, self._titles.names, TITLE_BREAK, self._titles.are_marked)
        texts = _column(chunk, self._texts.names, TEXT_BREAK, self._texts.are_marked)
        languages = _column(chunk, _optional(options.language_field), "\n")
        if ids is None or titles is None or texts is None or languages is None:
            return None
        written = chain(ids, titles, texts, languages if options.language_field else ())
        if (
            not all(map(str.strip, ids))
            or any(map(has_surrogate, filterfalse(str.isascii, written)))
            or max(map(len, ids), default=0) * MAX_UTF8_BYTES > LIMITS["id_bytes"]
            # Most chunks are smaller than one document may be.
            or sum(map(len, titles + texts)) * MAX_UTF8_BYTES > LIMITS["document_bytes"]
            or (self._embeddings and not self._embeddings.are_finite(rows))
        ):
            return None
        languages = languages if options.language_field else None
        return Batch(source, chunk.lines, ids, titles, texts, languages, rows, id_field)


def check_size(title: str, text: str) -> None:
    """Raises `BadRecordError`."""
    if (len(title) + len(text)) * MAX_UTF8_BYTES > LIMITS["document_bytes"]:
        size = len(title.encode()) + len(text.encode())
        fields.check_bytes("the document", size, "document_bytes")


def _optional(name: str | None) -> tuple[str, ...]:
    return (name,) if name else ()


def _joined(record: Record, names: tuple[str, ...], separator: str, marks: bool = False) -> str:
    parts = [fields.as_text(fields.find(record, name), name, separator) for name in names]
    return mark_fields(parts) if marks else separator.join(filter(None, parts))


def _column(
    chunk: Chunk, names: tuple[str, ...], separator: str, marks: bool = False
) -> list[str] | None:
    """`_joined` for every record, or None unless the fields are top-level strings or numbers.

    Give no `separator` for ids: one that is written like a list is not taken for one.
    """
    columns = []
    for name in names:
        keys = [route for key in chunk.keys for route in fields.exact_routes((key,), name)]
        if not keys:
            if marks:  # Marked fields are known by their position.
                columns.append([""] * len(chunk.records))
            continue
        (key, nested), *others = keys
        if nested or others:
            return None
        texts = fields.plain_texts(list(map(dict.get, chunk.records, repeat(key))), name)
        if texts is None or (separator and fields.any_written_list(texts)):
            return None
        columns.append(texts)
    if marks:
        return list(map(mark_fields, zip(*columns, strict=True)))
    if len(columns) < 2:
        return columns[0] if columns else [""] * len(chunk.records)
    return [separator.join(filter(None, parts)) for parts in zip(*columns, strict=True)]
