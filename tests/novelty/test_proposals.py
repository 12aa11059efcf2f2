"""Stage I on scenes that are made to trip it."""

import cv2
import numpy as np
import pytest

from benthoscope import synthetic
from benthoscope.api.jobs import NewJob
from benthoscope.errors import ConflictError
from benthoscope.formats.marks import Mark
from benthoscope.images.decoding import encode_jpeg
from support.surveys import figures, places, proposals, proposed, truth_of

SIZE = (400, 560)


def shoot(folder, scene, animals, name, rng):
    scene = scene.copy()
    for animal in animals:
        synthetic.draw_animal(scene, animal, np.random.default_rng(0))
    (folder / name).write_bytes(encode_jpeg(synthetic.photograph(scene, f"12:00 {name}", rng)))


def test_animals_come_before_lasers_text_and_vignetting(client, survey):
    regions, truth = proposals(client, proposed(client, survey / "images")), truth_of(survey)
    animals = sum(map(len, truth.values()))
    assert figures(regions, truth).recall >= 0.95
    assert figures(regions[: animals * 3 // 4], truth).precision >= 0.9


def test_a_vehicle_part_in_some_frames_does_not_come_first(client, tmp_path):
    rng, truth = np.random.default_rng(3), {}
    for index in range(12):
        name, scene = f"{index}.jpg", synthetic.sediment(*SIZE, rng)
        truth[name] = synthetic.place_animals(name, (280, 560), 3, rng)
        if index % 3 == 0:
            x = int(rng.integers(60, 500))
            cv2.line(scene, (x, 400), (x + 20, 345), (20, 20, 25), 30)
            cv2.circle(scene, (x + 20, 345), 8, (250, 240, 200), cv2.FILLED)
        shoot(tmp_path, scene, truth[name], name, rng)
    assert figures(proposals(client, proposed(client, tmp_path))[:20], truth).precision >= 0.95


@pytest.mark.parametrize("frames", [1, 3, 16])
def test_a_fixed_camera_keeps_animals_that_never_move(client, tmp_path, frames):
    rng = np.random.default_rng(4)
    scene, animals = synthetic.sediment(*SIZE, rng), synthetic.place_animals("", SIZE, 4, rng)
    truth = {f"{index}.jpg": animals for index in range(frames)}
    for name in truth:
        shoot(tmp_path, scene, animals, name, rng)
    assert figures(proposals(client, proposed(client, tmp_path))[: 6 * frames], truth).recall == 1


def test_small_red_animals_are_not_taken_for_lasers(client, tmp_path):
    rng, truth = np.random.default_rng(5), {}
    for index in range(6):
        name, scene = f"{index}.jpg", synthetic.sediment(*SIZE, rng)
        x, y = int(rng.integers(60, 500)), int(rng.integers(60, 150))
        cv2.circle(scene, (x, y), 11, (215, 80, 60), cv2.FILLED)
        truth[name] = [Mark(name, x, y, 11)]
        shoot(tmp_path, scene, [], name, rng)
    assert figures(proposals(client, proposed(client, tmp_path))[:6], truth).recall == 1


@pytest.mark.long
def test_a_30_px_animal_is_found_in_27_megapixels(client, tmp_path):
    rng = np.random.default_rng(6)
    animals = [Mark("still.jpg", 4100, 1410, 15, label=synthetic.LABELS[0])]
    shoot(tmp_path, synthetic.sediment(4872, 5568, rng), animals, "still.jpg", rng)
    regions = proposals(client, proposed(client, tmp_path))
    assert figures(regions[:5], {"still.jpg": animals}).recall == 1
    assert len(regions) > 500


def test_radii_fit_the_animals_and_keep_to_the_size_range(client, tmp_path):
    rng = np.random.default_rng(7)
    animals = [Mark("a.jpg", 150, 200, 16, label=synthetic.LABELS[0]), Mark("a.jpg", 620, 560, 110)]
    shoot(tmp_path, synthetic.sediment(900, 1000, rng), animals, "a.jpg", rng)
    assert (
        figures(proposals(client, proposed(client, tmp_path))[:6], {"a.jpg": animals}).recall == 1
    )
    large = proposals(client, proposed(client, tmp_path, min_size_px=150, max_size_px=300))
    assert all(75 <= region.r <= 150 for region in large)
    assert figures(large[:1], {"a.jpg": animals[1:]}).recall == 1


def test_black_tiny_and_odd_sized_images_do_not_stop_a_job(client, tmp_path):
    rng = np.random.default_rng(8)
    for name, size in {"dot.png": (1, 1), "strip.png": (3, 901), "odd.png": (203, 77)}.items():
        cv2.imwrite(str(tmp_path / name), synthetic.sediment(*size, rng).astype(np.uint8))
    cv2.imwrite(str(tmp_path / "black.png"), np.zeros((200, 300), np.uint8))
    job = proposed(client, tmp_path)
    assert (job.proposed_images, client.volume(job.volume_id).skipped_count) == (4, 0)
    assert "black.png" not in {region.filename for region in proposals(client, job)}


def test_a_subset_is_extended_without_touching_what_was_there(client, small_survey):
    job = proposed(client, small_survey / "images", subset_size=2)
    before = proposals(client, job)
    assert len({region.filename for region in before}) == job.proposed_images == 2
    client.wait(client.extend(job.id, 100).task.id)
    after = proposals(client, job)
    assert len({region.filename for region in after}) == 5
    assert set(places(before)) < set(places(after))
    with pytest.raises(ConflictError, match="every image"):
        client.extend(job.id, 1)


def test_a_second_job_finds_the_same_regions_not_new_ones(client, small_survey):
    first = proposed(client, small_survey / "images")
    second = client.create_job(NewJob(volume_id=first.volume_id))
    client.wait(second.task.id)
    assert [r.id for r in proposals(client, second)] == [r.id for r in proposals(client, first)]
