"""What an archive holds, and where."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from pydantic import BaseModel
from sqlalchemy import Column, ColumnElement, Select, select
from sqlalchemy.orm import Session

from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import Base

FORMAT = 1
MANIFEST, RECORDS, MISSING = "benthoscope.json", "records.sqlite", "missing.json"
OBJECTS, IMAGES = "objects", "images"
ROWS_AT_ONCE = 2000

Row = dict[str, Any]

OF_THE_PROJECT = (t.Project, t.Membership, t.LabelTree, t.Agent, t.Label, t.Model)
# Every other table belongs to a volume, so a new one goes into archives by itself.
OF_A_VOLUME = [
    table
    for table in Base.in_order()
    if table not in (*OF_THE_PROJECT, *t.OF_THE_SERVER, *t.DERIVED, t.TriageLease, t.PointLease)
]
_TABLES = {table.__tablename__: table for table in Base.in_order()}
# Images go in by their content. The patches of drawn regions are cut again when they are needed.
_NOT_OBJECTS = ("uploads", "files", "patches")
# Unfinished training names images by keys, which will change.
_SCRATCH_FILES = ("/training-set.pb", "/checkpoint.npz", "/examples.pb")


class Manifest(BaseModel):
    format: int
    exported_by: int


def is_archived(key: str) -> bool:
    return key.split("/")[2] not in _NOT_OBJECTS and not key.endswith(_SCRATCH_FILES)


@cache
def references(table: type[Base]) -> dict[str, type[Base]]:
    """The table that each of its foreign keys leads to, by column."""
    keys = table.__table__.foreign_keys
    return {key.parent.name: _TABLES[key.column.table.name] for key in keys}


def belongs_to(table: type[Base], volume_ids: Sequence[int] | Select[int]) -> ColumnElement[bool]:
    """Tasks without a job are left out: they are history, and may hold a token."""
    if table is t.Volume:
        return t.Volume.id.in_(volume_ids)
    if table is t.Task:
        return t.Task.volume_id.in_(volume_ids) & t.Task.job_id.is_not(None)
    column = _owner_column(table)
    owner = references(table)[column.name]
    owners = (
        volume_ids if owner is t.Volume else select(owner.id).where(belongs_to(owner, volume_ids))
    )
    return column.in_(owners)


def _owner_column(table: type[Base]) -> Column[Any]:
    return next(
        key.parent
        for column in table.__table__.columns
        for key in column.foreign_keys
        if key.ondelete == "CASCADE" and not key.parent.nullable
    )


def in_batches(session: Session, query: Select[Any]) -> Iterator[list[Row]]:
    found = session.execute(query.execution_options(yield_per=ROWS_AT_ONCE))
    names = list(found.keys())
    for batch in found.partitions():
        yield [dict(zip(names, row, strict=True)) for row in batch]


def rows_of(table: type[Base], volume_id: int) -> Select[Any]:
    """All columns, oldest row first."""
    query = select(*table.__table__.columns).where(belongs_to(table, [volume_id]))
    return query.order_by(table.id)
