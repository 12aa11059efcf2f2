"""A tilted camera gives true densities and sizes, or none."""

import csv
import io
import math
import zipfile

import numpy as np
import pytest
from PIL import Image
from pydantic import ValidationError

from benthoscope.api.frames import FrameChange, Optics
from benthoscope.api.geometry import Geometry
from benthoscope.api.perspective import CameraSetup
from benthoscope.errors import ForbiddenError, NotFoundError
from benthoscope.synthetic import oblique
from support.processes import succeed
from support.scenes.frames import confirm_dots, density, measured, write_frames
from support.surveys import ingested, verdict

TILT_DEG, FRAMES = 45, 14
LASERS = [[*place] for place in oblique.THREE_LASERS]
BY_DOTS = Optics(laser_spacing_m=oblique.LASER_SPACING_M, field_of_view_deg=60)
WAYS = {
    "height": CameraSetup(tilt_from="given", tilt_deg=TILT_DEG),
    "column": CameraSetup(tilt_from="given", tilt_deg=90, tilt_column="Pitch"),
    "lasers": CameraSetup(tilt_from="lasers", lasers=LASERS),
    "motion": CameraSetup(tilt_from="motion"),
}


@pytest.fixture(scope="module")
def dive(team, tmp_path_factory):
    folder, client = tmp_path_factory.mktemp("oblique"), team.client
    truth = oblique.write_oblique_transect(folder, TILT_DEG, FRAMES, oblique.THREE_LASERS)
    volume_id = ingested(client, folder).id
    measured(client, volume_id)
    confirm_dots(client, volume_id)
    client.import_file(volume_id, "animals.csv", truth.animals_csv(), searched="all")
    client.import_file(volume_id, "heights.csv", truth.heights_csv())
    pitches = "".join(f"{shot.filename},{TILT_DEG - 90}\n" for shot in truth.shots)
    client.import_file(volume_id, "pitch.csv", f"filename,pitch\n{pitches}".encode())
    return volume_id, truth


@pytest.fixture
def client(team, dive):
    team.client.set_optics(dive[0], BY_DOTS)
    team.client.set_camera(dive[0], CameraSetup())
    return team.client


@pytest.fixture(scope="module")
def region(team, dive):
    return next(team.client.annotations(dive[0]))


