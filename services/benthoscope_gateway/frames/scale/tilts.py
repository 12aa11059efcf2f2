"""The tilts that a camera's motion and lasers show, along its path."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from statistics import median

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.arrays import Floats
from benthoscope.ecology import tilts
from benthoscope.ecology.spots import Spot
from benthoscope.ecology.tilts import Gradient
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.frames.overlap.motions import Link
from benthoscope_gateway.frames.path import PathEntry, PathImage, dots_in_use

# Frames that follow each other on one transect, and are taken to have one tilt.
Run = Sequence[PathImage]

_LONGEST_RUN = 50
_LASER_FRAMES_A_RUN = 20
# A difference of so many standard errors is taken to be real.
SIGNIFICANT = 3


def runs_of(entries: Sequence[PathEntry]) -> list[Run]:
    """Divide one camera's path, since its tilt may change between dives and during one."""
    runs: list[Run] = []
    for _, transect in groupby(entries, lambda entry: entry.transect):
        images = [entry.image for entry in transect]
        count = -(-len(images) // _LONGEST_RUN)
        ends = [len(images) * number // count for number in range(count + 1)]
        runs += map(images.__getitem__, map(slice, ends, ends[1:]))
    return runs


def by_motion(
    runs: Sequence[Run], links: Mapping[int, Sequence[Link]], view_deg: float
) -> list[Gradient | None]:
    """Return each run's gradient, or None where too few frames overlap."""
    steps = dict(_long_steps(runs, links))
    size = runs[0][0].width, runs[0][0].height
    gradients = tilts.gradients_by_motion(np.reshape([*steps.values()], (-1, 3, 3)), size, view_deg)
    return _of_each_run(
        runs, {k: g for k, g in zip(steps, gradients, strict=True) if g is not None}
    )


def _long_steps(
    runs: Sequence[Run], links: Mapping[int, Sequence[Link]]
) -> Iterator[tuple[int, Floats]]:
    """Yield motions by the id of the frame at which they end. Short ones are added up."""
    usable = {image.id for run in runs for image in run if not image.unusable}
    begun: dict[int, Floats] = {}
    for image in (image for run in runs for image in run if image.id in usable):
        # A motion that was measured without perspective would pass for one of a level camera.
        own = (link for link in links.get(image.id, ()) if link.tells_perspective)
        if (link := next((link for link in own if link.earlier_id in usable), None)) is None:
            continue
        before = begun.pop(link.earlier_id, None)
        motion = link.matrix if before is None else link.matrix @ before
        if tilts.step_of(motion, (image.width, image.height)) < tilts.SHORTEST_STEP:
            begun[image.id] = motion
        else:
            yield image.id, motion


def by_lasers(
    session: Session, runs: Sequence[Run], layout: Sequence[Sequence[float]]
) -> tuple[list[Gradient | None], float | None]:
    """Return each run's gradient, and how far apart the layout puts the two joined dots."""
    pairs: dict[int, list[float]] = {}
    for run in runs:
        dotted = [(i.id, dots) for i in run if not i.unusable and (dots := dots_in_use(i))]
        pairs.update(dotted[:: len(dotted) // _LASER_FRAMES_A_RUN + 1])
    size, places, fits = (runs[0][0].width, runs[0][0].height), np.array(layout), {}
    stored = select(t.Image.id, t.Image.spots).where(among(t.Image.id, pairs))
    for image_id, spots in session.connection().execute(stored):
        if fit := tilts.fit_lasers([*map(Spot._make, spots or ())], pairs[image_id], places, size):
            fits[image_id] = fit
    # A wrong layout still fits a few frames by chance.
    if not fits or len(fits) < len(pairs) / 2:
        return [None] * len(runs), None
    gradients = _of_each_run(runs, {key: fit.gradient for key, fit in fits.items()})
    return gradients, median(fit.spacing_m for fit in fits.values())


def _of_each_run(runs: Sequence[Run], samples: Mapping[int, complex]) -> list[Gradient | None]:
    """Give a run the whole camera's gradient, which is more exact, unless its own differs."""
    whole, gradients = Gradient.of([*samples.values()]), []
    for run in runs:
        own = Gradient.of([samples[image.id] for image in run if image.id in samples])
        if not own or not whole:
            gradients.append(whole)
        elif own.nearest_to(whole.value, SIGNIFICANT) == whole.value:
            gradients.append(whole._replace(error=min(own.error, whole.error)))
        else:
            gradients.append(own)
    return gradients
