"""A guessed or unusual scale counts only once a person has looked at it."""

import math

import pytest
from PIL import Image

from benthoscope.api.frames import FrameChange, LaserRuling, Optics
from benthoscope.errors import ConflictError, ForbiddenError, InvalidInputError, NotFoundError
from support.processes import succeed
from support.scenes.frames import annotate_each, confirm_dots, density, measured, write_frames
from support.surveys import ingested

# Dots 60 px apart make a pixel 5 mm, and a frame of 320 x 240 px 1.92 m².
SPACING_M, AREA_M2 = 0.3, 1.92
DOTS = [130, 120, 190, 120]


@pytest.fixture
def folder(tmp_path):
    return write_frames(tmp_path / "dive", 8)


@pytest.fixture
def volume_id(client, folder):
    made = ingested(client, folder).id
    annotate_each(client, made)
    client.set_optics(made, Optics(laser_spacing_m=SPACING_M))
    measured(client, made)
    return made


def holds(client, volume_id):
    return [frame.scale_hold for frame in client.counts(volume_id)]


def add(client, volume_id):
    client.wait(client.add_folder(volume_id).id)
    return measured(client, volume_id)


def test_found_dots_give_no_number_until_they_are_confirmed(client, volume_id):
    frames = list(client.counts(volume_id))
    assert {(f.scale_hold, f.metres_per_px, f.area_m2) for f in frames} == {
        ("unconfirmed_dots", None, None)
    }
    assert density(client, volume_id) is None
    region_id = next(client.annotations(volume_id)).region_id
    assert client.set_length(region_id, [0, 0, 30, 40]).metres is None
    (camera,) = client.scale_checks(volume_id).cameras
    assert (camera.name, camera.state, camera.waiting) == ("320x240", "waiting", 8)
    assert len(camera.samples) == 6
    for sample in camera.samples:
        left, right = sorted([sample.laser_dots[:2], sample.laser_dots[2:]])
        assert left + right == pytest.approx(DOTS, abs=2)

    seen = LaserRuling(decision="confirm", camera=camera.name, fingerprint=camera.fingerprint)
    assert client.rule_on_lasers(volume_id, seen).cameras[0].state == "confirmed"
    assert density(client, volume_id) == pytest.approx(2 / AREA_M2, rel=0.03)
    assert client.set_length(region_id, [0, 0, 30, 40]).metres == pytest.approx(0.25, rel=0.02)

    client.rule_on_lasers(volume_id, LaserRuling(decision="none"))
    assert {(f.scale_hold, f.laser_dots, f.area_m2) for f in measured(client, volume_id)} == {
        (None, None, None)
    }
    assert client.rule_on_lasers(volume_id, LaserRuling(decision="undo")).cameras[0].waiting == 8
    with pytest.raises(NotFoundError, match="no images of the size 9x9"):
        client.rule_on_lasers(volume_id, LaserRuling(decision="confirm", camera="9x9"))
    client.act_as("script")
    with pytest.raises(ForbiddenError):
        client.rule_on_lasers(volume_id, LaserRuling(decision="confirm"))


def test_a_confirmation_covers_no_dots_that_are_found_later(client, volume_id, folder):
    (seen,) = client.scale_checks(volume_id).cameras
    first = {frame.id: frame.metres_per_px for frame in confirm_dots(client, volume_id)}
    # The next dive has other lasers and more frames, and another camera joins it.
    write_frames(folder, 18, lasers_px=150, name="b", seed=1)
    write_frames(folder, 4, size_hw=(200, 300), name="c", seed=2)
    frames = add(client, volume_id)
    assert {frame.id: frame.metres_per_px for frame in frames if frame.metres_per_px} == first
    waiting = {camera.name: camera.waiting for camera in client.scale_checks(volume_id).cameras}
    assert waiting == {"320x240": 18, "300x200": 4}

    stale = LaserRuling(decision="confirm", camera=seen.name, fingerprint=seen.fingerprint)
    with pytest.raises(ConflictError, match="changed since you saw them"):
        client.rule_on_lasers(volume_id, stale)
    client.rule_on_lasers(volume_id, LaserRuling(decision="confirm", camera="300x200"))
    assert holds(client, volume_id) == [None] * 8 + ["unconfirmed_dots"] * 18 + [None] * 4


def test_the_other_frames_follow_marked_dots_without_being_read(client, tmp_path):
    folder = write_frames(tmp_path / "dive", 5)
    write_frames(folder, 12, lasers_px=150, name="b", seed=1)
    volume_id = ingested(client, folder).id
    client.set_optics(volume_id, Optics(laser_spacing_m=SPACING_M))
    first = measured(client, volume_id)[0]
    assert first.laser_dots is None
    folder.rename(tmp_path / "unplugged")

    client.set_lasers(first.id, DOTS, others_follow=True)
    expected = [pytest.approx(AREA_M2, rel=0.04)] * 5 + [None] * 12
    assert [frame.area_m2 for frame in client.counts(volume_id)] == expected
    assert [frame.area_m2 for frame in measured(client, volume_id)] == expected
    with pytest.raises(InvalidInputError, match="Give the two dots"):
        client.set_lasers(first.id, None, others_follow=True)

    # A wrong example is replaced with all that followed it, and so is one that is taken back.
    second = list(client.counts(volume_id))[1]
    client.set_lasers(second.id, [20, 30, 20, 200], others_follow=True)
    assert [frame.id for frame in client.counts(volume_id) if frame.laser_dots] == [second.id]
    client.rule_on_lasers(volume_id, LaserRuling(decision="undo"))
    assert holds(client, volume_id) == [None] * 5 + ["unconfirmed_dots"] * 12
    assert not any(frame.area_m2 for frame in client.counts(volume_id))


