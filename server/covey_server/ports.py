"""Network addresses, and reserving the ports that the workers share."""

import ipaddress
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from covey_core.errors import CoveyError

SHARES_PORTS = sys.platform == "linux"
"""Elsewhere, SO_REUSEPORT gives every connection to one socket, which need not even listen."""


class Address(NamedTuple):
    ip: str
    port: int

    @staticmethod
    def resolve(host: str, port: int) -> Address:
        try:
            answers = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)
        except (OSError, UnicodeError) as error:
            raise CoveyError(f"Cannot resolve the host {host!r}: {error}") from None
        ipv4_first = min(answers, key=lambda answer: answer[0] != socket.AF_INET)
        return Address(str(ipv4_first[4][0]), port)

    @property
    def family(self) -> socket.AddressFamily:
        return socket.AF_INET6 if ":" in self.ip else socket.AF_INET

    @property
    def is_loopback(self) -> bool:
        return ipaddress.ip_address(self.ip).is_loopback

    def __str__(self) -> str:
        return f"[{self.ip}]:{self.port}" if ":" in self.ip else f"{self.ip}:{self.port}"


@contextmanager
def explain_bind_failure(address: Address, option: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CoveyError(
            f"Cannot listen on {address}: {error.strerror}. Choose another with {option}."
        ) from None


@contextmanager
def reserve(address: Address, option: str) -> Iterator[Address]:
    """Hold the port, without listening, for workers that bind it with SO_REUSEPORT.

    With that option, binding succeeds even if another server has the port. So first bind without.
    """
    with socket.socket(address.family) as holder:
        with explain_bind_failure(address, f"{option} or --host"):
            with socket.socket(address.family) as probe:
                probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                probe.bind(address)
                address = address._replace(port=probe.getsockname()[1])
            if SHARES_PORTS:
                holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
                holder.bind(address)
        yield address
