"""The loop over a batch of images that the novelty and detection services share."""

from collections.abc import Callable, Iterator, Sequence

import cv2
import numpy as np

from benthoscope.arrays import Pixels
from benthoscope.errors import UnreadableImageError
from benthoscope.images.decoding import encode_jpeg
from benthoscope.images.patches import EMBEDDED_PX, cut_patch, patch_side
from benthoscope.images.stored import load_image
from benthoscope.serving.host import ModelHost
from benthoscope.storage import ObjectStore
from benthoscope.v1.common_pb2 import Finding, ImageResult, Patch
from benthoscope.v1.detection_pb2 import DetectRequest
from benthoscope.v1.novelty_pb2 import ProposeRequest

_EMBEDDING_BATCH = 64


def image_results(
    store: ObjectStore,
    models: ModelHost,
    request: ProposeRequest | DetectRequest,
    find: Callable[[Pixels, str], ImageResult],
) -> Iterator[ImageResult]:
    """Run `find` on each image, and cut and embed the patches of its findings while it is decoded.

    `find` also gets the key prefix of that image's outputs.
    """
    for image in request.images:
        try:
            pixels = load_image(store, image.key, image.sha256)
        except UnreadableImageError as error:
            yield ImageResult(image_id=image.id, skipped_reason=str(error))
            continue
        key = f"{request.output_key}/{image.id}"
        result = find(pixels, key)
        # One object an image: a survey would otherwise leave a million tiny files.
        result.image_id, result.patches_key = image.id, f"{key}.patches"
        packed = bytearray()
        for start in range(0, len(result.findings), _EMBEDDING_BATCH):
            findings = result.findings[start : start + _EMBEDDING_BATCH]
            patches = [_add_patch(pixels, finding, packed) for finding in findings]
            if request.embedder_key:
                _embed(models, request.embedder_key, findings, patches)
        store.put(result.patches_key, bytes(packed))
        yield result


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
