"""What a request expects of the laser dots or the length that it replaces."""

from typing import Annotated

from fastapi import Query

from benthoscope.errors import OvertakenError

_NUMBER = r"-?[0-9]+(\.[0-9]+)?(e[-+]?[0-9]+)?"
_LINE = rf"{_NUMBER}(,{_NUMBER}){{3}}"
_MAX_CHARACTERS = 120

ExpectedLength = Annotated[
    str | None,
    Query(
        max_length=_MAX_CHARACTERS,
        pattern=rf"^(none|{_LINE})$",
        description="Replace only this: `x,y,x,y`, or `none`.",
    ),
]
ExpectedDots = Annotated[
    str | None,
    Query(
        max_length=_MAX_CHARACTERS,
        pattern=rf"^(automatic|none|{_LINE})$",
        description="Replace only this: drawn dots as `x,y,x,y`, `none` if the image is marked as "
        "having none, or `automatic`.",
    ),
]

# x, y, x, y. An empty list stands for "none", and None for "automatic".
Line = list[float] | None


def require_expected(subject: str, expected: str | None, present: Line, wanted: Line) -> None:
    """Refuse a change if `present`, which must be locked, is neither as expected nor as wanted."""
    if expected is not None and present not in (_parsed(expected), wanted):
        raise OvertakenError(f"Someone has changed {subject} meanwhile")


def _parsed(expected: str) -> Line:
    if expected == "automatic":
        return None
    return [] if expected == "none" else [float(number) for number in expected.split(",")]
