"""Steps that many tests take through the public API."""

import uuid

from benthoscope.api.jobs import JobSettings, NewJob
from benthoscope.api.review import NewVerdict, ReviewStage
from benthoscope.evaluation.metrics import evaluate
from benthoscope.formats.files import read_marks
from benthoscope.formats.marks import Mark
from benthoscope_cli.simulation.reviewer import SimulatedReviewer


def truth_of(survey):
    return read_marks(survey / "truth.json").by_image()


def figures(regions, truth):
    return evaluate([Mark(r.filename, r.x, r.y, r.r, r.score) for r in regions], truth).one_to_one


def ingested(client, folder, frame_interval_s=None):
    volume = client.create_volume(folder.name, folder, frame_interval_s)
    client.wait(volume.task.id)
    return client.volume(volume.id)


def pulled(client, connection):
    volume = client.pull(connection)
    client.wait(volume.task.id)
    return client.volume(volume.id)


def pushed(client, volume, request):
    task = client.push(volume.id, request)
    client.wait(task.id)
    return client.task(task.id)


def started(client, folder, **settings):
    volume = ingested(client, folder)
    return client.create_job(NewJob(volume_id=volume.id, settings=JobSettings(**settings)))


def proposed(client, folder, **settings):
    job = started(client, folder, **settings)
    client.wait(job.task.id)
    return client.job(job.id)


def proposals(client, job):
    return list(client.regions(job.id, ReviewStage.PROPOSALS))


def reviewed(client, survey, **settings):
    job = proposed(client, survey / "images", **settings)
    SimulatedReviewer(client, truth_of(survey)).review(job.id, 1, ReviewStage.PROPOSALS)
    return job


def verdict(decision, region=None, **fields):
    fields = {"region_id": region and region.id} | fields
    return NewVerdict(key=uuid.uuid4().hex, decision=decision, **fields)


def places(regions):
    """What must be equal between two runs of the same work."""
    return sorted((r.filename, round(r.x, 1), round(r.y, 1), round(r.score, 3)) for r in regions)


def statuses(client, job):
    """Of the proposals that have been answered, by id."""
    return {r.id: r.status for r in proposals(client, job) if r.status != "unreviewed"}
