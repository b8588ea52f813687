"""JSON Lines, JSON arrays and runs of indented objects. Numbers keep their written digits."""

import codecs
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from covey_builder.readers.decoding import NOT_DECODABLE, has_surrogate
from covey_builder.readers.records import BadRecordError, Chunk, Entry, Record, in_chunks
from covey_builder.readers.streams import MAX_RECORD_BYTES, peek, too_long, whole_lines
from covey_core.errors import CoveyError

_decode_strictly = msgspec.json.Decoder(dict, float_hook=str).decode
# Slower, but takes what Python and JavaScript write against the standard: NaN, half an emoji.
LENIENT = json.JSONDecoder(
    parse_float=str, parse_int=str, parse_constant=lambda _: None, strict=False
)
_SPANS_LINES = re.compile(rb"\s*(\[|\{[^\n]*(?<=[{\[,])[ \t]*\n|\{[ \t]*\n)")
"""The start of an array, or of an object whose first line ends with more to come."""
_GAP = re.compile(r"[\s,\ufeff]*")
_LONGEST_TOKEN = len(r"\ud83d\ude00")


def read_json(blocks: Iterator[bytes], name: str) -> Iterator[Chunk]:
    head, blocks = peek(blocks)
    if _SPANS_LINES.match(head):
        return in_chunks(_ValueScanner(blocks, name).records())
    return _read_lines(blocks, name)


def _read_lines(blocks: Iterable[bytes], name: str) -> Iterator[Chunk]:
    for first, lines in whole_lines(blocks, name):
        try:
            chunk = Chunk(range(first, first + len(lines)), list(map(_decode_strictly, lines)))
        except ValueError, msgspec.DecodeError, RecursionError:
            numbers = [n for n, line in enumerate(lines, first) if not line.isspace()]
            chunk = Chunk(numbers, [_parse_line(lines[n - first]) for n in numbers])
        yield chunk


def _parse_line(line: bytes) -> Record | BadRecordError:
    raw = line.decode("utf-8-sig", "surrogateescape").removesuffix("\n")
    try:
        return _as_record(LENIENT.decode(raw), raw)
    except json.JSONDecodeError as error:
        return BadRecordError(_syntax_fault(error), raw)
    except RecursionError:
        return BadRecordError("it is nested too deeply", raw)


def _syntax_fault(error: json.JSONDecodeError) -> str:
    rest = error.doc[error.pos : error.pos + 30].partition("\n")[0]
    place = repr(rest) if rest else "its end"
    return f"it is not valid JSON at {place} ({error.msg.removesuffix(' at')})"


def _as_record(value: Any, raw: str) -> Record | BadRecordError:
    if has_surrogate(raw):
        return BadRecordError(NOT_DECODABLE, raw)
    return value if isinstance(value, dict) else BadRecordError("it is not a JSON object", raw)


class _ValueScanner:
    """Parses one value at a time from a window that slides over the text."""

    def __init__(self, blocks: Iterable[bytes], name: str) -> None:
        self._texts = codecs.iterdecode(blocks, "utf-8", "surrogateescape")
        self._name = name
        self._window = ""
        self._at = 0
        self._line = 1

    def records(self) -> Iterator[Entry]:
        """The top-level values, each array giving its elements instead."""
        in_array = False
        while char := self._skip_gap():
            if char == ("]" if in_array else "["):
                in_array = not in_array
                self._take(self._at + 1)
            else:
                line = self._line
                value, raw = self._value()
                yield line, _as_record(value, raw), len(raw)
        if in_array:
            raise CoveyError(f"{self._name} is cut short: its JSON array has no closing bracket.")

    def _skip_gap(self) -> str:
        """Move to the next value or bracket and return its first character, or "" at the end."""
        while True:
            gap = _GAP.match(self._window, self._at)
            assert gap
            self._take(gap.end())
            if self._at < len(self._window) or not self._extend():
                return self._window[self._at : self._at + 1]

    def _value(self) -> tuple[Any, str]:
        while True:
            try:
                value, end = LENIENT.raw_decode(self._window, self._at)
                return value, self._take(end)
            except json.JSONDecodeError as error:
                near_end = error.pos + _LONGEST_TOKEN >= len(self._window)
                ran_out = near_end or error.msg.startswith("Unterminated")
                if not (ran_out and self._extend()):
                    self._take(error.pos)
                    hint = " The file may be cut short." if ran_out else ""
                    raise self._error(f"{_syntax_fault(error)}.{hint}") from None
            except RecursionError:
                raise self._error("it is nested too deeply.") from None

    def _take(self, end: int) -> str:
        taken, self._at = self._window[self._at : end], end
        self._line += taken.count("\n")
        return taken

    def _extend(self) -> bool:
        """Double what is unread, so that a long value is parsed only a few times."""
        unread = len(self._window) - self._at
        if unread > MAX_RECORD_BYTES:
            raise too_long(self._name, self._line)
        more, size = [], 0
        while size <= min(unread, MAX_RECORD_BYTES - unread) and (text := next(self._texts, "")):
            more.append(text)
            size += len(text)
        if more:
            self._window, self._at = "".join([self._window[self._at :], *more]), 0
        return bool(more)

    def _error(self, reason: str) -> CoveyError:
        return CoveyError(f"{self._name}, line {self._line}: {reason}")
