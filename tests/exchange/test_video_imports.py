"""Annotations of videos, imported into a volume and exported again."""

import io
import zipfile

import pytest

from benthoscope.api.frames import Optics
from benthoscope.errors import InvalidInputError
from benthoscope.formats.marks import Mark, MarkedImages
from benthoscope.images.decoding import decode
from benthoscope.synthetic.films import STEADY, Film, Flight, generated_strip
from benthoscope.video.frame_names import frame_name
from support.annotation_files import read, video_report, written, zipped
from support.filmed import sightings_of, with_clip
from support.scenes.videos import HEIGHT, WIDTH, number_of, write_clip
from support.surveys import ingested, verdict

SIZE = WIDTH, HEIGHT
STAR = "Circle", {0.57: [30, 30, 9], None: [], 2.0: [60, 30, 9], 2.45: [90, 30, 9]}, "filmed star"
CRAB = "Point", {2.41: [150, 20]}, "filmed crab"


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    """Four seconds at ten frames a second."""
    return write_clip(tmp_path_factory.mktemp("clip") / "dive.mp4", range(40))


def imported(client, volume, text, **options):
    return client.import_file(volume.id, "report.csv", text.encode(), **options)


def test_a_report_gives_tracks_on_the_frames_of_its_times_and_only_once(client, http, clip):
    volume = with_clip(client, clip)
    lasers = [("Point", {1.3: [x, 40]}, "Laser points") for x in (50, 100)]
    mud = "WholeFrame", dict.fromkeys([1.9, 3]), "filmed mud"
    late = "Point", {9: [5, 5]}, "filmed crab"
    report = video_report(STAR, CRAB, *lasers, mud, late, video="host/dive.mp4", size=SIZE)
    elsewhere = video_report(CRAB, video="other.mp4")
    data = zipped({"1.csv": report, "2.csv": elsewhere})
    result = client.import_file(volume.id, "report.zip", data)
    assert (result.added, result.unmatched) == (4, ["other.mp4"])
    assert any("1 annotation after the end of dive.mp4" in note for note in result.notes)
    assert sightings_of(client, volume) == [[(0.5, 30), (2, 60), (2.4, 90)], [(2.4, 150)]]
    images = {image.video_time_s: image for image in client.images(volume.id)}
    for seconds in (0.5, 2.4):
        pixels = decode(http.get(f"/images/{images[seconds].id}/file").content)
        assert number_of(pixels) == round(10 * seconds)
    muddy = read(client.export(volume.id, "image-labels")).images
    assert sorted(muddy) == [frame_name("dive.mp4", seconds) for seconds in (1.9, 2, 2.4, 3)]
    client.set_optics(volume.id, Optics(laser_spacing_m=0.1))
    assert client.frame(images[1.3].id).metres_per_px == pytest.approx(0.002)

    client.split_track([a.region_id for a in client.annotations(volume.id) if a.x == 90])
    before = sightings_of(client, volume)
    assert client.import_file(volume.id, "report.zip", data).added == 0
    assert (sightings_of(client, volume), len([*client.images(volume.id)])) == (before, len(images))


def test_a_report_that_does_not_fit_stores_nothing(client, clip, tmp_path):
    (tmp_path / "dive.mp4").write_bytes(clip.read_bytes())
    volume = ingested(client, tmp_path)
    frames = len([*client.images(volume.id)])
    odd = "Point", {3.77: [150, 20]}, "filmed crab"
    outside = "Point", {3.77: [1500, 900]}, "filmed crab"
    for report, cause in [
        (video_report(odd, video="other.mp4"), "None of its videos .* such as dive.mp4"),
        (video_report(odd, size=(1920, 1080)), "annotated at 1920 x 1080"),
        (video_report(outside), "lies outside"),
    ]:
        with pytest.raises(InvalidInputError, match=cause):
            imported(client, volume, report)
    (tmp_path / "dive.mp4").unlink()
    with pytest.raises(InvalidInputError, match="file is not to be found"):
        imported(client, volume, video_report(STAR, odd))
    assert (len([*client.images(volume.id)]), sightings_of(client, volume)) == (frames, [])


