"""Frames of a video that are a moment apart never pass for separate seabed in silence."""

import numpy as np
import pytest

from benthoscope.api.frames import FrameChange
from benthoscope.synthetic.films import STEADY, Film, Flight, generated_strip, strip_of
from support.scenes.frames import measured
from support.surveys import ingested, verdict


def test_frames_too_dark_to_match_have_no_area_and_are_named_until_they_are_excluded(
    client, tmp_path
):
    flight = Flight((240, 320), frames_a_second=5, legs=STEADY, snow=0, longest_s=3)
    Film(generated_strip(900, 400, 0), flight).write(tmp_path / "clear.mp4")
    dark = strip_of([np.full((900, 400, 3), 45, np.uint8)])
    Film(dark, flight).write(tmp_path / "dark.mp4")
    volume_id = ingested(client, tmp_path).id
    frames = measured(client, volume_id)
    assert any(frame.overlaps_id for frame in frames)
    first, *later = (frame for frame in frames if frame.filename.startswith("dark"))

    def notes():
        return [note for note in client.summary(volume_id).notes if "No overlap was found" in note]

    ids = [frame.id for frame in (first, *later)]
    rows = ["file,area", *(f"{frame.filename},2" for frame in (first, *later))]
    client.import_file(volume_id, "scale.csv", "\n".join(rows).encode())
    areas = [client.frame(key).area_m2 for key in ids]
    assert areas == [pytest.approx(2), *[None] * len(later)]
    circle = {"x": 100, "y": 100, "r": 9}
    client.submit([verdict("accept", image_id=each.id, circle=circle) for each in (first, *later)])
    client.change_frames(volume_id, FrameChange(image_ids=ids, fully_searched=True))
    assert client.summary(volume_id).all.found_density == pytest.approx(1 / 2)
    (note,) = notes()
    assert f"for {len(later)} frame" in note
    assert later[0].filename in note
    client.change_frames(volume_id, FrameChange(image_ids=[f.id for f in later], unusable=True))
    assert not notes()
