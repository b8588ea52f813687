"""Cluster quality on the mixed corpus's eight suites of result sets."""

import common

import statistics
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from sklearn.metrics import normalized_mutual_info_score

from covey_core import Index, SubsetOptions, cluster_subset

SUITES = [
    "news-100", "news-1000", "news-4000", "news-word",
    "reuters-1000", "questions-1000", "headlines-1000", "ambient",
]  # fmt: skip

Case = dict[str, Any]


def read_cases(data: Path, suite: str) -> list[Case]:
    return common.read_jsonl(data / "cases" / f"{suite}.jsonl.gz")


def mean_score(
    cases: Sequence[Case],
    cluster: Callable[[Case], Sequence[int]],
    measure: Callable[[Any, Any], float] = normalized_mutual_info_score,
) -> float:
    """All hits are clustered and the judged ones scored. Those left out form one more group."""
    scores = []
    for case in cases:
        pairs = zip(case["labels"], cluster(case), strict=True)
        judged = [(label, max(group, -1)) for label, group in pairs if label is not None]
        scores.append(measure(*zip(*judged, strict=True)))
    return statistics.fmean(scores)


def score_suites(index: Index, data: Path, **options: Any) -> dict[str, float]:
    """The mean NMI of each suite. The quality score is the mean of these."""

    def cluster(case: Case) -> Sequence[int]:
        request = SubsetOptions(p=case["p"], **options)
        return cluster_subset(index, case["doc_ids"], request).assignments.tolist()

    return {suite: mean_score(read_cases(data, suite), cluster) for suite in SUITES}
