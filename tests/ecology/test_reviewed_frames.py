"""Only a reviewed frame is a zero."""

import io
import json

import pytest

from benthoscope.api.catalogue import NewLabel
from benthoscope.api.client import Client
from benthoscope.api.jobs import JobSettings, NewJob
from benthoscope.api.labels import LabelChange
from benthoscope.errors import ConflictError, ForbiddenError, NotFoundError
from benthoscope.formats.files import zip_files
from support.processes import succeed
from support.scenes.sparse_survey import SparseSurvey
from support.scenes.spot_detector import SPOT
from support.surveys import pulled, verdict

UNREVIEWED, PARTIAL = ("unreviewed", None), ("partial", None)
BY_SEARCH, BY_IMPORT = ("complete", "search"), ("complete", "import")


@pytest.fixture
def dive(server, tmp_path):
    return SparseSurvey(server, tmp_path / "dive")


def coco(dive, listed, annotated, **more):
    box = {"category_id": 1, "bbox": [140, 90, 20, 20], **more}
    document = {
        "images": [{"id": n, "file_name": dive.images[n].filename} for n in listed],
        "categories": [{"id": 1, "name": "urchin"}],
        "annotations": [{"image_id": n, **box} for n in annotated],
    }
    return json.dumps(document)


def yolo(lines):
    files = {f"labels/{number:02}.txt": line for number, line in lines.items()}
    zip_files([*files.items(), ("classes.txt", "urchin")], archive := io.BytesIO())
    return archive.getvalue()


def densities(summary):
    return {row.name: row.found_density for row in summary.labels}


def test_a_skipped_image_is_unreviewed_named_and_searched_once_it_is_back(dive, tmp_path):
    client, away = dive.client, [image.filename for image in dive.images[4:]]
    for name in away:
        (dive.folder / name).rename(tmp_path / name)
    job = dive.search()
    assert (job.searched_images, job.skipped_images, job.unsearched_images) == (4, 4, 4)
    assert job.task.notes == [
        f"4 of 8 images could not be read, and were skipped: {', '.join(away)}"
    ]
    assert sorted(file.filename for file in client.skipped_images(job.task.id)) == away
    dive.accept(job, [0, 3])
    assert (dive.reviews(), dive.density()) == ([BY_SEARCH] * 4 + [UNREVIEWED] * 4, 2 / 8)

    for name in away:
        (tmp_path / name).rename(dive.folder / name)
    client.wait(client.search_rest(job.id).task.id)
    job = client.job(job.id)
    assert (job.searched_images, job.skipped_images, job.task.notes) == (8, 0, [])
    assert (dive.reviews()[4:], dive.density()) == ([UNREVIEWED] * 4, 2 / 8)
    dive.accept(job, [5])
    assert (dive.reviews(), dive.density()) == ([BY_SEARCH] * 8, 3 / 16)


@pytest.mark.long
def test_stage_one_comes_back_to_an_image_that_it_skipped(dive, tmp_path):
    client, name = dive.client, dive.images[0].filename
    (dive.folder / name).rename(tmp_path / name)
    job = client.create_job(NewJob(volume_id=dive.id, settings=JobSettings(embed=False)))
    client.wait(job.task.id)
    job = client.job(job.id)
    assert job.proposed_images == 7
    assert job.task.notes == [f"1 of 8 images could not be read, and was skipped: {name}"]
    (tmp_path / name).rename(dive.folder / name)
    client.wait(client.extend(job.id, 500).task.id)
    assert (client.job(job.id).proposed_images, dive.reviews()) == (8, [UNREVIEWED] * 8)


@pytest.mark.parametrize("how", ["imported", "drawn"])
def test_a_search_changes_no_density_and_no_review(dive, how):
    if how == "imported":
        dive.give(coco(dive, range(3), range(3)))
    else:
        # The search will take over the place of this deleted circle.
        slip = dive.client.submit([verdict("accept", image_id=dive.images[0].id, circle=SPOT)])[0]
        dive.client.submit([verdict("clear", region_id=slip.region_id)])
        for frame in range(3):
            dive.draw(frame, "urchin")
        dive.change(range(3), fully_searched=True)
    before = dive.reviews()
    assert (before[3:], dive.density()) == ([UNREVIEWED] * 5, 3 / 6)
    job = dive.search()
    assert (dive.reviews(), dive.density()) == (before, 3 / 6)
    with pytest.raises(ConflictError, match="No candidate has been answered"):
        dive.client.finish_review(job.id)

    # One judged candidate is no full count, nor is an animal that she then adds.
    dive.accept(job, [3])
    dive.draw(3, "urchin")
    assert (dive.reviews()[3], dive.density(), dive.summary().all.found) == (PARTIAL, 3 / 6, 5)


