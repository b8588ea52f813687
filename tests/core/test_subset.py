"""ClusterSubset on ordinary and on awkward requests."""

import numpy as np
import pytest
from sklearn.metrics import normalized_mutual_info_score

from corpora import as_batch, build_index, made_up_word, topic_corpus, topic_of
from covey_builder.building import build
from covey_core import Document, Index, Method, SubsetOptions, VrcaOptions, cluster_subset, vrca
from covey_core.errors import RequestError


def agreement(answer):
    topics = [topic_of(doc_id).removeprefix("new") for doc_id in answer.ids.decode()]
    return normalized_mutual_info_score(topics, answer.assignments)


def sizes(index, doc_ids, **options):
    return [c.size for c in cluster_subset(index, doc_ids, SubsetOptions(**options)).clusters]


@pytest.mark.parametrize("method", Method)
@pytest.mark.parametrize("p", [0, 6])
def test_topics_are_found(index, corpus, method, p):
    answer = cluster_subset(index, [d.id for d in corpus[:600]], SubsetOptions(p=p, method=method))
    assert len(answer.clusters) == 6
    assert agreement(answer) > 0.95


def test_hits_beyond_the_sample_are_assigned(tmp_path):
    index = build_index(topic_corpus(6000), tmp_path / "i")
    assert agreement(cluster_subset(index, index.ids, SubsetOptions(p=6))) > 0.99


@pytest.mark.parametrize("method", Method)
class TestAwkwardRequests:
    @pytest.mark.parametrize("count", [0, 1, 3])
    def test_fewer_ids_than_clusters(self, index, corpus, method, count):
        assert sizes(index, [d.id for d in corpus[:count]], p=10, method=method) == [1] * count

    def test_one_small_subtree(self, index, method):
        assert len(sizes(index, index.ids.decode(slice(200)), p=8, method=method)) == 8

    def test_copies(self, tmp_path, corpus, method):
        copies = [d._replace(id=f"{d.id}/{n}") for d in corpus[:3] for n in range(100)]
        index = build_index(copies, tmp_path / "i")
        assert sizes(index, index.ids, p=5, method=method) == [100] * 3

    def test_documents_with_no_word_in_common(self, tmp_path, method):
        index = build_index([(str(n), "", made_up_word(n)) for n in range(300)], tmp_path / "i")
        assert len(sizes(index, index.ids, p=7, method=method)) == 7


def test_ids_are_kept_exactly(tmp_path):
    doc_ids = ["007", "7", "https://a.example/" + "x" * 2000, "ä\0 ", "A", "a"]
    index = build_index([(d, "", made_up_word(n)) for n, d in enumerate(doc_ids)], tmp_path / "i")
    answer = cluster_subset(index, ["a", *doc_ids, "07", "", "07"], SubsetOptions(p=1))
    assert answer.clusters[0].doc_ids == ["a", *doc_ids[:-1]]
    assert answer.unknown_ids == ["07", ""]


def test_a_million_ids_give_true_sizes_with_few_listed(index, corpus):
    doc_ids = [d.id for d in corpus] * 800 + list(map(str, range(40_000)))
    answer = cluster_subset(index, doc_ids, SubsetOptions(p=6, max_ids_per_cluster=10))
    assert [(c.size, len(c.doc_ids)) for c in answer.clusters] == [(200, 10)] * 6
    assert answer.unknown.size == 40_000


def test_depth_two_divides_each_cluster(index, corpus):
    clusters = cluster_subset(index, index.ids, SubsetOptions(p=2, depth=2)).clusters
    subclusters = [sub for cluster in clusters for sub in cluster.subclusters]
    assert len(subclusters) >= 6
    assert all(len(set(map(topic_of, sub.doc_ids))) == 1 for sub in subclusters)


def test_hits_that_fit_nowhere_go_to_other(tmp_path, corpus):
    strays = [Document(f"stray-{n}", "", f"{made_up_word(5000 + n)} zeppelin{n}") for n in range(5)]
    index = build_index(corpus[:300] + strays, tmp_path / "i")
    *topics, other = cluster_subset(
        index, index.ids, SubsetOptions(p=6, other_cluster=True)
    ).clusters
    assert (other.other, other.label, sorted(other.doc_ids)) == (
        True,
        "Other",
        [d.id for d in strays],
    )
    assert [(c.size, c.other) for c in topics] == [(50, False)] * 6


