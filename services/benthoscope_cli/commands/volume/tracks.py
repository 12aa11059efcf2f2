"""The command `benthoscope volume tracks`."""

from typing import Annotated

import typer

from benthoscope.api.client import Client
from benthoscope.api.fields import MAX_ID
from benthoscope.api.review import Status
from benthoscope.errors import InvalidInputError
from benthoscope.wording import counted
from benthoscope_cli import options as o
from benthoscope_cli import outputs
from benthoscope_cli.gateways import connect, find_volume
from benthoscope_cli.measuring import measure_if_due
from benthoscope_cli.progress import say


def tracks(
    volume: o.Volume,
    of: Annotated[
        int | None,
        typer.Option(
            help="List the sightings of this region's animal.", metavar="REGION", min=1, max=MAX_ID
        ),
    ] = None,
    split: Annotated[
        list[int] | None,
        typer.Option(
            help="Make these sightings a track of their own.", metavar="REGION", min=1, max=MAX_ID
        ),
    ] = None,
    join: Annotated[
        list[int] | None,
        typer.Option(help="Join the tracks of these regions.", metavar="REGION", min=1, max=MAX_ID),
    ] = None,
    status: Annotated[Status, typer.Option(help="Of the tracks to list.")] = Status.ACCEPTED,
    data: o.Data = None,
    server: o.Gateway = None,
) -> None:
    """List each animal's best region, its image, its number of sightings and its labels."""
    if sum(map(bool, (of, split, join))) > 1:
        raise InvalidInputError("Give only one of --of, --split and --join")
    if join and len(join) < 2:
        raise InvalidInputError("Give --join once for each of two or more regions")
    with connect(server, data) as client:
        volume_id = find_volume(client, volume).id
        filenames = {image.id: image.filename for image in client.images(volume_id)}
        for region_id in filter(None, [of, *(split or join or ())]):
            if client.region(region_id).image_id not in filenames:
                raise InvalidInputError(f"Region {region_id} is not in this volume")
        if split or join:
            done = client.split_track(split) if split else client.join_tracks(join or ())
            sizes = " and ".join(f"{len(track):,}" for track in done.after)
            changed = counted(len(done.changed_ids), "sighting")
            say(f"Sightings by track: {sizes}. The answer has changed on {changed}.")
        elif of:
            for region in client.track(of):
                how = "via track" if region.via_track else ""
                outputs.print_row(region.id, region.filename, region.status, how)
        else:
            measure_if_due(client, volume_id)
            _list_tracks(client, volume_id, status, filenames)


def _list_tracks(client: Client, volume_id: int, status: Status, filenames: dict[int, str]) -> None:
    names = {label.id: label.name for label in client.labels()}
    found = [*client.tracks(volume_id, status=status)]
    for track in found:
        labels = ", ".join(names[key] for key in track.label_ids)
        outputs.print_row(track.region_id, filenames[track.image_id], track.sightings, labels)
    sightings = counted(sum(track.sightings for track in found), "sighting")
    say(f"Listed {counted(len(found), 'track')} with {sightings}.")
