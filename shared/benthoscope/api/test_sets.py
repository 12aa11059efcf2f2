"""Test sets: fully annotated images that are frozen, and that no later model learns from."""

from datetime import datetime
from enum import StrEnum
from typing import Self

from pydantic import Field, model_validator

from benthoscope.api.fields import Id, Name, Record, Request
from benthoscope.api.geometry import Geometry

MAX_TEST_IMAGES = 5000
MAX_TEST_ANIMALS = 200_000


class TruthSource(StrEnum):
    AUDIT = "audit"  # the finished images or tiles of the latest audit, with the auditors' marks
    SEARCHED = (
        "searched"  # the images that are marked as fully searched, or that an import says so of
    )
    CHOSEN = "chosen"  # the given images, whose annotations the sender knows to be complete


class Learnt(StrEnum):
    """Whether a model has learnt from a test set's images, or from frames that overlap them."""

    YES = "yes"
    NO = "no"
    UNKNOWN = "unknown"


class TruthFile(StrEnum):
    IMAGES = "images"  # a table with a row for each image
    COCO = "coco"
    CSV = "csv"


class TestImageChoice(Request):
    source: TruthSource
    image_ids: list[Id] = Field(
        default=[], max_length=MAX_TEST_IMAGES, description="Only with the source `chosen`."
    )
    limit: int | None = Field(
        default=None,
        ge=1,
        le=MAX_TEST_IMAGES,
        description="Take only so many images: an audit's first, or else a random choice.",
    )

    @model_validator(mode="after")
    def _ids_go_with_chosen(self) -> Self:
        if bool(self.image_ids) != (self.source == TruthSource.CHOSEN):
            raise ValueError("Give image_ids with the source chosen, and with no other")
        return self


class NewTestSet(TestImageChoice):
    name: Name


class TestSetChange(Request):
    name: Name


class LabelTally(Record):
    label_id: int | None = Field(description="Null for the animals without a label.")
    name: str
    animals: int


class TestSetContents(Record):
    images: int
    animals: int
    labels: list[LabelTally] = Field(description="The commonest first.")
    kept_out: int = Field(
        description="The project's images that no model learns from because of it: its own, the "
        "frames that may overlap them, and copies of these files in any volume."
    )


class TestSetPreview(TestSetContents):
    """What freezing would give."""

    annotations_left: int = Field(description="The volume's annotations that would still teach.")
    is_measured: bool = Field(
        description="Until the volume is measured, `kept_out` is a guess, and freezing is refused."
    )
    notes: list[str]


class TestSet(TestSetContents):
    id: int
    volume_id: int
    volume_name: str
    name: str
    source: TruthSource
    created_at: datetime


class TestAnimal(Record):
    geometry: Geometry
    label_ids: list[int]


class TestImage(Record):
    image_id: int
    filename: str
    area: list[list[list[list[float]]]] = Field(
        description="The searched part: polygons, each as its outer ring and its holes, in pixels."
    )
    animals: list[TestAnimal]
    ignored: list[Geometry] = Field(
        description="A find on one of these is neither right nor wrong."
    )
