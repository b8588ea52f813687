"""Against a real OpenSearch node: make test-opensearch."""

import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from corpora import topic_corpus, topic_of
from covey_builder.readers import ReadOptions, read_corpus
from covey_builder.readers.search_engine import SearchEngine, SearchEngineError
from covey_core.errors import CoveyError
from servers import COVEY, Server

pytestmark = pytest.mark.opensearch

GUIDE = Path(__file__).parents[2] / "docs/search-engines.md"
DOCUMENTS = topic_corpus(12_000)


@pytest.fixture(scope="module")
def articles(opensearch):
    return opensearch.create("articles", DOCUMENTS)


def rows(batches):
    return [row for b in batches for row in zip(b.ids, b.titles, b.texts, strict=True)]


def test_every_document_is_read_once(opensearch, articles):
    assert sorted(rows(read_corpus([articles]))) == sorted(DOCUMENTS)
    assert not opensearch.call("GET", "/_search/point_in_time/_all")["pits"]


def test_the_order_for_older_versions_also_gives_every_document(articles, monkeypatch):
    send = SearchEngine.request

    def as_before_3_3(engine, method, path, body=None):
        if "_shard_doc" in str(body):
            raise SearchEngineError("No mapping found for [_shard_doc] in order to sort on", 400)
        return send(engine, method, path, body)

    monkeypatch.setattr(SearchEngine, "request", as_before_3_3)
    assert sorted(rows(read_corpus([articles]))) == sorted(DOCUMENTS)


def test_writes_during_a_read_are_not_seen(opensearch):
    before = DOCUMENTS[:1000]
    batches = read_corpus([opensearch.create("changing", before)])
    first = next(batches)
    opensearch.add("changing", [(doc.id, "", "overwritten") for doc in DOCUMENTS[:1500]])
    assert sorted(rows([first, *batches])) == sorted(before)


def test_an_index_that_vanishes_stops_the_read(opensearch):
    batches = read_corpus([opensearch.create("vanishing", DOCUMENTS[:1000])])
    next(batches)
    opensearch.call("DELETE", "/vanishing")
    with pytest.raises(CoveyError, match="vanishing answered"):
        list(batches)


def test_an_unassigned_shard_stops_the_read(opensearch):
    settings = {"number_of_shards": 2, "routing.allocation.total_shards_per_node": 1}
    opensearch.call("PUT", "/half?wait_for_active_shards=0", {"settings": settings})
    with pytest.raises(CoveyError, match="half answered"):
        list(read_corpus([f"{opensearch.url}/half"]))


def test_fields_may_be_nested_and_in_another_case(opensearch):
    source = {"Sku": 1234567890123456789, "Page": {"Body": ["red fox", "den"]}}
    opensearch.call("PUT", "/nested/_doc/a?refresh=true", source)
    options = ReadOptions(id_field="sku", text_fields=("page.body",))
    url, expected = f"{opensearch.url}/nested", [("1234567890123456789", "", "red fox\nden")]
    assert rows(read_corpus([url], options)) == expected
    assert SearchEngine(url, options).search("fox", 5) == expected


def test_mistakes_are_named(opensearch, articles):
    with pytest.raises(CoveyError, match="no such index"):
        list(read_corpus([f"{opensearch.url}/absent"]))
    with pytest.raises(CoveyError, match=r"no field 'body'.*'text'"):
        list(read_corpus([articles], ReadOptions(text_fields=("body",))))


def test_a_query_is_plain_text(articles):
    hits = SearchEngine(articles).search('-puck AND "( title:*', 50)
    assert len(hits) == 50
    assert all("puck" in f"{hit.title} {hit.text}".lower() for hit in hits)


def test_the_guide_builds_searches_and_clusters(opensearch, tmp_path, monkeypatch):
    url, index = opensearch.create("guide", DOCUMENTS), tmp_path / "guide.covey"
    subprocess.run([*COVEY, "build", url, "--out", index], check=True)
    opensearch.add("guide", [("hockey-new", "Puck", "The goalie saw the puck in the ice rink.")])
    words, recipe = "puck yeast soprano", {}
    with Server(index) as server:
        monkeypatch.setenv("INDEX_URL", url)
        monkeypatch.setenv("COVEY_ADDRESS", server.address)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        exec(re.search(r"(?s)```python\n(.*?)```", GUIDE.read_text())[1], recipe)
        with recipe["covey"] as client:
            assert client.describe_index().document_count == len(DOCUMENTS)
            answer = recipe["find_topics"](words)

    assert not answer.unknown_ids
    assert sum(cluster.size for cluster in answer.clusters) == 1000
    topics = [Counter(map(topic_of, cluster.doc_ids)) for cluster in answer.clusters]
    assert {counts.most_common(1)[0][0] for counts in topics} == {"hockey", "baking", "opera"}
    assert sum(max(counts.values()) for counts in topics) >= 950
    chosen = next(cluster for cluster in answer.clusters if "hockey-new" in cluster.doc_ids)
    paged = {hit["_id"] for page in (0, 1) for hit in recipe["page_of"](words, chosen, page)}
    assert len(paged) == 20
    assert paged <= set(chosen.doc_ids)
