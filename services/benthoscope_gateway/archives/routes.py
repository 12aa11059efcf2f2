"""Downloading and importing archives."""

from itertools import chain
from typing import Annotated

from fastapi import APIRouter, Query, Response

from benthoscope.api.exchange import ArchiveCheck, Restored
from benthoscope_gateway.archives import export, restore
from benthoscope_gateway.http.callers import Admin
from benthoscope_gateway.http.dependencies import BINARY_BODY, BackendsDep, FileBody, file_reply
from benthoscope_gateway.http.downloads import download
from benthoscope_gateway.http.guard import ARCHIVE
from benthoscope_gateway.http.long_requests import LONG

router = APIRouter(tags=["archives"])


@router.get(f"{ARCHIVE}/check", dependencies=LONG)
def check_archive(backends: BackendsDep, caller: Admin, images: bool = True) -> ArchiveCheck:
    """The files that an archive would lack, if it were made now."""
    return export.check(backends, caller, images)


@router.get(
    ARCHIVE, response_class=Response, responses=file_reply("application/zip"), dependencies=LONG
)
def download_archive(
    backends: BackendsDep,
    caller: Admin,
    images: bool = True,
    skip_missing: Annotated[bool, Query(description="Go on without what cannot be read.")] = False,
) -> Response:
    """The whole project, or 409 with what is missing. A browser may give a `ticket` as a query."""
    chunks = export.archive(backends, caller, images, skip_missing)
    return download(chain([next(chunks)], chunks), "benthoscope-project.zip")


@router.post(ARCHIVE, openapi_extra=BINARY_BODY, dependencies=LONG)
def restore_archive(
    archive: FileBody,
    backends: BackendsDep,
    caller: Admin,
    as_me: Annotated[bool, Query(description="Whether its exporter's verdicts are yours.")] = False,
    allow_loss: Annotated[
        int | None,
        Query(ge=0, description="How many annotations a merge may take out of the exports."),
    ] = None,
) -> Restored:
    """Adds the archive's volumes, models and labels, and merges the volumes that are here."""
    return restore.restore(backends, caller, archive, as_me, allow_loss)
