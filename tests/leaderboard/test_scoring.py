"""Models and outside predictions on a leaderboard, through the API and the command line."""

import json

import pytest

from benthoscope.api.client import Client
from benthoscope.api.exchange import Format
from benthoscope.api.labels import LabelChange
from benthoscope.api.leaderboard import MistakeKind, OutsideEntry
from benthoscope.api.test_sets import NewTestSet, TruthFile
from benthoscope.errors import InvalidInputError, NotFoundError
from benthoscope.models.detector_folder import pack
from benthoscope.models.embedders import Embedder
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.models.kept_out import marks_of
from support.archives import archived
from support.browsing import unique
from support.filmed import with_clip
from support.processes import succeed
from support.scenes.spot_board import CRABS, STARS, SpotBoard, table
from support.scenes.spot_classifier import spot_classifier
from support.scenes.spot_detector import spot_detector
from support.scenes.videos import write_clip
from support.surveys import ingested


@pytest.fixture(scope="module")
def spots(server, tmp_path_factory):
    made = SpotBoard(server, tmp_path_factory.mktemp("spots"))
    with made.client:
        yield made


@pytest.fixture
def board(spots):
    return spots.freeze(unique("Spots"))


def counts(figures):
    return figures.animals, figures.right, figures.wrong


def mistakes(board, entry, kind, label=None):
    label_id = label and board.client.label(label).id
    found = board.client.mistakes(board.id, entry.id, kind, label_id)
    return [(each.filename, each.true_label, each.said_label) for each in found]


def scored(board, model):
    return board.standing(board.client.score_model(board.id, model.id).entry_id)


def test_a_detector_is_scored_once_and_leaves_the_volume_as_it_was(board):
    client, before = board.client, board.client.export(board.volume.id, "csv")
    model = client.upload_model(spot_detector("star"))
    scored(board, model)
    entry = scored(board, model)
    assert client.leaderboard(board.id).entries == [entry]
    assert counts(entry.any_animal) == (11, 5, 1)
    assert [counts(each) for each in entry.labels] == [(6, 0, 0), (5, 5, 1)]
    assert entry.any_animal.average_precision.value == pytest.approx(5 / 11 * 5 / 6)
    assert (entry.learnt, entry.any_animal.rank, entry.threshold) == ("unknown", 1, 0.5)
    assert entry.seconds_an_image > 0
    assert entry.description == model.description == "Mask R-CNN, uploaded"
    assert mistakes(board, entry, MistakeKind.FALSE) == [("05.jpg", None, "star")]
    assert len(mistakes(board, entry, MistakeKind.MISSED, "crab")) == 6
    assert mistakes(board, entry, MistakeKind.MISSED, "star") == []
    assert client.export(board.volume.id, "csv") == before


def test_a_model_that_cannot_read_an_image_is_not_ranked(board):
    path = board.folder / "00.jpg"
    path.rename(away := board.folder.parent / unique("away"))
    try:
        entry = scored(board, board.client.upload_model(spot_detector("star")))
    finally:
        away.rename(path)
    assert (counts(entry.any_animal), entry.any_animal.rank) == ((10, 4, 1), None)
    assert "1 image that could not be read" in entry.not_ranked
    assert "00.jpg" in entry.notes[0]


def test_classifiers_are_ranked_apart_from_detectors(board):
    upload = board.client.upload_classifier
    right, swapped, of_images = (
        scored(board, upload(spot_classifier(*labels)))
        for labels in (("star", "crab"), ("crab", "star"), ("star", "sand", Embedder.IMAGES))
    )
    assert (right.kind, right.any_animal, right.named_rightly.value) == ("classifier", None, 1)
    assert (swapped.mean.rank, swapped.named_rightly.value) == (2, 0)
    assert ("00.jpg", "star", "crab") in mistakes(board, swapped, MistakeKind.MISNAMED)
    assert (of_images.kind, of_images.mean.rank) == ("image_classifier", 1)
    assert [counts(each) for each in of_images.labels] == [(6, 0, 0), (5, 5, 1)]
    outside = board.submit("namer", table([*STARS, "02.jpg,200,150,12,star"]), only_names=True)
    assert outside.named_rightly.value == pytest.approx(5 / 11)
    assert len(mistakes(board, outside, MistakeKind.MISSED)) == 5


