import pytest

from benthoscope.api.review import ReviewStage
from benthoscope.errors import BenthoscopeError, ConflictError, InvalidInputError
from benthoscope_cli.simulation.reviewer import SimulatedReviewer
from support.processes import Server, environment, eventually, succeed
from support.surveys import places, proposals, proposed, started, truth_of


def test_steps_out_of_order_are_refused(client, small_survey):
    job = started(client, small_survey / "images")
    with pytest.raises(ConflictError, match="still working"):
        client.train(job.id)
    client.wait(job.task.id)
    for step, cause in (
        (lambda: client.train(job.id), "no accepted samples"),
        (lambda: client.next_page(job.id, ReviewStage.CANDIDATES), "Train a detector first"),
        (lambda: client.cancel(job.task.id), "already succeeded"),
        (lambda: client.retry(job.task.id), "failed or cancelled"),
    ):
        with pytest.raises(ConflictError, match=cause):
            step()
    assert (client.job(job.id).stage, client.job(job.id).round) == (2, 0)


def test_a_cancelled_job_stops_and_a_retry_ends_as_if_it_never_had(client, survey):
    job = started(client, survey / "images")
    eventually(lambda: (task := client.task(job.task.id)).phase == "propose" and task.done)
    stopped_at = client.cancel(job.task.id).done
    # The next job can run only once the cancelled one has let go of the machine.
    uninterrupted = proposed(client, survey / "images")
    assert client.job(job.id).proposed_images == stopped_at < 24
    client.wait(client.retry(job.task.id).id)
    assert places(proposals(client, job)) == places(proposals(client, uninterrupted))


@pytest.mark.long
def test_missing_weights_fail_clearly_and_a_job_runs_offline_once_they_are_fetched(
    tmp_path, small_survey
):
    env = environment(weights_dir=tmp_path / "weights") | {
        "HF_HUB_OFFLINE": "1",
        "HF_HOME": str(tmp_path / "hub"),
    }
    server = Server(tmp_path / "data", allow=small_survey, env=env)
    try:
        with server.client() as client:
            job = started(client, small_survey / "images", training_steps=2, single_class=True)
            with pytest.raises(BenthoscopeError, match=r"weights are missing: put config\.json"):
                client.wait(job.task.id)
            succeed("weights", "fetch", "--to", tmp_path / "weights")
            client.wait(client.retry(job.task.id).id)
            SimulatedReviewer(client, truth_of(small_survey)).review(
                job.id, 1, ReviewStage.PROPOSALS
            )
            client.wait(client.train(job.id).task.id)
            (model,) = client.models()
            assert model.manifest.provenance.accepted == {
                "": len(list(client.annotations(job.volume_id)))
            }
            assert client.job(job.id).stage == 4
    finally:
        server.stop()


def test_an_upload_that_is_no_model_is_refused(client):
    with pytest.raises(InvalidInputError, match="zip archive"):
        client.upload_model(b"not a zip")
