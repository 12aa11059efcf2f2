"""Classifiers, their suggestions, splitting a label, and labels of whole images."""

from datetime import datetime
from enum import StrEnum

from pydantic import Field

from benthoscope.api.fields import (
    MAX_BATCH,
    MAX_INT32,
    MAX_PAGE,
    MAX_PATCHES,
    Id,
    Level,
    Record,
    Request,
)
from benthoscope.api.jobs import Task
from benthoscope.api.review import LabelCount, Region
from benthoscope.models.classifier_folder import ClassifierManifest


class Classifier(Record):
    id: int
    created_at: datetime
    manifest: ClassifierManifest


class Scope(StrEnum):
    """Which regions get suggestions. Each scope includes those before it, but never rejects."""

    NONE = "none"
    ANNOTATIONS = "annotations"  # with those that are unsure or disputed
    CANDIDATES = "candidates"
    PROPOSALS = "proposals"


class Learning(Request):
    whole_images: bool = Field(
        default=False, description="Learn which labels an image has: its own, and its annotations'."
    )
    level: Level = None
    per_class: int | None = Field(default=None, ge=2, le=MAX_INT32, description="Random examples.")
    paper: bool = Field(default=False, description="ResNet-50 for regions too, as FathomNet did.")
    seed: int = Field(default=0, ge=0, le=MAX_INT32)
    scope: Scope = Scope.CANDIDATES


class Applying(Request):
    classifier_id: Id
    scope: Scope = Scope.CANDIDATES


class Naming(Record):
    task: Task | None = Field(description="The latest training, applying or preparing of a split.")
    classifier_id: int | None = Field(description="The latest that has named its regions.")


class Choice(Record):
    label_id: int
    confidence: float


class Suggestion(Record):
    region_id: int
    choices: list[Choice] = Field(description="The three likeliest labels.")
    suggested: Choice = Field(description="The likeliest, or if that is in doubt an ancestor.")
    is_unknown: bool = Field(description="It looks like none of the classifier's examples.")


class SuggestionRequest(Request):
    region_ids: list[Id] = Field(max_length=MAX_BATCH)
    level: Level = None


class Suggestions(Record):
    items: list[Suggestion] = Field(description="Without the regions that have none.")


class SplitLabel(Request):
    label_id: Id = Field(description="The coarse label.")


class SplitRequest(SplitLabel):
    as_label_id: Id | None = Field(
        default=None,
        description="Those sorted into this label, surest first. Null: all, least sure first.",
    )
    limit: int = Field(default=50, ge=1, le=MAX_PATCHES)
    holding: list[Id] = Field(default=[], max_length=10 * MAX_PAGE, description="To leave out.")


class Sorted(Record):
    region: Region
    choices: list[Choice] = Field(description="Empty until two finer labels have examples.")


class Split(Record):
    examples: list[LabelCount] = Field(description="For each label one step finer.")
    sorted: list[LabelCount] = Field(description="How the rest would be shared among them.")
    remaining: int = Field(description="Annotations that still have only the coarse label.")
    undescribed: int = Field(description="Annotations that cannot be used before it is prepared.")
    items: list[Sorted]


class ImageLabels(Record):
    image_id: int
    filename: str
    label_ids: list[int] = Field(description="Everyone's.")
    own_label_ids: list[int]
    choices: list[Choice] = Field(description="A classifier's: three, and any others above 0.5.")
