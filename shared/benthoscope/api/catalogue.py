"""Volumes, images, labels, agents and models."""

from datetime import datetime
from enum import StrEnum
from typing import Literal

from pydantic import Field

from benthoscope.api.fields import Name, PathText, Record, Request
from benthoscope.api.jobs import Task
from benthoscope.errors import InvalidInputError
from benthoscope.geometry.circles import Circle
from benthoscope.model_folder import Manifest


class NewVolume(Request):
    name: Name
    folder: PathText | None = Field(
        default=None,
        description="A folder on the server, under an allowed root. Leave out to upload.",
    )


class Volume(Record):
    id: int
    name: str
    folder: str | None
    created_at: datetime
    image_count: int
    skipped_count: int
    task: Task | None = Field(description="The reading of the folder.")


class Image(Record):
    id: int
    volume_id: int
    filename: str
    width: int
    height: int
    sha256: str

    def check_holds(self, circle: Circle) -> None:
        """A circle may reach over the edge, as animals do, but its centre may not."""
        size = f"{self.filename}, which is {self.width} x {self.height} px"
        if not (0 <= circle.x <= self.width and 0 <= circle.y <= self.height):
            raise InvalidInputError(
                f"The circle at ({circle.x:g}, {circle.y:g}) lies outside {size}"
            )
        if circle.r > max(self.width, self.height):
            raise InvalidInputError(f"A radius of {circle.r:g} px is larger than {size}")


class SkippedFile(Record):
    filename: str
    reason: str


class Upload(Record):
    """Exactly one of the two is set."""

    image: Image | None = None
    skipped: SkippedFile | None = None


class NewLabel(Request):
    name: Name


class Label(Record):
    id: int
    name: str


class AgentKind(StrEnum):
    PERSON = "person"
    MODEL = "model"
    PROGRAM = "program"


class NewAgent(Request):
    name: Name
    kind: Literal[AgentKind.MODEL, AgentKind.PROGRAM] = AgentKind.PROGRAM


class Agent(Record):
    id: int
    name: str
    kind: AgentKind


class Model(Record):
    id: int
    job_id: int | None = Field(description="Null for an uploaded model.")
    created_at: datetime
    manifest: Manifest
