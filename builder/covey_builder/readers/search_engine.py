"""A small client for one index of OpenSearch or Elasticsearch."""

import json
import os
import re
import sys
import time
from base64 import b64encode
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
from http.client import HTTPConnection, HTTPException, HTTPSConnection, IncompleteRead
from ssl import SSLEOFError
from typing import Any, NamedTuple
from urllib.parse import quote, unquote, urlsplit

from covey_builder.readers import fields, responses, wrappers
from covey_builder.readers.documents import DocumentMaker
from covey_builder.readers.json_files import LENIENT
from covey_builder.readers.options import ReadOptions
from covey_builder.readers.records import BadRecordError, Record
from covey_builder.readers.streams import display_name
from covey_core.errors import CoveyError

_DEFAULTS = ReadOptions()
_BUSY = {408, 429, 502, 503, 504}
_INTERRUPTIONS = (ConnectionError, TimeoutError, IncompleteRead, SSLEOFError)
_RETRY_SECONDS = (0.2, 1.0, 3.0, 6.0, 10.0, 20.0, 20.0)
_IMPATIENT_RETRIES = 3
_RESULT_WINDOW = re.compile(r"Result window is too large.*?\[([1-9]\d*)\]")


class Hit(NamedTuple):
    id: str
    title: str
    text: str


class Results(NamedTuple):
    hits: list[Hit]
    total: int
    """The documents that match, of which `hits` are the best."""


@dataclass(frozen=True)
class Reply:
    body: Record
    """Numbers in it are strings of their digits."""
    size: int
    from_elasticsearch: bool


class SearchEngineError(CoveyError):
    """An engine that cannot be reached, refuses a request or answers only in part."""

    def __init__(self, message: str, is_transient: bool = False) -> None:
        super().__init__(message)
        self.is_transient = is_transient


class SearchEngine:
    """The index or pattern at a URL such as http://127.0.0.1:9200/news-*. Threads may share it.

    Credentials come from the URL, COVEY_SEARCH_API_KEY, or COVEY_SEARCH_USER and
    COVEY_SEARCH_PASSWORD. They go to that host alone: no proxy is used and no redirect followed.
    """

    def __init__(self, url: str, options: ReadOptions = _DEFAULTS, timeout: float = 60) -> None:
        self.name = display_name(url)
        self._options = options
        self._timeout = timeout
        self._result_window = sys.maxsize
        self._headers = {"Content-Type": "application/json", **_authorization(url)}
        try:
            parts = urlsplit(self.name)
            self._connection = {"http": HTTPConnection, "https": HTTPSConnection}[parts.scheme]
            self._address = parts.hostname or "", parts.port
            self._prefix, _, self.index = quote(parts.path.rstrip("/"), "/%,*:").rpartition("/")
            if not parts.hostname or "?" in url.rpartition("@")[2] or self.index[0] == "_":
                raise ValueError
        except KeyError, IndexError, ValueError:
            raise SearchEngineError(
                f"{self.name} is not the address of an OpenSearch or Elasticsearch index. "
                "Write it as http://HOST:9200/INDEX, with no query."
            ) from None

    def search(self, query: str, size: int) -> Results:
        """The best `size` hits for `query`, or as many as the index allows in one page.

        The query is plain text. An empty one matches all.
        """
        options = replace(self._options, language_field=None, embedding_field=None, embeddings=None)
        searched = self._mapped((*options.titles, *options.texts))
        for name, option in options.required_fields(self._field_names).items():
            if not self._mapped((name,)):
                raise fields.no_such_field(self.name, name, self._field_names, option)
        request = {
            "query": self._matching(query, searched) if query.strip() else {"match_all": {}},
            "_source": self.source_filter(options),
            "track_total_hits": True,
        }
        records = self.records(page := self.page(f"/{self.index}/_search", request, size))
        try:
            hits = list(map(Hit._make, map(DocumentMaker(options, None).texts, records)))
        except BadRecordError as error:
            raise SearchEngineError(f"A hit of {self.name} cannot be read: {error}.") from None
        return Results(hits, int(page.body["hits"]["total"]["value"]))

    @property
    def is_elasticsearch(self) -> bool:
        return self._capabilities.from_elasticsearch

    def source_filter(self, options: ReadOptions) -> list[str] | bool:
        """The fields to fetch. If one is not mapped, only the documents can show what exists."""
        if all(self._mapped((name,)) for name in options.required_fields()):
            return sorted({*self._mapped(options.fields), *map(_unprefixed, options.fields)})
        return True

    def records(self, reply: Reply) -> list[Record]:
        """A search's hits as flat records."""
        match reply.body:
            case {"hits": {"hits": list(found)}}:
                return [wrappers.flatten({"_source": {}, **hit}) for hit in found]
        raise self._not_an_engine()

    def page(self, path: str, body: Record, size: int, patient: bool = False) -> Reply:
        """Search for `size` hits, or as many as the index's `max_result_window` allows."""
        # Without this, a busy engine leaves out the shards that it has no time for.
        path += "?allow_partial_search_results=false"
        while True:
            size = min(size, self._result_window)
            try:
                return self.request("POST", path, body | {"size": size}, patient)
            except SearchEngineError as error:
                # The refusal names the window. Reading it from the settings takes more rights.
                window = _RESULT_WINDOW.search(str(error))
                if not window or int(window[1]) >= size:
                    raise
                self._result_window = int(window[1])

    def request(self, method: str, path: str, body: object = None, patient: bool = False) -> Reply:
        """Send a request, and repeat it for a few seconds while it fails in a way that may pass.

        A `patient` caller has work to lose. It waits a minute, even for a port that is closed.
        """
        for pause in _RETRY_SECONDS[: None if patient else _IMPATIENT_RETRIES]:
            try:
                return self.request_once(method, path, body)
            except SearchEngineError as error:
                is_closed = isinstance(error.__cause__, ConnectionRefusedError)
                if not error.is_transient or (is_closed and not patient):
                    raise
            time.sleep(pause)
        return self.request_once(method, path, body)

    def request_once(self, method: str, path: str, body: object = None) -> Reply:
        payload = None if body is None else json.dumps(body)
        try:
            with closing(self._connection(*self._address, timeout=self._timeout)) as connection:
                connection.request(method, self._prefix + path, payload, self._headers)
                response = connection.getresponse()
                data = response.read()
        except (OSError, HTTPException, UnicodeError) as error:
            is_transient = isinstance(error, _INTERRUPTIONS)
            message = f"No answer from {self.name}: {error!r}."
            raise SearchEngineError(message, is_transient) from error
        try:
            answer = LENIENT.decode(data.decode())
        except ValueError:
            answer = None
        if response.status != 200:
            cause = _cause(response.status, answer)
            raise SearchEngineError(
                f"{self.name} answered with status {response.status}{cause}.",
                is_transient=response.status in _BUSY or b"rejected_execution" in data,
            )
        if not isinstance(answer, dict):
            raise self._not_an_engine()
        if cause := responses.incompleteness(answer):
            message = f"{self.name} answered only in part: {cause}."
            raise SearchEngineError(message, is_transient=True)
        return Reply(answer, len(data), "X-Elastic-Product" in response.headers)

    @cached_property
    def _capabilities(self) -> Reply:
        # Unlike the mapping or the cluster's version, this needs only the right to read.
        reply = self.request("GET", f"/{self.index}/_field_caps?fields=*")
        if not isinstance(reply.body.get("fields"), dict):
            raise self._not_an_engine()
        if reply.body.get("indices") == []:
            raise SearchEngineError(f"{self.name} matches no index.")
        return reply

    @property
    def _field_names(self) -> list[str]:
        return sorted(name for name in self._capabilities.body["fields"] if name[:1] != "_")

    def _mapped(self, names: tuple[str, ...]) -> list[str]:
        """The index's own spellings of these fields."""
        known = tuple(self._field_names)
        found = (route for name in names for route in fields.routes(known, _unprefixed(name)))
        return [key for key, rest in found if not rest]

    def _matching(self, text: str, names: list[str]) -> Record:
        """A query for `text` in any of these fields, wherever they lie."""

        def within(prefix: str) -> Record:
            inside = [name for name in names if name.startswith(prefix)]
            return {"multi_match": {"query": text, "fields": inside, "lenient": True}}

        # The fields of a `nested` object are hidden from any query that does not name its path.
        nested = [
            _nested(path, types["nested"].get("indices"), within(f"{path}."))
            for path, types in self._capabilities.body["fields"].items()
            if "nested" in types and any(name.startswith(f"{path}.") for name in names)
        ]
        return {"dis_max": {"queries": [within(""), *nested]}} if nested else within("")

    def _not_an_engine(self) -> SearchEngineError:
        return SearchEngineError(f"{self.name} does not answer as OpenSearch or Elasticsearch.")


