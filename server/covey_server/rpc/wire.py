"""Finds a request's ids in protobuf's wire format, without making a Python string of any.

Protobuf itself reads every other field.
"""

import numpy as np
from google.protobuf.message import DecodeError, Message

from covey.v1 import cluster_service_pb2 as api
from covey_core.errors import RequestError
from covey_core.kernels.arrays import Bytes, Longs, frozen
from covey_core.kernels.jit import inlined, kernel
from covey_core.kernels.strings import Strings
from covey_core.limits import LIMITS, check_size
from covey_server.rpc.varints import (
    DELIMITED,
    FIXED32,
    FIXED64,
    GROUP_END,
    GROUP_START,
    VARINT,
    read_varint,
    tag_of,
)

_MAX_IDS = LIMITS["doc_ids"]
_DOCUMENTS_FIELD = api.ClusterSubsetRequest.DOCUMENTS_FIELD_NUMBER
_EXCLUDED_FIELD = api.ClusterSubsetRequest.EXCLUDED_LABELS_FIELD_NUMBER
_TOPICS_FIELD = api.ClusterSubsetRequest.TOPICS_FIELD_NUMBER
_FIRST_FIELD = tag_of(1)


def parse[Parsed: Message](kind: type[Parsed], data: bytes) -> Parsed:
    try:
        return kind.FromString(data)
    except DecodeError:
        raise malformed(kind) from None


def split_request(kind: type[Message], data: bytes) -> tuple[Strings, bytes]:
    """The strings of the first field (ids or tokens), and the rest, which must still be parsed."""
    buffer = np.frombuffer(data, np.uint8)
    starts, ends, checked, count, documents, labels, topic_bytes = _scan(buffer)
    if checked < 0:
        raise malformed(kind)
    # Count before parsing, as millions of empty entries would take gigabytes.
    if kind is api.BrowseRequest:
        check_size("tokens", count, "tokens")
    else:
        check_size("doc_ids", count, "doc_ids")
        check_size("documents", documents, "documents")
    check_size("excluded_labels", labels, "excluded_labels")
    check_size("topics", topic_bytes, "topics_bytes", "bytes")
    return Strings(buffer, frozen(starts), frozen(ends)), data[checked:]


def malformed(kind: type[Message]) -> RequestError:
    message = f"The request is not a valid {kind.__name__}, or a string in it is not UTF-8."
    return RequestError(message, "MALFORMED_REQUEST")


@inlined
def _count_high_bytes(data: Bytes, end: int) -> int:
    count = 0
    for at in range(np.uint64(end)):
        count += int(data[at] >= 0x80)
    return count


@kernel
def _scan(data: Bytes) -> tuple[Longs, Longs, int, int, int, int, int]:
    """Find the first field's strings, and measure them and the other lists.

    Most messages open with their ids. If those are all ASCII, they are valid UTF-8, and `checked`
    is where they end. Protobuf then parses only what follows. -1 means a broken message.
    """
    starts = np.empty(min(data.size // 2, _MAX_IDS), np.int64)
    ends = np.empty_like(starts)
    at = checked = long_headers = count = documents = labels = topic_bytes = group_depth = 0
    while at < data.size:
        field_start = at
        tag, at = read_varint(data, at)
        kind = tag & 7
        if kind == DELIMITED:
            size, start = read_varint(data, at)
            at = start + size if 0 <= size <= data.size else data.size + 1
            if at > data.size or group_depth:
                continue
            if tag == _FIRST_FIELD:
                if count < starts.size:
                    starts[count], ends[count] = start, at
                count += 1
                if checked == field_start >= start - 3:
                    checked, long_headers = at, long_headers + start - field_start - 2
            documents += tag >> 3 == _DOCUMENTS_FIELD
            labels += tag >> 3 == _EXCLUDED_FIELD
            topic_bytes += (at - field_start) * (tag >> 3 == _TOPICS_FIELD)
        elif kind == VARINT:
            _, at = read_varint(data, at)
        elif kind == FIXED64 or kind == FIXED32:  # noqa: SIM109
            at += 8 if kind == FIXED64 else 4
        else:
            group_depth += (kind == GROUP_START) - (kind == GROUP_END)
    # The header of a string of 128 bytes or more has one byte over 0x7F. Any further such byte is
    # inside a string, which protobuf must then check as UTF-8.
    if _count_high_bytes(data, checked) > long_headers:
        checked = 0
    checked = checked if at == data.size else -1
    return starts[:count], ends[:count], checked, count, documents, labels, topic_bytes
