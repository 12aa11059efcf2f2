"""A report's title, authors and licence, and its figures."""

from enum import StrEnum
from typing import Annotated

from pydantic import Field, StringConstraints

from benthoscope.api.comparison import GroupComparison
from benthoscope.api.fields import Name, Record, Request

MAX_AUTHORS = 100
MAX_TITLE = 300

Title = Annotated[
    str,
    StringConstraints(
        strip_whitespace=True, min_length=1, max_length=MAX_TITLE, pattern=r"^[^\x00-\x1f\x7f]*$"
    ),
]
Email = Annotated[
    str,
    StringConstraints(
        strip_whitespace=True, max_length=254, pattern=r"^[^@\s\x00-\x1f]+@[^@\s\x00-\x1f]+$"
    ),
]


class Licence(StrEnum):
    """The licences that OBIS and GBIF accept, by their SPDX identifiers."""

    CC0 = "CC0-1.0"
    CC_BY = "CC-BY-4.0"
    CC_BY_NC = "CC-BY-NC-4.0"

    @property
    def full_name(self) -> str:
        return _LICENCES[self][0]

    @property
    def url(self) -> str:
        return f"http://creativecommons.org/{_LICENCES[self][1]}/legalcode"


_LICENCES = {
    Licence.CC0: ("Public Domain (CC0 1.0)", "publicdomain/zero/1.0"),
    Licence.CC_BY: ("Creative Commons Attribution (CC-BY) 4.0 License", "licenses/by/4.0"),
    Licence.CC_BY_NC: (
        "Creative Commons Attribution Non Commercial (CC-BY-NC) 4.0 License",
        "licenses/by-nc/4.0",
    ),
}


class ReportDetails(Request):
    """They are kept for each choice of volumes, and head its report and its Darwin Core archive."""

    title: Title | None = Field(default=None, description="Default: the volumes' names.")
    authors: list[Name] = Field(
        default=[],
        max_length=MAX_AUTHORS,
        description='Each as "Given Surname", or as "Surname, Given" if it has several words.',
    )
    organisation: Name | None = None
    contact: Email | None = Field(default=None, description="An email address.")
    licence: Licence | None = None


class StatedDetails(Record):
    details: ReportDetails = Field(description="Empty until they are stated for these volumes.")
    suggested: ReportDetails | None = Field(
        description="While there is at most a title: the project's latest, without their title. "
        "No report uses them."
    )


class Figure(Record):
    name: str = Field(description='Its kind, such as "density".')
    title: str
    caption: str = Field(description="The sentences that follow the title, if it needs any.")
    svg: str


class ComparisonFigures(Record):
    comparison: GroupComparison
    figures: list[Figure] = Field(description="Those that have something to show.")
