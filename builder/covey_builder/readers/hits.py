"""Documents as search engines wrap them: hits, saved search responses and bulk files."""

from collections.abc import Iterable, Iterator
from typing import Any

from covey_builder.readers.records import BadRecordError, Chunk, Record

_BULK_ACTIONS = {"index", "create"}
_RESPONSES = {"hits": "hits", "response": "docs"}  # OpenSearch and Elasticsearch; Solr
_WRAPPER_KEYS = {"_source", *_BULK_ACTIONS, *_RESPONSES}
_RESPONSE_CHUNK = 256


def unwrap(chunks: Iterable[Chunk]) -> Iterator[Chunk]:
    """Replace each wrapper by the documents in it. Other records pass unchanged."""
    action: tuple[int, Record] | None = None  # A bulk file's line that awaits its document.
    for chunk in chunks:
        if action is None and _WRAPPER_KEYS.isdisjoint(chunk.keys) and len(chunk.keys) > 1:
            yield chunk
            continue
        found: list[tuple[int, Any]] = []
        for line, record in zip(chunk.lines, chunk.records, strict=True):
            if (metadata := _bulk_metadata(record)) is not None:
                found += [_lone(action)] if action else []
                action = line, metadata
            elif action:
                is_sound = isinstance(record, dict)
                found.append((line, {**action[1], "_source": record} if is_sound else record))
                action = None
            else:
                found += [(line, hit) for hit in _hits_in(record)]
        for start in range(0, len(found), _RESPONSE_CHUNK):
            lines, hits = zip(*found[start : start + _RESPONSE_CHUNK], strict=True)
            yield Chunk(lines, list(map(flatten, hits)), chunk.unit)
    if action:
        line, error = _lone(action)
        yield Chunk([line], [error])


def flatten(hit: Any) -> Any:
    """A hit's `_source` and `_id` as one record. Anything else is left as it is."""
    if not isinstance(hit, dict) or not isinstance(hit.get("_source"), dict):
        return hit
    return {
        **hit["_source"],
        **{key: hit[key] for key in ("_id", "_index", "_source") if key in hit},
    }


def _bulk_metadata(record: Any) -> Record | None:
    if isinstance(record, dict) and len(record) == 1 and record.keys() <= _BULK_ACTIONS:
        (metadata,) = record.values()
        return metadata if isinstance(metadata, dict) else None
    return None


def _lone(action: tuple[int, Record]) -> tuple[int, BadRecordError]:
    return action[0], BadRecordError("no document follows this bulk action", action[1])


def _hits_in(record: Any) -> list[Any]:
    """The records in a saved search response or in {"any name": [...]}, or else the record."""
    match list(record.values()) if isinstance(record, dict) else None:
        case [[dict(), *_] as records]:
            return [_checked(hit) for hit in records]
    for outer, inner in _RESPONSES.items():
        match record.get(outer) if isinstance(record, dict) else None:
            case dict(body) if isinstance(body.get(inner), list) and "id" not in record:
                if cause := incompleteness(record):
                    return [BadRecordError(f"this search response is incomplete: {cause}")]
                return [_checked(hit) for hit in body[inner]]
    return [record]


def _checked(hit: Any) -> Record | BadRecordError:
    return hit if isinstance(hit, dict) else BadRecordError("a hit is not a JSON object", hit)


def incompleteness(response: Record) -> str:
    """Why a search response lacks hits that it should have, or ""."""
    try:
        shards = response.get("_shards", {})
        total = int(shards.get("total", 0))
        failed = max(int(shards.get("failed", 0)), total - int(shards.get("successful", total)))
    except (AttributeError, TypeError, ValueError):
        return "its count of shards is malformed"
    if failed:
        return f"{failed} of {total} shards failed"
    if response.get("timed_out"):
        return "the search timed out"
    return "the search was ended early" if response.get("terminated_early") else ""
