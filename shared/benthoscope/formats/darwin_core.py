"""Darwin Core archives as OBIS takes them: events, their occurrences, and measurements."""

import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import date
from enum import Enum
from pathlib import Path
from typing import IO
from xml.etree import ElementTree

from benthoscope.formats.tables import Cell

_DWC, _OBIS = "http://rs.tdwg.org/dwc/terms/", "http://rs.iobis.org/obis/terms/"
_OBIS_TERMS = "measurementTypeID", "measurementUnitID"
_EML = "eml://ecoinformatics.org/eml-2.1.1"
_GBIF_PROFILE = "http://rs.gbif.org/schema/eml-gbif-profile/1.1/eml.xsd"
_NOT_GIVEN = "To be given by the publisher"
# What would end a cell or a row, and what XML cannot hold.
_UNWRITABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")


class Sheet(Enum):
    """A row's type and its terms. Each begins with the event's id, which ties it to the core."""

    EVENT = (
        f"{_DWC}Event",
        """eventID parentEventID datasetName fieldNumber eventDate decimalLatitude decimalLongitude
        geodeticDatum minimumDepthInMeters maximumDepthInMeters samplingProtocol sampleSizeValue
        sampleSizeUnit eventRemarks""",
    )
    OCCURRENCE = (
        f"{_DWC}Occurrence",
        """eventID occurrenceID basisOfRecord occurrenceStatus individualCount scientificName
        scientificNameID taxonRank kingdom verbatimIdentification identifiedBy
        identificationVerificationStatus identificationRemarks associatedMedia occurrenceRemarks""",
    )
    MEASUREMENT = (
        f"{_OBIS}ExtendedMeasurementOrFact",
        """eventID occurrenceID measurementType measurementTypeID measurementValue measurementUnit
        measurementUnitID measurementDeterminedBy measurementRemarks""",
    )

    def __init__(self, row_type: str, terms: str) -> None:
        self.row_type, self.terms = row_type, terms.split()
        self.filename = f"{row_type.rpartition('/')[2].lower()}.txt"


Row = tuple[Sheet, Mapping[str, Cell]]


@dataclass(frozen=True)
class Dataset:
    id: str
    title: str
    made_on: date
    abstract: str
    methods: str
    notes: Sequence[str]
    days: tuple[date, date]
    west_east: tuple[float, float]
    south_north: tuple[float, float]


def lsid(aphia_id: int) -> str:
    return f"urn:lsid:marinespecies.org:taxname:{aphia_id}"


def write_archive(file: IO[bytes], dataset: Dataset, rows: Iterable[Row], scratch: Path) -> None:
    """Rows may come in any order. A zip takes one member at a time, so they wait in `scratch`."""
    with ExitStack() as stack:
        sheets = {each: stack.enter_context(tempfile.TemporaryFile(dir=scratch)) for each in Sheet}
        for sheet, waiting in sheets.items():
            waiting.write(_line(sheet.terms))
        for sheet, cells in rows:
            sheets[sheet].write(_line(map(cells.get, sheet.terms)))
        archive = stack.enter_context(zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED))
        archive.writestr("meta.xml", _document(_meta()))
        archive.writestr("eml.xml", _document(_eml(dataset)))
        for sheet, waiting in sheets.items():
            waiting.seek(0)
            with archive.open(sheet.filename, "w", force_zip64=True) as member:
                shutil.copyfileobj(waiting, member)


def _line(cells: Iterable[Cell]) -> bytes:
    texts = ("" if cell is None else _UNWRITABLE.sub(" ", str(cell)) for cell in cells)
    return ("\t".join(texts) + "\n").encode()


def _document(root: ElementTree.Element) -> bytes:
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True))


def _add(parent: ElementTree.Element, path: str, text: object = "") -> ElementTree.Element:
    for tag in path.split("/"):
        parent = ElementTree.SubElement(parent, tag)
    parent.text = _UNWRITABLE.sub(" ", str(text))
    return parent


def _meta() -> ElementTree.Element:
    root = ElementTree.Element("archive", xmlns="http://rs.tdwg.org/dwc/text/", metadata="eml.xml")
    for sheet in Sheet:
        kind, key = ("core", "id") if sheet == Sheet.EVENT else ("extension", "coreid")
        table = _add(root, kind)
        table.attrib = {
            "rowType": sheet.row_type,
            "encoding": "UTF-8",
            "fieldsTerminatedBy": r"\t",
            "linesTerminatedBy": r"\n",
            "fieldsEnclosedBy": "",
            "ignoreHeaderLines": "1",
        }
        _add(table, "files/location", sheet.filename)
        _add(table, key).set("index", "0")
        for index, term in enumerate(sheet.terms):
            if index or sheet != Sheet.MEASUREMENT:  # that extension has no term for the event
                space = _OBIS if term in _OBIS_TERMS else _DWC
                _add(table, "field").attrib = {"index": str(index), "term": space + term}
    return root


def _eml(dataset: Dataset) -> ElementTree.Element:
    """Describe the dataset in GBIF's profile of EML, which fixes the order of the elements.

    Who publishes the data, and under which licence, is not ours to say.
    """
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
    _add(about, "creator/positionName", _NOT_GIVEN)
    _add(about, "metadataProvider/positionName", _NOT_GIVEN)
    _add(about, "pubDate", dataset.made_on)
    _add(about, "language", "eng")
    _add(about, "abstract/para", dataset.abstract)
    if sentences := [f"{note.removesuffix('.')}." for note in dataset.notes]:
        _add(about, "additionalInfo/para", " ".join(sentences))
    coverage = _add(about, "coverage")
    place = _add(coverage, "geographicCoverage")
    _add(place, "geographicDescription", "The positions of the images")
    box, (south, north) = _add(place, "boundingCoordinates"), dataset.south_north
    sides = zip(("west", "east", "north", "south"), (*dataset.west_east, north, south), strict=True)
    for side, degrees in sides:
        _add(box, f"{side}BoundingCoordinate", f"{degrees:.6f}")
    days = _add(coverage, "temporalCoverage/rangeOfDates")
    for end, day in zip(("begin", "end"), dataset.days, strict=True):
        _add(days, f"{end}Date/calendarDate", day)
    _add(about, "contact/positionName", _NOT_GIVEN)
    _add(about, "methods/methodStep/description/para", dataset.methods)
    return root
