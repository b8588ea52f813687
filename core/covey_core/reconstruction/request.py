"""Vrca: the topics of some hits or of a whole corpus, each with its weighted features."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from covey_core.answer import Answer, Level, Stopwatch
from covey_core.clustering.items import Items
from covey_core.errors import RequestError
from covey_core.hits.features import add_features
from covey_core.hits.presenting import Callbacks, present
from covey_core.hits.resolving import Hits, hits_at, resolve
from covey_core.index.opening import Index
from covey_core.kernels.arrays import Ints
from covey_core.kernels.scratch import term_columns, uses_scratch
from covey_core.kernels.strings import Strings
from covey_core.labels.labeller import Labeller
from covey_core.options import Checkpoint, Document, VrcaOptions, never_stop
from covey_core.reconstruction.features import weigh_ablest
from covey_core.reconstruction.training import partition

_DEFAULTS = VrcaOptions()


@uses_scratch
def vrca(
    index: Index | None,
    doc_ids: Strings | Sequence[str] | None,
    options: VrcaOptions = _DEFAULTS,
    documents: Sequence[Document] = (),
    checkpoint: Checkpoint = never_stop,
) -> Answer:
    """Cluster `doc_ids`, or the whole corpus if that is None, by vector reconstruction."""

    def divide(items: Items) -> Ints:
        return partition(items, replace(options, p=0), checkpoint)

    def enrich(level: Level, _: bool, group_of: Ints, labeller: Labeller) -> Level:
        checkpoint()
        weigh = partial(weigh_ablest, most=options.max_features, scratch=term_columns())
        return add_features(hits, level, group_of, weigh, options.max_features, labeller)

    watch = Stopwatch(checkpoint)
    if doc_ids is None:
        hits = _whole_corpus(index, documents)
    else:
        hits = resolve(index, doc_ids, documents, checkpoint)
    watch.lap("resolve")
    group_of = partition(hits.items, options, checkpoint)
    watch.lap("cluster")
    answer = present(index, hits, group_of, options, Callbacks(divide, checkpoint, enrich))
    answer.seconds = watch.lap("label")
    return answer


def _whole_corpus(index: Index | None, documents: Sequence[Document]) -> Hits:
    if index is None:
        message = "whole_corpus needs an index, and there is none. Send documents instead."
        raise RequestError(message, "INDEX_REQUIRED", field="whole_corpus")
    if documents:
        message = "whole_corpus excludes documents. Send one or the other."
        raise RequestError(message, "WHOLE_CORPUS_CONFLICT", field="documents")
    return hits_at(index, index.ids, np.arange(index.document_count, dtype=np.int32))
