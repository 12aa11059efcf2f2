import pytest

from benthoscope.models.detector_folder import Manifest, Provenance
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.reports.credits import by_whom
from benthoscope_gateway.reports.methods.annotation import describe_learning


@pytest.mark.parametrize(
    ("held_out", "words"),
    [
        (0, "having learnt from 150 annotations"),
        (20, "having learnt from 130 annotations, with 20 more held out to calibrate it"),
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
    assert describe_learning([manifest]) == words


def test_files_without_authors_are_not_counted_as_authors():
    names = "import of a.json", "import of b.json", "Ada"
    a, b, ada = (t.Agent(name=name, kind="imported") for name in names)
    assert by_whom({a: 1, b: 2}) == "the unnamed authors of 2 imported files"
    assert by_whom({a: 1, ada: 5}) == (
        "one outside annotator (Ada; 5 of them) and the unnamed authors of 1 imported file "
        "(1 of them)"
    )
