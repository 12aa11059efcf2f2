"""A data folder, an archive, a detector and a classifier that the last release made open whole."""

import json

import pytest

from benthoscope.api.client import Client
from benthoscope.api.jobs import JobSettings, NewJob
from benthoscope.api.naming import Applying
from benthoscope.api.review import ReviewStage
from support.accounts import http_client
from support.processes import Server, environment
from support.releases import cut_to, release_variables, rows_of, run_with_release
from support.surveys import ingested, places

pytestmark = pytest.mark.long

# Runs on the release's own client. It uses every feature that stores something.
DO_A_SURVEY = """
import json, sys
from pathlib import Path

from benthoscope.api.client import Client
from benthoscope.api.ecology import AuditMark, Marking
from benthoscope.api.frames import Optics
from benthoscope.api.jobs import JobSettings, NewJob
from benthoscope.api.naming import Learning
from benthoscope.api.review import NewVerdict, ReviewStage
from benthoscope.api.triage import NewAnswer, NewTriage
from benthoscope.formats.files import read_marks
from benthoscope_cli.simulation import SimulatedReviewer

url, token, survey, out = *sys.argv[1:3], Path(sys.argv[3]), Path(sys.argv[4])
assert not hasattr(Client, "finish_review"), "this is not the release's code"
SHAPES = '''filename,x,y,r,label,shape,outline
frame-0001.jpg,30,290,15,litter,polygon,"[15, 280, 45, 280, 30, 305]"
frame-0002.jpg,30,290,15,litter,rectangle,"[15, 280, 45, 280, 45, 300, 15, 300]"
frame-0003.jpg,30,290,15,litter,polygon,"[15, 280, 45, 280, 30, 305]"
frame-0004.jpg,30,290,10,litter,point,
'''
with Client(url, token) as client:
    client.import_labels(b"label,parent\\nEchinodermata,\\nsea star,Echinodermata\\n")
    volume = client.create_volume("dive", survey / "images")
    client.wait(volume.task.id)
    client.import_file(volume.id, "shapes.csv", SHAPES.encode())
    client.import_file(volume.id, "scenes.csv", b"filename,label\\nframe-0001.jpg,mud\\n")
    client.import_file(volume.id, "areas.csv", b"filename,area\\nframe-0001.jpg,2\\n")
    shapes = [each.region_id for each in client.annotations(volume.id)]
    moved = {"circle": {"x": 40, "y": 280, "r": 20}, "label_ids": [client.label("litter").id]}
    client.submit([NewVerdict(key="moved", region_id=shapes[2], decision="accept", **moved)])
    client.set_length(shapes[0], [15, 280, 45, 280])
    client.set_optics(volume.id, Optics(laser_spacing_m=0.2))
    image = next(each for each in client.images(volume.id) if each.filename == "frame-0002.jpg")
    client.set_lasers(image.id, [180, 160, 280, 160])

    settings = JobSettings(training_steps=70, min_score=0.02)
    job = client.create_job(NewJob(volume_id=volume.id, settings=settings))
    client.wait(job.task.id)
    truth = read_marks(survey / "truth.json").by_image()
    with Client(url, token) as reviewer:
        SimulatedReviewer(reviewer, truth).review(job.id, 1, ReviewStage.PROPOSALS)
    client.wait(client.train(job.id).task.id)
    learning = client.train_classifier(volume.id, Learning(scope="annotations"))
    client.wait(learning.id)
    classifier_id = client.task(learning.id).classifier_id

    choices = [client.label(name).id for name in ("sea star", "sea cucumber")]
    triage = client.create_triage(volume.id, NewTriage(subject="images", label_ids=choices))
    item = client.lease(triage.id).items[0]
    client.answer(triage.id, [NewAnswer(item_id=item.id, choice=1)])
    client.wait(client.measure(volume.id).id)
    audit = client.create_audit(volume.id, 3)
    marks = [AuditMark(x=50, y=60, r=9, label_id=client.label("sea star").id)]
    unit = next(client.audit_units(audit.id))
    client.mark_unit(audit.id, unit.id, Marking(marks=marks, is_done=True, revision=0))

    detector = client.download_model(client.job(job.id).model_id)
    (out / "detector.zip").write_bytes(detector)
    (out / "classifier.zip").write_bytes(client.download_classifier(classifier_id))
    with (out / "archive.zip").open("wb") as file:
        client.archive_to(file)
    again = client.create_volume("again", survey / "images")
    client.wait(again.task.id)
    model_id = client.job(job.id).model_id
    search = NewJob(volume_id=again.id, start="model", model_id=model_id, settings=settings)
    search = client.create_job(search)
    client.wait(search.task.id)
    ids = {"volume": volume.id, "job": job.id, "triage": triage.id, "audit": audit.id}
    ids |= {"region": shapes[0], "image": client.region(shapes[0]).image_id, "search": search.id}
print(json.dumps(ids))
"""
RECORDS = [
    "/labels",
    "/agents",
    "/models",
    "/classifiers",
    "/volumes/{volume}/images",
    "/volumes/{volume}/annotations",
    "/volumes/{volume}/image-labels",
    "/volumes/{volume}/optics",
    "/jobs/{job}",
    "/jobs/{job}/regions?stage=2&limit=1000",
    "/jobs/{job}/regions?stage=4&limit=1000",
    "/regions/{region}/verdicts",
    "/images/{image}/lengths",
    "/triages/{triage}",
]
TABLE = "/volumes/{volume}/export?format=csv"
FILES = [
    "/volumes/{volume}/export?format=biigle",
    "/regions/{region}/patch",
    "/jobs/{job}/novelty/{image}",
]