def test_a_slip_is_refused_and_an_unusual_scale_waits(client, volume_id):
    frame = confirm_dots(client, volume_id)[3]
    usual = density(client, volume_id)
    with pytest.raises(InvalidInputError, match="at least 10 pixels apart"):
        client.set_lasers(frame.id, [130, 120, 134, 120])

    drawn = client.set_lasers(frame.id, [130, 120, 145, 120])
    assert (drawn.scale_hold, drawn.metres_per_px, drawn.area_m2) == ("unusual", None, None)
    assert density(client, volume_id) == pytest.approx(usual, rel=0.01)
    (note,) = (each for each in client.summary(volume_id).notes if "scale" in each)
    assert note.startswith("Frames that have no scale, because the scale is far")
    (held,) = client.scale_checks(volume_id).held
    assert (held.image_id, held.source, held.metres_per_px) == (frame.id, "drawn", 0.02)
    assert held.usual_metres_per_px == pytest.approx(0.005, rel=0.02)

    client.change_frames(volume_id, FrameChange(image_ids=[frame.id], scale_confirmed=True))
    assert client.frame(frame.id).area_m2 == pytest.approx(16 * AREA_M2)
    assert client.scale_checks(volume_id).held == []
    assert client.set_lasers(frame.id, [130, 120, 142, 120]).scale_hold == "unusual"


def test_of_two_scales_that_disagree_neither_is_trusted(client, volume_id):
    client.rule_on_lasers(volume_id, LaserRuling(decision="none"))
    first, second, third, *_ = (frame.id for frame in client.counts(volume_id))
    assert client.set_lasers(first, DOTS).area_m2 == pytest.approx(AREA_M2)
    client.set_lasers(second, [130, 120, 150, 120])
    assert holds(client, volume_id)[:3] == ["unusual", "unusual", None]
    assert density(client, volume_id) is None
    client.set_lasers(third, DOTS)
    assert holds(client, volume_id)[:3] == [None, "unusual", None]


def test_each_camera_has_its_usual_scale_whatever_the_source(client, tmp_path):
    folder = write_frames(tmp_path / "dive", 4)
    write_frames(folder, 3, size_hw=(100, 150), name="macro")
    write_frames(folder, 1, size_hw=(60, 80), name="small")
    volume_id = ingested(client, folder).id
    names = [image.filename for image in client.counts(volume_id)]
    rows = zip(names, [5, 6, 5000, 4, 0.5, 0.6, 5, 15], strict=True)
    table = "file,mm_per_px\n" + "".join(f"{name},{size}\n" for name, size in rows)
    client.import_file(volume_id, "scale.csv", table.encode())
    held = client.scale_checks(volume_id).held
    # The small camera has large pixels, but shows as much seabed as the others.
    assert [each.filename for each in held] == ["a02.jpg", "macro02.jpg"]


def test_heights_that_disagree_with_the_lasers_are_held_back(client, volume_id):
    frames = confirm_dots(client, volume_id)
    table = "file,distance_to_ground\n" + "".join(f"{frame.filename},2\n" for frame in frames)
    client.import_file(volume_id, "heights.csv", table.encode())
    client.set_lasers(frames[0].id, None)
    true_deg = 2 * math.degrees(math.atan(0.8 / 2))
    client.set_optics(volume_id, Optics(laser_spacing_m=SPACING_M, field_of_view_deg=true_deg))
    assert client.frame(frames[0].id).area_m2 == pytest.approx(AREA_M2)
    client.set_optics(volume_id, Optics(laser_spacing_m=SPACING_M, field_of_view_deg=60))
    assert holds(client, volume_id) == ["height_disagrees"] + [None] * 7


def test_the_command_line_shows_and_confirms(server, client, folder, tmp_path):
    def run(*arguments):
        return succeed("volume", *arguments, "--server", server.url, token=server.token)

    volume_id = ingested(client, folder).id
    client.set_optics(volume_id, Optics(laser_spacing_m=SPACING_M))
    shown = run("lasers", volume_id, "--out", tmp_path / "dots.png")
    assert "Dots were found in 8 of 8 frames" in shown.stderr
    assert Image.open(tmp_path / "dots.png").height > 1200
    assert holds(client, volume_id) == ["unconfirmed_dots"] * 8
    run("lasers", volume_id, "--confirm")
    odd = client.set_lasers(next(client.images(volume_id)).id, [130, 120, 145, 120])
    assert run("scales", volume_id).stdout.startswith(f"{odd.filename}\tdrawn\t20\t")
    run("scales", volume_id, "--confirm", odd.filename)
    assert all(frame.area_m2 for frame in client.counts(volume_id))


def test_a_spacing_in_the_wrong_unit_gives_no_density(client, volume_id):
    seen = client.scale_checks(volume_id).cameras[0].fingerprint
    for _ in ("a click", "its double"):
        client.rule_on_lasers(volume_id, LaserRuling(decision="confirm", fingerprint=seen))
    for slip in (SPACING_M / 100, SPACING_M * 100):
        client.set_optics(volume_id, Optics(laser_spacing_m=slip))
        assert set(holds(client, volume_id)) == {"unlikely_spacing"}
        assert density(client, volume_id) is None
    client.set_optics(volume_id, Optics(laser_spacing_m=SPACING_M))
    assert density(client, volume_id) == pytest.approx(2 / AREA_M2, rel=0.02)
