"""After the warm-up, no request on any index makes a kernel compile, or leaves its scratch dirty.

With NUMBA_BOUNDSCHECK=1, these odd corpora also show that kernels stay inside their arrays.
"""

import os
import subprocess
import sys

import numpy as np
import pytest

from corpora import as_batch, build_index, made_up_word, topic_corpus
from covey_builder.building import build
from covey_core import (
    BrowseOptions,
    Document,
    GoodnessTest,
    Index,
    Method,
    SubsetOptions,
    VrcaOptions,
    browse,
    cluster_subset,
    vrca,
)
from covey_core.kernels.scratch import term_columns
from covey_core.warming import warm_up, warm_up_clustering

MANY = 21_000
TEXTS = {
    "one": ["lonely"],
    "copies": ["the same text again"] * 20,
    "numbers": [f"{n % 3} {100 + n % 3} {n}" for n in range(20)],
    "long": [" ".join(map(made_up_word, range(50 * n, 50 * n + 400))) for n in range(12)],
    "phrases": [f"{'é' * 24} of {'ü' * 23}{n % 2}. {made_up_word(n)}" for n in range(12)],
    "scripts": [
        *("", "!!!", "\0", "a\0b\x1f\x85c\u2028d", "ﷺ ﬃ İ ẞ ㍿ ⒜", "\U0010ffff \U000e0101x"),
        *("x" * 73, "C++", "北京大学的图书馆", "ภาษาไทยง่าย", "&#0;&#xd800;<b>", "a." * 99),
        *("le chat et les chiens de la maison sont dans une rue avec nous", "www.", "10.1234/"),
    ],
}
CORPORA = {
    name: [Document(f"{name}{n}", text[:9] * (n % 2), text) for n, text in enumerate(texts)]
    for name, texts in TEXTS.items()
}


def signatures():
    modules = [module for name, module in sys.modules.items() if name.startswith("covey_core")]
    kernels = [v for module in modules for v in vars(module).values() if hasattr(v, "py_func")]
    return {(each.__name__, str(types)) for each in kernels for types in each.signatures}


def ask_everything(index):
    ids = index.ids.decode() if index else []
    requests = [([], documents) for documents in CORPORA.values()]
    if index:
        mixed = [*ids, *(document.id for document in CORPORA["scripts"])]
        requests = [([], []), (["no"], []), (ids[:1], []), (ids, []), (mixed, CORPORA["scripts"])]
    for p, depth, listed in [(0, 2, None), (1, 1, 0), (100, 2, 1)]:
        shared = {"p": p, "depth": depth, "max_ids_per_cluster": listed}
        shared["excluded_labels"] = ["rocket"] * p
        for doc_ids, documents in requests:
            for method, test in zip(Method, GoodnessTest, strict=True):
                options = SubsetOptions(method=method, test=test, other_cluster=p == 0, **shared)
                cluster_subset(index, doc_ids, options, documents)
            vrca(index, doc_ids, VrcaOptions(as_published=p == 1, **shared), documents)
        if index:
            vrca(index, None, VrcaOptions(**shared))
            token = browse(index, [], BrowseOptions(**shared)).clusters[-1].token
            browse(index, [token], BrowseOptions(**shared))


def ask_of_many(index):
    """Long lists reach the caps on counts and samples."""
    for size in (3000, MANY):
        ids = index.ids.decode(slice(size))
        answer = cluster_subset(index, ids, SubsetOptions(max_features=9, depth=2))
        for options in ({"p": 5}, {"method": Method.NODES}, {"topics": answer.clusters}):
            cluster_subset(index, ids, SubsetOptions(**options))
        vrca(index, ids)


def serve(*paths):
    """As a worker does: warm up with one index, or none, and again with each that replaces it."""
    for path in paths:
        index = Index.open(path) if path else None
        warm_up(index)
        warm = signatures()
        warm_up_clustering()  # It would be wasted on types that no request has.
        for asked in {index, None}:
            is_large = asked and asked.document_count == MANY
            (ask_of_many if is_large else ask_everything)(asked)
        assert signatures() == warm, (path, signatures() - warm)
        assert not term_columns().any()


@pytest.fixture(scope="module")
def odd_indexes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("odd")
    paths = [build_index(documents, folder / name).path for name, documents in CORPORA.items()]
    embeddings = np.random.default_rng(0).normal(size=(300, 16)).astype(np.float32)
    build([as_batch(topic_corpus(300), embeddings=embeddings)], folder / "embedded")
    return [*paths, folder / "embedded", build_index(topic_corpus(MANY), folder / "many").path]


@pytest.mark.parametrize("first", ["", "tiny"])
def test_no_request_compiles_a_kernel(index_path, odd_indexes, first):
    # In this process, other tests have compiled them all already.
    paths = [odd_indexes[0], index_path, *odd_indexes[1:]] if first else [""]
    env = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    subprocess.run([sys.executable, __file__, *paths], check=True, env=env)


if __name__ == "__main__":
    serve(*sys.argv[1:])