def test_only_entries_with_scores_that_have_not_learnt_are_ranked(board):
    board.submit("cheat", table(STARS + CRABS), learnt="yes")
    board.submit("unscored", table(STARS + CRABS, ()))
    board.submit("few", table([*STARS[:2], "08.jpg,9,9,9,star"]), seconds_an_image=2)
    board.submit("most", table(STARS + CRABS[1:]), learnt="no", threshold=0.855)
    most, few, cheat, unscored = entries = board.client.leaderboard(board.id).entries
    assert [each.name for each in entries] == ["most", "few", "cheat", "unscored"]
    assert [each.any_animal.rank for each in entries] == [1, 2, None, None]
    assert (most.learnt, few.learnt, few.seconds_an_image) == ("no", "unknown", 2)
    assert "learnt" in cheat.not_ranked
    assert counts(most.any_animal) == (11, 5, 0)
    assert most.any_animal.average_precision.value == pytest.approx(10 / 11)
    assert few.any_animal.behind.low > 0
    assert few.any_animal.behind.value == pytest.approx(8 / 11)
    # The images that its file leaves out count against it, and that outside the test set does not.
    assert counts(few.any_animal) == (11, 2, 0)
    assert "does not name 6 of 8 images" in few.notes[0]
    assert (unscored.any_animal.recall.value, unscored.any_animal.average_precision) == (1, None)

    board.client.delete_entry(board.id, most.id)
    assert board.standing(few.id).any_animal.rank == 1
    with pytest.raises(NotFoundError):
        board.client.delete_entry(board.id, most.id)


def test_figures_follow_the_label_tree_which_a_file_never_changes(board):
    client, name = board.client, unique("Seestern")
    labels = [*client.labels()]
    entry = board.submit("German", table([row.replace("star", name) for row in STARS] + CRABS))
    assert [*client.labels()] == labels
    assert name in entry.notes[0]
    assert entry.mean.average_precision.value == 0.5
    client.add_synonym(client.label("star").id, name)
    entry = board.standing(entry.id)
    assert (entry.notes, entry.mean.average_precision.value) == ([], 1)
    crab = client.label("crab").id
    client.change_label(crab, LabelChange(name=unique("Cancer")))
    assert board.standing(entry.id).mean.average_precision.value == 1
    client.change_label(crab, LabelChange(name="crab"))
    assert board.standing(entry.id, "object").mean is None


@pytest.mark.parametrize("file_format", [Format.COCO, Format.YOLO, Format.VOC, Format.VIAME])
def test_the_truth_in_another_format_is_all_right(board, file_format):
    entry = board.submit(file_format, board.client.export(board.volume.id, file_format))
    assert [counts(each) for each in entry.labels] == [(6, 6, 0), (5, 5, 0)]


