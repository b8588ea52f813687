"""ClusterSubset: the topics of some hits (Silverstein and Pedersen 1997)."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from covey_core.answer import Answer, Level, Stopwatch
from covey_core.clustering.items import Items
from covey_core.clustering.methods import partition
from covey_core.hits.features import add_features, weigh_telling
from covey_core.hits.presenting import Callbacks, present
from covey_core.hits.resolving import resolve
from covey_core.index.opening import Index
from covey_core.keeping.answering import present_topics
from covey_core.keeping.sorting import sort_hits
from covey_core.kernels.arrays import Ints
from covey_core.kernels.scratch import uses_scratch
from covey_core.kernels.strings import Strings
from covey_core.labels.labeller import Labeller
from covey_core.limits import check_size
from covey_core.options import Checkpoint, Document, Method, SubsetOptions, never_stop
from covey_core.topics import checked_topics

_DEFAULTS = SubsetOptions()


@uses_scratch
def cluster_subset(
    index: Index | None,
    doc_ids: Strings | Sequence[str],
    options: SubsetOptions = _DEFAULTS,
    documents: Sequence[Document] = (),
    checkpoint: Checkpoint = never_stop,
) -> Answer:
    """Sort hits into labelled topics. `documents` supplies text that the index lacks."""

    def divide(items: Items) -> Ints:
        return partition(index, items, replace(options, p=0, topics=()), checkpoint)

    def enrich(level: Level, has_other: bool, group_of: Ints, labeller: Labeller) -> Level:
        if not options.max_features or options.topics:
            return level
        weigh = partial(weigh_telling, level=level, has_other=has_other)
        return add_features(hits, level, group_of, weigh, options.max_features, labeller)

    watch, callbacks = Stopwatch(checkpoint), Callbacks(divide, checkpoint, enrich)
    hits = resolve(index, doc_ids, documents, checkpoint, each_alone=bool(options.topics))
    watch.lap("resolve")
    if options.method == Method.DIRECT:
        check_size("doc_ids", hits.ranked.hits.size, "direct_ids", "hits for METHOD_DIRECT")
    if options.topics:
        found = sort_hits(
            index, hits, checked_topics(options.topics), options.has_other, checkpoint
        )
        watch.lap("cluster")
        answer = present_topics(index, hits, found, options, callbacks)
    else:
        group_of = partition(index, hits.items, options, checkpoint)
        watch.lap("cluster")
        answer = present(index, hits, group_of, options, callbacks)
    answer.seconds = watch.lap("label")
    return answer
