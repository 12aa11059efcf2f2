"""A volume's annotations in the terms of other formats."""

import uuid
from collections.abc import Iterator

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api.catalogue import Metadata
from benthoscope.api.fields import MAX_PAGE
from benthoscope.formats.marks import Context, ImageFacts, Mark
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import Database
from benthoscope_gateway.usecases.annotations import accepted_page
from benthoscope_gateway.usecases.labels import label_names, label_tree
from benthoscope_gateway.usecases.paging import Paging
from benthoscope_gateway.usecases.regions import current_shape


def image_facts(session: Session, volume_id: int) -> dict[str, ImageFacts]:
    images = select(t.Image).filter_by(volume_id=volume_id).order_by(t.Image.id)
    return {
        i.filename: ImageFacts(
            (i.width, i.height),
            Metadata.model_validate(i),
            i.url,
            i.uuid,
            i.sha256,
            i.id,
            i.is_turned,
        )
        for i in session.scalars(images.execution_options(yield_per=MAX_PAGE))
    }


def context_of(session: Session, volume: t.Volume) -> Context:
    header = {"image-set-uuid": str(uuid.UUID(volume.collection))} | (volume.ifdo_header or {})
    labels = label_tree(session, volume.project_id)
    return Context(volume.name, image_facts(session, volume.id), labels, header)


def every_annotation(db: Database, volume: t.Volume, context: Context) -> Iterator[list[Mark]]:
    """A mark for each label and each who gave it. Each page is its own transaction."""
    cursor = None
    while True:
        with db.reading() as session:
            page, cursor = accepted_page(session, volume, Paging(MAX_PAGE, cursor))
            names = label_names(session, volume.project_id)
            annotations = []
            for region, accepts, score in page:
                shape, outline = current_shape(region)
                annotations.append(
                    [
                        Mark(
                            *(region.image.filename, region.x, region.y, region.r, score),
                            label=names[label_id] if label_id else "",
                            shape=shape,
                            outline=tuple(outline or ()),
                            author=verdict.agent.name,
                            author_kind=verdict.agent.kind,
                            made_at=verdict.created_at,
                            group=str(region.id),
                        )
                        for label_id in region.label_ids or [0]
                        for verdict in accepts
                        if not label_id or label_id in verdict.label_ids
                    ]
                )
        # An image may have been added since the export began.
        yield from (marks for marks in annotations if marks[0].filename in context.images)
        if cursor is None:
            return
