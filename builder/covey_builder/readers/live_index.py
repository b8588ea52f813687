"""Every document of a live OpenSearch or Elasticsearch index, as of one point in time."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from covey_builder.readers.options import ReadOptions
from covey_builder.readers.records import BLOCK_BYTES, Chunk
from covey_builder.readers.search_engine import Reply, SearchEngine, SearchEngineError

_KEEP_ALIVE = "10m"
_FIRST_PAGE = 100
_LARGEST_PAGE = 5000


def read_live_index(
    url: str, options: ReadOptions, advance: Callable[[int], None]
) -> Iterator[Chunk]:
    engine = SearchEngine(url, options)
    if options.embeddings:
        raise SearchEngineError(
            f"{engine.name} has no fixed order for the rows of --embeddings to follow. "
            "Use --embedding-field."
        )
    snapshot = _Snapshot(engine, engine.source_filter(options))
    try:
        done, size = 0, _FIRST_PAGE
        while records := engine.records(page := snapshot.next_page(size)):
            advance(page.size)
            yield Chunk(range(done + 1, done + len(records) + 1), records, "document")
            done += len(records)
            size = min(_LARGEST_PAGE, 2 * BLOCK_BYTES * len(records) // page.size + 1)
            if done > snapshot.total:
                break
        if done != snapshot.total:
            raise SearchEngineError(
                f"{engine.name} holds {snapshot.total:,} documents, but sent {done:,}."
            )
    finally:
        snapshot.close()


class _Snapshot:
    """A point in time, in either engine's dialect, and how far it has been read."""

    def __init__(self, engine: SearchEngine, source_filter: list[str] | bool) -> None:
        self._engine = engine
        self._source_filter = source_filter
        self._position: list[int | str] = []
        self.total = 0
        if engine.is_elasticsearch:
            path, key, self._order = "_pit?", "id", ["_shard_doc"]
        else:  # OpenSearch skips ahead quickly only on `_doc`, which repeats across shards.
            path = "_search/point_in_time?allow_partial_pit_creation=false&"
            key, self._order = "pit_id", ["_doc", "_shard_doc"]
        opened = engine.request("POST", f"/{engine.index}/{path}keep_alive={_KEEP_ALIVE}")
        self._id = opened.body.get(key)

    def next_page(self, size: int) -> Reply:
        page = self._search(size) if self._position else self._first_page(size)
        self._id = page.body.get("pit_id", self._id)
        match page.body:
            case {"hits": {"hits": [*_, {"sort": values}]}}:
                pairs = zip(self._order, values, strict=False)
                self._position = [value if key == "_id" else int(value) for key, value in pairs]
        return page

    def close(self) -> None:
        if self._engine.is_elasticsearch:
            path, body = "/_pit", {"id": self._id}
        else:
            path, body = "/_search/point_in_time", {"pit_id": [self._id]}
        with suppress(SearchEngineError):  # It expires by itself.
            self._engine.request_once("DELETE", path, body)

    def _first_page(self, size: int) -> Reply:
        try:
            page = self._search(size)
        except SearchEngineError as error:
            if "_shard_doc" not in str(error):
                raise
            self._order = ["_doc", "_id"]  # OpenSearch before 3.3 has no cheaper unique order.
            page = self._search(size)
        match page.body:
            case {"hits": {"total": {"value": total}}}:
                self.total = int(total)
        return page

    def _search(self, size: int) -> Reply:
        request = {
            "pit": {"id": self._id, "keep_alive": _KEEP_ALIVE},
            "size": size,
            "sort": [{key: "asc"} for key in self._order],
            "_source": self._source_filter,
            "track_total_hits": not self._position,
        }
        after = {"search_after": self._position} if self._position else {}
        return self._engine.request("POST", "/_search", request | after)
