"""The leaderboard of a test set: its entries, their figures and their mistakes."""

from datetime import datetime
from enum import StrEnum
from typing import Annotated

from pydantic import Field

from benthoscope.api.fields import Id, Name, Page, Record, Request
from benthoscope.api.geometry import Geometry
from benthoscope.api.review import Square
from benthoscope.api.test_sets import Learnt

MAX_SECONDS = 1e6


class EntryKind(StrEnum):
    """What an entry was asked to do. It is ranked among those of its kind."""

    DETECTOR = "detector"  # finds the animals, and may name them
    CLASSIFIER = "classifier"  # is shown the true animals, and names them
    IMAGE_CLASSIFIER = "image_classifier"  # says which labels a whole image holds


class NewEntry(Request):
    model_id: Id = Field(description="One of the project's detectors or classifiers.")


class OutsideEntry(Request):
    """What the sender of another program's predictions says about them."""

    name: Name
    only_names: bool = Field(
        default=False, description="It is a classifier, which was given the animals' true places."
    )
    threshold: float | None = Field(
        default=None, description="The score from which recall and precision are given."
    )
    learnt: Learnt = Field(
        default=Learnt.UNKNOWN, description="Whether it has learnt from the test set's images."
    )
    seconds_an_image: Annotated[float, Field(gt=0, le=MAX_SECONDS)] | None = None


class Entered(Record):
    entry_id: int
    notes: list[str]


class Measured(Record):
    """A figure with its 95% interval, which is null if too few images hold the animals."""

    value: float
    low: float | None
    high: float | None


class CurvePoint(Record):
    """Recall and precision of the finds that have this score at least."""

    score: float | None = Field(description="Null in the curve of a mean.")
    recall: float
    precision: float


class EntryFigures(Record):
    """The counts, recall, precision and F1 are at the entry's threshold."""

    label_id: int | None = Field(description="Null for any animal, and for the mean.")
    animals: int
    right: int
    wrong: int
    recall: Measured
    precision: Measured | None = Field(description="Null without a find.")
    f1: Measured
    average_precision: Measured | None = Field(description="It ranks. Null without scores.")
    coco_ap: float | None = Field(description="COCO's, of boxes. Null unless both sides have them.")
    coco_ap50: float | None
    has_loose_boxes: bool = Field(
        description="`coco_ap50` is far below `average_precision`, so the boxes fit badly."
    )
    named_rightly: Measured | None = Field(description="Among its labelled animals that it found.")
    rank: int | None
    coco_rank: int | None = Field(description="By `coco_ap`, among the ranked entries with one.")
    behind: Measured | None = Field(
        description="The first's average precision less this one's, on the same resamples. If the "
        "interval holds 0, the test set cannot tell them apart. Null for the first."
    )
    curve: list[CurvePoint]


class Strays(Record):
    """Wrong finds of a label that counts for none of the test set's. They lower the mean."""

    name: str
    wrong: int = Field(description="At the entry's threshold.")


class Standing(Record):
    id: int
    name: str
    description: str | None = Field(description="A model's architecture, and if it was uploaded.")
    kind: EntryKind
    model_id: int | None = Field(description="Null for an outside program.")
    created_at: datetime
    learnt: Learnt
    learnt_reason: str
    not_ranked: str | None = Field(description="Why it has no rank.")
    threshold: float | None
    seconds_an_image: float | None = Field(description="Measured here, or stated by the sender.")
    any_animal: EntryFigures | None = Field(description="Whatever it calls them. For detectors.")
    mean: EntryFigures | None = Field(description="Over the labels. Null if it names none of them.")
    labels: list[EntryFigures]
    strays: list[Strays]
    named_rightly: Measured | None = Field(description="Among the labelled animals that it found.")
    notes: list[str]


class BoardLabel(Record):
    id: int
    name: str
    animals: int = Field(description="With those of the labels below it.")
    is_scarce: bool = Field(description="Too few images hold it to tell entries apart.")


class Leaderboard(Record):
    test_set_id: int
    level: str | None
    images: int
    animals: int
    labels: list[BoardLabel]
    entries: list[Standing] = Field(
        description="By kind, and then the best first: detectors by any animal, others by the mean."
    )
    notes: list[str]


class MistakeKind(StrEnum):
    MISSED = "missed"
    FALSE = "false"  # a find where there is no animal, or a second find on one
    MISNAMED = "misnamed"


class EarlierFind(Record):
    """The find that has taken an animal. Those with higher scores choose first."""

    geometry: Geometry
    score: float | None


class Mistake(Record):
    kind: MistakeKind
    image_id: int
    filename: str
    animal: Geometry | None
    true_label: str | None
    find: Geometry | None
    said_label: str | None
    score: float | None
    taken_by: EarlierFind | None = Field(description="If this is a second find on `animal`.")
    square: Square = Field(description="The part of the image that the picture shows.")
    jpeg: str | None = Field(description="In base64, if asked for and the image can be read.")


class MistakePage(Page[Mistake]):
    counts: dict[MistakeKind, int] = Field(description="Of each kind, with the chosen label.")
