"""Surveys as one Darwin Core archive. What cannot be published rightly is asked for first."""

from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence
from typing import IO

from sqlalchemy.orm import Session

from benthoscope.api.reports import ReportDetails
from benthoscope.errors import ConflictError
from benthoscope.formats.darwin_core import Dataset, Row, write_archive
from benthoscope.labels.taxonomy import LabelKind, listed
from benthoscope.wording import BETWEEN_PROBLEMS
from benthoscope_gateway.backends import Backends
from benthoscope_gateway.ecology.counts import CountedFrame
from benthoscope_gateway.ecology.groups import is_seen
from benthoscope_gateway.reports.darwin_core.cover import seen_at_points
from benthoscope_gateway.reports.darwin_core.description import Description
from benthoscope_gateway.reports.darwin_core.occurrences import Rows
from benthoscope_gateway.reports.darwin_core.taxa import BIOTA, Taxa
from benthoscope_gateway.reports.organisms import ask_for_kinds, labels_without_kind
from benthoscope_gateway.reports.survey import Survey
from benthoscope_gateway.reports.surveys import Surveys
from benthoscope_gateway.volumes.metadata import time_zones

_TO_READ = "The annotations' notes are in occurrenceRemarks. Read them before you publish"
_NO_ZONE = (
    "The times have no zone. State that of the camera's clock on the Report page, or with "
    "`benthoscope report --time-zone ZONE`"
)
_TO_NAME = (
    "To publish a label under its scientific name, select it on the Labels page and choose Look up "
    "in WoRMS, or use `benthoscope labels worms`. Then download the archive again"
)
_NOT_REVIEWED = "No counted frame has been reviewed, so there is nothing to publish"


def write_darwin_core(
    backends: Backends,
    session: Session,
    surveys: Surveys,
    details: ReportDetails,
    groups: Mapping[int, str],
    file: IO[bytes],
) -> list[str]:
    """Write the archive, and return the surveys' notes and those on what it lacks."""
    archive = _Archive(backends, session, surveys, details, groups)
    write_archive(file, archive.dataset, archive.rows(), backends.scratch)
    to_read = [_TO_READ] if archive.has_remarks else []
    to_name = [_TO_NAME] if archive.has_unnamed else []
    return [*surveys.attributed(archive.notes), *to_name, *to_read, *_to_add(details)]


class _Archive:
    def __init__(
        self,
        backends: Backends,
        session: Session,
        surveys: Surveys,
        details: ReportDetails,
        groups: Mapping[int, str],
    ) -> None:
        self._groups = groups  # by the images' ids
        self._backends, self._session, self._surveys = backends, session, surveys
        self._description = Description(session, surveys, details)
        self.notes: list[tuple[str, str]] = []  # each with its volume's name
        self.has_remarks = self.has_unnamed = self._has_organisms = self._has_points = False

    def rows(self) -> Iterator[Row]:
        """Go through all volumes before refusing, so that everything is asked for at once."""
        refusals: list[tuple[str, str]] = []
        for survey in self._surveys:
            try:
                yield from self._rows_of(survey)
            except ConflictError as error:
                name = self._surveys.name(survey)
                refusals += ((name, why) for why in str(error).split(BETWEEN_PROBLEMS))
        if refusals:
            raise ConflictError(BETWEEN_PROBLEMS.join(self._surveys.attributed(refusals)))
        if not self._description.images:
            raise ConflictError(_NOT_REVIEWED)
        if not self._has_organisms:
            nor_points = ", nor has any sample point" if self._has_points else ""
            raise ConflictError(
                "Only organisms are published, and no annotation on the reviewed frames has the "
                f"label of one{nor_points}. Label the annotations first"
            )

    def dataset(self) -> Dataset:
        return self._description.dataset(self._surveys.attributed(self.notes))

    def _rows_of(self, survey: Survey) -> Iterator[Row]:
        session, name = self._session, self._surveys.name(survey)
        at_points = seen_at_points(session, survey)
        sampled = _sampled_frames(survey, at_points)
        if not sampled and not survey.lacks_kinds:
            self.notes.append((name, _NOT_REVIEWED))
            return
        has_others = len(self._surveys.volumes) > 1
        frames = _with_date_and_position(sampled, has_others)
        _require_answers(self._backends, session, survey, frames, has_others)
        totals = Counter[int | None]()
        for frame in frames:
            totals.update(survey.organisms.by_frame[frame.id].organisms)
        counted = [label for label, _ in totals.most_common()]
        seen = (label for f in frames if f.id in at_points for label in at_points[f.id].organisms)
        labels = [*dict.fromkeys([*counted, *seen])]
        self._has_organisms |= bool(labels)
        self._has_points |= bool(at_points)
        self.has_remarks |= any(each.note for each in survey.described)
        elsewhere = self._surveys.labels_elsewhere(survey)
        absent = [key for label in elsewhere for key in survey.organisms.labels_of([label])]
        taxa = Taxa(session, survey.volume.project_id, survey.counts.taxonomy)
        notes = [*survey.notes, *taxa.look_up(self._backends, [*labels, *absent])]
        notes += _on_names(survey, taxa, labels)
        self.has_unnamed |= any(key and taxa.of(key).record is BIOTA for key in labels)
        notes += _left_out(survey, frames, unplaced=len(sampled) - len(frames))
        self.notes += ((name, note) for note in notes)
        if frames:
            self._description.add(survey, frames)
            searched = [*dict.fromkeys([*counted, *absent])]
            rows = Rows(session, survey, name, taxa, searched, at_points, self._groups)
            yield from rows.of(frames)


