"""Errors keep their kind and their message across a gRPC call."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import grpc
from prometheus_client import Histogram
from structlog.contextvars import bound_contextvars

from benthoscope import errors
from benthoscope.operations.logs import log

# These ids travel with a call, so that the service's log lines name the caller's work.
TRACED = ("job_id", "task_id")

_KINDS: dict[grpc.StatusCode, type[errors.BenthoscopeError]] = {
    grpc.StatusCode.INVALID_ARGUMENT: errors.InvalidInputError,
    grpc.StatusCode.NOT_FOUND: errors.NotFoundError,
    grpc.StatusCode.FAILED_PRECONDITION: errors.ConflictError,
    grpc.StatusCode.ABORTED: errors.GaveWayError,
    grpc.StatusCode.UNAVAILABLE: errors.UnavailableError,
}
# A server that stops cancels the calls that are left.
_NO_ANSWER = (
    grpc.StatusCode.UNAVAILABLE,
    grpc.StatusCode.DEADLINE_EXCEEDED,
    grpc.StatusCode.CANCELLED,
)
_SECONDS = Histogram(
    "benthoscope_call_seconds",
    "gRPC calls that this service has answered",
    ["method", "code"],
    buckets=(0.1, 1, 10, 60, 600, 3600),
)


@contextmanager
def answering(context: grpc.ServicerContext, method: str) -> Iterator[None]:
    """On the server: end the call with the status that fits the exception, and record it."""
    metadata = dict(context.invocation_metadata())
    traced = {name: int(metadata[name]) for name in TRACED if name in metadata}
    started, code, message = time.monotonic(), grpc.StatusCode.CANCELLED, ""
    with bound_contextvars(**traced):
        try:
            with errors.minding_the_disk():
                yield
            code = grpc.StatusCode.OK
        except errors.BenthoscopeError as error:
            codes = (code for code, kind in _KINDS.items() if isinstance(error, kind))
            code, message = next(codes, grpc.StatusCode.INTERNAL), str(error)
        except Exception as error:
            log.exception("A call failed")
            code, message = grpc.StatusCode.INTERNAL, errors.describe_unexpected(error)
        finally:
            seconds = time.monotonic() - started
            _SECONDS.labels(method, code.name).observe(seconds)
            if traced:
                log.info("call", method=method, code=code.name, seconds=round(seconds, 3))
    if code != grpc.StatusCode.OK:
        context.abort(code, message)


@contextmanager
def calling(service: str) -> Iterator[None]:
    """On the client: raise the error that the server meant."""
    try:
        yield
    except grpc.RpcError as error:
        code, message = error.code(), error.details()
        if code in _NO_ANSWER:
            raise errors.UnavailableError(f"The {service} is not available: {message}") from error
        if code == grpc.StatusCode.UNAUTHENTICATED:
            message = f"The {service} has another BENTHOSCOPE_SERVICE_TOKEN than its caller"
        raise _KINDS.get(code, errors.BenthoscopeError)(message) from error
