"""The kernels that read and write the wire format, against protobuf itself."""

import random

import numpy as np
import pytest
from google.protobuf.message import DecodeError
from hypothesis import given
from hypothesis import strategies as st

from covey.v1 import cluster_service_pb2 as api
from covey_core.answer import Answer, Level, Outline
from covey_core.errors import RequestError
from covey_core.kernels.strings import Strings
from covey_core.kernels.text_lists import join_lists
from covey_server.rpc import responses, wire
from covey_server.rpc.topics import read_topics

Request = api.ClusterSubsetRequest

texts = st.one_of(
    st.text("abc/-", max_size=12),
    st.text(max_size=5),
    st.sampled_from([127, 128, 16_383, 16_384]).map(lambda size: "x" * size),
)
requests = st.builds(
    Request,
    doc_ids=st.lists(texts, max_size=8),
    p=st.integers(-(2**31), 2**31 - 1),
    query=texts,
    documents=st.lists(st.builds(api.Document, id=texts, text=texts), max_size=2),
)


def read(kind, data):
    ids, rest = wire.split_request(kind, data)
    return ids, wire.parse(kind, rest)


def assert_reads_as_protobuf_does(data):
    try:
        expected = Request.FromString(data)
    except DecodeError:
        with pytest.raises(RequestError, match="not a valid ClusterSubsetRequest"):
            read(Request, data)
        return False
    ids, rest = read(Request, data)
    assert ids.decode() == list(expected.doc_ids), data
    for message in (expected, rest):
        message.ClearField("doc_ids")
    assert rest == expected, data
    return True


@given(st.lists(requests, max_size=3))
def test_reads_fields_in_any_order(parts):
    assert assert_reads_as_protobuf_does(b"".join(part.SerializeToString() for part in parts))


def test_agrees_with_protobuf_on_damaged_and_unusual_messages():
    rng = random.Random(0)
    pieces = [
        *(b"\x0a\x01a", b"\x0a\x00", b"\x0a\x02\xc3\xa9", b"\x0a\x01\xff", b"\x0a\x03\xed\xa0\x80"),
        *(b"\x8a\x00\x01b", b"\x0a\x81\x00c", b"\x0a\x81\x80\x80\x80\x80\x00d", b"\x08\x05"),
        *(b"\x0b", b"\x0c", b"\xa3\x01", b"\xa4\x01", b"\x0d1234", b"\x0912345678", b"\x10\x07"),
        *(b"\x0a" + b"\xff" * 9 + b"\x01", b"\x3a\x03\x0a\x01e", b"\x00", b"\x0e", b"\x80" * 11),
    ]
    valid = 0
    for _ in range(20_000):
        data = bytearray(b"".join(rng.choices(pieces, k=rng.randrange(5))))
        if data and rng.random() < 0.3:
            data[rng.randrange(len(data))] = rng.randrange(256)
        valid += assert_reads_as_protobuf_does(bytes(data[: rng.choice([None, None, -1])]))
    assert 2000 < valid < 18_000


@pytest.mark.parametrize(
    ("kind", "entry", "count", "reason"),
    [
        (Request, b"\x0a\x00", 1_000_001, "DOC_IDS_OVER_LIMIT"),
        (api.VrcaRequest, b"\x3a\x00", 10_001, "DOCUMENTS_OVER_LIMIT"),
        (api.BrowseRequest, b"\x4a\x00", 1001, "EXCLUDED_LABELS_OVER_LIMIT"),
        (api.BrowseRequest, b"\x0a\x00", 101, "TOKENS_OVER_LIMIT"),
    ],
)
def test_counts_entries_before_parsing(kind, entry, count, reason):
    wire.split_request(kind, entry * (count - 1))
    with pytest.raises(RequestError) as caught:
        wire.split_request(kind, entry * count)
    assert (caught.value.reason, caught.value.details["value"]) == (reason, str(count))


fractions = st.floats(0, 1, width=32)


