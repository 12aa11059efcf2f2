"""Black or transparent surround is not area."""

import numpy as np
import pytest
import pyvips
from PIL import Image

from benthoscope.api.frames import FrameRules
from benthoscope.synthetic import sediment
from support.scenes.frames import annotate_each, density, measured
from support.surveys import ingested


def seabed(height, width):
    return sediment(height, width, np.random.default_rng(width)).clip(0, 255).astype(np.uint8)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Images of 400 x 200 px, of which only the left quarter is seabed."""
    made = tmp_path_factory.mktemp("surround")
    on_black = np.pad(seabed(200, 100), ((0, 0), (0, 300), (0, 0)))
    Image.fromarray(on_black).save(made / "black.png")
    Image.fromarray(on_black[::-1]).save(made / "black.jpg", quality=75)
    alpha = np.where(on_black.any(axis=2), 255, 0).astype(np.uint8)
    for name, under in {"clear.png": seabed(200, 400), "clear.tif": 255 - on_black}.items():
        Image.fromarray(np.dstack([under, alpha])).save(made / name)
    return made


def with_metadata(client, folder, column, value):
    volume_id = ingested(client, folder).id
    client.set_frame_rules(volume_id, FrameRules(checks_overlap=False))
    table = f"file,{column}\n" + "".join(f"{path.name},{value}\n" for path in folder.iterdir())
    client.import_file(volume_id, "scale.csv", table.encode())
    annotate_each(client, volume_id)
    return volume_id


def areas(client, volume_id):
    return [frame.area_m2 for frame in client.counts(volume_id)]


def test_surround_and_zones_are_each_taken_off_once(client, http, folder):
    volume_id = with_metadata(client, folder, "mm_per_px", 10)
    assert areas(client, volume_id) == [None] * 4
    measured(client, volume_id)
    assert areas(client, volume_id) == pytest.approx([2.0] * 4, rel=0.005)
    assert density(client, volume_id) == pytest.approx(1.0, rel=0.005)

    for left, top, expected in [(0.25, 0, 2.0), (0.125, 0.5, 1.5), (0, 0.9, 1.4)]:
        zone = {"left": left, "top": top, "right": 1, "bottom": 1}
        http.post(f"/volumes/{volume_id}/zones", json=zone).raise_for_status()
        assert areas(client, volume_id) == pytest.approx([expected] * 4, rel=0.005)


def test_a_footprint_waits_until_she_says_whether_it_includes_the_surround(client, folder):
    volume_id = with_metadata(client, folder, "area", 8)
    assert {frame.scale_hold for frame in measured(client, volume_id)} == {"unclear_footprint"}
    assert density(client, volume_id) is None
    assert client.scale_checks(volume_id).unclear_footprints == 4
    for footprint, area_m2, metres_per_px in [("image", 2, 0.01), ("seabed", 8, 0.02)]:
        client.set_frame_rules(volume_id, FrameRules(footprint=footprint))
        for frame in client.counts(volume_id):
            expected = pytest.approx((area_m2, metres_per_px), rel=0.005)
            assert (frame.area_m2, frame.metres_per_px) == expected


@pytest.mark.long
def test_a_mosaic_has_the_area_of_its_strip_of_seabed(client, tmp_path):
    strip = pyvips.Image.new_from_array(seabed(1000, 1000)).replicate(1, 12).bandjoin(255)
    mosaic = strip.embed(100, 0, 13_000, 12_000).copy(interpretation="srgb")
    mosaic.tiffsave(str(tmp_path / "ortho.tif"), compression="deflate", tile=True)
    volume_id = with_metadata(client, tmp_path, "mm_per_px", 2)
    (frame,) = measured(client, volume_id)
    assert frame.area_m2 == pytest.approx(48, rel=0.01)
