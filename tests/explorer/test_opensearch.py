"""The explorer in front of a real OpenSearch node: make test-opensearch."""

import pytest

from corpora import topic_corpus, topic_of
from explorers import Explorer

pytestmark = pytest.mark.opensearch


def test_hits_are_clustered_and_gathered_without_a_build(opensearch, tmp_path):
    url = opensearch.create("explored", topic_corpus(12_000))
    with Explorer(url, "--cache", tmp_path) as explorer:
        assert explorer.api("about")["engine"] == "OpenSearch"
        place = {"q": "puck yeast soprano", "p": 3, "hits": 3000}
        view = explorer.api("topics", **place)
        assert view["clustered"] == view["found"] == 3000
        clusters = explorer.api("topics.json", **place)["clusters"]
        subjects = [set(map(topic_of, cluster["doc_ids"])) for cluster in clusters]
        assert sorted(map(sorted, subjects)) == [["baking"], ["hockey"], ["opera"]]

        assert explorer.api("topics", gather="2-3", **place)["size"] == view["topics"][1]["size"]
        hits = explorer.api("hits", gather="2-3", **place)["hits"]
        assert {topic_of(hit["id"]) for hit in hits} == subjects[1]
        assert explorer.api("topics", hits=10_000)["clustered"] == 10_000

        opensearch.add("explored", [("new", "Ferret", "The ferret left its burrow.")])
        assert explorer.api("hits", q="ferret")["hits"][0]["title"] == ["", "Ferret", ""]
        opensearch.call("DELETE", "/explored")
        assert "no such index" in explorer.api("topics", 502, q="puck")["error"]
    assert not list(tmp_path.iterdir())
