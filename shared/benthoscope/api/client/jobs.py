"""Jobs, their review queues and their detectors."""

from collections.abc import Iterator, Sequence

from benthoscope.api.catalogue import Model
from benthoscope.api.client.transport import PATIENT, Transport, given
from benthoscope.api.fields import Page
from benthoscope.api.jobs import Detection, Extension, Job, JobChange, NewJob
from benthoscope.api.progress import Effort, ReviewProgress
from benthoscope.api.review import (
    QueuePage,
    QueueRequest,
    Region,
    ReviewStage,
)


class JobsClient(Transport):
    def create_job(self, job: NewJob) -> Job:
        return self._post("/jobs", Job, job)

    def delete_job(self, job_id: int) -> None:
        """Delete a job with the regions that nobody has answered. Answers and detectors stay."""
        self._send("DELETE", f"/jobs/{job_id}", timeout=PATIENT)

    def job(self, job_id: int) -> Job:
        return self._get(f"/jobs/{job_id}", Job)

    def jobs(self, volume_id: int) -> Iterator[Job]:
        return self._all("/jobs", Page[Job], volume_id=volume_id)

    def set_aim(self, job_id: int, aim: float) -> Job:
        """Choose the share of the animals at which a continuous review advises stopping."""
        return self._post(f"/jobs/{job_id}", Job, JobChange(aim=aim), "PATCH")

    def extend(self, job_id: int, images: int) -> Job:
        return self._post(f"/jobs/{job_id}/extend", Job, Extension(images=images))

    def train(self, job_id: int) -> Job:
        return self._post(f"/jobs/{job_id}/train", Job)

    def search_rest(self, job_id: int) -> Job:
        return self._post(f"/jobs/{job_id}/search", Job)

    def finish_review(self, job_id: int) -> Job:
        """Make the images that the job's latest detector has searched count as reviewed."""
        return self._post(f"/jobs/{job_id}/finish", Job)

    def novelty_map(self, job_id: int, image_id: int) -> bytes:
        """Return an image's novelty map or saliency map, as a grey JPEG."""
        return self._send("GET", f"/jobs/{job_id}/novelty/{image_id}").content

    def progress(self, job_id: int, stage: ReviewStage | None = None) -> ReviewProgress:
        filters = given({"stage": stage and stage.value})
        return self._get(f"/jobs/{job_id}/progress", ReviewProgress, **filters)

    def to_fit(self, job_id: int) -> list[Region]:
        """List the few annotations whose circles a continuous review asks you to fit now."""
        return self._get(f"/jobs/{job_id}/to-fit", Page[Region]).items

    def effort(self, job_id: int) -> Effort:
        return self._get(f"/jobs/{job_id}/effort", Effort)

    def regions(
        self, job_id: int, stage: ReviewStage, once: bool | None = None
    ) -> Iterator[Region]:
        """List a job's proposals or its latest candidates, best first.

        `once` gives each track by its best sighting, which is the default only for a classifier.
        """
        filters = given({"stage": stage.value, "once": once})
        return self._all(f"/jobs/{job_id}/regions", Page[Region], **filters)

    def detections(
        self, job_id: int, round_number: int | None = None, image_id: int | None = None
    ) -> Iterator[Detection]:
        """List what the job's models found, unchanged by review. Round 0 holds the proposals."""
        filters = given({"round": round_number, "image_id": image_id})
        return self._all(f"/jobs/{job_id}/detections", Page[Detection], **filters)

    def model_detections(self, model_id: int, image_id: int | None = None) -> Iterator[Detection]:
        """List what a model found in any of the project's jobs, unchanged by review."""
        filters = given({"image_id": image_id})
        return self._all(f"/models/{model_id}/detections", Page[Detection], **filters)

    def next_page(
        self,
        job_id: int,
        stage: ReviewStage | None = None,
        limit: int = 50,
        holding: Sequence[int] = (),
        label_id: int | None = None,
    ) -> QueuePage:
        request = QueueRequest(stage=stage, limit=limit, holding=list(holding), label_id=label_id)
        return self._post(f"/jobs/{job_id}/queue", QueuePage, request)

    def models(self) -> Iterator[Model]:
        return self._all("/models", Page[Model])

    def download_model(self, model_id: int) -> bytes:
        return self._send("GET", f"/models/{model_id}/archive").content

    def upload_model(self, archive: bytes) -> Model:
        return Model.model_validate_json(self._send("POST", "/models", content=archive).content)
