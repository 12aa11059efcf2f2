"""A survey as a Darwin Core archive. What cannot be published rightly is asked for first."""

from collections import Counter
from collections.abc import Container, Iterator, Sequence
from typing import IO
from uuid import UUID

import numpy as np
from sqlalchemy.orm import Session

from benthoscope.api.ecology import FrameCounts
from benthoscope.ecology.longitudes import unwrapped, wrapped
from benthoscope.errors import ConflictError
from benthoscope.formats.darwin_core import Dataset, write_archive
from benthoscope.labels.taxonomy import LabelKind, listed
from benthoscope.wording import counted
from benthoscope_gateway.backends import Backends
from benthoscope_gateway.ecology.groups import is_seen
from benthoscope_gateway.reports.darwin_core.cover import seen_at_points
from benthoscope_gateway.reports.darwin_core.occurrences import Rows, days_of
from benthoscope_gateway.reports.darwin_core.taxa import BIOTA, Taxa
from benthoscope_gateway.reports.history import history_of
from benthoscope_gateway.reports.methods import methods
from benthoscope_gateway.reports.organisms import ask_for_kinds, labels_without_kind
from benthoscope_gateway.reports.survey import Survey
from benthoscope_gateway.volumes.metadata import time_zones

_TO_ADD = "Before you publish, add the creator, metadata provider, contact and licence to eml.xml"
_TO_READ = "The annotations' notes are in occurrenceRemarks. Read them before you publish"


def write_darwin_core(
    backends: Backends, session: Session, survey: Survey, file: IO[bytes]
) -> list[str]:
    """Write the archive, and return the survey's notes and those on what it lacks."""
    at_points = seen_at_points(session, survey)
    sampled = _sampled_frames(survey, at_points)
    frames = _with_date_and_position(sampled)
    _require_answers(backends, session, survey, frames)
    contents = [survey.organisms.by_frame[frame.id] for frame in frames]
    totals = Counter[int | None]()
    for each in contents:
        totals.update(each.organisms)
    counted_labels = [label for label, _ in totals.most_common()]
    seen = (label for f in frames if f.id in at_points for label in at_points[f.id].organisms)
    if not (labels := [*dict.fromkeys([*counted_labels, *seen])]):
        nor_points = ", nor has any sample point" if at_points else ""
        raise ConflictError(
            "Only organisms are published, and no annotation on the reviewed frames has the label "
            f"of one{nor_points}. Label the annotations first"
        )
    taxa = Taxa(session, survey.volume.project_id, survey.counts.taxonomy)
    notes = [*survey.notes, *taxa.look_up(backends, labels), *_on_names(survey, taxa, labels)]
    notes += _left_out(survey, frames, unplaced=len(sampled) - len(frames))
    rows = Rows(session, survey, taxa, counted_labels, at_points).of(frames)
    write_archive(file, _dataset(session, survey, frames, notes), rows, backends.scratch)
    has_notes = any(each.note for each in survey.described)
    return [*notes, *[_TO_READ] * has_notes, _TO_ADD]


def _sampled_frames(survey: Survey, with_points: Container[int]) -> list[FrameCounts]:
    """Return the frames that are reviewed, have sample points, or hold an organism."""

    def is_searched(frame: FrameCounts) -> bool:
        has_organisms = bool(survey.organisms.by_frame[frame.id].organisms)
        return is_seen(frame) and (frame.is_reviewed or has_organisms)

    frames = [f for f in survey.counts.frames if f.id in with_points or is_searched(f)]
    if not frames and not survey.lacks_kinds:
        raise ConflictError("No counted frame has been reviewed, so there is nothing to publish")
    return frames


def _with_date_and_position(frames: Sequence[FrameCounts]) -> list[FrameCounts]:
    placed = [f for f in frames if None not in (f.taken_at, f.latitude, f.longitude)]
    if frames and not placed:
        raise ConflictError(
            "OBIS needs a date and a position, and no reviewed frame has both. Import a table with "
            "the columns filename, taken_at, lat and lng, in the volume's Overview or with "
            "`benthoscope volume import VOLUME FILE`"
        )
    return placed


def _require_answers(
    backends: Backends, session: Session, survey: Survey, frames: Sequence[FrameCounts]
) -> None:
    taxonomy = survey.counts.taxonomy
    questions = [ask_for_kinds(taxonomy, labels_without_kind(session, survey.volume, taxonomy))]
    if not all(frame.has_time_zone for frame in frames):
        zone = time_zones.show_time_zone(session, backends.store, survey.volume)
        questions.append(time_zones.ask_for_zone(zone))
    if asked := [*filter(None, questions)]:
        raise ConflictError(". ".join(asked))


def _on_names(survey: Survey, taxa: Taxa, labels: Sequence[int | None]) -> Iterator[str]:
    """Point out each name that is not the label's own, so that a mistyped AphiaID is noticed."""
    records = {survey.counts.name(label): taxa.of(label).record for label in labels}
    if unmatched := [name for name, record in records.items() if record is BIOTA]:
        yield (
            "These organisms have no name from WoRMS, and are published as Biota: "
            + listed(unmatched)
        )
    if renamed := [
        f"{name} as {record.name}"
        for name, record in records.items()
        if record is not BIOTA and record.name != name
    ]:
        yield f"These labels are published under their names in WoRMS: {listed(renamed)}"


def _left_out(survey: Survey, frames: Sequence[FrameCounts], unplaced: int) -> Iterator[str]:
    taxonomy = survey.counts.taxonomy
    contents = [survey.organisms.by_frame[frame.id] for frame in frames]
    if unplaced:
        yield f"Frames without a date or a position, which are left out: {unplaced:,}"
    given = {label for each in contents for label in each.given}
    if others := {taxonomy.name(k) for k in given if taxonomy.kind(k) != LabelKind.ORGANISM}:
        yield f"These labels are not organisms, and are left out: {listed(sorted(others))}"
    if unlabelled := sum(each.unlabelled for each in contents):
        yield f"Annotations without a label, which are left out: {unlabelled:,}"


def _abstract(survey: Survey, images: int) -> Iterator[str]:
    found = f"The organisms that were found in {counted(images, 'image')} of the seabed"
    if survey.has_counts:
        yield f"{found}, counted by image. The counts are not corrected for what was missed."
    else:
        yield f"{found}, at sample points."
    if survey.covers:
        yield (
            "Percent cover is given for the survey, its transects, and each image on which people "
            "have labelled every point. A label without any cover has no measurement."
        )
    yield "Dates and times are in UTC."
    if zone := survey.volume.time_zone:
        yield f"Clocks that gave no zone were set to {zone}."


def _dataset(
    session: Session, survey: Survey, frames: Sequence[FrameCounts], notes: list[str]
) -> Dataset:
    latitudes, longitudes = np.array([(f.latitude, f.longitude) for f in frames]).T
    longitudes = unwrapped(longitudes)
    return Dataset(
        id=str(UUID(survey.volume.collection)),
        title=survey.volume.name,
        made_on=survey.made_at.date(),
        abstract=" ".join(_abstract(survey, len(frames))),
        methods=methods(survey, history_of(session, survey.volume)),
        notes=notes,
        days=days_of(frames),
        west_east=(wrapped(longitudes.min()), wrapped(longitudes.max())),
        south_north=(latitudes.min(), latitudes.max()),
    )
