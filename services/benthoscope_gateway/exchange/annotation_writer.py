"""Writing imported annotations, a batch at a time, without annotating any animal twice."""

import hashlib
from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from itertools import chain, count
from typing import Any, NamedTuple

import numpy as np
from pydantic import BaseModel
from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session, lazyload

from benthoscope.api.catalogue import AgentKind
from benthoscope.api.exchange import Searched
from benthoscope.api.review import Decision, Origin, OutlineSource, Status
from benthoscope.arrays import Ints
from benthoscope.formats.copies.subfolders import described
from benthoscope.formats.marks import Mark
from benthoscope.geometry.circles import as_array, match_in_turns
from benthoscope.geometry.duplicates import Places, pairs_among, pairs_between
from benthoscope.geometry.same_animal import (
    CLOSE,
    IDENTICAL,
    ON_ANNOTATION,
    POINT_ON_SHAPE,
    ROUND_TRIP,
)
from benthoscope.geometry.shapes import Disc, Geometry, Shape
from benthoscope.labels.taxonomy import Taxonomy
from benthoscope_gateway.annotations.changes import record_changes
from benthoscope_gateway.annotations.describing.descriptions import notes_of
from benthoscope_gateway.annotations.neighbours import circles_of
from benthoscope_gateway.annotations.settling.consensus import PlainVerdict, consensus, given_tags
from benthoscope_gateway.annotations.settling.corrections import (
    MIN_CIRCLE_RADIUS_PX,
    Placement,
    attempts_on,
    shaping_from,
)
from benthoscope_gateway.annotations.verdicts import settle, verdicts_by_region, would_leave_exports
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import now, unique_name
from benthoscope_gateway.db.database import insert_missing, insert_rows
from benthoscope_gateway.exchange.imported_tracks import TrackWriter, WrittenSighting
from benthoscope_gateway.exchange.links import links_on, remember
from benthoscope_gateway.exchange.remote_survey import Listing
from benthoscope_gateway.frames.unlinked import mark_unlinked

# A file does not say who gave a tag or wrote a note.
UNNAMED_AUTHOR = "", AgentKind.IMPORTED


@dataclass(frozen=True)
class Source:
    """Where imported annotations come from: a file, or a survey on another server."""

    name: str  # stands in for authors who are not named
    within: str = ""  # the subfolder of the volume that it is about, or "." for its top level
    # For another server. Its annotations are then known by their ids, and followed as they change.
    target: str | None = None
    listing: Listing | None = None
    searched: Searched | None = None  # the answer of whoever imports it
    content_hash: str = ""  # of a file, since two files may have one name

    @property
    def title(self) -> str:
        """What the list of imports calls it. One file may be imported for several folders."""
        return f"{self.name} for {described(self.within)}" if self.within else self.name

    @cached_property
    def identity(self) -> str:
        """What its Import and its verdicts store as their `source`."""
        return f"import-{hashlib.sha256((self.target or self.name).encode()).hexdigest()[:16]}"

    @property
    def unfinished_identity(self) -> str:
        """The `source` of its Import until that is finished. Only the same content finishes it."""
        return f"{self.identity} unfinished {self.content_hash}"

    def has_deleted(self, link: t.RemoteLink) -> bool:
        """Return whether the linked annotation is gone from the other server."""
        listing = self.listing
        return bool(listing and listing.is_complete and link.annotation not in listing.label_ids)

    def has_left(self, link: t.RemoteLink, on_its_image: Container[str]) -> bool:
        """Return whether the linked annotation is gone, or has no key frame there any more."""
        is_elsewhere = link.annotation in self._tracks and link.annotation not in on_its_image
        return is_elsewhere or self.has_deleted(link)

    @cached_property
    def _tracks(self) -> set[str]:
        return {mark.track for mark in self.listing.marked.marks} if self.listing else set()


class Tally(BaseModel):
    """Counts of annotations."""

    added: int = 0
    deleted: int = 0  # on the other server, and so here
    clashing: int = 0  # whose imported labels were left out
    other_notes: int = 0  # whose imported note was left out, since they have another here


@dataclass(slots=True)
class Match:
    image_id: int
    marks: Sequence[Mark]  # of one annotation; none for one that the other server has deleted
    region_id: int | None = None  # none if the annotation needs a new region
    # Its new region may have to be merged with another, or may stand for one in the queues.
    has_neighbour: bool = False


class Known(NamedTuple):
    """What is here of some regions, by their ids."""

    regions: dict[int, t.Region]
    links: dict[int, t.RemoteLink]
    history: dict[int, list[t.Verdict]]


