"""Volumes and their images."""

from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from benthoscope.api.catalogue import (
    Addition,
    Image,
    NewTimeZone,
    NewVolume,
    Relinking,
    SkippedFile,
    TimeZone,
    Upload,
    Volume,
)
from benthoscope.api.client.transport import PATIENT, Body, Transport
from benthoscope.api.fields import Page
from benthoscope.api.jobs import Task


class VolumesClient(Transport):
    def create_volume(
        self, name: str, folder: Path | str | None = None, frame_interval_s: float | None = None
    ) -> Volume:
        """Create a volume. `folder` is a path on the server, or s3://bucket/prefix."""
        new = NewVolume(
            name=name, folder=str(folder) if folder else None, frame_interval_s=frame_interval_s
        )
        return self._post("/volumes", Volume, new)

    def add_folder(
        self,
        volume_id: int,
        folder: Path | str | None = None,
        frame_interval_s: float | None = None,
    ) -> Task:
        """Read what is new in a folder, by default the volume's own."""
        new = Addition(folder=str(folder) if folder else None, frame_interval_s=frame_interval_s)
        return self._post(f"/volumes/{volume_id}/add", Task, new)

    def relink(self, volume_id: int, folder: Path | str) -> Task:
        return self._post(f"/volumes/{volume_id}/relink", Task, Relinking(folder=str(folder)))

    def delete_volume(self, volume_id: int) -> None:
        """Delete a volume with its jobs, verdicts and uploads. Images read in place stay."""
        self._send("DELETE", f"/volumes/{volume_id}", timeout=PATIENT)

    def volume(self, volume_id: int) -> Volume:
        return self._get(f"/volumes/{volume_id}", Volume)

    def volumes(self) -> Iterator[Volume]:
        return self._all("/volumes", Page[Volume])

    def upload_image(
        self, volume_id: int, filename: str, data: Body, frame_interval_s: float | None = None
    ) -> Upload:
        """Upload an image, or a video from which frames are taken."""
        path = f"/volumes/{volume_id}/files/{quote(filename)}"
        return self._upload("PUT", path, Upload, data, frame_interval_s=frame_interval_s)

    def images(self, volume_id: int) -> Iterator[Image]:
        return self._all(f"/volumes/{volume_id}/images", Page[Image])

    def image_file(self, image_id: int) -> bytes:
        return self._send("GET", f"/images/{image_id}/file").content

    def skipped_files(self, volume_id: int) -> Iterator[SkippedFile]:
        return self._all(f"/volumes/{volume_id}/skipped", Page[SkippedFile])

    def time_zone(self, volume_id: int) -> TimeZone:
        return self._get(f"/volumes/{volume_id}/time-zone", TimeZone)

    def set_time_zone(self, volume_id: int, name: str | None) -> TimeZone:
        """State the zone of the volume's times that came without one."""
        stated = NewTimeZone(name=name)
        return self._post(f"/volumes/{volume_id}/time-zone", TimeZone, stated, "PUT")
