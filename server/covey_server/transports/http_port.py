"""The HTTP port: the unary calls of the Connect protocol (https://connectrpc.com/docs/protocol)."""

import asyncio
import base64
import os
import re
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from time import perf_counter
from typing import Any, cast
from weakref import WeakKeyDictionary

import msgspec
from aiohttp import web
from grpc import StatusCode

from covey_core.errors import RequestError
from covey_core.limits import LIMITS
from covey_server.admission.calls import QUICK_TEXT_BYTES, Call, Lane, Method
from covey_server.admission.gate import Gate
from covey_server.metrics.calls import SERVICE
from covey_server.ports import Address
from covey_server.rpc import json_wire
from covey_server.security import Security
from covey_server.status import DOMAIN, Status

_JSON, _PROTO = "application/json", "application/proto"
_IDLE_SECONDS = 75  # Longer than the 60 s for which balancers tend to keep a connection.
_LOOPBACK_HOST = re.compile(r"(localhost|127(\.\d+){3}|\[::1\])(:\d+)?", re.IGNORECASE)
_TIMEOUT = re.compile(r"[0-9]{1,10}")

_HTTP_STATUSES = {
    StatusCode.INVALID_ARGUMENT: 400,
    StatusCode.FAILED_PRECONDITION: 400,
    StatusCode.UNAUTHENTICATED: 401,
    StatusCode.PERMISSION_DENIED: 403,
    StatusCode.NOT_FOUND: 404,
    StatusCode.RESOURCE_EXHAUSTED: 429,
    StatusCode.CANCELLED: 499,
    StatusCode.INTERNAL: 500,
    StatusCode.UNAVAILABLE: 503,
    StatusCode.DEADLINE_EXCEEDED: 504,
}
_WEB_PAGE = Status(
    StatusCode.PERMISSION_DENIED,
    "Web pages may not call Covey, and this call has an Origin header. Call from your backend.",
    "ORIGIN_NOT_ALLOWED",
)
_FOREIGN_HOST = Status(
    StatusCode.PERMISSION_DENIED,
    "On loopback, the Host header must be localhost, 127.0.0.1, [::1] or the server's --host.",
    "HOST_NOT_ALLOWED",
)
_WRONG_TYPE = Status(
    StatusCode.INVALID_ARGUMENT,
    f"Send the header 'Content-Type: {_JSON}', or {_PROTO} for protobuf.",
    "CONTENT_TYPE_UNSUPPORTED",
)
_WRONG_TIMEOUT = Status(
    StatusCode.INVALID_ARGUMENT,
    "Connect-Timeout-Ms must be a whole number of at most 10 digits.",
    "MALFORMED_REQUEST",
)
_TOO_LARGE = Status(
    StatusCode.RESOURCE_EXHAUSTED,
    f"The request is over the limit of {LIMITS['request_bytes']:,} bytes. Send a smaller one.",
    "REQUEST_BYTES_OVER_LIMIT",
)


class _HttpCall(Call):
    def __init__(self, rpc: str, http: web.Request, timeout: float) -> None:
        super().__init__(rpc, timeout)
        self.task = cast(asyncio.Task[Any], asyncio.current_task())
        self._http, self._is_json = http, http.content_type == _JSON

    def header(self, name: str) -> str:
        return self._http.headers.get(name, "")

    def hang_up(self) -> None:
        if transport := self._http.transport:
            transport.abort()

    async def read(self) -> bytes:
        if (self._http.content_length or 0) > LIMITS["request_bytes"]:
            raise _TOO_LARGE.error()
        body = bytearray()  # The request's own `read` would keep a copy until the answer has left.
        try:
            while chunk := await self._http.content.readany():
                body += chunk
                if len(body) > LIMITS["request_bytes"]:
                    raise _TOO_LARGE.error()
        except web.RequestPayloadError, ConnectionError:
            message = "The body is cut short, or does not match its Content-Encoding."
            raise RequestError(message, "MALFORMED_REQUEST") from None
        return bytes(body)

    def run(self, method: Method) -> bytes:
        return super().run(partial(self._translate, method) if self._is_json else method)

    def _translate(self, method: Method, request: bytes, _: Call) -> bytes:
        if self.size > QUICK_TEXT_BYTES:
            self.require(Lane.SHARED)
        response = method(json_wire.read_request(self.rpc, request), self)
        self.fit(response)  # Its JSON takes many times its size on the way.
        start = perf_counter()
        text = json_wire.write_response(self.rpc, response)
        if self.stages:
            self.stages["encode"] += perf_counter() - start
        return text


