"""Regions, the review queue, verdicts and annotations."""

from datetime import datetime
from enum import IntEnum, StrEnum
from typing import Annotated, Self

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from benthoscope.api.catalogue import AgentKind
from benthoscope.api.fields import MAX_BATCH, MAX_PAGE, MAX_PATCHES, Id, Name, Record, Request
from benthoscope.api.geometry import Geometry
from benthoscope.geometry.shapes import Shape

MAX_NOTE = 2000
MAX_TAGS = 32  # in one change

Note = Annotated[
    str,
    StringConstraints(
        strip_whitespace=True, max_length=MAX_NOTE, pattern=r"^[^\x00-\x08\x0b\x0c\x0e-\x1f\x7f]*$"
    ),
    AfterValidator(lambda text: text.replace("\r\n", "\n").replace("\r", "\n")),
]


class ReviewStage(IntEnum):
    PROPOSALS = 2
    CANDIDATES = 4


class Status(StrEnum):
    UNREVIEWED = "unreviewed"
    ACCEPTED = "accepted"
    REJECTED = "rejected"
    UNSURE = "unsure"
    DISPUTED = "disputed"
    MERGED = "merged"  # accepted, but another region stands for its animal


class Decision(StrEnum):
    ACCEPT = "accept"
    REJECT = "reject"
    UNSURE = "unsure"
    CLEAR = "clear"  # takes back the author's verdict and corrections


class RejectKind(StrEnum):
    BACKGROUND = "background"
    DUPLICATE = "duplicate"
    NOT_TARGET = "not_target"
    LEFT_ON_PAGE = "left_on_page"


class Origin(StrEnum):
    """How a verdict came to be stored."""

    REVIEW = "review"  # its author sent it, from the app or a program
    IMPORT = "import"  # it was read from a file, or pulled from another server
    TRIAGE = "triage"  # it is a part of a triage's result
    BULK = "bulk"  # a detector's candidate was accepted unseen, after a check of a sample
    TRACK = "track"  # its author gave it on another sighting of the same animal


class OutlineSource(StrEnum):
    """Where a polygon came from."""

    DRAWN = "drawn"
    CONFIRMED = "confirmed"  # a model made it, and a person has agreed to it
    AUTOMATIC = "automatic"  # a model made it, and nobody has checked it


class OutlineState(StrEnum):
    """What has been decided about an automatic outline."""

    AUTOMATIC = "automatic"  # nothing yet, or the decision was taken back
    CONFIRMED = "confirmed"
    REFUSED = "refused"  # the annotation has its earlier shape


class Size(Record):
    """The size of an outline on the seabed."""

    length_cm: float = Field(description="The longest distance across it.")
    width_cm: float = Field(description="The narrowest gap that it would pass through.")
    area_cm2: float
    is_cut_off: bool = Field(
        description="It reaches the image's edge, so the animal may be larger."
    )


class Circle(Request):
    """A circle in pixels of the image as stored, with the origin at the top left."""

    x: float
    y: float
    r: float = Field(ge=0.5)


class Square(Record):
    """What a patch shows of its image: the centre and the side, in image pixels."""

    x: float
    y: float
    side: float


class Answer(Record):
    """What an agent's verdicts on a region now say."""

    decision: Decision
    label_ids: list[int]
    reject_kind: RejectKind | None
    circle: Circle | None
    geometry: Geometry | None = Field(default=None, description="What `circle` stands for.")
    level: str | None = None


class Opinion(Record):
    """What one agent now says of a region."""

    agent_id: int
    name: str
    kind: AgentKind
    decision: Decision
    label_ids: list[int]
    reject_kind: RejectKind | None
    created_at: datetime
    counts: bool = Field(description="False if it has given way to another's.")
    overrules: bool = Field(description="It is an admin's ruling against others.")
    gives_way: bool = Field(description="To any person who disagrees, as an import's does.")
    via_track: bool = Field(default=False, description="It was given on another sighting.")


class PatchAnnotation(Record):
    """An annotation that lies in another region's patch, or just beyond its edge."""

    region_id: int
    x: float
    y: float
    r: float
    label_ids: list[int]


