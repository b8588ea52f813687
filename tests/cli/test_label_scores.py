"""The measures by which `covey eval` judges labels."""

from types import SimpleNamespace

import numpy as np
import pytest

from corpora import as_batch, build_index
from covey_cli.evaluation.files import ResultSet
from covey_cli.evaluation.hits import Hit, hits_in_corpus, hits_in_index
from covey_cli.evaluation.meanings import Meanings, default_meanings
from covey_cli.evaluation.scores import score_sets
from covey_cli.evaluation.wording import is_true_of, part_lengths
from covey_core import Cluster, CoveyError
from covey_core.answer import UNCLUSTERED
from covey_core.evaluation import ami, nmi
from covey_core.kernels.strings import Strings

GERMAN = "Die Häuser in der Stadt sind sehr alt, und sie werden nicht mehr von ihm bewohnt."
CHINESE = "他是研究生命起源的科学家"


@pytest.mark.parametrize(
    ("label", "text", "language", "is_true"),
    [
        ("interest rates", "The RATE of interest", "en", True),
        ("interest rates", "An interest in rats", "en", False),
        ("rugby, tennis", "Tennis today", "en", True),
        ("Bank of England", "England's banks", "en", True),
        ("low-density lipoprotein", "lipoproteins of low density", "en", True),
        ("top up", "the top card", "en", False),
        ("of the", "of the", "en", False),
        ("span", "<span>bridge</span>", "en", False),
        ("altes Haus", GERMAN, "de", True),
        ("Häuser des Dorfes", "ein Haus im Dorf", "de", True),
        ("Größe", "GR&Ouml;SSE", "de", True),
        ("neue Häuser", GERMAN, "de", False),
        ("科学家", CHINESE, "en", True),
        ("北京, 生命起源", CHINESE, "en", True),
        ("生命科学", "生命起源", "en", False),
        ("手机", "新款iPhone手机上市", "zh", True),
        ("किताब", "कताब बात", "hi", False),
    ],
)
def test_a_label_is_true_of_a_hit_that_holds_one_part(label, text, language, is_true):
    assert is_true_of(label, Hit(text, language)) == is_true


@pytest.mark.parametrize(
    ("label", "lengths"),
    [("Edwin H. Land, B-52", [3, 1]), ("1,000 miles", [2]), ("北京, 生命起源", [1, 2])],
)
def test_words_are_counted_with_or_without_spaces(label, lengths):
    assert part_lengths(label) == lengths


@pytest.fixture(scope="module")
def languages(tmp_path_factory):
    documents = [
        ("en", "Cards", "It is the way that you can top up all of your own cards at the bank."),
        ("en2", "", "There is no more of it than there was when they had been with us."),
        ("de", "", GERMAN),
        ("zh", "", CHINESE),
    ]
    index = build_index(documents, tmp_path_factory.mktemp("languages") / "index.covey")
    ids = ["en", "de", "zh", "unknown"]
    return hits_in_corpus(index, ids, [as_batch(documents)]), hits_in_index(index, ids)


def test_each_hit_is_read_in_its_own_language(languages):
    whole, _ = languages
    assert list(whole) == ["en", "de", "zh"]
    assert is_true_of("altes Haus", whole["de"])
    assert is_true_of("banking", whole["en"])


def test_the_index_stands_in_for_the_text(languages):
    _, kept = languages
    for doc_id, label in {"en": "top up", "de": "Häuser", "zh": "生命起源"}.items():
        assert [other for other, hit in kept.items() if is_true_of(label, hit)] == [doc_id]


@pytest.mark.parametrize("doc_id", ["de", "zh"])
def test_the_english_model_does_not_judge_other_languages(languages, doc_id):
    with pytest.raises(CoveyError, match="not English"):
        default_meanings([languages[0][doc_id]], may_download=True)


def scores(texts, categories, assignments, labels):
    """Of one answer, by a model that knows only cars and cats."""
    ids, assignments = list(map(str, range(len(texts)))), np.array(assignments)
    members = [np.flatnonzero(assignments == n) for n in range(len(labels))]
    clusters = [
        Cluster(label, [], [], 0, 0, own.size, Strings.of(ids), own, other=label == "Other")
        for label, own in zip(labels, members, strict=True)
    ]
    answer = SimpleNamespace(clusters=clusters, ids=Strings.of(ids), assignments=assignments)
    names = {"a": "car", "b": "cat"}
    result_set = ResultSet("", dict(zip(ids, categories, strict=True)), 0, "", names)
    meanings = Meanings(lambda texts: np.array([["car" in t, "cat" in t] for t in texts], float))
    return score_sets(
        [result_set], [answer], dict(zip(ids, map(Hit, texts), strict=True)), meanings
    )


def test_other_is_no_topic():
    texts = ["red car", "red cars", "blue car", "cat", "cats", "other", "misc", "-"]
    assignments = [0, 0, 0, 1, 1, 2, 2, UNCLUSTERED]
    found = scores(texts, "aaabcccc", assignments, ["red car, van", "cat", "Other"])
    assert (found.clusters, found.topics, found.placed) == (3, 2, 5 / 8)
    assert (found.true, found.words, found.phrases) == (4 / 5, 2, 1 / 2)
    assert found.nmi == nmi("aaabcccc", "00011223")
    assert found.ami == ami("aaabcccc", "00011222")
    assert found.speed_up == pytest.approx(4 / (2 + (6 * 1.5 + 2 * 1) / 8))
    assert found.name == 1  # Only half of "cat" is in one category, so it does not count.


def test_an_answer_without_topics_is_a_plain_list():
    found = scores(["car", "cat"], "ab", [0, 0], ["Other"])
    assert (found.topics, found.placed, found.true, found.words) == (0, 0, 0, 0)
    assert (found.speed_up, found.name) == (1, None)
