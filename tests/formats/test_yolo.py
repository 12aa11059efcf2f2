"""YOLO datasets and predictions, as other tools write and read them."""

import io
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benthoscope.api.exchange import Format
from benthoscope.errors import AmbiguousInputError, InvalidInputError
from benthoscope.formats import files
from benthoscope.formats.marks import ImageFacts, Mark, MarkedImages
from support.scenes.other_tools import ANIMAL, SIZE, boxes, read

BOX = "0 0.25 0.25 0.1 0.1"
TRIANGLE = "0 0.2 0.2 0.3 0.2 0.3 0.3"
POSE = f"{BOX} 0.22 0.22 0.28 0.27"


def lines(*texts, yaml="names: [crab]", **answers):
    """Each text is the label file of another image."""
    members = {f"labels/{number}.txt": text for number, text in enumerate(texts)}
    names = [f"{number}.jpg" for number in range(len(texts))]
    return read(members | {"data.yaml": yaml}, names, **answers)


@pytest.mark.parametrize(
    ("texts", "shape", "scores"),
    [
        ([f"{BOX} 0.87 1", f"{BOX} 0.77 2", f"{BOX} 0.5"], "rectangle", [0.87, 0.77, 0.5]),
        ([f"{BOX} 1", f"{BOX} 2", f"{BOX} 0", BOX], "rectangle", [None] * 4),
        ([f"{BOX} 1", f"{BOX} 0.5"], "rectangle", [1, 0.5]),
        ([f"{BOX} 1\n{BOX} 1"], "rectangle", [1, 1]),
        ([f"{BOX} 1.0"], "rectangle", [1]),
        ([f"{TRIANGLE} 0.9 1", f"{TRIANGLE} 0.8 2"], "polygon", [0.9, 0.8]),
        ([f"{TRIANGLE} 0.9"], "polygon", [0.9]),
        ([f"{TRIANGLE} 1", f"{TRIANGLE} 3"], "polygon", [None] * 2),
        ([f"{BOX} 0.22 0.22 2 0 0 0"], "rectangle", [None]),
    ],
)
def test_all_lines_together_show_the_layout(texts, shape, scores):
    marked = lines(*texts)
    assert [(m.shape, m.score) for m in marked.marks] == [(shape, score) for score in scores]
    assert set(boxes(marked)) == {ANIMAL}


@pytest.mark.parametrize(
    ("text", "answer", "shape", "score"),
    [
        (f"{BOX} 1", "track", "rectangle", None),
        (f"{BOX} 1", "confidence", "rectangle", 1),
        (f"{BOX} 0.87 1", "confidence-track", "rectangle", 0.87),
        (f"{BOX} 0.87 1", "polygons", "polygon", None),
        (POSE, "keypoints", "rectangle", None),
        (POSE, "polygons", "polygon", None),
        (f"{BOX} 0.22 0.22 0.9 0.28 0.27 0.8 0.7", "keypoints-confidence", "rectangle", 0.7),
        (f"{BOX} 0.22 0.22 0.9 0.28 0.27 0.8 0.7 3", "keypoints-confidence", "rectangle", 0.7),
    ],
)
def test_lines_that_can_mean_two_things_are_asked_about(text, answer, shape, score):
    with pytest.raises(AmbiguousInputError, match=r"labels/0\.txt, line 1") as asked:
        lines(text)
    assert answer in asked.value.question.choices
    assert [(m.shape, m.score) for m in lines(text, yolo_lines=answer).marks] == [(shape, score)]


def test_a_corner_on_the_lower_edge_is_no_track_among_other_polygons():
    assert boxes(lines("0 0.2 0.9 0.3 0.9 0.3 1", TRIANGLE))[0] == (80, 270, 120, 300)
    with pytest.raises(InvalidInputError, match="all lines alike"):
        lines(f"{BOX} 0.5 2", TRIANGLE)


