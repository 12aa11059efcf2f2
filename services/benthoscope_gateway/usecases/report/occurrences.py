"""A survey as Darwin Core: an event for each frame, and an occurrence for each of its labels."""

import uuid
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from pathlib import Path
from typing import IO

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api.catalogue import AgentKind
from benthoscope.api.ecology import FrameCounts, Review
from benthoscope.ecology.longitudes import unwrapped, wrapped
from benthoscope.errors import ConflictError
from benthoscope.formats.darwin_core import Dataset, Row, Sheet, lsid, write_archive
from benthoscope.formats.tables import Cell
from benthoscope.taxonomy import listed
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.usecases.report import identifications as ids
from benthoscope_gateway.usecases.report.history import history_of
from benthoscope_gateway.usecases.report.methods import methods
from benthoscope_gateway.usecases.report.survey import Body, Survey

_FRAMES_AT_ONCE = 500
_NERC = "http://vocab.nerc.ac.uk/collection"
_DENSITY = {
    "measurementType": "Abundance per unit area of the bed",
    "measurementTypeID": f"{_NERC}/P01/current/SDBIOL02/",
    "measurementUnit": "Number per square metre",
    "measurementUnitID": f"{_NERC}/P06/current/UPMS/",
    "measurementRemarks": "As found, without a correction for misses",
}
_LENGTH = {
    "measurementType": "Length",
    "measurementTypeID": f"{_NERC}/P01/current/OBSINDLX/",
    "measurementUnit": "Millimetres",
    "measurementUnitID": f"{_NERC}/P06/current/UXMM/",
    "measurementRemarks": "Of one individual, drawn on the image",
}


def write_occurrences(
    session: Session, survey: Survey, file: IO[bytes], scratch: Path
) -> list[str]:
    """Returns the survey's notes, and what the archive lacks."""
    frames = [f for f in survey.reviewed if None not in (f.taken_at, f.latitude, f.longitude)]
    if not survey.reviewed:
        raise ConflictError("No counted frame has been reviewed, so there is nothing to publish")
    if not frames:
        raise ConflictError(
            "OBIS needs a date and a position, and no reviewed frame has both. Import a table with "
            "the columns filename, taken_at, lat and lng, on the volume's page or with "
            "`benthoscope volume import VOLUME FILE`"
        )
    rows, notes = _Rows(session, survey), [*survey.notes]
    if unplaced := len(survey.reviewed) - len(frames):
        notes.append(f"Frames without a date or a position, which are left out: {unplaced:,}")
    if unmatched := [survey.census.name(k) for k, taxon in rows.taxa.items() if taxon == ids.BIOTA]:
        notes.append(
            "For want of an AphiaID, these are given as Biota. Take out what is no organism: "
            + listed(unmatched)
        )
    write_archive(file, _dataset(session, survey, frames, notes), rows.of(frames), scratch)
    return [*notes, "Before you publish, add the creator, a contact and a licence to eml.xml"]


def _days(frames: Sequence[FrameCounts]) -> tuple[date, date]:
    days = [frame.taken_at.date() for frame in frames if frame.taken_at]
    return min(days), max(days)


def _dataset(
    session: Session, survey: Survey, frames: Sequence[FrameCounts], notes: list[str]
) -> Dataset:
    latitudes, longitudes = np.array([(f.latitude, f.longitude) for f in frames]).T
    longitudes = unwrapped(longitudes)
    return Dataset(
        id=str(uuid.UUID(survey.volume.collection)),
        title=survey.volume.name,
        made_on=survey.made_at.date(),
        abstract=f"What was found in {len(frames):,} images of the seabed, counted by image. "
        "The counts are not corrected for what was missed.",
        methods=methods(survey, history_of(session, survey.volume)),
        notes=notes,
        days=_days(frames),
        west_east=(wrapped(longitudes.min()), wrapped(longitudes.max())),
        south_north=(latitudes.min(), latitudes.max()),
    )


def _id(parent: str, name: str) -> str:
    """From names, since row ids change when an archive of the project is restored."""
    return uuid.uuid5(uuid.UUID(parent), name).urn


def _credit(agent: t.Agent) -> str:
    return agent.name if agent.kind == AgentKind.PERSON else f"{agent.name} ({agent.kind})"


