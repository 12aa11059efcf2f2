"""Failures whose message is written for the user. They keep their kind across gRPC and REST."""

import errno
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from benthoscope.api.fields import Question


class BenthoscopeError(Exception):
    code = "failed"


class InvalidInputError(BenthoscopeError):
    code = "invalid_input"


class AmbiguousInputError(InvalidInputError):
    """A file can mean two things. Nothing was read, and an answer to `question` settles it."""

    def __init__(self, message: str, question: Question) -> None:
        super().__init__(message)
        self.question = question


class UnreadableImageError(InvalidInputError):
    """One image cannot be used. Work on the others goes on."""


class CrashingImageError(UnreadableImageError):
    """Work on this image brings a service down, or makes it fail in a way that nobody foresaw."""


class NotFoundError(BenthoscopeError):
    code = "not_found"


class ConflictError(BenthoscopeError):
    """The request is well formed, but the state of things does not allow it now."""

    code = "conflict"


class LossError(ConflictError):
    """Nothing was changed, as annotations would leave the exports. `allow_loss` confirms it."""

    code = "would_lose_annotations"

    def __init__(self, message: str, annotations: int = 0) -> None:
        super().__init__(message)
        self.annotations = annotations


class OvertakenError(ConflictError):
    """Nothing was changed, as the request would replace something else than it expected."""

    code = "overtaken"


class UnauthorizedError(BenthoscopeError):
    code = "unauthorized"


class ForbiddenError(BenthoscopeError):
    code = "forbidden"


class TooLargeError(BenthoscopeError):
    code = "too_large"


class TooManyRequestsError(BenthoscopeError):
    code = "too_many_requests"

    def __init__(self, message: str, retry_after_s: int = 1) -> None:
        super().__init__(message)
        self.retry_after_s = retry_after_s


class UnavailableError(BenthoscopeError):
    """A server did not answer. Trying again may help."""

    code = "unavailable"


class GaveWayError(UnavailableError):
    """A replica has set this work aside, for another's or to stop. Ask again at once."""


class SidecarCrashedError(UnavailableError):
    """A replica's model server went down in the middle of the work."""


class RemoteError(BenthoscopeError):
    """Another system, such as BIIGLE, refused or failed."""

    code = "remote_failed"


ERRORS_BY_CODE = {kind.code: kind for kind in BenthoscopeError.__subclasses__()}
ERRORS_BY_CODE[OvertakenError.code] = OvertakenError


@contextmanager
def naming(place: object) -> Iterator[None]:
    """Start the message of any `InvalidInputError` with a file's name or a line's number."""
    try:
        yield
    except InvalidInputError as error:
        # The error itself goes on, so that it keeps its kind and its question.
        error.args = (f"{place}: {error}",)
        raise


@contextmanager
def minding_the_disk() -> Iterator[None]:
    """Turn a full disk into an `UnavailableError`, since it is temporary and no input's fault."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise UnavailableError("The server's disk is full") from error
        raise


def describe_unexpected(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"[:1000]


def describe_invalid(problems: Sequence[Mapping[str, Any]]) -> str:
    """Return the first of pydantic's complaints, as one line."""
    place = ".".join(map(str, problems[0]["loc"]))
    message = problems[0]["msg"].removeprefix("Value error, ")
    return f"{place[:200]}: {message}" if place else str(message)
