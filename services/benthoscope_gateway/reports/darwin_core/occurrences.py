"""Darwin Core's rows: an event for each frame, and an occurrence for each organism in it."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import date

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api.ecology import ReviewBasis
from benthoscope.api.review import OutlineSource, Size
from benthoscope.formats.darwin_core import NERC, Row, Sheet, lsid
from benthoscope.formats.tables import Cell
from benthoscope.urls import shareable
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.ecology.counts import CountedFrame
from benthoscope_gateway.ecology.groups import is_seen
from benthoscope_gateway.ecology.measurements import DrawnLength, OutlinedAnimal
from benthoscope_gateway.frames.census import CountedAnimal
from benthoscope_gateway.frames.datums import datum_of
from benthoscope_gateway.reports.credits import credit
from benthoscope_gateway.reports.darwin_core import identifications as ids
from benthoscope_gateway.reports.darwin_core.cover import AtPoints, cover_measurements
from benthoscope_gateway.reports.darwin_core.identifiers import Identifiers
from benthoscope_gateway.reports.darwin_core.taxa import Taxa
from benthoscope_gateway.reports.survey import DescribedAnimal, Survey

_FRAMES_AT_ONCE = 500
_DENSITY = {
    "measurementType": "Abundance per unit area of the bed",
    "measurementTypeID": f"{NERC}/P01/current/SDBIOL02/",
    "measurementUnit": "Number per square metre",
    "measurementUnitID": f"{NERC}/P06/current/UPMS/",
    "measurementRemarks": "As found, without a correction for misses",
}
_LENGTH = {
    "measurementType": "Length",
    "measurementTypeID": f"{NERC}/P01/current/OBSINDLX/",
    "measurementUnit": "Millimetres",
    "measurementUnitID": f"{NERC}/P06/current/UXMM/",
    "measurementRemarks": "Of one individual, drawn on the image",
}
_WIDTH = {
    "measurementType": "Width",
    "measurementUnit": _LENGTH["measurementUnit"],
    "measurementUnitID": _LENGTH["measurementUnitID"],
}
_AREA = {"measurementType": "Area seen from above", "measurementUnit": "Square millimetres"}
_OUTLINES = {
    OutlineSource.DRAWN: "a drawn outline",
    OutlineSource.CONFIRMED: "an automatic outline that a person has confirmed",
    OutlineSource.AUTOMATIC: "an automatic outline that nobody has checked",
}
_ABSENCES: dict[ReviewBasis | None, dict[str, Cell]] = {
    ReviewBasis.MARKED: {"occurrenceRemarks": "The image was marked as fully searched"},
    ReviewBasis.IMPORT: {
        "identificationVerificationStatus": "Unverified",
        "occurrenceRemarks": "According to an import, the image was searched",
    },
    ReviewBasis.SEARCH: {
        "identificationVerificationStatus": "PredictedByMachine",
        "occurrenceRemarks": "A detector that was taught this taxon searched the image, and the "
        "review of its candidates was finished",
    },
}


def days_of(frames: Sequence[CountedFrame]) -> tuple[date, date]:
    days = [frame.utc_time.date() for frame in frames if frame.utc_time]
    return min(days), max(days)


class Rows:
    def __init__(
        self,
        session: Session,
        survey: Survey,
        name: str,
        taxa: Taxa,
        labels: Sequence[int | None],
        at_points: Mapping[int, AtPoints],
        groups: Mapping[int, str],
    ) -> None:
        """`labels` are the archive's counted organisms, which may be absent from a frame."""
        self._at_points, self._groups = at_points, groups
        self._session, self._survey, self._counts = session, survey, survey.counts
        self._taxa, self._ids = taxa, Identifiers(session, survey.volume)
        # The absence of a morphotype is not that of the ancestor under which it is published.
        self._with_absences = [label for label in labels if label and taxa.of(label).is_own]
        self._name, self._datum = name, datum_of(survey.volume)
        self._doubts = ids.doubts(session, survey)
        self._animals: dict[int, list[CountedAnimal]] = defaultdict(list)
        for animal in survey.counts.census.animals:
            self._animals[animal.image_id].append(animal)
        self._lengths: dict[int, list[DrawnLength]] = defaultdict(list)
        for length in survey.lengths:
            self._lengths[length.frame.id].append(length)
        self._outlined: dict[int, list[OutlinedAnimal]] = defaultdict(list)
        for outlined in survey.outlined:
            self._outlined[outlined.frame.id].append(outlined)
        self._described: dict[int, list[DescribedAnimal]] = defaultdict(list)
        for described in survey.described:
            self._described[described.frame.id].append(described)

    def of(self, frames: Sequence[CountedFrame]) -> Iterator[Row]:
        transects = defaultdict(list)
        for frame in frames:
            transects[frame.transect].append(frame)
        yield self._parent_event(None, frames)
        yield from (self._parent_event(name, own) for name, own in transects.items() if name)
        for start in range(0, len(frames), _FRAMES_AT_ONCE):
            some = {frame.id: frame for frame in frames[start : start + _FRAMES_AT_ONCE]}
            animals = [animal for key in some for animal in self._animals.get(key, ())]
            named = ids.identifications(self._session, self._survey, animals)
            hosted = select(t.Image.id, t.Image.url).where(t.Image.id.in_(some))
            urls = {row.id: row.url for row in self._session.execute(hosted)}
            for frame in some.values():
                event_id = self._ids.image(frame.filename)
                yield Sheet.EVENT, {"eventID": event_id, **self._event(frame)}
                organisms = self._survey.organisms.by_frame[frame.id].organisms
                for label, count in organisms.most_common():
                    cells = self._occurrence(event_id, label, urls[frame.id], count)
                    remarks = {"occurrenceRemarks": self._remarks(frame, label)}
                    identified = _identification_cells(named[frame.id, label])
                    yield Sheet.OCCURRENCE, cells | identified | remarks
                    for measured in self._measurements(frame, label, count):
                        yield Sheet.MEASUREMENT, cells | measured
                for label, identified in self._only_at_points(frame):
                    cells = self._occurrence(event_id, label, urls[frame.id], count=None)
                    yield Sheet.OCCURRENCE, cells | identified
                for label in self._absent(frame):
                    cells = self._occurrence(event_id, label, urls[frame.id], count=0)
                    yield Sheet.OCCURRENCE, cells | _ABSENCES[frame.reviewed_by]
        published = {f.id: self._at_points[f.id] for f in frames if f.id in self._at_points}
        yield from cover_measurements(self._survey, self._ids, published)

    def _only_at_points(self, frame: CountedFrame) -> Iterator[tuple[int | None, dict[str, Cell]]]:
        """Yield the organisms at a frame's sample points, unless it counts individuals of them."""
        counted = self._survey.organisms.by_frame[frame.id].organisms
        for label, authors in self._at_points.get(frame.id, AtPoints()).organisms.items():
            if label not in counted:
                named = ids.Identification()
                named.add(authors)
                remarks = {"occurrenceRemarks": "Seen at a sample point, and not counted"}
                yield label, _identification_cells(named) | remarks

    def _parent_event(self, transect: str | None, frames: Sequence[CountedFrame]) -> Row:
        return Sheet.EVENT, {
            "eventID": self._ids.transect(transect),
            "parentEventID": self._ids.survey if transect else None,
            "datasetName": self._name,
            "fieldNumber": transect,
            "eventDate": "/".join(dict.fromkeys(map(str, days_of(frames)))),
            "eventRemarks": "A transect or station" if transect else "The survey",
        }

    def _event(self, frame: CountedFrame) -> dict[str, Cell]:
        area_m2, group = self._survey.area_m2(frame), self._groups.get(frame.id)
        properties = ({"comparisonGroup": group} if group else {}) | frame.attributes
        return {
            "parentEventID": self._ids.transect(frame.transect),
            "datasetName": self._name,
            "fieldNumber": frame.filename,
            "eventDate": f"{frame.utc_time:%Y-%m-%dT%H:%M:%SZ}",
            "decimalLatitude": f"{frame.latitude:.7f}",
            "decimalLongitude": f"{frame.longitude:.7f}",
            "geodeticDatum": self._datum,
            "minimumDepthInMeters": frame.depth_m,
            "maximumDepthInMeters": frame.depth_m,
            "samplingProtocol": "Image of the seabed",
            "sampleSizeValue": area_m2 and round(area_m2, 6),
            "sampleSizeUnit": "square metre" if area_m2 else None,
            "eventRemarks": _event_remarks(frame),
            "dynamicProperties": json.dumps(properties, ensure_ascii=False) if properties else None,
        }

    def _occurrence(
        self, event_id: str, label: int | None, url: str | None, count: int | None
    ) -> dict[str, Cell]:
        """Without a count, the organism is present and was not counted."""
        record = self._taxa.of(label).record
        return {
            "eventID": event_id,
            "occurrenceID": self._ids.occurrence(event_id, label),
            "basisOfRecord": "MachineObservation",
            "occurrenceStatus": "absent" if count == 0 else "present",
            "individualCount": count,
            "scientificName": record.name,
            "scientificNameID": lsid(record.aphia_id),
            "taxonRank": record.rank,
            "kingdom": record.kingdom,
            "verbatimIdentification": self._counts.name(label),
            # A signed address would hand its holder's access to the public.
            "associatedMedia": shareable(url),
        }

    def _measurements(
        self, frame: CountedFrame, label: int | None, count: int
    ) -> Iterator[dict[str, Cell]]:
        organisms = self._survey.organisms
        # Annotations without a label may be more of the same.
        is_full_count = frame.has_count_of(label) and not organisms.by_frame[frame.id].unlabelled
        if is_full_count and (area_m2 := self._survey.area_m2(frame)):
            yield {**_DENSITY, "measurementValue": round(count / area_m2, 6)}
        for length in self._lengths.get(frame.id, ()):
            if length.millimetres and label in organisms.labels_of(length.given):
                value, author = round(length.millimetres, 1), credit(length.author)
                yield {**_LENGTH, "measurementValue": value, "measurementDeterminedBy": author}
        drawn = {length.animal_id for length in self._lengths.get(frame.id, ())}
        for number, each in enumerate(self._outlined.get(frame.id, ()), start=1):
            if each.whole_size and label in organisms.labels_of(each.given):
                remarks = f"Of individual {number} in the image, from {_OUTLINES[each.source]}"
                for measured in _size_cells(each.whole_size, each.animal_id in drawn):
                    yield measured | {"measurementRemarks": remarks}

    def _remarks(self, frame: CountedFrame, label: int | None) -> str:
        """Return the tags and notes of the animals that one occurrence stands for."""
        labels_of = self._survey.organisms.labels_of
        own = [each for each in self._described.get(frame.id, ()) if label in labels_of(each.given)]
        tags = Counter(self._counts.taxonomy.name(tag) for each in own for tag in each.tag_ids)
        remarks = [f"Tagged {name}: {count}" for name, count in sorted(tags.items())]
        return " | ".join([*remarks, *(f"Note: {each.note}" for each in own if each.note)])

    def _absent(self, frame: CountedFrame) -> Iterator[int]:
        """Yield the taxa that were searched for, and that nothing in the frame could be."""
        contents = self._survey.organisms.by_frame[frame.id]
        has_open_candidate = frame.reviewed_by == ReviewBasis.SEARCH and frame.likely
        if contents.unlabelled or has_open_candidate or not frame.is_counted:
            return
        at_points = self._at_points.get(frame.id, AtPoints())
        seen = {*contents.given, *contents.organisms, *self._doubts.get(frame.id, ())}
        seen.update(at_points.given, at_points.organisms)
        for label in self._with_absences:
            is_possible = any(self._taxa.could_be(each, label) for each in seen)
            if not is_possible and self._counts.is_true_zero(frame, label):
                yield label


