"""Collaborative triage."""

from datetime import datetime
from enum import StrEnum
from typing import Annotated, Self

from pydantic import Field, model_validator

from benthoscope.api.catalogue import Agent
from benthoscope.api.fields import MAX_BATCH, MAX_PATCHES, Id, Record, Request
from benthoscope.api.review import Circle, PatchAnnotation, Square

MAX_ITEMS, MAX_LABELS, MAX_PARTICIPANTS = 100_000, 50, 100


class Ensemble(StrEnum):
    """The mix of simulated agents in a simulated triage."""

    CV = "cv"
    MIXED = "mixed"
    HUMAN = "human"


class Policy(StrEnum):
    NAIVE = "naive"
    GAP_2 = "gap-2"
    GAP_3 = "gap-3"
    GAP_4 = "gap-4"
    DEFAULT = "default"


class Subject(StrEnum):
    PROPOSALS = "proposals"
    CANDIDATES = "candidates"
    IMAGES = "images"


class Manner(StrEnum):
    """How a person works. Her reliability is estimated separately for each manner."""

    CAREFUL = "careful"
    RAPID = "rapid"  # one picture after another at a set pace


class ItemState(StrEnum):
    OPEN = "open"
    SETTLED = "settled"
    DISPUTED = "disputed"
    RULED = "ruled"
    GOLD = "gold"  # judged before the triage, and asked only to measure the agents


Choice = Annotated[
    int, Field(ge=0, le=MAX_LABELS, description="An index into the triage's `choices`.")
]


class NewTriage(Request):
    subject: Subject
    job_id: Id | None = Field(default=None, description="Whose proposals or candidates.")
    label_ids: list[Id] = Field(
        default=[],
        max_length=MAX_LABELS,
        description="To choose among. Without any, the question is whether an animal is there.",
    )
    limit: int = Field(
        default=1000,
        ge=1,
        le=MAX_ITEMS,
        description="The best scored unreviewed regions, or the first images without such a label.",
    )
    policy: Policy = Policy.DEFAULT
    with_models: bool = Field(
        default=True, description="The detector and classifiers that have seen the items answer."
    )
    lease_s: float = Field(
        default=120, ge=1, le=86_400, description="An agent who is silent for so long has left."
    )

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.job_id is None) != (self.subject == Subject.IMAGES):
            raise ValueError("proposals and candidates need a job_id, and images take none")
        if self.subject == Subject.IMAGES and not self.label_ids:
            raise ValueError("images need a label to be sorted by")
        return self


class TriageChoice(Record):
    name: str
    label_id: int | None


class Triage(Record):
    id: int
    volume_id: int
    job_id: int | None
    subject: Subject
    policy: Policy
    choices: list[TriageChoice] = Field(
        description="The first one says that nothing of these is there."
    )
    item_count: int
    lease_s: float
    created_at: datetime
    finished_at: datetime | None


class StartedTriage(Triage):
    notes: list[str] = Field(description="Such as why no classifier takes part.")


class Participant(Record):
    """An agent in one manner.

    Her rates are estimates. They are null until she has answered an item whose answer is known, or
    which someone else has answered too.
    """

    agent: Agent
    manner: Manner
    is_present: bool
    answers: int
    seconds_per_answer: float | None
    reliability: float | None = Field(description="The mean of her sensitivities.")
    sensitivity: list[float] | None = Field(description="For each choice.")
    specificity: list[float] | None
    shares_vote: bool = Field(description="With a model that answers too much alike.")


class TriageProgress(Record):
    open: int
    settled: int
    disputed: int
    ruled: int
    unseen: int = Field(description="Settled, and answered by no person.")
    by_choice: list[int] = Field(description="The settled and ruled items.")
    participants: list[Participant]


class ShownItem(Record):
    """What a participant is shown. It reveals no scores and no answers of others."""

    id: int = Field(description="The item's.")
    image_id: int
    filename: str
    image_width: int
    image_height: int
    region_id: int | None = Field(description="Null for a whole image.")
    circle: Circle | None
    patch: Square | None
    annotations: list[PatchAnnotation] = Field(
        default=[], description="The other annotations that lie in the patch."
    )


class LeaseRequest(Request):
    manner: Manner = Manner.CAREFUL
    limit: int = Field(default=10, ge=1, le=MAX_PATCHES)


class Lease(Record):
    items: list[ShownItem] = Field(description="First those that you hold already.")
    expires_at: datetime = Field(description="Unless you lease or answer again before then.")
    open: int = Field(description="While any item is open, an empty lease means: ask again soon.")


class NewAnswer(Request):
    item_id: Id
    choice: Choice | None = Field(description="Null if you cannot tell.")
    seconds: float | None = Field(
        default=None, ge=0, description="It took. Default: by the time since your last request."
    )


class AnswerBatch(Request):
    manner: Manner = Manner.CAREFUL
    answers: list[NewAnswer] = Field(max_length=MAX_BATCH)
    keep_late: bool = Field(
        default=False,
        description="Store answers whose lease has run out too, unless the item has been ruled on. "
        "A triage that is over then gives `late` receipts, and no error.",
    )


class Outcome(StrEnum):
    STORED = "stored"
    DUPLICATE = "duplicate"
    LATE = "late"  # or never leased


class Receipt(Record):
    item_id: int
    outcome: Outcome
    message: str


class Receipts(Record):
    items: list[Receipt]


class GivenAnswer(Record):
    agent: Agent
    manner: Manner
    choice: int | None


class TriageItem(ShownItem):
    state: ItemState
    choice: int | None = Field(description="The joint result. Null without any answer.")
    confidence: float | None = Field(description="Its chance of being right.")
    is_seen: bool = Field(description="Whether a person has answered or ruled.")
    answers: list[GivenAnswer]
    ruled_by: Agent | None


class Ruling(Request):
    choice: Choice | None = Field(description="Null takes it back.")
