"""COCO datasets and result lists, as other tools write them."""

import json
from itertools import groupby

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benthoscope.errors import AmbiguousInputError, InvalidInputError
from benthoscope.geometry import masks
from benthoscope.geometry.shapes import MAX_VERTICES
from support.scenes.other_tools import ANIMAL, SIZE, boxes, coco, read

CVAT = {"occluded": False}


def runs_of(mask):
    runs = [len(list(same)) for _, same in groupby(mask.ravel(order="F").tolist())]
    return [0, *runs] if mask[0, 0] else runs


def encoded(*rectangles):
    mask = np.zeros(SIZE[::-1], bool)
    for left, top, right, bottom in rectangles:
        mask[top:bottom, left:right] = True
    return {"size": SIZE[::-1], "counts": runs_of(mask)}


def area(mark):
    return cv2.contourArea(mark.geometry.vertices.astype(np.float32))


def test_cvat_rotates_a_box_clockwise_about_its_centre():
    def rotated(degrees):
        entry = {"bbox": [120, 140, 160, 20], "segmentation": []}
        return read(coco(entry | {"attributes": CVAT | {"rotation": degrees}}))

    assert boxes(rotated(90)) == [(190, 70, 210, 230)]
    (mark,) = rotated(30).marks
    assert (mark.shape, round(mark.r)) == ("rectangle", 80)
    assert mark.geometry.points[:2] == pytest.approx((135.72, 101.34), abs=0.01)


def test_cvat_tracks_join_sightings():
    names = "a.jpg", "b.jpg"
    images = [{"id": key, "file_name": name} for key, name in enumerate(names)]
    sightings = [{"image_id": key, "attributes": {"track_id": 0}} for key in range(2)]
    marks = read(coco(*sightings, {"bbox": [5, 5, 30, 30]}, images=images), names).marks
    assert [mark.track for mark in marks] == ["0", "0", ""]


def test_all_parts_of_a_segmentation_are_one_animal():
    parts = [[0, 0, 10, 0, 10, 10, 0, 10], [50, 0, 50, 20, 70, 20, 70, 0], [30, 40, 40, 40, 40, 50]]
    (mark,) = read(coco({"segmentation": parts, "bbox": [0, 0, 70, 50]})).marks
    assert (mark.box, area(mark)) == ((0, 0, 70, 50), 100 + 400 + 50)
    (mark,) = read(coco({"segmentation": encoded(ANIMAL, (200, 0, 210, 300)), "bbox": None})).marks
    assert (mark.box, area(mark)) == ((80, 0, 210, 300), 1200 + 3000)


@given(st.lists(st.integers(0, 29), min_size=4, max_size=4))
def test_a_mask_keeps_its_edges_to_the_pixel(numbers):
    (left, right), (top, bottom) = sorted(numbers[:2]), sorted(numbers[2:])
    mask = np.zeros((30, 40), bool)
    mask[top : bottom + 1, left : right + 1] = True
    (part,) = masks.parts_of_mask(runs_of(mask), 40, 30)
    assert [*part.min(axis=0), *part.max(axis=0)] == [left, top, right + 1, bottom + 1]


def test_compressed_runs_are_differences_in_groups_of_five_bits():
    # 40 needs two characters. The fourth run is the second less 2, the fifth the third plus 1.
    assert masks.decompressed_runs("X153N1") == [40, 5, 3, 3, 4]


def test_a_polygon_past_the_corner_limit_stays_a_polygon():
    angles = np.linspace(0, 2 * np.pi, MAX_VERTICES + 10, endpoint=False)
    ring = np.column_stack([100 + 50 * np.cos(angles), 100 + 50 * np.sin(angles)])
    marked = read(coco({"segmentation": [ring.ravel().tolist()], "bbox": [50, 50, 100, 100]}))
    assert area(marked.marks[0]) == pytest.approx(np.pi * 50**2, rel=0.001)
    assert "thinned" in marked.notes[0]


def test_keypoints_leave_their_box_or_make_one():
    keypoints = {"keypoints": [80, 60, 2, 0, 0, 0, 120, 90, 1]}
    marked = read(coco(keypoints, keypoints | {"bbox": []}))
    assert boxes(marked) == [ANIMAL, ANIMAL]
    assert marked.notes == ["2 annotations have keypoints, which are not kept"]


def test_a_crowd_is_no_animal_but_a_cvat_mask_is():
    mask = {"iscrowd": 1, "segmentation": encoded(ANIMAL)}
    marked = read(coco({}, mask, {"iscrowd": 1, "bbox": [0, 0, 400, 300]}))
    assert (boxes(marked), marked.images["a.jpg"].is_reviewed) == ([ANIMAL], False)
    assert marked.notes[0].startswith("Left out 2 groups of animals")
    marked = read(coco(mask | {"attributes": CVAT}))
    assert (boxes(marked), marked.images["a.jpg"].is_reviewed) == ([ANIMAL], True)
    with pytest.raises(AmbiguousInputError, match="crowds=animals"):
        read(coco(mask))
    assert boxes(read(coco(mask), crowds="animals")) == [ANIMAL]
    assert boxes(read(coco(mask), crowds="groups")) == []