def test_exports_keep_tracks_and_say_what_nobody_looked_at(client, clip):
    volume = with_clip(client, clip)
    rows = [f"{frame_name('dive.mp4', s)},{x},30,9,,filmed star,7,{seen}" for s, x, seen in
            [(0.7, 30, 0), (1.2, 60, 1), (2, 90, 1)]]  # fmt: skip
    imported(client, volume, "\n".join(["filename,x,y,r,score,label,track_id,via_track", *rows]))
    first = next(client.images(volume.id))
    client.submit([verdict("accept", image_id=first.id, circle={"x": 150, "y": 30, "r": 9})])
    expected = [[(0, 150)], [(0.7, 30), (1.2, 60), (2, 90)]]
    assert sightings_of(client, volume) == expected
    for file_format in ("csv", "coco", "viame"):
        exported, other = client.export(volume.id, file_format), with_clip(client, clip)
        for target, added in ((volume, 0), (other, 4)):
            assert client.import_file(target.id, "own", exported).added == added
            assert sightings_of(client, target) == expected
            unseen = sorted(a.x for a in client.annotations(target.id) if a.via_track)
            assert unseen == ([] if (file_format, target) == ("viame", other) else [60, 90])
    with zipfile.ZipFile(io.BytesIO(client.export(volume.id, "mot"))) as archive:
        lines = archive.read("gt/gt.txt").decode().splitlines()
    assert [line.split(",")[:2] for line in lines] == [
        ["1", "1"],
        ["8", "2"],
        ["13", "2"],
        ["21", "2"],
    ]


def test_animals_at_one_place_in_the_picture_stay_apart(client, clip):
    def rows(*ids):
        return [f"{frame_name('dive.mp4', s)},60,30,9,filmed star,{i}" for s, i in enumerate(ids)]

    expected = [[(seconds, 60)] for seconds in range(3)]
    unmeasured = with_clip(client, clip)
    imported(client, unmeasured, "\n".join(["filename,x,y,r,label,other", *rows(1, 2, 3)]))
    assert sightings_of(client, unmeasured) == expected

    volume = with_clip(client, clip)
    client.wait(client.measure(volume.id).id)
    imported(client, volume, "\n".join(["filename,x,y,r,label,track_id", *rows(1, 2, 3)]))
    assert sightings_of(client, volume) == expected


def test_a_detectors_short_track_gets_a_frame_and_its_lone_guesses_do_not(client, clip):
    volume = with_clip(client, clip)
    rows = [(1, 13), (1, 14), (1, 15), (2, 27), (3, 28)]
    text = "# metadata,fps: 10\n" + "".join(
        f"{track},,{frame},{10 * track},10,{10 * track + 20},30,0.8,-1,eel,0.8\n"
        for track, frame in rows
    )
    assert [imported(client, volume, text).added for _ in range(2)] == [1, 0]
    assert sightings_of(client, volume) == [[(1.3, 20)]]


@pytest.mark.long
def test_animals_that_are_marked_once_count_once_and_tracks_agree_with_the_linking(
    client, tmp_path
):
    film = Film(generated_strip(1100, 520, 14), Flight(frames_a_second=10, legs=STEADY, snow=0))
    film.write(tmp_path / "dive.mp4")
    clicks = {}
    for seconds in map(float, film.times):
        for mark in film.marks(seconds):
            click = abs(mark.y - 180), seconds + 0.02, [round(mark.x), round(mark.y)]
            clicks[mark.track] = min(clicks.get(mark.track, click), click)
    points = (("Point", {seconds: xy}, "filmed star") for _, seconds, xy in clicks.values())
    volume = ingested(client, tmp_path)
    imported(client, volume, video_report(*points), searched="all")
    client.wait(client.measure(volume.id).id)
    assert client.summary(volume.id).all.found == len(clicks) > 5

    # Sightings without tracks are linked by the motion. The file that has them changes nothing.
    volume = ingested(client, tmp_path)
    client.wait(client.measure(volume.id).id)
    marked = MarkedImages()
    for image in client.images(volume.id):
        for mark in film.marks(image.video_time_s, image.filename):
            marked.add(Mark(mark.filename, mark.x, mark.y, mark.r, track=mark.track))
    with_tracks, animals = written("csv", marked), len({mark.track for mark in marked.marks})
    client.import_file(volume.id, "loose.csv", with_tracks.replace(b"track_id", b"other"))
    linked = sightings_of(client, volume)
    assert client.import_file(volume.id, "tracks.csv", with_tracks).added == 0
    assert (sightings_of(client, volume), len(linked)) == (linked, animals)
