"""Asking the services for the segmenter, and for one outline."""

from benthoscope.api import outlines as api
from benthoscope.api.geometry import Geometry
from benthoscope.errors import InvalidInputError
from benthoscope.geometry.messages import from_message
from benthoscope.geometry.shapes import Box
from benthoscope.models.detector_folder import GRAPH
from benthoscope.models.segmenter import SEGMENTER_KEY
from benthoscope.rpc.status import calling
from benthoscope.v1.common_pb2 import ImageRef
from benthoscope.v1.outlines_pb2 import Click, OutlineRequest, PrepareSegmenterRequest, Prompt
from benthoscope_gateway.backends import Backends
from benthoscope_gateway.volumes.fan_out import BATCH_DEADLINE_S

# A replica may first have to load the graph, while it is busy with a search.
_DEADLINE_S = 300


def ensure_graph(backends: Backends) -> None:
    """Have the segmenter built from its pretrained weights, unless it is stored already."""
    if not backends.store.exists(f"{SEGMENTER_KEY}/{GRAPH}"):
        with calling(backends.training.name):
            replica = backends.training.ready()[0]
            replica.ExportSegmenter(PrepareSegmenterRequest(), timeout=BATCH_DEADLINE_S)


def prepare(backends: Backends) -> None:
    ensure_graph(backends)
    with calling(backends.detection.name):
        for replica in backends.detection.ready():
            replica.PrepareSegmenter(PrepareSegmenterRequest(), timeout=_DEADLINE_S)


def outline(backends: Backends, image: ImageRef, prompt: api.OutlinePrompt) -> api.Outline:
    _check_places(image, prompt)
    clicks = [Click(x=click.x, y=click.y, inside=click.inside) for click in prompt.clicks]
    asked = Prompt(clicks=clicks, box=prompt.box, radius=prompt.radius or 0)
    ensure_graph(backends)
    with calling(backends.detection.name):
        replica = backends.detection.ready(subject=image.sha256)[0]
        reply = replica.OutlineOne(OutlineRequest(image=image, prompt=asked), timeout=_DEADLINE_S)
    geometry = Geometry.of(from_message(reply.geometry)) if reply.HasField("geometry") else None
    return api.Outline(geometry=geometry, doubt=reply.doubt)


def _check_places(image: ImageRef, prompt: api.OutlinePrompt) -> None:
    size = f"the image, which has {image.width:,} x {image.height:,} pixels"
    if not all(0 <= c.x <= image.width and 0 <= c.y <= image.height for c in prompt.clicks):
        raise InvalidInputError(f"A click lies outside {size}")
    if prompt.box:
        box = Box(*prompt.box).cut_to(image.width, image.height)
        if not (box.width and box.height):
            raise InvalidInputError(f"The box lies outside {size}")
