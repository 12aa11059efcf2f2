"""Scale, overlap, exclusion and lengths, through the API."""

import shutil

import pytest

from benthoscope.api.frames import FrameChange, Optics, ScaleSource
from benthoscope.api.jobs import NewJob
from benthoscope.errors import ConflictError, InvalidInputError, NotFoundError
from benthoscope.synthetic import LASER_SPACING_M, write_transects
from benthoscope.synthetic.transects import FIELD_OF_VIEW_DEG
from support.scenes.frames import confirm_dots, measured
from support.surveys import ingested

SIZE = 320, 448
OPTICS = Optics(laser_spacing_m=LASER_SPACING_M, field_of_view_deg=FIELD_OF_VIEW_DEG)


def annotated(client, folder):
    volume = ingested(client, folder / "images")
    client.import_file(volume.id, "truth.json", (folder / "truth.json").read_bytes())
    return volume.id


@pytest.fixture
def short(tmp_path):
    """Three transects of four frames, of which each overlaps the next."""
    return write_transects(tmp_path, 12, SIZE, steps=(0.42, 0.42))


@pytest.mark.long
def test_the_density_of_a_track_with_overlap_is_within_five_percent(client, tmp_path):
    # The camera lingers where there are more animals, as pilots do.
    generated = write_transects(tmp_path, 96, SIZE, steps=(0.55, 0.22), animals=12)
    volume_id = annotated(client, tmp_path)
    client.set_optics(volume_id, OPTICS)
    assert client.summary(volume_id).all.found_density is None
    measured(client, volume_id)
    frames, summary = confirm_dots(client, volume_id), client.summary(volume_id)

    assert summary.all.found_density == pytest.approx(generated.density, rel=0.05)
    annotations = sum(frame.annotations for frame in frames)
    assert summary.all.found <= generated.animals < annotations / 1.5
    naive = annotations / sum(frame.whole_area_m2 for frame in frames)
    assert naive > 1.1 * generated.density
    assert [each.name for each in summary.transects] == [f"transect-{n}" for n in (1, 2, 3)]
    assert sum(frame.scale_source == ScaleSource.LASERS for frame in frames) > 0.97 * len(frames)
    errors = sorted(
        abs(frame.metres_per_px / shot.metres_per_px - 1)
        for frame, shot in zip(frames, generated.shots, strict=True)
    )
    # The edge of a pale animal hides a part of a dot, which moves its centre by up to two pixels.
    assert errors[-10] < 0.015
    assert errors[-1] < 0.045
    for frame in frames:
        assert None not in (frame.taken_at, frame.latitude, frame.longitude, frame.depth_m)


def test_an_excluded_frame_frees_its_neighbour_and_is_not_trained_on(client, short, tmp_path):
    volume_id = annotated(client, tmp_path)
    first, second, third, *rest = measured(client, volume_id)
    assert (second.overlaps_id, third.overlaps_id) == (first.id, second.id)
    client.change_frames(volume_id, FrameChange(image_ids=[first.id], unusable=True))
    shares = [client.frame(frame.id).owned_share for frame in (first, second, third)]
    assert shares == [0, 1, pytest.approx(third.owned_share, abs=0.05)]

    ids = [frame.id for frame in (second, third, *rest)]
    client.change_frames(volume_id, FrameChange(image_ids=ids, unusable=True))
    with pytest.raises(ConflictError, match="no accepted samples"):
        client.create_job(NewJob(volume_id=volume_id, start="annotations"))
    other = client.create_volume("other").id
    with pytest.raises(NotFoundError):
        client.change_frames(other, FrameChange(image_ids=ids, unusable=False))


def test_a_changed_track_is_measured_again_where_it_changed(client, short, tmp_path):
    late = tmp_path / "images" / short.shots[1].filename
    shutil.move(late, tmp_path / "late.jpg")
    volume_id = ingested(client, tmp_path / "images").id
    assert all(frame.is_measured for frame in measured(client, volume_id))
    shutil.move(tmp_path / "late.jpg", late)
    client.wait(client.add_folder(volume_id).id)
    waiting = [n for n, frame in enumerate(client.counts(volume_id)) if not frame.is_measured]
    assert waiting == [1, 2, 3, 4]

    shutil.move(late, tmp_path / "late.jpg")
    frames = measured(client, volume_id)
    assert [n for n, frame in enumerate(frames) if not frame.is_measured] == [1]
    assert (frames[1].overlaps_id, frames[2].overlaps_id) == (None, frames[0].id)
    assert "frame-0002.jpg could not be read" in client.volume(volume_id).task.notes[0]
    shutil.move(tmp_path / "late.jpg", late)
    back = measured(client, volume_id)[1]
    assert (back.is_measured, back.overlaps_id) == (True, frames[0].id)

    table = f"filename,station\n{frames[5].filename},St 10\n{frames[9].filename},St 9\n"
    client.import_file(volume_id, "stations.csv", table.encode())
    moved = [(frame.transect, frame.is_measured) for frame in client.counts(volume_id)]
    assert moved[:2] == [("St 9", False), ("St 10", False)]


def test_measuring_is_cancelled_and_taken_up_again(client, short, tmp_path):
    volume_id = ingested(client, tmp_path / "images").id
    task = client.measure(volume_id)
    client.cancel(task.id)
    client.wait(client.retry(task.id).id)
    assert all(frame.is_measured for frame in client.counts(volume_id))


def test_the_sources_of_scale_in_their_order(client, http, short, tmp_path):
    volume_id, shot = annotated(client, tmp_path), short.shots[0]
    image_id = next(client.counts(volume_id)).id
    region = next(a for a in client.annotations(volume_id) if a.image_id == image_id)

    def scale():
        frame = client.frame(image_id)
        return frame.scale_source, frame.metres_per_px

    true = pytest.approx(shot.metres_per_px, rel=0.01)
    assert scale() == (None, None)
    assert client.set_length(region.region_id, [0, 0, 30, 40]).metres is None
    client.set_optics(volume_id, OPTICS)
    assert scale() == (ScaleSource.HEIGHT, true)
    assert client.frame(image_id).area_m2 is None  # its surround is not known yet
    measured(client, volume_id)
    assert scale() == (ScaleSource.HEIGHT, true)
    confirm_dots(client, volume_id)
    assert scale() == (ScaleSource.LASERS, true)
    assert client.set_lasers(image_id, None).scale_source == ScaleSource.HEIGHT
    assert http.delete(f"/images/{image_id}/lasers").json()["scale_source"] == "lasers"
    client.import_file(volume_id, "scale.csv", f"file,mm_per_px\n{shot.filename},4".encode())
    assert scale() == (ScaleSource.METADATA, 0.004)
    assert client.set_lasers(image_id, [10, 10, 110, 10]).area_m2 == pytest.approx(0.64 * 0.896)

    client.set_length(region.region_id, [0, 0, 60, 80])
    (length,) = http.get(f"/images/{image_id}/lengths").json()["items"]
    assert length["metres"] == pytest.approx(0.2)
    http.delete(f"/regions/{region.region_id}/length")
    assert http.get(f"/images/{image_id}/lengths").json()["items"] == []
    for line in ([5, 5, 5, 5], [0, 0, 10, 400], [-1, 0, 10, 10]):
        with pytest.raises(InvalidInputError):
            client.set_lasers(image_id, line)
        with pytest.raises(InvalidInputError):
            client.set_length(region.region_id, line)
