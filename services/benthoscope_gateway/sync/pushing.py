"""What a push has to send: our annotations, less what the other server has or has had."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlalchemy import select

from benthoscope.api.exchange import Plan, Push
from benthoscope.errors import InvalidInputError
from benthoscope.formats.marks import Context, Mark
from benthoscope.formats.names import match_filenames, placed
from benthoscope.geometry.shapes import Geometry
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
from benthoscope_gateway.sync.annotation_matching import remote_ids_of
from benthoscope_gateway.sync.choosing import annotations_to_send, leave_out, on_automatic_outlines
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
    planner = _Planner(ours, listing, labels, links, deleted_here)
    for filename, annotations in here.items():
        planner.add_image(annotations, image_ids[filename], there[filename])
    _plan_moves(db, survey, planner.reshaped)
    planner.write_notes()
    changes = planner.changes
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


@dataclass
class _Planner:
    ours: Context  # It takes the notes.
    listing: Listing
    labels: LabelMap
    links: Mapping[int, t.RemoteLink]
    # By their ids on the other server. One that another of ours stands for now is taken out.
    deleted_here: dict[str, t.Region]

    def __post_init__(self) -> None:
        self.changes: list[Change] = []
        self.reshaped: list[_Reshaped] = []
        self._deleted_there = 0
        self._region_by_remote_id = {k.annotation: k.region_id for k in self.links.values()}
        self._linked = self._region_by_remote_id.keys() - self.deleted_here.keys()

    def add_image(
        self, annotations: Sequence[list[Mark]], image_id: int, there: Mapping[str, list[Mark]]
    ) -> None:
        """Compare one image's annotations with the server's, which are given by their ids."""
        remote_ids = remote_ids_of(
            annotations, there, self.links, self._linked, self.listing, self.labels
        )
        for marks, remote_id in zip(annotations, remote_ids, strict=True):
            if remote_id and remote_id not in self.listing.label_ids:
                self._deleted_there += 1
            else:
                place = Place(marks[0], image_id, self.ours.images[marks[0].filename])
                self._add(marks, place, remote_id, there.get(remote_id or "", []))

    def _add(
        self, marks: list[Mark], place: Place, remote_id: str | None, theirs: Sequence[Mark]
    ) -> None:
        region_id = int(marks[0].group)
        present = set(self.listing.label_ids.get(remote_id or "", []))
        link = self.links.get(region_id)
        had = present.union(link.remote_label_ids if link else [])
        given = [mark.label for mark in theirs] if remote_id else None
        missing = [Outgoing(place, key) for key in self.labels.missing([marks], given, had)]
        self.deleted_here.pop(remote_id or "", None)
        if remote_id or missing:
            linked_region_id = self._region_by_remote_id.get(remote_id or "")
            replaces = linked_region_id if linked_region_id != region_id else None
            change = Change(region_id, remote_id, missing, sorted(present), replaces)
            self.changes.append(change)
            if theirs and not moving.are_alike(marks[0].geometry, theirs[0].geometry):
                self.reshaped.append(_Reshaped(change, place, theirs[0].geometry))

    def write_notes(self) -> None:
        """Say what is not sent. Call it once the moves are planned."""
        which = "that had been sent or pulled before, and since deleted there"
        leave_out(self.ours, self._deleted_there, which)
        listed_there = self.listing.label_ids
        if staying := [each for key, each in self.deleted_here.items() if key in listed_there]:
            filenames = dict.fromkeys(region.image.filename for region in staying)
            self.ours.notes.append(
                "A push deletes nothing, so the server keeps "
                f"{counted(len(staying), 'annotation')} that you have deleted here, on "
                f"{listed(filenames)}"
            )
        if unmoved := sum(not each.change.move_to for each in self.reshaped):
            self.ours.notes.append(
                f"The server keeps its own shape for {counted(unmoved, 'annotation')}. "
                "A push does not replace a shape that was drawn or changed there"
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
