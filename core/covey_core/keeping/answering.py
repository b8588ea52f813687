"""Answer with the request's own topics: in its order, under its labels, empty ones included."""

from itertools import chain

import numpy as np

from covey_core.answer import UNCLUSTERED, Answer
from covey_core.hits.presenting import Callbacks, describe_groups
from covey_core.hits.resolving import Hits
from covey_core.index.opening import Index
from covey_core.keeping.sorting import Sorted
from covey_core.kernels.text_lists import join_lists
from covey_core.labels.agreement import MISFIT
from covey_core.options import SubsetOptions
from covey_core.topics import OTHER_LABEL, Features


def present_topics(
    index: Index | None, hits: Hits, found: Sorted, options: SubsetOptions, callbacks: Callbacks
) -> Answer:
    topics, (topic_of, holds_label) = options.topics, found
    count, has_other = len(topics), options.has_other and MISFIT in topic_of
    group_of = np.where(topic_of == MISFIT, np.int32(count if has_other else UNCLUSTERED), topic_of)
    answer = describe_groups(index, hits, group_of, (count, has_other), options, callbacks)

    top, copies = answer.outline.top, np.diff(hits.ranked.bounds)
    holders = np.bincount(topic_of[holds_label], copies[holds_label], top.sizes.size)
    # A topic keeps its features, so that sending this answer back moves no hit.
    features = [Features.of(topic.features)[: options.max_features] for topic in topics]
    top = top._replace(
        labels=join_lists([[topic.label] for topic in topics] + [[OTHER_LABEL]] * has_other),
        coverages=(holders / np.maximum(top.sizes, 1)).astype(np.float32),
        feature_terms=join_lists(own.terms for own in features),
        feature_weights=np.fromiter(
            chain.from_iterable(own.weights for own in features), np.float32
        ),
    )
    answer.outline = answer.outline._replace(top=top)
    return answer
