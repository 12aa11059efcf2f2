"""Annotations that may mark one animal, and what is decided about them."""

from enum import StrEnum

from pydantic import Field, field_validator

from benthoscope.api.fields import Id, Record, Request
from benthoscope.api.review import Region

MAX_GROUP = 200


class DuplicateState(StrEnum):
    LIKELY = "likely"  # nobody has decided yet, so each of them counts
    MERGED = "merged"
    APART = "apart"


class DuplicateGroup(Record):
    regions: list[Region] = Field(
        description="On one image. The first is the one that was kept, or the best to keep."
    )


class RegionGroup(Request):
    region_ids: list[Id] = Field(
        min_length=2,
        max_length=MAX_GROUP,
        description="Annotations on one image. A merge keeps the first.",
    )
    expected_merged_ids: list[Id] | None = Field(
        default=None,
        max_length=MAX_GROUP,
        description="Nothing is changed unless just these of them are now merged into another.",
    )

    @field_validator("region_ids")
    @classmethod
    def _distinct(cls, region_ids: list[int]) -> list[int]:
        if len(set(region_ids)) < len(region_ids):
            raise ValueError("name each region once")
        return region_ids
