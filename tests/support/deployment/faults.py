"""A job, and a reviewer beside it, that carry on through whatever happens to the servers."""

import itertools
import threading
import time

from benthoscope.api.jobs import JobSettings, NewJob
from benthoscope.api.review import ReviewStage
from benthoscope.errors import UnavailableError
from support.deployment.servers import GATEWAYS
from support.processes import eventually
from support.surveys import places, truth_of, verdict

SETTINGS = JobSettings(training_steps=80, min_score=0.3)


class Patient:
    """A client that tries the gateways in turn until one answers, as an ingress and the app do."""

    def __init__(self, stack, token=None):
        self._clients = [stack.client(gateway, token) for gateway in GATEWAYS]

    def __getattr__(self, method):
        def call(*arguments):
            deadline = time.monotonic() + 300
            for client in itertools.cycle(self._clients):
                try:
                    result = getattr(client, method)(*arguments)
                    return list(result) if hasattr(result, "__next__") else result
                except UnavailableError:
                    assert time.monotonic() < deadline, "timed out"
                    time.sleep(0.1)
            return None

        return call

    def reach(self, task, phase=None, done=0):
        """Wait until the task is so far into that phase, or else until it has succeeded."""

        def is_there():
            now = self.task(task.id)
            assert now.state != "failed", now.error
            if phase is None:
                return now.state == "succeeded"
            is_past = now.state == "succeeded" or now.phases.index(now.phase) > now.phases.index(
                phase
            )
            assert not is_past, f"{phase} ended before it could be disturbed"
            return now.phase == phase and now.done >= done

        eventually(is_there, 400)


class Bystander(threading.Thread):
    """Adds regions to a volume of its own all the while. None may be lost or doubled."""

    def __init__(self, stack, image):
        super().__init__(daemon=True)
        self._client, self._done = Patient(stack), threading.Event()
        self._volume = self._client.create_volume("bystander")
        self._image = self._client.upload_image(self._volume.id, "a.jpg", image).image
        self._acknowledged, self._fault = [], None

    def run(self):
        try:
            while not self._done.wait(0.5):
                # On a grid, since identical circles would be merged.
                row, column = divmod(len(self._acknowledged), 80)
                circle = {"x": 10 + 5 * column, "y": 10 + 5 * row, "r": 2}
                new = verdict("accept", image_id=self._image.id, circle=circle)
                self._acknowledged += self._client.submit([new])
        except Exception as error:
            self._fault = error

    def __enter__(self):
        self.start()

    def __exit__(self, failure, *_):
        self._done.set()
        if not failure:
            self.join()
            assert self._fault is None
            stored = [each.region_id for each in self._client.annotations(self._volume.id)]
            assert stored == [each.region_id for each in self._acknowledged] != []


def run_job(stack, survey, disturb=lambda moment: None):
    """What it ends with. `disturb` is called at each moment, with its name."""
    client, truth = Patient(stack), truth_of(survey)

    def follow(task, *moments):
        for phase, done in moments:
            client.reach(task, phase, done)
            disturb(f"{phase} {done}")
        client.reach(task)

    def review(job, stage):
        regions = client.regions(job.id, stage)
        # By place, since ids depend on which replica came first.
        answers = [
            verdict("accept" if _is_true(region, truth) else "reject", region)
            for region in sorted(regions, key=lambda r: (-r.score, r.filename, r.x))[:300]
        ]
        client.submit(answers[:100], job.id)
        disturbing = threading.Thread(target=disturb, args=[f"review {stage.value}"])
        disturbing.start()
        for start in range(100, len(answers), 10):
            client.submit(answers[start : start + 10], job.id)
        disturbing.join()
        return places(regions)

    volume = client.create_volume("faults", survey / "images")
    follow(volume.task, ("ingest", 1))
    job = client.create_job(NewJob(volume_id=volume.id, settings=SETTINGS))
    follow(job.task, ("fit", 3), ("fit", 42), ("propose", 2), ("propose", 10), ("propose", 18))
    proposals = review(job, ReviewStage.PROPOSALS)
    training = client.train(job.id).task
    follow(training, ("train", 10), ("train", 60), ("search", 2), ("search", 10), ("search", 18))
    return {
        "images": [image.filename for image in client.images(volume.id)],
        "skipped": [None, *client.skipped_files(volume.id)],
        "proposals": proposals,
        "candidates": review(job, ReviewStage.CANDIDATES),
        "annotations": sorted((a.filename, a.x, a.y) for a in client.annotations(volume.id)),
    }


def _is_true(region, truth):
    return any(
        (m.x - region.x) ** 2 + (m.y - region.y) ** 2 < m.r**2 for m in truth[region.filename]
    )
