import pytest

from benthoscope.models.detector_folder import Manifest, Provenance
from benthoscope_gateway.reports.methods.prose import describe_detector


@pytest.mark.parametrize(
    ("held_out", "words"),
    [
        (0, "learnt from 150 annotations in 300 steps ("),
        (20, "learnt from 130 annotations in 300 steps, with 20 more held out"),
    ],
)
def test_a_detector_is_not_said_to_have_learnt_what_was_held_out(held_out, words):
    provenance = Provenance(
        benthoscope_version="0",
        tensorflow_version="0",
        created_at="2026-01-01T00:00:00Z",
        pretrained_weights="none",
        volume="dive",
        authors=[],
        images=40,
        seed=0,
        accepted={"sea star": 100, "sponge": 50},
        hard_negatives=0,
        held_out=held_out,
        warm_started=False,
        steps=300,
    )
    manifest = Manifest(
        detector="maskrcnn",
        labels=["sea star", "sponge"],
        scales=[1],
        max_radius_px=50,
        min_score=0.5,
        provenance=provenance,
    )
    assert words in describe_detector(manifest)
