"""Whether a search engine's responses hold all the hits that they should."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from covey_builder.readers.records import Record
from covey_core.errors import CoveyError

_SOLR_WARNINGS = ("partialResults", "segmentTerminatedEarly")
_UNFINISHED_CLUSTERS = ("skipped", "partial", "failed", "running")


def incompleteness(response: Record) -> str:
    """Why a search response lacks hits that it should have, or ""."""
    try:
        shards, clusters = response.get("_shards", {}), response.get("_clusters", {})
        total = int(shards.get("total", 0))
        failed = max(int(shards.get("failed", 0)), total - int(shards.get("successful", total)))
        unfinished = [state for state in _UNFINISHED_CLUSTERS if int(clusters.get(state, 0))]
        warnings = [key for key in _SOLR_WARNINGS if response.get("responseHeader", {}).get(key)]
    except AttributeError, TypeError, ValueError:
        return "its header or its count of shards is malformed"
    if failed:
        return f"{failed} of {total} shards failed"
    if unfinished:
        return f"not every cluster answered (_clusters.{unfinished[0]})"
    if warnings:
        return f"Solr marked it {warnings[0]}"
    if response.get("timed_out"):
        return "the search timed out"
    ended_early = response.get("terminated_early") or response.get("is_partial")
    return "the search was ended early" if ended_early else ""


def hits_found(body: Record) -> int:
    """At least how many documents matched, by the object that holds a response's hits."""
    total: Any = body.get("numFound", body.get("total"))
    is_lower_bound = body.get("numFoundExact") is False or (
        isinstance(total, dict) and total.get("relation") == "gte"
    )
    try:
        return int(total["value"] if isinstance(total, dict) else total) + is_lower_bound
    except KeyError, TypeError, ValueError:
        return 0


class Pages:
    """Counts the different hits in responses that each hold only a part of their search's."""

    def __init__(self) -> None:
        # The pages of one search are known by reporting the same number of matches.
        self._hits: defaultdict[int, set[int]] = defaultdict(set)
        self._sources: dict[int, str] = {}

    def note(self, source: str, found: int, hits: Iterable[str]) -> None:
        self._hits[found].update(map(hash, hits))
        self._sources.setdefault(found, source)

    def check(self) -> None:
        short = {found: hits for found, hits in self._hits.items() if len(hits) < found}
        # The number of matches moves if the engine's index changes between pages.
        if short and (held := len(set().union(*short.values()))) < (found := max(short)):
            raise CoveyError(
                f"{self._sources[found]} is a response to a search that found at least {found:,} "
                f"documents, but the sources hold only {held:,} of them. Save every page, and "
                "name them all. To read just these hits, save their list alone."
            )
