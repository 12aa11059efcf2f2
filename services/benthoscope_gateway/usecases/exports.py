"""A volume's annotations in the terms of other formats, a few images at a time."""

import uuid
from collections.abc import Iterator, Mapping, Sequence

from sqlalchemy import func, select, tuple_
from sqlalchemy.orm import Session

from benthoscope.api.catalogue import Metadata
from benthoscope.api.fields import MAX_PAGE
from benthoscope.api.review import Status
from benthoscope.formats.files import hosted_url
from benthoscope.formats.marks import Context, ImageFacts, Mark
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import Database
from benthoscope_gateway.usecases.annotations import Accepted, with_accepts
from benthoscope_gateway.usecases.labels import label_names, label_tree
from benthoscope_gateway.usecases.regions import current_shape


class VolumeImages(Mapping[str, ImageFacts]):
    """The images that a volume has now, by name. Only the page that is being read is in memory."""

    def __init__(self, db: Database, volume_id: int, base_url: str | None = None) -> None:
        self._db, self._base_url = db, base_url
        images = select(t.Image).filter_by(volume_id=volume_id)
        with db.reading() as session:
            last_id = session.scalar(images.with_only_columns(func.max(t.Image.id)))
        self._images = images.where(t.Image.id <= (last_id or 0))
        self._page: dict[str, ImageFacts] = {}

    def pages(self) -> Iterator[Sequence[t.Image]]:
        page: Sequence[t.Image] = []
        while True:
            later = self._images.where(t.Image.id > (page[-1].id if page else 0))
            with self._db.reading() as session:
                page = session.scalars(later.order_by(t.Image.id).limit(MAX_PAGE)).all()
            if not page:
                return
            yield page

    def __iter__(self) -> Iterator[str]:
        for page in self.pages():
            self._page = {image.filename: self._facts(image) for image in page}
            yield from self._page

    def __getitem__(self, name: str) -> ImageFacts:
        if name in self._page:
            return self._page[name]
        with self._db.reading() as session:
            if image := session.scalar(self._images.filter_by(filename=name)):
                return self._facts(image)
        raise KeyError(name)

    def __len__(self) -> int:
        with self._db.reading() as session:
            return session.scalars(self._images.with_only_columns(func.count(t.Image.id))).one()

    def _facts(self, i: t.Image) -> ImageFacts:
        url = hosted_url(self._base_url, i.filename) if self._base_url else i.url
        size, metadata = (i.width, i.height), Metadata.model_validate(i)
        return ImageFacts(size, metadata, url, i.uuid, i.sha256, i.id, i.is_turned)


def context_of(session: Session, volume: t.Volume, images: Mapping[str, ImageFacts]) -> Context:
    header = {"image-set-uuid": str(uuid.UUID(volume.collection))} | (volume.ifdo_header or {})
    return Context(volume.name, images, label_tree(session, volume.project_id), header)


def every_annotation(db: Database, volume: t.Volume, images: VolumeImages) -> Iterator[list[Mark]]:
    """In the order of the images. Each page is its own transaction."""
    order = t.Region.image_id, t.Region.id
    for page in images.pages():
        accepted = select(t.Region).filter_by(status=Status.ACCEPTED).order_by(*order)
        image_ids, after = [image.id for image in page], (0, 0)
        while True:
            left = t.Region.image_id.in_(i for i in image_ids if i >= after[0])
            with db.snapshot() as session:
                later = accepted.where(left, tuple_(*order) > after)
                regions = session.scalars(later.limit(MAX_PAGE)).all()
                names = label_names(session, volume.project_id)
                annotations = [_marks(each, names) for each in with_accepts(session, regions)]
            yield from annotations
            if len(regions) < MAX_PAGE:
                break
            after = regions[-1].image_id, regions[-1].id


def _marks(accepted: Accepted, names: Mapping[int, str]) -> list[Mark]:
    """One for each label and each who gave it."""
    region, accepts, score = accepted
    shape, outline = current_shape(region)
    return [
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
