"""Writes an answer in protobuf's wire format, with no Python object for any id, word or cluster."""

from functools import lru_cache

import numpy as np

from covey.v1 import cluster_service_pb2 as api
from covey_core.answer import Answer, Level
from covey_core.errors import RequestError
from covey_core.kernels.arrays import Bytes, Floats, Ints, Ragged, copy_bytes, offsets_of
from covey_core.kernels.jit import inlined, kernel, wide
from covey_core.kernels.strings import Strings
from covey_core.kernels.text_lists import TextLists, has_text, text_size
from covey_server.rpc.varints import (
    FIXED32,
    VARINT,
    delimited_size,
    tag_of,
    write_header,
    write_varint,
)

# The responses of the three clustering calls number their fields alike.
_CLUSTERS = tag_of(api.ClusterSubsetResponse.CLUSTERS_FIELD_NUMBER)
_UNKNOWN_IDS = tag_of(api.ClusterSubsetResponse.UNKNOWN_IDS_FIELD_NUMBER)
_UNCLUSTERED_IDS = tag_of(api.ClusterSubsetResponse.UNCLUSTERED_IDS_FIELD_NUMBER)
_ASSIGNMENTS = tag_of(api.ClusterSubsetResponse.ASSIGNMENTS_FIELD_NUMBER)

_DOC_IDS = tag_of(api.Cluster.DOC_IDS_FIELD_NUMBER)
_SIZE = tag_of(api.Cluster.SIZE_FIELD_NUMBER, VARINT)
_LABEL = tag_of(api.Cluster.LABEL_FIELD_NUMBER)
_TERMS = tag_of(api.Cluster.TERMS_FIELD_NUMBER)
_EXEMPLARS = tag_of(api.Cluster.EXEMPLARS_FIELD_NUMBER)
_COHESION = tag_of(api.Cluster.COHESION_FIELD_NUMBER, FIXED32)
_SUBCLUSTERS = tag_of(api.Cluster.SUBCLUSTERS_FIELD_NUMBER)
_TOKEN = tag_of(api.Cluster.TOKEN_FIELD_NUMBER)
_FEATURES = tag_of(api.Cluster.FEATURES_FIELD_NUMBER)
_OTHER = tag_of(api.Cluster.OTHER_FIELD_NUMBER, VARINT)
_COVERAGE = tag_of(api.Cluster.COVERAGE_FIELD_NUMBER, FIXED32)
_ID, _TITLE = tag_of(api.Exemplar.ID_FIELD_NUMBER), tag_of(api.Exemplar.TITLE_FIELD_NUMBER)
_TERM = tag_of(api.Feature.TERM_FIELD_NUMBER)
_WEIGHT = tag_of(api.Feature.WEIGHT_FIELD_NUMBER, FIXED32)

_MAX_RESPONSE_BYTES = 2**31 - 1
_FLOAT_BYTES, _MAX_VARINT_BYTES = 4, 5
_GROWTH = 3
"""Tags and lengths make a level's texts and numbers at most so many times as large.

Kernels check no bounds. The worst case is an exemplar with no id or title, whose 2 bytes become 6.
"""
_NO_SUBCLUSTERS = Ragged(np.zeros(1, np.int64), np.empty(0, np.uint8))


def write(answer: Answer, assignments: bool) -> bytes:
    (top, has_other, lower, counts), ids = answer.outline, answer.ids
    subclusters = _NO_SUBCLUSTERS
    if lower:
        offsets, packed = _pack_clusters(_SUBCLUSTERS, lower, False, ids, _NO_SUBCLUSTERS)
        subclusters = Ragged(offsets[offsets_of(counts)], packed)
    # Fields may come in any order, so their encodings laid end to end are one message.
    clusters = _pack_clusters(_CLUSTERS, top, has_other, ids, subclusters).values
    fields = [clusters.data, _index_field(answer.index_id)]
    if assignments:
        fields.append(_pack_signed(_ASSIGNMENTS, answer.assignments).data)
    else:
        for tag, chosen in ((_UNKNOWN_IDS, answer.unknown), (_UNCLUSTERED_IDS, answer.unclustered)):
            if chosen.size:
                fields.append(_pack_ids(tag, ids, chosen).data)
    if (size := sum(map(len, fields))) > _MAX_RESPONSE_BYTES:
        message = f"The answer would take {size:,} bytes, over protobuf's 2 GiB. List fewer ids."
        raise RequestError(message, "RESPONSE_TOO_LARGE", field="max_ids_per_cluster", value=size)
    return b"".join(fields)


@lru_cache
def _index_field(index_id: str) -> memoryview:
    return memoryview(api.ClusterSubsetResponse(index_id=index_id).SerializeToString())


@kernel
def _pack_clusters(
    tag: int, level: Level, has_other: bool, ids: Strings, subclusters: Ragged
) -> Ragged:
    """A row for each cluster. `subclusters` has rows of packed ones for the first clusters."""
    count, summaries = level.sizes.size, _pack_summaries(level, has_other)
    sizes, offsets, first = np.empty(count, np.int64), np.zeros(count + 1, np.int64), 0
    for i, listed in enumerate(level.member_counts):
        sizes[i] = _ids_size(ids, level.members[first : first + listed])
        sizes[i] += _row_size(summaries, i) + _row_size(subclusters, i)
        offsets[i + 1], first = offsets[i] + delimited_size(sizes[i]), first + listed
    out, first = np.empty(offsets[-1], np.uint8), 0
    for i, listed in enumerate(level.member_counts):
        at = write_header(tag, sizes[i], out, offsets[i])
        at = _write_ids(_DOC_IDS, ids, level.members[first : first + listed], out, at)
        for rows in (summaries, subclusters):
            if _row_size(rows, i):
                at = copy_bytes(rows.values, rows.offsets[i], _row_size(rows, i), out, at)
        first += listed
    return Ragged(offsets, out)


