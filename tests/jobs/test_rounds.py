"""A second round on the same job, and jobs that start from another volume."""

import cv2
import pytest

from benthoscope.api.jobs import JobSettings, NewJob
from benthoscope.api.review import Circle, ReviewStage
from benthoscope.errors import ConflictError
from benthoscope_cli.simulation.reviewer import SimulatedReviewer
from support.surveys import figures, ingested, proposed, truth_of, verdict

STAGE = ReviewStage.CANDIDATES


@pytest.mark.long
def test_rounds_go_on_from_each_other_on_the_subset_then_search_the_rest(client, http, survey):
    job, truth = (
        proposed(client, survey / "images", subset_size=12, training_steps=66),
        truth_of(survey),
    )
    reviewer = SimulatedReviewer(client, truth)
    reviewer.review(job.id, 1, ReviewStage.PROPOSALS)
    with pytest.raises(ConflictError, match="no detector"):
        client.search_rest(job.id)
    client.wait(client.train(job.id).task.id)
    first = client.job(job.id)
    reviewer.review(job.id, 1, STAGE)
    assert client.progress(job.id, STAGE).advice == "enough_rounds"

    # A new label must not keep the round from going on from the one before.
    renamed = next(client.annotations(job.volume_id))
    label_ids = [client.label("a later label").id]
    client.submit([verdict("accept", region_id=renamed.region_id, label_ids=label_ids)])
    client.wait(client.train(job.id).task.id)
    second = client.job(job.id)
    manifest = next(model.manifest for model in client.models() if model.id == second.model_id)
    assert (manifest.provenance.warm_started, manifest.provenance.steps) == (True, 44)
    assert second.task.losses[0].loss < first.task.losses[0].loss / 2
    assert (first.searched_images, second.searched_images) == (12, 12)

    forecast = http.get(f"/volumes/{job.volume_id}/forecast", params={"job_id": job.id}).json()
    assert [forecast[step]["images"] for step in ("sweep", "train", "search")] == [12, 12, 12]
    assert forecast["train"]["seconds"] > forecast["search"]["seconds"] > 0
    reviewer.review(job.id, 2, STAGE)
    # Neither a sweep nor a round that was stopped changes what the detector has searched.
    client.wait(client.extend(job.id, 6).task.id)
    assert client.job(job.id).stage == 4
    forecast = http.get(f"/volumes/{job.volume_id}/forecast", params={"job_id": job.id}).json()
    assert (forecast["sweep"]["images"], forecast["train"]["images"]) == (6, 12)
    client.cancel(client.train(job.id).task.id)
    client.wait(client.search_rest(job.id).task.id)
    progress = client.progress(job.id, STAGE)
    assert (progress.advice, progress.recent_answers) == ("keep_going", 0)
    assert client.job(job.id).searched_images == 24
    candidates = list(client.regions(job.id, STAGE))
    assert figures(candidates, truth).recall >= 0.9
    waiting = client.next_page(job.id, STAGE, 1000).items
    assert {r.id for r in waiting if not r.own} == {r.id for r in candidates if not r.own}
    assert not [r for r in waiting if r.own and r.own.decision == "accept"]

    rows = http.get(f"/volumes/{job.volume_id}/comparison").json()["items"]
    assert [(row["model_id"], row["images"], row["trained_here"]) for row in rows] == [
        (first.model_id, 12, True),
        (second.model_id, 24, True),
    ]
    assert [row["recall"] for row in rows] == [None, None]  # nobody has searched an image by eye


@pytest.mark.long
def test_annotations_and_models_carry_over_to_a_camera_at_another_height(
    client, small_survey, tmp_path
):
    """From a quarter of the height, animals are four times as large: beyond any augmentation."""
    for path in (small_survey / "images").iterdir():
        cv2.imwrite(str(tmp_path / path.name), cv2.resize(cv2.imread(str(path)), None, fx=4, fy=4))
    close_up = ingested(client, tmp_path)
    client.act_as("import")
    truth, images = truth_of(small_survey), {i.filename: i.id for i in client.images(close_up.id)}
    client.submit(
        [
            verdict("accept", image_id=images[name], circle=Circle(x=4 * m.x, y=4 * m.y, r=4 * m.r))
            for name, marks in truth.items()
            for m in marks
        ]
    )

    def run(volume, **start):
        job = client.create_job(
            NewJob(volume_id=volume.id, settings=JobSettings(training_steps=80), **start)
        )
        client.wait(job.task.id)
        return client.job(job.id), list(client.regions(job.id, STAGE))

    far = ingested(client, small_survey / "images")
    job, found = run(far, start="annotations", source_volume_id=close_up.id, height_ratio=4)
    assert figures(found, truth).average_precision >= 0.7
    _, found = run(close_up, start="model", model_id=job.model_id, height_ratio=0.25)
    shrunk = [r.model_copy(update={k: getattr(r, k) / 4 for k in "xyr"}) for r in found]
    assert figures(shrunk, truth).average_precision >= 0.7
