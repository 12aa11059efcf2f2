"""Errors keep their kind and their message across a gRPC call."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import grpc

from benthoscope import errors

_log = logging.getLogger(__name__)

_KINDS: dict[grpc.StatusCode, type[errors.BenthoscopeError]] = {
    grpc.StatusCode.INVALID_ARGUMENT: errors.InvalidInputError,
    grpc.StatusCode.NOT_FOUND: errors.NotFoundError,
    grpc.StatusCode.FAILED_PRECONDITION: errors.ConflictError,
    grpc.StatusCode.UNAVAILABLE: errors.UnavailableError,
}


@contextmanager
def answering(context: grpc.ServicerContext) -> Iterator[None]:
    """On the server: end the call with the status that fits the exception."""
    try:
        yield
    except errors.BenthoscopeError as error:
        codes = (code for code, kind in _KINDS.items() if isinstance(error, kind))
        context.abort(next(codes, grpc.StatusCode.INTERNAL), str(error))
    except Exception as error:
        _log.exception("A call failed")
        context.abort(grpc.StatusCode.INTERNAL, f"{type(error).__name__}: {error}"[:1000])


@contextmanager
def calling(service: str) -> Iterator[None]:
    """On the client: raise the error that the server meant."""
    try:
        yield
    except grpc.RpcError as error:
        code, message = error.code(), error.details()
        if code in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.DEADLINE_EXCEEDED):
            raise errors.UnavailableError(f"The {service} is not available: {message}") from error
        raise _KINDS.get(code, errors.BenthoscopeError)(message) from error
