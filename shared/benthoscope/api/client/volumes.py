"""Volumes and their images."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from benthoscope.api.catalogue import (
    Addition,
    FailedUpload,
    Image,
    NewTimeZone,
    NewUploads,
    NewVolume,
    OfferedFile,
    PlannedFile,
    Relinking,
    SkipKind,
    SkippedFile,
    TimeZone,
    Upload,
    UploadPlan,
    Volume,
)
from benthoscope.api.client.transport import PATIENT, Body, Transport
from benthoscope.api.fields import Page
from benthoscope.api.jobs import Task
from benthoscope.api.overview import VolumeChange
from benthoscope.errors import UnreadableImageError
from benthoscope.images.folders import files_under, printable, readable_file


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

    def rename_volume(self, volume_id: int, name: str) -> Volume:
        return self._post(f"/volumes/{volume_id}", Volume, VolumeChange(name=name), "PATCH")

    def delete_volume(self, volume_id: int) -> None:
        """Delete a volume with its jobs, verdicts and uploads. Images read in place stay."""
        self._send("DELETE", f"/volumes/{volume_id}", timeout=PATIENT)

    def volume(self, volume_id: int) -> Volume:
        return self._get(f"/volumes/{volume_id}", Volume)

    def volumes(self) -> Iterator[Volume]:
        return self._all("/volumes", Page[Volume])

    def upload_image(
        self,
        volume_id: int,
        filename: str,
        data: Body,
        frame_interval_s: float | None = None,
        *,
        rename: bool = False,
        keep_copies: bool = False,
    ) -> Upload:
        """Upload an image, or a video from which frames are taken.

        Content that the volume has is passed over, unless `keep_copies` is set. A name that
        another image has is refused, unless `rename` is set.
        """
        path = f"/volumes/{volume_id}/files/{quote(filename)}"
        flags = {"rename": rename or None, "keep_copies": keep_copies or None}
        return self._upload("PUT", path, Upload, data, frame_interval_s=frame_interval_s, **flags)

    def upload_folder(
        self,
        volume_id: int,
        folder: Path | str,
        frame_interval_s: float | None = None,
        *,
        keep_copies: bool = False,
        resume: bool = False,
        on_progress: Callable[[int, int], None] | None = None,
    ) -> dict[str, Upload]:
        """Upload a folder of this machine, and return what became of each file that was sent.

        If its names are taken in the volume, it goes into a subfolder. `skipped_files` lists the
        files that were not read. With `resume`, a file whose name, size and time the volume has is
        not sent again. `on_progress` is called with the numbers of files done and in all.
        """
        folder = Path(folder).resolve()
        files, closed = files_under(folder)
        offer = NewUploads(
            folder=printable(folder.name) or None,
            files=[_offered(folder, name) for name in files],
            frame_interval_s=frame_interval_s,
        )
        plan = self._post(f"/volumes/{volume_id}/uploads", UploadPlan, offer, timeout=PATIENT)
        uploads = {}
        for name in map(printable, closed):
            reason = "a linked or closed folder"
            uploads[name] = Upload(skipped=SkippedFile(filename=name, reason=reason))
        for done, file in enumerate(plan.files, start=1):
            if not (resume and file.is_known):
                uploads[file.name] = self._upload_planned(
                    volume_id, folder, file, frame_interval_s, keep_copies
                )
            if on_progress:
                on_progress(done, len(plan.files))
        return uploads

    def _upload_planned(
        self,
        volume_id: int,
        folder: Path,
        file: PlannedFile,
        interval_s: float | None,
        keep_copies: bool,
    ) -> Upload:
        try:
            path = readable_file(folder, file.name)
        except UnreadableImageError as error:
            failure = FailedUpload(filename=file.filename, reason=str(error))
            self._send("POST", f"/volumes/{volume_id}/uploads/failures", json=failure.model_dump())
            return Upload(skipped=SkippedFile(**failure.model_dump(), kind=SkipKind.UNSENT))
        with path.open("rb") as data:
            return self.upload_image(
                volume_id, file.filename, data, interval_s, rename=True, keep_copies=keep_copies
            )

    def images(self, volume_id: int) -> Iterator[Image]:
        return self._all(f"/volumes/{volume_id}/images", Page[Image])

    def delete_image(self, image_id: int) -> None:
        """Delete an image with its annotations. It is listed as skipped, and not added again."""
        self._send("DELETE", f"/images/{image_id}", timeout=PATIENT)

    def image_file(self, image_id: int) -> bytes:
        return self._send("GET", f"/images/{image_id}/file").content

    def skipped_files(self, volume_id: int) -> Iterator[SkippedFile]:
        return self._all(f"/volumes/{volume_id}/skipped", Page[SkippedFile])

    def forget_skipped_files(self, volume_id: int, kind: SkipKind) -> None:
        """Take the files of one kind off the list of skipped files."""
        self._send("DELETE", f"/volumes/{volume_id}/skipped", params={"kind": kind})

    def time_zone(self, volume_id: int) -> TimeZone:
        return self._get(f"/volumes/{volume_id}/time-zone", TimeZone)

    def set_time_zone(self, volume_id: int, name: str | None) -> TimeZone:
        """State the zone of the volume's times that came without one."""
        stated = NewTimeZone(name=name)
        return self._post(f"/volumes/{volume_id}/time-zone", TimeZone, stated, "PUT")


def _offered(folder: Path, name: str) -> OfferedFile:
    size_bytes = modified_ms = 0
    with suppress(OSError):  # It is reported when it is to be sent.
        stat = (folder / name).stat()
        size_bytes, modified_ms = stat.st_size, stat.st_mtime_ns // 1_000_000
    return OfferedFile(name=printable(name), size_bytes=size_bytes, modified_ms=modified_ms)
