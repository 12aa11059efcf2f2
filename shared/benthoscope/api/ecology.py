"""Counts, audits, and the totals that follow from both."""

from datetime import datetime
from enum import StrEnum

from pydantic import Field

from benthoscope.api.fields import MAX_ID, Id, Record, Request
from benthoscope.api.frames import Frame
from benthoscope.api.review import Circle, LabelCount

MAX_MARKS = 5000
AUDIT_SIZE = 30


class Review(StrEnum):
    UNREVIEWED = "unreviewed"  # its counts are unknown, not zero
    PARTIAL = "partial"
    # Marked as fully searched, or searched by a detector, with no likely candidate left waiting.
    COMPLETE = "complete"


class FrameCounts(Frame):
    review: Review
    found: int = Field(description="Annotations.")
    labels: list[LabelCount] = Field(description="Those that it has.")
    likely: int = Field(description="Candidates with a high score that nobody has reviewed.")


class NewAudit(Request):
    size: int = Field(default=AUDIT_SIZE, ge=1, le=MAX_ID, description="Images or tiles.")


class Audit(Record):
    id: int
    volume_id: int
    created_at: datetime = Field(description="When the found counts were frozen.")
    seed: int
    is_tiled: bool = Field(description="Whether large images are audited in tiles.")
    units: int = Field(description="The counted images or tiles that the sample is drawn from.")
    size: int
    done: int = Field(description="Units count in the drawn order, up to the first unfinished one.")


class AuditMark(Circle):
    label_id: Id | None = None


class Tile(Record):
    left: int
    top: int
    right: int
    bottom: int


class AuditUnit(Record):
    id: int
    image_id: int
    filename: str
    image_width: int
    image_height: int
    tile: Tile = Field(description="An animal belongs to the tile that holds its centre.")
    marks: list[AuditMark]
    is_done: bool
    revision: int
    unmarked: list[AuditMark] | None = Field(
        description="Frozen annotations that no mark matches. Null until the unit is done."
    )


class Marking(Request):
    marks: list[AuditMark] = Field(max_length=MAX_MARKS, description="All of the unit's.")
    is_done: bool = Field(default=False, description="Once it is, it stays so.")
    revision: int = Field(ge=0, le=MAX_ID, description="The one that you read.")


class Interval(Record):
    """An estimate, and its 95% confidence interval."""

    value: float
    low: float
    high: float


class Spread(Record):
    """Of the found density between transects. It has nothing to do with the audit."""

    transects: int
    mean: float
    sd: float


class Abundance(Record):
    """On the counted frames. Densities are per square metre, on those that have a scale."""

    label_id: int | None = Field(description="Null for all animals, and for the unlabelled.")
    name: str
    found: int
    found_density: float | None = Field(description="Without the unreviewed frames.")
    total: Interval | None = Field(description="Corrected for misses by the audit.")
    density: Interval | None
    recall: Interval | None = Field(description="The share that had been found at the audit.")
    no_total: str | None = Field(description="Why there is none.")
    more_units: int | None = Field(description="To audit, for the precision that was asked for.")
    between_transects: Spread | None


class Transect(Record):
    """Its counted frames, without the unreviewed. The lists follow the summary's `labels`."""

    name: str
    frames: int
    area_m2: float | None = Field(description="Of the frames that have a scale.")
    found: int
    found_density: float | None
    found_by_label: list[int]
    found_density_by_label: list[float] | None


class FrameTally(Record):
    all: int
    unusable: int
    unmeasured: int = Field(description="Usable, and not yet checked for overlap.")
    overlapping: int
    counted: int
    unreviewed: int = Field(description="Of the counted, as are the following.")
    partial: int
    scaled: int


class Summary(Record):
    """While frames are unmeasured, there are no totals and no densities."""

    level: str | None
    precision: float
    frames: FrameTally
    area_m2: float | None = Field(description="Of the counted frames that have a scale.")
    all: Abundance
    labels: list[Abundance] = Field(description="The most found first.")
    transects: list[Transect]
    audit: Audit | None = Field(description="The latest, which is the one that counts.")
    notes: list[str] = Field(description="What a reader of these figures must know.")


class ReportFormat(StrEnum):
    HTML = "html"
    CSV = "csv"  # a zip of the tables
    DWCA = "dwca"
