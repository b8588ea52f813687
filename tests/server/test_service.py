"""The four calls, against a real server."""

import time
from pathlib import Path

import grpc
import pytest
from grpc import StatusCode
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

import covey_core
from corpora import topic_corpus, topic_of
from covey import CallError
from covey_core import GoodnessTest, Method, SubsetOptions, VrcaOptions
from covey_core.limits import LIMITS
from servers import Server


def failure(call, *arguments, **options):
    with pytest.raises(CallError) as caught:
        call(*arguments, **options)
    return caught.value


def summary(clusters):
    return [(c.label, c.size, list(c.doc_ids), summary(c.subclusters)) for c in clusters]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"p": 6, "depth": 2, "query": "space", "excluded_labels": ["ice hockey"]},
        {"p": 4, "method": Method.NODES, "test": GoodnessTest.RATIO, "max_nodes": 9, "cutoff": 0},
        {"p": 3, "method": Method.DIRECT, "max_ids_per_cluster": 0, "other_cluster": True},
    ],
)
def test_answers_as_the_core_does(client, index, hits, options):
    ids = [*hits, "nowhere", hits[0], "nulle-part-é"]
    response = client.cluster_subset(ids, **options)
    expected = covey_core.cluster_subset(index, ids, SubsetOptions(**options))
    assert summary(response.clusters) == summary(expected.clusters)
    assert response.unknown_ids == ["nowhere", "nulle-part-é"]
    assert response.index_id == index.info.index_id


def test_no_ids_give_no_clusters(client):
    assert not client.cluster_subset([], p=10).clusters
    assert not client.vrca([], p=10).clusters


def test_assignments_replace_the_lists(client, hits):
    ids = [*hits, "nowhere", "empty"]
    options = {"p": 6, "documents": [{"id": "empty", "text": "!!!"}]}
    listed = client.cluster_subset(ids, **options)
    numbered = client.cluster_subset(ids, assignments=True, **options)
    place = {id: n for n, cluster in enumerate(listed.clusters) for id in cluster.doc_ids}
    assert numbered.assignments == [*map(place.get, hits), -1, -2]
    assert [c.size for c in numbered.clusters] == [c.size for c in listed.clusters]
    assert not any([numbered.unknown_ids, numbered.unclustered_ids, numbered.clusters[0].doc_ids])


def test_a_million_ids_give_true_sizes_and_few_ids(client, corpus):
    ids = [corpus[n % len(corpus)].id for n in range(LIMITS["doc_ids"])]
    clusters = client.cluster_subset(ids, p=6, max_ids_per_cluster=10).clusters
    assert sum(cluster.size for cluster in clusters) == len(corpus)
    assert [len(cluster.doc_ids) for cluster in clusters] == [10] * 6


def test_vrca_answers_as_the_core_does(client, index, corpus, hits):
    response = client.vrca(hits, p=6, max_features=5)
    expected = covey_core.vrca(index, hits, VrcaOptions(p=6, max_features=5))
    assert summary(response.clusters) == summary(expected.clusters)
    assert all(0 < len(cluster.features) <= 5 for cluster in response.clusters)
    whole = client.vrca(whole_corpus=True, p=6)
    listed = [id for cluster in whole.clusters for id in cluster.doc_ids]
    assert sorted([*listed, *whole.unclustered_ids]) == sorted(each.id for each in corpus)


def test_browse_gathers_and_scatters(client, corpus):
    top = client.browse(p=6).clusters
    assert sum(cluster.size for cluster in top) == len(corpus)
    assert all(len(cluster.doc_ids) == 10 for cluster in top)
    inner = client.browse([top[0].token, top[2].token], p=3).clusters
    assert sum(cluster.size for cluster in inner) == top[0].size + top[2].size
    assert failure(client.browse, ["forged"]).code is StatusCode.INVALID_ARGUMENT


def test_describes_the_index(client, index):
    described = client.describe_index()
    assert (described.index, described.indexes) == ("topics", ["topics"])
    assert (described.index_id, described.document_count) == (index.info.index_id, 1200)
    assert described.size_bytes == index.path.stat().st_size
    assert described.build_time.seconds == int(index.info.built_at)
    assert (dict(described.limits), dict(described.settings)) == (LIMITS, index.info.settings)


@pytest.mark.parametrize(
    ("options", "reason", "details"),
    [
        ({"p": 101}, "P_OUT_OF_RANGE", {"field": "p", "value": "101", "max": "100"}),
        ({"max_nodes": 0}, "MAX_NODES_OUT_OF_RANGE", {"min": "1"}),
        ({"method": 9}, "METHOD_OUT_OF_RANGE", {"value": "9", "max": "3"}),
        ({"depth": -1}, "DEPTH_OUT_OF_RANGE", {"value": "-1"}),
        ({"max_ids_per_cluster": -1, "assignments": True}, "MAX_IDS_PER_CLUSTER_OUT_OF_RANGE", {}),
        ({"doc_ids": ["a", "b" * 4097]}, "ID_BYTES_OVER_LIMIT", {"field": "doc_ids[1]"}),
    ],
)
def test_errors_name_the_field_value_and_limit(client, options, reason, details):
    error = failure(client.cluster_subset, **{"doc_ids": ["a"]} | options)
    assert (error.code, error.reason) == (StatusCode.INVALID_ARGUMENT, reason)
    assert details.items() <= error.details.items()
    assert error.details["field"] in error.message


