"""Says in a plain sentence why a request is not valid."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

from benthoscope.wording import counted

_PARTS_OF_A_REQUEST = ("body", "query", "path", "header")
_LONGEST_NAME = 60
_UNITS = {"px": "pixels", "m": "metres", "s": "seconds", "m2": "square metres", "deg": "degrees"}
_WORDS = {"min": "smallest", "max": "largest", "r": "radius", "url": "address"}
# By the start of the name that pydantic gives to the kind of problem. The first match counts.
_DEMANDS = {
    "missing": "is missing",
    "int_": "must be a whole number",
    "float_": "must be a number",
    "finite_number": "must be a finite number",
    "bool_": "must be true or false",
    "string_type": "must be text",
    "string_": "has characters that are not allowed, or is not in the right form",
    "list_type": "must be a list",
    "tuple_type": "must be a list",
    "dict_type": "must be a JSON object",
    "model_": "must be a JSON object",
    "datetime_": "must be a date and time, such as 2024-05-17T08:30:00Z",
    "url_": "must be a web address, such as https://example.org",
}
_LIMITS = {"gt": "more than", "ge": "at least", "lt": "less than", "le": "at most"}


def explain_invalid(problems: Sequence[Mapping[str, Any]]) -> str:
    """Return the first of pydantic's complaints in plain words."""
    problem = problems[0]
    kind, place = problem["type"], list(problem["loc"])
    if place and place[0] in _PARTS_OF_A_REQUEST:
        del place[0]
    if kind == "json_invalid":
        return "The request is not valid JSON"
    if kind == "extra_forbidden":
        return f"{_subject(place[:-1])} has no field called {str(place[-1])[:_LONGEST_NAME]}"
    if kind == "value_error":
        # Our own validators write these.
        reason = str(problem["msg"]).removeprefix("Value error, ")
        return reason if reason[:1].isupper() else f"{_subject(place)} is not valid: {reason}"
    return f"{_subject(place)} {_demand(kind, problem.get('ctx') or {})}"


def _subject(place: Sequence[str | int]) -> str:
    """Name a field, such as "The radius of the circle of item 3 of the verdicts"."""
    # Pydantic also lists the member of a union that it has tried, such as "list[float]".
    parts = [
        f"item {part + 1}" if isinstance(part, int) else f"the {_in_words(part)}"
        for part in reversed(place)
        if isinstance(part, int) or "[" not in part
    ]
    subject = " of ".join(parts) or "the request"
    return subject[0].upper() + subject[1:]


def _in_words(field: str) -> str:
    words = field[:_LONGEST_NAME].split("_")
    if len(words) > 1 and words[-1] in _UNITS:
        words[-1] = f"in {_UNITS[words[-1]]}"
    return " ".join(_WORDS.get(word, word) for word in words)


def _demand(kind: str, context: Mapping[str, Any]) -> str:
    for key, relation in _LIMITS.items():
        if key in context:
            return f"must be {relation} {_number(context[key])}"
    noun = "character" if kind.startswith("string_") else "item"
    if "min_length" in context:
        least = context["min_length"]
        return "must not be empty" if least == 1 else f"must have at least {counted(least, noun)}"
    if "max_length" in context:
        return f"must have at most {counted(context['max_length'], noun)}"
    if "expected" in context:
        return f"must be {context['expected']}"
    return next((text for key, text in _DEMANDS.items() if kind.startswith(key)), "is not valid")


def _number(limit: object) -> str:
    if isinstance(limit, float) and limit.is_integer():
        limit = int(limit)
    return f"{Decimal(str(limit)):,f}" if isinstance(limit, int | float) else str(limit)
