"""Writes a Darwin Core archive for OBIS, with tables of events, occurrences and measurements."""

import re
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import date
from enum import Enum
from pathlib import Path
from typing import IO
from xml.etree import ElementTree

from benthoscope.api.reports import Licence, ReportDetails
from benthoscope.formats.tables import Cell

NERC = "http://vocab.nerc.ac.uk/collection"
_DWC, _OBIS = "http://rs.tdwg.org/dwc/terms/", "http://rs.iobis.org/obis/terms/"
_OBIS_TERMS = "measurementTypeID", "measurementUnitID"
_EML = "eml://ecoinformatics.org/eml-2.1.1"
_GBIF_PROFILE = "http://rs.gbif.org/schema/eml-gbif-profile/1.1/eml.xsd"
_NOT_GIVEN = "To be given by the publisher"
# These characters would end a cell or a row, or are not allowed in XML.
_UNWRITABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")


class Sheet(Enum):
    """One of the archive's tables. Its value is the URI of its type of row."""

    EVENT = f"{_DWC}Event"
    OCCURRENCE = f"{_DWC}Occurrence"
    MEASUREMENT = f"{_OBIS}ExtendedMeasurementOrFact"

    @property
    def terms(self) -> tuple[str, ...]:
        """The table's columns. The first is the event's id, which ties a row to its event."""
        return _TERMS[self]

    @property
    def filename(self) -> str:
        row_type = self.value.rpartition("/")[2]
        return f"{row_type.lower()}.txt"


_TERMS = {
    Sheet.EVENT: (
        *("eventID", "parentEventID", "datasetName", "fieldNumber", "eventDate"),
        *("decimalLatitude", "decimalLongitude", "geodeticDatum"),
        *("minimumDepthInMeters", "maximumDepthInMeters"),
        *("samplingProtocol", "sampleSizeValue", "sampleSizeUnit", "eventRemarks"),
        "dynamicProperties",
    ),
    Sheet.OCCURRENCE: (
        *("eventID", "occurrenceID", "basisOfRecord", "occurrenceStatus", "individualCount"),
        *("scientificName", "scientificNameID", "taxonRank", "kingdom", "verbatimIdentification"),
        *("identifiedBy", "identificationVerificationStatus", "identificationRemarks"),
        *("associatedMedia", "occurrenceRemarks"),
    ),
    Sheet.MEASUREMENT: (
        *("eventID", "occurrenceID", "measurementType", "measurementTypeID", "measurementValue"),
        *("measurementUnit", "measurementUnitID", "measurementDeterminedBy", "measurementRemarks"),
        *("measurementAccuracy", "measurementMethod"),
    ),
}

Row = tuple[Sheet, Mapping[str, Cell]]


@dataclass(frozen=True)
class Dataset:
    """What the archive says about its surveys as a whole."""

    id: str
    title: str
    details: ReportDetails
    made_on: date
    abstract: str
    methods: Sequence[str]  # paragraphs
    notes: Sequence[str]
    days: tuple[date, date]
    west_east: tuple[float, float]
    south_north: tuple[float, float]


def lsid(aphia_id: int) -> str:
    """Return the Life Science Identifier of a taxon in WoRMS."""
    return f"urn:lsid:marinespecies.org:taxname:{aphia_id}"


def write_archive(
    file: IO[bytes], dataset: Callable[[], Dataset], rows: Iterable[Row], scratch: Path
) -> None:
    """Write the archive as a zip. The rows of the three tables may come in any order.

    A zip is written one member at a time, so each table is first collected in a temporary file
    in the folder `scratch`. `dataset` is called after the last row, so it may sum them up.
    """
    with ExitStack() as stack:
        sheets = {each: stack.enter_context(tempfile.TemporaryFile(dir=scratch)) for each in Sheet}
        for sheet, collected in sheets.items():
            collected.write(_line(sheet.terms))
        for sheet, cells in rows:
            sheets[sheet].write(_line(map(cells.get, sheet.terms)))
        eml = _xml_bytes(_eml(dataset()))
        archive = stack.enter_context(zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED))
        archive.writestr("meta.xml", _xml_bytes(_meta()))
        archive.writestr("eml.xml", eml)
        for sheet, collected in sheets.items():
            collected.seek(0)
            with archive.open(sheet.filename, "w", force_zip64=True) as member:
                shutil.copyfileobj(collected, member)


def _line(cells: Iterable[Cell]) -> bytes:
    """Join cells with tabs. Nothing is quoted, so tabs and line breaks in them become spaces."""
    texts = ("" if cell is None else _UNWRITABLE.sub(" ", str(cell)) for cell in cells)
    return ("\t".join(texts) + "\n").encode()


def _xml_bytes(root: ElementTree.Element) -> bytes:
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True))


