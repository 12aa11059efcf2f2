"""The loop over a batch of images that the novelty and detection services share."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np
from prometheus_client import Counter

from benthoscope.arrays import Pixels
from benthoscope.errors import CrashingImageError, UnreadableImageError
from benthoscope.geometry.circles import as_array, suppress
from benthoscope.geometry.messages import from_message, to_message
from benthoscope.geometry.same_animal import REPEATED_FINDING
from benthoscope.geometry.tiles import Span
from benthoscope.images.decoding import encode_jpeg
from benthoscope.images.parts import Part, Picture, part_spans
from benthoscope.images.stored import brightness_tag, working_on
from benthoscope.parallel import overlapped
from benthoscope.rpc.turns import Turns
from benthoscope.serving.host import ModelHost
from benthoscope.serving.patches import add_patches
from benthoscope.storage import ObjectStore
from benthoscope.v1.common_pb2 import Finding, ImageRef, ImageResult
from benthoscope.v1.detection_pb2 import DetectRequest, LocateRequest
from benthoscope.v1.novelty_pb2 import ProposeRequest

# Two parts may each place an animal on the other's side of their seam, so both look across it.
_SEAM_SLACK_PX = 24
_MOSAIC_OVERLAY_SIDE = 2048
_IMAGES = Counter("benthoscope_images", "Images that this replica has been through", ["outcome"])


@dataclass(frozen=True)
class Found:
    findings: list[Finding]  # best first, in the part's own pixels
    overlay: Pixels | None = None  # a grey picture to stretch over the part


Finder = Callable[[ImageRef, Part], Found]


def image_results(
    store: ObjectStore,
    models: ModelHost,
    turns: Turns,
    request: ProposeRequest | DetectRequest | LocateRequest,
    find: Finder,
    most_in_a_mosaic: int,
) -> Iterator[ImageResult]:
    """Run `find` on each image, and cut and embed its findings' patches while it is decoded."""

    def result(image: ImageRef) -> ImageResult:
        # A task from an archive may go on here, where another image had this id.
        key = f"{request.output_key}/{image.id}-{image.sha256[:12]}{brightness_tag(image)}"
        with working_on(store, image) as picture:
            found = _find_in(picture, partial(find, image), most_in_a_mosaic)
            if not request.output_key:
                return ImageResult(image_id=image.id, findings=found.findings)
            patches = add_patches(models, request.embedder_key, picture, found.findings)
        # An image's patches share one object, since a survey would leave a million tiny files.
        done = ImageResult(image_id=image.id, findings=found.findings, patches_key=f"{key}.patches")
        store.put(done.patches_key, patches)
        if found.overlay is not None:
            done.novelty_key = f"{key}.novelty.jpg"
            store.put(done.novelty_key, encode_jpeg(found.overlay, quality=75))
        return done

    return each_image(models, turns, request.images, result)


def each_image(
    models: ModelHost,
    turns: Turns,
    images: Iterable[ImageRef],
    work: Callable[[ImageRef], ImageResult],
) -> Iterator[ImageResult]:
    """Yield the result of `work` for each image, or the reason why the image could not be read."""

    def result(image: ImageRef) -> ImageResult:
        try:
            return work(image)
        except UnreadableImageError as error:
            crashed = isinstance(error, CrashingImageError)
            return ImageResult(image_id=image.id, skipped_reason=str(error), crashed=crashed)

    models.require_server()
    since = time.monotonic()
    for each in overlapped(result, images, alone=lambda image: bool(image.tiles_key)):
        each.seconds = time.monotonic() - since
        since += each.seconds
        _IMAGES.labels("skipped" if each.skipped_reason else "done").inc()
        yield each
        turns.give_way_if_due()


def _find_in(picture: Picture, find: Callable[[Part], Found], most: int) -> Found:
    """Run `find` on each part of the picture, and join the findings. Only a mosaic has several."""

    def in_part(place: tuple[Span, Span]) -> tuple[tuple[Span, Span], Found]:
        part = Part(picture, *place).trimmed()
        found = Found([]) if part.is_empty else find(part)
        kept = [f for f in found.findings if part.is_seabed(f.circle.x, f.circle.y)]
        if not part.is_whole:
            for finding in kept:
                _move(finding, part.columns.start, part.rows.start)
            kept = [f for f in kept if part.owns(f.circle.x, f.circle.y, _SEAM_SLACK_PX)]
        return (part.rows, part.columns), Found(kept, found.overlay)

    places = part_spans(picture)
    if len(places) == 1:
        return in_part(places[0])[1]
    parts = list(overlapped(in_part, places))
    findings = [finding for _, part in parts for finding in part.findings]
    scores = np.array([finding.score for finding in findings])
    kept = suppress(as_array(f.circle for f in findings), scores, REPEATED_FINDING, most)
    overlays = [(place, part.overlay) for place, part in parts if part.overlay is not None]
    return Found([findings[i] for i in kept], _joined(overlays, picture) if overlays else None)


def _move(finding: Finding, across: int, down: int) -> None:
    finding.circle.x += across
    finding.circle.y += down
    moved = from_message(finding.geometry).transformed(1, across, down)
    finding.geometry.CopyFrom(to_message(moved))


def _joined(overlays: Sequence[tuple[tuple[Span, Span], Pixels]], picture: Picture) -> Pixels:
    scale = _MOSAIC_OVERLAY_SIDE / max(picture.shape)
    whole = np.zeros([round(side * scale) + 1 for side in picture.shape[:2]], np.uint8)
    for place, overlay in overlays:
        area = whole[tuple(slice(round(s.start * scale), round(s.stop * scale) + 1) for s in place)]
        shrunk = cv2.resize(overlay, area.shape[::-1], interpolation=cv2.INTER_AREA)
        np.maximum(area, shrunk, out=area)
    return whole
