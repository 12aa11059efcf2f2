"""The command `benthoscope frames`."""

from pathlib import Path
from typing import Annotated

import typer

from benthoscope.api.catalogue import DEFAULT_FRAME_INTERVAL_S
from benthoscope.errors import InvalidInputError
from benthoscope.formats.tables import Cell, table_lines
from benthoscope.images import video
from benthoscope.images.decoding import encode_jpeg
from benthoscope_cli import options as o
from benthoscope_cli import outputs
from benthoscope_cli.progress import say


def frames(
    videos: Annotated[list[Path], typer.Argument(metavar="VIDEO...", help="Video files.")],
    out: Annotated[Path, typer.Option(help="An empty or new folder.")],
    frame_interval: o.FrameInterval = DEFAULT_FRAME_INTERVAL_S,
) -> None:
    """Save frames of videos as JPEG files, with their times in metadata.csv."""
    if out.exists() and any(out.iterdir()):
        raise InvalidInputError(f"{out} is not empty")
    if len({path.name.casefold() for path in videos}) < len(videos):
        raise InvalidInputError("Two of the videos have the same name")
    rows: list[tuple[Cell, ...]] = [("filename", "taken_at", "video_time_s")]
    for path in videos:
        try:
            for frame in video.frames(path, path.name, frame_interval or 1, lambda _: False):
                (out / frame.name).parent.mkdir(parents=True, exist_ok=True)
                (out / frame.name).write_bytes(encode_jpeg(frame.pixels, video.QUALITY))
                taken_at = frame.taken_at.isoformat() if frame.taken_at else None
                rows.append((frame.name, taken_at, round(frame.seconds, 3)))
        except InvalidInputError as error:
            raise InvalidInputError(f"{path}: {error}") from error
        outputs.write_text(out / "metadata.csv", table_lines(rows))
        say(f"{len(rows) - 1} frames after {path}")
