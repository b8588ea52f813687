"""A topic as plain words: what an answer's clusters offer, and what a later request can keep."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import starmap
from typing import Any, NamedTuple, overload

import numpy as np

from covey_core.errors import RequestError
from covey_core.limits import check_size

OTHER_LABEL = "Other"
_MAX_WEIGHT = float(np.finfo(np.float32).max)
"""As in the API, weights have single precision."""


class Feature(NamedTuple):
    term: str
    weight: float = 1.0


@dataclass(frozen=True, slots=True)
class Features(Sequence[Feature]):
    """Features as two lists, because an object for each would cost more than the clustering."""

    terms: list[str]
    weights: list[float]

    @staticmethod
    def of(features: Iterable[Feature | str]) -> Features:
        """From words, features, or weights by word."""
        if isinstance(features, Features):
            return features
        if isinstance(features, str):
            raise TypeError("features takes a list of words, not one string")
        if isinstance(features, Mapping):
            return Features(list(features), list(features.values()))
        pairs = [Feature(each) if isinstance(each, str) else each for each in features]
        return Features([term for term, _ in pairs], [weight for _, weight in pairs])

    def __len__(self) -> int:
        return len(self.terms)

    def __iter__(self) -> Iterator[Feature]:
        return map(Feature, self.terms, self.weights, strict=True)

    @overload
    def __getitem__(self, at: int) -> Feature: ...
    @overload
    def __getitem__(self, at: slice) -> Features: ...
    def __getitem__(self, at: int | slice) -> Feature | Features:
        if isinstance(at, slice):
            return Features(self.terms[at], self.weights[at])
        return Feature(self.terms[at], self.weights[at])


NO_FEATURES = Features([], [])


class Topic(NamedTuple):
    label: str
    features: Sequence[Feature | str] = NO_FEATURES
    """Words and phrases. Without any, the label's own are used."""


class Topics(tuple[Topic, ...]):
    """Topics that have been checked. They come with call after call, so they keep their terms."""

    reading: tuple[str, Any] = ("", None)
    """The id of the index in which they were last looked up, and what was found."""

    @cached_property
    def are_written(self) -> bool:
        """Whether they look like a person's words. An answer's features all weigh under 1."""
        weights = (Features.of(topic.features).weights for topic in self)
        return all(0 in own or max(own, default=1) >= 1 for own in weights)


def checked_topics(given: Iterable[Any] | Mapping[str, Iterable[Feature | str]]) -> Topics:
    """From topics, an earlier answer's clusters, or words by label. "Other" is left out."""
    if isinstance(given, Topics):
        return given
    if isinstance(given, str):
        raise TypeError("topics takes a list of topics, not one string")
    each: list[Any] = [*(starmap(Topic, given.items()) if isinstance(given, Mapping) else given)]
    if strangers := [topic for topic in each if not hasattr(topic, "features")]:
        raise TypeError(
            f"topics holds a {type(strangers[0]).__name__}. Give it clusters, topics, "
            'or words by label, as in {"Sports": ["game", "team"]}'
        )
    if each and not any(isinstance(topic, Topic) or topic.features for topic in each):
        raise RequestError(
            "The clusters given as topics have no features. Ask for them with max_features=128.",
            "TOPIC_FEATURES_MISSING",
            field="topics",
        )
    topics, size = [], 0
    for i, topic in enumerate(each):
        features = Features.of(topic.features)
        if getattr(topic, "other", False) or (topic.label == OTHER_LABEL and not features):
            continue
        check_size(f"topics[{i}].features", len(features), "max_features")
        _check_weights(i, features.weights)
        size += len("".join([topic.label, *features.terms]).encode())
        topics.append(Topic(topic.label, features))
    check_size("topics", len(topics), "topics")
    check_size("topics", size, "topics_bytes", "bytes")
    return Topics(topics)


def _check_weights(topic: int, weights: list[float]) -> None:
    if not weights or (min(weights) >= 0 and sum(weights) <= _MAX_WEIGHT):  # NaN fails too.
        return
    for at, weight in enumerate(weights):
        if not 0 <= weight <= _MAX_WEIGHT:
            field = f"topics[{topic}].features[{at}].weight"
            message = f"{field} is {weight}, but must be a finite number above 0. Omit it to use 1."
            raise RequestError(message, "WEIGHT_OUT_OF_RANGE", field=field, value=weight, min=0)
