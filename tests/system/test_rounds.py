"""A second round on the same job."""

import pytest

from benthoscope.api.review import ReviewStage
from benthoscope.errors import ConflictError
from benthoscope_cli.simulation import SimulatedReviewer
from support.surveys import figures, proposed, truth_of, verdict

STAGE = ReviewStage.CANDIDATES


def test_rounds_go_on_from_each_other_on_the_subset_then_search_the_rest(client, survey):
    job, truth = (
        proposed(client, survey / "images", subset_size=12, training_steps=90),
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
    assert (manifest.provenance.warm_started, manifest.provenance.steps) == (True, 60)
    assert second.task.losses[0].loss < first.task.losses[0].loss / 2
    assert (first.searched_images, second.searched_images) == (12, 12)

    client.wait(client.search_rest(job.id).task.id)
    assert client.job(job.id).searched_images == 24
    candidates = list(client.regions(job.id, STAGE))
    assert figures(candidates, truth).recall >= 0.9
    waiting = client.next_page(job.id, STAGE, 1000).items
    assert {r.id for r in waiting if not r.own} == {r.id for r in candidates if not r.own}
    assert not [r for r in waiting if r.own and r.own.decision == "accept"]
