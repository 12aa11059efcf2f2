"""Tracks in videos: BIIGLE's reports, VIAME and MOT, and the tracks in our own formats."""

import configparser
import io
import zipfile
from collections import defaultdict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benthoscope.errors import InvalidInputError
from benthoscope.formats.marks import ImageFacts, Mark, MarkedImages, VideoTime
from benthoscope.formats.moments import MAX_FRAMES_OF_A_TRACK, frames_worth_taking, moments_of
from benthoscope.formats.names import placed
from benthoscope.geometry.shapes import Geometry, Shape
from benthoscope.video.frame_names import frame_name
from support.annotation_files import SIZE, read, video_report, written, zipped

STAR = "Circle", {2.4: [30, 40, 12], None: [], 4.0: [38, 50, 14]}, "Fauna > sea star"


def animals(marked):
    """Return each animal's sightings, whatever its track is called."""
    tracks = defaultdict(set)
    for index, mark in enumerate(marked.marks):
        tracks[mark.track or index].add((mark.filename, mark.label, *mark.box))
    return sorted(map(sorted, tracks.values()))


@pytest.mark.parametrize("size", [None, SIZE], ids=["2020", "2025"])
def test_an_annotation_is_one_track_with_all_its_labels_and_no_sighting_in_its_gap(size):
    marked = read(video_report((*STAR, "damaged"), ("Point", {4.0: [9, 9]}, "crab"), size=size))
    first, last = frame_name("dive.mp4", 2.4), frame_name("dive.mp4", 4)
    assert [(m.filename, m.track, m.label, m.x, m.author) for m in marked.marks] == [
        (first, "1", "sea star", 30, "Ada Example"),
        (first, "1", "damaged", 30, "Ada Example"),
        (last, "1", "sea star", 38, "Ada Example"),
        (last, "1", "damaged", 38, "Ada Example"),
        (last, "2", "crab", 9, "Ada Example"),
    ]
    assert len(marked.annotations()) == 3
    assert marked.images[first].size == size
    assert marked.labels["sea star"].lineage == ("Fauna", "sea star")


def test_a_report_that_is_split_by_label_tree_is_read_as_one():
    parts = {"1.csv": video_report(STAR), "2.csv": video_report((*STAR[:2], "damaged"))}
    assert [len(marks) for marks in read(zipped(parts)).annotations()] == [2, 2]


def test_every_shape_is_kept():
    square = [10, 10, 50, 10, 50, 50, 10, 50]
    shapes = {"LineString": square, "Polygon": [*square, 10, 10], "Rectangle": square}
    shapes["Ellipse"] = [30, 10, 50, 30, 30, 50, 10, 30]
    marks = read(video_report(*((name, {1: own}, "eel") for name, own in shapes.items()))).marks
    assert [mark.shape for mark in marks] == ["line", "polygon", "rectangle", "ellipse"]
    assert {mark.box for mark in marks} == {(10, 10, 50, 50)}


def test_lasers_and_whole_frames_are_no_animals():
    dots = [("Point", {1: [x, 50]}, "Laser points") for x in (100, 160)]
    marked = read(video_report(*dots, ("WholeFrame", dict.fromkeys([1, 2, None, 5]), "Mud")))
    facts = marked.images[frame_name("dive.mp4", 1)]
    assert (marked.marks, facts.laser_dots) == ([], (100, 50, 160, 50))
    assert [[tag.label for tag in each.tags] for each in marked.images.values()] == [["Mud"]] * 3
    assert [stretch[1:3] for stretch in marked.labelled_stretches] == [(1, 2)]


def test_ids_that_a_spreadsheet_has_rounded_join_no_animals():
    report = video_report(STAR, ("Point", {7: [9, 9]}, "crab")).replace(",2,2027", ",1,2027")
    assert len(animals(read(report))) == 2


@pytest.mark.parametrize(
    ("before", "after", "cause"),
    [
        ("Circle", "Blob", "line 2: the shape Blob"),
        ("2.4, null, 4.0", "2.4, 4.0", "2 times, but 3 lists"),
        ("2.4,", "-2.4,", "-2.4 s is not in any video"),
        ("2.4,", "soon,", "frames is .* not a list of numbers"),
        ("30, 40, 12", "30, 40", "cannot be made of 2 numbers"),
    ],
)
def test_a_bad_report_names_its_cause(before, after, cause):
    with pytest.raises(InvalidInputError, match=cause):
        read(video_report(STAR).replace(before, after))


