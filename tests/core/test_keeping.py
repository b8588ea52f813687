"""Kept topics: an answer's clusters, or a person's words, sort any hits."""

import math
import random

import numpy as np
import pytest

from corpora import TOPICS, as_batch, build_index, made_up_word, topic_corpus, topic_of
from covey_builder.updating import update
from covey_core import Document, Feature, Index, SubsetOptions, Topic, cluster_subset, vrca
from covey_core.errors import RequestError
from covey_core.keeping import sorting, widening
from covey_core.keeping.widening import associations_of
from covey_core.kernels.scratch import term_columns
from covey_core.text.stemming import stem_keys

WRITTEN = {
    "Music": ["soprano", "tenor"],
    "Money": ["bank", "loan"],
    "Sport": ["puck", "ice hockey"],
}
GERMAN = [
    Document("de-1", "", "Die Kinder spielen mit den anderen Kindern und sie sind sehr froh"),
    Document("de-2", "", "Das ist für die Häuser, die wir nicht mit dem Geld gebaut haben"),
]


@pytest.fixture(scope="module")
def ids(corpus):
    return [document.id for document in corpus]


@pytest.fixture(scope="module")
def first(index, ids):
    return cluster_subset(index, ids[:300], SubsetOptions(max_features=128))


def sort(index, doc_ids, topics, documents=(), **options):
    return cluster_subset(index, doc_ids, SubsetOptions(topics=topics, **options), documents)


def places(answer):
    return {doc_id: cluster.label for cluster in answer.clusters for doc_id in cluster.doc_ids}


def placed(topics, *texts, **options):
    """The label that each text gets, with no index."""
    documents = [Document(str(i), "", text) for i, text in enumerate(texts)]
    found = places(sort(None, [], topics, documents, **options))
    return [found.get(document.id) for document in documents]


class TestFeatures:
    def test_there_are_none_unless_asked_for(self, index, ids):
        assert not any(c.features for c in cluster_subset(index, ids[:300]).clusters)

    def test_they_are_the_clusters_own_words_heaviest_first(self, first, corpus):
        texts = {d.id: f"{d.title} {d.text}".lower() for d in corpus}
        for cluster in (c for c in first.clusters if not c.other):
            terms, weights = zip(*cluster.features, strict=True)
            assert 16 < len(terms) <= 128
            assert 1 > weights[0] >= weights[-1] > 0
            assert list(weights) == sorted(weights, reverse=True)
            assert terms[0].lower() in cluster.label.lower()
            own = " ".join(texts[doc_id] for doc_id in cluster.doc_ids)
            assert all(term.lower() in own for term in terms)

    def test_asking_for_them_changes_nothing_else(self, index, ids, first):
        assert places(cluster_subset(index, ids[:300])) == places(first)

    def test_excluded_labels_are_none(self, index, ids):
        options = SubsetOptions(max_features=50, excluded_labels=["puck"], depth=2)
        clusters = cluster_subset(index, ids[:300], options).clusters
        clusters += [part for cluster in clusters for part in cluster.subclusters]
        terms = {term.lower() for cluster in clusters for term in cluster.features.terms}
        assert "goalie" in terms
        assert "puck" not in terms


class TestSendingBack:
    def test_hits_stay_and_a_later_page_joins_them(self, index, ids, first):
        kept = places(sort(index, ids, first.clusters))
        assert kept.items() >= places(first).items()
        label_of = {topic_of(doc_id): label for doc_id, label in places(first).items()}
        assert np.mean([kept[doc_id] == label_of[topic_of(doc_id)] for doc_id in ids]) > 0.95

    def test_vrcas_clusters_serve_too(self, index, ids):
        answer = vrca(index, ids[:300])
        assert places(sort(index, ids[:300], answer.clusters)) == places(answer)

    def test_order_labels_and_empty_topics_are_the_callers(self, index, ids, first):
        topics = [Topic(f"<{i}>", c.features) for i, c in enumerate(first.clusters[::-1])]
        some = first.clusters[1].doc_ids[:5]
        answer = sort(index, [*some, "nowhere"], topics)
        assert [c.label for c in answer.clusters] == [topic.label for topic in topics]
        assert [c.size for c in answer.clusters] == [0] * (len(topics) - 2) + [5, 0]
        assert answer.assignments.tolist() == [len(topics) - 2] * 5 + [-1]
        assert answer.clusters[-2].exemplars[0].id in some
        assert not answer.clusters[0].terms + answer.clusters[0].exemplars

    def test_empty_topics_change_no_other(self, index, ids, first):
        empty = [Topic(f"<{i}>", [Feature(f"unheard{i}", 0.5)]) for i in range(80)]
        topics = [Topic(c.label, c.features) for c in first.clusters if not c.other]
        few, many = (
            sort(index, ids, own).clusters[: len(topics)] for own in (topics, topics + empty)
        )
        assert [(c.terms, c.cohesion) for c in few] == [(c.terms, c.cohesion) for c in many]

    def test_such_an_answer_can_be_sent_back_again(self, index, ids, first):
        second = sort(index, ids[:1], first.clusters, max_features=128)
        assert [c.features for c in second.clusters] == [c.features for c in first.clusters]

    def test_an_update_moves_no_hit(self, corpus, tmp_path):
        index = build_index(corpus[:400], tmp_path / "docs.covey")
        some = [document.id for document in corpus[100:400]]
        topics = cluster_subset(index, some, SubsetOptions(p=9, max_features=128)).clusters
        options = SubsetOptions(topics=topics)  # They remember their terms, which now change.
        before = places(cluster_subset(index, some, options))
        added = topic_corpus(300, seed=1, topics=("opera",), prefix="new")
        update(index.path, [as_batch(added)], [document.id for document in corpus[:100]])
        assert places(cluster_subset(Index.open(index.path), some, options)) == before

    def test_subclusters_divide_a_topic(self, index, ids):
        (both, _) = sort(index, ids[:300], {"Both": ["soprano", "bank"]}, depth=2).clusters
        assert {topic_of(part.doc_ids[0]) for part in both.subclusters} >= {"opera", "finance"}


