"""The other server's labels that a user has chosen for ours, kept from one push to the next."""

from collections.abc import Mapping

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from benthoscope.labels.lineages import folded
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import insert_rows


def recall(session: Session, volume_id: int, target: str) -> dict[str, int | None]:
    """Return the chosen remote label for each of our folded names. None leaves a label out."""
    choices = select(t.LabelChoice).filter_by(volume_id=volume_id, target=target)
    return {choice.folded_name: choice.remote_label_id for choice in session.scalars(choices)}


def keep(session: Session, volume_id: int, target: str, chosen: Mapping[str, int | None]) -> None:
    by_name = {folded(name): key for name, key in chosen.items() if "\0" not in name}
    scope = {"volume_id": volume_id, "target": target}
    replaced = delete(t.LabelChoice).filter_by(**scope)
    session.execute(replaced.where(t.LabelChoice.folded_name.in_(by_name)))
    rows = [scope | {"folded_name": name, "remote_label_id": key} for name, key in by_name.items()]
    insert_rows(session, t.LabelChoice, rows)
