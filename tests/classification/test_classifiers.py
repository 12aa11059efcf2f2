import csv
import io
import json

import av
import cv2
import numpy as np
import pytest

from benthoscope import synthetic
from benthoscope.api.catalogue import NewLabel
from benthoscope.api.client import Client
from benthoscope.api.jobs import JobSettings, NewJob
from benthoscope.api.naming import Applying, Learning, SplitRequest
from benthoscope.api.review import ReviewStage
from benthoscope.api.triage import NewTriage
from benthoscope.errors import ConflictError, InvalidInputError, NotFoundError
from benthoscope.formats.marks import Mark
from benthoscope.images.decoding import decode, encode_jpeg
from support.processes import Server, environment, run, succeed
from support.scenes.trees import TREE
from support.surveys import figures, proposals, truth_of, verdict

STAR, CUCUMBER = "Asteroidea", "Holothuroidea"


def new_project(server):
    with server.client() as operator:
        client = Client(server.url, server.token, operator.create_project("Names").id)
    client.import_labels(TREE.encode())
    return client


def volume_of(client, survey, rename=lambda number, label: label):
    """Returns its id, and the true label of each annotation."""
    volume, truth = client.create_volume("survey").id, truth_of(survey)
    for name in truth:
        client.upload_image(volume, name, (survey / "images" / name).read_bytes())
    marks = [mark for marks in truth.values() for mark in marks]
    rows = [f"{m.filename},{m.x},{m.y},{m.r},{rename(n, m.label)}" for n, m in enumerate(marks)]
    client.import_file(volume, "truth", "\n".join(["filename,x,y,r,label", *rows]).encode())
    pairs = zip(client.annotations(volume), marks, strict=True)
    return volume, {a.region_id: client.label(mark.label).id for a, mark in pairs}


def trained(client, volume, **learning):
    task = client.train_classifier(volume, Learning(**learning))
    client.wait(task.id)
    return client.classifier(client.task(task.id).classifier_id)


@pytest.fixture(scope="module")
def taught(server, survey):
    """The first annotation has the wrong label, the next two a rare one, and the fourth none."""

    def rename(number, label):
        wrong = next(other for other in synthetic.LABELS if other != label)
        return {0: wrong, 1: "litter", 2: "litter", 3: ""}.get(number, label)

    with new_project(server) as client:
        volume, truth = volume_of(client, survey, rename)
        yield client, volume, truth, trained(client, volume)


def test_a_classifier_reports_on_held_out_images_and_on_rare_labels(taught):
    client, _, truth, classifier = taught
    report = classifier.manifest.report
    assert classifier.manifest.labels == [STAR, CUCUMBER]
    assert 0.9 < report.top_1 < 1
    assert sum(count for *_, count in report.confusion) == len(truth) - 3
    assert classifier.manifest.notes == [
        "With fewer than 5 examples, these are left out: litter (2)"
    ]
    assert decode(client.confusion_picture(classifier.id)).std() > 20
    assert not list(client.models())


def test_every_annotation_gets_suggestions_and_the_wrong_label_is_doubted_most(taught):
    client, volume, truth, _ = taught
    suggestions = list(client.suggestions([*truth]))
    assert np.mean([s.choices[0].label_id == truth[s.region_id] for s in suggestions]) > 0.95
    assert len(suggestions) == len(truth)
    doubted = next(client.disagreements(volume))
    assert doubted.id == next(iter(truth))
    client.submit([verdict("accept", doubted, label_ids=doubted.label_ids)])
    assert doubted.id not in [region.id for region in client.disagreements(volume)]
    (coarse,) = client.suggestions([*truth][:1], "phylum")
    assert [(c.label_id, round(c.confidence, 2)) for c in coarse.choices] == [
        (client.label("Echinodermata").id, 1)
    ]


@pytest.mark.long
def test_a_classifier_answers_in_a_triage(taught, small_survey):
    client, _, _, classifier = taught
    truth = truth_of(small_survey)
    other = client.create_volume("unmarked").id
    for name in truth:
        client.upload_image(other, name, (small_survey / "images" / name).read_bytes())
    client.wait((job := client.create_job(NewJob(volume_id=other))).task.id)
    labels = [client.label(name).id for name in (STAR, CUCUMBER)]
    new = NewTriage(subject="proposals", job_id=job.id, label_ids=labels)
    too_early = client.create_triage(other, new)
    assert "apply one to the proposals" in too_early.notes[0]
    client.discard_triage(too_early.id)
    applying = Applying(classifier_id=classifier.id, scope="proposals")
    client.wait(client.apply_classifier(other, applying).id)
    triage = client.create_triage(other, new)
    assert triage.notes == []
    said = [
        (labels[item.answers[0].choice - 1] if item.answers[0].choice else None, mark.label)
        for item in client.triage_items(triage.id)
        for mark in truth[item.filename]
        if np.hypot(item.circle.x - mark.x, item.circle.y - mark.y) < mark.r / 2
    ]
    assert np.mean([given == client.label(label).id for given, label in said]) > 0.6


