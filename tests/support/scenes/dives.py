"""Stills with times, and the logs of their dives."""

from datetime import datetime, timedelta

START = datetime(2026, 1, 5, 9)
METRES_NORTH = 111_305.4  # in a degree, at 54° N


def log_of(seconds, speed=0.5, first=START, depth=600):
    """A row a second of a vehicle that heads north from 54° N, 10° W."""
    rows = (
        f"{first + timedelta(seconds=s)},{54 + speed * s / METRES_NORTH:.9f},-10,{depth}\n"
        for s in seconds
    )
    return ("time,lat,lon,depth\n" + "".join(rows)).encode()


def give_times(client, volume_id, every_s=10):
    """The images follow each other by name. Each covers 2 m²."""
    names = sorted(image.filename for image in client.images(volume_id))
    rows = (f"{name},{START + timedelta(seconds=every_s * n)},2\n" for n, name in enumerate(names))
    client.import_file(volume_id, "times.csv", ("filename,time,area\n" + "".join(rows)).encode())


def metres_north(client, volume_id):
    images = sorted(client.images(volume_id), key=lambda image: image.filename)
    return [i.latitude and round((i.latitude - 54) * METRES_NORTH, 1) for i in images]
