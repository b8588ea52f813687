"""One line for each event, on standard error: JSON, or plain text for a terminal."""

import json
import logging
import sys
import traceback
from datetime import UTC, datetime

_LOGGER = logging.getLogger("covey")


def log(level: int, event: str, message: str, **fields: object) -> None:
    """`event` is a stable name for programs. No field may hold a document's text or a token."""
    _LOGGER.log(level, message, extra={"fields": {"event": event, **fields}})


class _Formatter(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        level, message = record.levelname.lower(), record.getMessage()
        fields = getattr(record, "fields", {"event": record.name})
        if self._as_json:
            head = {"time": time, "level": level, "message": message, "pid": record.process}
            return json.dumps(head | fields, default=str)
        pairs = (f"{key}={json.dumps(value, default=str)}" for key, value in fields.items())
        return f"{time[11:19]} {level:7} {message}  {' '.join(pairs)}"


def configure_logs(log_format: str) -> None:
    """Route this process's logging, that of libraries included, through our format."""
    handler = logging.StreamHandler()
    as_json = log_format == "json" or (log_format == "auto" and not sys.stderr.isatty())
    handler.setFormatter(_Formatter(as_json))
    logging.basicConfig(handlers=[handler], force=True)
    logging.captureWarnings(True)
    _LOGGER.setLevel(logging.INFO)


def describe_bug(error: BaseException) -> str:
    """Where an exception arose. Its message is left out, as it might quote a document."""
    return "".join(traceback.format_tb(error.__traceback__)) + type(error).__name__
