"""The one place where a detector's manifest decides how an image is searched."""

from collections.abc import Callable, Mapping
from functools import partial

from benthoscope.arrays import Floats, Pixels
from benthoscope.models.detector_folder import FirstLook, Manifest
from benthoscope_detection.paper import search_as_published
from benthoscope_detection.search import Candidate, Look, search


def search_with(
    manifest: Manifest,
    pixels: Pixels,
    detect_above: Callable[[float, Pixels], Mapping[str, Floats]],
    min_score: float,
    zoom: float,
) -> list[Candidate]:
    """Return the candidates, best first, by the method that the detector was trained with."""
    detect = partial(detect_above, min_score)
    if manifest.paper:
        return search_as_published(pixels, detect, zoom)
    scales, look = [scale * zoom for scale in manifest.scales], None
    if manifest.first_look and min_score >= FirstLook.DEPTH * manifest.min_score:
        look = Look(partial(detect_above, manifest.first_look.min_score), manifest.first_look.zoom)
    return search(pixels, detect, scales, manifest.max_radius_px, manifest.shapes, look)
