"""A folder of images as a volume on a gateway, for the length of one command."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from itertools import chain
from pathlib import Path

from benthoscope.api.catalogue import Image, SkipKind, SkippedFile, Volume
from benthoscope.api.client import Client
from benthoscope.api.jobs import ACTIVE_STATES, Job, Task, TaskState
from benthoscope.api.review import ReviewStage
from benthoscope.errors import (
    ConflictError,
    InvalidInputError,
    NotFoundError,
    naming,
)
from benthoscope.formats.annotations import circle_csv
from benthoscope.formats.copies.subfolders import match_in_folder
from benthoscope.formats.files import bytes_of
from benthoscope.formats.marks import ImageFacts, Mark, MarkedImages
from benthoscope.formats.names import drop_strays, placed, unlike_names
from benthoscope.formats.questions import Reading
from benthoscope.images.folders import image_names, printable
from benthoscope.settings import read_settings
from benthoscope.wording import counted, some_names
from benthoscope_cli.gateways import private_client, server_client
from benthoscope_cli.marked_files import say_notes
from benthoscope_cli.outputs import write_model, write_text
from benthoscope_cli.progress import cancelling_if_interrupted, follow, say
from benthoscope_cli.resuming import (
    Run,
    RunFolder,
    RunState,
    fingerprint,
    resumable_run,
    temporary_run,
)

_NAMED_FILES = 20
_MOST_NOTES = 10


class Workspace:
    def __init__(self, client: Client, volume_id: int, scratch: Path | None = None) -> None:
        self.client, self.volume_id = client, volume_id
        self.scratch = scratch  # In a run: a folder that is kept as long as its other work.
        self._reported: set[str] = set()

    @cached_property
    def images(self) -> dict[str, Image]:
        return {image.filename: image for image in self.client.images(self.volume_id)}

    @cached_property
    def facts(self) -> dict[str, ImageFacts]:
        return {
            name: ImageFacts((image.width, image.height), orientation=image.orientation)
            for name, image in self.images.items()
        }

    def locate(self, marked: MarkedImages, source: Path) -> dict[str, list[Mark]]:
        """Return a file's marks by the volume's image names. Refuse one outside its image."""
        known = self.facts
        with naming(source):
            _, images, filenames = match_in_folder(marked, known, known.get)
            located, _ = placed(marked, {name: known[name] for name in images}, filenames)
        if not located.images:
            unlike = unlike_names(marked, known, "folder")
            raise InvalidInputError(
                f"{source} names none of the readable images in the folder. {unlike}"
            )
        drop_strays(located, known, strict=True)
        say_notes(located, source)
        return located.by_image()

    def import_samples(self, annotations: Path, labels: Path | None, reading: Reading) -> None:
        """Import the label tree and then the annotations, which may use the tree's synonyms."""
        if labels:
            self.client.import_labels(bytes_of(labels))
        imported = self.client.import_file(
            self.volume_id,
            file_label(annotations),
            bytes_of(annotations),
            file_format=reading.file_format,
            answers=reading.answers,
        )
        for note in imported.notes:
            say(f"{annotations}: {note}")

    def marks(self, job: Job, stage: ReviewStage) -> list[Mark]:
        """Return a job's proposals or candidates, best first."""
        names: dict[int | None, str] = {label.id: label.name for label in self.client.labels()}
        return [
            Mark(r.filename, r.x, r.y, r.r, r.score, names.get(r.predicted_label_id, ""))
            for r in self.client.regions(job.id, stage)
        ]

    def save_regions(self, job: Job, stage: ReviewStage, out: Path) -> None:
        marks = self.marks(job, stage)
        write_text(out, circle_csv.write_circles(marks))
        say(f"Wrote {len(marks)} {stage.name.lower()} to {out}")

    def save_model(self, job: Job, folder: Path) -> None:
        if job.model_id is None:
            raise ConflictError("The job has no model")
        write_model(folder, self.client.download_model(job.model_id))
        say(f"Wrote the model to {folder}")

    def earlier_job(self) -> Job | None:
        """Return the job that an interrupted run of the same command has started."""
        return min(self.client.jobs(self.volume_id), key=lambda job: job.id, default=None)

    def finish(self, job: Job) -> Job:
        """Wait for the job's task, and return the job as it then is."""
        self.resume(job.task)
        return self.client.job(job.id)

    def resume(self, task: Task) -> None:
        """Wait for a task, and first retry it if it had failed or been cancelled."""
        if task.state in (TaskState.FAILED, TaskState.CANCELLED):
            task = self.client.retry(task.id)
        self.wait(task)

    def wait(self, task: Task) -> None:
        with cancelling_if_interrupted(self.client, task):
            follow(self.client, task.id)
        self.report_skipped()

    def report_skipped(self, others: Iterable[SkippedFile] = ()) -> None:
        """Name each file that could not be read, and sum up those of kinds that are not read."""
        passed_over: dict[str, list[str]] = defaultdict(list)
        for file in chain(self.client.skipped_files(self.volume_id), others):
            if file.filename in self._reported:
                continue
            self._reported.add(file.filename)
            if file.kind == SkipKind.UNREADABLE:
                say(f"Skipped {file.filename}: {file.reason}")
            else:
                passed_over[file.reason].append(file.filename)
        for reason, names in passed_over.items():
            named = some_names(names[:_NAMED_FILES], len(names))
            say(f"Passed over {counted(len(names), 'file')} ({named}): {reason}")


