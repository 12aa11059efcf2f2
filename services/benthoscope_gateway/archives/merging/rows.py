"""One volume's rows, taken from an archive. If the volume is here, the two copies are merged.

Rows are written in short batches, while people go on working. Each batch leaves the regions that
it touches in step with their verdicts. Rows are recognised by their content, so a merge that is
run again after an interruption writes only what is still missing.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from benthoscope.api.review import Origin, Status
from benthoscope_gateway.annotations.neighbours import mark_on_annotation
from benthoscope_gateway.annotations.sample_points import revise
from benthoscope_gateway.annotations.settling.merges import keepers_of
from benthoscope_gateway.archives import layout
from benthoscope_gateway.archives.layout import Row
from benthoscope_gateway.archives.merging import verdicts
from benthoscope_gateway.archives.merging.ancestry import Ancestry, authors_in
from benthoscope_gateway.archives.merging.authors import Authors
from benthoscope_gateway.archives.merging.destination import (
    REGIONS_A_BATCH,
    ROWS_A_BATCH,
    Changes,
    Destination,
)
from benthoscope_gateway.archives.merging.matching import Matcher, under_own_names
from benthoscope_gateway.archives.merging.regions import RegionMerger
from benthoscope_gateway.archives.merging.settling import lock_rows, settle_rows
from benthoscope_gateway.archives.opening import OpenArchive
from benthoscope_gateway.archives.rules import SETTLED, Life, rule_for
from benthoscope_gateway.archives.snapshots import entry_of, fingerprint_of
from benthoscope_gateway.archives.translation import Translator
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import Base
from benthoscope_gateway.db.batches import batched
from benthoscope_gateway.db.database import insert_missing, insert_rows
from benthoscope_gateway.db.locks import locking
from benthoscope_gateway.volumes.adding.intake import distinct_name

_REFERRED_TO = {parent for table in Base.in_order() for parent in layout.references(table).values()}


@dataclass
class LeftOut:
    """What a merge has not taken from the archive. Every attempt finds all of it anew."""

    unvouched: Counter[str] = field(default_factory=Counter)  # by the name of the table
    deleted_here: Counter[str] = field(default_factory=Counter)  # likewise
    # Our rows that the archive has otherwise, by table and by the columns that differ.
    kept: dict[tuple[type[Base], tuple[str, ...]], list[Row]] = field(
        default_factory=lambda: defaultdict(list)
    )


class VolumeMerger:
    def __init__(
        self,
        archive: OpenArchive,
        destination: Destination,
        translator: Translator,
        authors: Authors,
        theirs: t.Volume,
        was_here: bool,
    ) -> None:
        """The translator knows our id of the volume. A new one has its hidden row already."""
        self._source = archive.records
        self._destination, self._translator, self._authors = destination, translator, authors
        self.theirs, self.was_here = theirs, was_here
        self.volume_id = translator.ids[t.Volume][theirs.id] or 0
        self._project_id = translator.ids[t.Project][theirs.project_id] or 0
        self.changes = destination.checkpoint.changes.setdefault(theirs.id, Changes())
        self.left_out = LeftOut()
        with destination.reading() as session:
            self.ancestry = Ancestry(archive, theirs.id, session, self.volume_id, was_here)
        self._is_old = self.ancestry.is_old
        self._regions = RegionMerger(self._source, destination, translator, theirs, self._is_old)

    def take(self, table: type[Base]) -> None:
        """Call it for each table, after those that the table refers to."""
        if self.was_here and table in SETTLED:
            return
        with self._destination.reading() as session:
            matcher = Matcher(self._source, session, self._translator, self._authors.stands_for)
            matches = matcher.match(table, self.theirs.id, self.volume_id)
        if table in _REFERRED_TO or table is t.Verdict:
            self._translator.ids[table].update(matches)
        self._destination.advance(len(matches))
        if table is t.Region and matches:
            self._regions.follow(matches)
        rule = rule_for(table)
        if matches and (rule.life != Life.FIXED or rule.is_ahead):
            for batch in self._batches(table, matches, is_matched=True):
                self._update(table, {matches[key]: row for key, row in batch.items() if row})
        # Before new rows are judged, since they may replace these.
        if rule.life == Life.COMES_AND_GOES and not self._is_old:
            self._remove_what_they_deleted(table)
        if self.was_here and table is t.Verdict:
            self._add_verdicts(matches)
            self._regions.mend_tracks()
            return
        for batch in self._batches(table, matches, is_matched=False):
            with self._destination.writing() as session:
                self._add(session, table, batch)
            self._destination.advance(len(batch))

    def _batch_size(self, table: type[Base]) -> int:
        return REGIONS_A_BATCH if self.was_here and rule_for(table).sets_status else ROWS_A_BATCH

    def _batches(
        self, table: type[Base], matches: Collection[int], is_matched: bool
    ) -> Iterator[dict[int, Row | None]]:
        """Yield the archive's matched or unmatched rows, in our terms and by its ids."""
        query = layout.rows_of(table, self.theirs.id)
        rows = chain.from_iterable(layout.in_batches(self._source, query))
        chosen = (row for row in rows if (row["id"] in matches) == is_matched)
        for batch in batched(chosen, self._batch_size(table)):
            yield self._translated(table, batch)

    def _translated(self, table: type[Base], rows: Sequence[Row]) -> dict[int, Row | None]:
        return {row["id"]: self._translator.translated(table, row, self.theirs) for row in rows}

    def _add(self, session: Session, table: type[Base], batch: Mapping[int, Row | None]) -> None:
        self._lock(session, table, [row for row in batch.values() if row])
        new = {
            key: row for key, row in batch.items() if row and self._is_wanted(session, table, row)
        }
        own_ids = self._insert(session, table, list(new.values()))
        if table in _REFERRED_TO:
            self._translator.ids[table].update(dict.fromkeys(batch))
            self._translator.ids[table].update(zip(new, own_ids, strict=True))
        self._settle(session, table, list(new.values()))

    def _add_verdicts(self, matches: Collection[int]) -> None:
        """Add all of a region's new verdicts in one batch, so that no half history is settled."""
        ids = self._translator.ids
        every = layout.rows_of(t.Verdict, self.theirs.id)
        owners = self._source.execute(every.with_only_columns(t.Verdict.id, t.Verdict.region_id))
        # In the order of their first new verdicts, which keeps the order of the work.
        regions = list(dict.fromkeys(row.region_id for row in owners if row.id not in matches))
        columns = select(*t.Verdict.__table__.columns).order_by(t.Verdict.id)
        for region_ids in batched(regions, REGIONS_A_BATCH):
            found = self._source.execute(columns.where(t.Verdict.region_id.in_(region_ids)))
            theirs = [dict(row) for row in found.mappings() if row["id"] not in matches]
            wanted = [
                row
                for row in theirs
                if row["origin"] != Origin.TRACK or row["region_id"] not in self._regions.known
            ]
            new = {key: row for key, row in self._translated(t.Verdict, wanted).items() if row}
            rows = list(new.values())
            with self._destination.writing() as session:
                self._lock(session, t.Verdict, rows)
                own_ids = self._insert(session, t.Verdict, rows)
                ids[t.Verdict].update(zip(new, own_ids, strict=True))
                verdicts.reconcile(self._source, session, ids, region_ids, set(own_ids))
                self._settle(session, t.Verdict, rows)
            self._destination.advance(len(theirs))

    def _is_wanted(self, session: Session, table: type[Base], row: Row) -> bool:
        """Return whether to add a row that we do not have."""
        if not self.was_here:
            return True
        if table is t.TriageAnswer:
            participant = session.get_one(t.Participant, row["seat_id"])
            if not self._authors.may_speak_for(session, participant.agent_id):
                self.left_out.unvouched[table.__tablename__] += 1
                return False
        if table is t.Merge and not _redirect(session, row):
            return False
        if rule_for(table).life != Life.COMES_AND_GOES:
            return True
        for named in (row, under_own_names(table, row, self._authors.stands_for)):
            before = self.ancestry.before(table, named)
            if before is not None:  # It has been deleted here.
                self.ancestry.note(table, named, row)
                if before != fingerprint_of(table, row) and not self._is_old:
                    self.left_out.kept[table, ()].append(row)
                else:
                    self.left_out.deleted_here[table.__tablename__] += 1
                return False
        self.left_out.deleted_here[table.__tablename__] += self._is_old
        return not self._is_old

    def _insert(self, session: Session, table: type[Base], rows: list[Row]) -> list[int]:
        """Insert the rows, and return their ids."""
        if self.was_here and table is t.Image:
            self._name_apart(session, rows)
        if self.was_here and table is t.Region:
            # A region becomes an annotation only with its verdicts, which come in a later batch.
            rows = [row | {"status": Status.UNREVIEWED, "refined": False} for row in rows]
        if self.was_here and table is t.SamplePoint:  # Likewise, its label comes with its answers.
            unlabelled = {"label_id": None, "machine_label_id": None, "is_disputed": False}
            rows = [row | unlabelled for row in rows]
            revise(session, {row["survey_id"] for row in rows})
        self.changes.added[table.__tablename__] += len(rows)
        if table in (t.View, t.ImageLabel):  # Two of the archive's people may be one here.
            insert_missing(session, table, rows)
            ids = [0] * len(rows)
        else:
            ids = insert_rows(session, table, rows)
        for row, own_id in zip(rows, ids, strict=True):
            self.ancestry.note(table, row | {"id": own_id}, row)
        if self.was_here and table is t.Region:
            mark_on_annotation(session, {row["image_id"] for row in rows})
        if self.was_here and table is t.Job:
            self._find_forks(session, rows, ids)
        return ids

    def _update(self, table: type[Base], theirs_by_our_id: dict[int, Row]) -> None:
        query = select(*table.__table__.columns).where(table.id.in_(theirs_by_our_id))
        may_change = self.was_here and not self._is_old
        with self._destination.writing() as session:
            self._lock(session, table, list(theirs_by_our_id.values()))
            found = session.execute(locking(query.order_by(table.id), table)).mappings().all()
            touched = []
            for ours in map(dict, found):
                theirs = theirs_by_our_id[ours["id"]]
                self.ancestry.note(table, ours, theirs)
                values = self._values_to_take(table, ours, theirs) if may_change else {}
                if table is t.Merge and "into_id" in values:
                    values["region_id"] = ours["region_id"]
                    if not _redirect(session, values):
                        continue
                if values:
                    session.execute(update(table).filter_by(id=ours["id"]).values(values))
                    self.changes.changed[table.__tablename__] += 1
                    touched += [ours, theirs]
            self._settle(session, table, touched)

    def _values_to_take(self, table: type[Base], ours: Row, theirs: Row) -> Row:
        values, clashes = self.ancestry.compare(table, ours, theirs)
        for columns in clashes:
            self.left_out.kept[table, columns].append(ours)
        return values

    def _remove_what_they_deleted(self, table: type[Base]) -> None:
        gone = self.ancestry.deleted_there(table)
        if not gone:
            return
        with self._destination.reading() as session:
            batches = layout.in_batches(session, layout.rows_of(table, self.volume_id))
            every = chain.from_iterable(batches)
            ours = {row["id"]: row for row in every if entry_of(table, row) in gone}
        for ids in batched(ours, self._batch_size(table)):
            query = select(*table.__table__.columns).where(table.id.in_(ids)).order_by(table.id)
            with self._destination.writing() as session:
                self._lock(session, table, [ours[key] for key in ids])
                # They are read again, since someone may have changed them meanwhile.
                rows = map(dict, session.execute(locking(query, table)).mappings().all())
                doomed = [row for row in rows if self._may_remove(session, table, row)]
                session.execute(delete(table).where(table.id.in_(row["id"] for row in doomed)))
                self.changes.removed[table.__tablename__] += len(doomed)
                self._settle(session, table, doomed)

    def _may_remove(self, session: Session, table: type[Base], row: Row) -> bool:
        is_changed_here = fingerprint_of(table, row) != self.ancestry.before(table, row)
        if is_changed_here or rule_for(table).holds_work:
            self.left_out.kept[table, ()].append(row)
            return False
        authors = filter(None, map(row.get, authors_in(table, tuple(row))))
        if all(self._authors.may_speak_for(session, author) for author in authors):
            return True
        self.left_out.unvouched[table.__tablename__] += 1
        return False

    def _lock(self, session: Session, table: type[Base], rows: Sequence[Row]) -> None:
        if self.was_here:  # Nobody sees a hidden volume.
            lock_rows(session, self._project_id, table, rows)

    def _settle(self, session: Session, table: type[Base], rows: Sequence[Row]) -> None:
        if self.was_here:
            settle_rows(session, self._project_id, self.volume_id, table, rows)

    def _name_apart(self, session: Session, images: Sequence[Row]) -> None:
        names = select(t.Image.filename).filter_by(volume_id=self.volume_id)
        wanted = t.Image.filename.in_(image["filename"] for image in images)
        taken = set(session.scalars(names.where(wanted)))
        for image in images:
            if image["filename"] in taken:
                image["filename"] = distinct_name(image["filename"], image["sha256"])
                self.changes.renamed_images.append(image["filename"])

    def _find_forks(self, session: Session, jobs: Sequence[Row], ids: Sequence[int]) -> None:
        older = select(t.Job.created_at).filter_by(volume_id=self.volume_id)
        times = set(session.scalars(older.where(t.Job.id.not_in(ids))))
        self.changes.forked_job_ids += [
            key for job, key in zip(jobs, ids, strict=True) if job["created_at"] in times
        ]


def _redirect(session: Session, merge: Row) -> bool:
    """Point a merge to the circle that is kept here. False if that is the merged one itself."""
    kept = keepers_of(session, [merge["into_id"]]).get(merge["into_id"])
    merge["into_id"] = kept or merge["into_id"]
    return bool(merge["into_id"] != merge["region_id"])