def _add(parent: ElementTree.Element, path: str, text: object = "") -> ElementTree.Element:
    """Add nested elements by a path such as "abstract/para", and return the innermost one."""
    for tag in path.split("/"):
        parent = ElementTree.SubElement(parent, tag)
    parent.text = _UNWRITABLE.sub(" ", str(text))
    return parent


def _meta() -> ElementTree.Element:
    """Describe the tables and their columns. Events are the core, and the others extend it."""
    root = ElementTree.Element("archive", xmlns="http://rs.tdwg.org/dwc/text/", metadata="eml.xml")
    for sheet in Sheet:
        kind, key = ("core", "id") if sheet == Sheet.EVENT else ("extension", "coreid")
        table = _add(root, kind)
        table.attrib = {
            "rowType": sheet.value,
            "encoding": "UTF-8",
            "fieldsTerminatedBy": r"\t",
            "linesTerminatedBy": r"\n",
            "fieldsEnclosedBy": "",
            "ignoreHeaderLines": "1",
        }
        _add(table, "files/location", sheet.filename)
        _add(table, key).set("index", "0")
        for index, term in enumerate(sheet.terms):
            # The extension for measurements has no term for the event's id.
            if sheet == Sheet.MEASUREMENT and term == "eventID":
                continue
            namespace = _OBIS if term in _OBIS_TERMS else _DWC
            _add(table, "field").attrib = {"index": str(index), "term": namespace + term}
    return root


def _eml(dataset: Dataset) -> ElementTree.Element:
    """Describe the dataset in GBIF's profile of EML, which fixes the order of the elements."""
    root = ElementTree.Element("eml:eml")
    root.attrib = {
        "xmlns:eml": _EML,
        "xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance",
        "xsi:schemaLocation": f"{_EML} {_GBIF_PROFILE}",
        "packageId": dataset.id,
        "system": "Benthoscope",
        "scope": "system",
        "xml:lang": "eng",
    }
    about = _add(root, "dataset")
    _add(about, "title", dataset.title)
    details = dataset.details
    authors: Sequence[str | None] = details.authors or [None]
    for author in authors:
        _add_party(about, "creator", author, details.organisation)
    _add_party(about, "metadataProvider", authors[0], details.organisation)
    _add(about, "pubDate", dataset.made_on)
    _add(about, "language", "eng")
    _add(about, "abstract/para", dataset.abstract)
    if sentences := [f"{note.removesuffix('.')}." for note in dataset.notes]:
        _add(about, "additionalInfo/para", " ".join(sentences))
    if details.licence:
        _add_licence(about, details.licence)
    _add_coverage(_add(about, "coverage"), dataset)
    _add_party(about, "contact", authors[0], details.organisation, details.contact)
    methods = _add(about, "methods")
    for paragraph in dataset.methods:
        _add(methods, "methodStep/description/para", paragraph)
    return root


def _add_party(
    parent: ElementTree.Element,
    role: str,
    person: str | None,
    organisation: str | None,
    email: str | None = None,
) -> None:
    """A person is "Surname, Given" or "Given Surname"."""
    party = _add(parent, role)
    if person:
        surname, _, given = (part.strip() for part in person.partition(","))
        if not (surname and given):
            given, _, surname = (person.strip(", ") or person).rpartition(" ")
        name = _add(party, "individualName")
        if given:
            _add(name, "givenName", given)
        _add(name, "surName", surname)
    if organisation:
        _add(party, "organizationName", organisation)
    if not (person or organisation):
        _add(party, "positionName", _NOT_GIVEN)
    if email:
        _add(party, "electronicMailAddress", email)


def _add_licence(parent: ElementTree.Element, licence: Licence) -> None:
    """GBIF tells the licence by the address of the link."""
    link = _add(_add(parent, "intellectualRights/para", "This work is licensed under a "), "ulink")
    link.set("url", licence.url)
    link.tail = "."
    _add(link, "citetitle", licence.full_name)


def _add_coverage(coverage: ElementTree.Element, dataset: Dataset) -> None:
    """Add the box around the survey's positions, and its first and last day."""
    place = _add(coverage, "geographicCoverage")
    _add(place, "geographicDescription", "The positions of the images")
    west, east = dataset.west_east
    south, north = dataset.south_north
    box = _add(place, "boundingCoordinates")
    for side, degrees in {"west": west, "east": east, "north": north, "south": south}.items():
        _add(box, f"{side}BoundingCoordinate", f"{degrees:.6f}")
    first_day, last_day = dataset.days
    days = _add(coverage, "temporalCoverage/rangeOfDates")
    _add(days, "beginDate/calendarDate", first_day)
    _add(days, "endDate/calendarDate", last_day)
