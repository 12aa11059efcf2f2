"""Which of an archive's rows are here already. Ids differ between servers, so content tells."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope_gateway.archives import layout
from benthoscope_gateway.archives.layout import Row
from benthoscope_gateway.archives.merging.verdicts import stem_of
from benthoscope_gateway.archives.rules import Columns, rule_for
from benthoscope_gateway.archives.snapshots import key_of
from benthoscope_gateway.archives.translation import Translator
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import Base


def under_own_names(table: type[Base], row: Row, stands_for: Mapping[int, int]) -> Row:
    """Return the row with the people themselves in place of the agents that stand in for them."""
    authors = (name for name, parent in layout.references(table).items() if parent is t.Agent)
    return row | {name: stands_for[row[name]] for name in authors if row.get(name) in stands_for}


class Matcher:
    def __init__(
        self,
        source: Session,
        session: Session,
        translator: Translator,
        stands_for: Mapping[int, int],
    ) -> None:
        self._source, self._session = source, session
        self._translator, self._stands_for = translator, stands_for

    def match(self, table: type[Base], their_volume: int, our_volume: int) -> dict[int, int]:
        """Return our id for each of the archive's rows that we have. No two get the same."""
        if table is t.Job:
            return self._match_jobs(their_volume, our_volume)
        matches: dict[int, int] = {}
        for columns in rule_for(table).keys:
            taken, free = set(matches.values()), defaultdict(list)
            for row in self._keys(self._session, table, columns, our_volume):
                if row["id"] not in taken:
                    free[key_of(row, columns)].append(row["id"])
            for theirs in self._keys(self._source, table, columns, their_volume) if free else ():
                if theirs["id"] in matches:
                    continue
                if (mapped := self._translator.with_our_ids(table, theirs)) is None:
                    continue
                alike = free.get(key_of(mapped, columns))
                if not alike and self._stands_for:
                    mapped = under_own_names(table, mapped, self._stands_for)
                    alike = free.get(key_of(mapped, columns))
                if alike:
                    matches[theirs["id"]] = alike.pop(0)
        return matches

    def _match_jobs(self, their_volume: int, our_volume: int) -> dict[int, int]:
        """Match jobs by their tasks. One that has gone on separately on both sides becomes two."""
        ours, matches = _task_names(self._session, our_volume), {}
        for job, theirs in _task_names(self._source, their_volume).items():
            fitting = [
                (len(names ^ theirs), own)
                for own, names in ours.items()
                if own.created_at == job.created_at and (names <= theirs or theirs <= names)
            ]
            if fitting:
                closest = min(fitting, key=lambda pair: pair[0])[1]
                matches[job.id] = closest.id
                del ours[closest]
        return matches

    def _keys(
        self, session: Session, table: type[Base], columns: Columns, volume_id: int
    ) -> Iterator[Row]:
        wanted = (table.__table__.columns[name] for name in ("id", *columns))
        query = layout.rows_of(table, volume_id).with_only_columns(*wanted)
        for rows in layout.in_batches(session, query):
            for row in rows:
                yield row | {"key": stem_of(row["key"])} if table is t.Verdict else row


def _task_names(session: Session, volume_id: int) -> dict[t.Job, set[str]]:
    jobs = session.scalars(select(t.Job).filter_by(volume_id=volume_id).order_by(t.Job.id)).all()
    return {j: set(session.scalars(select(t.Task.name).filter_by(job_id=j.id))) for j in jobs}
