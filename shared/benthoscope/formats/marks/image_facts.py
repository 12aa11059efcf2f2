"""What is known of an image, beside its annotations."""

from dataclasses import dataclass, field
from typing import NamedTuple

from benthoscope.api.catalogue import Metadata
from benthoscope.errors import InvalidInputError
from benthoscope.geometry.orientation import NOT_TURNED
from benthoscope.metadata.attributes import Attributes, merged
from benthoscope.metadata.checks import Stated


class Tag(NamedTuple):
    """One author's label on a whole image."""

    label: str
    credit: str = ""


class VideoTime(NamedTuple):
    """Where in a video a frame is."""

    video: str  # empty if a file does not name it
    seconds: float
    rate: float | None = None  # of the frames that are numbered, in frames a second


class LabelledStretch(NamedTuple):
    """A label on every frame of a video between two times."""

    video: str
    start_s: float
    end_s: float
    tag: Tag


@dataclass
class ImageFacts:
    """What a file, or a volume, knows about an image."""

    size: tuple[int, int] | None = None  # width, height
    metadata: Metadata = field(default_factory=Metadata)
    url: str | None = None
    uuid: str | None = None
    sha256: str | None = None
    id: int | None = None
    orientation: int | None = None  # its EXIF tag, or `geometry.orientation.UNREAD`
    tags: tuple[Tag, ...] | None = None
    # Whether its annotations are all that it holds. None where that is not said.
    is_reviewed: bool | None = None
    attributes: Attributes | None = None
    # What another server states of an image that has just been downloaded. It is not yet checked.
    stated: Stated | None = None
    moment: VideoTime | None = None  # if it is a frame of a video
    laser_dots: tuple[float, ...] | None = None  # as x, y, x, y, where somebody has marked them
    cpce_text: str | None = None  # the CPCe file that its sample points came from

    @property
    def is_turned(self) -> bool:
        return self.orientation not in (None, NOT_TURNED)

    def known_orientation(self, filename: str) -> int:
        """Return the orientation of an image that `is_turned`."""
        if not self.orientation:
            raise InvalidInputError(
                f"The EXIF orientation of {filename} is needed, and its file cannot be read. "
                "Connect its drive, or relink the volume"
            )
        return self.orientation

    def tag(self, label: str, credit: str = "") -> None:
        if Tag(label, credit) not in (self.tags or ()):
            self.tags = (*(self.tags or ()), Tag(label, credit))

    def take_over(self, other: "ImageFacts") -> None:
        """Replace these facts with whatever the other record knows."""
        metadata = self.metadata.model_copy(update=other.metadata.model_dump(exclude_none=True))
        attributes = merged(self.attributes, other.attributes or {}) or None
        vars(self).update({k: v for k, v in vars(other).items() if v is not None})
        self.metadata, self.attributes = metadata, attributes
