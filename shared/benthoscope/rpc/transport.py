"""Channels, and servers with health checks and reflection."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from benthoscope.errors import ConflictError

_MAX_MESSAGE_BYTES = 256 << 20
_SIZE_OPTIONS = [
    ("grpc.max_receive_message_length", _MAX_MESSAGE_BYTES),
    ("grpc.max_send_message_length", _MAX_MESSAGE_BYTES),
]


@dataclass(frozen=True)
class Endpoint:
    """A servicer, with the generated function that registers it."""

    name: str
    servicer: object
    register: Callable[[Any, grpc.Server], None]


def open_channel(address: str) -> grpc.Channel:
    options = [("grpc.enable_http_proxy", 0), ("grpc.max_reconnect_backoff_ms", 1000)]
    return grpc.insecure_channel(address, options=[*_SIZE_OPTIONS, *options])


def start_server(address: str, endpoints: Sequence[Endpoint]) -> grpc.Server:
    # By default a second server may share a port, and would silently take half of the calls.
    options = [*_SIZE_OPTIONS, ("grpc.so_reuseport", 0)]
    server = grpc.server(ThreadPoolExecutor(8), options=options)
    checks = health.HealthServicer()
    health_pb2_grpc.add_HealthServicer_to_server(checks, server)
    for endpoint in endpoints:
        endpoint.register(endpoint.servicer, server)
        checks.set(endpoint.name, health_pb2.HealthCheckResponse.SERVING)
    names = [endpoint.name for endpoint in endpoints]
    reflection.enable_server_reflection(
        [*names, health.SERVICE_NAME, reflection.SERVICE_NAME], server
    )
    try:
        server.add_insecure_port(address)
    except RuntimeError as error:
        raise ConflictError(f"Cannot listen on {address}. Is it in use?") from error
    server.start()
    return server
