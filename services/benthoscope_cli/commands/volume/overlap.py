"""The command `benthoscope volume overlap`."""

from collections.abc import Sequence
from typing import Annotated

import typer

from benthoscope.api import frames as api
from benthoscope.errors import (
    InvalidInputError,
)
from benthoscope.wording import counted
from benthoscope_cli import options as o
from benthoscope_cli import outputs
from benthoscope_cli.gateways import connect, find_volume
from benthoscope_cli.measuring import images_named, measure_if_due
from benthoscope_cli.progress import say


def overlap(
    volume: o.Volume,
    distinct: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE", help="It does not overlap the image listed beside it."),
    ] = None,
    undo: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help="Take back the rulings on it.")
    ] = None,
    is_on: Annotated[
        bool | None, typer.Option("--on/--off", help="With --off, every usable frame counts whole.")
    ] = None,
    data: o.Data = None,
    server: o.Gateway = None,
) -> None:
    """List each overlapping frame, the one that it overlaps and the share it owns, or overrule."""
    with connect(server, data) as client:
        volume_id = find_volume(client, volume).id
        measure_if_due(client, volume_id)
        if is_on is not None:
            client.set_frame_rules(volume_id, api.FrameRules(checks_overlap=is_on))
        frames = [*client.counts(volume_id)]
        rulings = [
            (frame.id, api.OverlapRuling(other_id=other_id, is_distinct=False))
            for frame in images_named(frames, undo or ())
            for other_id in frame.distinct_from_ids
        ]
        for frame in images_named(frames, distinct or ()):
            if (earlier_id := frame.unmatched_id or frame.overlaps_id) is None:
                raise InvalidInputError(f"{frame.filename} overlaps no earlier frame")
            rulings.append((frame.id, api.OverlapRuling(other_id=earlier_id, is_distinct=True)))
        for image_id, ruling in rulings:
            client.rule_on_overlap(image_id, ruling)
        _list_overlaps([*client.counts(volume_id)] if rulings else frames)
        if not client.frame_rules(volume_id).checks_overlap:
            say("Overlap is switched off for this volume.")


def _list_overlaps(frames: Sequence[api.Frame]) -> None:
    filenames = {frame.id: frame.filename for frame in frames}
    for frame in frames:
        if frame.unmatched_id:
            outputs.print_row(frame.filename, filenames[frame.unmatched_id], "unmatched")
        elif frame.overlaps_id and not frame.unusable:
            outputs.print_row(
                frame.filename, filenames[frame.overlaps_id], f"{frame.owned_share:.0%}"
            )
    shares = [frame.owned_share for frame in frames if frame.is_counted]
    in_part = sum(share < 1 for share in shares)
    some = f", {in_part:,} of them in part" if in_part else ""
    say(f"Counted {len(shares):,} of {counted(len(frames), 'frame')}{some}.")
