"""One volume's rows, taken from an archive. If the volume is here, the two copies are merged.

What only one side has changed since their common ancestor takes that change. Where both have
changed the same thing, ours stays, and the user is told.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from benthoscope_gateway.annotations.merges import keepers_of
from benthoscope_gateway.archives import layout, snapshots
from benthoscope_gateway.archives.layout import Row
from benthoscope_gateway.archives.merging.authors import Authors
from benthoscope_gateway.archives.merging.matching import Matcher, stay_awake, under_own_names
from benthoscope_gateway.archives.rules import Life, column_groups, rule_for
from benthoscope_gateway.archives.snapshots import Fingerprint, entry_of, fingerprint_of
from benthoscope_gateway.archives.translation import Translator, second_name
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import Base
from benthoscope_gateway.db.database import in_chunks, insert_missing, insert_rows

_REFERRED_TO = {parent for table in Base.in_order() for parent in layout.references(table).values()}


@dataclass
class Outcome:
    """Counts are by table."""

    added: Counter[type[Base]] = field(default_factory=Counter)
    changed: Counter[type[Base]] = field(default_factory=Counter)
    removed: Counter[type[Base]] = field(default_factory=Counter)
    unvouched: Counter[type[Base]] = field(default_factory=Counter)
    # Our rows that the archive has otherwise, by table and by the columns that differ.
    kept: dict[tuple[type[Base], tuple[str, ...]], list[Row]] = field(
        default_factory=lambda: defaultdict(list)
    )
    renamed: list[str] = field(default_factory=list)  # images, by their names here
    forked_jobs: list[int] = field(default_factory=list)


class VolumeMerger:
    def __init__(
        self,
        source: Session,
        session: Session,
        translator: Translator,
        authors: Authors,
        theirs: t.Volume,
        our_id: int | None,
        snapshot: str,
    ) -> None:
        """`our_id` is None for a volume that is new here. `snapshot` names the archive's state."""
        self._source, self._session = source, session
        self._translator, self._authors = translator, authors
        self._matcher = Matcher(source, session, translator, authors.stands_for)
        self.theirs, self._our_id, self._snapshot = theirs, our_id, snapshot
        # We have had all that such an archive says, so it changes and revives nothing.
        self._is_old = bool(our_id and snapshot in snapshots.names_of(session, our_id))
        lineage = snapshots.names_of(source, theirs.id)
        self._ancestor = snapshots.common_ancestor(session, our_id, lineage) if our_id else {}
        self._state: snapshots.State = defaultdict(dict)
        self.outcome = Outcome()
        # In our ids: the regions that were here, and those whose status may have changed.
        self._old_regions: set[int] = set()
        self.unsettled: set[int] = set()
        self.new_verdicts: set[int] = set()
        self.images_with_new_regions: set[int] = set()

    @property
    def volume_id(self) -> int:
        return self._translator.ids[t.Volume][self.theirs.id] or 0

    @property
    def was_here(self) -> bool:
        return self._our_id is not None

    def take(self, table: type[Base]) -> None:
        """Call it for each table, after those that the table refers to."""
        matches = self._matcher.match(table, self.theirs.id, self._our_id) if self._our_id else {}
        ids = self._translator.ids[table] if table in (*_REFERRED_TO, t.Verdict) else {}
        ids.update(matches)
        if table is t.Region and matches:
            self._old_regions = set(matches.values())
            self._join_tracks(matches)
        rule = rule_for(table)
        if matches and (rule.life != Life.FIXED or rule.is_ahead):
            for batch in self._rows(table, matches.__contains__):
                self._update(table, {matches[key]: row for key, row in batch.items() if row})
        # Before new rows are judged, since they may replace these.
        if rule.life == Life.COMES_AND_GOES and not self._is_old:
            self._remove_what_they_deleted(table)
        for batch in self._rows(table, lambda key: key not in matches):
            new = {key: row for key, row in batch.items() if row and self._is_wanted(table, row)}
            ids.update(dict.fromkeys(batch) | self._insert(table, new))

    def finish(self) -> None:
        if not self._is_old:
            snapshots.keep(
                self._session, self.volume_id, self._snapshot, snapshots.pack(self._state)
            )

    def _rows(
        self, table: type[Base], is_chosen: Callable[[int], bool]
    ) -> Iterator[dict[int, Row | None]]:
        """The archive's rows in our terms, by its ids, a batch at a time."""
        for batch in layout.in_batches(self._source, layout.rows_of(table, self.theirs.id)):
            stay_awake(self._session)
            yield {
                row["id"]: self._translator.translated(table, row, self.theirs)
                for row in batch
                if is_chosen(row["id"])
            }

    def _is_wanted(self, table: type[Base], row: Row) -> bool:
        """Of a row that we do not have."""
        if not self.was_here:
            return True
        if table is t.RegionLabel:  # They follow from the verdicts.
            return row["region_id"] not in self._old_regions
        if table is t.TriageAnswer:
            seat = self._session.get_one(t.Seat, row["seat_id"])
            if not self._authors.may_speak_for(seat.agent_id):
                self.outcome.unvouched[table] += 1
                return False
        if table is t.Merge and not self._redirect(row):
            return False
        if rule_for(table).life != Life.COMES_AND_GOES:
            return True
        for named in (row, under_own_names(table, row, self._authors.stands_for)):
            if (before := self._before(table, named)) is not None:  # It has been deleted here.
                self._note(table, named, row)
                if before != fingerprint_of(table, row) and not self._is_old:
                    self.outcome.kept[table, ()].append(row)
                return False
        return not self._is_old

    def _insert(self, table: type[Base], new: dict[int, Row]) -> dict[int, int]:
        """Returns our ids for the archive's."""
        rows = list(new.values())
        if table is t.Image and self.was_here:
            self._name_apart(rows)
        self.outcome.added[table] += len(rows)
        if table in (t.View, t.ImageLabel):  # Two of the archive's people may be one here.
            insert_missing(self._session, table, rows)
            ids = [0] * len(rows)
        else:
            ids = insert_rows(self._session, table, rows)
        for row, own_id in zip(rows, ids, strict=True):
            self._note(table, row | {"id": own_id}, row)
        if self.was_here:
            self._unsettle(table, rows)
            if table is t.Verdict:
                self.new_verdicts.update(ids)
            elif table is t.Region:
                self.images_with_new_regions.update(row["image_id"] for row in rows)
            elif table is t.Job:
                self._find_forks(rows, ids)
        return dict(zip(new, ids, strict=True))

    def _update(self, table: type[Base], known: dict[int, Row]) -> None:
        if not known:
            return
        query = select(*table.__table__.columns).where(table.id.in_(known)).order_by(table.id)
        for ours in map(dict, self._session.execute(query).mappings().all()):
            theirs = known[ours["id"]]
            self._note(table, ours, theirs)
            changes = {} if self._is_old else self._changes(table, ours, theirs)
            if table is t.Merge and "into_id" in changes:
                changes = changes | {"region_id": ours["region_id"]}
                changes = changes if self._redirect(changes) else {}
            if changes:
                self._session.execute(update(table).filter_by(id=ours["id"]).values(changes))
                self.outcome.changed[table] += 1
                self._unsettle(table, [ours, theirs])

    def _changes(self, table: type[Base], ours: Row, theirs: Row) -> Row:
        rule = rule_for(table)
        is_ahead = bool(rule.is_ahead and rule.is_ahead(ours, theirs))
        here, there = fingerprint_of(table, ours), fingerprint_of(table, theirs)
        before = self._before(table, ours) or {}
        changes: Row = {}
        for group in column_groups(table):
            differing = [name for name in group if here.get(name) != there.get(name)]
            is_changed_here = any(here.get(name) != before.get(name) for name in differing)
            is_changed_there = any(there.get(name) != before.get(name) for name in differing)
            if rule.life == Life.FIXED:
                changes |= {name: theirs[name] for name in group if is_ahead}
            elif is_changed_there and (is_ahead or not is_changed_here):
                changes |= {name: theirs[name] for name in differing + _authors_in(table, group)}
            elif is_changed_there:
                self.outcome.kept[table, tuple(differing)].append(ours)
        return changes

    def _remove_what_they_deleted(self, table: type[Base]) -> None:
        name = table.__tablename__
        if not (gone := self._ancestor.get(name, {}).keys() - self._state[name].keys()):
            return
        doomed = []
        for rows in layout.in_batches(self._session, layout.rows_of(table, self.volume_id)):
            for row in (row for row in rows if entry_of(table, row) in gone):
                authors = filter(None, map(row.get, _authors_in(table, tuple(row))))
                is_changed_here = fingerprint_of(table, row) != self._before(table, row)
                if is_changed_here or rule_for(table).holds_work:
                    self.outcome.kept[table, ()].append(row)
                elif all(map(self._authors.may_speak_for, authors)):
                    doomed.append(row)
                else:
                    self.outcome.unvouched[table] += 1
        for ids in in_chunks(row["id"] for row in doomed):
            self._session.execute(delete(table).where(table.id.in_(ids)))
        self.outcome.removed[table] += len(doomed)
        self._unsettle(table, doomed)

    def _before(self, table: type[Base], row: Row) -> Fingerprint | None:
        return self._ancestor.get(table.__tablename__, {}).get(entry_of(table, row))

    def _note(self, table: type[Base], ours: Row, theirs: Row) -> None:
        """The archive's state is the common ancestor of the next merge."""
        if rule_for(table).life != Life.FIXED:
            self._state[table.__tablename__][entry_of(table, ours)] = fingerprint_of(table, theirs)

    def _unsettle(self, table: type[Base], rows: Sequence[Row]) -> None:
        if rule_for(table).sets_status:
            columns = [k for k, parent in layout.references(table).items() if parent is t.Region]
            self.unsettled.update(row[name] for row in rows for name in columns)

    def _redirect(self, merge: Row) -> bool:
        """Point a merge to the circle that is kept here. False if that is the merged one itself."""
        kept = keepers_of(self._session, [merge["into_id"]]).get(merge["into_id"])
        merge["into_id"] = kept or merge["into_id"]
        return bool(merge["into_id"] != merge["region_id"])

    def _name_apart(self, images: Sequence[Row]) -> None:
        names = select(t.Image.filename).filter_by(volume_id=self._our_id)
        wanted = t.Image.filename.in_(image["filename"] for image in images)
        taken = set(self._session.scalars(names.where(wanted)))
        for image in images:
            if image["filename"] in taken:
                image["filename"] = second_name(image["filename"], image["sha256"])
                self.outcome.renamed.append(image["filename"])

    def _find_forks(self, jobs: Sequence[Row], ids: Sequence[int]) -> None:
        older = select(t.Job.created_at).filter_by(volume_id=self._our_id)
        times = set(self._session.scalars(older.where(t.Job.id.not_in(ids))))
        self.outcome.forked_jobs += [
            key for job, key in zip(jobs, ids, strict=True) if job["created_at"] in times
        ]

    def _join_tracks(self, matches: dict[int, int]) -> None:
        """Each import renames tracks, but one animal's sightings must stay one track."""

        def tracks(session: Session, volume_id: int | None) -> dict[int, str]:
            tracked = select(t.Region.id, t.Region.track).where(t.Region.track.is_not(None))
            rows = session.execute(tracked.where(layout.belongs_to(t.Region, [volume_id or 0])))
            return {row.id: row.track for row in rows}

        ours = tracks(self._session, self._our_id)
        theirs = {
            matches[key]: track
            for key, track in tracks(self._source, self.theirs.id).items()
            if key in matches
        }
        self._translator.tracks |= {
            track: ours[key] for key, track in theirs.items() if key in ours
        }
        joining = [
            {"id": key, "track": self._translator.track_for(track, self.theirs)}
            for key, track in theirs.items()
            if key not in ours
        ]
        if joining:
            self._session.execute(update(t.Region), joining)


def _authors_in(table: type[Base], columns: Sequence[str]) -> list[str]:
    references = layout.references(table)
    return [name for name in columns if references.get(name) is t.Agent]
