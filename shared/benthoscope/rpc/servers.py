"""gRPC servers with health checks and reflection. Only a health check needs no credential."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from benthoscope.errors import ConflictError
from benthoscope.rpc.channels import KEEPALIVE_OPTIONS, SIZE_OPTIONS
from benthoscope.rpc.security import HEADER, Security
from benthoscope.rpc.turns import Turns

# A health check by this name passes while a replica has nothing to do.
IDLE = "idle"
# A call that waits for its turn holds a thread.
_THREADS = 256


@dataclass(frozen=True)
class Endpoint:
    """A servicer, with the generated function that registers it."""

    name: str
    servicer: object
    register: Callable[[Any, grpc.Server], None]
    turns: Turns | None = None


def start_server(
    address: str,
    endpoints: Sequence[Endpoint],
    security: Security,
    is_ready: Callable[[], bool] = lambda: True,
) -> grpc.Server:
    # By default a second server may share a port, and would silently take half of the calls.
    options = [*SIZE_OPTIONS, *KEEPALIVE_OPTIONS, ("grpc.so_reuseport", 0)]
    server = grpc.server(
        ThreadPoolExecutor(_THREADS), interceptors=[_TokenCheck(security)], options=options
    )
    health_pb2_grpc.add_HealthServicer_to_server(_Health(endpoints, is_ready), server)
    for endpoint in endpoints:
        endpoint.register(endpoint.servicer, server)
    names = [endpoint.name for endpoint in endpoints]
    reflection.enable_server_reflection(
        [*names, health.SERVICE_NAME, reflection.SERVICE_NAME], server
    )
    try:
        if credentials := security.for_server():
            server.add_secure_port(address, credentials)
        else:
            server.add_insecure_port(address)
    except RuntimeError as error:
        causes = "Is it in use?"
        if security.tls_dir:
            causes = "Is it in use, or is the certificate bad?"
        raise ConflictError(f"Cannot listen on {address}. {causes}") from error
    server.start()
    return server


class _Health(health_pb2_grpc.HealthServicer):
    def __init__(self, endpoints: Sequence[Endpoint], is_ready: Callable[[], bool]) -> None:
        self._endpoints, self._is_ready = endpoints, is_ready

    def Check(
        self, request: health_pb2.HealthCheckRequest, context: grpc.ServicerContext
    ) -> health_pb2.HealthCheckResponse:
        if request.service == IDLE:
            passes = not any(e.turns and e.turns.calls for e in self._endpoints)
        elif request.service in ("", *(endpoint.name for endpoint in self._endpoints)):
            passes = self._is_ready()
        else:
            context.abort(grpc.StatusCode.NOT_FOUND, "There is no such service")
        return health_pb2.HealthCheckResponse(status="SERVING" if passes else "NOT_SERVING")


class _TokenCheck(grpc.ServerInterceptor):
    def __init__(self, security: Security) -> None:
        self._security = security

    def intercept_service(self, continuation: Any, details: grpc.HandlerCallDetails) -> Any:
        given = dict(details.invocation_metadata).get(HEADER, "")
        if details.method.startswith(f"/{health.SERVICE_NAME}/") or self._security.admits(given):
            return continuation(details)
        # As a stream, it is refused before a message is read.
        return grpc.stream_stream_rpc_method_handler(_refuse)


def _refuse(_: object, context: grpc.ServicerContext) -> Any:
    context.abort(grpc.StatusCode.UNAUTHENTICATED, "The service token is missing or wrong")