@pytest.mark.parametrize("has_index", [True, False])
@pytest.mark.parametrize("is_written", [True, False])
def test_no_hit_moves_because_others_come_or_go(index, corpus, first, has_index, is_written):
    """The inline texts mix subjects, so that many lie near a border."""
    rng, index = random.Random(0), index if has_index else None
    words = [*" ".join(TOPICS.values()).split(), *map(made_up_word, range(1190, 1210))]
    footer = ". Sent from the rocket launch office by the tenor desk."
    inline = [
        Document(f"new-{n}", "", " ".join(rng.sample(words, rng.randint(1, 9))) + footer * (n % 2))
        for n in range(150)
    ] + GERMAN
    topics = WRITTEN | {"Rare": words[-5:], "Kind": []} if is_written else first.clusters
    pool = [*inline, *corpus[: 150 * has_index]]

    def sorted_(hits):
        documents = [hit for hit in hits if hit in inline]
        return places(sort(index, [hit.id for hit in hits], topics, documents))

    together = sorted_(pool)
    assert len(set(together.values())) > 4
    for size in (1, 1, 2, 3, 10, 40, 120):
        assert sorted_(rng.sample(pool, size)).items() <= together.items()
    assert sorted_(GERMAN).items() <= together.items()


class TestWrittenTopics:
    def test_two_words_reach_a_whole_subject_and_leave_the_rest(self, index, ids):
        found = places(sort(index, ids, WRITTEN))
        meant = {"opera": "Music", "finance": "Money", "hockey": "Sport"}
        assert np.mean([found[i] == meant.get(topic_of(i), "Other") for i in ids]) > 0.95

    def test_words_are_read_as_a_documents_are(self):
        topics = {"a": ["Running SHOES"], "b": ["café"], "c": ["C++"], "d": ["IT"], "e": ["火箭"]}
        texts = "a shoe to run in", "Cafes", "use C++", "ask the IT desk", "发射火箭", "use C"
        assert placed(topics, *texts) == [*"abcde", "Other"]

    def test_markup_in_one_word_does_not_reach_the_next(self):
        words = ["<a href='", "oak", "'>", "$x", "moss\nfern", "y$", "<b>R&amp;D</b>", "火箭"]
        texts = "oak", "fern moss", "R&D", "发射火箭", "fern"
        assert placed({"a": words}, *texts) == [*"aaaa", "Other"]

    def test_a_phrase_needs_all_its_words(self):
        texts = "ice cream", "ice hockey", "sour cream"
        assert placed({"a": ["ice cream"]}, *texts) == ["a", "Other", "Other"]

    def test_a_weight_decides_between_topics(self):
        for heavier in "ab":
            topics = {t: [Feature("oak", 1 + 3 * (t == heavier)), t * 5] for t in "ab"}
            assert placed(topics, "oak") == [heavier]

    def test_any_word_of_a_long_list_is_enough(self):
        words = [made_up_word(n) for n in range(500)]
        assert placed({"a": words}, f"a small red {words[7]} kettle with a lid") == ["a"]

    def test_a_topic_without_features_is_its_label(self):
        topics = [Topic("moss, oak woodland"), Topic("Other"), Topic("")]
        assert placed(topics, "woodland of oaks", "moss", "oak") == [topics[0].label] * 2 + [
            "Other"
        ]

    def test_coverage_is_the_share_that_holds_the_label(self):
        texts = ["red oak", "oak", "birch", "birch", "moss"]
        documents = [Document(str(i), "", text) for i, text in enumerate(texts)]
        topics = {"red oak, birch": ["oak", "birch"]}
        trees, other = sort(None, [], topics, documents).clusters
        assert (trees.size, trees.coverage, other.other, other.coverage) == (4, 0.75, True, 0)

    def test_without_other_a_hit_that_shares_nothing_is_unclustered(self):
        assert placed({"a": ["oak"]}, "oak", "moss", other_cluster=False) == ["a", None]
        assert placed({"a": ["oak"]}, "moss", p=1) == [None]

    def test_words_follow_the_indexs_rules(self, tmp_path):
        texts = [("a", "", "a love seat"), ("b", "", "Windows"), ("c", "", "a window seat")]
        rules = {"synonyms": ("sofa, love seat",), "keep_words": ("Windows",)}
        index = build_index(texts, tmp_path / "docs.covey", **rules)
        topics, wanted = {"sofas": [], "Windows": []}, {"a": "sofas", "b": "Windows", "c": "Other"}
        assert places(sort(index, index.ids, topics)) == wanted
        assert places(sort(index, [], topics, [Document(*text) for text in texts])) == wanted

    def test_words_meet_hits_in_each_language(self, corpus, tmp_path):
        topics = {"Kinder": ["Kindern"], "Haus": ["Häusern"]}
        wanted = {"de-1": "Kinder", "de-2": "Haus"}
        index = build_index([*corpus[:60], *GERMAN], tmp_path / "docs.covey")
        assert places(sort(index, list(wanted), topics)) == wanted
        assert places(sort(None, [], topics, GERMAN)) == wanted


