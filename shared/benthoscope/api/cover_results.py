"""Percent cover of a survey, its transects and its images. Every share runs from 0 to 1."""

from enum import StrEnum

from pydantic import Field

from benthoscope.api.fields import Record
from benthoscope.labels.taxonomy import LabelKind

PRECISION = 0.05


class CoverBasis(StrEnum):
    """What a row of figures rests on."""

    COUNTED = "counted"  # people have labelled every point
    ESTIMATED = "estimated"  # people have labelled a random sample of the points
    COUNTED_IMAGES = "counted_images"  # only the fully labelled images, which stand for no others


class Bounds(Record):
    """A 95% confidence interval."""

    low: float
    high: float


class Share(Record):
    """One label's cover. The shares of a row add up to 1."""

    label_id: int | None
    value: float
    is_exact: bool = Field(
        description="Every point is labelled, and finely enough to tell whether it belongs here."
    )
    labelling: Bounds = Field(
        description="Where labelling every point, as finely as the table, would put the figure."
    )
    total: Bounds | None = Field(
        description="It adds the variation between transects or images. For one image, it adds "
        "the chance of where its points fell."
    )
    labelled: int = Field(description="The points that people have given this label.")


class CoverLabel(Record):
    """A column of the table. Artefacts have none, since they leave the denominator."""

    label_id: int | None = Field(description='Null at the level "object".')
    name: str
    kind: LabelKind | None
    is_rest: bool = Field(description="Finer labels have columns too, and this one lacks theirs.")
    note: str | None = Field(description="Such as that it has too few points for a close figure.")


class CoverRow(Record):
    """The cover of a survey, a transect or an image."""

    name: str = Field(description="With the basis counted_images, it says so.")
    images: int = Field(description="Those that the figures are about.")
    points: int = Field(description="On those images, without extra points.")
    labelled: int = Field(description="Of the points, those that people have labelled.")
    sampled: int = Field(description="Of the labelled, those in the random sample.")
    left_out: int = Field(description="Of the labelled, those with an artefact's label.")
    basis: CoverBasis | None = Field(description="Null if the figures are held back.")
    no_cover: str | None = Field(description="Why the figures are held back.")
    total_between: str | None = Field(
        description='What the total intervals vary between: "transects", "images" or "points".'
    )
    shares: list[Share] | None = Field(description="One for each of the result's `labels`.")


class ImageCover(CoverRow):
    image_id: int
    transect: str | None


class CoverNeeds(Record):
    """What it takes until no label's interval reaches further than `precision` from its figure.

    The numbers assume that points with too coarse a label get a finer one.
    """

    more_points: int | None = Field(
        description="To label from the random sample, for the labelling intervals."
    )
    more_images: int | None = Field(
        description="To add, for the total intervals, if they vary between images."
    )
    more_transects: int | None = Field(
        description="To add, for the total intervals, if they vary between transects."
    )
    advice: str = Field(description="The same in plain sentences.")


class CoverResult(Record):
    survey_id: int
    level: str | None
    precision: float = Field(description="As a share: 0.05 is 5 percentage points.")
    labels: list[CoverLabel] = Field(description="The commonest first.")
    all: CoverRow
    transects: list[CoverRow] = Field(description="Empty unless there are several.")
    needs: CoverNeeds | None = Field(description="Null while the figures are held back.")
    next_step: str | None = Field(description="What to label while the figures are held back.")
    accuracy: float | None = Field(
        description="The share of the sample that the machine named rightly at this level without "
        "having learnt from it. Null if the figures do not use the machine."
    )
    notes: list[str] = Field(description="What a reader of these figures must know.")


class ImageCoverPage(Record):
    labels: list[CoverLabel] = Field(description="The same as the survey's result has.")
    items: list[ImageCover]
    next_cursor: str | None = Field(description="Pass as `cursor` for more. Null on the last page.")
