"""Counts, audits, and the totals that follow from both."""

from datetime import datetime
from enum import StrEnum
from typing import Annotated, Self

from pydantic import Field, model_validator

from benthoscope.api.fields import MAX_INT32, Id, Record, Request
from benthoscope.api.frames import Frame, OwnedOutline
from benthoscope.api.geometry import Geometry
from benthoscope.api.review import Circle, LabelCount
from benthoscope.labels.taxonomy import LabelKind

MAX_MARKS = 5000
AUDIT_SIZE = 30


class Review(StrEnum):
    UNREVIEWED = "unreviewed"  # its counts are unknown, not zero
    PARTIAL = "partial"  # some region in it has been judged or drawn
    COMPLETE = "complete"  # somebody has vouched for its review


class ReviewBasis(StrEnum):
    """How a frame came to be reviewed."""

    MARKED = "marked"  # as fully searched
    IMPORT = "import"  # the authors of an import searched it
    SEARCH = "search"  # a detector searched it, and the review of that search is finished
    DRAWING = "drawing"  # only from servers before 0.7.0, where drawing on it was enough


class FrameCounts(Frame):
    """What has been found in the part that a frame owns, whichever frames it was marked in.

    Each animal is counted in one frame, so sums over the frames with `is_counted` are right.
    An unusable frame has the annotations that are on it.
    """

    review: Review
    reviewed_by: ReviewBasis | None = Field(
        default=None, description="While it is null, the frame enters no found density."
    )
    unsearched_label_ids: list[int | None] = Field(
        default=[], description="The volume's labels that its detector did not look for."
    )
    found: int = Field(description="Each animal once, however many annotations it has.")
    annotations: int = Field(
        default=0, description="Those on this image outside the zones, wherever they are counted."
    )
    animals: int = Field(default=0, description="Of the found: no trace, substrate or artefact.")
    labels: list[LabelCount] = Field(description="Those that it has.")
    likely: int = Field(description="Candidates with a high score that nobody has reviewed.")

    @property
    def is_reviewed(self) -> bool:
        return self.reviewed_by is not None

    def has_count_of(self, label_id: int | None) -> bool:
        """Whether its count of a label that the volume has is a full one, even if that is zero."""
        return self.is_reviewed and label_id not in self.unsearched_label_ids


class NewAudit(Request):
    size: int = Field(default=AUDIT_SIZE, ge=1, le=MAX_INT32, description="Images or tiles.")


class Audit(Record):
    id: int
    volume_id: int
    created_at: datetime = Field(description="When the found counts were frozen.")
    seed: int
    is_tiled: bool = Field(description="Whether large images are audited in tiles.")
    units: int = Field(description="The counted images or tiles that the sample is drawn from.")
    size: int
    done: int = Field(description="Units count in the drawn order, up to the first unfinished one.")
    replaced_by_id: int | None = Field(default=None, description="The audit that counts instead.")


MarkKey = Annotated[str, Field(min_length=1, max_length=64, pattern=r"^[\x21-\x7e]+$")]


class AuditMark(Circle):
    """An animal that an auditor has marked. A shape is moved and scaled with its circle."""

    label_id: Id | None = None
    key: MarkKey | None = Field(default=None, description="Tells it from the unit's other marks.")
    geometry: Geometry | None = Field(
        default=None, description="Its shape, unless it is a circle. A new shape sets x, y and r."
    )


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
    owned_outline: OwnedOutline = None
    marks: list[AuditMark]
    is_done: bool = Field(description="It is open again if its frame has come to own more.")
    revision: int
    unmarked: list[AuditMark] | None = Field(
        description="Frozen annotations that no mark matches. Null until the unit is done."
    )


class Marking(Request):
    marks: list[AuditMark] = Field(max_length=MAX_MARKS, description="All of the unit's.")
    is_done: bool = Field(default=False, description="Once it is, it stays so.")
    revision: int = Field(ge=0, le=MAX_INT32, description="The one that you read.")