class Region(Record):
    id: int
    volume_id: int
    image_id: int
    filename: str
    image_width: int
    image_height: int
    x: float
    y: float
    r: float
    geometry: Geometry = Field(description="Its shape as it is now. x, y and r are its circle.")
    outline: list[float] | None = Field(
        description="A polygon to draw, as x, y, x, y, ...: its shape's, or else a detector's."
    )
    patch: Square
    status: Status
    label_ids: list[int] = Field(description="Without tags.")
    tag_ids: list[int] = Field(default=[])
    note: str | None = None
    outline_source: OutlineSource | None = Field(
        default=None, description="Null unless `geometry` is a polygon."
    )
    outline_doubt: float | None = Field(
        default=None, description="From 0 to 1, if the segmenter gave it its present shape."
    )
    earlier_geometry: Geometry | None = Field(
        default=None, description="The shape that comes back if its outline is refused."
    )
    size: Size | None = Field(
        default=None, description="Null without a polygon or a scale, and in a job's lists."
    )
    own: Answer | None = Field(description="Your own answer, from which an undo can be made.")
    added_by_key: str | None = Field(description="If you added it: the key of that verdict.")
    score: float | None = Field(description="The listed stage's, or else the latest detector's.")
    predicted_label_id: int | None
    track: str | None = Field(default=None, description="The name that its sightings share.")
    track_length: int = Field(default=1, description="Its animal's sightings, itself included.")
    via_track: bool = Field(
        default=False, description="Its answer was given on another sighting of its track."
    )
    opinions: list[Opinion] = Field(default=[], description="Who says what, oldest first.")
    annotations: list[PatchAnnotation] = Field(
        default=[], description="The other annotations in its patch, or just beyond the edge."
    )
    on_annotation: bool = Field(
        default=False,
        description="It lies on an animal that is annotated already, so no queue offers it.",
    )
    merged_count: int = Field(default=0, description="How many circles were merged into it.")
    in_bulk: bool = Field(
        default=False, description="A detector's, accepted in bulk. Nobody has answered it."
    )


class Patch(Record):
    region_id: int
    jpeg: str | None = Field(description="In base64. Null if its image cannot be read any more.")


class PatchRequest(Request):
    region_ids: list[Id] = Field(max_length=MAX_PATCHES)
    boost: bool = Field(default=False, description="Raise the contrast, for faint animals.")


class Patches(Record):
    items: list[Patch]


class QueueRequest(Request):
    stage: ReviewStage | None = Field(
        default=None, description="Default: candidates if the job has a detector, else proposals."
    )
    label_id: Id | None = Field(
        default=None, description="Only candidates with this predicted label, best scored first."
    )
    limit: int = Field(default=50, ge=1, le=MAX_PAGE)
    unusual_share: float = Field(
        default=0.1,
        ge=0,
        le=1,
        description="The part of the page for what is unlike anything seen.",
    )
    holding: list[Id] = Field(
        default=[],
        max_length=2 * MAX_PAGE,
        description="Regions that you have but have not answered yet.",
    )


class QueuePage(Record):
    items: list[Region] = Field(
        description="One that has your `own` answer is a reject that is back for a second look."
    )
    remaining: int = Field(description="Unanswered regions beyond this page and those held.")
    unusual_ids: list[int] = Field(description="On the page for being unlike anything seen yet.")
    round: int = Field(default=0, description="Whose candidates these are. 0 for proposals.")


class RadiiRequest(Request):
    region_ids: list[Id] = Field(max_length=MAX_PATCHES)


class Radii(Record):
    by_region_id: dict[int, float] = Field(description="Without those that have no suggestion.")


class LabelCount(Record):
    label_id: int | None = Field(description="Null for accepts without a label.")
    count: int


class Tally(Record):
    """A volume's regions by what their verdicts add up to."""

    accepted: int
    unrefined: int = Field(description="Accepts whose circle nobody has confirmed or corrected.")
    unsure: int
    disputed: int
    labels: list[LabelCount]
    tags: list[LabelCount] = Field(default=[], description="The annotations that have each tag.")
    notes: int = Field(default=0, description="Annotations that have a note.")
    automatic_outlines: int = Field(default=0, description="Those that nobody has checked.")
    to_outline: int = Field(
        default=0, description="Points, circles and boxes that the segmenter has not tried yet."
    )
    in_bulk: int = Field(default=0, description="Accepts that are a detector's, made in bulk.")
    tracks: int = Field(
        default=0,
        description="The accepts, with each track counted once. The summary counts the animals.",
    )
    via_track: int = Field(default=0, description="Accepts that were given on another sighting.")


class DescriptionChange(Request):
    """A change to a region's tags or note. Sending it again changes nothing."""

    region_id: Id | None = None
    region_key: Name | None = Field(
        default=None, description="In place of region_id: the key of your verdict that added it."
    )
    add_tag_ids: list[Id] = Field(default=[], max_length=MAX_TAGS)
    add_tag_names: list[Name] = Field(
        default=[], max_length=MAX_TAGS, description="A tag is created for each name that is new."
    )
    remove_tag_ids: list[Id] = Field(default=[], max_length=MAX_TAGS)
    note: Note | None = Field(
        default=None, description="Null leaves it, and empty text removes it."
    )
    expected_note: Note | None = Field(
        default=None,
        description="Write `note` only in place of this one. Empty text stands for no note.",
    )

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.region_id is None) == (self.region_key is None):
            raise ValueError("give one of region_id and region_key")
        if {*self.add_tag_ids} & {*self.remove_tag_ids}:
            raise ValueError("a tag cannot be both added and removed")
        if self.expected_note is not None and self.note is None:
            raise ValueError("expected_note needs a note")
        return self


class DescriptionBatch(Request):
    """Stored in order, whole or not at all."""

    changes: list[DescriptionChange] = Field(max_length=MAX_BATCH)


