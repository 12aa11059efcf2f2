import csv
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benthoscope.errors import InvalidInputError
from benthoscope.formats.annotations import circle_csv
from benthoscope.formats.files import parse, read_marks
from benthoscope.formats.marks import Mark
from benthoscope.formats.names import match_filenames

texts = st.text("aé =+-@'\",;/", min_size=1, max_size=8).filter(
    lambda text: text == " ".join(text.split())
)
hundredths = st.integers(1000, 900_000).map(lambda n: n / 100)
marks = st.builds(
    Mark, texts, hundredths, hundredths, hundredths, st.sampled_from([0, 0.25, 1]), texts
)


@given(st.lists(marks, max_size=5))
def test_csv_round_trip_with_no_cell_that_runs_as_a_formula(original):
    lines = list(circle_csv.write_circles(original))
    assert parse("".join(lines).encode()).marks == original
    assert not [cell for row in csv.reader(lines) for cell in row if cell.startswith(tuple("=+-@"))]


@pytest.mark.parametrize(
    "text",
    [
        "filename,x,y,r,score,label\na.jpg,1.5,2,3,0.5,crab\n",
        "\ufeffFilename;X;Y;R;Score;Label\r\na.jpg;1,5;2;3;0,5;crab\r\n;;;;;\r\n",
        "Dive 7\n\nlabel\tscore\tfile name\tr\ty\tx\tchecked\ncrab\t0.5\ta.jpg\t3\t2\t1.5\tok\n",
        'filename, x, y, r, score, label,,\n\n "a.jpg", 1.5 , 2, 3, 0.5, crab ,,',
    ],
)
def test_tables_as_people_save_them(tmp_path, text):
    (tmp_path / "t").write_text(text, encoding="utf-8")
    assert read_marks(tmp_path / "t").marks == [Mark("a.jpg", 1.5, 2, 3, 0.5, "crab")]


def test_a_coco_author_keeps_the_name_however_the_kind_is_spelt():
    authors = [{"name": "A", "kind": " Model"}, {"name": "B", "kind": "student"}]
    assert [m.credit for m in parse(coco_text(authors=authors).encode()).marks] == [
        "A (model)",
        "B",
    ]


def test_a_pasted_space_does_not_make_another_label():
    (mark,) = parse("filename,x,y,r,label\na,1,2,3,sea\u00a0 star".encode()).marks
    assert mark.label == "sea star"


def coco_text(**changes):
    box = {"image_id": 1, "category_id": 1, "bbox": [10, 20, 60, 8]} | changes
    images = [{"id": 1, "file_name": "a.jpg"}, {"id": 2, "file_name": "bare.jpg"}]
    return json.dumps(
        {"images": images, "categories": [{"id": 1, "name": "eel"}], "annotations": [box]}
    )


def test_a_box_becomes_the_circle_of_its_longer_side_and_bare_images_stay_known():
    read = parse(coco_text(image_id="1").encode()).by_image()
    assert [(m.x, m.y, m.r, m.label, m.box) for m in read["a.jpg"]] == [
        (40, 24, 30, "eel", (10, 20, 70, 28))
    ]
    assert read["bare.jpg"] == []


@pytest.mark.parametrize(
    "extra",
    [
        {"segmentation": [[[1, 2], [3, 4], [5, 1]]], "authors": ["someone"]},
        {"segmentation": {"counts": "a"}, "drawn_as": {"shape": "circle", "numbers": [1, 2, 3]}},
    ],
)
def test_odd_or_stale_extras_leave_the_box(extra):
    assert parse(coco_text(**extra).encode()).marks == parse(coco_text().encode()).marks


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "no header"),
        (b"filename,x\na,1\n", "no header"),
        (b"filename,x,y,r,x\n", "x appears twice"),
        (b"filename,x,y,r\na,1,,3\n", "line 2: y is empty"),
        (b"filename,x,y,r\na,1,nan,3\n", "line 2: y is 'nan'"),
        (b"filename,x,y,r\na,1,2,3\nTotal,1,2,3\n", "line 3 is a row of totals"),
        (b"filename,x,y,r\na,1,2,0\n", "line 2: the radius"),
        (b"filename,x,y,r\na,1,5,2,3\n", "line 2 has more cells"),
        (b'filename,x,y,r\na,"1,234",2,3\n', "ambiguous"),
        ("filename,x,y,r\né,1,2,3\n".encode("cp1252"), "not UTF-8"),
        (b'{"images": []}', "categories: Field required"),
        (b"[" * 100_000, "not valid JSON"),
        (coco_text(image_id=7).encode(), "not listed"),
        (coco_text(bbox=[1, 2, -3, 4]).encode(), "negative size"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_name_their_cause(tmp_path, data, cause):
    (tmp_path / "t").write_bytes(data)
    with pytest.raises(InvalidInputError, match=cause):
        read_marks(tmp_path / "t")


def test_image_names_match_across_case_separators_and_folders():
    known = ["d1/a.jpg", "d2/a.jpg", "B.JPG"]
    matched = match_filenames(["D1\\A.jpg", "images/b.jpg", "d3/a.jpg", "c.jpg"], known)
    assert matched == {"D1\\A.jpg": "d1/a.jpg", "images/b.jpg": "B.JPG"}
    with pytest.raises(InvalidInputError, match="could mean"):
        match_filenames(["a.jpg"], known)


def test_namesakes_from_other_folders_are_not_put_on_one_image():
    with pytest.raises(InvalidInputError, match="both"):
        match_filenames(["d1/a.jpg", "d2/a.jpg"], ["a.jpg"])
    assert match_filenames(["a.jpg", "d2/a.jpg"], ["a.jpg"]) == {"a.jpg": "a.jpg"}
