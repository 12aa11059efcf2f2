"""Makes a volume of any size in the stack's database, from the proposals on a few real images.

The images and their ten best proposals are copied in SQL, with their embeddings and varied scores.
"""

from pathlib import Path

import psycopg

from benthoscope.api.client import Client
from benthoscope.api.jobs import Job, NewJob
from stack.processes import Stack

REGIONS_AN_IMAGE = 10

_GROW = """
CREATE TEMP TABLE samples AS SELECT *, row_number() OVER (ORDER BY id) - 1 AS number
    FROM images WHERE volume_id = {volume};
CREATE TEMP TABLE best AS SELECT * FROM (
    SELECT r.*, s.value, e.embedder, e.vector,
        row_number() OVER (PARTITION BY r.image_id ORDER BY value DESC) AS place
    FROM regions r JOIN scores s ON s.region_id = r.id
    JOIN embeddings e ON e.region_id = r.id WHERE s.job_id = {job}
) ranked WHERE place <= {per_image};
DELETE FROM images WHERE volume_id = {volume};
-- The copies are sound, so neither their references nor their changes need a trigger.
SET session_replication_role = replica;
INSERT INTO images (volume_id, filename, key, sha256, width, height, origin, unusable,
        fully_searched, review_withdrawn)
    SELECT volume_id, n || '-' || filename, key, sha256, width, height, id, false, false, false
    FROM generate_series(1, {images}) n JOIN samples ON number = n % (SELECT count(*) FROM samples)
    ORDER BY n;
INSERT INTO task_images (task_id, image_id, done)
    SELECT {task}, id, true FROM images WHERE volume_id = {volume};
UPDATE tasks SET done = {images}, total = {images} WHERE id = {task};
INSERT INTO regions (image_id, shape, points, x, y, r, status, refined, patch_key, patch_offset,
        patch_length, patch_side, created_at)
    SELECT i.id, shape, points, x, y, r, status, refined, patch_key, patch_offset, patch_length,
        patch_side, now()
    FROM images i JOIN best ON best.image_id::text = i.origin WHERE i.volume_id = {volume}
    ORDER BY i.id;
INSERT INTO embeddings (image_id, region_id, embedder, vector)
    SELECT r.image_id, r.id, best.embedder, best.vector
    FROM regions r JOIN images i ON i.id = r.image_id
    JOIN best ON best.image_id::text = i.origin AND best.patch_offset = r.patch_offset
    WHERE i.volume_id = {volume};
SELECT setseed(0);
INSERT INTO scores (region_id, job_id, round, value)
    SELECT r.id, {job}, 0, random() FROM regions r JOIN images i ON i.id = r.image_id
    WHERE i.volume_id = {volume};
DROP TABLE samples, best
"""


def run_sql(stack: Stack, script: str, **numbers: int) -> None:
    with psycopg.connect(stack.database_url, autocommit=True) as connection:
        connection.execute(script.format(**numbers).encode())


def propose(client: Client, name: str, folder: Path) -> Job:
    """Make a volume of the folder, and run Stage I on it."""
    volume = client.create_volume(name, folder)
    client.wait(volume.task.id)
    job = client.create_job(NewJob(volume_id=volume.id))
    client.wait(job.task.id)
    return job


def grow(stack: Stack, jobs: list[Job], images: int) -> None:
    """Give each job's volume this many images, all with proposals."""
    for job in jobs:
        ids = {"volume": job.volume_id, "job": job.id, "task": job.task.id}
        run_sql(stack, _GROW, **ids, images=images, per_image=REGIONS_AN_IMAGE)
        run_sql(stack, "ANALYZE")
    run_sql(stack, "VACUUM")
