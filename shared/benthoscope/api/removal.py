"""What deleting a job, an image or a project would take with it."""

from pydantic import Field

from benthoscope.api.fields import Record


class Deletion(Record):
    obstacle: str | None = Field(description="Why it cannot be deleted just now, if it cannot.")


class JobDeletion(Deletion):
    """Annotations, all other answers, and the job's detectors stay."""

    unanswered_regions: int = Field(description="Those that no other job has found too.")
    triages: int
    reviewed_images: int = Field(description="Those in its searches whose review is finished.")
    is_working: bool


class ImageDeletion(Deletion):
    annotations: int
    labelled_points: int = Field(default=0, description="The sample points that people labelled.")
    is_audited: bool = Field(description="Whether it has been marked in an audit.")
    is_read_in_place: bool = Field(description="If so, its file stays where it is.")


class ProjectDeletion(Deletion):
    volumes: int
    images: int
    annotations: int
    labels: int
    models: int
    members: int