@st.composite
def filmed(draw, videos=("a b.mp4", "dive/c.MOV")):
    """Tracks of boxes on some frames of one or two videos."""
    rate = draw(st.sampled_from([25, 30000 / 1001, 60]))
    marked = MarkedImages()
    for video in videos[: draw(st.integers(1, len(videos)))]:
        names = []
        for number in draw(st.sets(st.integers(0, 500_000), min_size=1, max_size=5)):
            names.append(frame_name(video, seconds := round(number / rate, 3)))
            marked.images[names[-1]] = ImageFacts(SIZE, moment=VideoTime(video, seconds, rate))
        for animal in range(draw(st.integers(1, 3))):
            said = {"label": draw(st.sampled_from(["eel", "a, b"])), "track": f"{video}{animal}"}
            for name in draw(st.sets(st.sampled_from(sorted(names)), min_size=1)):
                left, top = 100 * animal + draw(st.integers(0, 50)), draw(st.integers(0, 800)) / 4
                box = Geometry.of_box(left, top, left + 40, top + 30)
                marked.add(Mark.at(name, box, via_track=draw(st.booleans()), **said))
    return marked


@settings(max_examples=40)
@given(filmed(), st.sampled_from(["csv", "coco", "viame"]))
def test_tracks_survive_a_round_trip(original, file_format):
    again, unmatched = placed(read(written(file_format, original)), original.images)
    assert (animals(again), unmatched) == (animals(original), [])
    if file_format == "viame":
        unseen = any(mark.via_track for mark in original.marks)
        assert any("without being looked at" in note for note in original.notes) == unseen
    else:
        unseen = [{(m.filename, m.x) for m in f.marks if m.via_track} for f in (original, again)]
        assert unseen[0] == unseen[1]


def test_viame_gives_a_videos_times_frame_numbers_and_rate():
    rows = written("viame", read(video_report(STAR), "fps=29.97")).decode().splitlines()
    assert rows[1] == "# metadata,fps: 29.97002997"
    assert [row.split(",")[:3] for row in rows[3:]] == [
        ["0", "00:00:02.400000", "72"],
        ["0", "00:00:04.000000", "120"],
    ]


def test_no_frame_rate_is_guessed():
    marked = read(video_report(STAR))
    assert b"fps" not in written("viame", marked)
    assert any("--answer fps=25" in note for note in marked.notes)


def mot_files(marked):
    with zipfile.ZipFile(io.BytesIO(written("mot", marked))) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


@settings(max_examples=40)
@given(filmed())
def test_mot_holds_each_animal_by_the_rules_of_its_readers(original):
    files, found = mot_files(original), MarkedImages()
    _, *sequences = files["seqmap.txt"].split()
    for sequence in sequences:
        folder = f"{sequence}/" if len(sequences) > 1 else ""
        info = configparser.ConfigParser()
        info.read_string(files[f"{folder}seqinfo.ini"])
        keys = {"name", "imdir", "framerate", "seqlength", "imwidth", "imheight", "imext"}
        assert set(info["Sequence"]) == keys
        labels = files[f"{folder}gt/labels.txt"].splitlines()
        images = dict(line.split(",") for line in files[f"{folder}frames.csv"].splitlines())
        for row in files[f"{folder}gt/gt.txt"].splitlines():
            frame, track, *numbers, counts, label, _ = row.split(",")
            x, y, width, height = map(float, numbers)
            _, seconds, rate = original.images[images[frame]].moment
            assert int(frame) == round(seconds * rate) + 1 <= info.getint("Sequence", "seqLength")
            assert (int(track) > 0, counts) == (True, "1")
            said = {"label": labels[int(label) - 1], "track": f"{sequence} {track}"}
            found.add(Mark.at(images[frame], Geometry.of_box(x, y, x + width, y + height), **said))
    assert animals(found) == animals(original)


def test_mot_numbers_stills_by_name_and_gives_a_models_scores_as_results():
    rows = "4,10.jpg,0,10,20,50,40,0.8,-1,eel,0.8\n4,9.jpg,1,12,20,52,40,0.8,-1,eel,0.8\n"
    files = mot_files(read(rows))
    assert (
        files["gt/gt.txt"]
        == "1,1,12.00,20.00,40.00,20.00,1,1,1\n2,1,10.00,20.00,40.00,20.00,1,1,1\n"
    )
    assert files["sequence.txt"].startswith("1,1,12.00,20.00,40.00,20.00,0.8,-1,-1,-1\n")


@given(st.lists(st.tuples(st.integers(0, 3000), st.integers(2, 3000)), min_size=1, max_size=5))
@settings(max_examples=15)
def test_dense_tracks_keep_a_frame_and_cost_few(spans):
    marked = MarkedImages()
    for animal, (first, count) in enumerate(spans):
        for number in range(first, first + count, 1 + count // 300):
            name = frame_name("a.mp4", number / 25)
            marked.add(Mark.drawn(name, Shape.POINT, (9, 9), score=0.5, track=str(animal)))
    chosen = frames_worth_taking(marked.marks, moments_of(marked.images))
    assert len(chosen) <= sum(min(count // 25 + 2, MAX_FRAMES_OF_A_TRACK) for _, count in spans)
    assert len({mark.track for mark in marked.marks if mark.filename in chosen}) == len(spans)