def _event_remarks(frame: CountedFrame) -> str:
    if not is_seen(frame):
        return "An image with sample points for cover, in which no animals were counted"
    return f"{_sampled_part(frame)}, {'reviewed' if frame.is_reviewed else 'only partly reviewed'}"


def _sampled_part(frame: CountedFrame) -> str:
    whole = "the near strip of an image" if frame.perspective else "an image"
    if frame.owned_share == 1:
        return whole.capitalize()
    return f"The {frame.owned_share:.0%} of {whole} that no earlier image covers"


def _size_cells(size: Size, has_drawn_length: bool) -> Iterator[dict[str, Cell]]:
    """An animal whose length was drawn keeps that one, or it would be measured twice."""
    if not has_drawn_length:
        yield {**_LENGTH, "measurementValue": round(10 * size.length_cm, 6)}
    yield {**_WIDTH, "measurementValue": round(10 * size.width_cm, 6)}
    yield {**_AREA, "measurementValue": round(100 * size.area_cm2, 6)}


def _identification_cells(named: ids.Identification) -> dict[str, Cell]:
    """Return the cells that say who identified an occurrence, and how it was verified.

    The least verified animal decides. An import does not say whether its author is a person.
    """
    unchecked = {
        "Identified only by models or programs": named.by_machines_alone,
        "Identified only in an import, by a person or a machine": named.by_imports_alone,
    }
    status = "Unverified" if named.by_imports_alone else "ValidatedByHuman"
    return {
        "identifiedBy": " | ".join(sorted(filter(None, map(credit, named.authors)))),
        "identificationVerificationStatus": "PredictedByMachine"
        if named.by_machines_alone
        else status,
        "identificationRemarks": "; ".join(f"{what}: {n}" for what, n in unchecked.items() if n),
    }
