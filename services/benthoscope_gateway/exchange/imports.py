"""Another tool's annotations, labels and metadata, brought into a volume."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sqlalchemy import select, update
from sqlalchemy.orm import Session

from benthoscope.api.catalogue import AgentKind
from benthoscope.api.exchange import Imported, Searched
from benthoscope.api.fields import MAX_NAME
from benthoscope.api.review import Decision, Origin, Status
from benthoscope.arrays import Ints
from benthoscope.errors import InvalidInputError
from benthoscope.formats.marks import ImageFacts, Mark, MarkedImages, author_in
from benthoscope.formats.names import drop_strays, placed
from benthoscope.geometry.circles import as_array, match_in_turns
from benthoscope.geometry.same_animal import CLOSE, POINT_ON_SHAPE, ROUND_TRIP
from benthoscope.geometry.shapes import Disc, Geometry, Shape
from benthoscope.labels.taxonomy import Taxonomy
from benthoscope_gateway.annotations.corrections import MIN_CIRCLE_RADIUS_PX, Placement
from benthoscope_gateway.annotations.verdicts import settle, verdicts_by_region, would_leave_exports
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import now, unique_name
from benthoscope_gateway.db.database import Database, insert_missing, insert_rows
from benthoscope_gateway.db.locks import lock
from benthoscope_gateway.exchange import import_coverage
from benthoscope_gateway.exchange.exports import VolumeImages
from benthoscope_gateway.exchange.links import links_on, remember
from benthoscope_gateway.exchange.remote_survey import Listing
from benthoscope_gateway.http.access import Caller, ensure_agent
from benthoscope_gateway.labels.tree import ensure_label, hold_tree
from benthoscope_gateway.taxonomy.imports import merge_tree
from benthoscope_gateway.volumes.time_zones import in_time_zone

_PER_TRANSACTION = 500
_MAX_UNMATCHED = 1000


@dataclass(frozen=True)
class Source:
    name: str  # stands in for authors who are not named
    within: str = ""  # the subfolder of the volume that it is about
    # For another server. Its annotations are then known by their ids, and followed as they change.
    target: str | None = None
    listing: Listing | None = None
    searched: Searched | None = None  # the answer of whoever imports it

    @property
    def identity(self) -> str:
        """What its Import and its verdicts store as their `source`."""
        return f"import-{hashlib.sha256((self.target or self.name).encode()).hexdigest()[:16]}"

    def has_deleted(self, link: t.RemoteLink) -> bool:
        listing = self.listing
        return bool(listing and listing.is_complete and link.annotation not in listing.label_ids)


def import_marks(
    db: Database,
    caller: Caller,
    volume: t.Volume,
    marked: MarkedImages,
    source: Source,
    check_in: Callable[[], None] = lambda: None,
) -> Imported:
    """Everything is checked before anything is stored. Doing it again adds nothing."""
    known = dict(VolumeImages(db, volume).items())
    if within := source.within.replace("\\", "/").strip("/"):
        known = {name: facts for name, facts in known.items() if name.startswith(f"{within}/")}
    marked, unmatched = placed(marked, known)
    if unmatched and not marked.images and not source.target:
        raise InvalidInputError(f"None of its images, such as {unmatched[0]}, is in the volume")
    drop_strays(marked, known, strict=not source.target)
    if long := [name for name in marked.label_names() if len(name) > MAX_NAME]:
        raise InvalidInputError(f"The label {long[0][:40]}… is over {MAX_NAME} characters long")

    with db.writing() as session:
        import_coverage.require_may_answer(session, caller, source.searched)
        label_ids = merge_tree(
            session, caller.project_id, marked.labels, marked.notes, marked.by_name
        )
        with_metadata = _store_facts(session, volume, marked, known)
        for name in sorted(marked.label_names() - label_ids.keys()):
            label_ids[name] = ensure_label(session, caller.project_id, name).id
        authors = dict.fromkeys((mark.author, mark.author_kind) for mark in marked.marks)
        tags = [(name, tag) for name, facts in marked.images.items() for tag in facts.tags or ()]
        authors |= dict.fromkeys(author_in(tag.credit) for _, tag in tags)
        agent_ids = {author: _agent_id(session, caller, *author, source) for author in authors}
        image_labels = [
            {
                "image_id": known[name].id,
                "agent_id": agent_ids[author_in(tag.credit)],
                "label_id": label_ids[tag.label],
            }
            for name, tag in tags
        ]
        insert_missing(session, t.ImageLabel, image_labels)

    by_image: dict[str, list[list[Mark]]] = {name: [] for name in marked.images if source.target}
    for annotation in marked.annotations():
        by_image.setdefault(annotation[0].filename, []).append(annotation)
    writer = _Writer(volume.id, source, label_ids, agent_ids)
    for batch in _batches(by_image):
        check_in()
        with db.writing() as session:
            writer.taxonomy = hold_tree(session, caller.project_id)
            for name in sorted(batch, key=lambda name: known[name].id or 0):
                writer.write(session, known[name].id or 0, by_image[name])
    if writer.deleted:
        marked.notes.append(f"{writer.deleted:,} annotations have been deleted there, and so here")
    if writer.clashing:
        marked.notes.append(
            f"The imported labels of {writer.clashing:,} "
            f"{'annotation' if writer.clashing == 1 else 'annotations'} disagree with those given "
            "here. They were left out, so that no annotation leaves the exports"
        )
    # Last, so that the images which an interrupted import never reached do not pass for empty.
    record = _record_coverage(db, volume, marked, known, source)
    return Imported(
        images=len(marked.images),
        with_metadata=with_metadata,
        added=writer.added,
        known=sum(map(len, by_image.values())) - writer.added,
        labels=len(label_ids),
        image_labels=len(image_labels),
        unmatched=unmatched[:_MAX_UNMATCHED],
        notes=marked.notes,
        import_id=record.id if record else None,
        searched=record.searched if record else None,
    )


def _record_coverage(
    db: Database,
    volume: t.Volume,
    marked: MarkedImages,
    known: Mapping[str, ImageFacts],
    source: Source,
) -> t.Import | None:
    """A person's answer, now or to the same import before, goes above what the file says."""
    if not (coverage := import_coverage.coverage_of(marked, known)):
        return None
    images, stated = coverage
    with db.writing() as session:
        record = import_coverage.record_import(
            session, volume.id, source.name, source.identity, images
        )
        record.searched = source.searched or record.searched or stated
    # A file's importer is told by the reply's `searched`. A pull has only its notes.
    if record.searched is None and source.target:
        marked.notes.append(import_coverage.OPEN_QUESTION)
    return record