def test_whole_corpus_excludes_ids(client):
    assert failure(client.vrca, ["a"], whole_corpus=True).reason == "WHOLE_CORPUS_CONFLICT"


def test_a_huge_value_still_fits_in_the_error(client):
    error = failure(client.cluster_subset, ["a"], index="語" * 100_000)
    assert (error.code, error.reason) == (StatusCode.NOT_FOUND, "INDEX_NOT_FOUND")


def test_health_and_reflection(server):
    assert server.health() == server.health("covey.v1.ClusterService") == "SERVING"
    assert server.is_ready()
    with grpc.insecure_channel(server.address) as channel:
        reflected = ProtoReflectionDescriptorDatabase(channel)
        assert "covey.v1.ClusterService" in reflected.get_services()
        assert reflected.FindFileContainingSymbol("covey.v1.Cluster").package == "covey.v1"


def test_metrics_count_calls_stages_and_ids(server, client, index, hits):
    rpc = {"rpc": "ClusterSubset"}
    expected = [
        ("covey_requests_total", rpc | {"code": "OK"}, 1),
        ("covey_request_duration_seconds_count", rpc | {"code": "INVALID_ARGUMENT"}, 1),
        ("covey_request_duration_seconds_bucket", rpc | {"le": "50.0"}, 2),
        ("covey_queue_duration_seconds_count", rpc, 2),
        ("covey_stage_duration_seconds_count", rpc, 5),
        ("covey_request_size_bytes_bucket", rpc | {"le": "256.0"}, 1),
        ("covey_request_ids_sum", rpc, 92),
        ("covey_ids_total", {"index": "topics"}, 92),
        ("covey_unknown_ids_total", {"index": "topics"}, 2),
    ]
    before = [server.metric(name, **labels) for name, labels, _ in expected]
    client.cluster_subset([*hits, "x", "y"])
    failure(client.cluster_subset, p=-1)
    for (name, labels, rise), old in zip(expected, before, strict=True):
        assert server.metric(name, **labels) - old == rise, name
    assert server.metric("covey_index_info", index_id=index.info.index_id) == 1
    assert 0 < server.metric("covey_index_age_seconds") <= time.time() - index.info.built_at


def test_several_indexes(index, newer_index, client, hits):
    with Server(index.path, newer_index.path, "--allow-browse") as server, server.client() as both:
        for each in (index, newer_index):
            assert both.cluster_subset(hits, index=each.path.stem).index_id == each.info.index_id
        assert both.describe_index(index="newer").indexes == ["topics", "newer"]
        unnamed = failure(both.cluster_subset, hits)
        assert (unnamed.reason, unnamed.details["allowed"]) == ("INDEX_REQUIRED", "topics, newer")

        token = client.browse().clusters[0].token
        assert both.browse([token], index="topics") == client.browse([token])
        assert failure(both.browse, [token], index="newer").code is StatusCode.FAILED_PRECONDITION


def test_inline_documents_without_an_index_or_browsing():
    documents = [each._asdict() for each in topic_corpus(60, topics=("space", "opera"))]
    with Server("--log-calls") as server, server.client() as client:
        for call in (client.cluster_subset, client.vrca):
            response = call(documents=documents, p=2, query="launch", request_id="r-17")
            assert [len({*map(topic_of, c.doc_ids)}) for c in response.clusters] == [1, 1]
            assert response.index_id == ""
        assert client.describe_index().limits["documents"] == LIMITS["documents"]
        assert failure(client.browse).code is StatusCode.PERMISSION_DENIED
        assert failure(client.vrca, whole_corpus=True).code is StatusCode.PERMISSION_DENIED
        assert failure(client.cluster_subset, documents=documents[:1] * 2).reason

        with grpc.insecure_channel(server.address) as channel:
            trace = [("traceparent", f"00-{'ab' * 16}-{'cd' * 8}-01")]
            channel.unary_unary("/covey.v1.ClusterService/DescribeIndex")(b"", 30, trace)
        calls = server.events("call")
        assert (calls[0]["request_id"], calls[0]["code"]) == ("r-17", "OK")
        assert calls[-1]["trace_id"] == "ab" * 16
        assert not any(word in server.log() for word in ("space", "launch"))


def test_the_docs_state_every_limit():
    page = (Path(__file__).parents[2] / "docs/api.md").read_text(encoding="utf-8")
    assert [name for name, limit in LIMITS.items() if f"`{name}` | {limit:,} |" not in page] == []