@contextmanager
def workspace(
    folder: Path, server: str | None, frame_interval_s: float | None = None, run: Run | None = None
) -> Iterator[Workspace]:
    """Upload to `server`, or start private services that read the folder in place.

    With `run`, the work is kept unless the block succeeds, so write the outputs inside the block.
    The block may then find a volume on which an interrupted run has done some of its steps.
    """
    names = image_names(folder)
    folder, settings = folder.resolve(), read_settings()
    with ExitStack() as stack:
        if run:
            context = [frame_interval_s, server, settings.project, str(settings.weights_dir)]
            key = fingerprint(folder, names, [run.command, *run.inputs, *context])
            kept = stack.enter_context(resumable_run(run, key, settings.data_dir))
        else:
            kept = stack.enter_context(temporary_run())
        if server:
            client = stack.enter_context(server_client(server))
        else:
            client = stack.enter_context(private_client(settings, kept.data_dir, folder))
        volume = _earlier_volume(client, kept.state)
        if volume:
            say("Going on from where the last run stopped")
        else:
            volume = _create_volume(client, kept, folder, bool(server), frame_interval_s)
        space = Workspace(client, volume.id, kept.path)
        if server and not kept.state.is_uploaded:
            _upload(space, folder, frame_interval_s)
            kept.state.is_uploaded = True
            kept.save()
        elif not server and volume.task:
            space.resume(volume.task)
        # A killed run leaves its tasks running. Each must end before its step is repeated.
        for task in reversed(list(client.tasks(volume.id, ACTIVE_STATES))):
            space.wait(task)
        yield space


def volume_name(folder: Path) -> str:
    """Return the names of the folder and its parent, since many folders are called "images"."""
    return printable("/".join(folder.parts[1:][-2:]))[-200:] or "Images"


def file_label(path: Path) -> str:
    return printable(path.resolve().name)[:150].strip() or "a file"


def _earlier_volume(client: Client, state: RunState) -> Volume | None:
    if state.volume_id is None:
        return None
    try:
        volume = client.volume(state.volume_id)
    except NotFoundError:
        return None
    return volume if volume.created_at == state.volume_created_at else None


def _create_volume(
    client: Client, kept: RunFolder, folder: Path, is_upload: bool, frame_interval_s: float | None
) -> Volume:
    if is_upload:
        volume = client.create_volume(volume_name(folder))
    else:
        volume = client.create_volume(volume_name(folder), folder, frame_interval_s)
    kept.state.volume_id = volume.id
    # It is read back, so that its time has the same precision and zone as it will have later.
    kept.state.volume_created_at = client.volume(volume.id).created_at
    kept.state.is_uploaded = False
    kept.save()
    return volume


def _upload(space: Workspace, folder: Path, interval_s: float | None) -> None:
    def show(done: int, total: int) -> None:
        if done % 100 == 0 or done == total:
            say(f"Uploading images {done}/{total}")

    # The volume is to have the same images as one that reads the folder in place.
    uploads = space.client.upload_folder(
        space.volume_id, folder, interval_s, keep_copies=True, resume=True, on_progress=show
    )
    # Every file of a dive may have a note, for example about its depth.
    notes = [note for upload in uploads.values() for note in upload.notes]
    for note in notes[:_MOST_NOTES]:
        say(note)
    if len(notes) > _MOST_NOTES:
        say(f"There are {len(notes) - _MOST_NOTES:,} more notes about other files")
    space.report_skipped(upload.skipped for upload in uploads.values() if upload.skipped)
