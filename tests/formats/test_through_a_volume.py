"""COCO and YOLO, into a project and out of it."""

import io
import json
import zipfile
from types import SimpleNamespace

import pytest
import yaml
from sqlalchemy import select

from benthoscope.api.client import Client
from benthoscope.api.labels import LabelChange
from benthoscope.errors import AmbiguousInputError, InvalidInputError
from benthoscope.formats import files
from benthoscope.settings import Settings
from benthoscope.storage import open_store
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import Database, database_url
from benthoscope_gateway.volumes.metadata.orientations import read_missing_orientations
from support.archives import archived
from support.processes import succeed
from support.scenes.other_tools import ANIMAL, boxes, coco, photo, seen_upright, yolo_line, zipped
from support.stored_rows import Release


@pytest.fixture
def new_project(server, client):
    return lambda: Client(server.url, server.token, client.create_project("Other tools").id)


def volume_of(client, images):
    volume_id = client.create_volume("dive").id
    for name, data in images.items():
        client.upload_image(volume_id, name, data)
    return volume_id


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def test_shapes_lie_on_their_animals_in_all_orientations(new_project):
    client = new_project()
    volume_id = volume_of(client, {f"{n}.jpg": photo(n, "JPEG") for n in range(1, 9)})
    labels = {f"labels/{n}.txt": yolo_line(*seen_upright(n)) for n in range(1, 9)}
    assert client.import_file(volume_id, "yolo", zipped(labels)).added == 8
    exported = client.export(volume_id, "coco")
    assert boxes(files.parse(exported)) == [ANIMAL] * 8
    assert unzipped(client.export(volume_id, "yolo")).items() >= labels.items()
    assert client.import_file(volume_id, "own", exported).added == 0

    upside_down = coco(
        {"bbox": seen_upright(3)[1]}, name="3.jpg", categories=[{"id": 1, "name": "0"}]
    )
    with pytest.raises(AmbiguousInputError) as asked:
        client.import_file(volume_id, "cvat.json", upside_down)
    answers = {asked.value.question.name: "upright"}
    assert client.import_file(volume_id, "cvat.json", upside_down, answers=answers).known == 1


def test_namesakes_renamed_images_and_a_models_results(new_project):
    client = new_project()
    volume_id = volume_of(client, {"a.png": photo()})
    with pytest.raises(InvalidInputError, match=r"such as b\.jpg, .* such as a\.png"):
        client.import_file(volume_id, "other.json", coco(name="b.jpg"))
    parents = enumerate(("Sponges", "Algae"), start=1)
    categories = [{"id": key, "name": "Crust", "supercategory": parent} for key, parent in parents]
    second = {"category_id": 2, "bbox": [200, 200, 30, 30]}
    dataset = coco({}, second, name="images/0a1b2c3d-a.png", categories=categories)
    client.import_file(volume_id, "result.json", dataset)
    results = [{"image_id": 1, "category_id": 2, "bbox": [300, 9, 30, 30], "score": 1}]
    both = zipped({"results.json": json.dumps(results), "result.json": dataset})
    assert client.import_file(volume_id, "run.zip", both).searched is None
    marks = files.parse(client.export(volume_id, "csv")).marks
    assert [(mark.label, mark.author_kind) for mark in marks] == [
        ("Sponges > Crust", "imported"),
        ("Algae > Crust", "imported"),
        ("Algae > Crust", "model"),
    ]


def test_class_numbers_outlast_edits_of_labels_and_an_archive(new_project):
    client = new_project()

    def dive(*labels):
        volume_id = volume_of(client, {"a.png": photo()})
        rows = (f"a.png,{50 * n},50,15,{label}\n" for n, label in enumerate(labels, start=1))
        client.import_file(volume_id, "a.csv", f"filename,x,y,r,label\n{''.join(rows)}".encode())
        return volume_id

    def numbers(volume_id, client=client):
        """Return each annotation's class and the classes' names, on which both formats agree."""
        yolo = unzipped(client.export(volume_id, "yolo"))
        own = [int(line.split()[0]) for line in yolo["labels/a.txt"].splitlines()]
        names = yaml.safe_load(yolo["data.yaml"])["names"]
        document = json.loads(client.export(volume_id, "coco"))
        assert [entry["category_id"] - 1 for entry in document["annotations"]] == own
        assert {c["id"] - 1: c["name"] for c in document["categories"]} == names
        return own, list(names.values())

    first, second = dive("crab", "eel", "star"), dive("star", "crab")
    assert numbers(first) == ([0, 1, 2], ["crab", "eel", "star"])
    assert numbers(second) == ([2, 0], ["crab", "eel", "star"])

    third = dive("", "anemone")
    ids = {label.name: label.id for label in client.labels()}
    client.change_label(ids["star"], LabelChange(name="sea star", parent_id=ids["anemone"]))
    client.add_synonym(ids["eel"], "crab", merge=True)
    names = ["crab", "eel", "sea star", "anemone", "unlabelled"]
    assert numbers(third) == ([4, 3], names)
    assert numbers(first) == ([1, 1, 2], names)

    archive, elsewhere = archived(client), new_project()
    for volume_id in (first, second, third):
        client.delete_volume(volume_id)
    restored = elsewhere.restore(archive).volume_ids
    assert numbers(min(restored), elsewhere) == ([1, 1, 2], names)


def test_commands_take_a_result_list_with_its_dataset(tmp_path):
    (tmp_path / "truth.json").write_bytes(coco())
    results = [{"image_id": 1, "category_id": 1, "bbox": [80, 60, 40, 30], "score": 0.9}]
    (tmp_path / "results.json").write_text(json.dumps(results))
    scores = succeed("evaluate", tmp_path / "results.json", "--truth", tmp_path / "truth.json")
    assert json.loads(scores.stdout)["one_to_one"]["f2"] == 1
    out = "--to", "csv", "--out", tmp_path / "out.csv"
    succeed("convert", tmp_path / "results.json", "--dataset", tmp_path / "truth.json", *out)
    assert "a.jpg,100.0,75.0,20.0,0.9,sea pen" in (tmp_path / "out.csv").read_text()


def test_images_of_an_earlier_release_get_their_orientation(tmp_path):
    settings = Settings(data_dir=tmp_path)
    db, store = Database(database_url(settings)), open_store(settings)
    store.prepare()
    # The file, and whether the release noted it as turned.
    images = {
        "plain": (None, False),
        "jpeg": (photo(6, "JPEG"), True),
        "tiff": (photo(3, "TIFF"), True),
        "never-looked-at": (photo(8), None),
        "gone": (None, True),
    }
    with db.writing() as session:
        release = Release(session)
        release.volume(1)
        for name, (data, is_turned) in images.items():
            if data:
                store.put(f"volumes/c1/{name}", data)
            row = {"filename": name, "key": f"volumes/c1/{name}", "is_turned": is_turned}
            rest = {"sha256": "s", "width": 400, "height": 300, "unusable": False}
            release.add("images", volume_id=1, fully_searched=False, **row, **rest)
    db.migrate()
    backends = SimpleNamespace(db=db, store=store, scratch=tmp_path)
    read_missing_orientations(backends, SimpleNamespace(id=1), lambda: None)
    with db.reading() as session:
        found = dict(session.execute(select(t.Image.filename, t.Image.orientation)).all())
    db.engine.dispose()
    assert [found[name] for name in images] == [1, 6, 3, 8, 0]
