"""Search engines on loopback: a real OpenSearch node, and a mock of the calls that Covey makes."""

import json
import os
import shutil
import subprocess
import tempfile
from contextlib import closing
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from typing import NamedTuple

from servers import wait_until

_NOBODY = 65534


class OpenSearch:
    """One node of the conda environment that COVEY_TEST_OPENSEARCH names."""

    def __enter__(self):
        prefix = Path(os.environ["COVEY_TEST_OPENSEARCH"])
        self._folder = tempfile.TemporaryDirectory()
        folder = Path(self._folder.name)
        self._process = self._start(prefix, folder)
        ports = folder / "logs/http.ports"
        try:
            wait_until(lambda: ports.exists() or self._process.poll() is not None, 200)
            assert ports.exists(), (folder / "output").read_text()
            self._address = ports.read_text().split()[0]
            self.url = f"http://{self._address}"
            self.call("GET", "/_cluster/health?wait_for_status=yellow")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()
        self._folder.cleanup()

    def call(self, method, path, body=None):
        payload = body if body is None or isinstance(body, str) else json.dumps(body)
        with closing(HTTPConnection(self._address, timeout=120)) as connection:
            connection.request(method, path, payload, {"Content-Type": "application/json"})
            response = connection.getresponse()
            answer = json.load(response)
        assert response.status < 300, answer
        return answer

    def create(self, index, documents, shards=3):
        """Make an index of `Document`s, and return its URL."""
        settings = {"number_of_shards": shards, "number_of_replicas": 0}
        self.call("PUT", f"/{index}", {"settings": settings})
        self.add(index, documents)
        return f"{self.url}/{index}"

    def add(self, index, documents):
        lines = [
            json.dumps(line) + "\n"
            for doc_id, title, text in documents
            for line in ({"index": {"_id": doc_id}}, {"title": title, "text": text})
        ]
        assert not self.call("POST", f"/{index}/_bulk?refresh=true", "".join(lines))["errors"]

    @staticmethod
    def _start(prefix, folder):
        home = prefix / "libexec/opensearch"
        config = shutil.copytree(home / "config", folder / "config")
        # The stock options log into the installation, which may be read-only.
        options = (config / "jvm.options").read_text().replace("=logs/", f"={folder}/")
        (config / "jvm.options").write_text(options)
        settings = {
            "discovery.type": "single-node",
            "network.host": "127.0.0.1",
            "http.port": 0,
            "transport.port": 0,
            "node.portsfile": True,
            "path.data": str(folder / "data"),
            "path.logs": str(folder / "logs"),
            "cluster.routing.allocation.disk.threshold_enabled": False,
        }
        lines = (f"{key}: {json.dumps(value)}\n" for key, value in settings.items())
        (config / "opensearch.yml").write_text("".join(lines))
        account = {}
        if os.geteuid() == 0:  # OpenSearch refuses to run as root.
            account = {"user": _NOBODY, "group": _NOBODY, "extra_groups": []}
            for path in (folder, *folder.rglob("*")):
                os.chown(path, _NOBODY, _NOBODY)
        env = {
            "PATH": os.defpath,
            "OPENSEARCH_JAVA_HOME": str(prefix / "lib/jvm"),
            "OPENSEARCH_JAVA_OPTS": "-Xms512m -Xmx512m -XX:TieredStopAtLevel=1",
            "OPENSEARCH_PATH_CONF": str(config),
            "OPENSEARCH_TMPDIR": str(folder),
        }
        with (folder / "output").open("wb") as log:
            return subprocess.Popen(
                [home / "bin/opensearch"], cwd=folder, env=env, stdout=log, stderr=log, **account
            )


class Request(NamedTuple):
    method: str
    path: str
    body: dict | None
    authorization: str | None


class MockEngine:
    """Serves `sources`, a dict from id to `_source`, as the index "docs".

    `dialect` is "opensearch", "opensearch-2" or "elasticsearch". A test may set `tamper`, which
    gets each request with its answer and returns the status and answer to send instead.
    """

    def __init__(self, sources, dialect="opensearch"):
        self.sources, self.dialect = sources, dialect
        self.requests, self.snapshot = [], None
        self.tamper = lambda request, answer: (200, answer)

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.engine = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/docs"
        Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def respond(self, request):
        self.requests.append(request)
        if self.dialect == "opensearch-2" and "_shard_doc" in json.dumps(request.body):
            return _error(400, "No mapping found for [_shard_doc] in order to sort on")
        answer = self._answer(request)
        return _error(404, "no such index") if answer is None else self.tamper(request, answer)

    def _answer(self, request):
        is_elastic = self.dialect == "elasticsearch"
        pit, key = ("/_pit", "id") if is_elastic else ("/_search/point_in_time", "pit_id")
        route = request.method, request.path.partition("?")[0]
        if route == ("GET", "/docs/_field_caps"):
            return {"fields": {name: {} for source in self.sources.values() for name in source}}
        if route == ("POST", f"/docs{pit}"):
            self.snapshot = dict(self.sources)
            return {key: "snapshot"}
        if route == ("DELETE", pit) and "snapshot" in request.body[key]:
            self.snapshot = None
            return {}
        if route == ("POST", "/_search") and request.body["pit"]["id"] == "snapshot":
            return _page(self.snapshot, request.body)
        if route == ("POST", "/docs/_search"):
            return _page(_matching(self.sources, request.body["query"]), request.body)
        return None


def _error(status, reason):
    return status, {"error": {"root_cause": [{"reason": reason}]}}


def _matching(sources, query):
    if not (match := query.get("multi_match")):
        return sources
    words = set(match["query"].lower().split())
    return {
        doc_id: source
        for doc_id, source in sources.items()
        if any(words & set(str(source.get(name)).lower().split()) for name in match["fields"])
    }


def _page(sources, body):
    start = body.get("search_after", [-1])[0] + 1
    wanted = body["_source"]
    hits = [
        {
            "_id": doc_id,
            "_source": {k: v for k, v in source.items() if wanted is True or k in wanted},
            "sort": [doc_id if "_id" in key else number for key in body.get("sort", [])],
        }
        for number, (doc_id, source) in list(enumerate(sources.items()))[start:][: body["size"]]
    ]
    shards = {"total": 2, "successful": 2, "failed": 0}
    total = {"value": len(sources)}
    return {"timed_out": False, "_shards": shards, "hits": {"total": total, "hits": hits}}


class _Handler(BaseHTTPRequestHandler):
    def handle_any(self):
        engine = self.server.engine
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = json.loads(data) if data else None
        request = Request(self.command, self.path, body, self.headers.get("Authorization"))
        status, answer = engine.respond(request)
        payload = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(payload)))
        if engine.dialect == "elasticsearch":
            self.send_header("X-Elastic-Product", "Elasticsearch")
        self.end_headers()
        self.wfile.write(payload)

    do_GET = do_POST = do_DELETE = handle_any  # noqa: N815

    def log_message(self, *_):
        pass
