"""Every failure leaves as {"error": {"code", "message"}}."""

from collections.abc import Mapping

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from benthoscope import errors
from benthoscope.api.fields import ErrorReply, Problem
from benthoscope.api.problems import explain_invalid
from benthoscope.images.folders import printable

_STATUS = {
    errors.UnauthorizedError.code: 401,
    errors.ForbiddenError.code: 403,
    errors.NotFoundError.code: 404,
    errors.ConflictError.code: 409,
    errors.LossError.code: 409,
    errors.OvertakenError.code: 409,
    errors.TooLargeError.code: 413,
    errors.InvalidInputError.code: 422,
    errors.TooManyRequestsError.code: 429,
    errors.RemoteError.code: 502,
    errors.UnavailableError.code: 503,
}
_CODES = {status: code for code, status in reversed(_STATUS.items())}
# For the framework's own refusals.
_PLAIN = {
    "Not Found": "There is nothing at this address",
    "Method Not Allowed": "This address does not take that kind of request",
}


def problem_of(error: errors.BenthoscopeError) -> Problem:
    lost = error.annotations if isinstance(error, errors.LossError) else None
    question = error.question if isinstance(error, errors.AmbiguousInputError) else None
    message = printable(str(error))
    return Problem(code=error.code, message=message, annotations=lost, question=question)


def problem_reply(
    problem: Problem, status: int | None = None, headers: Mapping[str, str] | None = None
) -> JSONResponse:
    """Return the reply for a problem. By default its code decides the status."""
    status = status or _STATUS.get(problem.code, 500)
    if status == 401:
        headers = {"WWW-Authenticate": "Bearer"}
    return JSONResponse(ErrorReply(error=problem).model_dump(exclude_none=True), status, headers)


def error_reply(error: Exception) -> JSONResponse:
    if isinstance(error, errors.TooManyRequestsError):
        return problem_reply(problem_of(error), headers={"Retry-After": str(error.retry_after_s)})
    if isinstance(error, errors.BenthoscopeError):
        return problem_reply(problem_of(error))
    if isinstance(error, RequestValidationError):
        return error_reply(errors.InvalidInputError(explain_invalid(error.errors())))
    if isinstance(error, HTTPException):
        code = _CODES.get(error.status_code, errors.InvalidInputError.code)
        problem = Problem(code=code, message=printable(_PLAIN.get(error.detail, error.detail)))
        return problem_reply(problem, error.status_code, error.headers)
    if isinstance(error, ClientDisconnect):
        return problem_reply(problem_of(errors.InvalidInputError("The request broke off")), 400)
    return error_reply(errors.BenthoscopeError("The server failed. Its log says why"))


def handle_errors(app: FastAPI) -> None:
    async def handler(_: Request, error: Exception) -> JSONResponse:
        return error_reply(error)

    for kind in (errors.BenthoscopeError, RequestValidationError, HTTPException, ClientDisconnect):
        app.add_exception_handler(kind, handler)
