"""Editing the label tree, its levels, and WoRMS."""

from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from benthoscope.api.fields import Id, Name, Record, Request
from benthoscope.labels.taxonomy import LabelKind

MAX_DESCRIPTION = 2000
MAX_EXAMPLES = 12  # of one label

Colour = Annotated[str, StringConstraints(pattern=r"^[0-9a-fA-F]{6}$")]
Description = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=MAX_DESCRIPTION, pattern=r"^[^\x00]*$")
]


class LabelFields(Request):
    name: Name | None = Field(default=None, description="The old one becomes a synonym.")
    parent_id: Id | None = None
    rank: Name | None = None
    aphia_id: Id | None = None
    kind: LabelKind | None = None
    group_ids: list[Id] | None = Field(default=None, max_length=50)
    colour: Colour | None = Field(default=None, description="Six hex digits.")
    description: Description | None = Field(default=None, description="How to recognise it.")


class LabelChange(LabelFields):
    """A change to a label. Fields that are left out stay, and null removes a value."""

    was: LabelFields | None = Field(
        default=None,
        description="The values that you saw. If someone has changed one since, nothing is saved.",
    )


class KindsChange(Request):
    label_ids: list[Id] = Field(max_length=10_000)
    kind: LabelKind | None = Field(description="Null: each has that of its nearest ancestor.")


class NewSynonym(Request):
    name: Name
    merge: bool = Field(default=False, description="Allow it to be another label's name.")


class LabelDeletion(Record):
    """What deleting a label or a synonym would do."""

    annotations: int = Field(description="How many would change. Send it as `allow_loss`.")
    consequences: list[str]
    obstacle: str | None = Field(description="Why it cannot be deleted now, if it cannot.")


class LevelEntry(Record):
    name: str
    kind: Literal["object", "rank", "grouping"]


class Levels(Record):
    items: list[LevelEntry]
    limit: str | None = Field(description="The finest level at which you may give labels.")


class ImportedLabels(Record):
    labels: int
    notes: list[str]


class Taxon(Record):
    aphia_id: int
    name: str
    authority: str | None
    rank: str | None
    status: str | None
    valid_name: str | None
    classification: list[str] = Field(description="From its kingdom down to its family.")


class Taxa(Record):
    items: list[Taxon]


class NewTaxon(Request):
    aphia_id: Id = Field(description="A synonym's stands for the accepted taxon.")
    label_id: Id | None = Field(default=None, description="A label that is this taxon.")


class UnstatedKinds(Record):
    label_ids: list[int] = Field(description="The labels in use of which nobody has said the kind.")


class WormsRecord(Record):
    """An AphiaID's scientific name and classification in WoRMS."""

    aphia_id: int
    name: str
    rank: str | None = None
    kingdom: str | None = None
    classification: list[int] = Field(
        default=[], description="The AphiaIDs from the root down to the accepted taxon."
    )

    def is_related_to(self, other: "WormsRecord") -> bool:
        """Return whether one taxon is or contains the other. An unknown classification may be."""
        ours, theirs = self.classification, other.classification
        return not (ours and theirs) or ours[-1] in theirs or theirs[-1] in ours
