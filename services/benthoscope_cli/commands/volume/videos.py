"""The command `benthoscope volume videos`."""

import re
from typing import Annotated

import typer

from benthoscope.api.videos import VideoDetails
from benthoscope.errors import InvalidInputError
from benthoscope.wording import counted
from benthoscope_cli import options as o
from benthoscope_cli.gateways import connect, find_volume

_TIME = r"(?:\d{1,4}:){0,2}\d{1,7}(?:\.\d{1,6})?"


def videos(
    volume: o.Volume,
    video: Annotated[str | None, typer.Argument(help="As the volume names it.")] = None,
    exclude: Annotated[
        list[str] | None,
        typer.Option(metavar="FROM-TO", help="Make a stretch unusable, such as 0-2:30."),
    ] = None,
    include: Annotated[
        list[str] | None, typer.Option(metavar="FROM-TO", help="Take an exclusion back.")
    ] = None,
    data: o.Data = None,
    server: o.Gateway = None,
) -> None:
    """List the volume's videos with their excluded stretches, or change those of one video."""
    excluding, including = ([*map(_stretch, given or ())] for given in (exclude, include))
    with connect(server, data) as client:
        chosen = list(client.videos(find_volume(client, volume).id))
        if video is not None:
            chosen = [each for each in chosen if each.filename == video.replace("\\", "/")]
            if not chosen:
                raise InvalidInputError(f"The volume has no video {video}")
        if excluding or including:
            if len(chosen) != 1:
                raise InvalidInputError(f"The volume has {len(chosen):,} videos. Name one")
            known = {(each.start_s, each.end_s) for each in client.video(chosen[0].id).exclusions}
            if unknown := [each for each in including if each not in known]:
                raise InvalidInputError(f"There is no exclusion {_as_text(*unknown[0])}")
            for stretch in including:
                client.include_stretch(chosen[0].id, *stretch)
            for stretch in excluding:
                client.exclude_stretch(chosen[0].id, *stretch)
        for each in chosen:
            print(_described(client.video(each.id)))


def _stretch(text: str) -> tuple[float, float]:
    found = re.fullmatch(f"({_TIME})-({_TIME})", text)
    if not found or _seconds(found[2]) < _seconds(found[1]):
        raise InvalidInputError(f"{text} is no stretch. Write it like 90-150 or 1:30-2:30")
    return _seconds(found[1]), _seconds(found[2])


def _seconds(text: str) -> float:
    parts = reversed(text.split(":"))
    return round(sum(float(part) * 60.0**place for place, part in enumerate(parts)), 3)


def _as_text(start_s: float, end_s: float) -> str:
    return f"{start_s:.10g}-{end_s:.10g}"


def _described(video: VideoDetails) -> str:
    facts = [f"{video.length_s:,.1f} s", counted(video.frame_count, "frame")]
    if not video.has_file:
        facts.append("its file is not to be found")
    facts += [f"excluded {_as_text(each.start_s, each.end_s)}" for each in video.exclusions]
    return f"{video.filename}: {', '.join(facts)}"