def test_supercategories_tell_namesakes_apart_and_nothing_else():
    pairs = [("Encrusting", "Sponges"), ("encrusting", "Algae"), ("crab", "object")]
    categories = [{"id": n, "name": a, "supercategory": b} for n, (a, b) in enumerate(pairs)]
    marked = read(coco(*({"category_id": n} for n in range(3)), categories=categories))
    assert [m.label for m in marked.marks] == ["Sponges > Encrusting", "Algae > encrusting", "crab"]
    assert marked.labels["Algae > encrusting"].lineage == ("Algae", "encrusting")


def test_roboflows_root_is_no_class_even_with_the_name_of_one():
    root = {"id": 0, "name": "pens", "supercategory": "none"}
    categories = [root, {"id": 1, "name": "pens", "supercategory": "pens"}]
    marked = read(coco(categories=[*categories, {"id": 2, "name": "eel", "supercategory": "pens"}]))
    assert (marked.marks[0].label, marked.classes, marked.labels) == ("pens", ["pens", "eel"], {})


def test_the_splits_of_an_export_are_read_together():
    names = "dive/a.jpg", "dive/b.jpg"
    eel = [{"id": 1, "name": "eel"}]
    for first, second in (
        ("train/_annotations.coco.json", "valid/_annotations.coco.json"),
        ("annotations/instances_Train.json", "annotations/instances_Test.json"),
    ):
        marked = read({first: coco(), second: coco(name="b.jpg", categories=eel)}, names)
        found = {(mark.filename, mark.label) for mark in marked.marks}
        assert found == {("dive/a.jpg", "sea pen"), ("dive/b.jpg", "eel")}
    with pytest.raises(InvalidInputError, match=r"lists the image a\.jpg too"):
        read({"instances.json": coco(), "keypoints.json": coco()})


def test_a_byte_order_mark_and_pythons_nan_are_read():
    assert boxes(read(b"\xef\xbb\xbf" + coco({"area": float("nan")}))) == [ANIMAL]


def results(*image_ids, **changes):
    entry = {"category_id": 1, "bbox": [80, 60, 40, 30], "score": 0.9} | changes
    return json.dumps([entry | {"image_id": key} for key in image_ids]).encode()


def named(marked):
    return [(mark.filename, mark.label) for mark in marked.marks]


def test_results_are_a_models_and_take_their_names_from_the_dataset():
    marked = read({"results.json": results(1), "truth.json": coco({}, {})})
    (mark,) = marked.marks
    assert (mark.filename, mark.label, mark.box, mark.score) == ("a.jpg", "sea pen", ANIMAL, 0.9)
    assert (mark.author_kind, marked.images["a.jpg"].is_reviewed) == ("model", None)
    for wrong, cause in (
        (results(2), "no single image 2"),
        (results(1, category_id=5), "category"),
    ):
        with pytest.raises(InvalidInputError, match=cause):
            read({"results.json": wrong, "truth.json": coco()})


def test_result_ids_are_names_only_where_nothing_else_fits():
    assert named(read(results("a", 7), ("a.jpg", "007.jpg"))) == [("a.jpg", "1"), ("007.jpg", "1")]
    assert named(read(results(42), ("000042.jpg",))) == [("000042.jpg", "1")]
    assert named(read(results(9, file_name="a.jpg"))) == [("a.jpg", "1")]
    names = "1.jpg", "10.jpg", "2.jpg"
    for data, known in ((results(1), ("a.jpg",)), (results(2), names)):
        with pytest.raises(AmbiguousInputError, match="zip the two together"):
            read(data, known)
    assert named(read(results(2), names, image_ids="names")) == [("2.jpg", "1")]
    assert named(read(results(2), names, image_ids="positions")) == [("10.jpg", "1")]


def test_ultralytics_counts_classes_from_zero_or_one():
    def labelled(category, **answers):
        members = {"p.json": results("a", category_id=category), "data.yaml": "names: [eel, crab]"}
        return read(members, **answers).marks[0].label

    assert (labelled(0), labelled(2), labelled(1, first_class="1")) == ("eel", "crab", "eel")
    with pytest.raises(AmbiguousInputError, match="first-class"):
        labelled(1)


def test_results_may_be_masks_or_oriented_boxes():
    assert boxes(read(results("a", bbox=None, segmentation=encoded(ANIMAL)))) == [ANIMAL]
    (mark,) = read(results("a", bbox=None, poly=[50, 0, 90, 30, 60, 70, 20, 40])).marks
    assert (mark.shape, mark.r) == ("rectangle", 25)


@pytest.mark.parametrize("segmentation", ["polygon", 7, {"counts": 3}, [["a", "b"]]])
def test_a_segmentation_of_the_wrong_type_is_counted(segmentation):
    marked = read(coco({"segmentation": segmentation}, {"segmentation": None}))
    assert boxes(marked) == [ANIMAL] * 2
    assert marked.notes == [
        "1 segmentations enclose nothing or cannot be read, so their boxes were taken"
    ]
