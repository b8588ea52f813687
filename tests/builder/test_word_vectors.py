"""`--word-model`: a model reads the commonest words once, and every document gains by it."""

import random
import shutil

import numpy as np
import pytest

from corpora import as_batch, build_index, made_up_word
from covey_builder.embedding.spelling import spell_terms
from covey_builder.updating import update
from covey_builder.verifying import verify
from covey_core import CoveyError, Document, SubsetOptions, browse, cluster_subset, vrca
from covey_core.evaluation import nmi
from covey_core.kernels.text_lists import split_lists
from covey_core.text.stemming import stem_keys

MODEL = "Xenova/all-MiniLM-L6-v2"
KINDS = {
    "fruit": "apple pear banana mango cherry peach plum grape melon lemon apricot strawberry",
    "instrument": "violin piano guitar flute cello trumpet clarinet oboe harp drum banjo tuba",
    "disease": "malaria cholera measles influenza asthma diabetes typhoid polio leprosy mumps "
    "hepatitis pneumonia",
}
WORDS = [(kind, word) for kind, words in KINDS.items() for word in words.split()]
random.Random(0).shuffle(WORDS)  # Hits that share nothing would be grouped by their order.
# No two of a kind share a word, unless it is the same word. Only meaning can group them.
LONERS = [
    Document(f"{kind}-{word}-{n}", "", f"{word}, {made_up_word(100 * i + n)}")
    for i, (kind, word) in enumerate(WORDS)
    for n in range(12)
]
ONE_OF_EACH = LONERS[::12]
MOSTLY_RIGHT = 0.6
"""The NMI when about 31 of those 36 are in the right group."""


def stalls():
    """A stall's name covers its documents as well as the kind of its wares does."""
    rng = random.Random(0)
    for kind, owner in zip(KINDS, ("lantern", "harbour", "ribbon"), strict=True):
        for n in range(20):
            wares = ", ".join(rng.sample(KINDS[kind].split(), 3))
            yield Document(f"stall-{kind}-{n}", "", f"{owner}, {wares}, {kind}")


@pytest.fixture(scope="module")
def meaningful(tmp_path_factory):
    path = tmp_path_factory.mktemp("words") / "docs.covey"
    return build_index(LONERS, path, word_model=MODEL)


def agreement(index, hits, documents=()):
    answer = cluster_subset(index, [hit.id for hit in hits], SubsetOptions(p=3), documents)
    return nmi([hit.id.partition("-")[0] for hit in hits], answer.assignments.tolist())


def test_texts_that_share_no_word_are_grouped_by_meaning(meaningful, tmp_path):
    assert agreement(meaningful, ONE_OF_EACH) > MOSTLY_RIGHT
    assert agreement(build_index(LONERS, tmp_path / "plain.covey"), ONE_OF_EACH) < 0.25
    assert verify(meaningful.path).info.settings["word_model"] == MODEL
    assert sum(cluster.size for cluster in browse(meaningful).clusters) == len(LONERS)
    assert sum(cluster.size for cluster in vrca(meaningful, None).clusters) == len(LONERS)


def test_inline_and_added_documents_need_no_model(meaningful, tmp_path, monkeypatch):
    monkeypatch.setattr("covey_builder.embedding.encoder.Encoder.encode", None)
    new = [Document(f"{kind}-new-{word}", "", word) for kind, word in WORDS]
    assert agreement(meaningful, new, new) > MOSTLY_RIGHT

    path = shutil.copy(meaningful.path, tmp_path / "docs.covey")
    gone = [document.id for document in LONERS if "apple" in document.id]
    new = [document for document in new if "apple" not in document.id]
    update(path, [as_batch([*new, Document("unknown", "", "zither")])], gone)
    index = verify(path)
    assert agreement(index, new) > MOSTLY_RIGHT
    # The words that only deleted documents held have lost their vectors, and no other word has.
    assert len(index.contents.word_vectors) == meaningful.term_count - 13


def test_a_label_names_what_its_documents_are_about(tmp_path):
    documents = list(stalls())
    ids = [document.id for document in documents]

    def labels(**options):
        index = build_index(documents, tmp_path / "docs.covey", **options)
        return {c.label for c in cluster_subset(index, ids, SubsetOptions(p=3)).clusters}

    assert labels() >= {"lantern", "harbour"}
    assert labels(word_model=MODEL) == set(KINDS)


def test_a_word_that_the_model_did_not_read_takes_after_its_companions(tmp_path, monkeypatch):
    monkeypatch.setattr("covey_builder.stages.word_vectors.MODEL_WORDS", len(WORDS))
    pairs = [(f"{w}-{n}", "", f"{w}zz" + f" {w}" * n) for _, w in WORDS for n in (1, 2)]
    index = build_index([*LONERS, *pairs], tmp_path / "docs.covey", word_model=MODEL)
    vectors, number = index.contents.word_vectors, index.contents.vocabulary.number
    assert len(vectors) == 2 * len(WORDS)
    read, guessed = (
        vectors[number(stem_keys([word + ending for _, word in WORDS], "en"))[0]]
        for ending in ("", "zz")
    )
    np.testing.assert_allclose(guessed, 0.6 * read, atol=1.5)


def test_long_texts_are_grouped_by_their_words_alone(tmp_path):
    rng, words = random.Random(0), [word for _, word in WORDS] + [*map(made_up_word, range(150))]
    texts = [(str(n), "", " ".join(rng.sample(words, 50))) for n in range(100)]

    def groups(**options):
        index = build_index(texts, tmp_path / "docs.covey", **options)
        return cluster_subset(index, [t[0] for t in texts], SubsetOptions(p=4)).assignments

    assert groups(word_model=MODEL).tolist() == groups().tolist()


def test_an_embedding_is_the_weighted_sum_of_its_words(meaningful):
    words, (offsets, entries) = meaningful.contents.word_vectors, meaningful.documents.vectors
    sums = np.add.reduceat(words[entries >> 8] * (entries & 255)[:, None], offsets[:-1])
    expected = 127 * sums / np.linalg.norm(sums, axis=1, keepdims=True)
    np.testing.assert_allclose(meaningful.documents.embeddings, expected, atol=0.501)


def test_each_term_is_spelled_as_a_word_that_has_its_stem(index):
    documents, count = index.documents, index.term_count - 5
    (words,) = split_lists(spell_terms(documents.vectors, documents.spellings, count))
    terms, _ = index.contents.vocabulary.number(stem_keys(words, "en"))
    assert terms.tolist() == list(range(count))


def test_embeddings_come_from_one_source(path):
    with pytest.raises(CoveyError, match="Use one"):
        build_index(LONERS, path, word_model=MODEL, embed=MODEL)
    assert not path.exists()
