"""Starts `covey serve` as a child process, and passes on its errors."""

import atexit
import json
import os
import secrets
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from threading import Thread
from typing import NamedTuple

import click

from covey import Client
from covey_core.errors import CoveyError

_PROGRAM, _COMPILER = "covey_cli.child_server", "covey_cli.child_compiler"
_TIMEOUT_SECONDS = 30
_TOKEN_BYTES = 16
_OPTIONS = ["--port=0", "--workers=1", "--allow-browse", "--drain-timeout=0", "--log-format=json"]


_compilers = ExitStack()
"""Ends the processes of `compile_ahead`, which have no use once a server is warm."""


class LocalServer(NamedTuple):
    address: str
    token: str
    """Loopback is open to every user of the machine, so calls need this."""

    def connect(self) -> Client:
        return Client(self.address, token=self.token, timeout=_TIMEOUT_SECONDS)


@contextmanager
def local_server(index: Path | None) -> Iterator[LocalServer]:
    """Serve `index`, or inline documents alone, on a free port of loopback."""
    token = secrets.token_hex(_TOKEN_BYTES)
    # COVEY_ variables are for the user's own servers, and could move this one off loopback.
    env = {name: value for name, value in os.environ.items() if not name.startswith("COVEY_")}
    with subprocess.Popen(
        [sys.executable, "-P", "-m", _PROGRAM, *_OPTIONS, *(["--", str(index)] if index else [])],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=env | {"COVEY_TOKEN": token},
        encoding="utf-8",
        errors="replace",
        start_new_session=True,
    ) as child:
        assert child.stdin
        assert child.stderr
        relay = Thread(target=_relay_errors, args=[child.stderr], daemon=True)
        try:
            address = _await_address(child.stderr)
            _compilers.close()
            relay.start()
            yield LocalServer(address, token)
        finally:
            child.stdin.close()
            # The log ends only when the last of the server's processes has.
            relay.join() if relay.ident else child.stderr.read()


def compile_ahead() -> None:
    """Have another core compile the server's kernels, which a server then finds in the cache."""
    command = [sys.executable, "-P", "-m", _COMPILER]
    child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _compilers.callback(_compilers.enter_context(child).kill)
    atexit.register(_compilers.close)


def _record(line: str) -> dict[str, str]:
    with suppress(ValueError):
        return dict(json.loads(line))
    return {"level": "error", "message": line.strip().removeprefix("Error: ")}


def _await_address(log: Iterable[str]) -> str:
    errors = []
    for record in map(_record, log):
        if record.get("event") == "serving":
            return record["address"]
        if record.get("event") == "compiling":
            click.echo("Compiling the server's kernels. Only the first run needs to.", err=True)
        if record["level"] == "error":
            errors.append(record["message"])
    raise CoveyError("\n".join(["The server did not start. --rebuild renews its index.", *errors]))


def _relay_errors(log: Iterable[str]) -> None:
    for record in map(_record, log):
        if record["level"] == "error":
            click.echo(f"Server: {record['message']}", err=True)
