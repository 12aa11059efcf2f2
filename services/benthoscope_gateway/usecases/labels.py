import unicodedata

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import insert_missing
from benthoscope_gateway.usecases.access import visible


def ensure_label(session: Session, project_id: int, name: str) -> t.Label:
    """The project's label of that name in any letter case, made if it is new."""
    trees = select(t.LabelTree.id).filter_by(project_id=project_id).order_by(t.LabelTree.id)
    folded = " ".join(unicodedata.normalize("NFC", name).casefold().split())
    identity = {"tree_id": session.scalar(trees.limit(1)), "folded_name": folded}
    insert_missing(session, t.Label, [{**identity, "name": name}])
    return session.scalars(select(t.Label).filter_by(**identity)).one()


def label_names(session: Session, project_id: int) -> dict[int, str]:
    return {label.id: label.name for label in session.scalars(visible(project_id, t.Label))}
