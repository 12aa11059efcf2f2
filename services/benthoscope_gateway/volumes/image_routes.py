"""Listing images, and serving their files and tiles."""

from itertools import chain
from typing import Annotated

from fastapi import APIRouter, Path, Query, Response
from fastapi.responses import StreamingResponse

from benthoscope.api.catalogue import Image
from benthoscope.api.fields import MAX_INT32, Page, PathText
from benthoscope.images.decoding import encode_jpeg
from benthoscope.images.stored import image_chunks
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.http.access import get
from benthoscope_gateway.http.callers import Viewer
from benthoscope_gateway.http.dependencies import (
    JPEG_REPLY,
    BackendsDep,
    Paged,
    PathId,
    file_reply,
    jpeg,
)
from benthoscope_gateway.volumes import images
from benthoscope_gateway.volumes.thumbnails import thumbnail

router = APIRouter(tags=["images"])

_Index = Annotated[int, Path(ge=0, le=MAX_INT32)]


@router.get("/volumes/{volume_id}/images")
def list_images(
    volume_id: PathId,
    backends: BackendsDep,
    caller: Viewer,
    paging: Paged,
    name: Annotated[PathText | None, Query(description="A part of the file name.")] = None,
) -> Page[Image]:
    with backends.db.reading() as session:
        return images.image_page(session, get(session, caller, t.Volume, volume_id), paging, name)


@router.get("/images/{image_id}")
def get_image(image_id: PathId, backends: BackendsDep, caller: Viewer) -> Image:
    with backends.db.reading() as session:
        return Image.model_validate(get(session, caller, t.Image, image_id))


@router.get(
    "/images/{image_id}/file",
    response_class=Response,
    responses=file_reply("application/octet-stream"),
)
def download_image(image_id: PathId, backends: BackendsDep, caller: Viewer) -> Response:
    """Return the image's original file."""
    with backends.db.reading() as session:
        image = get(session, caller, t.Image, image_id)
    chunks = image_chunks(backends.store, image.key, image.sha256)
    return StreamingResponse(chain([next(chunks)], chunks), media_type="application/octet-stream")


@router.get("/images/{image_id}/thumbnail", **JPEG_REPLY)
def get_thumbnail(image_id: PathId, backends: BackendsDep, caller: Viewer) -> Response:
    """The whole image as stored, at most 400 px wide and high."""
    with backends.db.reading() as session:
        image = get(session, caller, t.Image, image_id)
        volume_key, ref = image.volume.key, images.image_ref(image)
    return jpeg(thumbnail(backends.store, volume_key, ref))


@router.get("/images/{image_id}/tiles/{level}/{column}/{row}", **JPEG_REPLY)
def get_tile(
    image_id: PathId,
    level: _Index,
    column: _Index,
    row: _Index,
    backends: BackendsDep,
    caller: Viewer,
    boost: Annotated[bool, Query(description="Raise the contrast, for faint animals.")] = False,
) -> Response:
    """Up to 512 px square of the image as stored, after halving it `level` times."""
    with backends.db.reading() as session:
        image = images.image_ref(get(session, caller, t.Image, image_id))
    return jpeg(
        encode_jpeg(images.pyramid_of(backends.store, image).tile(level, column, row, boost))
    )
