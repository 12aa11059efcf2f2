"""Archives that release 0.4.0 wrote."""

import csv
import shutil
import time

import pytest

from support.accounts import http_client
from support.archives import archived, row_counts
from support.browsing import Team
from support.processes import Server, environment
from support.releases import cut_to, release_variables
from support.surveys import verdict
from support.walk import model_archive

pytestmark = pytest.mark.long


def annotations_of(client, volume_id):
    """The rows of the export, without the ids, which each server gives anew."""
    rows = csv.DictReader(client.export(volume_id, "csv").decode().splitlines())
    return [row | {"region_id": None} for row in rows]


@pytest.fixture(scope="module")
def archives(tmp_path_factory, small_survey):
    """An early one, a later one that has silently left an image out, and the latter's export."""
    folder = tmp_path_factory.mktemp("ship")
    dive = shutil.copytree(small_survey / "images", folder / "dive")
    variables = environment() | release_variables(folder / "code")
    old = Server(folder / "data", folder, variables)
    try:
        with old.client() as client:
            # Today's messages have fields that the release does not send.
            http = http_client(old.url, Authorization=f"Bearer {old.token}")

            def post(path, **body):
                return http.post(path, json=body).raise_for_status().json()

            def finished(started):
                while (state := http.get(f"/tasks/{started['task']['id']}").json()["state"]) in (
                    "queued",
                    "running",
                ):
                    time.sleep(0.2)
                assert state == "succeeded"
                return started["id"]

            def give(*verdicts):
                post("/verdicts", verdicts=[v.model_dump(exclude_unset=True) for v in verdicts])

            volume = finished(post("/volumes", name="dive", folder=str(dive)))
            job = finished(post("/jobs", volume_id=volume))
            labels = [post("/labels", name=name)["id"] for name in ("urchin", "anemone")]
            regions = http.get(f"/jobs/{job}/regions?stage=2").json()["items"]
            first, second, third = ({"region_id": region["id"]} for region in regions[:3])
            give(*(verdict("accept", **place, label_ids=labels[:1]) for place in (first, second)))
            post(f"/volumes/{volume}/zones", left=0, top=0, right=0.01, bottom=0.01)
            post(f"/volumes/{volume}/audits")
            http.post("/models", content=model_archive("dive")).raise_for_status()
            triage = post(f"/volumes/{volume}/triages", subject="images", label_ids=labels)["id"]
            early = archived(client)

            give(verdict("reject", **first), verdict("accept", **third, label_ids=labels[1:]))
            items = post(f"/triages/{triage}/lease")["items"]
            post(f"/triages/{triage}/answers", answers=[{"item_id": items[0]["id"], "choice": 1}])
            (dive / "frame-0002.jpg").unlink()
            return early, archived(client), annotations_of(client, volume)
    finally:
        old.stop()


def test_they_import_whole_name_what_they_lack_and_merge(archives, server, tmp_path):
    early, late, exported = archives
    client = Team(server).client
    restored = client.restore(late, as_me=True)
    assert [file.name for file in restored.missing] == ["frame-0002.jpg"]
    assert cut_to(exported, annotations_of(client, restored.volume_ids[0])) == exported
    client.delete_volume(restored.volume_ids[0])

    (volume_id,) = client.restore(early, as_me=True).volume_ids
    merged = client.restore(late, as_me=True)
    assert merged.missing == []
    assert cut_to(exported, annotations_of(client, volume_id)) == exported
    for archive in (early, late):
        assert "has no newer work" in client.restore(archive, as_me=True).notes[0]
    assert [label.name for label in client.labels()] == ["urchin", "anemone"]
    ours = row_counts(archived(client), tmp_path)
    assert row_counts(late, tmp_path).items() <= ours.items()
