"""JSON Lines. Numbers keep the digits they were written with."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from covey_builder.readers.records import BadRecordError, Chunk, Record
from covey_builder.readers.streams import whole_lines

_decode_strictly = msgspec.json.Decoder(dict, float_hook=str).decode
# Also takes what Python and JavaScript write against the standard: NaN and half surrogate pairs.
_LENIENT = json.JSONDecoder(
    parse_float=str, parse_int=str, parse_constant=lambda _: None, strict=False
)


def read_json(blocks: Iterable[bytes], name: str) -> Iterator[Chunk]:
    for first, lines in whole_lines(blocks, name):
        try:
            records = list(map(_decode_strictly, lines))
        except (ValueError, msgspec.DecodeError, RecursionError):
            numbers = [n for n, line in enumerate(lines, first) if not line.isspace()]
            yield Chunk(numbers, [_parse_line(lines[n - first]) for n in numbers])
        else:
            yield Chunk(range(first, first + len(lines)), records, is_unicode=True)


def _parse_line(line: bytes) -> Record | BadRecordError:
    try:
        return _as_record(_LENIENT.decode(line.decode()))
    except UnicodeDecodeError:
        reason = "it is not UTF-8"
    except json.JSONDecodeError as error:
        reason = f"it is not valid JSON ({error.msg}: column {error.pos + 1})"
    except RecursionError:
        reason = "it is nested too deeply"
    return BadRecordError(reason, line.decode(errors="backslashreplace").rstrip("\n"))


def _as_record(value: Any) -> Record | BadRecordError:
    if isinstance(value, dict):
        return value
    return BadRecordError("it is not a JSON object", json.dumps(value))