def test_a_result_list_is_read_with_its_dataset_and_gets_coco_figures(spots):
    client = spots.client
    volume = ingested(client, spots.folder)
    dataset = {
        "images": [{"id": 7, "file_name": "00.jpg"}],
        "categories": [{"id": 3, "name": "star"}],
        "annotations": [{"id": 1, "image_id": 7, "category_id": 3, "bbox": [50, 40, 20, 20]}],
    }
    client.import_file(volume.id, "truth", json.dumps(dataset).encode())
    test_set = client.create_test_set(volume.id, NewTestSet(name="Boxes", source="searched"))
    # It overlaps the truth by 0.82, which is enough at seven of COCO's ten thresholds.
    results = [{"image_id": 7, "category_id": 3, "bbox": [52, 40, 20, 20], "score": 0.4}]
    both = pack({"a.json": json.dumps(dataset).encode(), "b.json": json.dumps(results).encode()})
    client.score_predictions(test_set.id, OutsideEntry(name="results"), both)
    (entry,) = client.leaderboard(test_set.id).entries
    assert (entry.mean.coco_ap, entry.mean.coco_ap50) == pytest.approx((0.7, 1))
    assert [each.is_scarce for each in client.leaderboard(test_set.id).labels] == [True]

    # The surest box is too large to fit, and another is larger than the image.
    boxes = {0.9: [35, 25, 50, 50], 0.8: [50, 40, 20, 20], 0.1: [-900, -900, 2000, 2000]}
    truth = client.export_test_set(test_set.id, TruthFile.COCO)
    (true,) = json.loads(truth)["annotations"]
    ids = {name: true[name] for name in ("image_id", "category_id")}
    results = [ids | {"bbox": box, "score": score} for score, box in boxes.items()]
    both = pack({"a.json": truth, "b.json": json.dumps(results).encode()})
    client.score_predictions(test_set.id, OutsideEntry(name="Results"), both)
    tight, loose = client.leaderboard(test_set.id).entries
    assert (loose.name, counts(loose.any_animal)) == ("Results (2)", (1, 1, 2))
    ranks = [(f.rank, f.coco_rank, f.has_loose_boxes) for f in (tight.mean, loose.mean)]
    assert ranks == [(1, 1, False), (1, 2, True)]
    second, huge = client.mistakes(test_set.id, loose.id, MistakeKind.FALSE)
    assert (second.score, second.taken_by.score, second.true_label) == (0.8, 0.9, "star")
    assert huge.taken_by is None


def test_the_truth_and_the_list_of_images_can_be_downloaded(board):
    listed = board.client.export_test_set(board.id, TruthFile.IMAGES).decode().splitlines()
    assert [row.split(",")[1::3] for row in listed[1:4]] == [
        ["00.jpg", "1"],
        ["01.jpg", "1"],
        ["02.jpg", "2"],
    ]
    assert len(listed) == 1 + 8
    for kind in (TruthFile.COCO, TruthFile.CSV):
        entry = board.submit(kind, board.client.export_test_set(board.id, kind))
        assert (counts(entry.mean), entry.notes) == ((11, 11, 0), [])


def test_a_threshold_above_every_score_is_pointed_out(board):
    entry = board.submit("strict", table(STARS), threshold=0.95)
    assert "highest score, 0.9, is below its threshold" in entry.notes[-1]


def test_predictions_follow_a_deleted_label_and_survive_an_archive(server, tmp_path):
    board = SpotBoard(server, tmp_path / "spots").freeze()
    client = board.client
    parent, crab, star = (client.label(name).id for name in ("Decapoda", "crab", "star"))
    client.label("ray")
    spam = board.submit("spam", table([*11 * ["00.jpg,150,30,9,ray"], *STARS, *CRABS], 22 * [0.9]))
    assert [(each.name, each.wrong) for each in spam.strays] == [("ray", 11)]
    assert spam.mean.average_precision.value == pytest.approx(0.5)
    entry = board.submit("perfect", table(STARS + CRABS))
    client.score_model(board.id, client.upload_model(spot_detector("star")).id)
    client.change_label(crab, LabelChange(parent_id=parent))
    told = client.label_deletion(crab)
    assert "test set Spots, 6 animals will become Decapoda" in " ".join(told.consequences)
    client.delete_label(crab, told.annotations)
    client.label("crab")  # as running a model that knows it would
    later = board.submit("later", table(STARS + CRABS))
    assert counts(board.standing(entry.id).mean) == counts(later.mean) == (11, 11, 0)
    client.delete_label(star, 5)
    assert counts(board.standing(entry.id).mean) == (6, 6, 0)

    def figures(entries):
        return [(e.name, e.description, e.learnt, e.any_animal, e.mean, e.notes) for e in entries]

    before, archive = figures(client.leaderboard(board.id).entries), archived(client)
    client.delete_test_set(board.id)
    assert "deleted here: 1 test set" in " ".join(client.restore(archive).notes)
    client.delete_volume(board.volume.id)
    with server.client() as operator:
        project = operator.create_project(unique("Ashore"))
    with Client(server.url, server.token, project.id) as ashore:
        ashore.restore(archive)
        (restored,) = ashore.test_sets()
        assert figures(ashore.leaderboard(restored.id).entries) == before


