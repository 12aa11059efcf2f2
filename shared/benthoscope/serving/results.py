"""The loop over a batch of images that the novelty and detection services share."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import cv2
import numpy as np

from benthoscope.arrays import Pixels
from benthoscope.errors import UnreadableImageError
from benthoscope.images.decoding import encode_jpeg
from benthoscope.images.patches import EMBEDDED_PX, cut_patch, patch_side
from benthoscope.images.stored import load_image
from benthoscope.parallel import overlapped
from benthoscope.serving.host import ModelHost
from benthoscope.storage import ObjectStore
from benthoscope.v1.common_pb2 import Finding, ImageRef, ImageResult, Patch
from benthoscope.v1.detection_pb2 import DetectRequest
from benthoscope.v1.novelty_pb2 import ProposeRequest

_EMBEDDING_BATCH = 64

# Gets an image, its pixels and the key prefix of its outputs.
Finder = Callable[[ImageRef, Pixels, str], ImageResult]


def image_results(
    store: ObjectStore, models: ModelHost, request: ProposeRequest | DetectRequest, find: Finder
) -> Iterator[ImageResult]:
    """Run `find` on each image, and cut and embed its findings' patches while it is decoded."""
    return overlapped(partial(_result, store, models, request, find), request.images)


def _result(
    store: ObjectStore,
    models: ModelHost,
    request: ProposeRequest | DetectRequest,
    find: Finder,
    image: ImageRef,
) -> ImageResult:
    key = f"{request.output_key}/{image.id}"
    try:
        pixels = load_image(store, image.key, image.sha256)
        result = find(image, pixels, key)
    except UnreadableImageError as error:
        return ImageResult(image_id=image.id, skipped_reason=str(error))
    # One object an image: a survey would otherwise leave a million tiny files.
    result.image_id, result.patches_key = image.id, f"{key}.patches"
    packed = bytearray()
    for start in range(0, len(result.findings), _EMBEDDING_BATCH):
        findings = result.findings[start : start + _EMBEDDING_BATCH]
        patches = [_add_patch(pixels, finding, packed) for finding in findings]
        if request.embedder_key:
            _embed(models, request.embedder_key, findings, patches)
    store.put(result.patches_key, bytes(packed))
    return result


def _add_patch(pixels: Pixels, finding: Finding, packed: bytearray) -> Pixels:
    side = patch_side(finding.circle.r)
    patch = cut_patch(pixels, finding.circle.x, finding.circle.y, side)
    jpeg = encode_jpeg(patch)
    finding.patch.CopyFrom(Patch(offset=len(packed), length=len(jpeg), side=side))
    packed += jpeg
    return patch


def _embed(
    models: ModelHost, key: str, findings: Sequence[Finding], patches: Sequence[Pixels]
) -> None:
    size = (EMBEDDED_PX, EMBEDDED_PX)
    small = np.stack([cv2.resize(patch, size, interpolation=cv2.INTER_AREA) for patch in patches])
    embeddings = models.predict(key, {"patches": small})["embeddings"]
    for finding, embedding in zip(findings, embeddings, strict=True):
        finding.embedding = embedding.astype("<f2").tobytes()
