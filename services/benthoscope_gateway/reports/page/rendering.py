"""Filling the page's templates, and numbering its tables and figures."""

import base64
from collections import Counter
from functools import cache
from statistics import median

import jinja2
from markupsafe import Markup

from benthoscope.wording import counted
from benthoscope_gateway.reports import wording
from benthoscope_gateway.reports.credits import in_reading_order, table_name

MOST = {"rows": 200, "columns": 4, "groups": 5}


class Numbers:
    """Numbers the tables and the figures of the report itself, or of one appendix."""

    def __init__(self, prefix: str = "") -> None:
        self._prefix, self._taken = prefix, Counter[str]()

    def next(self, kind: str) -> str:
        self._taken[kind] += 1
        return f"{kind} {self._prefix}{self._taken[kind]}"


def render(template: str, **values: object) -> Markup:
    return Markup(_environment().get_template(template).render(most=MOST, **values))


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("benthoscope_gateway.reports.page"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        # `trim_blocks` would join a line that ends in a condition to the next, without a space.
        lstrip_blocks=True,
    )
    environment.filters.update(
        base64=lambda data: base64.b64encode(data).decode(),
        count="{:,}".format,
        counted=counted,
        cover=wording.cover,
        day=wording.day,
        duration=wording.duration,
        ends=wording.ends,
        figure=wording.figure,
        in_reading_order=in_reading_order,
        joined=wording.joined,
        median=median,
        table_name=table_name,
        parts=wording.parts,
        percent=wording.percent,
        places=wording.places_for,
        rounded=wording.rounded,
        span=wording.span,
        without_advice=wording.without_advice,
    )
    return environment
