"""Finds the replicas of a service, so that work can be shared among them."""

import hashlib
import random
import socket
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any, Generic, TypeVar

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

from benthoscope.errors import UnavailableError
from benthoscope.rpc.channels import KEEPALIVE_OPTIONS, open_channel
from benthoscope.rpc.security import Security
from benthoscope.rpc.servers import IDLE

Stub = TypeVar("Stub")

_CHECK_TIMEOUT_S = 5
_LONGEST_START_S = 120


class Replicas(Generic[Stub]):
    """The replicas of one service.

    `addresses` are separated by commas, and each of a name's IP addresses is one replica.

    gRPC's own balancing looks a name up only when a connection breaks, so it would miss the
    replicas that an autoscaler adds, and it does not tell how many there are.

    A service that runs only on demand has a function to `start` it.
    """

    def __init__(
        self,
        name: str,
        addresses: str,
        stub: Callable[[grpc.Channel], Stub],
        security: Security,
        start: Callable[[], None] | None = None,
    ) -> None:
        self.name, self._stub, self._security = name, stub, security
        self._addresses = [address.strip() for address in addresses.split(",")]
        self._channels: dict[str, grpc.Channel] = {}
        self._lock = threading.Lock()
        self._start = start

    def ready(self, subject: str = "") -> list[Stub]:
        """Return the replicas that are ready, idle ones first. Raise if there is none.

        Calls about one `subject` get the same order instead, so that they meet the same caches.
        """
        channels = self._current()
        if start := self._start:
            start()
            _passing(channels, "", _LONGEST_START_S, waits=True)
            self._start = None
        ready, reasons = _passing(channels, "")
        if not ready:
            reason = next(iter(reasons), "no replica is ready")
            raise UnavailableError(f"The {self.name} is not available: {reason}")
        if subject:
            ready.sort(key=lambda target: hashlib.sha256(f"{subject} {target}".encode()).digest())
            return [self._stub(channels[target]) for target in ready]
        idle: list[str] = []
        if len(ready) > 1:
            idle, _ = _passing({target: channels[target] for target in ready}, IDLE)
        ready.sort(key=lambda target: (target not in idle, random.random()))
        return [self._stub(channels[target]) for target in ready]

    def _current(self) -> dict[str, grpc.Channel]:
        targets = {target: address for address in self._addresses for target in _resolve(address)}
        with self._lock:
            self._channels = {
                target: self._channels.get(target) or self._open(target, address)
                for target, address in targets.items()
            }
            return self._channels

    def _open(self, target: str, address: str) -> grpc.Channel:
        # A certificate is checked against the name, not against the IP address.
        authority = [("grpc.default_authority", address)] if target != address else []
        return open_channel(target, self._security, *KEEPALIVE_OPTIONS, *authority)


def _resolve(address: str) -> Iterator[str]:
    if address.startswith("unix:"):
        yield address
        return
    host, _, port = address.rpartition(":")
    with suppress(socket.gaierror):  # a headless service without ready pods has no name
        for *_, socket_address in socket.getaddrinfo(
            host.strip("[]"), None, type=socket.SOCK_STREAM
        ):
            ip = socket_address[0]
            yield f"[{ip}]:{port}" if ":" in str(ip) else f"{ip}:{port}"


def _passing(
    channels: Mapping[str, grpc.Channel],
    check: str,
    timeout_s: float = _CHECK_TIMEOUT_S,
    waits: bool = False,
) -> tuple[list[str], list[str]]:
    """Return the targets that pass a health check, and why others did not answer."""
    request = health_pb2.HealthCheckRequest(service=check)
    stubs: dict[str, Any] = {t: health_pb2_grpc.HealthStub(c) for t, c in channels.items()}
    asked = {
        t: stub.Check.future(request, timeout=timeout_s, wait_for_ready=waits)
        for t, stub in stubs.items()
    }
    passing, reasons = [], []
    for target, reply in asked.items():
        try:
            if reply.result().status == health_pb2.HealthCheckResponse.SERVING:
                passing.append(target)
        except grpc.RpcError as error:
            reasons.append(str(error.details()))
    return passing, reasons