def test_finishing_a_review_gives_a_sparse_survey_its_zeros_for_good(dive):
    job = dive.search()
    dive.accept(job, [0, 3])
    waiting = dive.summary()
    assert (waiting.all.found, waiting.all.found_density) == (2, None)
    assert "Finish the review" in waiting.no_density

    assert dive.client.finish_review(job.id).reviewed_images == 8
    assert (dive.reviews(), dive.density()) == ([BY_SEARCH] * 8, 2 / 16)
    (note,) = (note for note in dive.summary().notes if "nobody has answered" in note)
    assert note.endswith(": 1")
    later = dive.search()
    assert (later.reviewed_images, dive.reviews(), dive.density()) == (0, [BY_SEARCH] * 8, 2 / 16)


@pytest.mark.long
def test_a_program_finishes_a_review_only_by_saying_so_and_is_named(dive):
    job = dive.search()
    dive.client.act_as("script")
    dive.accept(job, [0, 3, 5])
    assert dive.density() is None
    dive.client.finish_review(job.id)
    assert (
        "Frames whose review a model or program finished, not a person: 8" in dive.summary().notes
    )
    with pytest.raises(ForbiddenError, match="Only a person"):
        dive.give_animals([1], searched="all")


def test_a_detector_gives_zeros_only_for_the_labels_that_it_was_taught(dive):
    client = dive.client
    job = dive.search("urchin", "scallop")
    dive.accept(job, [0, 3, 5])
    dive.draw(1, "sponge")
    dive.draw(2, "scallop")
    client.change_label(client.label("urchin").id, LabelChange(name="sea urchin"))
    summary = dive.summary()
    assert densities(summary) == {"sea urchin": 3 / 16, "scallop": 1 / 16, "sponge": None}
    assert "was taught this label" in summary.labels[-1].no_density

    dive.change([0, 1], fully_searched=True)
    summary, sponge = dive.summary(), client.label("sponge").id
    row, (transect,) = summary.labels[-1], summary.transects
    assert (row.density_found, row.density_area_m2, row.found_density) == (1, 4, 1 / 4)
    assert (transect.found_by_label, transect.area_m2_by_label) == ([3, 1, 1], [16, 16, 4])
    assert [f.has_count_of(sponge) for f in client.counts(dive.id)] == [True] * 2 + [False] * 6


@pytest.mark.long
def test_a_detector_without_labels_counts_what_it_has_been_seen_to_find(dive):
    dive.accept(dive.search(""), [0, 3, 5])
    dive.draw(1, "sponge")
    assert densities(dive.summary()) == {"urchin": 3 / 16, "sponge": None}


def test_drawings_give_no_density_until_she_has_said_what_she_searched(dive):
    for count, frame in enumerate((0, 1, 3), start=1):
        dive.draw(frame, "urchin")
        summary = dive.summary()
        assert (summary.frames.reviewed, summary.all.found_density) == (0, None)
        assert f"marked on {count} frame" in summary.no_density
    assert dive.reviews()[:4] == [PARTIAL, PARTIAL, UNREVIEWED, PARTIAL]
    dive.change([0, 1, 2], fully_searched=True)
    assert "marked on 1 frame " in dive.summary().no_density
    dive.change([3], review_withdrawn=True)
    assert dive.density() == 2 / 6
    dive.change([3], fully_searched=True)
    assert dive.density() == 3 / 8


@pytest.mark.long
def test_empty_frames_alone_give_no_density_of_zero(dive):
    dive.give_animals([0, 3], searched="none")
    dive.change([1, 2], fully_searched=True)
    assert "Only empty frames are reviewed" in dive.summary().no_density


@pytest.mark.parametrize("file_format", ["coco", "yolo"])
def test_an_image_that_is_listed_without_objects_is_empty(dive, file_format):
    dive.give("filename,transect", *(f"{n:02}.jpg,{'AAAABBCC'[n]}" for n in range(8)))
    dive.client.wait(dive.client.measure(dive.id).id)
    data = {
        "coco": coco(dive, range(6), [0, 1, 2]).encode(),
        "yolo": yolo({n: "0 0.5 0.5 0.1 0.1" if n < 3 else "" for n in range(6)}),
    }
    assert dive.client.import_file(dive.id, "file", data[file_format]).searched == "listed"
    assert (dive.reviews(), dive.density()) == ([BY_IMPORT] * 6 + [UNREVIEWED] * 2, 3 / 12)
    transects = [(each.name, each.found_density) for each in dive.summary().transects]
    assert transects == [("A", 3 / 8), ("B", 0)]


@pytest.mark.long
def test_predictions_and_yolo_without_empty_files_cannot_say_what_is_empty(dive):
    assert dive.give(coco(dive, range(8), [0], score=0.7), name="predictions").searched is None
    only_animals = yolo({1: "0 0.5 0.5 0.1 0.1"})
    assert dive.client.import_file(dive.id, "yolo", only_animals).searched is None
    assert dive.density() is None


