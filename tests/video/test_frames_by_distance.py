"""Choosing a video's frames by how far the camera has moved, on films whose motion is known."""

import csv
from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np
import pytest

from benthoscope.geometry.homographies import carry_points
from benthoscope.synthetic.films import STEADY, Film, Flight, Leg, generated_strip
from benthoscope.video.choosing import Chooser
from benthoscope.video.frames import Frames, frames_at
from support.processes import succeed
from support.scenes.videos import number_of, write_clip, x264
from support.surveys import ingested

HEIGHT, WIDTH = 180, 240
STRIP = generated_strip(2000, 560, 30)
FLIGHT = Flight((HEIGHT, WIDTH), speed=0.5, legs=STEADY, snow=15, lasers_apart=60, longest_s=4)
HALT = replace(FLIGHT, legs=[Leg(1, 0)], longest_s=8)


def chosen(film, change=lambda grey, seconds: None):
    """Return the times that are chosen. `change` may paint on each picture."""
    chooser, times, due_s = Chooser(), [], 0
    for seconds in film.times:
        if seconds >= due_s or seconds == film.times[-1]:
            grey = cv2.cvtColor(film.picture(seconds), cv2.COLOR_RGB2GRAY)
            change(grey, seconds)
            times += chooser.see(seconds, grey, seconds)
            due_s = seconds + chooser.pause_s - 0.02
    return [*times, *chooser.finish()]


def steps(film, times):
    """Return how far the seabed near the lower edge has come since each frame, in heights."""
    near = np.array([[WIDTH / 2, 0.8 * HEIGHT]])
    before = [carry_points(film.motion(b, a), near) for a, b in pairwise(times)]
    return np.linalg.norm(np.vstack(before) - near, axis=1) / HEIGHT


def add_vehicle(grey, _):
    grey[-70:] = np.random.default_rng(0).integers(0, 255, (14, 48)).repeat(5, 0).repeat(5, 1)


@pytest.mark.parametrize(
    "flight",
    [{}, {"speed": 0.15, "longest_s": 9}, {"speed": 2, "longest_s": 1.5}, {"tilt_deg": 45}],
    ids=str,
)
def test_frames_are_a_third_of_a_frame_apart(flight):
    film = Film(STRIP, replace(FLIGHT, **flight))
    times = chosen(film)
    *full, last = steps(film, times)
    assert len(full) > 2
    assert 0.22 < min(full) <= max([*full, last]) < 0.42
    assert steps(film, [times[-1], film.times[-1]]) < 0.03


def test_a_vehicle_in_view_is_not_taken_for_a_halt():
    def over_blank_mud(grey, seconds):
        grey[:] = 120
        add_vehicle(grey, seconds)

    film = Film(STRIP, FLIGHT)
    assert steps(film, chosen(film, add_vehicle)).max() < 0.45
    assert np.diff(chosen(film, over_blank_mud)) == pytest.approx([2, 2], abs=0.25)


def test_a_halt_in_marine_snow_costs_no_frame_but_a_swimmer_gets_some():
    def add_fish(grey, seconds):
        if 3 < seconds < 6:
            cv2.ellipse(grey, (round(70 * (seconds - 3)) + 15, 60), (12, 5), 0, 0, 360, 50, -1)

    film = Film(STRIP, replace(HALT, roll_deg=1, zoom=0.01))
    assert chosen(film) == [0]
    assert [seconds for seconds in chosen(film, add_fish) if 3 < seconds < 6]


def test_the_seabed_where_the_camera_turns_back_is_not_skipped():
    legs = Leg(1, 1), Leg(1.1, -0.7)
    film = Film(STRIP, replace(FLIGHT, legs=legs, roll_deg=0, zoom=0, sway=0, longest_s=2.1))
    assert film.swept_area(chosen(film)) == pytest.approx(film.swept_area(), rel=0.02)


def test_a_swell_costs_frames_only_once():
    legs = Leg(0.6, 1), Leg(0.6, -1)
    film = Film(STRIP, replace(FLIGHT, legs=legs, roll_deg=0, zoom=0, sway=0, longest_s=8))
    assert len(chosen(film)) <= 4


def test_in_a_cloud_the_last_speed_holds():
    def add_cloud(grey, seconds):
        if seconds > 1:
            grey[:] = 150

    film = Film(STRIP, FLIGHT)
    assert steps(film, chosen(film, add_cloud)).max() < 0.5


@pytest.mark.parametrize("name", ["a.mp4", "a.avi", "a.ts"])
def test_a_frame_shows_the_time_in_its_name(tmp_path, name):
    clip = write_clip(tmp_path / name, range(150), rate=25, options=x264(50))
    frames = list(Frames(clip, name, None))
    assert len(frames) > 2
    for frame in frames:
        assert frame.name == f"{name}/a-00h00m{frame.seconds:06.3f}s.jpg"
        assert number_of(frame.pixels) == round(25 * frame.seconds)
    shown = frames_at(clip, name, [5.99, 0, 2.03, 2.04, 2.05, 7, -1])
    assert {seconds: number_of(frame.pixels) for seconds, frame in shown} == {
        0: 0,
        2.03: 50,
        2.04: 51,
        2.05: 51,
        5.99: 149,
    }


def test_a_late_frame_of_an_mpeg_stream_is_found_by_a_leap(tmp_path):
    clip = write_clip(tmp_path / "a.ts", range(400), options=x264(20))
    shown = frames_at(clip, "a.ts", [33.35, 38], is_unbroken=True)
    assert [number_of(frame.pixels) for _, frame in shown] == [333, 380]


def test_a_video_keeps_its_frames_and_its_way_of_choosing(client, tmp_path):
    def times(volume_id):
        return sorted(image.video_time_s for image in client.images(volume_id))

    path, film = tmp_path / "dive" / "a.mkv", Film(STRIP, replace(FLIGHT, longest_s=6))
    film.write(path, g="25")
    succeed("frames", path, "--out", tmp_path / "out")
    with (tmp_path / "out/metadata.csv").open() as file:
        saved = [float(row["video_time_s"]) for row in csv.DictReader(file)]
    assert 0.22 < np.median(steps(film, saved)) < 0.42

    whole = path.read_bytes()
    path.write_bytes(whole[: len(whole) // 2])
    growing = ingested(client, path.parent)
    early = times(growing.id)
    assert 1 < len(early) < len(saved)
    path.write_bytes(whole)
    for _ in range(2):
        client.wait(client.add_folder(growing.id).id)
        path.touch()
    # The last frame of the unfinished file stays, and may stand in for its neighbour.
    assert len({*times(growing.id)} ^ {*saved}) <= 2
    assert len(saved) <= len(times(growing.id)) <= len(saved) + 1

    timed = ingested(client, path.parent, 2.4)
    path.write_bytes(whole + b"\0")
    client.wait(client.add_folder(timed.id).id)
    assert times(timed.id) == [0, 2.4, 4.8]