def test_a_tracker_is_scored_on_the_stored_frames_and_adds_none(spots, tmp_path):
    client = spots.client
    volume = with_clip(client, write_clip(tmp_path / "dive.mp4", range(30)))
    frames = [*client.images(volume.id)]
    rows = [f"{frame.filename},{15 + 10 * frame.video_time_s},15,10,star" for frame in frames]
    client.import_file(volume.id, "truth", table(rows, ()))
    new = NewTestSet(name="Film", source="chosen", image_ids=[frame.id for frame in frames])
    test_set = client.create_test_set(volume.id, new)
    circles, times = [[15 + n, 15, 10] for n in range(30)], [n / 10 for n in range(30)]
    track = "video_filename,label_name,shape_name,points,frames\n"
    track += f'dive.mp4,star,Circle,"{circles}","{times}"'
    client.score_predictions(test_set.id, OutsideEntry(name="tracker"), track.encode())
    assert counts(client.leaderboard(test_set.id).entries[0].any_animal) == (3, 3, 0)
    assert len([*client.images(volume.id)]) == 3


@pytest.mark.parametrize(
    ("data", "said", "complaint"),
    [
        (table(["08.jpg,9,9,9,star"]), {}, "None of its images is in the test set"),
        (table(STARS[:2], [0.5, ""]), {}, "no score for 1 of its 2"),
        (table(STARS, ()), {"threshold": 0.5}, "take no threshold"),
        (table(STARS), {"threshold": 60}, "None of its scores is above 1"),
        (table(["00.jpg,9000,9,9,star"]), {}, "lies outside"),
        (b"filename,depth\n00.jpg,7\n", {}, "holds no predictions"),
    ],
)
def test_a_file_that_cannot_be_scored_is_refused(board, data, said, complaint):
    with pytest.raises(InvalidInputError, match=complaint):
        board.submit("odd", data, **said)
    assert board.client.leaderboard(board.id).entries == []


@pytest.mark.long
def test_the_commands(board, server, tmp_path):
    def leaderboard(command, *more):
        project = {"token": server.token, "project": board.team.project.id}
        return succeed("leaderboard", command, board.id, *more, "--server", server.url, **project)

    (tmp_path / "mine.csv").write_bytes(table(STARS))
    submitted = leaderboard("submit", tmp_path / "mine.csv", "--learnt", "no").stdout
    assert "\tmine.csv\tdetector\t(any animal)\t1\t11\t0.455 (" in submitted
    model = board.client.upload_model(spot_detector("star"))
    assert "\t(any animal)\t2\t11\t0.379 (" in leaderboard("score", model.id).stdout
    _, second = json.loads(leaderboard("show", "--json").stdout)["entries"]
    assert "false\t05.jpg\t64\t48\t\tstar\t0.6\t\n" in leaderboard("mistakes", second["id"]).stdout
    more = "--to", "images", "--out", tmp_path / "images.csv", "--server", server.url
    succeed(
        "test-set", "export", board.id, *more, token=server.token, project=board.team.project.id
    )
    assert ",07.jpg," in (tmp_path / "images.csv").read_text()
    leaderboard("remove", second["id"])
    assert len(board.client.leaderboard(board.id).entries) == 1


def test_a_model_that_has_learnt_is_not_ranked_and_nor_is_its_copy(server, db, tmp_path):
    board = SpotBoard(server, tmp_path / "spots").freeze()
    client = board.client
    model = client.upload_model(spot_detector("star"))
    with db.writing() as session:
        own = session.get_one(t.Model, model.id)
        own.learnt_files = [*marks_of(session, [next(client.test_images(board.id)).image_id])]
        own.has_whole_record = True
    copy = client.upload_model(client.download_model(model.id))
    other_labels = client.upload_model(spot_detector("crab"))
    for entry in (scored(board, each) for each in (model, copy, other_labels)):
        assert (entry.learnt, entry.any_animal.rank) == ("yes", None)
        assert "has learnt from the test set" in entry.not_ranked
    assert (
        scored(board, client.upload_classifier(spot_classifier("star", "crab"))).learnt == "unknown"
    )
