"""Taking files into a volume, whether they lie in a folder, are uploaded or are downloaded."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from sqlalchemy import select

from benthoscope.api import catalogue as api
from benthoscope.errors import UnreadableImageError
from benthoscope.images import decoding
from benthoscope.images.exif import orientation_of, read_metadata, sensor_of
from benthoscope.images.folders import file_hash, reading_file
from benthoscope.images.mosaic import cut_mosaic
from benthoscope.images.quarantine import quarantine
from benthoscope.images.reading.raster import Raster, white_level_of
from benthoscope.metadata.checks import Remarks
from benthoscope.video.files import VideoFile, size_of
from benthoscope_gateway.backends import Backends
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.volumes.adding.sources import LargeImageError
from benthoscope_gateway.volumes.images import shared_white_level
from benthoscope_gateway.volumes.metadata.time_zones import in_time_zone

Row = dict[str, Any]


def distinct_name(name: str, content_hash: str) -> str:
    """Return another name for a file whose own is taken. The same content gets the same name."""
    path = PurePosixPath(name)
    return str(path.with_stem(f"{path.stem}-{content_hash[:8]}"))


@dataclass(frozen=True)
class Intake:
    """Turns image files into rows of a volume's images."""

    backends: Backends
    volume: t.Volume
    # Called during long work. It may raise to stop it.
    check_in: Callable[[], None] = lambda: None
    # Counts the values that have been left out of the images' metadata.
    remarks: Remarks = field(default_factory=Remarks)

    def find(self, **columns: str) -> t.Image | None:
        with self.backends.db.reading() as session:
            query = select(t.Image).filter_by(volume_id=self.volume.id, **columns)
            return session.scalar(query.limit(1))

    def read_image(self, path: Path, name: str, most_pixels: int | None = None) -> Row:
        """Check an image, and return its row without the key. A mosaic is cut into tiles."""
        with self.quarantined(path, name):
            return self._read_image(path, name, most_pixels)

    def _read_image(self, path: Path, name: str, most_pixels: int | None) -> Row:
        with decoding.opened(path) as header:
            width, height = decoding.stored_size(header)
            if most_pixels and width * height > most_pixels:
                raise LargeImageError
            metadata, sensor = read_metadata(header, name, self.remarks), sensor_of(header)
            columns = self._columns(metadata) | {
                "orientation": orientation_of(header),
                "sensor": sensor,
                "ground_steps": header.ground_steps if metadata.metres_per_px else None,
            }
        if decoding.is_mosaic(width, height):
            sha256 = file_hash(path)
            white_level = self._cut_mosaic(path, (width, height), sha256, sensor)
        elif path.stat().st_size > decoding.MAX_DECODED_FILE_BYTES:
            limit = decoding.MAX_DECODED_FILE_BYTES >> 20
            raise UnreadableImageError(f"only a mosaic's file may be larger than {limit:,} MB")
        else:
            with reading_file():
                data = path.read_bytes()
            sha256, white_level = hashlib.sha256(data).hexdigest(), None
            if sensor:
                white_level = white_level_of([decoding.read_raster(data, is_checked=True)])
            else:
                decoding.check_whole(data, header)
        return self.row(name, sha256, width, height) | columns | {"white_level": white_level}

    def _cut_mosaic(
        self, path: Path, size: tuple[int, int], sha256: str, sensor: str | None
    ) -> float | None:
        """Store a mosaic's tiles, and return its white level if it has more than 8 bits."""

        def strips() -> Iterator[Raster]:
            for strip in decoding.read_strips(path, self.backends.scratch):
                self.check_in()
                yield strip

        level = None
        if sensor:
            with self.backends.db.reading() as session:
                level = shared_white_level(session, self.volume.id, sensor)
            level = max(level, white_level_of(strips()))
        shown = (strip.shown(level) for strip in strips())
        cut_mosaic(shown, size, self.backends.store, self.volume.tiles_key(sha256))
        return level

    def copy(self, path: Path, name: str) -> Row:
        """Put a copy of an image into the object store, and return its row."""
        row = self.read_image(path, name)
        row["key"] = self.volume.copy_key(row["sha256"])
        with path.open("rb") as file:
            self.backends.store.put_file(row["key"], file)
        return row

    def quarantined(self, path: VideoFile, name: str) -> AbstractContextManager[None]:
        """Note which file is being read, so that one that crashes the gateway is skipped later."""
        with reading_file():
            return quarantine.handling(f"{self.volume.key} {name} {size_of(path)}")

    def _columns(self, metadata: api.Metadata) -> Row:
        return in_time_zone(metadata.model_dump(), self.volume.time_zone)

    def row(self, name: str, sha256: str, width: int, height: int) -> Row:
        identity = {"volume_id": self.volume.id, "filename": name, "sha256": sha256}
        return identity | {"width": width, "height": height}
