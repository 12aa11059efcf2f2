"""The loop over a batch of images that the novelty and detection services share."""

from collections.abc import Callable, Iterable, Iterator

from benthoscope.arrays import Pixels
from benthoscope.errors import UnreadableImageError
from benthoscope.images.decoding import encode_jpeg
from benthoscope.images.patches import cut_patch, patch_side
from benthoscope.images.stored import load_image
from benthoscope.storage import ObjectStore
from benthoscope.v1.common_pb2 import Finding, ImageRef, ImageResult, Patch


def image_results(
    store: ObjectStore,
    images: Iterable[ImageRef],
    output_key: str,
    find: Callable[[Pixels], list[Finding]],
) -> Iterator[ImageResult]:
    """Run `find` on each image, and store the patches of its findings while it is decoded."""
    for image in images:
        try:
            pixels = load_image(store, image.key, image.sha256)
        except UnreadableImageError as error:
            yield ImageResult(image_id=image.id, skipped_reason=str(error))
            continue
        findings = find(pixels)
        # One object an image: a survey would otherwise leave a million tiny files.
        key = f"{output_key}/{image.id}.patches"
        store.put(key, _pack_patches(pixels, findings))
        yield ImageResult(image_id=image.id, findings=findings, patches_key=key)


def _pack_patches(pixels: Pixels, findings: list[Finding]) -> bytes:
    packed = bytearray()
    for finding in findings:
        side = patch_side(finding.circle.r)
        jpeg = encode_jpeg(cut_patch(pixels, finding.circle.x, finding.circle.y, side))
        finding.patch.CopyFrom(Patch(offset=len(packed), length=len(jpeg), side=side))
        packed += jpeg
    return bytes(packed)
