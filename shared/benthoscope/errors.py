"""Failures whose message is written for the user. They keep their kind across gRPC and REST."""

from collections.abc import Mapping, Sequence
from typing import Any


class BenthoscopeError(Exception):
    code = "failed"


class InvalidInputError(BenthoscopeError):
    code = "invalid_input"


class UnreadableImageError(InvalidInputError):
    """One image cannot be used. Work on the others goes on."""


class NotFoundError(BenthoscopeError):
    code = "not_found"


class ConflictError(BenthoscopeError):
    """The request is well formed, but the state of things does not allow it now."""

    code = "conflict"


class UnauthorizedError(BenthoscopeError):
    code = "unauthorized"


class ForbiddenError(BenthoscopeError):
    code = "forbidden"


class TooLargeError(BenthoscopeError):
    code = "too_large"


class UnavailableError(BenthoscopeError):
    """A server did not answer. Trying again may help."""

    code = "unavailable"


class RemoteError(BenthoscopeError):
    """Another system, such as BIIGLE, refused or failed."""

    code = "remote_failed"


ERRORS_BY_CODE = {kind.code: kind for kind in BenthoscopeError.__subclasses__()}


def describe_invalid(problems: Sequence[Mapping[str, Any]]) -> str:
    """The first of pydantic's complaints, as one line."""
    place = ".".join(map(str, problems[0]["loc"]))
    message = problems[0]["msg"].removeprefix("Value error, ")
    return f"{place[:200]}: {message}" if place else str(message)
