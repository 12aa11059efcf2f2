"""How well sightings are linked into tracks.

`survey` links the true boxes of real, overlapping stills. `film` moves a camera over images laid
edge to edge, and runs `benthoscope detect` on that film. `growth` times the linking alone.
A SET holds images/, whose names are in the order of the path, and truth.json (COCO).
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from measure import Run, benthoscope, watching_memory

from benthoscope.api.client import Client
from benthoscope.arrays import Ints, Pixels
from benthoscope.ecology import overlap
from benthoscope.formats.files import read_marks
from benthoscope.formats.marks import Mark
from benthoscope.geometry.circles import as_array, match_greedily
from benthoscope.geometry.homographies import carry_circles
from benthoscope.images.decoding import decode
from benthoscope.synthetic.films import HALTING, Film, Flight, Leg, strip_of
from benthoscope.tracking.linking import link
from benthoscope.tracking.records import Frame, Sightings
from benthoscope_cli.local.embedded import Start, embedded_services
from benthoscope_cli.local.settings import local_settings

# The second reversal goes back by two frame heights, so that animals leave the view and return.
LEGS = *HALTING, Leg(6, 1), Leg(4, -1), Leg(5, 1)
METRES_PER_PX = 0.002
SAMPLED, PATCH_PX, PATCHES_A_TRACK, SHEET_ROWS, SHEET_COLUMNS = 100, 128, 4, 9, 3


def measured_frames(paths: list[Path]) -> list[Frame]:
    finder, frames = overlap.MotionFinder(), []
    for index, path in enumerate(paths):
        pixels = decode(path.read_bytes())
        size = pixels.shape[1], pixels.shape[0]
        motions = finder.motions_to(index, overlap.features_of(pixels))
        links = [(key, each.in_pixels(frames[key].size, size)) for key, each in motions.items()]
        frames.append(Frame(index, size, links))
    return frames


def landings(frames: list[Frame], boxes: Sightings) -> Ints:
    """Return the pairs of boxes of which a link carries the first onto the second."""
    pairs = []
    for frame in frames:
        after = np.flatnonzero(boxes.frames == frame.key)
        for key, matrix in frame.links:
            before = np.flatnonzero(boxes.frames == key)
            carried = carry_circles(matrix, boxes.circles[before])
            inside = ((carried[:, :2] > 0) & (carried[:, :2] < frame.size)).all(axis=1)
            hits = match_greedily(carried[inside], boxes.circles[after])
            pairs += zip(before[inside][hits >= 0], after[hits[hits >= 0]], strict=True)
    return np.reshape(pairs, (-1, 2))


def report_survey(folder: Path, sheets: Path | None) -> None:
    paths = sorted((folder / "images").iterdir())
    truth = read_marks(folder / "truth.json").by_image()
    marks = [truth.get(path.name, []) for path in paths]
    keys = np.repeat(np.arange(len(paths)), [len(own) for own in marks])
    boxes = Sightings(keys, np.vstack([as_array(own) for own in marks]), np.ones(len(keys)))
    frames = measured_frames(paths)
    numbers = link(frames, boxes).numbers
    before, after = numbers[landings(frames, boxes)].T
    print(
        f"{folder}: {len(keys)} boxes form {len({*numbers})} tracks. Of {len(before)} that land on "
        f"a box, {(before == after).sum()} ({(before == after).mean():.1%}) share its track."
    )
    if sheets:
        write_sheets(paths, boxes, numbers, sheets)


def write_sheets(paths: list[Path], boxes: Sightings, numbers: Ints, folder: Path) -> None:
    """Show random tracks of several sightings, each with its first and last among them."""
    several = np.flatnonzero(np.bincount(numbers) > 1)
    strips = []
    for count, number in enumerate(np.random.default_rng(0).permutation(several)[:SAMPLED], 1):
        members = np.flatnonzero(numbers == number)
        shown = np.unique(np.linspace(0, len(members) - 1, PATCHES_A_TRACK).round().astype(int))
        strip = np.hstack([patch_of(paths, boxes, member) for member in members[shown]])
        cv2.putText(strip, str(count), (2, 14), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (255, 255, 0))
        spare = PATCHES_A_TRACK * PATCH_PX - strip.shape[1]
        strips.append(np.pad(strip, ((0, 4), (0, spare + 12), (0, 0))))
    folder.mkdir(parents=True, exist_ok=True)
    a_sheet = SHEET_ROWS * SHEET_COLUMNS
    strips += [np.zeros_like(strips[0])] * (-len(strips) % a_sheet)
    for page, own in enumerate(np.split(np.array(strips), len(strips) // a_sheet), 1):
        sheet = np.vstack([np.hstack(row) for row in np.split(own, SHEET_ROWS)])
        cv2.imwrite(str(folder / f"{page}.png"), sheet[..., ::-1])


def patch_of(paths: list[Path], boxes: Sightings, index: int) -> Pixels:
    """Return a sighting in high contrast, with the surroundings that tell it from others."""
    x, y, r = boxes.circles[index]
    zoom, middle = PATCH_PX / (8 * r), PATCH_PX // 2
    matrix = np.array([[zoom, 0, middle - zoom * x], [0, zoom, middle - zoom * y]])
    pixels = decode(paths[boxes.frames[index]].read_bytes())
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).astype(np.float32)
    grey = cv2.GaussianBlur(grey, (0, 0), 1) - cv2.blur(grey, (round(4 * r),) * 2)
    detail = cv2.warpAffine(grey, matrix, (PATCH_PX, PATCH_PX))
    contrast = np.median(abs(detail[detail != 0]))  # a laser dot would swamp the mean
    patch = np.dstack([np.clip(140 + 14 * detail / contrast, 0, 255).astype(np.uint8)] * 3)
    return cv2.circle(patch, (middle, middle), round(1.3 * zoom * r), (255, 255, 0))


def film_of(folder: Path, images: int | None, seed: int) -> Film:
    """Return a flight at about the images' own scale, which the detector was trained at."""
    paths = sorted((folder / "images").iterdir())[:images]
    truth = read_marks(folder / "truth.json").by_image()
    pixels = [decode(path.read_bytes()) for path in paths]
    height, width = (round(0.85 * side / 16) * 16 for side in pixels[0].shape[:2])
    strip = strip_of(pixels, [truth.get(path.name, []) for path in paths])
    return Film(strip, Flight((height, width), 10, speed=0.5, legs=LEGS, seed=seed))