def _batches(by_image: Mapping[str, Sequence[object]]) -> Iterator[list[str]]:
    batch, size = [], 0
    for name, annotations in by_image.items():
        batch.append(name)
        if (size := size + 5 + len(annotations)) >= _PER_TRANSACTION:
            yield batch
            batch, size = [], 0
    yield batch


def _store_facts(
    session: Session, volume: t.Volume, marked: MarkedImages, known: Mapping[str, ImageFacts]
) -> int:
    """Returns how many images the file has metadata for."""
    if marked.ifdo_header:
        session.get_one(t.Volume, volume.id).ifdo_header = marked.ifdo_header
    rows, count = [], 0
    for name, facts in marked.images.items():
        metadata = in_time_zone(facts.metadata.model_dump(exclude_none=True), volume.time_zone)
        given = {
            k: v for k, v in (("url", facts.url), ("uuid", facts.uuid)) if v and v.isprintable()
        }
        rows += [{"id": known[name].id, **metadata, **given}] if metadata or given else []
        count += bool(metadata)
    if rows:
        session.execute(update(t.Image), rows)
    if any(row.get("clock_time") for row in rows):
        marked.notes.append(
            f"Times without a zone were read in the volume's time zone, {volume.time_zone}"
        )
    return count


def _agent_id(session: Session, caller: Caller, name: str, kind: AgentKind, source: Source) -> int:
    """A file cannot speak for a person here, other than the one who brings it."""
    own = session.get_one(t.Agent, caller.agent_id)
    if (name, kind) == (own.name, own.kind):
        return own.id
    kind = AgentKind.IMPORTED if kind == AgentKind.PERSON or not name else kind
    return ensure_agent(session, caller, (name or f"import of {source.name}")[:MAX_NAME], kind).id