def bodies_of(truth, region):
    (shot,) = (each for each in truth.shots if each.filename == region.filename)
    whole = shot.bodies[((shot.bodies > 0) & (shot.bodies < (480, 360) * 2)).all(axis=1)]
    return whole[np.argsort(whole[:, 1])][[0, len(whole) // 2, -1]].tolist()


def outline(client, volume_id, region, body):
    x1, y1, x2, y2 = body
    middle = np.array([x1 + x2, y1 + y2]) / 2 + np.array([y2 - y1, x1 - x2]) / 20
    sliver = Geometry(shape="polygon", points=[x1, y1, x2, y2, *middle])
    client.submit([verdict("accept", image_id=region.image_id, geometry=sliver)])
    (outlined,) = (each for each in client.annotations(volume_id) if each.size)
    return outlined


def holds(client, volume_id):
    return {frame.scale_hold for frame in client.counts(volume_id)}


def report(client, volume_id, file_format):
    file = io.BytesIO()
    client.report_to(file, volume_id, file_format)
    return file


@pytest.mark.parametrize("way", WAYS)
def test_density_and_lengths_are_true_by_each_way(client, dive, region, way):
    volume_id, truth = dive
    if way == "height":
        client.set_optics(volume_id, Optics(field_of_view_deg=60))
    (camera,) = client.set_camera(volume_id, WAYS[way])
    assert (camera.problems, camera.tilt_deg) == ([], pytest.approx(TILT_DEG, abs=1.5))
    assert density(client, volume_id) == pytest.approx(truth.density, rel=0.05)
    for body in bodies_of(truth, region):
        metres = client.set_length(region.region_id, body).metres
        assert metres == pytest.approx(oblique.ANIMAL_LENGTH_M, rel=0.05)


def test_a_moved_strip_changes_the_area_but_not_the_density(client, dive):
    volume_id, truth = dive
    areas = []
    for share in (0.4, 0.9):
        client.set_camera(volume_id, WAYS["height"].model_copy(update={"near_share": share}))
        assert density(client, volume_id) == pytest.approx(truth.density, rel=0.05)
        areas.append(client.summary(volume_id).area_m2)
    assert areas[1] > 1.3 * areas[0]


def test_outlines_and_the_report_follow_the_perspective(client, dive, region):
    volume_id, truth = dive
    client.set_camera(volume_id, WAYS["motion"])
    body = bodies_of(truth, region)[-1]
    outlined = outline(client, volume_id, region, body)
    assert outlined.size.length_cm == pytest.approx(100 * oblique.ANIMAL_LENGTH_M, rel=0.05)
    client.set_length(outlined.region_id, body)
    with zipfile.ZipFile(report(client, volume_id, "csv")) as tables:
        rows = csv.DictReader(io.TextIOWrapper(tables.open("lengths.csv"), "utf-8-sig"))
        millimetres = [float(row["length_mm"]) for row in rows]
    assert (min(millimetres), max(millimetres)) == pytest.approx((120, 120), rel=0.05)
    page = report(client, volume_id, "html").getvalue().decode()
    assert "corrected for perspective" in page
    assert "looked straight down" not in page


def test_an_unknown_tilt_gives_no_number_until_she_rules_on_it(client, dive, region):
    volume_id, truth = dive
    ids = [image.id for image in client.images(volume_id)]
    client.change_frames(volume_id, FrameChange(image_ids=ids, scale_confirmed=True))
    assert (holds(client, volume_id), density(client, volume_id)) == ({"oblique"}, None)
    assert client.set_length(region.region_id, bodies_of(truth, region)[0]).metres is None
    assert any("at an angle" in note for note in client.summary(volume_id).notes)

    client.set_camera(volume_id, CameraSetup(tilt_from="flat"))
    assert density(client, volume_id) > 1.2 * truth.density
    assert any("looks straight down" in note for note in client.summary(volume_id).notes)

    wrong = CameraSetup(tilt_from="given", tilt_deg=30)
    (camera,) = client.set_camera(volume_id, wrong)
    assert (camera.disagreeing_frames, holds(client, volume_id)) == (FRAMES, {"tilt_disagrees"})
    client.set_camera(volume_id, wrong.model_copy(update={"overrules_motion": True}))
    assert holds(client, volume_id) == {None}


@pytest.mark.parametrize(
    ("optics", "setup", "problem"),
    [
        (Optics(laser_spacing_m=0.3), WAYS["motion"], "Give the field of view"),
        (BY_DOTS, CameraSetup(tilt_from="given", tilt_column="roll"), 'in the column "roll"'),
        (BY_DOTS, CameraSetup(tilt_from="lasers", lasers=[*LASERS, [0.2, 0.2]]), "fit the layout"),
        (Optics(laser_spacing_m=0.2, field_of_view_deg=60), WAYS["lasers"], "are 30 cm apart"),
    ],
)
def test_what_is_missing_is_asked_for_and_never_guessed(client, dive, optics, setup, problem):
    client.set_optics(dive[0], optics)
    (camera,) = client.set_camera(dive[0], setup)
    assert problem in camera.problems[0]
    assert (camera.held_frames, density(client, dive[0])) == (FRAMES, None)


def test_a_level_camera_that_rolls_and_rises_keeps_its_scale(client, tmp_path):
    oblique.write_oblique_transect(tmp_path, 0, 12)
    volume_id = ingested(client, tmp_path).id
    client.set_optics(volume_id, BY_DOTS)
    measured(client, volume_id)
    assert {(f.scale_hold, f.perspective) for f in confirm_dots(client, volume_id)} == {
        (None, None)
    }
    assert client.cameras(volume_id)[0].motion_tilt_deg < 3


def test_she_is_asked_where_the_motion_cannot_rule_out_a_tilt(client, tmp_path):
    oblique.write_oblique_transect(tmp_path, 0, 12)
    # Boulders stretch each step's motion by another amount.
    margins = 0, 5, 19, 19, 7, 0, 11, 26, 18, 2, 12, 8
    for path, margin in zip(sorted(tmp_path.iterdir()), margins, strict=True):
        stretched = Image.open(path).resize((480, 360), box=(0, margin, 480, 360 - margin))
        stretched.save(path, quality=92)
    volume_id = ingested(client, tmp_path).id
    client.set_optics(volume_id, BY_DOTS)
    measured(client, volume_id)
    assert {frame.scale_hold for frame in confirm_dots(client, volume_id)} == {"oblique"}
    assert "scatters too widely" in client.cameras(volume_id)[0].problems[0]
    client.set_camera(volume_id, CameraSetup(tilt_from="flat"))
    assert holds(client, volume_id) == {None}


def test_areas_and_sizes_follow_a_slight_tilt_though_nothing_is_said(client, tmp_path):
    # The lasers are off the centre, where the scale is another.
    truth = oblique.write_oblique_transect(tmp_path, 14, 12, [(-0.15, -0.25), (0.15, -0.25)])
    volume_id = ingested(client, tmp_path).id
    client.set_optics(volume_id, Optics(laser_spacing_m=0.3))
    measured(client, volume_id)
    confirm_dots(client, volume_id)
    client.import_file(volume_id, "animals.csv", truth.animals_csv(), searched="all")
    client.import_file(volume_id, "heights.csv", truth.heights_csv())
    region = next(client.annotations(volume_id))
    bodies, true_m = bodies_of(truth, region), oblique.ANIMAL_LENGTH_M
    # Another lens would change the area by several percent.
    assert "Give the field of view" in client.cameras(volume_id)[0].problems[0]
    assert (holds(client, volume_id), density(client, volume_id)) == ({"oblique"}, None)
    assert client.set_length(region.region_id, bodies[0]).metres is None
    for optics in (Optics(field_of_view_deg=60), BY_DOTS):
        client.set_optics(volume_id, optics)
        metres = [client.set_length(region.region_id, body).metres for body in bodies]
        assert metres == pytest.approx([true_m] * 3, rel=0.015)
        assert density(client, volume_id) == pytest.approx(truth.density, rel=0.045)
    assert outline(client, volume_id, region, bodies[0]).size.length_cm == pytest.approx(
        100 * true_m, rel=0.015
    )
    assert any("allow for a slight tilt" in note for note in client.summary(volume_id).notes)
    page = report(client, volume_id, "html").getvalue().decode()
    assert "allow for a slight tilt" in page
    assert "taken as even" not in page

    footprints = "".join(f"{shot.filename},3\n" for shot in truth.shots)
    client.import_file(volume_id, "areas.csv", f"filename,area\n{footprints}".encode())
    assert client.frame(region.image_id).whole_area_m2 == pytest.approx(3)


def test_a_very_slight_tilt_needs_no_field_of_view(client, tmp_path):
    oblique.write_oblique_transect(tmp_path, 8, 12)
    volume_id = ingested(client, tmp_path).id
    client.set_optics(volume_id, Optics(laser_spacing_m=0.3))
    measured(client, volume_id)
    frame = confirm_dots(client, volume_id)[0]
    assert (frame.to_metres is None, frame.scale_hold) == (False, None)
    for view_deg, error in [(60, 0.001), (40, 0.02), (110, 0.02)]:
        client.set_optics(volume_id, Optics(laser_spacing_m=0.3, field_of_view_deg=view_deg))
        assert frame.whole_area_m2 == pytest.approx(client.frame(frame.id).whole_area_m2, rel=error)


def test_one_height_or_width_serves_a_whole_camera_or_folder(server, team, client, tmp_path):
    def widths_m():
        return [
            (round(320 * f.metres_per_px, 6), f.scale_source) if f.metres_per_px else None
            for f in client.counts(volume_id)
        ]

    for seed, name in enumerate("ab"):
        write_frames(tmp_path / name, 2, name=name, seed=seed)
    volume_id = ingested(client, tmp_path).id
    measured(client, volume_id)
    (camera,) = client.set_camera(volume_id, CameraSetup(height_m=1))
    assert (camera.folders, widths_m()) == (["a", "b"], [None] * 4)
    assert "field of view" in camera.problems[0]

    where = {"token": server.token, "project": str(team.project.id)}
    options = "--field-of-view", 90, "--view-width", 1.6, "--within", "b", "--server", server.url
    assert (
        "In b, the view is 1.6 m wide"
        in succeed("volume", "camera", volume_id, *options, **where).stderr
    )
    client.import_file(volume_id, "heights.csv", b"filename,distance_to_ground\na/a01.jpg,1.1\n")
    assert widths_m() == [(2, "height"), (2.2, "height"), (1.6, "given"), (1.6, "given")]
    assert [*client.counts(volume_id)][-1].area_m2 == pytest.approx(1.6 * 1.2)
    assert "a width of the view" in report(client, volume_id, "html").getvalue().decode()
    with pytest.raises(NotFoundError, match='subfolder "c"'):
        client.set_camera(volume_id, CameraSetup(within={"c": {"height_m": 1}}))


def test_bad_setups_are_refused(server, team, client, dive):
    for fields, reason in [
        ({"tilt_from": "given"}, "Give the tilt"),
        ({"tilt_from": "given", "tilt_deg": 85}, "80° from straight down"),
        ({"tilt_from": "lasers", "lasers": [[0, 0], [0.1, 0.1], [0.2, 0.2]]}, "on a line"),
        ({"height_m": math.nan}, "finite"),
        ({"height_m": 1, "view_width_m": 1}, "either"),
    ]:
        with pytest.raises(ValidationError, match=reason):
            CameraSetup(**fields)
    with pytest.raises(NotFoundError, match="of the size 9x9"):
        client.set_camera(dive[0], WAYS["motion"], "9x9")
    with type(client)(server.url, server.token, team.project.id) as program:
        program.act_as("script")
        with pytest.raises(ForbiddenError):
            program.set_camera(dive[0], CameraSetup(tilt_from="flat"))


def test_the_command_line_asks_for_the_geometry_and_takes_it(server, team, client, dive):
    def run(*arguments):
        where = {"token": server.token, "project": str(team.project.id)}
        return succeed("volume", *arguments, "--server", server.url, **where).stderr

    volume_id, truth = dive
    client.set_optics(volume_id, Optics())
    assert f"volume camera {volume_id}" in run("scales", volume_id)
    places = [part for right, up in LASERS for part in ("--laser", f"{right},{up}")]
    said = run("camera", volume_id, *places, "--field-of-view", 60, "--laser-spacing", 0.3)
    assert "by the lasers" in said
    assert density(client, volume_id) == pytest.approx(truth.density, rel=0.05)


def test_an_archive_carries_the_tilt(client, tmp_path):
    volume_id = ingested(client, write_frames(tmp_path, 2)).id
    client.set_optics(volume_id, BY_DOTS)
    client.set_camera(volume_id, CameraSetup(tilt_from="given", tilt_deg=30, height_m=2))
    archive = io.BytesIO()
    client.archive_to(archive)
    client.delete_volume(volume_id)
    (restored,) = client.restore(archive.getvalue()).volume_ids
    assert {(f.perspective.tilt_deg, f.perspective.height_m) for f in client.counts(restored)} == {
        (30, 2)
    }


def test_frames_without_measured_perspective_are_measured_again_for_the_motion(client, tmp_path):
    volume_id = ingested(client, write_frames(tmp_path, 2)).id
    client.set_optics(volume_id, BY_DOTS)
    for unmeasured in (2, 0):
        measured(client, volume_id)
        (camera,) = client.set_camera(volume_id, WAYS["motion"])
        assert client.summary(volume_id).frames.unmeasured == unmeasured
        assert "overlapping frames" in camera.problems[0]
