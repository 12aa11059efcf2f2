"""Frames of a video that are a moment apart never pass for separate seabed in silence."""

import numpy as np

from benthoscope.api.frames import FrameChange
from benthoscope.synthetic.films import STEADY, Film, Flight, generated_strip, strip_of
from support.scenes.frames import measured
from support.surveys import ingested


def test_frames_too_dark_to_match_are_named_until_they_are_excluded(client, tmp_path):
    flight = Flight((240, 320), frames_a_second=5, legs=STEADY, snow=0, longest_s=3)
    Film(generated_strip(900, 400, 0), flight).write(tmp_path / "clear.mp4")
    dark = strip_of([np.full((900, 400, 3), 20, np.uint8)])
    Film(dark, flight).write(tmp_path / "dark.mp4")
    volume_id = ingested(client, tmp_path).id
    frames = measured(client, volume_id)
    assert any(frame.overlaps_id for frame in frames)
    _, *later = (frame for frame in frames if frame.filename.startswith("dark"))

    def notes():
        return [note for note in client.summary(volume_id).notes if "No overlap was found" in note]

    (note,) = notes()
    assert f"for {len(later)} frame" in note
    assert later[0].filename in note
    client.change_frames(volume_id, FrameChange(image_ids=[f.id for f in later], unusable=True))
    assert not notes()
