"""Keeps the names of a volume's surveys apart, whatever their case, since commands go by them."""

from collections.abc import Container, Sequence
from itertools import count

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api.fields import MAX_NAME
from benthoscope.errors import ConflictError
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.locks import lock_name


def free_name(session: Session, volume_id: int, wanted: str) -> str:
    """Return the name for a new survey, with a number if it is taken."""
    return _numbered(wanted, {each.name.casefold() for each in _locked(session, volume_id)})


def rename(session: Session, survey: t.CoverSurvey, name: str) -> None:
    for other in _locked(session, survey.volume_id):
        if other.id != survey.id and other.name.casefold() == name.casefold():
            raise ConflictError(f"This volume has a survey named {other.name} already")
    survey.name = name


def name_apart(session: Session, volume_id: int) -> None:
    """Number the later of any surveys that a merge has left with the same name."""
    surveys, seen = _locked(session, volume_id), set[str]()
    names = {survey.name.casefold() for survey in surveys}
    for survey in surveys:
        if survey.name.casefold() in seen:
            survey.name = _numbered(survey.name, names | seen)
        seen.add(survey.name.casefold())


def _locked(session: Session, volume_id: int) -> Sequence[t.CoverSurvey]:
    """Return the volume's surveys. Nobody else names one until the transaction ends."""
    lock_name(session, f"survey names of volume {volume_id}")
    surveys = select(t.CoverSurvey).filter_by(volume_id=volume_id, is_deleted=False)
    return session.scalars(surveys.order_by(t.CoverSurvey.id)).all()


def _numbered(wanted: str, taken: Container[str]) -> str:
    endings = (f" ({number})" if number > 1 else "" for number in count(1))
    names = (wanted[: MAX_NAME - len(ending)] + ending for ending in endings)
    return next(name for name in names if name.casefold() not in taken)