def test_a_classifier_names_another_volume_and_flags_a_stranger(taught, small_survey):
    client, _, _, classifier = taught
    volume, truth = volume_of(client, small_survey, lambda *_: "")
    board = np.kron(np.indices((10, 10)).sum(axis=0) % 2, np.ones((12, 12)))[..., None] * (
        255,
        40,
        0,
    )
    image = client.upload_image(volume, "board.jpg", encode_jpeg(board.astype(np.uint8))).image
    (stranger,) = client.submit(
        [verdict("unsure", image_id=image.id, circle={"x": 60, "y": 60, "r": 30})]
    )
    client.wait(client.apply_classifier(volume, Applying(classifier_id=classifier.id)).id)
    *animals, last = client.suggestions([*truth, stranger.region_id])
    assert {s.region_id: s.suggested.label_id for s in animals} == truth
    assert last.is_unknown
    assert np.mean([s.is_unknown for s in animals]) < 0.2

    job = client.create_job(
        NewJob(volume_id=volume, settings=JobSettings(subset_size=1, embed=False))
    )
    client.wait(job.task.id)
    ids = [region.id for region in proposals(client, job)]
    for scope, is_all in (("candidates", False), ("proposals", True)):
        client.wait(
            client.apply_classifier(volume, Applying(classifier_id=classifier.id, scope=scope)).id
        )
        assert (len(list(client.suggestions(ids))) == len(ids)) == is_all

    with pytest.raises(ConflictError, match="needs two labels with 5 annotations each"):
        client.train_classifier(volume, Learning())
    with pytest.raises(ConflictError, match="trained on whole images"):
        client.create_job(NewJob(volume_id=volume, start="saliency", model_id=classifier.id))
    with pytest.raises(NotFoundError, match="no detector"):
        client.create_job(NewJob(volume_id=volume, start="model", model_id=classifier.id))


def test_an_earlier_classifier_keeps_its_disagreements_and_qualifiers_are_not_taught(
    server, small_survey
):
    def rename(number, label):
        wrong = next(other for other in synthetic.LABELS if other != label)
        return label if number % 5 else wrong

    client = new_project(server)
    volume, truth = volume_of(client, small_survey, rename)
    young = [client.label("juvenile").id]
    client.submit(
        [verdict("accept", region_id=key, label_ids=[*young, truth[key]]) for key in [*truth][1::5]]
        + [
            verdict("accept", region_id=key, label_ids=[truth[key], *young])
            for key in [*truth][2::5]
        ]
    )
    assert sum("juvenile" in each.labels for each in client.annotations(volume)) >= 5
    first = trained(client, volume)
    assert first.manifest.labels == [STAR, CUCUMBER]
    before = [region.id for region in client.disagreements(volume)]
    assert len(before) >= 3
    trained(client, volume, seed=1)
    client.wait(client.apply_classifier(volume, Applying(classifier_id=first.id)).id)
    assert [region.id for region in client.disagreements(volume)] == before


def test_a_label_is_split_from_a_few_examples(server, small_survey):
    client = new_project(server)
    volume, truth = volume_of(client, small_survey, lambda *_: "Echinodermata")
    coarse, star = client.label("Echinodermata").id, client.label(STAR).id

    def split(**request):
        return client.split(volume, SplitRequest(label_id=coarse, **request))

    assert (split().undescribed, split().items) == (len(truth), [])
    client.wait(client.prepare_split(volume, coarse).id)
    assert [item.choices for item in split().items] == [[]] * len(truth)

    # An example may be finer still, and counts for the step that leads to it.
    genus = client.create_label(NewLabel(name="Asterias", parent_id=star)).id
    examples = {
        label: [key for key in truth if truth[key] == label][:2] for label in {*truth.values()}
    }
    client.submit(
        [
            verdict("accept", region_id=key, label_ids=[genus if label == star else label])
            for label, keys in examples.items()
            for key in keys
        ]
    )
    sorting = split()
    assert (sorting.remaining, sorting.undescribed) == (len(truth) - 4, 0)
    assert {count.label_id for count in sorting.examples if count.count == 2} == {*examples}
    assert all(item.choices[0].label_id == truth[item.region.id] for item in sorting.items)
    sureness = [item.choices[0].confidence for item in sorting.items]
    assert sureness == sorted(sureness)
    stars = [item.region.id for item in reversed(sorting.items) if truth[item.region.id] == star]
    assert [item.region.id for item in split(as_label_id=star, holding=stars[:1]).items] == stars[
        1:
    ]


