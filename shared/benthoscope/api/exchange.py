"""Annotation files, other servers and project archives."""

from datetime import datetime
from enum import StrEnum
from typing import Annotated

from pydantic import ConfigDict, Field, StringConstraints

from benthoscope.api.fields import Id, PathText, Record, Request

NOTES_HEADER = "Benthoscope-Notes"
_Credential = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500, pattern="^[!-~]*$")
]


class Format(StrEnum):
    """The formats that can be written."""

    CSV = "csv"
    COCO = "coco"
    YOLO = "yolo"
    VOC = "voc"
    VIAME = "viame"
    MOT = "mot"
    BIIGLE = "biigle"
    BIIGLE_LABELS = "biigle-labels"
    IFDO = "ifdo"
    FATHOMNET = "fathomnet"
    IMAGE_LABELS = "image-labels"
    LABELS = "labels"
    CORALNET = "coralnet"
    CORALNET_UPLOAD = "coralnet-upload"
    CORALNET_COVER = "coralnet-cover"
    CPCE = "cpce"


class Content(StrEnum):
    """What a format is mainly for."""

    ANNOTATIONS = "annotations"
    IMAGE_LABELS = "image_labels"
    LABEL_TREE = "label_tree"
    SAMPLE_POINTS = "sample_points"
    COVER = "cover"

    @property
    def is_of_a_survey(self) -> bool:
        """Whether it is written from the sample points of a cover survey."""
        return self in (Content.SAMPLE_POINTS, Content.COVER)


class ExportFormat(Record):
    format: Format
    title: str
    description: str
    ending: str = Field(description='For a file\'s name, such as "biigle.csv".')
    content: Content
    needs_image_urls: bool = Field(description="Give `base_url` unless the images have URLs.")
    needs_cpce_paths: bool = Field(
        default=False,
        description="Give `cpce_images` and `cpce_codes` unless the points came from CPCe.",
    )


class ExportFormats(Record):
    items: list[ExportFormat]


class ImportFormat(Record):
    name: str = Field(description="For the parameter `from`.")
    title: str


class ImportFormats(Record):
    items: list[ImportFormat]


class Searched(StrEnum):
    """Which images the authors of an import searched completely."""

    ALL = "all"  # so those without annotations are empty
    LISTED = "listed"  # only those that it names
    NONE = "none"  # its annotations are only examples


class Import(Record):
    """A file of annotations that was imported into a volume, or a pull from another server."""

    id: int
    name: str
    created_at: datetime
    images: int = Field(description="That the volume, or the chosen subfolder, had at the time.")
    listed: int = Field(description="How many of those it names.")
    searched: Searched | None = Field(description="While it is null, the import gives no density.")
    is_finished: bool = Field(
        default=True,
        description="False while it runs, and after it has failed or been cancelled. "
        "Until it is finished, the volume has no density.",
    )
    task_id: int | None = Field(default=None, description="The task that can finish it, if any.")


class ImportAnswer(Request):
    searched: Searched


class ImportedPoints(Record):
    """What a file, or a pull, has added to a cover survey."""

    survey_id: int
    survey_name: str
    added: int = Field(description="Sample points that are new.")
    known: int = Field(description="Sample points that the survey had already.")
    by_people: int = Field(description="Of all those, the points with a person's label.")
    by_machines: int = Field(description="Of all those, the points with only a machine's label.")
    artefacts: list[str] = Field(description="Their labels that leave the denominator.")


class Imported(Record):
    """What a file has added to a volume."""

    images: int = Field(description="How many of the images that it names are in the volume.")
    with_metadata: int
    added: int = Field(description="Annotations that are new.")
    known: int = Field(description="Annotations of places that were annotated already.")
    labels: int
    image_labels: int = Field(default=0, description="Labels of whole images.")
    unmatched: list[str] = Field(description="Its images or videos that are not in the volume.")
    notes: list[str]
    import_id: int | None = Field(default=None, description="Null for metadata or labels alone.")
    searched: Searched | None = Field(default=None, description="Null if it is not known yet.")
    navigation_log_id: int | None = Field(
        default=None,
        description="If the file is a navigation log, which is kept until it is applied.",
    )
    sample_points: ImportedPoints | None = Field(
        default=None, description="If it has any. They are never among the annotations."
    )


class System(StrEnum):
    BIIGLE = "biigle"
    SQUIDLE = "squidle"


class Remote(Record):
    """A survey on another server."""

    system: System
    url: PathText
    id: Id = Field(description="Of a BIIGLE volume, or of a SQUIDLE+ media collection.")
    annotation_set_id: Id | None = Field(
        default=None, description="SQUIDLE+: a pull reads only this set; a push suggests to it."
    )
    tiles_url: PathText | None = Field(
        default=None, description="BIIGLE: where large images' tiles are, if not /storage/tiles."
    )


class Connection(Request, Remote):
    # FastAPI warns of a request's body whose validator is not built yet.
    model_config = ConfigDict(defer_build=False)

    email: _Credential | None = Field(default=None, description="BIIGLE: the account's.")
    token: _Credential = Field(repr=False, json_schema_extra={"writeOnly": True})

    def without_secrets(self) -> Remote:
        return Remote.model_validate(self.model_dump() | {"url": self.url.rstrip("/")})


class Push(Request):
    connection: Connection
    labels: dict[str, Id | None] = Field(
        default={}, description="The other server's id for a label's name. Null leaves it out."
    )
    everything: bool = Field(
        default=False, description="Also what no person has accepted here, such as imports."
    )
    survey_id: Id | None = Field(
        default=None,
        description="SQUIDLE+: a cover survey whose points the set lacks. All of them are added "
        "as sample points. Labels on the set's own sample points are sent without this.",
    )


class RemoteLabel(Record):
    id: int
    path: str


class PlannedLabel(Record):
    name: str = Field(description="Empty for annotations without a label.")
    count: int
    remote: RemoteLabel | None
    left_out: bool


class Plan(Record):
    """What a push would do. It is refused while a label is neither mapped nor left out."""

    target: str
    new: int = Field(description="Annotations to create.")
    relabelled: int = Field(description="Annotations that are there, and gain a label.")
    moved: int = Field(
        default=0,
        description="Pushed annotations whose shape or key frames have changed since.",
    )
    already_there: int
    new_points: int = Field(default=0, description="Sample points to create.")
    labelled_points: int = Field(
        default=0, description="Sample points that are there, and gain a label."
    )
    labels: list[PlannedLabel]
    remote_labels: list[RemoteLabel]
    notes: list[str]

    @property
    def unmapped(self) -> list[str]:
        return [label.name for label in self.labels if not label.remote and not label.left_out]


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
    """What importing an archive has done."""

    volume_ids: list[int] = Field(description="Of the volumes that are new here.")
    merged_volume_ids: list[int] = Field(
        default=[], description="Of those that were here already, and have been brought up to date."
    )
    missing: list[MissingFile] = Field(
        default=[], description="The files that are neither in the archive nor here."
    )
    notes: list[str] = Field(description="What was added, and what could not be merged.")
