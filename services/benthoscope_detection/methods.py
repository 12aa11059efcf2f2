"""The one place where a detector's manifest decides how an image is searched."""

from benthoscope.arrays import Pixels
from benthoscope.models.detector_folder import Manifest
from benthoscope_detection.paper import search_as_published
from benthoscope_detection.search import Candidate, DetectInTile, search


def search_with(
    manifest: Manifest, pixels: Pixels, detect: DetectInTile, zoom: float
) -> list[Candidate]:
    """Return the candidates, best first, by the method that the detector was trained with."""
    if manifest.paper:
        return search_as_published(pixels, detect, zoom)
    scales = [scale * zoom for scale in manifest.scales]
    return search(pixels, detect, scales, manifest.max_radius_px, manifest.boxes)