def _to_add(details: ReportDetails) -> Iterator[str]:
    given = {
        "an author or an organisation": details.authors or details.organisation,
        "a contact": details.contact,
        "a licence": details.licence,
    }
    if lacking := [what for what, value in given.items() if not value]:
        yield (
            f"Before you publish, give the report what OBIS and GBIF ask for: {listed(lacking)}. "
            "Enter them on the Report page, or with `benthoscope report`"
        )


def _sampled_frames(survey: Survey, with_points: Container[int]) -> list[CountedFrame]:
    """Return the frames that are reviewed, have sample points, or hold an organism."""

    def is_searched(frame: CountedFrame) -> bool:
        has_organisms = bool(survey.organisms.by_frame[frame.id].organisms)
        return is_seen(frame) and (frame.is_reviewed or has_organisms)

    return [f for f in survey.counts.frames if f.id in with_points or is_searched(f)]


def _with_date_and_position(frames: Sequence[CountedFrame], has_others: bool) -> list[CountedFrame]:
    placed = [f for f in frames if None not in (f.taken_at, f.latitude, f.longitude)]
    if frames and not placed:
        way_out = "Leave it out of the chosen volumes, or import" if has_others else "Import"
        raise ConflictError(
            f"OBIS needs a date and a position, and no reviewed frame has both. {way_out} a table "
            "with the columns filename, taken_at, lat and lng, in the volume's Overview or with "
            "`benthoscope volume import VOLUME FILE`"
        )
    return placed


def _require_answers(
    backends: Backends,
    session: Session,
    survey: Survey,
    frames: Sequence[CountedFrame],
    has_others: bool,
) -> None:
    taxonomy = survey.counts.taxonomy
    questions = [ask_for_kinds(taxonomy, labels_without_kind(session, survey.volume, taxonomy))]
    if not all(frame.has_time_zone for frame in frames):
        zone = time_zones.show_time_zone(session, backends.store, survey.volume)
        # Without an example of each volume's times, the volumes share one question.
        is_shared = has_others and zone.unknown and not zone.name
        questions.append(_NO_ZONE if is_shared else time_zones.ask_for_zone(zone))
    if asked := [*filter(None, questions)]:
        raise ConflictError(BETWEEN_PROBLEMS.join(asked))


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


def _left_out(survey: Survey, frames: Sequence[CountedFrame], unplaced: int) -> Iterator[str]:
    taxonomy = survey.counts.taxonomy
    contents = [survey.organisms.by_frame[frame.id] for frame in frames]
    if unplaced:
        yield f"Frames without a date or a position, which are left out: {unplaced:,}"
    given = {label for each in contents for label in each.given}
    if others := {taxonomy.name(k) for k in given if taxonomy.kind(k) != LabelKind.ORGANISM}:
        yield f"These labels are not organisms, and are left out: {listed(sorted(others))}"
    if unlabelled := sum(each.unlabelled for each in contents):
        yield f"Annotations without a label, which are left out: {unlabelled:,}"