class HttpPort:
    def __init__(self, gate: Gate, address: Address) -> None:
        self._gate, self._address, self._tls = gate, address, _tls(gate.settings.security)
        self._first_calls: WeakKeyDictionary[object, float] = WeakKeyDictionary()
        application = web.Application()
        for rpc in SERVICE.methods_by_name:
            application.router.add_post(f"/{SERVICE.full_name}/{rpc}", partial(self._handle, rpc))
        self._runner = web.AppRunner(
            application, access_log=None, handler_cancellation=True, keepalive_timeout=_IDLE_SECONDS
        )

    async def listen(self) -> None:
        await self._runner.setup()
        self._site = web.TCPSite(
            self._runner, *self._address, ssl_context=self._tls, reuse_port=True
        )
        await self._site.start()

    async def stop_accepting(self) -> None:
        await self._site.stop()

    async def close(self) -> None:
        await self._runner.cleanup()

    async def _handle(self, rpc: str, http: web.Request) -> web.Response:
        timeout = self._gate.settings.default_deadline
        if milliseconds := _TIMEOUT.fullmatch(http.headers.get("Connect-Timeout-Ms", "")):
            timeout = int(milliseconds[0]) / 1000
        call = _HttpCall(rpc, http, timeout)
        if fault := self._fault(http, bool(milliseconds)):
            outcome: bytes | Status = self._gate.refuse(call, fault)
        else:
            outcome = self._gate.admit(call) or await self._gate.answer(call)
        if isinstance(outcome, bytes):
            response = web.Response(body=outcome, content_type=http.content_type)
        else:
            code = 415 if outcome == _WRONG_TYPE else _HTTP_STATUSES[outcome.code]
            response = web.Response(body=_error_body(outcome), status=code, content_type=_JSON)
        age = call.arrival - self._first_calls.setdefault(http.task, call.arrival)
        if self._gate.is_draining or 0 < self._gate.settings.max_connection_age < age:
            response.force_close()
        return response

    def _fault(self, http: web.Request, has_timeout: bool) -> Status | None:
        """The first three keep out the pages that a browser on this network has open."""
        if "Origin" in http.headers:
            return _WEB_PAGE
        # A site can point its own name at 127.0.0.1 (DNS rebinding), but has no certificate there.
        if self._address.is_loopback and not self._tls:
            host = http.headers.get("Host", "")
            is_ours = host.partition(":")[0] == self._gate.settings.host
            if not (is_ours or _LOOPBACK_HOST.fullmatch(host)):
                return _FOREIGN_HOST
        # A page cannot send these types to another site unless that agrees, and we never do.
        if http.content_type not in (_JSON, _PROTO):
            return _WRONG_TYPE
        return _WRONG_TIMEOUT if "Connect-Timeout-Ms" in http.headers and not has_timeout else None


@lru_cache(16)
def _error_body(status: Status) -> bytes:
    info = status.error_info()
    detail = {
        "type": info.DESCRIPTOR.full_name,
        "value": base64.b64encode(info.SerializeToString()).decode().rstrip("="),
        "debug": {"reason": status.reason, "domain": DOMAIN, "metadata": dict(status.details)},
    }
    code = "canceled" if status.code is StatusCode.CANCELLED else status.code.name.lower()
    return msgspec.json.encode({"code": code, "message": status.message, "details": [detail]})


def _tls(security: Security) -> ssl.SSLContext | None:
    if not (security.cert and security.key):
        return None
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    with _as_file(security.cert) as cert, _as_file(security.key) as key:
        context.load_cert_chain(cert, key)
    if security.client_ca:
        context.verify_mode = ssl.CERT_REQUIRED
        context.load_verify_locations(cadata=security.client_ca.decode("ascii", "ignore"))
    return context


@contextmanager
def _as_file(data: bytes) -> Iterator[str]:
    """`ssl` takes a key only by its path. A pipe has one, and keeps the key off the disk."""
    reader, writer = os.pipe()
    with os.fdopen(reader, "rb"):
        with os.fdopen(writer, "wb") as file:
            file.write(data)
        yield f"/dev/fd/{reader}"
