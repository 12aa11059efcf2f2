"""VIAME CSV, in and out."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benthoscope.api.catalogue import AgentKind
from benthoscope.errors import AmbiguousInputError, InvalidInputError
from benthoscope.formats.annotations import tracks
from benthoscope.formats.marks import ImageFacts, Mark, MarkedImages
from benthoscope.geometry.shapes import Geometry, Shape
from support.annotation_files import SIZE, boxes, read, written

HEADER = "# 1: Detection or Track-id,2: Video or Image Identifier,3: Unique Frame Identifier\n"
TRACK = f"""{HEADER}\
7,c.jpg,2,90,60,130,100,1,-1,crab,1
7,a.jpg,0,80,60,120,100,1,-1,snail,1
7,b.jpg,1,85,60,125,100,1,-1
8,a.jpg,0,10,10,30,30,0.4,-1,eel,0.1,sea pen,0.4
"""
FRAMES = [f"dive.mp4/dive-00h00m0{second}.000s.jpg" for second in range(3)]


def test_a_track_has_its_last_class_and_a_score_is_a_detectors():
    marks = read(TRACK).marks
    assert [(m.filename, m.label, m.track, m.score, m.author_kind) for m in marks] == [
        ("a.jpg", "crab", "7", None, AgentKind.IMPORTED),
        ("a.jpg", "sea pen", "8", 0.4, AgentKind.MODEL),
        ("b.jpg", "crab", "7", None, AgentKind.IMPORTED),
        ("c.jpg", "crab", "7", None, AgentKind.IMPORTED),
    ]


@pytest.mark.parametrize("file_format", ["viame", "csv", "coco"])
def test_a_converted_track_is_still_one_animal(file_format):
    marked = read(written(file_format, read(TRACK)))
    lone, images = sorted(tracks.sightings_by_track(marked).values(), key=len)
    assert lone == ["a.jpg"]
    assert sorted(images) == ["a.jpg", "b.jpg", "c.jpg"]
    (pen,) = (mark for mark in marked.marks if mark.label == "sea pen")
    assert pen.author_kind == AgentKind.MODEL


def test_ids_that_only_number_the_rows_are_no_tracks():
    assert not read("0,a.jpg,0,1,1,9,9,1,-1\n1,b.jpg,1,1,1,9,9,1,-1\n").has_tracks


def test_a_threshold_leaves_out_only_a_detectors_rows():
    assert {mark.label for mark in read(TRACK, "min-score=0.5").marks} == {"crab"}


def test_another_file_is_not_an_empty_one():
    with pytest.raises(InvalidInputError, match="not a VIAME CSV"):
        read("Dear diary", file_format="viame")


def test_a_format_without_tracks_warns_of_the_count():
    marked = read(TRACK)
    written("biigle", marked)
    assert any("3 annotations are sightings of only 1 animal" in note for note in marked.notes)


def test_an_id_that_one_image_has_twice_is_no_track():
    rows = "0,a.jpg,0,1,1,9,9,1,-1\n0,a.jpg,0,21,1,29,9,1,-1\n0,b.jpg,1,1,1,9,9,1,-1\n"
    assert [mark.track for mark in read(rows).marks] == ["", "", ""]


def test_a_file_that_a_spreadsheet_has_saved_is_the_same():
    saved = "".join(
        f"{line};;\r\n" for line in TRACK.replace(",", ";").replace("0.", "0,").splitlines()
    )
    assert read(f"Dive 7\r\n\r\n{saved}").marks == read(TRACK).marks


def test_polygons_are_kept_and_head_and_tail_are_asked_about():
    row = "1,a.jpg,0,80,60,120,100,1,-1,eel,1,"
    (mark,) = read(f"{row}(poly) 80 60 120 60 99 100,(note) long, thin").marks
    assert mark.geometry == Geometry(Shape.POLYGON, (80, 60, 120, 60, 99, 100))
    measured = f"{row}(kp) tail 118 82,(kp) head 82 78"
    with pytest.raises(AmbiguousInputError, match="head-tail=line"):
        read(measured)
    assert read(measured, "head-tail=line").marks[0].geometry.points == (82, 78, 118, 82)
    assert boxes(read(measured, "head-tail=box")) == [("a.jpg", "eel", 80, 60, 120, 100)]


@pytest.mark.parametrize("identifier", ["00:00:0{:.6f}", "", "dive.mp4"])
def test_rows_go_to_the_frames_of_their_time_and_to_no_other(identifier):
    rows = [(1, 4), (1, 5), (1, 6), (2, 7), (2, 8), (3, 10)]
    text = "# metadata,fps: 5\n" + "".join(
        f"{track},{identifier.format(frame / 5)},{frame},{frame},60,120,100,1,-1,crab,1\n"
        for track, frame in rows
    )
    marked = read(text, images=FRAMES)
    assert [(mark.filename, mark.box.left) for mark in marked.marks] == [
        (FRAMES[1], 5),
        (FRAMES[2], 10),
    ]
    assert any("Left out 1 tracks" in note for note in marked.notes)


def test_frame_numbers_are_places_among_still_images():
    row = "1,,1,80,60,120,100,1,-1,crab,1"
    assert read(row, images=["b.jpg", "c.jpg", "a.jpg"]).marks[0].filename == "b.jpg"
    unpadded = ["1.jpg", "2.jpg", "10.jpg"]
    with pytest.raises(AmbiguousInputError, match="frame-order=numbers"):
        read(row, images=unpadded)
    assert read(row, "frame-order=letters", images=unpadded).marks[0].filename == "10.jpg"


@pytest.mark.parametrize(
    ("row", "images", "cause"),
    [
        ("1,,5,80,60,120,100,1,-1", FRAMES, "fps: 5"),
        ("1,00:00:01.0,5,80,60,120,100,1,-1", [*FRAMES, "b.mp4/b-00h00m01.000s.jpg"], "--within"),
        ("1,,5,80,60,120,100,1,-1", ["a.jpg"], "from 0 to 5, but there are 1"),
        ("1,a.jpg,0,80,60,40,40,1,-1", None, "line 2: the box has a negative size"),
        ("1,a.jpg,0,80,60,120,100,1,-1,crab", None, "the score of crab"),
    ],
)
def test_bad_files_name_their_cause(row, images, cause):
    with pytest.raises(InvalidInputError, match=cause):
        read(HEADER + row, images=images)


UNIT_SHAPES = {
    Shape.RECTANGLE: (0, 0, 2, 0, 2, 1, 0, 1),
    Shape.POLYGON: (0, 0, 2, 0, 1, 2),
    Shape.LINE: (0, 0, 3, 0),
}
labels = st.text('aé=-,;#" ', max_size=6).map(lambda text: " ".join(text.split()))
places = st.integers(0, 800).map(lambda n: n / 4)


@st.composite
def marks(draw):
    shape, size = draw(st.sampled_from(list(UNIT_SHAPES))), draw(st.integers(1, 30))
    corner = draw(places), draw(places)
    points = [corner[index % 2] + size * n for index, n in enumerate(UNIT_SHAPES[shape])]
    mark = Mark.drawn(
        draw(st.sampled_from(["a, b.jpg", "dive/c.jpg"])), shape, points, label=draw(labels)
    )
    if draw(st.booleans()):
        return mark
    return replace(mark, score=draw(st.integers(1, 99)) / 100).credited("net 2 (model)")


@given(st.lists(marks()))
def test_shapes_labels_and_scores_survive_a_round_trip(original):
    images = {name: ImageFacts(SIZE) for name in ("a, b.jpg", "dive/c.jpg")}
    again = read(written("viame", MarkedImages(images=images, marks=original)))
    assert again.marks == sorted(original, key=lambda mark: mark.filename)
