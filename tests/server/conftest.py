import pytest

from corpora import build_index, topic_corpus


@pytest.fixture(scope="session")
def newer_index(tmp_path_factory):
    """The same ids as the shared index, and some more, with other texts."""
    path = tmp_path_factory.mktemp("newer") / "newer.covey"
    return build_index(topic_corpus(1300, seed=1), path)


@pytest.fixture(scope="session")
def hits(corpus):
    return [document.id for document in corpus[:90]]
