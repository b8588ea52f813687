"""Reads a request's topics from protobuf's wire format, with no message for each feature."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate

import numpy as np

from covey.v1 import cluster_service_pb2 as api
from covey_core.kernels.arrays import Bytes, Floats, copy_bytes
from covey_core.kernels.jit import kernel
from covey_core.limits import LIMITS, check_size
from covey_core.topics import Features, Topic, Topics, checked_topics
from covey_server.rpc.varints import read_varint, tag_of

_FEATURES = tag_of(api.Topic.FEATURES_FIELD_NUMBER)
_TERM = tag_of(api.Feature.TERM_FIELD_NUMBER)
_CACHED_TOPICS, _MAX_CACHED_BYTES = 64, 64 << 10
_WEIGHT_BYTES = 4
_NEWLINE, _SPACE = b"\n "


def read_topics(topics: Sequence[api.Topic]) -> Topics:
    if len(topics) > LIMITS["topics"] + 1:  # One may be "Other", which the core does not count.
        check_size("topics", len(topics), "topics")
    for topic in topics:
        topic.DiscardUnknownFields()
    # Protobuf writes them again, in the one form that the kernel reads.
    data = b"".join([topic.SerializeToString() for topic in topics])
    outlines = tuple((topic.label, len(topic.features)) for topic in topics)
    # The same topics come again with each page, filter and keystroke.
    return (_decode_cached if len(data) <= _MAX_CACHED_BYTES else _decode)(data, outlines)


def _decode(data: bytes, outlines: tuple[tuple[str, int], ...]) -> Topics:
    """`outlines` holds each topic's label and its number of features."""
    edges = [0, *accumulate(count for _, count in outlines)]
    written, weights = _read_features(np.frombuffer(data, np.uint8), edges[-1])
    terms, numbers = str(written.data, "utf-8").split("\n"), weights.tolist()
    return checked_topics(
        Topic(label, Features(terms[start:end], numbers[start:end]))
        for (label, _), start, end in zip(outlines, edges, edges[1:], strict=False)
    )


_decode_cached = lru_cache(_CACHED_TOPICS)(_decode)


@kernel
def _read_features(data: Bytes, count: int) -> tuple[Bytes, Floats]:
    """The terms, one on each line, and the weights."""
    written, weights = np.empty(data.size + 1, np.uint8), np.zeros(count, np.float32)
    weight_bytes, at, used, feature = weights.view(np.uint8), 0, 0, 0
    while at < data.size:
        size, start = read_varint(data, at + 1)
        is_feature, at = data[at] == _FEATURES, start + size
        if is_feature:
            length = 0
            if start < at and data[start] == _TERM:
                length, start = read_varint(data, start + 1)
            for byte in data[start : start + length]:
                written[used], used = _SPACE if byte == _NEWLINE else byte, used + 1
            written[used], used = _NEWLINE, used + 1
            if start + length < at:
                first = at - _WEIGHT_BYTES
                copy_bytes(data, first, _WEIGHT_BYTES, weight_bytes, feature * _WEIGHT_BYTES)
            feature += 1
    return written[:used], weights
