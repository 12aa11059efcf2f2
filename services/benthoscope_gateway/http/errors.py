"""Every failure leaves as {"error": {"code", "message"}}."""

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from benthoscope import errors
from benthoscope.api.fields import ErrorReply, Problem
from benthoscope.images.folders import printable

_STATUS = {
    errors.UnauthorizedError.code: 401,
    errors.ForbiddenError.code: 403,
    errors.NotFoundError.code: 404,
    errors.ConflictError.code: 409,
    errors.LossError.code: 409,
    errors.TooLargeError.code: 413,
    errors.InvalidInputError.code: 422,
    errors.TooManyRequestsError.code: 429,
    errors.RemoteError.code: 502,
    errors.UnavailableError.code: 503,
}
_CODES = {status: code for code, status in reversed(_STATUS.items())}


def error_reply(error: Exception) -> JSONResponse:
    headers = None
    if isinstance(error, errors.BenthoscopeError):
        status, code, message = _STATUS.get(error.code, 500), error.code, str(error)
    elif isinstance(error, RequestValidationError):
        status, code = 422, errors.InvalidInputError.code
        message = errors.describe_invalid(error.errors())
    elif isinstance(error, HTTPException):
        status, message, headers = error.status_code, error.detail, error.headers
        code = _CODES.get(status, errors.InvalidInputError.code)
    elif isinstance(error, ClientDisconnect):
        status, code, message = 400, errors.InvalidInputError.code, "The request broke off"
    else:
        status, code, message = (
            500,
            errors.BenthoscopeError.code,
            "The server failed. Its log says why",
        )
    if status == 401:
        headers = {"WWW-Authenticate": "Bearer"}
    if isinstance(error, errors.TooManyRequestsError):
        headers = {"Retry-After": str(error.retry_after_s)}
    lost = error.annotations if isinstance(error, errors.LossError) else None
    body = ErrorReply(error=Problem(code=code, message=printable(message), annotations=lost))
    return JSONResponse(body.model_dump(exclude_none=True), status, headers)


def handle_errors(app: FastAPI) -> None:
    async def handler(_: Request, error: Exception) -> JSONResponse:
        return error_reply(error)

    for kind in (errors.BenthoscopeError, RequestValidationError, HTTPException, ClientDisconnect):
        app.add_exception_handler(kind, handler)