def test_track_ids_join_sightings_within_a_video_unless_they_start_anew():
    def tracks(ids, **answers):
        members = {f"labels/{name}.txt": f"{BOX} 0.5 {key}" for name, key in ids.items()}
        marked = read(
            members, [f"{name}.jpg" for name in ids], yolo_lines="confidence-track", **answers
        )
        return [mark.track for mark in marked.marks]

    assert tracks({"a_1": 2, "a_2": 2, "b_1": 2}) == ["a_2", "a_2", "b_2"]
    assert tracks({"a_1": 1, "a_2": 1}) == ["", ""]
    assert tracks({"a_1": 1, "a_2": 1}, track_ids="animals") == ["a_1", "a_1"]


def test_a_dataset_says_where_its_keypoints_end():
    yaml = "names: [crab]\nkpt_shape: [2, 2]"
    marked = lines(POSE, f"{POSE} 0.6", f"{POSE} 0.7 1", yaml=yaml)
    assert ([m.score for m in marked.marks], set(boxes(marked))) == ([None, 0.6, 0.7], {ANIMAL})
    with pytest.raises(InvalidInputError, match="kpt_shape"):
        lines(TRIANGLE, yaml=yaml)


def test_four_corners_are_an_oriented_box_only_with_right_angles_in_pixels():
    def shape(*corners):
        shares = (f"{number / SIZE[index % 2]:g}" for index, number in enumerate(corners))
        return lines(f"0 {' '.join(shares)}").marks[0].shape

    assert shape(50, 10, 90, 40, 60, 80, 20, 50) == "rectangle"
    assert shape(50, 10, 90, 10, 110, 50, 70, 50) == "polygon"


@pytest.mark.parametrize(
    "members",
    [
        {
            "obj.names": "crab",
            "train.txt": "data/obj_train_data/a.jpg",
            "obj_train_data/a.txt": BOX,
        },
        {"obj.names": "crab", "obj_Dive7_data/a.txt": BOX},
        {"data.yaml": "names: {0: crab}", "labels/val/a.txt": BOX, "val.txt": "images/val/a.jpg"},
        {"set/data.yaml": "names: [crab]", "set/valid/labels/a.txt": BOX},
        {"classes.txt": "crab\n", "notes.json": "{}", "labels/0a1b2c3d-a.txt": BOX},
        {"train/_darknet.labels": "crab", f"train/a_jpg.rf.{'0f' * 16}.txt": BOX},
        {
            "x/classes.txt": "eel",
            "x/labels/b.txt": "",
            "y/classes.txt": "crab",
            "y/labels/a.txt": BOX,
        },
    ],
)
def test_each_tools_folders(members):
    (mark,) = read(members, ("dive/a.jpg",)).marks
    assert (mark.filename, mark.label) == ("dive/a.jpg", "crab")


def test_one_split_finds_the_classes_at_the_top_of_its_dataset(tmp_path):
    (tmp_path / "valid/labels").mkdir(parents=True)
    (tmp_path / "valid/labels/a.txt").write_text(BOX)
    (tmp_path / "data.yaml").write_text("names: [crab]")
    for folder in ("valid", "valid/labels"):
        assert files.read_marks(tmp_path / folder).marks[0].label == "crab"


@given(st.lists(st.sampled_from(["images", "dive7", "train"]), max_size=4))
def test_labels_lie_where_ultralytics_looks_and_come_back(folders):
    name = "/".join([*folders, "a.jpg"])
    marked = MarkedImages(images={name: ImageFacts(SIZE)}, marks=[Mark(name, 100, 80, 20)])
    files.write(Format.YOLO, marked.annotations(), marked, file := io.BytesIO())
    expected = "/labels/".join(f"set/images/{name}".rsplit("/images/", 1)).replace(".jpg", ".txt")
    assert expected.removeprefix("set/") in zipfile.ZipFile(file).namelist()
    assert [mark.filename for mark in read(file.getvalue(), (name, "b/a.jpg")).marks] == [name]
