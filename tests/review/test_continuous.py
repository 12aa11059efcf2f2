"""A continuous review through the API, with the hasty simulated reviewer."""

import csv
import json
from collections import Counter

import pytest

from benthoscope.api.jobs import JobSettings
from benthoscope.api.review import ReviewStage
from benthoscope.errors import NotFoundError
from benthoscope.geometry.circles import as_array, match_greedily
from benthoscope.synthetic import write_survey
from benthoscope_cli.simulation.hasty import HastyReviewer
from support.processes import Server, eventually, succeed
from support.scenes.sparse_survey import SparseSurvey
from support.surveys import figures, proposed, started, truth_of, verdict


def settled(client, job):
    """Return the job once it has no more work to start."""
    while (job := client.job(job.id)).task.state != "succeeded":
        client.wait(job.task.id)
    return job


def answer_until(client, job, reviewer, condition, size=20):
    while not condition():
        page = client.next_page(job.id, limit=size)
        assert page.items
        reviewer.answer(job.id, page.items, page.round, ReviewStage.PROPOSALS)
        if regions := client.to_fit(job.id):
            reviewer.fit(job.id, regions, page.round, ReviewStage.PROPOSALS)


def is_training(client, job):
    return lambda: "train" in client.job(job.id).task.phases


def test_a_detector_joins_the_queue_by_itself_and_rejects_get_one_second_look(client, http, survey):
    truth = truth_of(survey)
    job = proposed(client, survey / "images", continuous=True, subset_size=12, training_steps=300)
    reviewer = HastyReviewer(client, truth, seed=0)
    (overlooked,) = client.next_page(job.id, limit=1).items
    client.submit([verdict("reject", overlooked, reject_kind="left_on_page")], job.id)
    answer_until(client, job, reviewer, is_training(client, job))
    assert reviewer.corrections == 20
    during = client.next_page(job.id, limit=10)
    assert (during.round, client.progress(job.id).share_found) == (0, None)

    job = settled(client, job)
    assert (job.round, job.proposed_images, job.searched_images) == (1, 12, 24)
    ids = [region.id for region in during.items]
    reopened = http.get(f"/jobs/{job.id}/regions", params={"ids": ids}).json()["items"]
    circles = {(region["id"], region["x"], region["r"]) for region in reopened}
    assert circles == {(region.id, region.x, region.r) for region in during.items}
    best = client.next_page(job.id, limit=30)
    assert best.round == 1
    assert figures(best.items, truth).precision >= 0.4

    label_id = next(region.predicted_label_id for region in best.items if region.predicted_label_id)
    of_label = client.next_page(job.id, limit=5, label_id=label_id).items
    assert [region.predicted_label_id for region in of_label] == [label_id] * 5
    progress = client.progress(job.id)
    assert sum(label.found for label in progress.labels) == progress.found

    def offered():
        return {region.id: region for region in client.next_page(job.id, limit=1000).items}

    assert offered()[overlooked.id].own.decision == "reject"
    client.submit([verdict("reject", overlooked, reject_kind="left_on_page")], job.id)
    assert overlooked.id not in offered()
    assert client.set_aim(job.id, 0.75).settings.aim == 0.75


def test_a_detector_that_finds_nothing_is_no_sign_that_all_are_found(server, tmp_path):
    dive = SparseSurvey(server, tmp_path, spots=[0] * 8)
    dive.give_animals(range(8))
    job = dive.search(continuous=True)
    progress = dive.client.progress(job.id)
    dive.client.delete_job(job.id)  # or it would go on to train
    assert (progress.found, progress.share_found) == (8, None)
    assert progress.advice != "aim_reached"


def test_the_papers_method_is_not_continuous():
    with pytest.raises(ValueError, match="goes in stages"):
        JobSettings(continuous=True, paper={})


def test_the_hasty_reviewer_slips_and_repeats_what_its_patch_does_not_show(
    client, job, small_survey
):
    truth = truth_of(small_survey)
    page = client.next_page(job.id, limit=1000).items

    def is_animal(region):
        return match_greedily(as_array([region]), as_array(truth[region.filename]))[0] >= 0

    animal, other = next(filter(is_animal, page)), next(r for r in page if not is_animal(r))
    reviewer = HastyReviewer(client, truth, seed=0)

    def share_accepted(region):
        looks = (reviewer._judge(region, ReviewStage.PROPOSALS) for _ in range(2000))
        return sum(look.verdict.decision == "accept" for look in looks) / 2000

    assert share_accepted(animal) == pytest.approx(0.95, abs=0.015)
    assert share_accepted(other) == pytest.approx(0.01, abs=0.006)
    assert share_accepted(animal.model_copy(update={"annotations": [animal]})) < 0.02


@pytest.fixture(scope="module")
def larger_survey(tmp_path_factory):
    folder = tmp_path_factory.mktemp("larger")
    write_survey(folder, images=80, size_hw=(320, 448), seed=3)
    return folder


@pytest.mark.long
def test_a_simulation_reaches_its_aim_and_repeats_from_its_seed(larger_survey, tmp_path):
    runs = tmp_path / "first", tmp_path / "second"
    for out in runs:
        options = "--reviewer", "hasty", "--continuous", "--subset", 12, "--steps", 400
        truth = larger_survey / "truth.json"
        succeed("simulate", larger_survey / "images", "--truth", truth, "--out", out, *options)
    assert (runs[0] / "views.csv").read_text() == (runs[1] / "views.csv").read_text()
    report = json.loads((runs[0] / "report.json").read_text())
    found = report["annotated"] / report["objects"]
    assert found >= 0.9
    assert report["estimated_share_found"] == pytest.approx(found, abs=0.06)
    with (runs[0] / "views.csv").open() as file:
        verdicts = Counter(row["verdict"] for row in csv.DictReader(file))
    assert verdicts["fit"] == report["corrections"] <= 60
    assert verdicts.total() == report["views"]


@pytest.mark.long
def test_it_survives_a_kill_and_keeps_two_detectors(larger_survey, tmp_path):
    server = Server(tmp_path, larger_survey)
    try:
        with server.client() as client:
            job = started(client, larger_survey / "images", continuous=True, training_steps=200)
            job = settled(client, job)
            reviewer = HastyReviewer(client, truth_of(larger_survey), seed=0)
            answer_until(client, job, reviewer, is_training(client, job))
            eventually(lambda: client.job(job.id).task.done)
            found = client.progress(job.id).found
        server.kill_all()
        server.start()
        with server.client() as client:
            first = settled(client, job)
            assert (first.round, first.searched_images) == (1, 80)
            assert client.progress(job.id).found == found
            for _ in range(2):
                settled(client, client.train(job.id))
            assert len([*client.models()]) == len([*(tmp_path / "objects/models").iterdir()]) == 2
            with pytest.raises(NotFoundError):
                client.download_model(first.model_id)
            with (tmp_path / "archive.zip").open("wb") as archive:
                assert not client.archive_to(archive)
    finally:
        server.stop()
