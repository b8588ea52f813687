"""CSV and TSV. Every cell stays text, so no id is ever retyped."""

import csv
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from covey_builder.readers.decoding import NOT_DECODABLE, has_surrogate
from covey_builder.readers.headers import (
    SEARCHED_ROWS,
    Header,
    as_record,
    check_header,
    choose_header,
    names_in,
)
from covey_builder.readers.options import ReadOptions
from covey_builder.readers.records import BadRecordError, Chunk, Entry, in_chunks
from covey_builder.readers.streams import MAX_RECORD_BYTES, whole_lines

_SEPARATORS = ",\t;|"
_HEADER_LINES = 3  # A quoted name may hold line breaks.
_HEADER_CHARACTERS = 1 << 18

Row = list[str] | BadRecordError


def read_table(blocks: Iterable[bytes], name: str, options: ReadOptions) -> Iterator[Chunk]:
    csv.field_size_limit(MAX_RECORD_BYTES)
    lines = (
        line.decode(errors="surrogateescape").removeprefix("\ufeff")
        for _, some in whole_lines(blocks, name)
        for line in some
    )
    top = list(islice(lines, SEARCHED_ROWS))
    first_rows = [
        Header(offset, _first_row(top[offset:], separator), separator)
        for offset in range(len(top))
        for separator in _SEPARATORS
    ]
    if header := choose_header(first_rows, options):
        check_header(header.columns, f"{name} (read as a table)", options)
        rows = _Rows(chain(top[header.offset :], lines), header, options.format)
        yield from in_chunks(_records(rows, header))


def _first_row(lines: list[str], separator: str) -> tuple[str, ...]:
    starts = (line[:_HEADER_CHARACTERS] for line in lines[:_HEADER_LINES])
    return names_in(next(csv.reader(starts, delimiter=separator, skipinitialspace=True), []))


def _records(rows: _Rows, header: Header) -> Iterator[Entry]:
    for line, row, raw in rows:
        if has_surrogate(raw):
            yield line, BadRecordError(NOT_DECODABLE, raw), len(raw)
        elif isinstance(row, BadRecordError):
            yield line, row, len(raw)
        elif record := as_record(list(map(str.strip, row)), header, raw):
            yield line, record, len(raw)


class _Rows:
    """Parses rows, and can give lines back, so that a stray quote costs only its own line."""

    def __init__(self, lines: Iterator[str], header: Header, format: str | None) -> None:
        self._lines = lines
        self._header = header
        self._is_plain = format == "plain-tsv"
        # Spreadsheets quote the cells of a TSV file, but most programs just join them by tabs.
        self._may_be_plain = header.separator == "\t" and format != "csv"
        self._taken: list[str] = []
        self._returned: deque[str] = deque()
        self._reader = self._new_reader()

    def __iter__(self) -> Iterator[tuple[int, Row, str]]:
        """Each row with its first line's number and its text."""
        line = self._header.offset + 1
        while (row := self._next_row()) is not None:
            yield line, row, "".join(self._taken)
            line += len(self._taken)

    def _next_row(self) -> Row | None:
        self._taken.clear()
        try:
            row = next(self._reader, None)
        except csv.Error as error:
            self._returned.extendleft(reversed(self._taken[1:]))
            del self._taken[1:]
            self._reader = self._new_reader()
            cause = str(error).replace("\t", "\\t")
            if self._is_plain_row(self._taken[0]):
                return self._taken[0].split("\t")
            return BadRecordError(f"its quotes do not pair up ({cause})", self._taken[0])
        if len(self._taken) > 1 and all(map(self._is_plain_row, self._taken)):
            return BadRecordError(
                f"a quote joins {len(self._taken)} lines that each look like a whole row; use "
                "--format plain-tsv if quotes are part of the text, or else --format csv",
                "".join(self._taken),
            )
        return row

    def _is_plain_row(self, line: str) -> bool:
        return self._may_be_plain and line.count("\t") + 1 == len(self._header.columns)

    def _new_reader(self) -> Iterator[list[str]]:
        return csv.reader(
            self._feed(),
            delimiter=self._header.separator,
            quoting=csv.QUOTE_NONE if self._is_plain else csv.QUOTE_MINIMAL,
            skipinitialspace=True,
            strict=True,
        )

    def _feed(self) -> Iterator[str]:
        while (
            line := self._returned.popleft() if self._returned else next(self._lines, None)
        ) is not None:
            self._taken.append(line)
            yield line
