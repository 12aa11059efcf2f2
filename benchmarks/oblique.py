"""Density and lengths on generated oblique transects, and what real surveys' motion shows.

Everything goes through a gateway. A SURVEY holds images/, whose names are in the order of the path.
With --seabed, a survey's images are laid edge to edge in place of generated mud.
"""

import argparse
import math
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benthoscope.api.client import Client
from benthoscope.api.exchange import Searched
from benthoscope.api.frames import LaserDecision, LaserRuling, Optics
from benthoscope.api.perspective import CameraSetup, TiltSource
from benthoscope.arrays import Pixels
from benthoscope.images.decoding import decode
from benthoscope.synthetic import oblique
from benthoscope.synthetic.films import strip_of
from benthoscope_cli.gateways import connect

LENGTHS = 30
SEABED_IMAGES = 10


def measured(client: Client, folder: Path) -> int:
    volume = client.create_volume(folder.name, folder)
    assert volume.task
    client.wait(volume.task.id)
    client.wait(client.measure(volume.id).id)
    return volume.id


def draw_lengths(
    client: Client, volume_id: int, truth: oblique.ObliqueTransect
) -> dict[int, list[float]]:
    """Return the bodies of some animals from all over the frames, by region id."""
    shots, lines = {shot.filename: shot for shot in truth.shots}, {}
    annotations = [*client.annotations(volume_id)]
    for index in np.random.default_rng(0).permutation(len(annotations)):
        each = annotations[index]
        shot = shots[each.filename]
        body = shot.bodies[np.hypot(*(shot.centres - (each.x, each.y)).T).argmin()]
        if (body > 0).all() and (body < (480, 360, 480, 360)).all():
            lines[each.region_id] = body.tolist()
        if len(lines) == LENGTHS:
            break
    return lines


def routes(
    client: Client,
    folder: Path,
    tilt_deg: float,
    arguments: argparse.Namespace,
    seabed: Pixels | None,
) -> Iterator[str]:
    lasers = oblique.THREE_LASERS if arguments.lasers == 3 else oblique.FOUR_LASERS
    truth = oblique.write_oblique_transect(folder, tilt_deg, arguments.frames, lasers, seabed)
    volume_id = measured(client, folder)
    client.import_file(volume_id, "animals.csv", truth.animals_csv(), searched=Searched.ALL)
    client.rule_on_lasers(volume_id, LaserRuling(decision=LaserDecision.CONFIRM))
    lines = draw_lengths(client, volume_id, truth)
    by_height = Optics(field_of_view_deg=truth.field_of_view_deg)
    by_dots = by_height.model_copy(update={"laser_spacing_m": oblique.LASER_SPACING_M})
    places = [[*laser] for laser in lasers]
    ways = {
        "nothing said": (CameraSetup(), by_dots),
        "nor the field of view": (CameraSetup(), Optics(laser_spacing_m=oblique.LASER_SPACING_M)),
        "flat scale": (CameraSetup(tilt_from=TiltSource.FLAT), by_dots),
        f"{len(lasers)} lasers": (CameraSetup(tilt_from=TiltSource.LASERS, lasers=places), by_dots),
        "motion, 2 lasers": (CameraSetup(tilt_from=TiltSource.MOTION), by_dots),
        "tilt, height": (CameraSetup(tilt_from=TiltSource.GIVEN, tilt_deg=tilt_deg), by_height),
    }
    for name, (setup, optics) in ways.items():
        if optics is by_height:
            client.import_file(volume_id, "heights.csv", truth.heights_csv())
        client.set_optics(volume_id, optics)
        (camera,) = client.set_camera(volume_id, setup)
        density = client.summary(volume_id).all.found_density
        if density is None:
            yield f"{name}: no density. {' '.join(camera.problems)}"
            continue
        metres = [client.set_length(key, line).metres or math.nan for key, line in lines.items()]
        errors = abs(np.array(metres) / oblique.ANIMAL_LENGTH_M - 1)
        yield (
            f"{name}: tilt {camera.tilt_deg}, density {density / truth.density - 1:+.1%}, "
            f"lengths {np.nanmean(errors):.1%} (worst {np.nanmax(errors):.1%}, "
            f"{np.isnan(errors).sum()} without a scale)"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("surveys", metavar="SURVEY", nargs="*", type=Path)
    parser.add_argument("--tilts", nargs="*", type=float, default=[15, 30, 45])
    parser.add_argument("--frames", type=int, default=30)
    parser.add_argument("--lasers", type=int, choices=(3, 4), default=3)
    parser.add_argument("--seabed", metavar="SURVEY", type=Path)
    arguments, seabed = parser.parse_args(), None
    if arguments.seabed:
        files = sorted((arguments.seabed / "images").iterdir())
        chosen = files[:: len(files) // SEABED_IMAGES or 1][:SEABED_IMAGES]
        seabed = strip_of([decode(file.read_bytes()) for file in chosen]).pixels
    surveys = [survey.resolve() for survey in arguments.surveys]
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        with connect(None, work / "data", [work, *surveys]) as client:
            for tilt_deg in arguments.tilts:
                for line in routes(client, work / f"{tilt_deg:g}", tilt_deg, arguments, seabed):
                    print(f"{tilt_deg:g}°, {line}", flush=True)
            for survey in surveys:
                for camera in client.cameras(measured(client, survey / "images")):
                    print(
                        f"{survey}: {camera.oblique_frames} of {camera.frames} frames look oblique"
                    )


if __name__ == "__main__":
    main()
