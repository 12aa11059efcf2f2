"""Percent cover."""

import json
from itertools import chain
from typing import Annotated

from fastapi import APIRouter, Query, Response

from benthoscope.api import cover_results as api
from benthoscope.api.exchange import NOTES_HEADER
from benthoscope.formats.tables import table_lines
from benthoscope_gateway.backends import Backends
from benthoscope_gateway.cover.results.survey_cover import SurveyCover
from benthoscope_gateway.cover.results.table import HEADER, cover_rows, table_notes
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.batches import batched
from benthoscope_gateway.http.access import Caller, get
from benthoscope_gateway.http.callers import Viewer
from benthoscope_gateway.http.dependencies import BackendsDep, Paged, PathId, QueryLevel, file_reply
from benthoscope_gateway.http.downloads import download
from benthoscope_gateway.http.long_requests import LONG

router = APIRouter(tags=["cover"], dependencies=LONG)

# Each chunk of a download costs a change of threads.
_LINES_AT_ONCE = 2000
_Precision = Annotated[
    float,
    Query(ge=0.001, le=0.5, description="An interval's longer side. 0.05 is 5 percentage points."),
]


@router.get("/cover-surveys/{survey_id}/cover")
def get_cover(
    survey_id: PathId,
    backends: BackendsDep,
    caller: Viewer,
    level: QueryLevel = None,
    precision: _Precision = api.PRECISION,
) -> api.CoverResult:
    """The cover of the survey and of its transects, and what a precision needs."""
    return _cover_of(backends, caller, survey_id, level).result(precision)


@router.get("/cover-surveys/{survey_id}/cover/images")
def list_image_cover(
    survey_id: PathId,
    backends: BackendsDep,
    caller: Viewer,
    paging: Paged,
    level: QueryLevel = None,
) -> api.ImageCoverPage:
    """The cover of each image that has points, in the order of the path."""
    cover = _cover_of(backends, caller, survey_id, level)
    ids, start = cover.image_ids, 0
    if after := paging.after:
        start = ids.index(after[0]) + 1 if after[0] in ids else max(int(after[1]), 0)
    positions, cursor = paging.cut(range(len(ids))[start:], lambda at: (ids[at], at))
    items = [*cover.images(positions)]
    return api.ImageCoverPage(labels=cover.labels, items=items, next_cursor=cursor)


@router.get(
    "/cover-surveys/{survey_id}/cover/table",
    response_class=Response,
    responses=file_reply("text/csv"),
)
def download_cover(
    survey_id: PathId,
    backends: BackendsDep,
    caller: Viewer,
    level: QueryLevel = None,
    precision: _Precision = api.PRECISION,
) -> Response:
    """The survey, its transects and its images as one CSV table, in percent."""
    cover = _cover_of(backends, caller, survey_id, level)
    result = cover.result(precision)
    lines = table_lines(chain([HEADER], cover_rows(result, cover.images())))
    chunks = ("".join(some).encode() for some in batched(lines, _LINES_AT_ONCE))
    reply = download(chunks, f"cover-{survey_id}.csv")
    reply.headers[NOTES_HEADER] = json.dumps(table_notes(result))
    return reply


def _cover_of(backends: Backends, caller: Caller, survey_id: int, level: str | None) -> SurveyCover:
    with backends.db.snapshot() as session:
        return SurveyCover(session, get(session, caller, t.CoverSurvey, survey_id), level)
