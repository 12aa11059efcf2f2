"""Writing imported annotations, a batch at a time, without annotating any animal twice."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import count
from typing import Any

from pydantic import BaseModel
from sqlalchemy import ColumnElement
from sqlalchemy.orm import Session

from benthoscope.api.catalogue import AgentKind
from benthoscope.api.review import Decision, Origin, Status
from benthoscope.formats.marks import Mark
from benthoscope.geometry.shapes import Disc, Geometry, Shape
from benthoscope.labels.taxonomy import Taxonomy
from benthoscope_gateway.annotations.changes import record_changes
from benthoscope_gateway.annotations.describing.descriptions import notes_of
from benthoscope_gateway.annotations.settling.consensus import PlainVerdict, consensus, given_tags
from benthoscope_gateway.annotations.settling.corrections import attempts_on, shaping_from
from benthoscope_gateway.annotations.verdicts import settle, would_leave_exports
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import now, unique_name
from benthoscope_gateway.db.database import insert_missing, insert_rows
from benthoscope_gateway.exchange.annotation_matching import (
    AnnotationMatcher,
    Known,
    Match,
    read_known,
)
from benthoscope_gateway.exchange.imported_shapes import outline_source_of, placement_of, reshape
from benthoscope_gateway.exchange.imported_tracks import TrackWriter, WrittenSighting
from benthoscope_gateway.exchange.links import remember
from benthoscope_gateway.exchange.source import Source
from benthoscope_gateway.frames.unlinked import mark_unlinked

# A file does not say who gave a tag or wrote a note.
UNNAMED_AUTHOR = "", AgentKind.IMPORTED


class Tally(BaseModel):
    """Counts of annotations."""

    added: int = 0
    deleted: int = 0  # on the other server, and so here
    clashing: int = 0  # whose imported labels were left out
    other_notes: int = 0  # whose imported note was left out, since they have another here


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
        return read_known(session, self.source, chosen)

    def match(self, annotations: Mapping[int, Sequence[list[Mark]]], known: Known) -> list[Match]:
        return AnnotationMatcher(self.source, self.label_ids, self.taxonomy).match(
            annotations, known
        )

    def write(self, session: Session, matches: Sequence[Match], known: Known) -> None:
        """Write all or some of the matches. The caller holds the locks on their images."""
        regions, links, history = known
        rows, deleted_there = [], []
        familiar = {match.region_id for match in matches if _is_familiar(match, known)}
        attempts = attempts_on(session, (key for key, r in regions.items() if r.outline_tried))
        for match in matches:
            if (key := match.region_id) is None:
                continue
            moves = bool(match.marks) and reshape(
                regions[key], match.marks[0], self.source, history[key], key in links, attempts[key]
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
            outcome, original = consensus(plain, self.taxonomy), placement_of(match.marks[0])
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
                correction = t.Verdict.columns_for(*placement_of(own[0]))
                correction["outline_source"] = outline_source_of(own[0])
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
