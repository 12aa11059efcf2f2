"""A folder of images as a volume on a gateway, for the length of one command."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path

from benthoscope.api.catalogue import Image
from benthoscope.api.client import Client
from benthoscope.api.jobs import Job, Task
from benthoscope.api.review import ReviewStage
from benthoscope.errors import (
    BenthoscopeError,
    ConflictError,
    InvalidInputError,
    UnreadableImageError,
)
from benthoscope.formats.files import bytes_of
from benthoscope.formats.marks import ImageFacts, Mark, MarkedImages
from benthoscope.formats.names import drop_strays, placed
from benthoscope.images.decoding import looks_like_image, looks_like_video
from benthoscope.images.folders import image_names, printable, readable_file, require_interval
from benthoscope.settings import read_settings
from benthoscope_cli.gateways import server_client
from benthoscope_cli.local.embedded import embedded_services
from benthoscope_cli.marked_files import say_notes
from benthoscope_cli.outputs import write_model
from benthoscope_cli.progress import follow, say


class Workspace:
    def __init__(self, client: Client, volume_id: int) -> None:
        self.client, self.volume_id = client, volume_id
        self._reported: set[str] = set()

    @cached_property
    def images(self) -> dict[str, Image]:
        return {image.filename: image for image in self.client.images(self.volume_id)}

    def locate(self, marked: MarkedImages, source: Path) -> dict[str, list[Mark]]:
        """A file's marks by the volume's own image names, each checked to lie in its image."""
        known = {name: ImageFacts((i.width, i.height)) for name, i in self.images.items()}
        located, _ = placed(marked, known)
        if not located.images:
            raise InvalidInputError(f"{source} names none of the readable images in the folder")
        drop_strays(located, known, strict=True)
        say_notes(located, source)
        return located.by_image()

    def import_samples(self, annotations: Path, labels: Path | None) -> None:
        """The tree comes first, so that its synonyms are known."""
        if labels:
            self.client.import_labels(bytes_of(labels))
        content = bytes_of(annotations)
        for note in self.client.import_file(self.volume_id, file_label(annotations), content).notes:
            say(f"{annotations}: {note}")

    def marks(self, job: Job, stage: ReviewStage) -> list[Mark]:
        """A job's proposals or candidates, best first."""
        names: dict[int | None, str] = {label.id: label.name for label in self.client.labels()}
        return [
            Mark(r.filename, r.x, r.y, r.r, r.score, names.get(r.predicted_label_id, ""))
            for r in self.client.regions(job.id, stage)
        ]

    def save_model(self, job: Job, folder: Path) -> None:
        if job.model_id is None:
            raise ConflictError("The job has no model")
        write_model(folder, self.client.download_model(job.model_id))
        say(f"Wrote the model to {folder}")

    def finish(self, job: Job) -> Job:
        """Wait for the job's task, and return the job as it then is."""
        self.wait(job.task)
        return self.client.job(job.id)

    def wait(self, task: Task) -> None:
        try:
            follow(self.client, task.id)
        except KeyboardInterrupt:
            # A shared server should not go on working for a command that has ended.
            with suppress(BenthoscopeError):
                self.client.cancel(task.id)
            raise
        self.report_skipped()

    def report_skipped(self) -> None:
        for file in self.client.skipped_files(self.volume_id):
            if file.filename not in self._reported:
                self._reported.add(file.filename)
                say(f"Skipped {file.filename}: {file.reason}")


@contextmanager
def workspace(
    folder: Path, server: str | None, frame_interval_s: float | None = None
) -> Iterator[Workspace]:
    """Upload to `server`, or start private services that read the folder in place."""
    names = image_names(folder)
    folder, settings = folder.resolve(), read_settings()
    with ExitStack() as stack:
        if server:
            client = stack.enter_context(server_client(server))
            space = Workspace(client, client.create_volume(volume_name(folder)).id)
            _upload(space, folder, names, frame_interval_s)
        else:
            private = {
                "data_dir": Path(
                    stack.enter_context(tempfile.TemporaryDirectory(prefix="benthoscope-"))
                ),
                # Nobody else has this gateway's token, and the user's links may lead to any drive.
                "allowed_roots": [Path(folder.anchor)],
                "host": "127.0.0.1",
                "port": 0,
                **dict.fromkeys(("token", "database_url", "s3_endpoint", "metrics_port")),
            }
            url, token = stack.enter_context(embedded_services(settings.model_copy(update=private)))
            space = _read_in_place(
                stack.enter_context(Client(url, token)), folder, frame_interval_s
            )
        yield space


def volume_name(folder: Path) -> str:
    """With its parent's name, since so many folders are called "images"."""
    return printable("/".join(folder.parts[1:][-2:]))[-200:] or "Images"


def file_label(path: Path) -> str:
    return printable(path.resolve().name)[:150].strip() or "a file"


def _read_in_place(client: Client, folder: Path, frame_interval_s: float | None) -> Workspace:
    volume = client.create_volume(volume_name(folder), folder, frame_interval_s)
    space = Workspace(client, volume.id)
    if volume.task:
        space.wait(volume.task)
    return space


def _upload(space: Workspace, folder: Path, names: list[str], interval_s: float | None) -> None:
    has_stills = any(map(looks_like_image, names))
    for done, name in enumerate(names, start=1):
        try:
            if looks_like_video(name):
                require_interval(interval_s, has_stills)
            with readable_file(folder, name).open("rb") as file:
                space.client.upload_image(space.volume_id, name, file, interval_s)
        except UnreadableImageError as error:
            say(f"Skipped {name}: {error}")
        if done % 100 == 0 or done == len(names):
            say(f"Uploading images {done}/{len(names)}")
    space.report_skipped()