def scene_with(label, x, y, seed):
    rng = np.random.default_rng(seed)
    scene = synthetic.sediment(224, 320, rng)
    synthetic.draw_animal(scene, Mark("", x, y, 36, label=label), rng)
    return np.clip(scene, 0, 255).astype(np.uint8)


@pytest.fixture(scope="module")
def by_images(server):
    """A classifier that was told which animal each image has, and never where."""
    client, rng = new_project(server), np.random.default_rng(0)
    volume, places = client.create_volume("tagged").id, {}
    for seed, label in enumerate(synthetic.LABELS * 6):
        x, y = rng.integers(50, (270, 174)).tolist()
        image = client.upload_image(
            volume, f"{seed}.jpg", encode_jpeg(scene_with(label, x, y, seed))
        )
        places[image.image.id] = x, y, label
    rows = (f"{seed}.jpg,{label}" for seed, (*_, label) in enumerate(places.values()))
    client.import_file(volume, "tags", "\n".join(["filename,label", *rows]).encode())
    return client, volume, places, trained(client, volume, whole_images=True)


def test_labels_of_images_alone_give_proposals_on_the_animals(by_images):
    client, volume, places, classifier = by_images
    assert (classifier.manifest.is_multiple, classifier.manifest.report.top_1) == (False, 1)
    assert all(each.choices[0].label_id in each.label_ids for each in client.image_labels(volume))
    new = NewJob(volume_id=volume, start="saliency", model_id=classifier.id)
    client.wait((job := client.create_job(new)).task.id)
    assert client.job(job.id).stage == 2
    best = {r.image_id: r for r in reversed(client.next_page(job.id, ReviewStage.PROPOSALS).items)}
    hits = 0
    for image_id, (x, y, label) in places.items():
        heat = decode(client.novelty_map(job.id, image_id))[..., 0]
        peak = np.array(cv2.minMaxLoc(heat)[3]) / heat.shape[::-1] * (320, 224)
        left, top, _, _, right, bottom, _, _ = best[image_id].outline
        hits += np.hypot(*(peak - (x, y))) < 40 and left < x < right and top < y < bottom
        assert best[image_id].predicted_label_id == client.label(label).id
    assert hits >= 10
    with pytest.raises(InvalidInputError, match="does not know litter"):
        client.create_job(new.model_copy(update={"label_id": client.label("litter").id}))


def test_labels_that_every_image_has_are_refused(server, small_survey):
    client = new_project(server)
    volume, _ = volume_of(client, small_survey, lambda *_: "")
    rows = "".join(f"{image.filename},mud; litter\n" for image in client.images(volume))
    client.import_file(volume, "tags", f"filename,label\n{rows}".encode())
    with pytest.raises(ConflictError, match="No example is without litter, mud"):
        client.train_classifier(volume, Learning(whole_images=True))


def test_an_animal_in_a_video_is_proposed_once(by_images):
    client, _, _, classifier = by_images
    clip = io.BytesIO()
    with av.open(clip, "w", format="mp4") as container:
        stream = container.add_stream("mpeg4", rate=4, width=320, height=224, bit_rate=4_000_000)
        for step in range(6):
            pixels = scene_with(synthetic.LABELS[0], 100 + 8 * step, 110, seed=0)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, format="rgb24")))
        container.mux(stream.encode())
    volume = client.create_volume("video").id
    assert client.upload_image(volume, "dive.mp4", clip.getvalue(), 0.25).frames == 6
    sought = {"label_id": client.label("star-like").id, "settings": JobSettings(subset_size=1)}
    job = client.create_job(
        NewJob(volume_id=volume, start="saliency", model_id=classifier.id, **sought)
    )
    client.wait(job.task.id)
    (animal,) = proposals(client, job)
    assert (animal.track_length, animal.predicted_label_id) == (6, client.label(STAR).id)
    assert len({region.image_id for region in client.track(animal.id)}) == 6
    again = client.create_job(NewJob(volume_id=volume, start="saliency", model_id=classifier.id))
    client.wait(again.task.id)
    assert [(r.id, r.track_length) for r in proposals(client, again)] == [(animal.id, 6)]


