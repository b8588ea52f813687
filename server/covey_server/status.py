"""Why a call failed, in terms that gRPC and HTTP share."""

from typing import NamedTuple

from google.rpc import error_details_pb2
from grpc import StatusCode

from covey_core.errors import RequestError, StaleTokenError

DOMAIN = "covey"
# gRPC's status travels in headers, and clients drop a call whose headers pass 8 KiB.
_MESSAGE_BYTES = 700
_DETAIL_BYTES = 200


class Status(NamedTuple):
    code: StatusCode
    message: str
    reason: str
    details: tuple[tuple[str, str], ...] = ()

    def error_info(self) -> error_details_pb2.ErrorInfo:
        metadata = dict(self.details)
        return error_details_pb2.ErrorInfo(reason=self.reason, domain=DOMAIN, metadata=metadata)

    def error(self) -> RefusalError:
        return RefusalError(self.code, self.message, self.reason, **dict(self.details))


class RefusalError(RequestError):
    """A call that the server turns down, with a code of its own choosing."""

    def __init__(self, code: StatusCode, message: str, reason: str, **details: object) -> None:
        super().__init__(message, reason, **details)
        self.code = code


OVERLOADED = Status(
    StatusCode.RESOURCE_EXHAUSTED,
    "The server is overloaded. Try again later, or add replicas.",
    "OVERLOADED",
)
OUT_OF_MEMORY = Status(
    StatusCode.RESOURCE_EXHAUSTED,
    "The server has too little memory for this request. Send a smaller one.",
    "OUT_OF_MEMORY",
)
BAD_CREDENTIALS = Status(
    StatusCode.UNAUTHENTICATED,
    "The bearer token is missing or wrong. Send 'authorization: Bearer TOKEN'.",
    "BAD_CREDENTIALS",
)
EXPIRED = Status(
    StatusCode.DEADLINE_EXCEEDED,
    "The deadline passed. Allow more time, or ask for less.",
    "DEADLINE_EXCEEDED",
)
CANCELLED = Status(StatusCode.CANCELLED, "The caller cancelled.", "CANCELLED")
STOPPING = Status(StatusCode.UNAVAILABLE, "The server is stopping. Try another.", "STOPPING")
BUG = Status(
    StatusCode.INTERNAL, "The server met a bug of its own. Its log says where.", "INTERNAL"
)


def status_of(error: BaseException) -> Status:
    match error:
        case RefusalError():
            code = error.code
        case StaleTokenError():
            code = StatusCode.FAILED_PRECONDITION
        case RequestError():
            code = StatusCode.INVALID_ARGUMENT
        case _:
            return OUT_OF_MEMORY if isinstance(error, MemoryError) else BUG
    details = tuple((key, _clip(value, _DETAIL_BYTES)) for key, value in error.details.items())
    return Status(code, _clip(str(error), _MESSAGE_BYTES), error.reason, details)


def _clip(text: str, size: int) -> str:
    data = text.encode(errors="replace")
    return data[:size].decode(errors="ignore") + ("..." if len(data) > size else "")