def search(film: Film, model: Path, work: Path) -> tuple[dict[float, list[Mark]], float]:
    """Return the candidates by their frame's time, and the swept area in the strip's pixels."""
    film.write(work / "film" / "dive.mp4")
    settings = local_settings(work / "data", 0, [work])
    with embedded_services(settings, Start.AT_ONCE) as (url, token), Client(url, token) as client:
        options = "--model", model, "--out", work / "found.csv", "--server", url
        benthoscope(
            "detect", work / "film", *options, env=os.environ | {"BENTHOSCOPE_TOKEN": token}
        )
        [volume] = client.volumes()
        times = {image.filename: image.video_time_s for image in client.images(volume.id)}
        rows = ["filename,metres_per_px"]
        for name, seconds in times.items():
            zoom = np.sqrt(np.linalg.det(film.matrix(seconds)))
            rows.append(f"{name},{METRES_PER_PX / zoom}")
        client.import_file(volume.id, "scales.csv", "\n".join(rows).encode())
        area_m2 = client.summary(volume.id).area_m2
    found = read_marks(work / "found.csv").by_image()
    return {
        seconds: found.get(name, []) for name, seconds in times.items()
    }, area_m2 / METRES_PER_PX**2


def report_film(folder: Path, model: Path, images: int | None, seed: int) -> None:
    film = film_of(folder, images, seed)
    with tempfile.TemporaryDirectory() as work:
        found, area = search(film, model, Path(work))
    truth, pairs = as_array(film.strip.marks), set()
    for seconds, marks in found.items():
        marks.sort(key=lambda mark: -mark.score)
        hits = match_greedily(as_array(marks), carry_circles(film.matrix(seconds), truth))
        for index in np.flatnonzero(hits >= 0):
            # A lone sighting is read without a track, and is a track of its own.
            pairs.add((hits[index], marks[index].track or (seconds, index)))
    animals, tracks = (len({*values}) for values in zip(*pairs, strict=True))
    print(
        f"{folder}: {film.times[-1]:.0f} s, {len(found)} frames, "
        f"{sum(map(len, found.values()))} candidates. {animals} animals were detected, in {tracks} "
        f"tracks ({tracks / animals - 1:+.1%}), with {len(pairs) - animals} splits and "
        f"{len(pairs) - tracks} joins. The area is off by {area / film.swept_area() - 1:+.1%}."
    )


def report_growth(count: int, a_frame: int, step_px: int) -> None:
    """Link 1080p frames, in which a fifth of the sightings are specks that are seen only once."""
    rng, size = np.random.default_rng(0), (1920, 1080)
    length = size[1] + count * step_px
    animals = rng.uniform(0, (size[0], length), (round(0.8 * a_frame * length / size[1]), 2))
    places = []
    for key in range(count):
        carried = animals - (0, key * step_px)
        seen = carried[(carried[:, 1] > 0) & (carried[:, 1] < size[1])]
        specks = rng.uniform(0, size, (a_frame // 5, 2))
        places.append(np.vstack([seen + rng.normal(0, 2, seen.shape), specks]))
    matrix = np.array([[1, 0, 0], [0, 1, -step_px], [0, 0, 1]], float)
    frames = [Frame(key, size, [(key - 1, matrix)], float(key)) for key in range(count)]
    keys = np.repeat(np.arange(count), [len(own) for own in places])
    circles = np.column_stack([np.vstack(places), rng.uniform(9, 12, len(keys))])
    sightings = Sightings(keys, circles, rng.uniform(0.2, 1, len(keys)))
    run, started = Run(), time.process_time()
    with watching_memory(os.getpid(), run):
        link(frames, sightings)
    print(
        f"{count} frames {step_px} px apart, {len(keys)} sightings: "
        f"{time.process_time() - started:.1f} s, {run.peak_gb:.2f} GB"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    kinds = parser.add_subparsers(dest="kind", required=True)
    survey = kinds.add_parser("survey")
    survey.add_argument("set", type=Path, metavar="SET")
    survey.add_argument("--sheets", type=Path, help="A folder for contact sheets of tracks.")
    film = kinds.add_parser("film")
    film.add_argument("set", type=Path, metavar="SET")
    film.add_argument("--model", type=Path, required=True, help="Trained on other images.")
    film.add_argument("--images", type=int, help="Use only the first so many.")
    film.add_argument("--seed", type=int, default=0)
    growth = kinds.add_parser("growth")
    growth.add_argument("--frames", type=int, default=3600)
    growth.add_argument("--sightings", type=int, default=30, help="In each frame.")
    growth.add_argument("--step", type=int, default=360, help="In pixels. 0 is a halt.")
    arguments = parser.parse_args()
    if arguments.kind == "survey":
        report_survey(arguments.set, arguments.sheets)
    elif arguments.kind == "film":
        report_film(arguments.set, arguments.model, arguments.images, arguments.seed)
    else:
        report_growth(arguments.frames, arguments.sightings, arguments.step)


if __name__ == "__main__":
    main()
