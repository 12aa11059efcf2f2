"""Everything learnt about one survey's background, as it is stored and used."""

from functools import cached_property

import numpy as np
from pydantic import BaseModel

from benthoscope.arrays import Floats, Pixels, from_npz, to_npz
from benthoscope.errors import NotFoundError
from benthoscope.images.parts import Part
from benthoscope.serving.host import ModelHost
from benthoscope.storage import ObjectStore
from benthoscope.v1.common_pb2 import ImageRef
from benthoscope_novelty import clusters
from benthoscope_novelty.default import lasers
from benthoscope_novelty.default.maps import SizeRange, novelty_maps, overlay
from benthoscope_novelty.default.proposals import propose

_SUMMARY = "background.json"
_NO_DOTS = np.empty((0, 3))


class Summary(BaseModel):
    format: int = 1
    sizes: SizeRange
    cluster_centres: list[list[float]]
    has_lasers: bool


def cluster_key(key: str, cluster: int) -> str:
    return f"{key}/cluster-{cluster}"


class SurveyBackground:
    """Under `key` are a summary, a model for each cluster, and static maps for each image size."""

    def __init__(self, store: ObjectStore, models: ModelHost, key: str) -> None:
        self._store, self._models, self._key = store, models, key
        self._static: dict[tuple[int, int], list[Floats]] = {}

    @cached_property
    def _summary(self) -> Summary:
        return Summary.model_validate_json(self._store.get(f"{self._key}/{_SUMMARY}"))

    def save_summary(self, summary: Summary) -> None:
        self._store.put(f"{self._key}/{_SUMMARY}", summary.model_dump_json().encode())

    def save_static(self, size_hw: tuple[int, int], maps: list[Floats]) -> None:
        self._store.put(self._static_key(size_hw), to_npz(*maps))

    def keep_maps(self, image: ImageRef, part: Part, dots: Floats) -> list[Floats]:
        """Return the maps of an image in the sample, and store them for its proposals."""
        dots = dots if self._summary.has_lasers else _NO_DOTS
        maps = self._maps(part, dots)
        self._store.put(self._maps_key(image), to_npz(dots, *maps))
        return maps

    def proposals(self, image: ImageRef, part: Part) -> tuple[Floats, Pixels]:
        """Return the ranked circles, and a picture of the novelty that they were drawn from."""
        size_hw = part.pixels.shape[0], part.pixels.shape[1]
        if kept := self._load(self._maps_key(image)):
            dots, *maps = kept
            self._store.delete(self._maps_key(image))
        else:
            dots = lasers.find_dots(part.pixels) if self._summary.has_lasers else _NO_DOTS
            maps = self._maps(part, dots)
        # Nothing stays put from one part of a mosaic to the next.
        statics = self._static_maps(size_hw) if part.is_whole else []
        for novelty, static in zip(maps, statics, strict=False):
            novelty -= static
        return propose(maps, size_hw, self._summary.sizes, dots), overlay(maps)

    def _maps(self, part: Part, dots: Floats) -> list[Floats]:
        """Return the novelty maps without the laser dots. Static things are still in them."""
        summary = self._summary
        features = clusters.background_features(part.pixels)[None]
        model = cluster_key(
            self._key, clusters.nearest(features, np.array(summary.cluster_centres))[0]
        )

        def error(tile: Pixels, level: int) -> Floats:
            inputs = {"image": tile[None], "level": np.int32(level)}
            return self._models.predict(model, inputs)["log_error"]

        return novelty_maps(lasers.erase(part.pixels, dots), summary.sizes, error, part.surround)

    def _static_maps(self, size_hw: tuple[int, int]) -> list[Floats]:
        """Return what to subtract from the maps, or nothing if the sample had no such image."""
        if size_hw not in self._static:
            self._static[size_hw] = self._load(self._static_key(size_hw))
        return self._static[size_hw]

    def _load(self, key: str) -> list[Floats]:
        try:
            return list(from_npz(self._store.get(key)).values())
        except NotFoundError:
            return []

    def _maps_key(self, image: ImageRef) -> str:
        return f"{self._key}/maps-{image.id}.npz"

    def _static_key(self, size_hw: tuple[int, int]) -> str:
        return f"{self._key}/static-{size_hw[1]}x{size_hw[0]}.npz"
