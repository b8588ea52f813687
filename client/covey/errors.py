"""The one error that a call raises."""

from typing import Any

import grpc
from google.rpc import error_details_pb2, status_pb2


class CallError(Exception):
    """A call that failed.

    `reason` is the server's stable name for the cause, such as "P_OUT_OF_RANGE", and `details`
    holds the field, value and limit. Both are empty if gRPC itself ended the call.
    """

    def __init__(
        self, code: grpc.StatusCode, message: str, reason: str, details: dict[str, str]
    ) -> None:
        super().__init__(code, message, reason, details)
        self.code = code
        self.message = message
        self.reason = reason
        self.details = details

    def __str__(self) -> str:
        return f"{self.code.name}: {self.message}"


def call_error(failure: Any) -> CallError:
    """Translate the `RpcError` of a blocking or an asyncio call."""
    info = error_details_pb2.ErrorInfo()
    for key, value in failure.trailing_metadata() or ():
        if key == "grpc-status-details-bin":
            for detail in status_pb2.Status.FromString(value).details:
                detail.Unpack(info)
    return CallError(failure.code(), failure.details() or "", info.reason, dict(info.metadata))
