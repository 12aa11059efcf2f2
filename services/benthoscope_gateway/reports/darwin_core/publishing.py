"""A survey as a Darwin Core archive. What cannot be published rightly is asked for first."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import IO
from uuid import UUID

import numpy as np
from sqlalchemy.orm import Session

from benthoscope.api.ecology import FrameCounts, Review
from benthoscope.ecology.longitudes import unwrapped, wrapped
from benthoscope.errors import ConflictError
from benthoscope.formats.darwin_core import Dataset, write_archive
from benthoscope.labels.taxonomy import LabelKind, listed
from benthoscope.wording import counted
from benthoscope_gateway.backends import Backends
from benthoscope_gateway.reports.darwin_core.occurrences import Rows, days_of
from benthoscope_gateway.reports.darwin_core.taxa import BIOTA, Taxa
from benthoscope_gateway.reports.history import history_of
from benthoscope_gateway.reports.methods import methods
from benthoscope_gateway.reports.organisms import ask_for_kinds
from benthoscope_gateway.reports.survey import Survey
from benthoscope_gateway.volumes import time_zones

_TO_ADD = "Before you publish, add the creator, metadata provider, contact and licence to eml.xml"
_TO_READ = "The annotations' notes are in occurrenceRemarks. Read them before you publish"


def write_darwin_core(
    backends: Backends, session: Session, survey: Survey, file: IO[bytes]
) -> list[str]:
    """Write the archive, and return the survey's notes and those on what it lacks."""
    sampled = _sampled_frames(survey)
    frames = _with_date_and_position(sampled)
    _require_answers(backends, session, survey, frames)
    contents = [survey.organisms.by_frame[frame.id] for frame in frames]
    totals = Counter[int | None]()
    for each in contents:
        totals.update(each.organisms)
    if not totals:
        raise ConflictError(
            "Only organisms are published, and no annotation on the reviewed frames has the label "
            "of one. Label the annotations first"
        )
    labels = [label for label, _ in totals.most_common()]
    taxa = Taxa(session, survey.volume.project_id, survey.counts.taxonomy)
    notes = [*survey.notes, *taxa.look_up(backends, labels), *_on_names(survey, taxa, labels)]
    notes += _left_out(survey, frames, unplaced=len(sampled) - len(frames))
    rows = Rows(session, survey, taxa, labels).of(frames)
    write_archive(file, _dataset(session, survey, frames, notes), rows, backends.scratch)
    has_notes = any(each.note for each in survey.described)
    return [*notes, *[_TO_READ] * has_notes, _TO_ADD]


def _sampled_frames(survey: Survey) -> list[FrameCounts]:
    """Return the reviewed frames, and the partly reviewed ones in which something was found."""
    frames = [
        frame
        for frame in survey.counts.frames
        if frame.is_counted and frame.review != Review.UNREVIEWED
        if frame.is_reviewed or survey.organisms.by_frame[frame.id].organisms
    ]
    if not frames and not survey.unstated:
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
    questions = [ask_for_kinds(survey.counts.taxonomy, survey.unstated)]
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


def _dataset(
    session: Session, survey: Survey, frames: Sequence[FrameCounts], notes: list[str]
) -> Dataset:
    latitudes, longitudes = np.array([(f.latitude, f.longitude) for f in frames]).T
    longitudes = unwrapped(longitudes)
    zone = survey.volume.time_zone
    return Dataset(
        id=str(UUID(survey.volume.collection)),
        title=survey.volume.name,
        made_on=survey.made_at.date(),
        abstract=f"The organisms that were found in {counted(len(frames), 'image')} of the seabed, "
        "counted by image. The counts are not corrected for what was missed. Dates and times are "
        "in UTC." + (f" Clocks that gave no zone were set to {zone}." if zone else ""),
        methods=methods(survey, history_of(session, survey.volume)),
        notes=notes,
        days=days_of(frames),
        west_east=(wrapped(longitudes.min()), wrapped(longitudes.max())),
        south_north=(latitudes.min(), latitudes.max()),
    )
