"""Learn a survey's background from a sample of its images, holding few of them at a time."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
from threadpoolctl import threadpool_limits

from benthoscope.arrays import Floats
from benthoscope.errors import InvalidInputError, UnreadableImageError
from benthoscope.images.parts import Part, part_spans
from benthoscope.images.stored import working_on
from benthoscope.models.detector_folder import GRAPH
from benthoscope.parallel import overlapped
from benthoscope.storage import ObjectStore
from benthoscope.v1.common_pb2 import ImageRef
from benthoscope.v1.novelty_pb2 import FitBackgroundRequest
from benthoscope_novelty import clusters
from benthoscope_novelty.default import lasers
from benthoscope_novelty.default.background import export_background, fit_background, sample_patches
from benthoscope_novelty.default.maps import SizeRange, pyramid
from benthoscope_novelty.default.static import StaticFinder
from benthoscope_novelty.default.survey import FORMAT, Summary, SurveyBackground, cluster_key

# More images than this no longer change the models.
_MAX_IMAGES, _MAX_PIXELS = 64, 1_000_000_000
_IMAGES_PER_CLUSTER = 8
_PARTS_OF_A_MOSAIC = 8


@dataclass(frozen=True)
class _Sample:
    image: ImageRef
    size_hw: tuple[int, int]
    features: Floats
    dots: Floats
    patches_by_level: list[Floats]
    is_whole: bool
    is_empty: bool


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
        yield len(samples), 2 * max(min(len(request.images), _MAX_IMAGES), len(samples))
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
        # The matrices are small. On a busy machine, their threads would mostly wait for each other.
        with threadpool_limits(1, user_api="blas"):
            levels = [fit_background(np.concatenate(level)) for level in zip(*members, strict=True)]
        store.put(
            f"{cluster_key(request.background_key, cluster)}/{GRAPH}", export_background(levels)
        )
    has_lasers = lasers.has_lasers([sample.dots for sample in samples])
    survey.save_summary(
        Summary(format=FORMAT, sizes=sizes, cluster_centres=centres.tolist(), has_lasers=has_lasers)
    )

    def maps_of(sample: _Sample) -> list[Floats]:
        try:
            with working_on(store, sample.image, visit=1) as picture:
                part = Part(picture, *part_spans(picture)[0])
                return survey.keep_maps(sample.image, part, sample.dots)
        except UnreadableImageError:
            return []

    frames = [sample for sample in samples if sample.is_whole and not sample.is_empty]
    finders: dict[tuple[int, int], StaticFinder] = defaultdict(StaticFinder)
    for index, maps in enumerate(overlapped(maps_of, frames)):
        if maps:
            finders[frames[index].size_hw].add(maps)
        yield len(samples) + index + 1, len(samples) + len(frames)
    for size_hw, finder in finders.items():
        survey.save_static(size_hw, finder.static_maps())


def _read_samples(
    request: FitBackgroundRequest, store: ObjectStore, sizes: SizeRange
) -> Iterator[_Sample]:
    def read(index: int) -> list[_Sample]:
        image, rng = request.images[index], np.random.default_rng([request.seed, index])
        try:
            with working_on(store, image) as picture:
                places = part_spans(picture)
                order = np.random.default_rng(request.seed).permutation(len(places))
                parts = (Part(picture, *places[place]).trimmed() for place in order)
                seabed = islice((part for part in parts if not part.is_empty), _PARTS_OF_A_MOSAIC)
                found = [_sample(image, part, sizes, rng) for part in seabed]
                return found or [_sample(image, Part(picture, *places[0]), sizes, rng)]
        except UnreadableImageError:
            return []  # It is reported as skipped when proposals are made.

    count, pixel_count, black = 0, 0, []
    for sample in chain.from_iterable(overlapped(read, range(len(request.images)))):
        if sample.is_empty:
            black = [sample]
            continue
        yield sample
        count, pixel_count = count + 1, pixel_count + math.prod(sample.size_hw)
        if count == _MAX_IMAGES or pixel_count >= _MAX_PIXELS:
            return
    # A survey in the dark gives no proposals, but is no failure.
    if count == 0:
        yield from black


def _sample(image: ImageRef, part: Part, sizes: SizeRange, rng: np.random.Generator) -> _Sample:
    pixels = part.pixels
    return _Sample(
        image,
        (pixels.shape[0], pixels.shape[1]),
        clusters.background_features(pixels),
        lasers.find_dots(pixels),
        [sample_patches(level, rng) for level in pyramid(pixels, sizes).colour_levels],
        part.is_whole,
        part.is_empty,
    )
