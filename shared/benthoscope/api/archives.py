"""Project archives."""

from enum import StrEnum

from pydantic import Field

from benthoscope.api.fields import Record


class FileKind(StrEnum):
    IMAGE = "image"
    TILES = "tiles"
    PATCHES = "patches"
    NOVELTY_MAP = "novelty_map"
    MODEL = "model"


class MissingFile(Record):
    kind: FileKind
    volume: str | None = Field(description="Null for a model, which belongs to the project.")
    name: str = Field(description="Of the image that it belongs to, or of the model.")
    reason: str


class ArchiveCheck(Record):
    """What an archive would lack. An archive that lacks something holds this as missing.json."""

    missing: list[MissingFile]
    notes: list[str] = Field(description="The same in a few sentences.")


class Restored(Record):
    """What an import has done."""

    volume_ids: list[int] = Field(description="Of the volumes that are new here.")
    merged_volume_ids: list[int] = Field(
        default=[], description="Of those that were here already, and have been brought up to date."
    )
    missing: list[MissingFile] = Field(
        default=[], description="The files that are neither in the archive nor here."
    )
    notes: list[str] = Field(description="What was added, and what could not be merged.")