@dataclass
class AnnotationWriter:
    volume_id: int
    source: Source
    label_ids: Mapping[str, int]
    agent_ids: Mapping[tuple[str, AgentKind], int]
    tally: Tally
    tracks: TrackWriter
    taxonomy: Taxonomy = field(default_factory=Taxonomy)  # The caller sets it for each batch.

    def __post_init__(self) -> None:
        # Keys that follow each other go into few pages of their index.
        prefix = f"{self.source.identity}-{unique_name()[:24]}"
        self._keys = (f"{prefix}{number:08x}" for number in count())

    def read(self, session: Session, chosen: ColumnElement[bool]) -> Known:
        """Read the regions that meet a condition."""
        query = select(t.Region).where(chosen).options(lazyload(t.Region.image))
        regions = {region.id: region for region in session.scalars(query.order_by(t.Region.id))}
        links = links_on(session, self.source.target, chosen)
        answered = [key for key, region in regions.items() if region.status != Status.UNREVIEWED]
        return Known(regions, links, verdicts_by_region(session, [*answered, *links]))

    def match(self, annotations: Mapping[int, Sequence[list[Mark]]], known: Known) -> list[Match]:
        """Find the regions of all annotations of some images, which are given by their ids."""
        by_image = defaultdict(list)
        for region in known.regions.values():
            by_image[region.image_id].append(region)
        matches = []
        for image_id, of_image in annotations.items():
            own = [Match(image_id, marks) for marks in of_image]
            if regions := by_image.get(image_id):
                indices = self._match(of_image, regions, known.links, known.history).tolist()
                for match, index in zip(own, indices, strict=True):
                    match.region_id = regions[index].id if index >= 0 else None
                linked = {region.id for region in regions} & known.links.keys()
                present = {marks[0].group for marks in of_image}
                own += [
                    Match(image_id, (), key)
                    for key in sorted(linked - {match.region_id for match in own})
                    if self.source.has_left(known.links[key], present)
                ]
            matches += own
        _find_neighbours([match for match in matches if not match.region_id], known)
        return matches

    def write(self, session: Session, matches: Sequence[Match], known: Known) -> None:
        """Write all or some of the matches. The caller holds the locks on their images."""
        regions, links, history = known
        rows, deleted_there = [], []
        familiar = {match.region_id for match in matches if _is_familiar(match, known)}
        attempts = attempts_on(session, (key for key, r in regions.items() if r.outline_tried))
        for match in matches:
            if (key := match.region_id) is None:
                continue
            moves = bool(match.marks) and self._reshape(
                regions[key], match.marks[0], history, links, attempts[key]
            )
            marks = match.marks
            # A sighting that has been through a file or a server has still not been looked at.
            if regions[key].is_inherited and regions[key].status == Status.ACCEPTED and not moves:
                marks = [mark.but(via_track=True) for mark in marks]
            said = self._verdicts(marks, history[key], moves)
            rows += [{**row, "region_id": key} for row in said]
            if not match.marks and regions[key].status == Status.ACCEPTED:
                deleted_there.append(regions[key])
        # A file cannot be asked, so what it says against an annotation here is left out.
        accepts = [row for row in rows if row["decision"] == Decision.ACCEPT]
        clashing = would_leave_exports(session, accepts, self.taxonomy) if accepts else set()
        rows = [row for row in rows if row["region_id"] not in clashing]
        self.tally.clashing += len(clashing)
        self._insert_verdicts(session, rows)
        unsettled = {row["region_id"] for row in rows}
        # A proposal or candidate that the file accepts becomes a new annotation too.
        joined = [regions[key] for key in unsettled if regions[key].status != Status.ACCEPTED]
        unsettled |= self._add_regions(session, [match for match in matches if not match.region_id])
        unsettled |= self._describe(session, matches)
        sightings = [
            WrittenSighting(match.marks[0].track, match.region_id, match.region_id in familiar)
            for match in matches
            if match.marks and match.marks[0].track and match.region_id
        ]
        unsettled |= self.tracks.write(session, sightings)
        if self.source.target and self.source.listing:
            for match in matches:
                if match.marks and match.region_id:
                    remote_id = match.marks[0].group
                    given = self.source.listing.label_ids[remote_id]
                    remember(session, links, self.source.target, match.region_id, remote_id, given)
        if unsettled:
            settle(session, unsettled, self.taxonomy)
        self.tally.added += sum(region.status == Status.ACCEPTED for region in joined)
        self.tally.deleted += sum(region.status != Status.ACCEPTED for region in deleted_there)

    def _describe(self, session: Session, matches: Sequence[Match]) -> set[int]:
        """Add the tags and notes, and return the regions with tags. What was said here stays."""
        tags, notes = set(), dict[int, str]()
        for match in matches:
            for mark in match.marks:
                if match.region_id and mark.tags:
                    tags |= {(match.region_id, self.label_ids[tag.name]) for tag in mark.tags}
                if match.region_id and mark.note:
                    notes.setdefault(match.region_id, mark.note)
        if not (tags or notes):
            return set()
        author = {"agent_id": self.agent_ids[UNNAMED_AUTHOR]}
        choices = [
            {"region_id": key, "label_id": tag, "is_on": True, **author}
            for key, tag in sorted(tags)
        ]
        insert_missing(session, t.TagChoice, choices)
        self.tally.other_notes += sum(
            text != notes[key] for key, text in notes_of(session, notes).items()
        )
        rows = [{"region_id": key, "text": text, **author} for key, text in notes.items()]
        insert_missing(session, t.Note, rows)
        return {key for key, _ in tags}

    def _add_regions(self, session: Session, matches: Sequence[Match]) -> set[int]:
        """Give each match a new region, as its own verdicts leave it.

        Return the ids of those that must still be settled, because other regions may bear on them.
        """
        agents = cache(partial(session.get_one, t.Agent))
        regions, verdicts, outcomes, tags = [], [], [], []
        for match in matches:
            said = self._verdicts(match.marks, (), moves=True)
            plain = [
                _plain(row, number, agents(row["agent_id"])) for number, row in enumerate(said)
            ]
            outcome, original = consensus(plain, self.taxonomy), _placement(match.marks[0])
            region = t.Region.columns_for(*original, match.marks[0].detected_outline)
            region |= shaping_from(original, outcome.correction, plain).columns(original.geometry)
            region["image_id"], region["status"] = match.image_id, outcome.status
            region["is_inherited"] = outcome.is_inherited
            regions.append(region)
            verdicts.append(said)
            outcomes.append(outcome)
            tags.append(given_tags(plain, self.taxonomy))
        region_ids = insert_rows(session, t.Region, regions, created_at=now())
        labels, unsettled = [], set()
        for match, key, said, outcome in zip(matches, region_ids, verdicts, outcomes, strict=True):
            match.region_id = key
            for row in said:
                row["region_id"] = key
            labels += [{"region_id": key, "label_id": label_id} for label_id in outcome.label_ids]
            if match.has_neighbour or outcome.status != Status.ACCEPTED:
                unsettled.add(key)
        self._insert_verdicts(session, [row for said in verdicts for row in said])
        insert_rows(session, t.RegionLabel, labels)
        tag_rows = [
            {"region_id": key, "label_id": tag, "agent_id": agent_id}
            for key, own in zip(region_ids, tags, strict=True)
            for tag, agent_id in own.items()
        ]
        insert_rows(session, t.RegionTag, tag_rows)
        record_changes(session, region_ids)
        mark_unlinked(session, {match.image_id for match in matches})
        self.tally.added += len(region_ids)
        return unsettled

    def _insert_verdicts(self, session: Session, rows: list[dict[str, Any]]) -> None:
        insert_rows(session, t.Verdict, rows, volume_id=self.volume_id, source=self.source.identity)

    def _match(
        self,
        annotations: Sequence[list[Mark]],
        regions: Sequence[t.Region],
        links: Mapping[int, t.RemoteLink],
        history: Mapping[int, list[t.Verdict]],
    ) -> Ints:
        """Return the index of each annotation's region, or -1 if its animal has none yet."""
        linked = {links[r.id].annotation: i for i, r in enumerate(regions) if r.id in links}
        matches = np.array([linked.get(marks[0].group, -1) for marks in annotations], np.intp)
        circles, current = as_array(marks[0] for marks in annotations), as_array(regions)
        # One that has been deleted over there may have been drawn anew.
        present = {marks[0].group for marks in annotations}
        free = np.array(
            [r.id not in links or self.source.has_left(links[r.id], present) for r in regions], bool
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
            theirs -= self.taxonomy.tags
            # With another label it may be another animal, such as a crab on a sponge.
            is_akin = any(self.taxonomy.are_related(a, b) for a in ours for b in theirs)
            if joined[near[index]] or not ours or not theirs or is_akin:
                matches[index] = near[index]
        return matches

    def _reshape(
        self,
        region: t.Region,
        mark: Mark,
        history: Mapping[int, list[t.Verdict]],
        links: Mapping[int, t.RemoteLink],
        attempts: Sequence[t.AutomaticOutline],
    ) -> bool:
        """Give the region the imported shape if that is the better one, and say whether it did.

        A drawn shape replaces a machine's, or its own earlier self. A correction made here stays.
        """
        if mark.outline_source == OutlineSource.AUTOMATIC and region.status == Status.ACCEPTED:
            return False
        drawers = [verdict for verdict in history[region.id] if verdict.circle]
        if any(verdict.source != self.source.identity for verdict in drawers):
            return False
        if region.patch_key and region.status == Status.ACCEPTED and mark.shape == Shape.POINT:
            return False
        # What we have pushed comes back rounded, or as a polygon.
        is_ours = any(v.agent.kind != AgentKind.IMPORTED for v in history[region.id])
        sent = [Disc(region.x, region.y, region.r)]
        sent += [Disc(*each.earlier_circle) for each in attempts]
        sent += [each.geometry.circle for each in attempts if each.geometry]
        if is_ours and match_in_turns(as_array([mark]), as_array(sent), [ROUND_TRIP])[0] >= 0:
            return False
        columns = _columns(mark)
        # An automatic outline changes a region's circle, and not the shape that was imported.
        compared = ("shape", "points", "outline") if attempts else columns
        is_same = all(getattr(region, name) == columns[name] for name in compared)
        if is_same or not (region.patch_key or region.id in links):
            return False
        for name, value in (columns | dict.fromkeys(("patch_key", "patch_side"))).items():
            setattr(region, name, value)
        return True

    def _verdicts(
        self, marks: Sequence[Mark], history: Sequence[t.Verdict], moves: bool
    ) -> list[dict[str, Any]]:
        """Return a verdict for each author whose marks say something new about a region."""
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
            correction = dict.fromkeys(("circle", "other_geometry", "outline_source"))
            is_inherited = bool(own) and all(mark.via_track for mark in own)
            # A point has no size, so it corrects nothing but the source's own earlier shape.
            has_shape = own and (own[0].shape != Shape.POINT or any(v.circle for v in history))
            if moves and has_shape and not is_inherited:
                correction = t.Verdict.columns_for(*_placement(own[0]))
                correction["outline_source"] = _outline_source(own[0])
            times = [mark.made_at for mark in own if mark.made_at]
            rows.append(
                {
                    "agent_id": agent_id,
                    "key": next(self._keys),
                    "origin": Origin.TRACK if is_inherited else Origin.IMPORT,
                    "decision": decision,
                    "label_ids": label_ids,
                    **correction,
                    "created_at": max(times) if times else now(),
                }
            )
        return rows


def _is_familiar(match: Match, known: Known) -> bool:
    """Return whether its region is an annotation, which has not passed to another over there."""
    region, link = known.regions.get(match.region_id or 0), known.links.get(match.region_id or 0)
    has_passed = link and match.marks and link.annotation != match.marks[0].group
    return bool(region and region.status == Status.ACCEPTED and not has_passed)


def _find_neighbours(new: Sequence[Match], known: Known) -> None:
    """Note which of the new annotations are identical to each other, or lie on a known region."""
    marks = ((match.image_id, match.marks[0]) for match in new)
    places = Places.of((key, *_circle(mark), mark.shape == Shape.POINT) for key, mark in marks)
    near = chain.from_iterable(pairs_among(IDENTICAL, places))
    others = circles_of(known.regions.values() if new else ())
    for index in chain(near, pairs_between(ON_ANNOTATION, places, others)[:, 0].tolist()):
        new[index].has_neighbour = True


def _plain(row: Mapping[str, Any], number: int, agent: t.Agent) -> PlainVerdict:
    """Return the verdict that this row will be."""
    verdict = PlainVerdict(
        agent, row["agent_id"], number, row["decision"], row["label_ids"], row["created_at"]
    )
    verdict.origin = row["origin"]
    if circle := row["circle"]:
        verdict.circle, verdict.outline_source = circle, row["outline_source"]
        verdict.geometry = row["other_geometry"] or Geometry.of_circle(Disc(**circle))
    return verdict


def _outline_source(mark: Mark) -> OutlineSource | None:
    """Return where the mark's polygon came from, if the file shows that."""
    if mark.shape != Shape.POLYGON:
        return None
    return mark.outline_source or (OutlineSource.AUTOMATIC if mark.is_a_prediction else None)


def _circle(mark: Mark) -> Disc:
    return Disc(mark.x, mark.y, max(mark.r, MIN_CIRCLE_RADIUS_PX))


def _placement(mark: Mark) -> Placement:
    circle = _circle(mark)
    return Placement(mark.other_geometry or Geometry.of_circle(circle), circle)


def _columns(mark: Mark) -> dict[str, Any]:
    geometry, circle = _placement(mark)
    return t.Region.columns_for(geometry, circle, mark.detected_outline)
