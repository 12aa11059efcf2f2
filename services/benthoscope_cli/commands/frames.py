"""The command `benthoscope frames`."""

from pathlib import Path
from typing import Annotated

import typer

from benthoscope.errors import InvalidInputError, UnreadableImageError
from benthoscope.formats.tables import Cell, table_lines
from benthoscope.images.decoding import encode_jpeg
from benthoscope.images.file_kinds import why_unsupported
from benthoscope.video import clock
from benthoscope.video.frames import QUALITY, Frames
from benthoscope_cli import options as o
from benthoscope_cli import outputs
from benthoscope_cli.progress import say


def frames(
    videos: Annotated[list[Path], typer.Argument(metavar="VIDEO...", help="Video files.")],
    out: Annotated[Path, typer.Option(help="An empty or new folder.")],
    frame_interval: o.FrameInterval = None,
) -> None:
    """Save frames of videos as JPEG files, with their times in metadata.csv."""
    if out.exists() and any(out.iterdir()):
        raise InvalidInputError(f"{out} is not empty")
    if len({path.name.casefold() for path in videos}) < len(videos):
        raise InvalidInputError("Two of the videos have the same name")
    recordings = {path: _recording(path) for path in videos}
    rows: list[tuple[Cell, ...]] = [("filename", "taken_at", "video_time_s")]
    problems = []
    for path, recording in recordings.items():
        beside = [other for at, other in recordings.items() if at.parent == path.parent]
        start = clock.start_of(recording, beside)
        found = Frames(path, path.name, frame_interval)
        try:
            for frame in found:
                (out / frame.name).parent.mkdir(parents=True, exist_ok=True)
                (out / frame.name).write_bytes(encode_jpeg(frame.pixels, QUALITY))
                taken_at = clock.frame_time(start, frame.seconds, frame.follows_break)
                rows.append((frame.name, taken_at.isoformat() if taken_at else None, frame.seconds))
        except UnreadableImageError as error:
            problems.append(f"{path}: {error}")
        if len(rows) > 1:
            outputs.write_text(out / "metadata.csv", table_lines(rows))
        say(f"{len(rows) - 1} frames after {path}")
        if note := clock.clock_note(recording, start, found.first_break_s):
            say(note)
    if problems:
        raise InvalidInputError(". ".join(problems))


def _recording(path: Path) -> clock.Recording:
    try:
        return clock.read_recording(path, path.name)
    except UnreadableImageError as error:
        raise InvalidInputError(f"{path}: {why_unsupported(path.name) or error}") from error
