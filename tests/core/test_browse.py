import random

import pytest

from corpora import build_index, topic_corpus, topic_of
from covey_core import BrowseOptions, browse
from covey_core.browsing.tokens import make_token
from covey_core.errors import RequestError, StaleTokenError

ALL_IDS = {"max_ids_per_cluster": 1000}


def step(index, clusters=(), **options):
    return browse(index, [c.token for c in clusters], BrowseOptions(**options)).clusters


def members(clusters):
    return sorted(doc_id for cluster in clusters for doc_id in cluster.doc_ids)


@pytest.mark.parametrize("p", [0, 6])
def test_the_first_step_finds_the_corpus_topics(index, corpus, p):
    clusters = step(index, p=p, **ALL_IDS)
    assert members(clusters) == sorted(d.id for d in corpus)
    assert [len(set(map(topic_of, c.doc_ids))) for c in clusters] == [1] * 6
    assert [(c.size, len(c.doc_ids)) for c in step(index, p=p)] == [(200, 10)] * 6


@pytest.mark.parametrize("seed", range(6))
def test_each_step_partitions_what_it_gathers_down_to_one_document(index, seed):
    rng = random.Random(seed)
    clusters = step(index, p=4, **ALL_IDS)
    while len(clusters) > 1:
        gathered = rng.sample(clusters, rng.randrange(1, len(clusters)))
        p = rng.choice([0, 2, 5, 30])
        clusters = step(index, gathered, p=p, **ALL_IDS)
        assert members(clusters) == members(gathered)
        assert len(clusters) == min(p, len(members(gathered))) or not p
        assert [c.size for c in clusters] == sorted(
            (len(c.doc_ids) for c in clusters), reverse=True
        )
        assert max(len(c.token) for c in clusters) < 600
    assert clusters[0].size == 1


def test_copies_can_be_browsed_down_to_one(tmp_path, corpus):
    index = build_index([corpus[0]._replace(id=str(n)) for n in range(500)], tmp_path / "i")
    clusters = step(index)
    for _ in range(3):
        clusters = step(index, clusters[:1])
    assert [c.size for c in clusters] == [1]


def test_overlapping_tokens_count_once_in_any_order(index):
    first, second, *_ = step(index, p=6, **ALL_IDS)
    inner = step(index, [first], p=3)
    clusters = step(index, [*inner, second, first, first], p=4, **ALL_IDS)
    assert members(clusters) == members([first, second])
    assert [c.token for c in clusters] == [c.token for c in step(index, [first, second], p=4)]


def test_subclusters_have_tokens(index):
    cluster = step(index, p=2, depth=2, **ALL_IDS)[0]
    assert members(cluster.subclusters) == members([cluster])
    assert members(step(index, cluster.subclusters[:1], **ALL_IDS)) == members(
        cluster.subclusters[:1]
    )


def test_any_damage_to_a_token_is_noticed(index):
    token = step(index)[0].token
    changed = [
        token[:at] + ("B" if token[at] == "A" else "A") + token[at + 1 :]
        for at in range(len(token))
    ]
    forged = [make_token(index, edges) for edges in ([], [5], [3, 3], [0, 1201], [0, 2**40])]
    for damaged in [*changed, *forged, "", token[:-1], token + "A", "é", " " + token]:
        with pytest.raises(RequestError, match=r"tokens\[1\] is damaged"):
            browse(index, [token, damaged])


def test_a_token_of_another_index_is_stale(index, tmp_path):
    other = build_index(topic_corpus(60), tmp_path / "i")
    with pytest.raises(StaleTokenError, match="Start again"):
        step(index, step(other))