def read(server, ids):
    http = http_client(server.url, Authorization=f"Bearer {server.token}")

    def get(path):
        return http.get(path.format(**ids)).raise_for_status()

    annotations = http.get(RECORDS[5].format(**ids)).json()["items"]
    region_ids = [each["region_id"] for each in annotations]
    return {
        "records": {path: get(path).json(object_hook=without_patch) for path in RECORDS},
        "table": rows_of(get(TABLE).content),
        "files": {path: get(path).content for path in FILES},
        "suggestions": http.post("/suggestions", json={"region_ids": region_ids}).json(),
        "marks": [unit["marks"] for unit in get("/audits/{audit}/units").json()["items"]][:1],
    }


def without_patch(record):
    """A patch's square is not stored work: it follows the corrected shape."""
    return {name: value for name, value in record.items() if name != "patch"}


def without_ids(rows):
    return sorted(json.dumps(row | {"region_id": None}) for row in rows)


@pytest.mark.parametrize(
    "database", ["sqlite", pytest.param("postgresql", marks=pytest.mark.stack)]
)
def test_all_that_the_release_stored_opens_whole(small_survey, tmp_path, request, database):
    url = request.getfixturevalue("postgres_url") if database == "postgresql" else ""
    variables = environment(database_url=url) | release_variables(tmp_path / "release")
    old = Server(tmp_path / "data", small_survey, variables)
    try:
        ids = run_with_release(DO_A_SURVEY, variables, old.url, old.token, small_survey, tmp_path)
        before = read(old, ids)
    finally:
        old.stop()
    exported = before["table"]
    assert before["suggestions"]
    assert before["marks"][0]
    assert {row["shape"] for row in exported} >= {"polygon", "rectangle", "point", "circle"}

    new = Server(tmp_path / "data", small_survey, environment(database_url=url))
    try:
        with new.client() as client:
            client.wait(client.measure(ids["volume"]).id)
            assert cut_to(before, read(new, ids)) == before
            found_then = places(client.regions(ids["search"], ReviewStage.CANDIDATES))
            assert client.next_page(ids["job"], ReviewStage.CANDIDATES).items

            home = Client(new.url, new.token, client.create_project("Home").id)
            client.delete_volume(ids["volume"])
        with home:
            restored = home.restore((tmp_path / "archive.zip").read_bytes(), as_me=True)
            (volume_id,) = restored.volume_ids
            assert restored.missing == []
            table = cut_to(exported, rows_of(home.export(volume_id, "csv")))
            assert without_ids(table) == without_ids(exported)
            assert len(list(home.triages(volume_id))) == 1

            volume = ingested(home, small_survey / "images")
            detector = home.upload_model((tmp_path / "detector.zip").read_bytes())
            settings = JobSettings(min_score=0.02)
            search = NewJob(
                volume_id=volume.id, start="model", model_id=detector.id, settings=settings
            )
            job = home.create_job(search)
            home.wait(job.task.id)
            candidates = list(home.regions(job.id, ReviewStage.CANDIDATES))
            assert found_then
            assert places(candidates) == found_then

            classifier = home.upload_classifier((tmp_path / "classifier.zip").read_bytes())
            home.wait(home.apply_classifier(volume.id, Applying(classifier_id=classifier.id)).id)
            suggestions = home.suggestions([each.id for each in candidates[:5]])
            assert len(list(suggestions)) == 5
    finally:
        new.stop()