class MarkChange(Request):
    """A change to single marks. The unit's other marks stay as they are."""

    put: list[AuditMark] = Field(
        default=[], max_length=MAX_MARKS, description="Each is added, or replaces that of its key."
    )
    remove: list[MarkKey] = Field(
        default=[], max_length=MAX_MARKS, description="A key that no mark has is no error."
    )
    is_done: bool = Field(default=False, description="Once it is, it stays so.")
    change_key: MarkKey | None = Field(
        default=None, description="A change is skipped if one with this key has been applied."
    )
    expected: list[AuditMark] | None = Field(
        default=None,
        max_length=MAX_MARKS,
        description="What you expect under the keys in `put` and `remove`, with no mark for an "
        "unused key. If one is neither as expected nor as wanted, nothing is changed.",
    )

    @model_validator(mode="after")
    def _marks_have_keys(self) -> Self:
        if any(mark.key is None for mark in (*self.put, *(self.expected or ()))):
            raise ValueError("each mark needs a key")
        return self


class Interval(Record):
    """An estimate, and its 95% confidence interval."""

    value: float
    low: float
    high: float


class Spread(Record):
    """How the found density varies between transects. It does not depend on the audit."""

    transects: int
    mean: float
    sd: float


class Abundance(Record):
    """Totals on the counted frames. Densities are per square metre, on frames with a scale."""

    label_id: int | None = Field(description="Null for all animals, and for the unlabelled.")
    name: str
    kind: LabelKind | None = None
    found: int = Field(description="On all counted frames, whether reviewed or not.")
    found_density: float | None = Field(description="`density_found` over `density_area_m2`.")
    density_found: int | None = Field(default=None, description="On the `density_frames`.")
    density_area_m2: float | None = Field(default=None, description="Of the `density_frames`.")
    density_frames: int | None = Field(
        default=None, description="Those that have a scale, and are reviewed for this label."
    )
    no_density: str | None = Field(default=None, description="Why there is no found density.")
    total: Interval | None = Field(
        description="Corrected for misses and wrong annotations. It is below `found` only if the "
        "audit has shown some of those, or if some were accepted in bulk."
    )
    density: Interval | None
    recall: Interval | None = Field(description="The share that had been found at the audit.")
    no_total: str | None = Field(description="Why there is none.")
    more_units: int | None = Field(description="To audit, for the precision that was asked for.")
    between_transects: Spread | None


class Transect(Record):
    """Each count that has a density is that of the area given with it.

    The lists follow the summary's `labels`.
    """

    name: str
    frames: int = Field(
        description="Reviewed and with a scale. Without a density: all but the unreviewed."
    )
    area_m2: float | None
    found: int
    found_density: float | None
    other_frames: int = Field(default=0, description="Only partly reviewed, or without a scale.")
    other_found: int = Field(default=0, description="The animals on those.")
    found_by_label: list[int]
    area_m2_by_label: list[float | None] | None = None
    found_density_by_label: list[float | None] | None


class FrameTally(Record):
    all: int
    unusable: int
    unmeasured: int = Field(description="Usable, and not yet checked for overlap.")
    overlapping: int = Field(description="Usable, but earlier frames own all of their seabed.")
    counted: int
    partly_owned: int = Field(default=0, description="Counted, but earlier frames own a part.")
    reviewed: int = Field(default=0, description="Of the counted, as are the following.")
    unreviewed: int
    partial: int
    scaled: int


class Summary(Record):
    """A volume's results. It has no totals and no densities while frames are unmeasured."""

    level: str | None
    precision: float
    frames: FrameTally
    area_m2: float | None = Field(description="Of the owned parts that have a scale.")
    no_density: str | None = Field(default=None, description="Why no row has a found density.")
    all: Abundance = Field(description="Without traces, substrates and artefacts.")
    labels: list[Abundance] = Field(description="The most found first.")
    transects: list[Transect]
    audit: Audit | None = Field(description="The latest, which is the one that counts.")
    notes: list[str] = Field(description="What a reader of these figures must know.")

    @property
    def headline(self) -> Abundance:
        """All animals, or the most found label in a survey without animals, as of burrows."""
        is_of_other_things = not self.all.found and self.labels and self.labels[0].found
        return self.labels[0] if is_of_other_things else self.all


class ReportFormat(StrEnum):
    HTML = "html"
    CSV = "csv"  # a zip of the tables
    DWCA = "dwca"
    GEOJSON = "geojson"
