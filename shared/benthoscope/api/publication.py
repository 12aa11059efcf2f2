"""What must be known before a volume is published: its time zone, and what its labels are."""

from datetime import datetime

from pydantic import Field

from benthoscope.api.fields import Name, Record, Request


class NewTimeZone(Request):
    name: Name | None = Field(
        description="UTC, an offset such as +10:00, or a name such as Europe/Oslo. "
        "Null takes the statement back."
    )


class ClockReading(Record):
    """One image's time, by which a person can tell the zone of the clock."""

    filename: str
    shown: str = Field(description="What the clock showed, such as 2026-01-05 19:00:00.")
    utc: datetime | None = Field(description="Null until the zone has been stated.")
    gps_offset: str | None = Field(description="The clock's zone by the image's GPS time.")


class TimeZone(Record):
    """The zone of those of a volume's times that came without one."""

    name: str | None = Field(description="Null until someone has stated it.")
    unknown: int = Field(description="Images whose time still has no zone.")
    example: ClockReading | None = Field(description="Null if every time came with its zone.")


class UnstatedKinds(Record):
    label_ids: list[int] = Field(description="The labels in use of which nobody has said the kind.")


class WormsRecord(Record):
    """What WoRMS calls an AphiaID, and where it places it."""

    aphia_id: int
    name: str
    rank: str | None = None
    kingdom: str | None = None
    classification: list[int] = Field(
        default=[], description="The AphiaIDs from the root down to the accepted taxon."
    )

    def is_akin_to(self, other: "WormsRecord") -> bool:
        """Whether the two are one taxon, or one lies within the other, or might."""
        ours, theirs = self.classification, other.classification
        return not (ours and theirs) or ours[-1] in theirs or theirs[-1] in ours
