"""Reads a clustering request into the core's terms. The core's options check their own ranges."""

from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from typing import Any

from google.protobuf.message import Message

from covey_core.errors import RequestError
from covey_core.hits.documents import Documents
from covey_core.kernels.strings import Strings
from covey_core.options import GoodnessTest, Method, Options
from covey_server.admission.calls import QUICK_TEXT_BYTES, Call, Lane
from covey_server.rpc import wire
from covey_server.rpc.topics import read_topics

_ENUMS: dict[str, type[IntEnum]] = {"test": GoodnessTest, "method": Method}
_CACHED_REQUESTS = 256
_MAX_CACHED_BYTES = 128


@dataclass(frozen=True, slots=True)
class Request[Kind: Options]:
    """All of a request but its ids or tokens."""

    options: Kind
    index: str
    documents: Documents
    assignments: bool
    whole_corpus: bool
    numbers: tuple[tuple[str, int], ...]
    """The options that are set to a number or flag."""


def read[Kind: Options](
    message: type[Message], options: type[Kind], data: bytes, call: Call
) -> tuple[Strings, Request[Kind]]:
    strings, rest = wire.split_request(message, data)
    if len(rest) > QUICK_TEXT_BYTES:
        call.require(Lane.SHARED)
    # Most calls repeat the options of an earlier one.
    translate: Any = _translate_cached if len(rest) <= _MAX_CACHED_BYTES else _translate
    request = translate(message, options, rest)
    # Calls that agree in these take about equally long.
    call.classify(call.rpc, request.numbers, strings.size.bit_length(), len(rest).bit_length())
    return strings, request


def check_whole_corpus(request: Request[Any], ids: Strings) -> None:
    given = {
        "doc_ids": ids.size,
        "documents": request.documents,
        "assignments": request.assignments,
    }
    for field, value in given.items():
        if value:
            message = f"whole_corpus excludes {field}. Omit one of them."
            raise RequestError(message, "WHOLE_CORPUS_CONFLICT", field=field)


def _translate[Kind: Options](
    message: type[Message], options: type[Kind], data: bytes
) -> Request[Kind]:
    """A field that is set becomes the option of that name. The rest keep the core's defaults."""
    parsed = wire.parse(message, data)
    fields: dict[str, Any] = {
        field.name: tuple(value) if field.is_repeated else value
        for field, value in parsed.ListFields()
        if field.number > 1
    }
    index, whole_corpus = fields.pop("index", ""), fields.pop("whole_corpus", False)
    documents = Documents.of(fields.pop("documents", ()))
    if "topics" in fields:
        fields["topics"] = read_topics(fields["topics"])
    if assignments := fields.pop("assignments", False):
        # Assignments replace the lists of ids. Keep a negative count, for the core to refuse.
        fields["max_ids_per_cluster"] = min(fields.get("max_ids_per_cluster", 0), 0)
    fields |= {name: _member(name, fields[name]) for name in _ENUMS if name in fields}
    numbers = tuple(pair for pair in fields.items() if isinstance(pair[1], int))
    return Request(options(**fields), index, documents, assignments, whole_corpus, numbers)


_translate_cached = lru_cache(_CACHED_REQUESTS)(_translate)


def _member(field: str, number: int) -> Any:
    try:
        return _ENUMS[field](number)
    except ValueError:
        allowed = ", ".join(f"{member.value} ({member.name})" for member in _ENUMS[field])
        raise RequestError(
            f"{field} is {number}, but must be one of {allowed}. Omit it to use the default.",
            f"{field.upper()}_OUT_OF_RANGE",
            field=field,
            value=number,
            min=0,
            max=max(_ENUMS[field]).value,
        ) from None
