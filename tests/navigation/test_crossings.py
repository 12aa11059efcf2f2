"""Where positions say that the path has come back, the pictures decide whether it has."""

from datetime import timedelta

import cv2
import numpy as np
import pytest
from PIL import Image

from benthoscope.api.frames import OverlapRuling
from benthoscope.api.perspective import CameraSetup
from benthoscope.synthetic.survey import draw_animal, place_animals, sediment
from support.scenes.dives import METRES_NORTH, START
from support.scenes.frames import measured
from support.surveys import ingested

METRES_EAST, SIZE, PX = 65_575.8, (320, 240), 100  # pixels a metre
# Each frame's folder, its centre in metres east and south, and its heading.
SHOTS = [
    *(("a", 2 + 3.5 * n, 6, 0) for n in range(4)),
    *(("b", 5.9, south, 110) for south in (10, 6.3, 2)),
]
# Two unbroken swaths. The second crosses the first at 2.5 m east.
SWATHS = [
    *(("a", 1.7 + 0.8 * n, 6, 0) for n in range(14)),
    *(("b", 2.5, south, 90) for south in (9, 7.5, 6, 4.5, 3)),
]


def write_survey(folder, is_other_seabed, shots=SHOTS):
    """The other seabed has the same animals in the same places, and the same gear in view."""
    animals = place_animals("", (1200, 1500), 60, np.random.default_rng(0))
    animals = [animal for animal in animals if np.hypot(animal.x - 570, animal.y - 610) < 400]
    scenes = {}
    for name in "ab":
        scenes[name] = sediment(1200, 1500, np.random.default_rng(name == "b" and is_other_seabed))
        for animal in animals:
            draw_animal(scenes[name], animal, np.random.default_rng(0))
    for number, (name, east, south, heading) in enumerate(shots):
        matrix = cv2.getRotationMatrix2D((PX * east, PX * south), heading, 1)
        matrix[:, 2] += np.divide(SIZE, 2) - (PX * east, PX * south)
        pixels = np.clip(cv2.warpAffine(scenes[name], matrix, SIZE), 0, 255).astype(np.uint8)
        cv2.putText(pixels, "DIVE 7  600 m", (8, 20), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (255,) * 3, 2)
        (folder / name).mkdir(exist_ok=True)
        Image.fromarray(pixels).save(folder / name / f"{number}.jpg", quality=92)


def place(client, volume_id, second_line_off_m, shots=SHOTS):
    rows = (
        f"{name}/{number}.jpg,{START + timedelta(seconds=10 * number)},{54 - south / METRES_NORTH},"
        f"{(east + second_line_off_m * (name == 'b')) / METRES_EAST - 10}\n"
        for number, (name, east, south, _) in enumerate(shots)
    )
    client.import_file(volume_id, "places.csv", f"filename,time,lat,lon\n{''.join(rows)}".encode())


def links(frames):
    names = {frame.id: frame.filename for frame in frames}
    return {f.filename: names[f.overlaps_id] for f in frames if f.overlaps_id}


def test_a_crossing_is_found_at_any_heading_and_anew_when_positions_change(client, tmp_path):
    write_survey(tmp_path, is_other_seabed=False)
    volume_id = ingested(client, tmp_path).id
    assert links(measured(client, volume_id)) == {}

    place(client, volume_id, second_line_off_m=2)
    assert client.summary(volume_id).frames.unmeasured == 3
    frames = measured(client, volume_id)
    assert links(frames) == {"b/5.jpg": "a/1.jpg"}
    assert all(frame.is_measured for frame in frames)
    assert frames[5].owned_share == pytest.approx(0.33, abs=0.1)

    place(client, volume_id, second_line_off_m=500)
    assert links(measured(client, volume_id)) == {}


def test_frames_that_only_look_alike_are_not_linked(client, tmp_path):
    write_survey(tmp_path, is_other_seabed=True)
    volume_id = ingested(client, tmp_path).id
    place(client, volume_id, second_line_off_m=0)
    frames = measured(client, volume_id)
    assert links(frames) == {}
    assert all(frame.is_measured for frame in frames)


def swaths(client, folder, is_other_seabed):
    """Return a volume whose second line is logged 8 m, or ten frames, from where it lies."""
    write_survey(folder, is_other_seabed, SWATHS)
    volume_id = ingested(client, folder).id
    client.set_camera(volume_id, CameraSetup(tilt_from="flat", view_width_m=SIZE[0] / PX))
    place(client, volume_id, 8, SWATHS)
    return volume_id


def test_a_crossing_is_found_though_positions_are_metres_off(client, tmp_path):
    volume_id = swaths(client, tmp_path, is_other_seabed=False)
    assert not any(frame.unmatched_id for frame in measured(client, volume_id))
    swept_m2 = 13.6 * 2.4 + (9.2 - 2.4) * 2.4
    assert client.summary(volume_id).area_m2 == pytest.approx(swept_m2, rel=0.01)


def test_a_crossing_without_a_match_has_no_area_until_she_rules_on_it(client, http, tmp_path):
    volume_id = swaths(client, tmp_path, is_other_seabed=True)
    held = [frame for frame in measured(client, volume_id) if frame.unmatched_id]
    assert [(f.filename, f.area_m2) for f in held] == [(f"b/{n}.jpg", None) for n in (15, 16, 17)]
    assert any("put 3 frames on seabed" in note for note in client.summary(volume_id).notes)
    pairs = http.get(f"/volumes/{volume_id}/overlaps").json()["items"]
    unmatched = [(p["image"]["id"], p["is_distinct"]) for p in pairs if p["is_unmatched"]]
    assert unmatched == [(frame.id, False) for frame in held]

    ruling = OverlapRuling(other_id=held[0].unmatched_id, is_distinct=True)
    client.rule_on_overlap(held[0].id, ruling)
    assert client.summary(volume_id).area_m2 == pytest.approx((13.6 + 9.2) * 2.4, rel=0.01)
