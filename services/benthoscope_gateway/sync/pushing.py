"""What a push has to send: our annotations, less what the other server has or has had."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from sqlalchemy import select

from benthoscope.api.catalogue import AgentKind
from benthoscope.api.exchange import Plan, Push
from benthoscope.api.review import OutlineSource
from benthoscope.arrays import Floats
from benthoscope.errors import InvalidInputError
from benthoscope.formats.marks import Context, Mark, tags_as_labels
from benthoscope.formats.names import match_filenames, placed
from benthoscope.geometry.circles import match_in_turns
from benthoscope.geometry.same_animal import CLOSE, POINT_ON_SHAPE, ROUND_TRIP
from benthoscope.geometry.shapes import Geometry, Shape
from benthoscope.labels.taxonomy import listed
from benthoscope.wording import counted
from benthoscope_gateway.annotations.settling.corrections import attempts_on
from benthoscope_gateway.annotations.settling.merges import keepers_in
from benthoscope_gateway.annotations.verdicts import verdicts_by_region
from benthoscope_gateway.backends import Backends
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.batches import batched
from benthoscope_gateway.db.database import Database
from benthoscope_gateway.exchange.exports import VolumeImages, context_of, every_annotation
from benthoscope_gateway.exchange.links import images_by_our_names, links_of_the_deleted, links_on
from benthoscope_gateway.exchange.remote_survey import Listing, Outgoing, Place, RemoteSurvey
from benthoscope_gateway.exchange.source import Source
from benthoscope_gateway.sync import label_choices, moving
from benthoscope_gateway.sync.label_map import LabelMap
from benthoscope_gateway.sync.pushing_points import PointPlan, PointPlanner
from benthoscope_gateway.volumes.metadata.orientations import read_missing_orientations

_REGIONS_AT_ONCE = 500


@dataclass
class Change:
    """What the other server lacks of one of our annotations."""

    region_id: int
    annotation: str | None  # Its id on the other server, or None if it is yet to be created.
    missing: list[Outgoing]  # one for each label
    present: list[int] = field(default_factory=list)
    # The region that was this annotation until it was merged into this one, or deleted here.
    replaces: int | None = None
    move_to: Place | None = None  # if its shape was corrected here after it was pushed


class _Reshaped(NamedTuple):
    """An annotation whose shape here is not the one on the other server."""

    change: Change
    ours: Place
    theirs: Geometry


def plan_push(
    backends: Backends,
    volume: t.Volume,
    survey: RemoteSurvey,
    push: Push,
    check_in: Callable[[], None] = lambda: None,
) -> tuple[Plan, list[Change], PointPlan]:
    """Compare the volume with the other server. Return a summary, and the changes to send."""
    db, title = backends.db, survey.title()
    images = survey.images()
    usable = survey.labels()
    if survey.turns_images:
        read_missing_orientations(backends, volume, check_in)
    own_images = VolumeImages(db, volume)
    facts = dict(own_images.items())
    with db.reading() as session:
        ours = context_of(session, volume, facts)
        links = links_on(session, survey.target, t.Image.volume_id == volume.id)
        deleted_here = dict(links_of_the_deleted(session, survey.target, volume.id))
        for merged_id, kept_id in keepers_in(session, volume.id).items():
            if merged_id in links:
                links.setdefault(kept_id, links[merged_id])
        earlier = label_choices.recall(session, volume.id, survey.target)
        images = images_by_our_names(session, volume.id, survey, images)
    listing = survey.annotations(images, with_ours=True)
    filenames = match_filenames((image.name for image in images), ours.images)
    image_ids = {filenames[image.name]: image.id for image in images if image.name in filenames}
    there: dict[str, dict[str, list[Mark]]] = defaultdict(dict)
    listed_there, _ = placed(listing.marked, ours.images)
    for mark in listed_there.marks:
        there[mark.filename].setdefault(mark.group, []).append(mark)

    every = every_annotation(db, volume, own_images)
    here, by_models = annotations_to_send(every, ours, image_ids, links.keys(), push.everything)
    if by_models:
        ours.notes.append(
            f"Only a model has accepted {counted(by_models, 'annotation')}. The server will name "
            "you as the author, so the model's score is sent as the confidence"
        )
    labels = LabelMap(ours.labels, usable, push.labels, earlier)
    changes, reshaped, deleted = [], [], 0
    region_by_remote_id = {link.annotation: link.region_id for link in links.values()}
    already_linked = region_by_remote_id.keys() - deleted_here.keys()
    for filename, annotations in here.items():
        remote_ids = _remote_ids(
            annotations, there[filename], links, already_linked, listing, labels
        )
        for marks, remote_id in zip(annotations, remote_ids, strict=True):
            region_id = int(marks[0].group)
            if remote_id and remote_id not in listing.label_ids:
                deleted += 1
                continue
            present = set(listing.label_ids.get(remote_id or "", []))
            had = present.union(links[region_id].remote_label_ids if region_id in links else [])
            given = [mark.label for mark in there[filename].get(remote_id or "", [])]
            keys = labels.missing([marks], given if remote_id else None, had)
            place = Place(marks[0], image_ids[filename], ours.images[filename])
            missing = [Outgoing(place, key) for key in keys]
            deleted_here.pop(remote_id or "", None)
            if remote_id or missing:
                linked_region_id = region_by_remote_id.get(remote_id or "")
                replaces = linked_region_id if linked_region_id != region_id else None
                changes.append(Change(region_id, remote_id, missing, sorted(present), replaces))
            theirs = there[filename].get(remote_id or "")
            if theirs and not moving.are_alike(marks[0].geometry, theirs[0].geometry):
                reshaped.append(_Reshaped(changes[-1], place, theirs[0].geometry))
    _leave_out(ours, deleted, "that had been sent or pulled before, and since deleted there")
    staying = [region for key, region in deleted_here.items() if key in listing.label_ids]
    if staying:
        filenames_kept = dict.fromkeys(region.image.filename for region in staying)
        ours.notes.append(
            f"A push deletes nothing, so the server keeps {counted(len(staying), 'annotation')} "
            f"that you have deleted here, on {listed(filenames_kept)}"
        )
    _plan_moves(db, survey, reshaped)
    if unmoved := sum(not each.change.move_to for each in reshaped):
        ours.notes.append(
            f"The server keeps its own shape for {counted(unmoved, 'annotation')}. "
            "A push does not replace a shape that was drawn or changed there"
        )
    sent = (each.move_to if each.annotation else each.missing[0].place for each in changes)
    ours.notes += on_automatic_outlines(place.mark for place in sent if place)
    points = PointPlanner(
        push,
        survey.target,
        ours,
        image_ids,
        listed_there.sample_points,
        listing.label_ids_of_sample_points,
        labels,
    ).plan(db, volume)
    plan = Plan(
        target=title,
        new=sum(not change.annotation for change in changes),
        relabelled=sum(bool(change.annotation and change.missing) for change in changes),
        moved=sum(bool(change.move_to) for change in changes),
        already_there=sum(not change.missing and not change.move_to for change in changes),
        new_points=sum(not change.remote_id for change in points.changes),
        labelled_points=sum(bool(change.remote_id) for change in points.changes),
        labels=labels.planned(),
        remote_labels=labels.offered(),
        notes=ours.notes,
    )
    return plan, changes, points


def on_automatic_outlines(sent: Iterable[Mark]) -> Iterator[str]:
    if count := sum(mark.outline_source == OutlineSource.AUTOMATIC for mark in sent):
        yield (
            f"The server cannot show that nobody has checked {counted(count, 'automatic outline')}"
        )


def _plan_moves(db: Database, survey: RemoteSurvey, reshaped: Sequence[_Reshaped]) -> None:
    """Move those whose shape on the other server is still an earlier one of ours."""
    pull_source = Source(survey.web.site, target=survey.target).identity
    for some in batched(reshaped, _REGIONS_AT_ONCE):
        ids = [key for change, *_ in some for key in (change.region_id, change.replaces) if key]
        with db.reading() as session:
            regions = {
                r.id: r for r in session.scalars(select(t.Region).where(t.Region.id.in_(ids)))
            }
            history, attempts = verdicts_by_region(session, ids), attempts_on(session, ids)
        for change, ours, theirs in some:
            sent = regions.get(change.replaces or change.region_id)
            if sent and moving.came_from_here(
                theirs, sent, history[sent.id], attempts[sent.id], pull_source
            ):
                change.move_to = ours


def require_mapped(plan: Plan) -> None:
    if names := plan.unmapped:
        shown = listed([name or "(no label)" for name in names], 10)
        raise InvalidInputError(f"Map these labels to the server's, or leave them out: {shown}")


def annotations_to_send(
    annotations: Iterator[list[Mark]],
    ours: Context,
    image_ids: Mapping[str, int],
    linked_ids: Container[int],
    everything: bool,
) -> tuple[dict[str, list[list[Mark]]], int]:
    """Return the annotations to send, by file name, and how many only a model has accepted.

    The other server credits the token's owner, so what no person has accepted is sent only with
    `everything`. Tags are further labels.
    """
    by_image, elsewhere, unchecked, by_models = defaultdict(list), 0, 0, 0
    for marks in annotations:
        accepted = [m for m in marks if everything or m.author_kind == AgentKind.PERSON]
        # The first mark stands for the annotation, which is a model's only if it is no person's.
        if any(mark.author_kind == AgentKind.PERSON for mark in accepted):
            accepted.sort(key=lambda mark: mark.author_kind == AgentKind.MODEL)
        if accepted or int(marks[0].group) in linked_ids:
            tags = tags_as_labels(marks)
            accepted += [m for m in tags if everything or m.author_kind == AgentKind.PERSON]
        if marks[0].filename not in image_ids:
            elsewhere += 1
        elif accepted:
            by_image[marks[0].filename].append(accepted)
            by_models += accepted[0].author_kind == AgentKind.MODEL
        else:
            unchecked += 1
    _leave_out(ours, elsewhere, "on images that the server does not have")
    _leave_out(ours, unchecked, "that no person has accepted here, such as imported ones")
    return by_image, by_models


def _leave_out(ours: Context, count: int, which: str) -> None:
    if count:
        ours.notes.append(f"Left out {counted(count, 'annotation')} {which}")


def _remote_ids(
    annotations: Sequence[list[Mark]],
    there: Mapping[str, list[Mark]],
    links: Mapping[int, t.RemoteLink],
    already_linked: set[str],
    listing: Listing,
    labels: LabelMap,
) -> list[str | None]:
    """Return each annotation's id on the other server, or None if it is not there.

    One without a recorded link is matched by its position, as is needed after a lost answer.
    """
    recorded = [links.get(int(marks[0].group)) for marks in annotations]
    remote_ids = [link.annotation if link else None for link in recorded]
    unlinked = [index for index, remote_id in enumerate(remote_ids) if remote_id is None]
    free = [key for key in there if key not in already_linked]
    own_marks = [annotations[index][0] for index in unlinked]
    their_marks = [there[key][0] for key in free]
    own_circles, their_circles = _extents(own_marks), _extents(their_marks)
    matches = match_in_turns(own_circles, their_circles, [ROUND_TRIP, CLOSE]).tolist()
    pairs = {own: theirs for own, theirs in enumerate(matches) if theirs >= 0}

    # A point on either side is the animal that it lies in, if it has that animal's label.
    by_points = _points_in(own_marks, own_circles, their_circles)
    by_points += [
        (own, theirs) for theirs, own in _points_in(their_marks, their_circles, own_circles)
    ]
    for own, theirs in by_points:
        if own not in pairs and theirs not in pairs.values():
            wanted = {labels.resolve(mark.label) for mark in annotations[unlinked[own]]}
            if wanted.intersection(listing.label_ids[free[theirs]]):
                pairs[own] = theirs
    for own, theirs in pairs.items():
        remote_ids[unlinked[own]] = free[theirs]
    return remote_ids


def _points_in(marks: Sequence[Mark], extents: Floats, others: Floats) -> list[tuple[int, int]]:
    """Return the index of each point among the marks, with that of the circle that it lies in."""
    points = np.flatnonzero([mark.shape == Shape.POINT for mark in marks])
    around = match_in_turns(extents[points], others, [POINT_ON_SHAPE])
    return [(a, b) for a, b in zip(points.tolist(), around.tolist(), strict=True) if b >= 0]


def _extents(marks: Sequence[Mark]) -> Floats:
    """Return circles that stay the same when a shape is sent as a polygon."""
    return np.array([Geometry.of_box(*mark.box).circle for mark in marks]).reshape(-1, 3)
