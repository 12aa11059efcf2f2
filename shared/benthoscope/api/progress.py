"""How far a review has come, and what it has cost."""

from enum import StrEnum

from pydantic import Field

from benthoscope.api.fields import Record


class Advice(StrEnum):
    TOO_FEW = "too_few"
    KEEP_GOING = "keep_going"  # accepts still come quickly
    TRAIN = "train"
    ENOUGH_ROUNDS = "enough_rounds"  # this round added too little for another to be worth it
    # Only a continuous review gives these three. Its other advice is `keep_going`.
    WAIT = "wait"  # nothing is worth a look until the machine has done its present work
    AIM_REACHED = "aim_reached"
    DRIED_UP = "dried_up"  # the aim is not reached, but hardly an animal is left in the queue


class ShareFound(Record):
    """A rough estimate of the share of the volume's animals that is annotated."""

    share: float
    low: float
    high: float


class LabelProgress(Record):
    label_id: int | None = Field(description="Null for annotations without a label.")
    found: int
    share_found: float | None = Field(
        description="Null if it has too few examples, or the detector confuses it with others."
    )
    has_few_examples: bool = Field(description="The detector cannot learn it well from so few.")
    likely_left: int = Field(description="Unanswered candidates for it that are worth a look.")


class ReviewProgress(Record):
    """Your own progress through a job's queue."""

    total: int
    remaining: int
    recent_answers: int = Field(description="How many of your latest answers the hit rate covers.")
    recent_hit_rate: float | None
    accepts: int = Field(description="Annotations added since this stage or round began.")
    next_answers: int
    expected_accepts: int | None = Field(description="Among `next_answers`, by the trend so far.")
    advice: Advice
    found: int = Field(default=0, description="The volume's annotations.")
    share_found: ShareFound | None = Field(
        default=None,
        description="Only in a continuous review, once enough of a detector's candidates are "
        "answered.",
    )
    labels: list[LabelProgress] = Field(default=[], description="Only in a continuous review.")
    to_fit: int = Field(default=0, description="How many circles a continuous review asks for.")


class SecondsRange(Record):
    low: int
    high: int


class Effort(Record):
    """A job's counts, and the time that they stand for at the paces in the MAIA paper."""

    images: int
    proposal_views: int
    corrections: int = Field(description="Circles that were drawn, corrected or confirmed.")
    candidate_views: int
    modelled_seconds: SecondsRange = Field(description="At the paper's fastest and slowest pace.")
    modelled_seconds_by_hand: int = Field(description="The paper's, for as many images.")
    modelled_seconds_maia: int = Field(description="The paper's, for as many images.")
