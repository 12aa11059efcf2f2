"""Finds the regions that already show the animals of an import."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np
from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session, lazyload

from benthoscope.api.review import Status
from benthoscope.arrays import Ints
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
from benthoscope.geometry.shapes import Shape
from benthoscope.labels.taxonomy import Taxonomy
from benthoscope_gateway.annotations.neighbours import circles_of
from benthoscope_gateway.annotations.verdicts import verdicts_by_region
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.exchange.imported_shapes import circle_of
from benthoscope_gateway.exchange.links import links_on
from benthoscope_gateway.exchange.source import Source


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


def read_known(session: Session, source: Source, chosen: ColumnElement[bool]) -> Known:
    """Read the regions that meet a condition."""
    query = select(t.Region).where(chosen).options(lazyload(t.Region.image))
    regions = {region.id: region for region in session.scalars(query.order_by(t.Region.id))}
    links = links_on(session, source.target, chosen)
    answered = [key for key, region in regions.items() if region.status != Status.UNREVIEWED]
    return Known(regions, links, verdicts_by_region(session, [*answered, *links]))


@dataclass(frozen=True)
class AnnotationMatcher:
    source: Source
    label_ids: Mapping[str, int]
    taxonomy: Taxonomy

    def match(self, annotations: Mapping[int, Sequence[list[Mark]]], known: Known) -> list[Match]:
        """Find the regions of all annotations of some images, which are given by their ids."""
        by_image = defaultdict(list)
        for region in known.regions.values():
            by_image[region.image_id].append(region)
        matches = []
        for image_id, of_image in annotations.items():
            own = [Match(image_id, marks) for marks in of_image]
            if regions := by_image.get(image_id):
                indices = self._on_one_image(of_image, regions, known).tolist()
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

    def _on_one_image(
        self, annotations: Sequence[list[Mark]], regions: Sequence[t.Region], known: Known
    ) -> Ints:
        """Return the index of each annotation's region, or -1 if its animal has none yet."""
        _, links, history = known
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


def _find_neighbours(new: Sequence[Match], known: Known) -> None:
    """Note which of the new annotations are identical to each other, or lie on a known region."""
    marks = ((match.image_id, match.marks[0]) for match in new)
    places = Places.of((key, *circle_of(mark), mark.shape == Shape.POINT) for key, mark in marks)
    near = chain.from_iterable(pairs_among(IDENTICAL, places))
    others = circles_of(known.regions.values() if new else ())
    for index in chain(near, pairs_between(ON_ANNOTATION, places, others)[:, 0].tolist()):
        new[index].has_neighbour = True
