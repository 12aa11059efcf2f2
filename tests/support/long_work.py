"""Work that is long enough to be watched, cancelled or killed in the middle."""

import io

import numpy as np
from PIL import Image

from support.processes import eventually

SIDE = 512


def blank_volume(client, images, name="dive"):
    """Return the id of a new volume of small images, which are called 0.jpg, 1.jpg and so on."""
    volume, rng = client.create_volume(name), np.random.default_rng(0)
    for number in range(images):
        pixels = rng.integers(90, 130, (8, 8, 3), np.uint8)
        Image.fromarray(pixels).resize((SIDE, SIDE)).save(file := io.BytesIO(), "JPEG")
        client.upload_image(volume.id, f"{number}.jpg", file.getvalue())
    return volume.id


def annotation_table(counts, label="star", offset=0):
    """Return a CSV file with so many circles on each image. No two of them touch."""
    rows = (
        f"{image}.jpg,{8 + offset + 12 * (n % 40)},{8 + offset + 12 * (n // 40)},2,{label}"
        for image, count in enumerate(counts)
        for n in range(count)
    )
    return "\n".join(["filename,x,y,r,label", *rows]).encode()


class _StartedError(Exception):
    pass


def started(client, work):
    """Call `work`, which is a call of the client, and return its task without waiting for it."""

    def leave(task):
        raise _StartedError(task)

    client.on_task = leave
    try:
        work()
    except _StartedError as error:
        return error.args[0]
    finally:
        client.on_task = None
    raise AssertionError("The call started no task")


def cancelled_import(client, volume_id, table, **options):
    """Leave an import unfinished, and return its task. The table must take a second or two."""
    task = started(client, lambda: client.import_file(volume_id, "survey.csv", table, **options))
    eventually(lambda: client.task(task.id).done)
    return client.cancel(task.id)
