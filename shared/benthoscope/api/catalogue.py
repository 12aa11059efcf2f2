"""Volumes, images, labels, agents and models."""

from datetime import datetime
from enum import StrEnum
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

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


class Neighbours(Record):
    """An image's place among its volume's images, which are in the order of their names."""

    position: int
    previous_id: int | None
    next_id: int | None


class Folder(Record):
    """A folder on the server."""

    path: str | None = Field(description="Null for the list of allowed roots.")
    parent: str | None = Field(description="Null if that is not allowed.")
    subfolders: list[str]
    image_count: int = Field(description="Directly in it.")


_Share = Annotated[float, Field(ge=0, le=1)]


class NewZone(Request):
    """A rectangle in every image of a volume, in shares of the image's width and height."""

    left: _Share
    top: _Share
    right: _Share
    bottom: _Share

    @model_validator(mode="after")
    def _has_area(self) -> Self:
        if self.left >= self.right or self.top >= self.bottom:
            raise ValueError("left must be less than right, and top less than bottom")
        return self


class Zone(Record):
    id: int
    left: float
    top: float
    right: float
    bottom: float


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


class SignIn(Record):
    token: str
    agent: Agent
    project_key: str = Field(description="Tells this project from any other, on any server.")


class Ticket(Record):
    ticket: str


class Model(Record):
    id: int
    job_id: int | None = Field(description="Null for an uploaded model.")
    created_at: datetime
    manifest: Manifest


class ModelResult(Record):
    """A model's candidates against a volume's annotations. An unreviewed one counts as wrong."""

    model_id: int
    job_id: int
    trained_here: bool | None = Field(description="If so, it looks too good. Null if uploaded.")
    images: int
    annotations: int
    recall: float
    precision: float
    average_precision: float


class Comparison(Record):
    items: list[ModelResult]