def test_a_table_gives_no_density_until_she_has_said_what_was_searched(dive, server):
    client = dive.client
    imported = dive.give_animals([0, 3], name="found.csv")
    assert (imported.searched, dive.density()) == (None, None)
    dive.change([1], fully_searched=True)
    assert "searched for found.csv" in dive.summary().no_density
    for answer, density in {"listed": 2 / 6, "none": None, "all": 2 / 16}.items():
        client.answer_import(dive.id, imported.import_id, answer)
        assert dive.density() == density
    with pytest.raises(NotFoundError):
        client.answer_import(client.create_volume("other").id, imported.import_id, "all")

    # The answer outlasts a repeated import and an archive, and covers no later image.
    assert dive.give_animals([0, 3], name="found.csv").searched == "all"
    client.upload_image(dive.id, "later.jpg", (dive.folder / "00.jpg").read_bytes() + b"\0")
    client.archive_to(archive := io.BytesIO(), images=False)
    client.delete_volume(dive.id)
    home = Client(server.url, server.token, server.client().create_project("Home").id)
    (volume,) = home.restore(archive.getvalue()).volume_ids
    (record,) = home.imports(volume)
    assert (record.name, record.listed, record.images, record.searched) == (
        "found.csv",
        2,
        8,
        "all",
    )
    assert [frame.review for frame in home.counts(volume)] == ["complete"] * 8 + ["unreviewed"]


@pytest.mark.parametrize("file_format", ["coco", "yolo"])
@pytest.mark.long
def test_our_own_export_does_not_turn_unreviewed_images_into_zeros(dive, server, file_format):
    dive.draw(0, "urchin")
    dive.change([0, 1], fully_searched=True)
    dive.give_animals([5], searched="none")
    exported = dive.client.export(dive.id, file_format)
    copy = SparseSurvey(server, dive.folder)
    copy.client.import_file(copy.id, "export", exported)
    assert copy.reviews() == [BY_IMPORT] * 2 + [UNREVIEWED] * 3 + [PARTIAL] + [UNREVIEWED] * 2
    assert copy.density() == dive.density() == 1 / 4


@pytest.mark.long
def test_the_command_line_leaves_the_question_open_and_takes_the_answer(server, client, tmp_path):
    dive = SparseSurvey(server, tmp_path / "dive", client=client)
    (table := tmp_path / "found.csv").write_text("filename,x,y,r\n00.jpg,50,50,8\n")
    remote = "--server", server.url
    said = succeed("volume", "import", dive.id, table, *remote, token=server.token).stderr
    assert f"benthoscope volume searched {dive.id}" in said
    succeed("volume", "searched", dive.id, "all", *remote, token=server.token)
    assert dive.density() == 1 / 16


@pytest.mark.long
def test_a_pull_asks_once_which_images_were_searched(client, biigle):
    for image_id in (71, 72):
        biigle.draw(image_id, "Point", [30, 40], 2)
        volume = pulled(client, biigle.connection())
    assert "does not say which images were searched" in volume.task.notes[-1]
    (record,) = client.imports(volume.id)
    assert (record.listed, record.images, record.searched) == (2, 5, None)
    client.answer_import(volume.id, record.id, "all")
    pulled(client, biigle.connection())
    assert [record.searched for record in client.imports(volume.id)] == ["all"]
    assert {frame.review for frame in client.counts(volume.id)} == {"complete"}


def test_every_row_divides_where_only_some_frames_have_a_scale(server, tmp_path):
    dive = SparseSurvey(server, tmp_path, scaled=2)
    dive.give_animals(range(6), searched="listed")
    summary = dive.summary()
    (row,), (transect,) = summary.labels, summary.transects
    assert (row.found, row.density_found, row.density_area_m2, row.found_density) == (6, 2, 4, 0.5)
    assert (transect.frames, transect.area_m2, transect.found_by_label) == (2, 4, [2])
    assert (transect.found, transect.found_density) == (2, 0.5)
    assert (transect.other_frames, transect.other_found) == (4, 4)


def test_traces_and_artefacts_keep_their_rows_and_are_no_animals(dive):
    client = dive.client
    lobster = client.create_label(NewLabel(name="Nephrops", rank="genus", kind="organism"))
    client.create_label(NewLabel(name="burrow", parent_id=lobster.id, kind="trace"))
    client.create_label(NewLabel(name="litter", kind="artefact"))
    dive.give_animals([0, 1, 2], "burrow", searched="all")
    headline = dive.summary().headline
    assert (headline.name, headline.found_density, dive.summary().all.found) == (
        "burrow",
        3 / 16,
        0,
    )

    dive.draw(0, "litter")
    dive.draw(1, "Nephrops", "burrow")
    for level, animals in (("genus", "Nephrops"), ("object", "object")):
        summary = dive.summary(level=level)
        assert (summary.headline.name, summary.all.found) == ("All animals", 1)
        assert {r.name: r.found for r in summary.labels} == {"burrow": 4, "litter": 1, animals: 1}


def test_a_review_can_be_withdrawn_and_a_stray_circle_is_none(dive):
    dive.give(coco(dive, range(4), range(3)))
    dive.draw(4)
    assert (dive.reviews()[4], dive.density()) == (PARTIAL, 3 / 8)
    dive.change([3], review_withdrawn=True)
    assert (dive.reviews()[3], dive.density()) == (UNREVIEWED, 3 / 6)
    dive.change([3], fully_searched=True)
    assert dive.density() == 3 / 8
