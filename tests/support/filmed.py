"""Volumes of one video, and the tracks in them."""

from collections import defaultdict


def with_clip(client, path):
    """Return a new volume with a frame of each second of this video."""
    volume = client.create_volume(path.stem)
    with path.open("rb") as video:
        client.upload_image(volume.id, path.name, video, 1)
    return volume


def sightings_of(client, volume):
    """Return each animal's annotations in a video, as their times and how far across they are."""
    times = {image.id: image.video_time_s for image in client.images(volume.id)}
    tracks = defaultdict(list)
    for each in client.annotations(volume.id):
        tracks[each.track or each.region_id].append((times[each.image_id], each.x))
    return sorted(map(sorted, tracks.values()))
