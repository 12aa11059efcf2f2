"""The states of a volume that archives have held, so that a merge can tell who changed what.

Writing an archive and importing one both keep a fingerprint of each value that people can change.
A state is named by the hash of its archive's records, and these name the states that it descends
from. The latest of those that we have fingerprints of is the common ancestor of a merge.
"""

import hashlib
import json
import zlib
from collections.abc import Collection
from datetime import datetime
from functools import cache
from typing import Any

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from benthoscope_gateway.archives import layout
from benthoscope_gateway.archives.layout import Row
from benthoscope_gateway.archives.rules import Columns, Life, merged_columns, rule_for
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import Base
from benthoscope_gateway.db.database import insert_missing

Fingerprint = dict[str, int]  # by column. A blank value has none.
State = dict[str, dict[str, Fingerprint]]  # by table and entry

_STATES_KEPT = 30


def key_of(row: Row, columns: Columns) -> str:
    text = repr([_plain(row[name]) for name in columns])
    return hashlib.blake2b(text.encode(), digest_size=12).hexdigest()


def entry_of(table: type[Base], row: Row) -> str:
    """Return a row's name in a state. One that may be deleted is named by content, not by id."""
    rule = rule_for(table)
    return key_of(row, rule.keys[0]) if rule.life == Life.COMES_AND_GOES else str(row["id"])


def fingerprint_of(table: type[Base], row: Row) -> Fingerprint:
    """Hash each value. An author may have another name here, so only her presence counts."""
    return {
        name: 1 if is_author else zlib.crc32(repr(_plain(row[name])).encode())
        for name, default, is_author in _columns(table)
        if row[name] not in (None, default)
    }


@cache
def _columns(table: type[Base]) -> list[tuple[str, object, bool]]:
    def default_of(name: str) -> object:
        default = getattr(table.__table__.columns[name].default, "arg", None)
        return [] if callable(default) else default

    references = layout.references(table)
    return [(n, default_of(n), references.get(n) is t.Agent) for n in merged_columns(table)]


def _plain(value: Any) -> Any:
    """Return the value in a form that is the same in every database."""
    if isinstance(value, datetime):
        return value.timestamp()
    if isinstance(value, list):
        return [*map(_plain, value)]
    if isinstance(value, dict):
        return sorted((name, _plain(part)) for name, part in value.items())
    if isinstance(value, str):
        return str(value)
    return float(value) if isinstance(value, int | float) else value


def states_in(records: Session) -> dict[int, bytes]:
    """Return the packed state of each volume in the records of an archive that is being written."""

    def state_of(volume_id: int) -> State:
        return {
            table.__tablename__: {
                entry_of(table, row): fingerprint_of(table, row)
                for rows in layout.in_batches(records, layout.rows_of(table, volume_id))
                for row in rows
            }
            for table in layout.OF_A_VOLUME
            if rule_for(table).life != Life.FIXED
        }

    return {key: pack(state_of(key)) for key in records.scalars(select(t.Volume.id)).all()}


def pack(state: State) -> bytes:
    return zlib.compress(json.dumps(state, separators=(",", ":")).encode())


def keep(session: Session, volume_id: int, name: str, packed: bytes) -> None:
    insert_missing(
        session, t.Snapshot, [{"volume_id": volume_id, "name": name, "fingerprints": packed}]
    )
    own = select(t.Snapshot.id).filter_by(volume_id=volume_id).order_by(t.Snapshot.id.desc())
    old = own.where(t.Snapshot.fingerprints.is_not(None)).offset(_STATES_KEPT)
    session.execute(update(t.Snapshot).where(t.Snapshot.id.in_(old)).values(fingerprints=None))


def names_of(session: Session, volume_id: int) -> set[str]:
    return set(session.scalars(select(t.Snapshot.name).filter_by(volume_id=volume_id)))


def common_ancestor(session: Session, volume_id: int, theirs: Collection[str]) -> State:
    """Return the latest state that both sides share. Without one, all values count as blank."""
    kept = select(t.Snapshot).filter_by(volume_id=volume_id).order_by(t.Snapshot.id.desc())
    for snapshot in session.scalars(kept).all():
        if snapshot.name in theirs and snapshot.fingerprints:
            state: State = json.loads(zlib.decompress(snapshot.fingerprints))
            return state
    return {}