@dataclass
class _Writer:
    volume_id: int
    source: Source
    label_ids: Mapping[str, int]
    agent_ids: Mapping[tuple[str, AgentKind], int]
    taxonomy: Taxonomy = field(default_factory=Taxonomy)
    added: int = 0
    deleted: int = 0
    clashing: int = 0

    def write(self, session: Session, image_id: int, annotations: Sequence[list[Mark]]) -> None:
        lock(session, t.Image, image_id)
        of_image = select(t.Region).filter_by(image_id=image_id).order_by(t.Region.id)
        regions = session.scalars(of_image).all()
        links = links_on(session, self.source.target, t.Image.id == image_id)
        answered = [region.id for region in regions if region.status != Status.UNREVIEWED]
        history = verdicts_by_region(session, [*answered, *links])
        matches = self._match(annotations, regions, links, history)

        new = [_columns(marks[0]) for marks, at in zip(annotations, matches, strict=True) if at < 0]
        new_ids = iter(insert_rows(session, t.Region, [{"image_id": image_id, **c} for c in new]))
        self.added += len(new)
        rows, untouched = [], dict(links)
        for marks, match in zip(annotations, matches, strict=True):
            region_id = regions[match].id if match >= 0 else next(new_ids)
            moves = match < 0 or self._reshape(regions[match], marks[0], history, links)
            rows += self._verdicts(region_id, marks, history[region_id], moves)
            untouched.pop(region_id, None)
            if (target := self.source.target) and self.source.listing:
                given = self.source.listing.label_ids[marks[0].group]
                remember(session, links, target, region_id, marks[0].group, given)
        gone = {key for key, link in untouched.items() if self.source.has_deleted(link)}
        for region_id in gone:
            rows += self._verdicts(region_id, [], history[region_id], False)
        annotated = [r for r in regions if r.id in gone and r.status == Status.ACCEPTED]
        # A file cannot be asked, so what it says against an annotation here is left out.
        accepts = [row for row in rows if row["decision"] == Decision.ACCEPT]
        clashing = would_leave_exports(session, accepts, self.taxonomy)
        rows = [row for row in rows if row["region_id"] not in clashing]
        self.clashing += len(clashing)
        insert_rows(session, t.Verdict, rows)
        settle(session, {row["region_id"] for row in rows}, self.taxonomy)
        self.deleted += sum(region.status != Status.ACCEPTED for region in annotated)

    def _match(
        self,
        annotations: Sequence[list[Mark]],
        regions: Sequence[t.Region],
        links: Mapping[int, t.RemoteLink],
        history: Mapping[int, list[t.Verdict]],
    ) -> Ints:
        """An animal that is annotated already is not annotated twice."""
        linked = {links[r.id].annotation: i for i, r in enumerate(regions) if r.id in links}
        matches = np.array([linked.get(marks[0].group, -1) for marks in annotations], np.intp)
        circles, current = as_array(marks[0] for marks in annotations), as_array(regions)
        # One that has been deleted over there may have been drawn anew.
        free = np.array(
            [r.id not in links or self.source.has_deleted(links[r.id]) for r in regions], bool
        )
        originals = np.array([region.points for region in regions]).reshape(-1, 3)
        matches = match_in_turns(circles, originals, [ROUND_TRIP], matches, free)
        is_point = np.array([marks[0].shape == Shape.POINT for marks in annotations], bool)
        points, near = np.where(is_point[:, None], circles, np.inf), matches
        # Annotations first, or a nearer proposal would make the animal two.
        annotated = [Status.ACCEPTED, Status.MERGED]
        for wanted in (annotated, [Status.UNREVIEWED, Status.UNSURE, Status.DISPUTED]):
            offered = free & np.array([region.status in wanted for region in regions], bool)
            near = match_in_turns(circles, current, [ROUND_TRIP, CLOSE], near, offered)
            near = match_in_turns(points, current, [POINT_ON_SHAPE], near, offered)
        # What it has joined before stays its own, whatever has been made of that since.
        identity = self.source.identity
        joined = np.array([any(v.source == identity for v in history[r.id]) for r in regions], bool)
        for marked, rule in ((circles, CLOSE), (points, POINT_ON_SHAPE)):
            near = match_in_turns(marked, current, [rule], near, free & joined)
        for index in np.flatnonzero(near != matches).tolist():
            ours = set(regions[near[index]].label_ids)
            theirs = {self.label_ids[mark.label] for mark in annotations[index] if mark.label}
            # With another label it may be another animal, such as a crab on a sponge.
            is_akin = any(self.taxonomy.are_akin(a, b) for a in ours for b in theirs)
            if joined[near[index]] or not ours or not theirs or is_akin:
                matches[index] = near[index]
        return matches

    def _reshape(
        self,
        region: t.Region,
        mark: Mark,
        history: Mapping[int, list[t.Verdict]],
        links: Mapping[int, t.RemoteLink],
    ) -> bool:
        """A drawn shape replaces a machine's, or its own earlier self. A correction here stays."""
        drawers = [verdict for verdict in history[region.id] if verdict.circle]
        if any(verdict.source != self.source.identity for verdict in drawers):
            return False
        if region.patch_key and region.status == Status.ACCEPTED and mark.shape == Shape.POINT:
            return False
        # What we have pushed comes back rounded, or as a polygon.
        is_ours = any(v.agent.kind != AgentKind.IMPORTED for v in history[region.id])
        if is_ours and match_in_turns(as_array([mark]), as_array([region]), [ROUND_TRIP])[0] == 0:
            return False
        columns = _columns(mark)
        is_same = all(getattr(region, name) == value for name, value in columns.items())
        if is_same or not (region.patch_key or region.id in links):
            return False
        for name, value in (columns | dict.fromkeys(("patch_key", "patch_side"))).items():
            setattr(region, name, value)
        return True

    def _verdicts(
        self, region_id: int, marks: Sequence[Mark], history: Sequence[t.Verdict], moves: bool
    ) -> list[dict[str, Any]]:
        latest = {verdict.agent_id: verdict for verdict in history}
        by_agent: dict[int, list[Mark]] = defaultdict(list)
        for mark in marks:
            by_agent[self.agent_ids[mark.author, mark.author_kind]].append(mark)
        # Whoever has taken their label off over there has taken it back here.
        for agent_id, verdict in latest.items():
            if self.source.target and verdict.source == self.source.identity:
                by_agent.setdefault(agent_id, [])
        rows = []
        for agent_id, own in by_agent.items():
            decision = Decision.ACCEPT if own else Decision.CLEAR
            label_ids = list(dict.fromkeys(self.label_ids[m.label] for m in own if m.label))
            if earlier := latest.get(agent_id):
                verdicts = (verdict for verdict in history if verdict.agent_id == agent_id)
                # What the same author has said in another file or set still holds.
                if not all(v.source == self.source.identity for v in verdicts):
                    label_ids = list(dict.fromkeys([*earlier.label_ids, *label_ids]))
                    decision = decision if own else earlier.decision
                had, has = (
                    {*map(self.taxonomy.valid, ids)} for ids in (earlier.label_ids, label_ids)
                )
                is_same = (earlier.decision, had) == (decision, has)
                if earlier.agent.kind != AgentKind.IMPORTED or (is_same and not (moves and own)):
                    continue
            correction = {"circle": None, "other_geometry": None}
            # A point has no size, so it corrects nothing but the source's own earlier shape.
            if moves and own and (own[0].shape != Shape.POINT or any(v.circle for v in history)):
                correction = t.Verdict.columns_for(*_placement(own[0]))
            rows.append(
                {
                    "volume_id": self.volume_id,
                    "region_id": region_id,
                    "agent_id": agent_id,
                    "key": f"{self.source.identity}-{unique_name()}",
                    "origin": Origin.IMPORT,
                    "source": self.source.identity,
                    "decision": decision,
                    "label_ids": label_ids,
                    **correction,
                    "created_at": max((m.made_at for m in own if m.made_at), default=now()),
                }
            )
        return rows


def _placement(mark: Mark) -> Placement:
    circle = Disc(mark.x, mark.y, max(mark.r, MIN_CIRCLE_RADIUS_PX))
    geometry = Geometry.of_circle(circle) if mark.shape == Shape.CIRCLE else mark.geometry
    return Placement(geometry, circle)


def _columns(mark: Mark) -> dict[str, Any]:
    geometry, circle = _placement(mark)
    return t.Region.columns_for(geometry, circle, mark.detected_outline)