@kernel
def _pack_summaries(level: Level, has_other: bool) -> Ragged:
    """A row for each cluster, with every field but its ids and subclusters."""
    count, weights = level.sizes.size, level.feature_weights
    text_bytes = level.labels.size + level.terms.size + level.tokens.size + level.exemplars.size
    room = text_bytes + level.feature_terms.size + _FLOAT_BYTES * (weights.size + 2 * count)
    offsets, out = np.zeros(count + 1, np.int64), np.empty(_GROWTH * room, np.uint8)
    at = label = term = token = exemplar = feature = weight = 0  # How far each column is read.
    for i, size in enumerate(level.sizes):
        at = _write_number(_SIZE, size, out, at)
        at = _write_number(_OTHER, has_other and i == count - 1, out, at)
        at = _write_float(_COHESION, level.cohesions, i, out, at)
        at = _write_float(_COVERAGE, level.coverages, i, out, at)
        label, at = _write_list(_LABEL, level.labels, label, out, at)
        term, at = _write_list(_TERMS, level.terms, term, out, at)
        token, at = _write_list(_TOKEN, level.tokens, token, out, at)
        exemplar, at = _write_exemplars(level.exemplars, exemplar, out, at)
        while has_text(level.feature_terms, feature):
            term_size = delimited_size(text_size(level.feature_terms, feature))
            at = write_header(_FEATURES, term_size + 1 + _FLOAT_BYTES, out, at)
            feature, at = _write_text(_TERM, level.feature_terms, feature, out, at)
            weight, at = weight + 1, _write_float(_WEIGHT, weights, weight, out, at)
        offsets[i + 1], feature = at, feature + 1
    return Ragged(offsets, out)


@kernel
def _pack_ids(tag: int, ids: Strings, chosen: Ints) -> Bytes:
    out = np.empty(_ids_size(ids, chosen), np.uint8)
    _write_ids(tag, ids, chosen, out, 0)
    return out


@kernel
def _pack_signed(tag: int, numbers: Ints) -> Bytes:
    """A packed sint32 field. Its header goes just before the numbers, once their size is known."""
    start = at = 1 + _MAX_VARINT_BYTES
    out = np.empty(start + _MAX_VARINT_BYTES * numbers.size, np.uint8)
    for number in numbers:
        at = write_varint(2 * number if number >= 0 else -2 * number - 1, out, at)
    first = at - delimited_size(at - start)
    write_header(tag, at - start, out, first)
    return out[first:at]


@inlined
def _row_size(rows: Ragged, i: int) -> int:
    return int(rows.offsets[i + 1] - rows.offsets[i]) if i + 1 < rows.offsets.size else 0


@inlined
def _ids_size(ids: Strings, chosen: Ints) -> int:
    size = 0
    for i in chosen:
        size += delimited_size(ids.ends[np.uint64(i)] - ids.starts[np.uint64(i)])
    return size


@inlined
def _write_ids(tag: int, ids: Strings, chosen: Ints, out: Bytes, at: int) -> int:
    for i in chosen:
        start, size = ids.starts[np.uint64(i)], ids.ends[np.uint64(i)] - ids.starts[np.uint64(i)]
        at = copy_bytes(ids.data, start, size, out, write_header(tag, size, out, at))
    return at


@inlined
def _write_number(tag: int, number: int, out: Bytes, at: int) -> int:
    return write_header(tag, wide(number), out, at) if number else at


@inlined
def _write_float(tag: int, numbers: Floats, i: int, out: Bytes, at: int) -> int:
    out[at], bits = tag, np.float32(numbers[i]).view(np.uint32)
    for byte in range(_FLOAT_BYTES):
        out[at + 1 + byte] = bits >> 8 * byte & 0xFF
    return at + 1 + _FLOAT_BYTES


# These three take where to read and to write, and return where each has got to.


@inlined
def _write_text(tag: int, texts: TextLists, start: int, out: Bytes, at: int) -> tuple[int, int]:
    size = text_size(texts, start)
    return start + size + 1, copy_bytes(texts, start, size, out, write_header(tag, size, out, at))


@inlined
def _write_list(tag: int, texts: TextLists, start: int, out: Bytes, at: int) -> tuple[int, int]:
    while has_text(texts, start):
        start, at = _write_text(tag, texts, start, out, at)
    return start + 1, at


@inlined
def _write_exemplars(texts: TextLists, start: int, out: Bytes, at: int) -> tuple[int, int]:
    while has_text(texts, start):
        id_size = text_size(texts, start)
        title_size = text_size(texts, start + id_size + 1)
        at = write_header(_EXEMPLARS, delimited_size(id_size) + delimited_size(title_size), out, at)
        for tag in (_ID, _TITLE):
            start, at = _write_text(tag, texts, start, out, at)
    return start + 1, at
