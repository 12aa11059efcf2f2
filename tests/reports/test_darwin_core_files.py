"""The rules are those of GBIF's metadata profile 1.1 (rs.gbif.org/schema/eml-gbif-profile)."""

import io
import re
from datetime import date
from xml.etree import ElementTree

import pytest

from benthoscope.api.labels import WormsRecord
from benthoscope.api.reports import Licence, ReportDetails
from benthoscope.formats.darwin_core import Dataset, Sheet, write_archive
from support.reports import member, sheet

AGENT = "((organizationName|individualName|positionName) )+(electronicMailAddress )?"
DETAILS = ReportDetails(
    authors=["Ada M. Byron", "van der Meer, Jo", "Sukarno", ","],
    organisation="Sea & <Lab>",
    contact="ada@example.org",
    licence=Licence.CC_BY,
)
# The children that each element must and may have, in their order. Any other holds only text.
CHILDREN = {
    "eml": "dataset (additionalMetadata )?",
    "dataset": "(alternateIdentifier )*(title )+(creator )+(metadataProvider )+(associatedParty )*"
    "pubDate (language )?abstract (keywordSet )*(additionalInfo )?(intellectualRights )?"
    "(distribution )?(coverage )?(purpose )?(maintenance )?(contact )+(methods )?(project )?",
    **dict.fromkeys(("creator", "metadataProvider", "contact"), AGENT),
    "individualName": "(givenName )?surName ",
    "intellectualRights": "para ",
    "ulink": "citetitle ",
    "abstract": "(para )+",
    "additionalInfo": "para ",
    "coverage": "((geographic|temporal|taxonomic)Coverage )+",
    "geographicCoverage": "geographicDescription boundingCoordinates ",
    "boundingCoordinates": "".join(
        f"{side}BoundingCoordinate " for side in ("west", "east", "north", "south")
    ),
    "temporalCoverage": "(rangeOfDates|singleDateTime) ",
    "rangeOfDates": "beginDate endDate ",
    **dict.fromkeys(("beginDate", "endDate"), "calendarDate "),
    "methods": "(methodStep (sampling )?(qualityControl )*)+",
    "methodStep": "description ",
    "description": "para ",
}
OBIS_REQUIRES = {
    "Event": {"eventID", "eventDate", "decimalLatitude", "decimalLongitude"},
    "Occurrence": {
        *("occurrenceID", "occurrenceStatus", "basisOfRecord"),
        *("scientificName", "scientificNameID"),
    },
    "ExtendedMeasurementOrFact": {"occurrenceID", "measurementType", "measurementValue"},
}


def archive(tmp_path, rows=(), notes=(), details=None):
    dataset = Dataset(
        id="1f0c",
        title="Dive <7> & \x01",
        made_on=date(2026, 2, 1),
        abstract="An abstract.",
        details=details or ReportDetails(),
        methods=["The methods.", "The references."],
        notes=notes,
        days=(date(2026, 1, 5), date(2026, 1, 6)),
        west_east=(-1e-7, 16.5),
        south_north=(-48.9, 0),
    )
    write_archive(file := io.BytesIO(), lambda: dataset, rows, tmp_path)
    return file.getvalue()


@pytest.mark.parametrize(("notes", "details"), [([], None), (["One note", "Another."], DETAILS)])
def test_eml_follows_the_profile_of_gbif(tmp_path, notes, details):
    root = ElementTree.fromstring(member(archive(tmp_path, [], notes, details), "eml.xml"))
    assert root.tag == "{eml://ecoinformatics.org/eml-2.1.1}eml"
    assert root.get("scope") == "system"
    assert root.get("packageId")
    assert root.get("system")
    for element in root.iter():
        name, children = element.tag.rpartition("}")[2], "".join(f"{c.tag} " for c in element)
        assert re.fullmatch(CHILDREN.get(name, "(ulink )?" * (name == "para")), children), name
        assert bool(element.text.strip()) == (name not in CHILDREN), name
        if name.endswith("BoundingCoordinate"):
            assert re.fullmatch(r"-?\d+\.\d+", element.text)
    assert [each.text for each in root.iter("calendarDate")] == ["2026-01-05", "2026-01-06"]
    assert root.findtext(".//additionalInfo/para") == ("One note. Another." if notes else None)


def test_eml_has_the_authors_the_contact_and_the_licence(tmp_path):
    about = ElementTree.fromstring(member(archive(tmp_path, details=DETAILS), "eml.xml"))[0]
    creators = about.findall("creator")
    names = [(each.findtext(".//givenName"), each.findtext(".//surName")) for each in creators]
    assert names == [("Ada M.", "Byron"), ("Jo", "van der Meer"), (None, "Sukarno"), (None, ",")]
    assert {each.findtext("organizationName") for each in creators} == {"Sea & <Lab>"}
    assert about.findtext("contact/electronicMailAddress") == "ada@example.org"
    link = about.find("intellectualRights/para/ulink")
    assert link.get("url") == "http://creativecommons.org/licenses/by/4.0/legalcode"


def test_meta_xml_names_each_column_and_all_that_obis_requires(tmp_path):
    data = archive(tmp_path, [(each, dict.fromkeys(each.terms, "a\tb\nc")) for each in Sheet])
    tables = ElementTree.fromstring(member(data, "meta.xml"))
    assert [table.tag.rpartition("}")[2] for table in tables] == ["core", "extension", "extension"]
    for table in tables:
        [row] = sheet(data, table.findtext("{*}files/{*}location").removesuffix(".txt"))
        assert set(row.values()) == {"a b c"}
        columns, key = list(row), table[1]
        assert columns[int(key.get("index"))] == "eventID"
        fields = table.findall("{*}field")
        terms = [field.get("term").rpartition("/")[2] for field in fields]
        assert terms == [columns[int(field.get("index"))] for field in fields]
        assert OBIS_REQUIRES[table.get("rowType").rpartition("/")[2]] <= set(terms)


def test_taxa_are_akin_if_one_lies_within_the_other():
    def taxon(*line):
        return WormsRecord(aphia_id=line[-1], name="any", classification=line)

    assert taxon(1, 2, 3).is_related_to(taxon(1, 2))
    assert taxon(1, 2).is_related_to(taxon(1, 9, 2, 3))  # WoRMS has added a rank since
    assert not taxon(1, 2, 3).is_related_to(taxon(1, 2, 4))
