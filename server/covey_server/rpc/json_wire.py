"""Between protobuf's JSON and its bytes, for any field that the API has or gains.

`json_format` spends microseconds of Python on each value, so lists go around it. The tests
hold both directions to what it would give.
"""

from codecs import BOM_UTF8
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

import msgspec
import numpy as np
from google.protobuf import json_format
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from covey.v1 import cluster_service_pb2 as api
from covey_core.errors import RequestError
from covey_core.kernels.arrays import Bytes
from covey_core.kernels.jit import kernel
from covey_core.limits import LIMITS, check_size
from covey_server.metrics.calls import SERVICE

_REQUESTS = {method.name: GetMessageClass(method.input_type) for method in SERVICE.methods}
_RESPONSES = {method.name: GetMessageClass(method.output_type) for method in SERVICE.methods}
_QUOTE, _BACKSLASH, _COMMA, _BRACKET, _BRACE = b'"\\,[{'


def read_request(rpc: str, text: bytes) -> bytes:
    # Count before parsing, as millions of empty objects would take gigabytes.
    values = _count_values(np.frombuffer(text, np.uint8))
    check_size("The request", values, "json_values", "values")
    request = _REQUESTS[rpc]()
    try:
        fields = msgspec.json.decode(text.removeprefix(BOM_UTF8) or b"{}", type=dict[str, Any])
        _take_lists(fields, request)
        json_format.ParseDict(fields, request)
    except RequestError:
        raise
    except (ValueError, TypeError, RecursionError, json_format.ParseError) as error:
        message = f"The body is not a {request.DESCRIPTOR.name} in JSON: {error}"
        raise RequestError(message, "MALFORMED_REQUEST") from None
    return request.SerializeToString()


def write_response(rpc: str, data: bytes) -> bytes:
    return msgspec.json.encode(_plain(_RESPONSES[rpc].FromString(data)))


def _take_lists(fields: dict[str, Any], request: Message) -> None:
    """Check the lists' lengths, and move them from `fields` to `request`."""
    descriptor = request.DESCRIPTOR
    for name in [name for name, value in fields.items() if isinstance(value, list)]:
        field = descriptor.fields_by_camelcase_name.get(name) or descriptor.fields_by_name.get(name)
        if not (field and field.is_repeated):
            continue
        if field.name in LIMITS:
            check_size(field.name, len(fields[name]), field.name)
        if field.type == field.TYPE_STRING:
            try:
                getattr(request, field.name).extend(fields.pop(name))
            except TypeError:
                raise TypeError(f"{name} takes only strings. Put numbers in quotes.") from None
        else:
            # What the constructor refuses is left for `json_format` to convert or to explain.
            with suppress(ValueError, TypeError):
                request.MergeFrom(type(request)(**{field.name: fields[name]}))
                del fields[name]


def _plain(message: Message) -> dict[str, Any]:
    plain = {}
    for field, value in message.ListFields():
        name, convert = _writer(field)
        plain[name] = convert(value) if convert else value
    return plain


def _plain_features(features: Sequence[api.Feature]) -> list[dict[str, Any]]:
    """An answer can have thousands, so they are read column by column."""
    features = features[:]
    terms, weights = [f.term for f in features], _fewest_digits([f.weight for f in features])
    if not (all(terms) and all(weights)):  # JSON leaves out what is empty.
        return list(map(_plain, features))
    return [{"term": term, "weight": weight} for term, weight in zip(terms, weights, strict=True)]


def _fewest_digits(numbers: list[float]) -> list[float]:
    """The shortest decimals that give these 32-bit floats."""
    return list(map(float, map(str, np.array(numbers, np.float32))))


@cache
def _writer(field: Any) -> tuple[str, Callable[[Any], Any] | None]:
    """A field's name in JSON, and what turns its value into JSON's, if anything has to."""
    if field.type in (field.TYPE_STRING, field.TYPE_BOOL, field.TYPE_INT32, field.TYPE_SINT32):
        return field.json_name, (lambda values: values[:]) if field.is_repeated else None
    if field.type == field.TYPE_FLOAT and not field.is_repeated:
        return field.json_name, lambda number: _fewest_digits([number])[0]
    if field.message_type is api.Feature.DESCRIPTOR:
        return field.json_name, _plain_features
    if field.message_type in SERVICE.file.message_types_by_name.values() and field.is_repeated:
        return field.json_name, lambda messages: [_plain(message) for message in messages]
    holder = GetMessageClass(field.containing_type)
    return field.json_name, lambda value: json_format.MessageToDict(holder(**{field.name: value}))[
        field.json_name
    ]


@kernel
def _count_values(text: Bytes) -> int:
    """About how many values the text holds: its commas and opening brackets outside strings."""
    count, in_string, is_escaped = 0, False, False
    for byte in text:
        if in_string:
            in_string = is_escaped or byte != _QUOTE
            is_escaped = not is_escaped and byte == _BACKSLASH
        else:
            in_string = byte == _QUOTE
            count += (byte == _COMMA) | (byte == _BRACKET) | (byte == _BRACE)
    return count
