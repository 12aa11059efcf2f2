"""Accepting a detector's surest candidates in bulk, after a check of a random sample."""

from datetime import datetime
from enum import StrEnum

from pydantic import Field

from benthoscope.api.fields import MAX_PATCHES, Id, Record, Request
from benthoscope.api.review import Author, Region


class CheckState(StrEnum):
    """In the order in which a check can pass through them."""

    OPEN = "open"
    CLOSED = "closed"  # it has ended, and nothing was accepted
    ACCEPTING = "accepting"
    ACCEPTED = "accepted"
    TAKING_BACK = "taking_back"
    TAKEN_BACK = "taken_back"


class NewBulkCheck(Request):
    label_id: Id | None = Field(
        default=None, description="The predicted label to check. By default, the status's."
    )
    precision: float = Field(
        default=0.95, ge=0.8, le=0.99, description="The least share that must be right."
    )
    confidence: float = Field(
        default=0.95, ge=0.8, le=0.999, description="With which that precision must hold."
    )


class BulkCheck(Record):
    id: int
    job_id: int | None = Field(description="Null once the job is deleted.")
    round: int
    state: CheckState
    created_at: datetime
    detector: Author = Field(description="In whose name the candidates are accepted.")
    label_id: int | None = Field(
        default=None, description="The predicted label that it covers. Null if it covers all."
    )
    precision: float
    confidence: float
    seed: int
    sampled: int = Field(
        description="Answered candidates of the random sample. Once the check has accepted, only "
        "those as far down as it went."
    )
    wrong: int = Field(description="Those of them that were not accepted as they were predicted.")
    is_sample_done: bool = Field(description="No page is left, since more would not help.")
    count: int = Field(
        description="While it is open, how many animals could be accepted now. Later, how many "
        "were. A track is one, however many sightings it has."
    )
    precision_bound: float | None = Field(
        description="At least this share of `count` is right, with the check's confidence."
    )
    standing: int = Field(description="Those of `count` whose accept in bulk still stands.")


class BulkStatus(Record):
    """Where a job stands with confirming in bulk."""

    label_id: int | None = Field(default=None, description="The label of a new check.")
    candidates: int = Field(description="Waiting candidates that a new check could cover.")
    obstacle: str | None = Field(description="Why no check can be started now.")
    is_offered: bool = Field(description="A new check would probably save hundreds of looks.")
    checks: list[BulkCheck] = Field(
        description="The job's, and those of the volume's deleted jobs, oldest first."
    )


class SampleRequest(Request):
    limit: int = Field(default=60, ge=1, le=MAX_PATCHES)


class SamplePage(Record):
    items: list[Region] = Field(
        description="Empty once the sample is done. Their `annotations` include better candidates "
        "that may be accepted, so reject a region whose animal has one of those circles."
    )
    is_second_look: bool = Field(description="These were rejected once, perhaps by a slip.")