def _nested(path: str, indexes: list[str] | None, query: Record) -> Record:
    """`indexes` are those in which the path is nested, if it is a plain object in others."""
    nested = {
        "nested": {"path": path, "query": query, "score_mode": "max", "ignore_unmapped": True}
    }
    if indexes:
        return {"bool": {"filter": {"terms": {"_index": indexes}}, "must": nested}}
    return nested


def _unprefixed(name: str) -> str:
    return name.removeprefix("_source.")


def _authorization(url: str) -> dict[str, str]:
    # Not urlsplit, which takes a password's "/" or "#" for the end of the host.
    login = unquote(url.partition("://")[2].rpartition("@")[0])
    if not login and (key := os.environ.get("COVEY_SEARCH_API_KEY", "").strip()):
        if not (key.isascii() and key.isprintable()):
            raise SearchEngineError("COVEY_SEARCH_API_KEY must be the key in its encoded form.")
        return {"Authorization": f"ApiKey {key}"}
    login = login or os.environ.get("COVEY_SEARCH_USER", "")
    if login and ":" not in login:
        login += ":" + os.environ.get("COVEY_SEARCH_PASSWORD", "")
    return {"Authorization": f"Basic {b64encode(os.fsencode(login)).decode()}"} if login else {}


def _cause(status: int, answer: Any) -> str:
    if status in (401, 403):  # The engine's own words would repeat the user's name.
        return (
            ": it wants a user who may read this index. Set COVEY_SEARCH_USER and "
            "COVEY_SEARCH_PASSWORD, or COVEY_SEARCH_API_KEY"
        )
    match answer:
        case (
            {"error": {"root_cause": [{"reason": str(reason)}, *_]}}
            | {"error": {"reason": str(reason)}}
            | {"error": str(reason)}
        ):
            return f": {reason[:300]!r}"
    return ""