@pytest.mark.parametrize(
    ("doc_ids", "options", "message"),
    [
        (["a"], {"p": 101}, "p is 101, but must be from 0 to 100"),
        (["a"], {"max_nodes": 0}, "max_nodes is 0, but must be from 1 to 2,000"),
        (["a"], {"cutoff": 101}, "cutoff is 101"),
        (["a"], {"depth": 3}, "depth is 3"),
        (["a"], {"max_ids_per_cluster": -1}, "max_ids_per_cluster is -1"),
        (["a", "x" * 4097], {}, r"doc_ids\[1\] has 4,097 bytes, but the limit is 4,096"),
        (["a"] * 1_000_001, {}, "doc_ids has 1,000,001 entries, but the limit is 1,000,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_limits_name_field_value_and_bound(index, doc_ids, options, message):
    with pytest.raises(RequestError, match=message):
        cluster_subset(index, doc_ids, SubsetOptions(**options))


def test_a_checkpoint_stops_long_work(index):
    budget = iter(range(5))
    with pytest.raises(StopIteration):
        cluster_subset(
            index, index.ids, SubsetOptions(p=3, method=Method.DIRECT), (), budget.__next__
        )


class TestInlineDocuments:
    def test_they_join_the_indexed_hits_of_their_topic(self, index, corpus):
        fresh = topic_corpus(60, seed=3, prefix="new")
        doc_ids = [d.id for d in corpus[:300] + fresh]
        assert agreement(cluster_subset(index, doc_ids, SubsetOptions(p=6), fresh)) > 0.97

    def test_words_that_the_index_never_saw_count(self, index):
        words = ["kayak paddle rapids", "glacier crevasse icefall"]
        fresh = [
            Document(f"{n % 2}-{n}", "", f"{words[n % 2]} {made_up_word(9000 + n)}")
            for n in range(20)
        ]
        assert agreement(cluster_subset(index, [], SubsetOptions(p=2), fresh)) == 1

    def test_they_replace_stale_text(self, index):
        answer = cluster_subset(
            index, ["space-0"], documents=[Document("space-0", "Kayak", "kayak")]
        )
        assert (answer.clusters[0].terms, answer.clusters[0].exemplars) == (
            ["kayak"],
            [("space-0", "Kayak")],
        )

    def test_no_index_is_needed(self, corpus):
        answer = cluster_subset(None, [], SubsetOptions(p=6), corpus[:120])
        assert agreement(answer) > 0.97
        with pytest.raises(RequestError, match="no index"):
            cluster_subset(None, ["a"])

    @pytest.mark.parametrize(
        ("inline_ids", "message"),
        [(["a", "a"], "repeats that of"), (["c"], "not among doc_ids"), ([""], "is empty")],
    )
    def test_their_ids_are_checked(self, index, inline_ids, message):
        with pytest.raises(RequestError, match=message):
            cluster_subset(
                index, ["a", "b"], documents=[Document(i, "", "text") for i in inline_ids]
            )


@pytest.mark.parametrize("width", [4, 384])
def test_embeddings_group_texts_that_share_no_word(tmp_path, width):
    rng = np.random.default_rng(0)
    documents = [Document(f"{n % 3}-{n}", "", made_up_word(n)) for n in range(1800)]
    centres = np.linalg.qr(rng.normal(size=(width, 3)))[0].T
    embeddings = centres[np.arange(1800) % 3] + rng.normal(size=(1800, width)) * 0.3 / width**0.5
    build([as_batch(documents, embeddings=embeddings.astype(np.float32))], tmp_path / "i")
    index = Index.open(tmp_path / "i")
    for doc_ids in (index.ids, [d.id for d in documents[:90]]):
        assert agreement(cluster_subset(index, doc_ids, SubsetOptions(p=3))) > 0.9
        assert agreement(vrca(index, doc_ids, VrcaOptions(p=3))) > 0.9