def clusters(ids, subclusters):
    """As the arguments of their messages."""
    cluster = {
        "doc_ids": st.lists(st.sampled_from(ids)),
        "size": st.integers(0, 2**31 - 1),
        "label": texts,
        "terms": st.lists(texts, max_size=2),
        "exemplars": st.lists(st.fixed_dictionaries({"id": texts, "title": texts}), max_size=2),
        "cohesion": fractions,
        "coverage": fractions,
        "token": texts,
        "features": st.lists(
            st.fixed_dictionaries({"term": texts, "weight": fractions}), max_size=2
        ),
        "subclusters": subclusters,
    }
    return st.lists(st.fixed_dictionaries(cluster), max_size=3)


def level_of(clusters, ids):
    return Level(
        join_lists([c["label"]] for c in clusters),
        join_lists(c["terms"] for c in clusters),
        join_lists([e[key] for e in c["exemplars"] for key in ("id", "title")] for c in clusters),
        np.array([c["cohesion"] for c in clusters], np.float32),
        np.array([c["coverage"] for c in clusters], np.float32),
        np.empty((0, 0, 0), np.int32),
        np.array([c["size"] for c in clusters], np.int32),
        np.array([len(c["doc_ids"]) for c in clusters], np.int32),
        np.array([ids.index(id) for c in clusters for id in c["doc_ids"]], np.int32),
        join_lists([c["token"]] for c in clusters),
        join_lists([f["term"] for f in c["features"]] for c in clusters),
        np.array([f["weight"] for c in clusters for f in c["features"]], np.float32),
    )


@st.composite
def answers(draw):
    """An answer, and its clusters as protobuf makes them."""
    ids = draw(st.lists(texts, min_size=1, max_size=8))
    positions = st.lists(st.integers(0, len(ids) - 1)).map(lambda p: np.array(p, np.int32))
    top = divided = draw(clusters(ids, clusters(ids, st.just([]))))
    if has_other := bool(top) and draw(st.booleans()):
        top[-1] |= {"other": True, "subclusters": []}
        divided = top[:-1]
    parts = [part for cluster in top for part in cluster["subclusters"]]
    counts = [len(cluster["subclusters"]) for cluster in divided]
    outline = Outline(
        level_of(top, ids), has_other, level_of(parts, ids) if parts else None, counts
    )
    numbers = np.array(draw(st.lists(st.integers(-2, 2**31 - 1))), np.int32)
    answer = Answer(
        outline, draw(texts), Strings.of(ids), numbers, draw(positions), draw(positions)
    )
    return answer, [api.Cluster(**cluster) for cluster in top]


def as_message(cluster):
    names = ("doc_ids", "size", "label", "terms", "cohesion", "coverage", "token", "other")
    return api.Cluster(
        **{name: getattr(cluster, name) for name in names},
        exemplars=[each._asdict() for each in cluster.exemplars],
        features=[each._asdict() for each in cluster.features],
        subclusters=map(as_message, cluster.subclusters),
    )


@given(answers())
def test_python_reads_the_columns_as_clusters(case):
    answer, messages = case
    assert list(map(as_message, answer.clusters)) == messages


@given(answers())
def test_writes_what_protobuf_would(case):
    answer, messages = case
    common = {"clusters": messages, "index_id": answer.index_id}
    lists = {"unknown_ids": answer.unknown_ids, "unclustered_ids": answer.unclustered_ids}
    for kind in (api.ClusterSubsetResponse, api.VrcaResponse):
        assert kind.FromString(responses.write(answer, False)) == kind(**common, **lists)
        numbered = kind(**common, assignments=answer.assignments.tolist())
        assert kind.FromString(responses.write(answer, True)) == numbered
    browsed = api.BrowseResponse.FromString(responses.write(answer, False))
    browsed.DiscardUnknownFields()
    assert browsed == api.BrowseResponse(**common)


@given(st.lists(st.tuples(texts, st.lists(st.tuples(texts, st.floats(0, 9, width=32))))))
def test_reads_topics_as_protobuf_would(topics):
    messages = [
        api.Topic(label=label, features=[api.Feature(term=t, weight=w) for t, w in features])
        for label, features in topics
    ]
    for message in (*messages, *(feature for each in messages for feature in each.features)):
        message.MergeFromString(b"\x7a\x03new")  # A field of some later version.
    expected = [(label, [(t.replace("\n", " "), w) for t, w in own]) for label, own in topics]
    assert [(label, list(features)) for label, features in read_topics(messages)] == expected
