"""Downloading and importing archives."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from benthoscope.api.exchange import ArchiveCheck, Restored
from benthoscope_gateway.archives import export
from benthoscope_gateway.archives.restore import RestoreParameters
from benthoscope_gateway.archives.tasks import ARCHIVE, RESTORE, ArchiveParameters
from benthoscope_gateway.http import guard
from benthoscope_gateway.http.callers import Admin
from benthoscope_gateway.http.dependencies import BINARY_BODY, BackendsDep, FileBody, file_reply
from benthoscope_gateway.http.long_requests import LONG
from benthoscope_gateway.tasks.replies import ACCEPTED, WorkDep

router = APIRouter(tags=["archives"])


@router.get(f"{guard.ARCHIVE}/check", dependencies=LONG)
def check_archive(backends: BackendsDep, caller: Admin, images: bool = True) -> ArchiveCheck:
    """The files that an archive would lack, if it were made now."""
    return export.check(backends, caller, images)


@router.get(
    guard.ARCHIVE, response_class=Response, responses=file_reply("application/zip") | ACCEPTED
)
def download_archive(
    work: WorkDep,
    caller: Admin,
    images: bool = True,
    skip_missing: Annotated[bool, Query(description="Go on without what cannot be read.")] = False,
) -> Response:
    """The whole project, or 409 with what is missing. A browser may give a `ticket` as a query."""
    parameters = ArchiveParameters(caller=caller, with_images=images, skip_missing=skip_missing)
    return work.run(ARCHIVE, caller, parameters)


@router.post(guard.ARCHIVE, openapi_extra=BINARY_BODY, response_model=Restored, responses=ACCEPTED)
def restore_archive(
    archive: FileBody,
    work: WorkDep,
    caller: Admin,
    as_me: Annotated[bool, Query(description="Whether its exporter's verdicts are yours.")] = False,
    allow_loss: Annotated[
        int | None,
        Query(ge=0, description="How many annotations a merge may take out of the exports."),
    ] = None,
) -> Response:
    """Adds the archive's volumes, models and labels, and merges the volumes that are here."""
    parameters = RestoreParameters(caller=caller, as_me=as_me, allow_loss=allow_loss)
    return work.run(RESTORE, caller, parameters, upload=archive)