def test_the_kernels_against_plain_matrices(index, ids):
    words = [
        ["soprano", "report"],
        ["bank", "oak", "week"],
        *([w] for w in TOPICS["space"].split()),
    ]
    topics = [Topic("", [Feature(w, 1 + i) for i, w in enumerate(own)]) for own in words]
    size, (companions, rarities) = index.term_count, associations_of(index)
    links, own = np.zeros((size, size)), np.zeros((size, len(topics)))
    for term in np.flatnonzero(rarities):
        for entry in filter(None, companions[term].tolist()):
            links[term, entry >> 8] = (entry & 255) / 255 * rarities[entry >> 8]
    for topic, typed in enumerate(words):
        terms = index.contents.vocabulary.number(stem_keys(typed, "en"))[0]
        own[terms, topic] = np.sqrt(np.arange(1, len(typed) + 1) / len(typed))
    added = links.T @ (own + links.T @ own)
    table = own + added + links @ (own + added + links @ (own + added))
    table /= np.sqrt((own**2 + added**2).sum(axis=0))

    found = sort(index, index.ids.decode(), topics).assignments
    for row, topic in enumerate(found):
        entries = index.documents.vectors.row(row)
        weights, terms = (entries & 255) / 255, entries >> 8
        scores = weights @ table[terms]
        is_near = (weights @ own[terms] > sorting._LEAST_OWN) | (
            scores > sorting._LEAST_WIDENED / 2
        )
        best = scores[is_near].max(initial=0)
        assert [*scores, 0][topic] == pytest.approx(best, rel=1e-4)
    assert len(set(found)) > 8
    assert not term_columns()[:size].any()


def test_few_hits_are_widened_as_they_are_among_many(index, ids):
    among_all = places(sort(index, ids, WRITTEN))
    assert len(ids) * widening._TERMS_FOR_A_HIT > index.term_count >= widening._TERMS_FOR_A_HIT
    for doc_id in ids[::20]:
        assert places(sort(index, [doc_id], WRITTEN)) == {doc_id: among_all[doc_id]}


def test_hits_are_sorted_alike_in_any_number_of_steps(index, ids, monkeypatch):
    at_once = places(sort(index, ids, WRITTEN))
    monkeypatch.setattr(sorting, "_SCORES_AT_ONCE", 20)
    assert places(sort(index, ids, WRITTEN)) == at_once


@pytest.mark.parametrize(
    ("options", "reason", "field"),
    [
        ({"topics": [Topic("a")] * 101}, "TOPICS_OVER_LIMIT", "topics"),
        ({"topics": {"a": ["b"] * 2001}}, "MAX_FEATURES_OVER_LIMIT", "topics[0].features"),
        ({"topics": {"a": ["b" * (4 << 20)]}}, "TOPICS_BYTES_OVER_LIMIT", "topics"),
        ({"topics": {"a": ["b"]}, "p": 2}, "TOPICS_CONFLICT", "p"),
        ({"max_features": 2001}, "MAX_FEATURES_OUT_OF_RANGE", "max_features"),
        *(
            (
                {"topics": {"a": ["b", Feature("c", weight)]}},
                "WEIGHT_OUT_OF_RANGE",
                "topics[0].features[1].weight",
            )
            for weight in (-1, math.nan, math.inf, 1e39)
        ),
    ],
)
def test_a_bad_request_names_its_fault(options, reason, field):
    with pytest.raises(RequestError) as caught:
        SubsetOptions(**options)
    assert (caught.value.reason, caught.value.details["field"]) == (reason, field)


def test_weights_by_word_count():
    assert placed({"a": {"oak": 1, "fern": 9}, "b": {"oak": 9, "fern": 1}}, "oak") == ["b"]


@pytest.mark.parametrize("topics", [["Sports", "Money"], [{"label": "Sports"}]])
def test_a_list_of_other_things_than_topics_is_refused(topics):
    with pytest.raises(TypeError, match="words by label"):
        SubsetOptions(topics=topics)


def test_clusters_without_features_are_refused(index, ids):
    with pytest.raises(RequestError, match="max_features"):
        SubsetOptions(topics=cluster_subset(index, ids[:50]).clusters)
