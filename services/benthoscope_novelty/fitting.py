"""Learn a survey's background from a sample of its images, holding few of them at a time."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from benthoscope.arrays import Floats
from benthoscope.errors import InvalidInputError, UnreadableImageError
from benthoscope.images.stored import load_image
from benthoscope.model_folder import GRAPH
from benthoscope.parallel import overlapped
from benthoscope.storage import ObjectStore
from benthoscope.v1.common_pb2 import ImageRef
from benthoscope.v1.novelty_pb2 import FitBackgroundRequest
from benthoscope_novelty import clusters, lasers
from benthoscope_novelty.background import export_background, fit_background, sample_patches
from benthoscope_novelty.maps import SizeRange, pyramid
from benthoscope_novelty.static import StaticFinder
from benthoscope_novelty.survey import Summary, SurveyBackground, cluster_key

# More images than this no longer change the models.
_MAX_IMAGES, _MAX_PIXELS = 64, 1_000_000_000
_IMAGES_PER_CLUSTER = 8


@dataclass(frozen=True)
class _Sample:
    image: ImageRef
    size_hw: tuple[int, int]
    features: Floats
    dots: Floats
    patches_by_level: list[Floats]


def fit_survey(
    request: FitBackgroundRequest, store: ObjectStore, survey: SurveyBackground
) -> Iterator[tuple[int, int]]:
    """Store the background, and yield progress as (done, total)."""
    if not 0 < request.min_size_px <= request.max_size_px:
        raise InvalidInputError("The smallest size must be positive, and no more than the largest")
    sizes = SizeRange(request.min_size_px, request.max_size_px)
    samples = []
    for sample in _read_samples(request, store, sizes):
        samples.append(sample)
        yield len(samples), 2 * min(len(request.images), _MAX_IMAGES)
    if not samples:
        raise InvalidInputError("None of the images can be read any more")

    features = np.array([sample.features for sample in samples])
    rng = np.random.default_rng(request.seed)
    supported = max(1, len(np.unique(features, axis=0)) // _IMAGES_PER_CLUSTER)
    centres = clusters.cluster_centres(features, min(request.max_clusters, supported), rng)
    membership = clusters.nearest(features, centres)
    for cluster in range(len(centres)):
        members = [
            samples[index].patches_by_level for index in np.flatnonzero(membership == cluster)
        ]
        levels = [fit_background(np.concatenate(level)) for level in zip(*members, strict=True)]
        store.put(
            f"{cluster_key(request.background_key, cluster)}/{GRAPH}", export_background(levels)
        )
    has_lasers = lasers.has_lasers([sample.dots for sample in samples])
    survey.save_summary(
        Summary(sizes=sizes, cluster_centres=centres.tolist(), has_lasers=has_lasers)
    )

    def maps_of(sample: _Sample) -> list[Floats]:
        pixels = load_image(store, sample.image.key, sample.image.sha256)
        return survey.keep_maps(sample.image, pixels, sample.dots)

    finders: dict[tuple[int, int], StaticFinder] = defaultdict(StaticFinder)
    for index, maps in enumerate(overlapped(maps_of, samples)):
        finders[samples[index].size_hw].add(maps)
        yield len(samples) + index + 1, 2 * len(samples)
    for size_hw, finder in finders.items():
        survey.save_static(size_hw, finder.static_maps())


def _read_samples(
    request: FitBackgroundRequest, store: ObjectStore, sizes: SizeRange
) -> Iterator[_Sample]:
    def read(index: int) -> _Sample | None:
        image, rng = request.images[index], np.random.default_rng([request.seed, index])
        try:
            pixels = load_image(store, image.key, image.sha256)
        except UnreadableImageError:
            return None  # listed when its turn for proposals comes
        height, width = pixels.shape[:2]
        patches = [sample_patches(level, rng) for level in pyramid(pixels, sizes)]
        return _Sample(
            image, (height, width), clusters.describe(pixels), lasers.find_dots(pixels), patches
        )

    pixel_count = 0
    samples = filter(None, overlapped(read, range(len(request.images))))
    for count, sample in enumerate(samples, start=1):
        yield sample
        pixel_count += math.prod(sample.size_hw)
        if count == _MAX_IMAGES or pixel_count >= _MAX_PIXELS:
            return