class OutlineDecision(Request):
    region_ids: list[Id] = Field(max_length=MAX_BATCH)
    state: OutlineState
    expected_state: OutlineState | None = Field(
        default=None, description="Decide only on the outlines that are in this state."
    )


class ChangedRegions(Record):
    items: list[Region] = Field(description="Each region that was named, once, as it is now.")
    overtaken_ids: list[int] = Field(
        default=[],
        description="Those whose note or outline stays, being neither as expected nor as wanted.",
    )


class NewVerdict(Request):
    key: Name = Field(
        description="Your own unique name for this verdict. Sending it again changes nothing."
    )
    region_id: Id | None = None
    region_key: Name | None = Field(
        default=None, description="In place of region_id: the key of your verdict that added it."
    )
    image_id: Id | None = Field(
        default=None, description="In place of region_id: add a region at `circle` or `geometry`."
    )
    decision: Decision
    label_ids: list[Id] = Field(default=[], max_length=16)
    reject_kind: RejectKind | None = None
    circle: Circle | None = Field(
        default=None,
        description="The corrected circle. A region of another shape is moved and scaled with it. "
        "A point stays a point if it is only moved, and otherwise becomes this circle.",
    )
    geometry: Geometry | None = Field(
        default=None,
        description="The corrected shape, which may be of any kind. Its circle is derived from it, "
        "unless `circle` is given too, as when an earlier answer is restored.",
    )
    traced: bool = Field(
        default=False, description="`geometry` is an outline that the segmenter gave you."
    )
    level: Name | None = Field(
        default=None, description="At which you saw labels. A finer imported one then stands."
    )
    overrule: bool | None = Field(
        default=None,
        description="Whether others' verdicts give way to it. By default they do if you are an "
        "admin and the region would otherwise be disputed. True also replaces finer labels.",
    )
    unless_answered_since: Name | None = Field(
        default=None,
        description="The key of an earlier verdict of yours on the region. If somebody else has "
        "accepted, rejected or reshaped it since, this one is left out, also from the reply.",
    )

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if [self.region_id, self.region_key, self.image_id].count(None) != 2:
            raise ValueError("give one of region_id, region_key, or image_id with a circle")
        if self.image_id is not None and not (self.circle or self.geometry):
            raise ValueError("a new region needs a circle or a geometry")
        if self.label_ids and self.decision != Decision.ACCEPT:
            raise ValueError("only an accept takes labels")
        if self.reject_kind and self.decision != Decision.REJECT:
            raise ValueError("only a reject takes a reject_kind")
        if (self.circle or self.geometry) and self.decision == Decision.CLEAR:
            raise ValueError("clear takes no circle or geometry")
        if self.traced and not self.geometry:
            raise ValueError("traced needs a geometry")
        return self


class VerdictBatch(Request):
    """Stored whole or not at all."""

    verdicts: list[NewVerdict] = Field(max_length=MAX_BATCH)
    job_id: Id | None = Field(default=None, description="The job in whose review they were given.")
    allow_loss: int | None = Field(
        default=None,
        ge=0,
        description="How many annotations may become disputed by it. If more would, nothing is "
        "stored, and the error says how many. Default: any number.",
    )


class Verdict(Record):
    id: int
    key: str
    region_id: int
    agent_id: int
    decision: Decision
    label_ids: list[int]
    reject_kind: RejectKind | None
    circle: Circle | None
    geometry: Geometry | None = Field(default=None, description="What `circle` stands for.")
    origin: Origin = Origin.REVIEW
    confidence: float | None = Field(default=None, description="Of the triage that it came from.")
    overrules: bool = Field(default=False, description="It is an admin's ruling against others.")
    created_at: datetime


class RegionOutcome(Record):
    """What all verdicts on a region add up to."""

    region_id: int
    status: Status
    label_ids: list[int]
    opinions: list[Opinion]
    took_effect: bool = Field(description="Whether the region now is what you have said.")


class StoredVerdicts(Record):
    items: list[Verdict]
    outcomes: list[RegionOutcome] = Field(
        default=[], description="For each region that others have answered too."
    )


class Author(Record):
    name: str
    kind: AgentKind


class Annotation(Record):
    """An accepted region."""

    region_id: int
    image_id: int
    filename: str
    x: float
    y: float
    r: float
    geometry: Geometry = Field(description="Its shape as it is now. x, y and r are its circle.")
    shape: Shape = Field(default=Shape.CIRCLE, description="That of `geometry`.")
    outline: list[float] | None = Field(description="The shape's, or in a circle a detector's.")
    outline_source: OutlineSource | None = Field(default=None, description="Of a polygon.")
    size: Size | None = Field(default=None, description="Null without a polygon or a scale.")
    labels: list[str]
    tags: list[str] = Field(default=[])
    note: str | None = None
    score: float | None = Field(description="The latest detector's, if one has found it.")
    authors: list[Author]
    triage_confidence: float | None = Field(default=None, description="If a triage accepted it.")
    track: str | None = Field(default=None, description="The name that its sightings share.")
    via_track: bool = Field(default=False, description="It was accepted on another sighting.")
