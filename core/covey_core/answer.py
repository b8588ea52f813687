"""What a clustering returns. Text stays in its buffers until someone asks for strings."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, chain, islice, repeat
from typing import NamedTuple

import numpy as np

from covey_core.kernels.arrays import Floats, Ints
from covey_core.kernels.strings import Strings
from covey_core.kernels.text_lists import TextLists, split_lists
from covey_core.options import Checkpoint
from covey_core.topics import NO_FEATURES, Features

UNKNOWN = -1
"""In place of a cluster, for an id that names no document."""
UNCLUSTERED = -2
"""In place of a cluster, for a document that has no word to be clustered by."""


class Exemplar(NamedTuple):
    id: str
    title: str


@dataclass(slots=True, eq=False)
class Cluster:
    label: str
    terms: list[str]
    exemplars: list[Exemplar]
    cohesion: float
    coverage: float
    """The share of its documents that hold a part of its label."""
    size: int
    ids: Strings = field(repr=False)
    members: Ints = field(repr=False)
    """Positions in `ids`, in the request's order, cut to `max_ids_per_cluster`."""
    subclusters: Sequence[Cluster] = ()
    features: Features = NO_FEATURES
    token: str = ""
    other: bool = False

    @property
    def doc_ids(self) -> list[str]:
        return self.ids.decode(self.members)


class Level(NamedTuple):
    """An answer's clusters, or all its subclusters, in columns that a server encodes as they are.

    A column of texts has one list for each cluster. Empty lists at its end may be left out.
    """

    labels: TextLists
    terms: TextLists
    exemplars: TextLists
    """Ids and titles in turn."""
    cohesions: Floats
    coverages: Floats
    label_terms: Ints
    """Each label's terms, by cluster, part and word, and padded with -1."""
    sizes: Ints
    member_counts: Ints
    members: Ints
    tokens: TextLists = np.empty(0, np.uint8)
    feature_terms: TextLists = np.empty(0, np.uint8)
    feature_weights: Floats = np.empty(0, np.float32)

    @staticmethod
    def join(levels: Sequence[Level]) -> Level:
        # `join_rows` would make the columns read-only, and the encoder compile a second time.
        return Level(*map(np.concatenate, zip(*levels, strict=True)))

    def clusters(self, ids: Strings) -> Iterator[Cluster]:
        labels, terms, exemplars, tokens, feature_terms = (
            chain(split_lists(column), repeat([]))
            for column in (self.labels, self.terms, self.exemplars, self.tokens, self.feature_terms)
        )
        edges = [0, *accumulate(self.member_counts.tolist())]
        weights = iter(self.feature_weights.tolist())
        figures = zip(
            self.cohesions.tolist(), self.coverages.tolist(), self.sizes.tolist(), strict=True
        )
        for i, (cohesion, coverage, size) in enumerate(figures):
            (label,), typical, words = next(labels), next(exemplars), next(feature_terms)
            yield Cluster(
                label,
                next(terms),
                list(map(Exemplar, typical[::2], typical[1::2], strict=True)),
                cohesion,
                coverage,
                size,
                ids,
                self.members[edges[i] : edges[i + 1]],
                features=Features(words, [*islice(weights, len(words))]) if words else NO_FEATURES,
                token="".join(next(tokens)),
            )


class Outline(NamedTuple):
    """Both levels of an answer."""

    top: Level
    has_other: bool = False
    """Whether the last cluster holds the hits that fit nowhere."""
    subclusters: Level | None = None
    subcluster_counts: Sequence[int] = ()
    """How many each cluster has. "Other" is left out."""


@dataclass(eq=False, repr=False)
class Answer:
    outline: Outline
    index_id: str
    ids: Strings
    """The requested ids, or the index's own if the request named none."""
    assignments: Ints
    """For each of `ids`: its cluster's position, UNKNOWN or UNCLUSTERED. Empty from Browse."""
    unknown: Ints
    unclustered: Ints
    seconds: dict[str, float] = field(default_factory=dict)
    """The time that each stage took: resolve, cluster and label."""

    def __repr__(self) -> str:
        return f"Answer(clusters={self.clusters!r}, index_id={self.index_id!r})"

    @cached_property
    def clusters(self) -> list[Cluster]:
        top, has_other, lower, counts = self.outline
        clusters = list(top.clusters(self.ids))
        if has_other:
            clusters[-1].other = True
        if lower:
            subclusters = lower.clusters(self.ids)
            for cluster, count in zip(clusters, counts, strict=False):
                cluster.subclusters = list(islice(subclusters, count))
        return clusters

    @property
    def unknown_ids(self) -> list[str]:
        return self.ids.decode(self.unknown)

    @property
    def unclustered_ids(self) -> list[str]:
        return self.ids.decode(self.unclustered)


class Stopwatch:
    """Times the stages of a request, and lets its caller stop it between them."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._checkpoint, self._started = checkpoint, time.perf_counter()
        self._seconds: dict[str, float] = {}

    def lap(self, stage: str) -> dict[str, float]:
        self._checkpoint()
        now = time.perf_counter()
        self._seconds[stage], self._started = now - self._started, now
        return self._seconds