@pytest.mark.long
def test_an_archive_keeps_classifiers_and_their_suggestions(taught, tmp_path):
    client, _, truth, classifier = taught
    archive, other = io.BytesIO(), Server(tmp_path, tmp_path, environment())
    client.archive_to(archive)
    try:
        with other.client() as home:
            volume = home.restore(archive.getvalue()).volume_ids[0]
            ids = [annotation.region_id for annotation in home.annotations(volume)]
            theirs, ours = (
                [s.suggested.confidence for s in c.suggestions(i)]
                for c, i in ((client, [*truth]), (home, ids))
            )
            assert ours == theirs
            again = trained(home, volume).manifest
            assert again.report.examples == classifier.manifest.report.examples
    finally:
        other.stop()


@pytest.mark.long
@pytest.mark.parametrize("preset", ["default", "paper"])
def test_the_classifier_commands(survey, small_survey, tmp_path, preset):
    model, out, given = tmp_path / "model", tmp_path / "named.csv", tmp_path / "given.csv"
    options = "--annotations", survey / "truth.json", "--out", model, "--preset", preset
    report = json.loads(
        succeed("classifier", "train", survey / "images", *options, "--per-class", 12).stdout
    )
    assert report["examples"] == dict.fromkeys(synthetic.LABELS, 12)
    assert (model / "confusion.png").is_file()

    # In no order, with one twice, one on a missing image, and labels that are all wrong.
    marks = [mark for marks in truth_of(small_survey).values() for mark in marks][::-1]
    marks += [marks[0], Mark("gone.jpg", 9, 9, 9)]
    given.write_text(
        "filename,x,y,r,label\n" + "".join(f"{m.filename},{m.x},{m.y},{m.r},eel\n" for m in marks)
    )
    succeed(
        "classifier",
        "predict",
        small_survey / "images",
        "--annotations",
        given,
        "--model",
        model,
        "--out",
        out,
    )
    rows = [(r["filename"], float(r["x"]), r["label"]) for r in csv.DictReader(out.open())]
    assert rows == [(m.filename, round(m.x, 2), m.label) for m in marks]
    wrong = run("detect", small_survey / "images", "--model", model, "--out", out)
    assert "is not a model folder" in wrong.stderr


@pytest.mark.long
def test_the_commands_for_whole_images(tmp_path):
    images, model, out = tmp_path / "images", tmp_path / "model", tmp_path / "out.csv"
    images.mkdir()
    labels = [[label] for label in synthetic.LABELS] * 6 + [[*synthetic.LABELS]] * 3
    for seed, own in enumerate(labels):
        halves = [scene_with(label, 160, 112, seed) for label in own]
        (images / f"{seed:02}.jpg").write_bytes(encode_jpeg(np.hstack(halves)))
    (tmp_path / "tags.csv").write_text(
        "filename,label\n" + "".join(f"{n:02},{';'.join(own)}\n" for n, own in enumerate(labels))
    )
    succeed("classifier", "train", images, "--annotations", tmp_path / "tags.csv", "--out", model)
    succeed("classifier", "predict", images, "--model", model, "--out", out)
    assert [set(r["present"].split("; ")) for r in csv.DictReader(out.open())] == [
        *map(set, labels)
    ]
    for label, x in zip(synthetic.LABELS, (160, 480), strict=True):
        succeed(
            "classifier",
            "locate",
            images,
            "--model",
            model,
            "--out",
            out,
            "--label",
            label,
            "--maps",
            tmp_path / "maps",
        )
        best = next(row for row in csv.DictReader(out.open()) if row["filename"] == "14.jpg")
        assert (best["label"], float(best["x"])) == (label, pytest.approx(x, abs=50))
    assert len([*(tmp_path / "maps").iterdir()]) == len(labels)


@pytest.mark.long
def test_retinanet_learns_boxes_at_a_level_and_goes_on_in_a_second_round(server, survey):
    client = new_project(server)
    volume = client.create_volume("boxes").id
    for path in (survey / "images").iterdir():
        client.upload_image(volume, path.name, path.read_bytes())
    client.import_file(volume, "truth", (survey / "truth.json").read_bytes())
    settings = JobSettings(detector="retinanet", level="morphotype", training_steps=60)
    job = client.create_job(NewJob(volume_id=volume, start="annotations", settings=settings))
    client.wait(job.task.id)
    client.wait(client.train(job.id).task.id)
    manifest = [*client.models()][-1].manifest
    assert (sorted(manifest.labels), manifest.boxes) == (["star-like", "worm-like"], True)
    assert manifest.provenance.warm_started
    candidates = list(client.regions(job.id, ReviewStage.CANDIDATES))
    assert figures(candidates, truth_of(survey)).average_precision > 0.9
    groups = {
        client.label(a).id: client.label(b).id
        for a, b in ((STAR, "star-like"), (CUCUMBER, "worm-like"))
    }
    assert (
        np.mean([groups[r.label_ids[0]] == r.predicted_label_id for r in candidates if r.label_ids])
        > 0.9
    )
