"""Reads a folder's still images for a volume. Ordinary ones are read on two threads."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from sqlalchemy import select

from benthoscope.errors import UnreadableImageError
from benthoscope.images.file_kinds import looks_like_video
from benthoscope.images.folders import file_hash, printable
from benthoscope.metadata.checks import Remarks
from benthoscope.parallel import overlapped
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.batches import batched
from benthoscope_gateway.volumes.adding.deleted_images import DeletedImages
from benthoscope_gateway.volumes.adding.intake import Intake, Row
from benthoscope_gateway.volumes.adding.sources import LargeImageError, Source

_FILES_AT_ONCE, _NAMES_AT_ONCE = 8, 1000
# Anything larger is read alone, for the memory and the disk that it takes.
_LARGE_FILE_BYTES, _LARGE_PIXELS = 100 << 20, 50_000_000


@dataclass
class Outcome:
    """What has become of one file."""

    row: Row | None = None  # to be inserted
    problem: str | None = None
    note: str | None = None
    is_copy: bool = False
    remarks: Remarks | None = None
    # The new size and time of an image whose content is unchanged, by its id.
    origins: dict[int, str] = field(default_factory=dict)


class StillReader:
    """Reads some of a source's files, whose names in the volume begin with a prefix.

    A new volume has all files of its folder. One that it `is_adding` to passes over copies.
    """

    def __init__(
        self, intake: Intake, source: Source, prefix: str, names: Sequence[str], is_adding: bool
    ) -> None:
        self._intake, self._source = intake, source
        self._prefix, self._is_adding = prefix, is_adding
        plain = [prefix + name for name in names if printable(prefix + name) == prefix + name]
        images = select(t.Image.filename, t.Image.id, t.Image.origin, t.Image.sha256, t.Image.url)
        images = images.filter_by(volume_id=intake.volume.id)
        with intake.backends.db.reading() as session:
            self._namesakes = {
                image.filename: image
                for some in batched(plain, _NAMES_AT_ONCE)
                for image in session.execute(images.where(t.Image.filename.in_(some)))
            }
            hashes = images.with_only_columns(t.Image.sha256)
            self._hashes = set(session.scalars(hashes) if is_adding else ())
            self._deleted = DeletedImages(session, intake.volume.id).hashes

    def read_ahead(self, names: Sequence[str]) -> Iterator[Outcome | None]:
        """Yield each file's outcome, or None for a video or a large image, which are read alone."""

        def read(name: str) -> Outcome | None:
            with suppress(LargeImageError):
                return None if looks_like_video(name) else self.read(name, is_alone=False)
            return None

        for outcomes in overlapped(lambda some: [*map(read, some)], batched(names, _FILES_AT_ONCE)):
            yield from outcomes

    def read(self, name: str, is_alone: bool = True) -> Outcome:
        """Read an image, unless the volume has it already. Nothing is stored in the database."""
        if namesake := self._namesakes.get(self._prefix + name):
            with suppress(UnreadableImageError):
                if namesake.origin == self._source.stamp(name):
                    return Outcome()
        intake = replace(self._intake, remarks=Remarks())
        try:
            with self._source.file(name, None if is_alone else _LARGE_FILE_BYTES) as path:
                stamp = self._source.stamp(name)
                if self._is_adding and (known := self._known(path, name, stamp)):
                    return known
                most_pixels = None if is_alone else _LARGE_PIXELS
                row = intake.read_image(path, self._prefix + name, most_pixels)
                row |= {"key": self._source.adopt(intake.volume, name), "origin": stamp}
                return Outcome(row, remarks=intake.remarks)
        except UnreadableImageError as error:
            return Outcome(problem=str(error), remarks=intake.remarks)

    def once(self, outcome: Outcome) -> Outcome:
        """Pass over a copy of an image that was read at the same time. Call it in file order."""
        if self._is_adding and outcome.row:
            if outcome.row["sha256"] in self._hashes:
                return Outcome(is_copy=True)
            self._hashes.add(outcome.row["sha256"])
        return outcome

    def _known(self, path: Path, name: str, stamp: str) -> Outcome | None:
        """Return the outcome for a file whose content or name the volume has, or has deleted."""
        namesake, sha256 = self._namesakes.get(self._prefix + name), file_hash(path)
        if namesake and namesake.sha256 == sha256:
            return Outcome(origins={} if namesake.url else {namesake.id: stamp})
        if sha256 in self._hashes:
            return Outcome(is_copy=True)
        if sha256 in self._deleted:
            return Outcome()
        if namesake:
            raise UnreadableImageError(
                "the file has changed since it was added. If it is a new image, rename it"
            )
        return None
