"""The registry of embedders: the pretrained networks that turn pixels into embeddings.

To add one, give it a member and a spec here, and a network in `benthoscope_training.embedders`.
"""

from enum import StrEnum
from typing import NamedTuple

from benthoscope.models.detectors import MOBILENET

DINO_V2 = "facebook/dinov2-small"
RESNET_50 = "timm/resnet50.a1_in1k"


class Embedder(StrEnum):
    """Embeddings compare only within one name, so any change to an embedder needs a new name."""

    # For the review queue: the patch of each region that a job finds.
    PATCHES = "mobilenet-patches-1"
    # For classifiers: a crop around a region, or a whole image.
    REGIONS = "dinov2-regions-1"
    REGIONS_AS_PUBLISHED = "resnet50-regions-1"
    IMAGES = "resnet50-images-1"
    # For cover: the place under a sample point.
    POINTS = "dinov2-points-1"

    @property
    def spec(self) -> "Spec":
        return _SPECS[self]

    @property
    def key(self) -> str:
        """The key prefix of its graph in the object store."""
        return f"{self.spec.folder}/{self}"


class Spec(NamedTuple):
    weights: str  # the pretrained network's name on the model hub
    # The shape of one input: a square of RGB pixels, or several views of one crop.
    input_shape: tuple[int, ...]
    dimensions: int
    # Stored graphs have these names.
    folder: str = "describers"
    input_name: str = "views"
    output_name: str = "features"

    @property
    def side_px(self) -> int:
        return self.input_shape[-2]


_SPECS = {
    # A larger patch ranks little better, at a higher cost.
    Embedder.PATCHES: Spec(MOBILENET, (48, 48, 3), 384, "embedders", "patches", "embeddings"),
    Embedder.REGIONS: Spec(DINO_V2, (2, 112, 112, 3), 1536),
    Embedder.REGIONS_AS_PUBLISHED: Spec(RESNET_50, (1, 224, 224, 3), 2048),
    Embedder.IMAGES: Spec(RESNET_50, (1, 448, 448, 3), 2048),
    Embedder.POINTS: Spec(DINO_V2, (1, 98, 98, 3), 1152),
}

# A job keeps the embedder that it began with. Before 0.6.0, that was a ResNet-18.
_RESNET_PATCH_PX = 64


def patch_input_px(key: str) -> int:
    """Return the side of the patches that the embedder's graph under this key prefix takes."""
    return Embedder.PATCHES.spec.side_px if name_at(key) == Embedder.PATCHES else _RESNET_PATCH_PX


def name_at(key: str) -> str:
    """Return the name of the embedder whose graph has this key prefix.

    A volume that came from an archive keeps its own copy of the graph, under a longer prefix.
    """
    return key.rpartition("/")[2]
