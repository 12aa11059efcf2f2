"""Labels of whole images."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from benthoscope.api import naming as api
from benthoscope.api.accounts import Role
from benthoscope.formats.marks import Tag, credit_of
from benthoscope_gateway.classification import suggesting
from benthoscope_gateway.classification.suggestions import PredictionReader
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import insert_missing
from benthoscope_gateway.http.access import Caller
from benthoscope_gateway.labels.tree import require_allowed, taxonomy_of


def tags_of(
    session: Session, project_id: int, image_ids: Collection[int], level: str | None
) -> dict[int, tuple[Tag, ...]]:
    given = select(t.ImageLabel, t.Agent).join(t.Agent).where(t.ImageLabel.image_id.in_(image_ids))
    rows = session.execute(given.order_by(t.ImageLabel.id)).all()
    names = taxonomy_of(session, project_id).names_at(level) if rows else {}
    tags = defaultdict(list)
    for each, agent in rows:
        tags[each.image_id].append(Tag(names[each.label_id], credit_of(agent.name, agent.kind)))
    return {image_id: tuple(dict.fromkeys(own)) for image_id, own in tags.items()}


def show_labels(
    session: Session, caller: Caller, images: Sequence[t.Image]
) -> list[api.ImageLabels]:
    ids, reader = [image.id for image in images], PredictionReader(session, caller)
    given = defaultdict(list)
    labels = select(t.ImageLabel).where(t.ImageLabel.image_id.in_(ids)).order_by(t.ImageLabel.id)
    for each in session.scalars(labels):
        given[each.image_id].append((reader.taxonomy.valid(each.label_id), each.agent_id))
    predictions = (
        select(t.Prediction).filter_by(region_id=None).where(t.Prediction.image_id.in_(ids))
    )
    choices = {
        each.image_id: suggesting.likeliest(reader.probabilities(each))
        for each in session.scalars(predictions)
    }
    return [
        api.ImageLabels(
            image_id=image.id,
            filename=image.filename,
            label_ids=list(dict.fromkeys(label for label, _ in given[image.id])),
            own_label_ids=list(
                dict.fromkeys(label for label, by in given[image.id] if by == caller.agent_id)
            ),
            choices=choices.get(image.id, []),
        )
        for image in images
    ]


def add_label(session: Session, caller: Caller, image: t.Image, label_id: int) -> None:
    require_allowed(taxonomy_of(session, caller.project_id), caller, label_id)
    row = {"image_id": image.id, "agent_id": caller.agent_id, "label_id": label_id}
    insert_missing(session, t.ImageLabel, [row])


def remove_label(
    session: Session, caller: Caller, image: t.Image, label_id: int, only_own: bool
) -> None:
    """Remove the caller's own label. An admin removes everyone's, as after a wrong import."""
    taxonomy = taxonomy_of(session, caller.project_id)
    same = [key for key in taxonomy.nodes if taxonomy.valid(key) == taxonomy.valid(label_id)]
    given = delete(t.ImageLabel).filter_by(image_id=image.id).where(t.ImageLabel.label_id.in_(same))
    is_for_all = caller.role == Role.ADMIN and not only_own
    session.execute(given if is_for_all else given.filter_by(agent_id=caller.agent_id))