class _Rows:
    def __init__(self, session: Session, survey: Survey) -> None:
        self._session, self._survey, self._census = session, survey, survey.census
        self._id = uuid.UUID(survey.volume.collection).urn
        labels = (each.label_id for each in survey.summary.labels if each.found)
        self.taxa = {label: ids.taxon_of(session, survey.census, label) for label in labels}
        self._doubts = ids.doubts(session, survey)
        self._bodies: dict[int, list[Body]] = defaultdict(list)
        for body in survey.bodies:
            self._bodies[body.frame.id].append(body)

    def of(self, frames: Sequence[FrameCounts]) -> Iterator[Row]:
        transects = defaultdict(list)
        for frame in frames:
            transects[frame.transect].append(frame)
        yield self._parent(None, frames)
        yield from (self._parent(name, own) for name, own in transects.items() if name)
        for start in range(0, len(frames), _FRAMES_AT_ONCE):
            some = {frame.id: frame for frame in frames[start : start + _FRAMES_AT_ONCE]}
            named = ids.identifications(self._session, self._census, [*some])
            hosted = select(t.Image.id, t.Image.url).where(t.Image.id.in_(some))
            urls = {row.id: row.url for row in self._session.execute(hosted)}
            for frame in some.values():
                event_id = _id(self._id, f"image {frame.filename}")
                yield Sheet.EVENT, {"eventID": event_id, **self._event(frame)}
                for each in frame.labels:
                    cells = self._occurrence(event_id, each.label_id, urls[frame.id])
                    by = _by(named[frame.id, each.label_id])
                    cells |= {"occurrenceStatus": "present", "individualCount": each.count}
                    yield Sheet.OCCURRENCE, cells | by
                    for measured in self._measurements(frame, each.label_id, each.count):
                        yield Sheet.MEASUREMENT, cells | measured
                for label in self._absent(frame):
                    cells = self._occurrence(event_id, label, urls[frame.id])
                    yield Sheet.OCCURRENCE, cells | _absence(frame)

    def _parent_id(self, transect: str | None) -> str:
        return _id(self._id, f"transect {transect}") if transect else self._id

    def _parent(self, transect: str | None, frames: Sequence[FrameCounts]) -> Row:
        return Sheet.EVENT, {
            "eventID": self._parent_id(transect),
            "parentEventID": self._id if transect else None,
            "datasetName": self._survey.volume.name,
            "fieldNumber": transect,
            "eventDate": "/".join(dict.fromkeys(map(str, _days(frames)))),
            "eventRemarks": "A transect or station" if transect else "The survey",
        }

    def _event(self, frame: FrameCounts) -> dict[str, Cell]:
        area_m2, is_complete = self._survey.area_m2(frame), frame.review == Review.COMPLETE
        return {
            "parentEventID": self._parent_id(frame.transect),
            "datasetName": self._survey.volume.name,
            "fieldNumber": frame.filename,
            "eventDate": f"{frame.taken_at:%Y-%m-%dT%H:%M:%SZ}",
            "decimalLatitude": f"{frame.latitude:.7f}",
            "decimalLongitude": f"{frame.longitude:.7f}",
            "geodeticDatum": "EPSG:4326",
            "minimumDepthInMeters": frame.depth_m,
            "maximumDepthInMeters": frame.depth_m,
            "samplingProtocol": "Image of the seabed",
            "sampleSizeValue": area_m2 and round(area_m2, 6),
            "sampleSizeUnit": "square metre" if area_m2 else None,
            "eventRemarks": "An image, " + ("reviewed" if is_complete else "only partly reviewed"),
        }

    def _occurrence(self, event_id: str, label: int | None, url: str | None) -> dict[str, Cell]:
        taxon, name = self.taxa[label], self._census.name(label)
        return {
            "eventID": event_id,
            "occurrenceID": _id(event_id, name if label else ""),
            "basisOfRecord": "MachineObservation",
            "scientificName": taxon.name,
            "scientificNameID": lsid(taxon.aphia_id),
            "taxonRank": taxon.rank,
            "verbatimIdentification": name,
            # A signed address would hand its holder's access to the public.
            "associatedMedia": url if url and not {"?", "@"} & {*url} else None,
        }

    def _measurements(
        self, frame: FrameCounts, label: int | None, count: int
    ) -> Iterator[dict[str, Cell]]:
        if area_m2 := self._survey.area_m2(frame):
            yield {**_DENSITY, "measurementValue": round(count / area_m2, 6)}
        for body in self._bodies.get(frame.id, ()):
            if label in body.labels and body.millimetres:
                value, author = round(body.millimetres, 1), _credit(body.author)
                yield {**_LENGTH, "measurementValue": value, "measurementDeterminedBy": author}

    def _absent(self, frame: FrameCounts) -> Iterator[int]:
        """Taxa that nothing in the frame could be. A morphotype's absence is not its ancestor's."""
        seen = {each.label_id for each in frame.labels} | self._doubts.get(frame.id, set())
        if frame.review != Review.COMPLETE:
            return
        for label, taxon in self.taxa.items():
            if label and taxon.is_own and not any(self._could_be(s, label) for s in seen):
                yield label

    def _could_be(self, seen: int | None, label: int) -> bool:
        return seen is None or self._census.taxonomy.are_akin(seen, label)


def _by(named: ids.Identification) -> dict[str, Cell]:
    """The weakest of the animals decides. An import does not say whether its author is a person."""
    unchecked = {
        "Identified only by models or programs": named.by_machines_alone,
        "Identified only in an import, by a person or a machine": named.by_imports_alone,
    }
    status = "Unverified" if named.by_imports_alone else "ValidatedByHuman"
    return {
        "identifiedBy": " | ".join(sorted(map(_credit, named.authors))),
        "identificationVerificationStatus": "PredictedByMachine"
        if named.by_machines_alone
        else status,
        "identificationRemarks": "; ".join(f"{what}: {n}" for what, n in unchecked.items() if n),
    }


def _absence(frame: FrameCounts) -> dict[str, Cell]:
    absent: dict[str, Cell] = {"occurrenceStatus": "absent", "individualCount": 0}
    if frame.fully_searched:
        return absent | {"occurrenceRemarks": "The image was marked as fully searched"}
    return absent | {
        "identificationVerificationStatus": "PredictedByMachine",
        "occurrenceRemarks": "A detector searched the image, and may have missed some",
    }
