"""Showing test sets and their images."""

from collections import Counter
from collections.abc import Iterable

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api import test_sets as api
from benthoscope.api.fields import Page
from benthoscope.api.geometry import Geometry as GeometryMessage
from benthoscope.errors import ConflictError
from benthoscope.geometry.shapes import Geometry
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.db.locks import lock_name
from benthoscope_gateway.http.access import visible
from benthoscope_gateway.http.paging import Paging, rows_by_id
from benthoscope_gateway.labels.tree import taxonomy_of
from benthoscope_gateway.leaderboard.truth import TrueAnimal
from benthoscope_gateway.models.kept_out import KeptOut, images_with, kept_out_by, volumes_of


def require_free_name(session: Session, project_id: int, name: str) -> None:
    lock_name(session, f"test sets {project_id}")
    names = session.scalars(visible(project_id, t.TestSet).with_only_columns(t.TestSet.name))
    if name.casefold() in map(str.casefold, names):
        raise ConflictError(f"The project has a test set called {name} already")


def contents_of(
    session: Session,
    volume: t.Volume,
    images: int,
    animals: Iterable[TrueAnimal],
    kept_out: KeptOut,
) -> api.TestSetContents:
    taxonomy, counts, total = taxonomy_of(session, volume.project_id), Counter[int | None](), 0
    for animal in animals:
        total += 1
        counts.update({*map(taxonomy.valid, taxonomy.without_tags(animal.label_ids))} or [None])
    labels = [
        api.LabelTally(label_id=key, name=taxonomy.name(key) if key else "No label", animals=count)
        for key, count in counts.items()
    ]
    return api.TestSetContents(
        images=images,
        animals=total,
        labels=sorted(labels, key=lambda tally: (-tally.animals, tally.name)),
        kept_out=len(images_with(session, kept_out.files, volumes_of(volume.project_id))),
    )


def show_test_set(session: Session, test_set: t.TestSet) -> api.TestSet:
    """Use a snapshot."""
    images = session.scalars(select(t.TestImage.animals).filter_by(test_set_id=test_set.id)).all()
    animals = (TrueAnimal.from_json(animal) for own in images for animal in own)
    kept_out = kept_out_by(session, [test_set])
    return api.TestSet(
        **dict(contents_of(session, test_set.volume, len(images), animals, kept_out)),
        id=test_set.id,
        volume_id=test_set.volume_id,
        volume_name=test_set.volume.name,
        name=test_set.name,
        source=test_set.source,
        created_at=test_set.created_at,
    )


def image_page(session: Session, test_set: t.TestSet, paging: Paging) -> Page[api.TestImage]:
    taxonomy = taxonomy_of(session, test_set.volume.project_id)
    rows, cursor = rows_by_id(
        session, select(t.TestImage).filter_by(test_set_id=test_set.id), paging
    )
    names = select(t.Image.id, t.Image.filename).where(
        among(t.Image.id, (r.image_id for r in rows))
    )
    filenames = dict(session.execute(names).all())

    def shown(animal: TrueAnimal) -> api.TestAnimal:
        label_ids = dict.fromkeys(map(taxonomy.valid, animal.label_ids))
        return api.TestAnimal(geometry=GeometryMessage.of(animal.geometry), label_ids=[*label_ids])

    items = [
        api.TestImage(
            image_id=row.image_id,
            filename=filenames[row.image_id],
            area=row.area,
            animals=[shown(TrueAnimal.from_json(each)) for each in row.animals],
            ignored=[GeometryMessage.of(Geometry.from_json(each)) for each in row.ignored],
        )
        for row in rows
    ]
    return Page(items=items, next_cursor=cursor)
