"""Compile or load every kernel, so that no request has to."""

from covey_core.index import Index
from covey_core.options import Document, Method, SubsetOptions, VrcaOptions
from covey_core.reconstruction.request import vrca
from covey_core.subset import cluster_subset

_TOPICS = ("river delta flood", "violin bow concert", "granite quarry stone")
_DOCUMENTS = [Document(f"{n}", "", f"{_TOPICS[n % 3]} word{n // 2}") for n in range(24)]


def warm_up(index: Index | None) -> None:
    """Make one small request of each kind."""
    indexed = (
        index.ids.decode(slice(0, index.document_count, index.document_count // 50 + 1))
        if index
        else []
    )
    doc_ids = [*indexed, *(document.id for document in _DOCUMENTS), "unknown", "unknown"]
    for method in Method:
        options = SubsetOptions(p=2, method=method, max_nodes=1, depth=2, other_cluster=True)
        cluster_subset(index, doc_ids, options, _DOCUMENTS)
    vrca(index, doc_ids, VrcaOptions(), _DOCUMENTS)
